"""When the data or the analyst call for models beyond the usual ones, and what to say about it."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from engine.analyses.counts.spec import CountsSpec
from engine.fitting.fit import Fit
from engine.inference.covariance import pearson_dispersion
from engine.messages import Action, ChangeSpec, Notice
from engine.modelling.fitted import family_of
from engine.modelling.menu import MODELS, Call, models_for
from engine.modelling.regression import Regression

# A variance below these shares of Poisson's, with p below these levels, is worth a word, and clear.
NOTABLY_NARROW = 0.9, 0.05
CLEARLY_NARROW = 0.8, 0.001
# With this many zeros expected, finding none is unlikely to be chance.
MISSING_ZEROS = 5
# A fitted mean below this share of the average is one that is heading for 0.
VANISHING = 1e-6


def _spare(poisson: Fit) -> float:
    """Degrees of freedom, without the rows of a group that had no events: they cannot vary, so show nothing."""
    sample = poisson.sample
    fixed = float(sample.weights[poisson.means() < VANISHING * sample.mean].sum())
    return max(sample.n - fixed - poisson.n_params, 1)


def dispersion_of(poisson: Fit) -> float:
    """The variance over Poisson's, among the rows that could vary."""
    df = poisson.sample.n - poisson.n_params
    return pearson_dispersion(poisson) * df / _spare(poisson) if df else 1.0


def _is_narrow(spec: CountsSpec, poisson: Fit, dispersion: float, share: float, level: float) -> bool:
    sample, spare = poisson.sample, _spare(poisson)
    # Cutting the zeros away narrows any counts, so plain Poisson is then no yardstick.
    if spec.zeros_impossible and not sample.zero_rows:
        return False
    return sample.whole and dispersion < share and special.chdtr(spare, dispersion * spare) < level


def with_called_for(keys: Sequence[str], spec: CountsSpec, poisson: Fit, dispersion: float) -> list[str]:
    """A list of models that the analyst chose is left as it is."""
    calls: list[Call] = []
    if spec.models is None and spec.out_of is None and not spec.has_totals:
        calls += ["no_zeros"] if spec.zeros_impossible and poisson.sample.whole else []
        # Counts of 0 and 1 alone are narrow by nature, and a rare event makes Pearson's statistic erratic.
        if _is_narrow(spec, poisson, dispersion, *CLEARLY_NARROW) and poisson.sample.mean > 1:
            calls.append("underdispersion")
    called = [key for call in calls for key in _within_reach(call, spec, poisson)]
    return [key for key in MODELS if key in keys or key in called]


def _within_reach(call: Call, spec: CountsSpec, poisson: Fit) -> list[str]:
    return [key for key in models_for(call) if family_of(key, spec).largest_count >= poisson.sample.outcome[-1]]


def special_notices(
    keys: Sequence[str], spec: CountsSpec, regression: Regression, poisson: Fit, dispersion: float
) -> Iterator[Notice]:
    sample = regression.sample
    if regression.ceiling or spec.has_totals:
        return
    if _is_narrow(spec, poisson, dispersion, *NOTABLY_NARROW) and not spec.survey:
        text = (
            f"The counts are underdispersed: their variance is only {dispersion:.2g} times what Poisson expects. "
            "Poisson's own intervals are then too wide; those in the answer allow for it."
        )
        absent = [key for key in _within_reach("underdispersion", spec, poisson) if key not in keys]
        adding = (ChangeSpec(f"Add {MODELS[key].phrase}", {"models": [*keys, key]}) for key in absent)
        yield Notice("underdispersed", text, "info", tuple(adding))
    if spec.zeros_impossible and sample.zero_rows:
        zeros = sample.copies[: sample.zero_rows].sum()
        text = (
            f'You said that "{regression.outcome}" cannot be 0, but it is in {zeros:,.0f} of '
            "the rows, so the zero-truncated models cannot be used. Correct those rows, or change your answer."
        )
        yield Notice("zeros_present", text, "caution", (ChangeSpec("Zeros are possible", {"zeros_impossible": False}),))
    elif sample.whole and not sample.zero_rows and set(keys).isdisjoint(models_for("no_zeros")):
        yield from _no_zeros(spec, regression, poisson)


def _no_zeros(spec: CountsSpec, regression: Regression, poisson: Fit) -> Iterator[Notice]:
    expected = float(regression.sample.weights @ np.exp(-poisson.means()))
    if expected >= MISSING_ZEROS:
        models = spec.models and [*spec.models, *models_for("no_zeros")]
        remedy: Action = ChangeSpec("A zero is impossible", {"zeros_impossible": True, "models": models})
        text = (
            f'"{regression.outcome}" is never 0, though even Poisson expects about {expected:,.0f} zeros. If a zero '
            "could not have been recorded, as with nights in hospital among those admitted, other models suit it."
        )
        yield Notice("no_zeros", text, "caution", (remedy,))
