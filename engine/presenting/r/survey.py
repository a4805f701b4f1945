"""R code that repeats the analysis of a survey, with the survey package."""

from collections.abc import Iterable, Iterator

from engine.families.base import DISPERSION
from engine.families.binomial import Binomial
from engine.inference.coefficients import coefficients
from engine.modelling.fitted import Fitted
from engine.modelling.headline import Headline
from engine.modelling.menu import OUT_OF
from engine.modelling.regression import Regression
from engine.modelling.spec import RegressionSpec
from engine.presenting.r.frame import RFrame, in_r_order
from engine.presenting.r.models import compare_effects, model_code, our_coefficients
from engine.presenting.r.syntax import comment, numbers, string


def survey_code(
    frame: RFrame, regression: Regression, headline: Headline, models: Iterable[Fitted], spec: RegressionSpec
) -> Iterator[str]:
    sample, design = regression.sample, regression.sample.survey
    assert design is not None
    yield "\n".join(
        [
            f"d$sampling_weight <- {numbers(sample.weights.tolist(), 12)}",
            f"d$survey_stratum <- {numbers((design.strata[design.clusters] + 1).tolist())}",
            f"d$survey_cluster <- {numbers((design.clusters + 1).tolist())}",
            f"design <- survey_design(d, drawn = {numbers(design.drawn.tolist())})",
            f'compare_figures("The design\'s degrees of freedom", max(survey::degf(design), 1), {design.df})',
        ]
    )
    yield _headline_code(frame, regression, headline)
    for fitted in models:
        # The helper `linearised` knows the likelihoods of the usual models, and the binomial.
        is_known = fitted.model.default or fitted.fit.requested == Binomial()
        if is_known and DISPERSION not in fitted.fit.likelihood.designs and sample.whole:
            yield model_code(frame, fitted, fitted.model.label, spec)
        else:
            yield comment(f"{fitted.model.label}: none of these packages gives its errors for a survey.")


def _headline_code(frame: RFrame, regression: Regression, headline: Headline) -> str:
    if not headline.fit.requested.allows_zeros:
        return comment("Headline: the survey package has no zero-truncated model.")
    design = regression.sample.count_design
    model = f"y ~ {frame.formula(design)}, design, family = quasipoisson()"
    if regression.ceiling:
        model = f"{OUT_OF} ~ {frame.formula(design, False)}, design, family = quasibinomial()"
    own = our_coefficients(in_r_order(design, coefficients(headline.inference)))
    code = f'fit <- survey::svyglm({model}, control = exact)\ncompare("Headline: svyglm", fit,\n{own})'
    if regression.group is None or headline.comparison is None:
        return code
    overall = f"overall_effect(fit, d, {string(frame.names[regression.group.name])}, own_errors)"
    return f"{code}\n\n{compare_effects(overall, regression.group, headline)}"
