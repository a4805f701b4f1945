"""R code that repeats the analysis of a survey, with the survey package."""

from collections.abc import Iterable, Iterator

from engine.families.base import DISPERSION
from engine.inference.coefficients import coefficients
from engine.modelling.fitted import Fitted
from engine.modelling.headline import Headline
from engine.modelling.menu import OUT_OF
from engine.modelling.regression import Regression
from engine.modelling.spec import RegressionSpec
from engine.presenting.r.frame import RFrame, in_r_order
from engine.presenting.r.models import model_code, ours
from engine.presenting.r.syntax import comment, numbers, string

# The models whose likelihood the helper `linearised` knows.
_REPEATED = (
    "poisson",
    "poisson_robust",
    "quasipoisson",
    "binomial",
    "nb",
    "zip",
    "zinb",
    "hurdle_poisson",
    "hurdle_nb",
)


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
        if fitted.key in _REPEATED and DISPERSION not in fitted.fit.likelihood.designs and sample.whole:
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
    found = in_r_order(design, coefficients(headline.inference))
    own = ours([coefficient.name.title for coefficient in found], [coefficient.estimate for coefficient in found])
    code = f'fit <- survey::svyglm({model}, control = exact)\ncompare("Headline: svyglm", fit,\n{own})'
    if regression.group is None or headline.comparison is None:
        return code
    effects, reference = headline.comparison.effects, regression.group.levels[0]
    own = ours([f"{effect.level} vs {reference}" for effect in effects], [effect.log_ratio for effect in effects])
    overall = f"overall_effect(fit, d, {string(frame.names[regression.group.name])}, own_errors)"
    return f'{code}\n\ncompare("Headline: log ratio of overall means",\n  {overall},\n{own})'
