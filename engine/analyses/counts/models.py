"""Which models an analysis of counts fits."""

from collections.abc import Collection

from engine.families.base import ZERO
from engine.fitting.sample import Sample
from engine.messages import ChangeSpec, IncompleteError, UserError
from engine.modelling.answer_method import ROBUST_FROM_DF
from engine.modelling.fitted import family_of
from engine.modelling.menu import MODELS, models_for
from engine.modelling.regression import Regression
from engine.modelling.spec import RegressionSpec, TrialSpec
from engine.modelling.trial.protocol import check_protocol

# What is recommended when likelihoods cannot be compared.
WITHOUT_LIKELIHOOD = "poisson_robust"


def chosen_models(spec: TrialSpec, regression: Regression) -> list[str]:
    """The protocol's model is among them, whether or not it was chosen."""
    check_protocol(spec.protocol_model, MODELS)
    keys = _asked_for(spec, regression)
    return [key for key in MODELS if key in keys or key == spec.protocol_model]


def check_models(asked: Collection[str], menu: Collection[str], what: str) -> None:
    if not asked:
        raise IncompleteError("Choose at least one model.")
    if unknown := [key for key in asked if key not in menu]:
        text = f'"{unknown[0]}" is not {what}. Use any of: {", ".join(menu)}.'
        raise UserError("unknown_model", text, ChangeSpec("Use the usual models", {"models": None}))


def suits_zeros(key: str, spec: RegressionSpec, sample: Sample) -> bool:
    """Without zeros a zero part has nothing to describe, and with them a truncated model is impossible."""
    family = family_of(key, spec)
    return family.allows_zeros if sample.zero_rows else ZERO not in family.parts


def suits_counts(key: str, spec: RegressionSpec, sample: Sample) -> bool:
    family = family_of(key, spec)
    is_in_range = family.has_ceiling == (spec.out_of is not None) and sample.outcome[-1] <= family.largest_count
    # Noughts and ones cannot tell a zero part from a count part.
    if sample.outcome[-1] <= 1 and ZERO in family.parts:
        return False
    return bool(is_in_range) and suits_zeros(key, spec, sample)


def _asked_for(spec: RegressionSpec, regression: Regression) -> list[str]:
    whole, spare = regression.sample.whole, regression.sample.n - regression.sample.count_design.size
    # A small table of totals cannot tell one distribution from another.
    if spec.has_totals and spare < (ROBUST_FROM_DF if spec.models is None else 1):
        return []
    if spec.models is None and regression.ceiling:
        usual_ones = [key for key in models_for("ceiling") if suits_counts(key, spec, regression.sample)]
        return usual_ones if whole else [*usual_ones, WITHOUT_LIKELIHOOD]
    if spec.models is None:
        usual = (key for key, model in MODELS.items() if model.default and suits_counts(key, spec, regression.sample))
        keys = [key for key in usual if whole or family_of(key, spec).allows_fractions]
        # In a survey every model has linearised errors, so Poisson's variants would only repeat it.
        return [key for key in keys if not (spec.survey and whole) or MODELS[key].has_likelihood]
    check_models(spec.models, MODELS, "a model")
    return [key for key in MODELS if key in spec.models or (key == WITHOUT_LIKELIHOOD and not whole)]
