"""Which model describes the data and why, in words."""

from collections.abc import Iterator

from engine.analyses.counts.analysis import CountsAnalysis
from engine.analyses.counts.choice import XIA_CRITICAL, XiaChoice, about_equal, ranked
from engine.families.base import ZERO, Boundary
from engine.inference.comparison import CLOSE, SIGNIFICANT
from engine.inference.covariance import pearson_dispersion
from engine.modelling.fitted import Fitted
from engine.modelling.menu import MODELS
from engine.report.formats import Format, format_value, listed, p_phrase
from engine.report.tree import Layout, Node, Section, Text
from engine.report.unit_words import units


def recommendation(analysis: CountsAnalysis) -> list[Node]:
    best = analysis.recommended
    if best is None:
        return [
            Text("No model could be fitted; see Notes." if analysis.finished else "Comparing the models…", "strong")
        ]
    verdict = f"{'Best description' if best.is_ranked else 'Recommended'}: {best.model.phrase}."
    if close := [fitted.model.phrase for fitted in about_equal(analysis.fitted, best)]:
        verdict += f" About equal: {listed(close)}."
    reasons = tuple(Text(reason, "bullet") for reason in _reasons(analysis, best))
    return [Text(verdict, "strong"), Section("why", "Why?", reasons, Layout.FOLDED, reported=True)]


def _reasons(analysis: CountsAnalysis, best: Fitted) -> Iterator[str]:
    if not best.is_ranked:
        whole = analysis.regression.sample.whole
        cause = (
            "None of the chosen models has a likelihood" if whole else "Counts with fractions have no true likelihood"
        )
        yield f"{cause}, so there is no AIC to rank them by."
        yield best.model.guidance
        return
    yield _by_aic(analysis, best)
    yield _spread(analysis, best)
    yield _zeros(analysis, best)
    if ZERO in best.fit.requested.parts:
        yield (
            f"A zero part that fits well is not proof that some {units()} can never have the event, and the best of "
            "these models may still fit badly: see Checks."
        )
    else:
        yield "The best of these models may still fit badly: see Checks."


def _by_aic(analysis: CountsAnalysis, best: Fitted) -> str:
    first, *others = ranked(analysis.fitted)
    aic = format_value(best.fit.aic, Format.STATISTIC)
    if not others:
        return f"It is the only model with a likelihood among those chosen (AIC {aic})."
    if first is not best:
        answer = (
            f"some {units()} could never have the event"
            if analysis.spec.always_zeros == "yes"
            else f"all {units()} could have the event"
        )
        return f"Its AIC ({aic}) is within {CLOSE:g} of {first.model.phrase}'s, and you said that {answer}."
    gap = format_value(others[0].fit.aic - best.fit.aic, Format.STATISTIC)
    return (
        f"It has the lowest AIC ({aic}), which weighs fit against complexity; {others[0].model.phrase} is next, "
        f"{gap} higher."
    )


def _support(analysis: CountsAnalysis, best: Fitted, boundary: Boundary, what: str) -> str:
    """The likelihood-ratio test at this edge that involves the recommended model or its twin, as a clause."""
    for key in (best.key, best.model.twin):
        for comparison in analysis.comparisons:
            if comparison.test == "lr" and comparison.boundary is boundary and key in comparison.models:
                verdict = "clearly improves" if comparison.evidence.p < SIGNIFICANT else "does not clearly improve"
                larger, smaller = (analysis.fitted[name].model.short for name in comparison.models)
                p = p_phrase(comparison.evidence.p)
                return f" Allowing for {what} {verdict} the fit ({larger} against {smaller}, {p})."
    return ""


def _spread(analysis: CountsAnalysis, best: Fitted) -> str:
    dispersion, yardstick = analysis.dispersion, "the binomial" if analysis.regression.ceiling else "Poisson"
    if not best.fit.requested.allows_zeros and (truncated := analysis.fitted.get("truncated_poisson")):
        dispersion = analysis.regression.remember("truncated dispersion", lambda: pearson_dispersion(truncated.fit))
        yardstick = truncated.model.phrase
    times = format_value(dispersion, Format.RATIO) if dispersion < 2 else f"{dispersion:,.1f}"
    alpha = f" (alpha {format_value(best.alpha, Format.RATIO)})" if best.alpha else ""
    what = "less spread" if (best.alpha or 0) < 0 else "extra spread"
    support = _support(analysis, best, Boundary.NO_OVERDISPERSION, what + alpha)
    before = ", before allowing for differences between subjects" if best.subject_sd else ""
    return f"The counts vary {times} times as much as {yardstick} expects{before}.{support}"


def _zeros(analysis: CountsAnalysis, best: Fitted) -> str:
    if not best.fit.requested.allows_zeros:
        return "No count is 0, and this model is made for counts that cannot be."
    observed, fitted = (
        format_value(share, Format.PERCENT) for share in (analysis.regression.sample.zero_share, best.zero_share)
    )
    poisson = analysis.fitted.get("poisson")
    against = (
        f" and Poisson {format_value(poisson.zero_share, Format.PERCENT)}" if poisson and poisson is not best else ""
    )
    support = _support(analysis, best, Boundary.NO_EXCESS_ZEROS, "extra zeros")
    return f"{observed} of the counts are 0; this model expects {fitted}{against}.{support}"


def xia_procedure(choice: XiaChoice) -> Section:
    def step(statistic: float | None, passed: bool, at_boundary: str) -> str:
        if statistic is None:
            return at_boundary
        return f"{format_value(statistic, Format.STATISTIC)}, {'above' if passed else 'not above'} {XIA_CRITICAL}"

    lines = (
        Text(
            "Vuong's statistic for ZINB against NB is "
            f"{step(choice.vuong, choice.inflated, 'undefined, because the fits coincide')}: "
            f"{'there are' if choice.inflated else 'no evidence of'} structural zeros.",
            "bullet",
        ),
        Text(
            f"In {choice.examined.short}, alpha over its standard error is "
            f"{step(choice.alpha_z, choice.dispersed, 'undefined, because alpha is 0')}: "
            f"{'there is' if choice.dispersed else 'no evidence of'} extra spread.",
            "bullet",
        ),
        Text(f"The paper's procedure leads to: {MODELS[choice.key].phrase}.", "strong"),
        Text(
            "This is the rule of Xia and colleagues (2012), shown for comparison. Countwise follows AIC, because in "
            "simulations the rule often misses real zero inflation.",
            "note",
        ),
    )
    return Section("xia", "The paper's procedure (Xia 2012)", lines)
