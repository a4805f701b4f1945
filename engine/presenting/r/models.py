"""R code that fits the answer's model and the others again, and compares their estimates with ours."""

from collections.abc import Sequence

import numpy as np

from engine.families.base import COUNT, DISPERSION, SUBJECT, ZERO
from engine.fitting.variables import Categorical
from engine.inference.by_design import ByDesign
from engine.inference.coefficients import Coefficient, coefficient_gradients, coefficients
from engine.inference.estimates import Estimate
from engine.inference.missed_visits import Attendance
from engine.inference.quantity import Quantity
from engine.modelling.answer_method import MISSED_VISITS, ROBUST_TRUNCATED
from engine.modelling.fitted import Fitted
from engine.modelling.headline import Headline
from engine.modelling.menu import OUT_OF, glmm_tmb
from engine.modelling.missing.imputation import Imputation
from engine.modelling.regression import Regression
from engine.modelling.spec import RegressionSpec
from engine.presenting.r.frame import RFrame, in_r_order
from engine.presenting.r.syntax import comment, number, numbers, string, vector

DIGITS = 9


def frame_of(regression: Regression) -> RFrame:
    most = (regression.ceiling.title or "the maximum") if regression.ceiling else ""
    return RFrame(regression.sample, regression.variables.values(), regression.outcome, regression.exposure, most)


def ours(titles: Sequence[str], estimates: Sequence[Estimate | None]) -> str:
    values, errors = (
        numbers((getattr(estimate, name, None) for estimate in estimates), DIGITS) for name in ("value", "se")
    )
    return f"  term = {vector(map(string, titles))},\n  estimate = {values},\n  se = {errors}"


def our_coefficients(found: Sequence[Coefficient]) -> str:
    return ours([("Zero part: " * (c.part is ZERO)) + c.name.title for c in found], [c.estimate for c in found])


def compare_effects(theirs: str, group: Categorical, headline: Headline) -> str:
    titles = [f"{effect.level} vs {group.levels[0]}" for effect in headline.effects]
    own = ours(titles, [effect.log_ratio for effect in headline.effects])
    return f'compare("Headline: log ratio of overall means",\n  {theirs},\n{own})'


def imputation_comment(imputation: Imputation | None) -> list[str]:
    text = "The answer was pooled over imputations, which are not repeated here. This checks the complete rows."
    return [comment(text)] if imputation else []


def headline_code(frame: RFrame, regression: Regression, headline: Headline) -> str:
    design = regression.sample.count_design
    name, fit = "Poisson", f"glm(y ~ {frame.formula(design)}, quasipoisson, d, control = exact)"
    if headline.fit.family.has_ceiling:
        name, fit = "binomial", f"glm({OUT_OF} ~ {frame.formula(design, False)}, quasibinomial, d, control = exact)"
    found = in_r_order(design, coefficients(headline.inference))
    own = our_coefficients(found)
    errors = headline.inference.covariance
    if headline.method is ROBUST_TRUNCATED and isinstance(errors, ByDesign):
        return comment("Headline: this script has no zero-truncated errors for nested or crossed levels.")
    if headline.method is ROBUST_TRUNCATED:
        family = "nbinom2" if DISPERSION in headline.fit.family.parts else "poisson"
        fit = glmm_tmb(f"glmmTMB::truncated_{family}").template.format(count=frame.formula(design), dispersion="")
        title = "Headline: zero-truncated, with leave-one-out errors"
        return f'compare("{title}",\n  {fit},\n{own},\n  errors = truncated_leave_one_out)'
    if headline.method is MISSED_VISITS:
        fit = _with_missed_visits(fit, frame, regression)
    code = f'compare("Headline: {name} with leave-one-out errors",\n  {fit},\n{own},\n  errors = leave_one_out)'
    if isinstance(errors, ByDesign):
        of = dict(zip(design.names, coefficient_gradients(headline.fit.likelihood, COUNT), strict=True))
        levels = _levels(frame, errors, [headline.inference.combination(of[c.name]) for c in found])
        code = f'compare("Headline: {name} with errors by the design",\n  by_design({fit}, d, {levels}),\n{own})'
    if regression.group is None or headline.comparison is None:
        return code
    group = string(frame.names[regression.group.name])
    overall = f"effect <- overall_effect({fit}, d, {group})"
    if isinstance(errors, ByDesign):
        first, *others = headline.comparison.means
        levels = _levels(frame, errors, [mean.log() - first.log() for mean in others])
        overall = f"effect <- by_design({fit}, d, {levels}, {group})"
    lines = [code, "", compare_effects(overall, regression.group, headline)]
    for place, effect in enumerate(headline.effects, 1):
        if effect.log_ratio:
            title = string(f"Headline: p of {effect.level}, on its own degrees of freedom")
            lines.append(f"compare_p({title}, effect$p[{place}], {number(effect.log_ratio.p, DIGITS)})")
    return "\n".join(lines)


def _levels(frame: RFrame, errors: ByDesign, contrasts: Sequence[Quantity]) -> str:
    columns = (vector(string(frame.ties[level]) for level in errors.levels_for([contrast])) for contrast in contrasts)
    blocks = vector(str(errors.is_blocked(contrast.gradient[np.newaxis])).upper() for contrast in contrasts)
    return f"list({', '.join(columns)}), blocks = {blocks}"


def _with_missed_visits(fit: str, frame: RFrame, regression: Regression) -> str:
    time, group = regression.time, regression.group
    assert time is not None
    name, periods = frame.names[time.name], "d$visit"
    if not isinstance(time, Categorical):
        of_row = Attendance.of(regression.sample, time).periods
        periods = f"{numbers(of_row.tolist())}[as.integer(rownames(d))]"
    data = f"transform(d, cluster = {frame.ties[regression.sample.subjects]})" if frame.ties else "d"
    by = string(frame.names[group.name]) if group else "NULL"
    return f"missed_visits({fit}, {data}, {periods}, {string(name)}, {by})"


def model_code(frame: RFrame, fitted: Fitted, label: str, spec: RegressionSpec, working: str = "") -> str:
    sample, has_zero_part = fitted.fit.sample, ZERO in fitted.fit.requested.parts
    zero_design = sample.designs_of(fitted.fit.requested).get(ZERO, sample.zero_design)
    call, dispersion = fitted.model.r_call, ""
    if call and (design := sample.designs_of(fitted.fit.requested).get(DISPERSION)):
        call, dispersion = call.dispersion_varies or call, f", dispformula = ~ {frame.formula(design, offset=False)}"
    if call is None:
        return comment(f"{label}: none of these packages has it.")
    if not call.has_probit and spec.zero_link != "logit":
        return comment(f"{label}: R has no {spec.zero_link} zero part.")
    if not sample.whole and not call.takes_fractions:
        return comment(f"{label}: R does not fit it to counts with fractions.")
    found = in_r_order(sample.count_design, [c for c in fitted.coefficients if c.part is COUNT])
    if has_zero_part:
        found += in_r_order(zero_design, [c for c in fitted.coefficients if c.part is ZERO])

    count = frame.formula(sample.count_design, offset=not fitted.fit.requested.has_ceiling)
    count += frame.random_terms * (SUBJECT in fitted.fit.requested.parts)
    zero = frame.formula(zero_design, offset=False)
    template = call.template
    if sample.survey:
        is_zinb = fitted.model.is_basic and has_zero_part and DISPERSION in fitted.fit.requested.parts
        template = template.replace(", d,", ", d, weights = sampling_weight,")
        template = f"to_the_top({template}, d)" if is_zinb else template
    arguments = [
        f"compare({string(label)}",
        "  " + template.format(count=count, zero=zero, link=spec.zero_link, working=working, dispersion=dispersion),
        our_coefficients(found),
    ]
    # glm rounds a binomial's weighted counts in its likelihood.
    if fitted.is_ranked and not (sample.survey and fitted.fit.requested.has_ceiling):
        arguments.append(f"  loglik = {number(fitted.fit.loglik, 12)}")
    is_gee = "{working}" in call.template
    if sample.survey:
        arguments.append("  errors = linearised")
    elif fitted.fit.ignores_clusters and not is_gee:
        arguments.append("  errors = clustered")
    elif not is_gee and fitted.model.errors == "sandwich":
        arguments.append("  errors = robust")
    return ",\n".join(arguments) + ")"
