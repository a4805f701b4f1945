"""The parts of results.json that several kinds of analysis share."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from engine.inference.coefficients import Coefficient
from engine.inference.effects import Effect, GroupEffects
from engine.inference.estimates import Estimate, exponentiated
from engine.inference.pairs import Pair
from engine.messages import Notice
from engine.modelling.findings import Finding
from engine.modelling.headline import Headline
from engine.modelling.regression import Regression
from engine.modelling.rows import Selection
from engine.modelling.terms import term_key
from engine.report.tree import ROW_LEVEL

Values = dict[str, Any]


def row_values(selection: Selection) -> Values:
    return {"n": selection.n, "n_dropped": selection.n_dropped}


def notice_values(notices: Iterable[Notice]) -> list[Values]:
    return [{"code": notice.code, "level": notice.level, **text_values(notice)} for notice in notices]


def text_values(notice: Notice, key: str = "text") -> Values:
    return {key: notice.text, **({ROW_LEVEL: {key: notice.quoting}} if notice.quoting else {})}


def coefficient_values(coefficient: Coefficient, has_ratio: bool = True) -> Values:
    estimate = coefficient.estimate
    low, high = estimate.interval if estimate else (None, None)
    ratio, ratio_low, ratio_high = exponentiated(estimate if has_ratio else None)
    return {
        "part": coefficient.part.name.lower(),
        "term": coefficient.name.key,
        "estimate": estimate and estimate.value,
        "se": estimate and estimate.se,
        "ci_low": low,
        "ci_high": high,
        "p": estimate and estimate.p,
        "ratio": ratio,
        "ratio_ci_low": ratio_low,
        "ratio_ci_high": ratio_high,
        "percent_change": None if ratio is None else 100 * (ratio - 1),
    }


def difference_values(difference: Estimate | None) -> Values:
    return {
        "difference": difference and difference.value,
        "difference_se": difference and difference.se,
        "difference_ci_low": difference and difference.interval[0],
        "difference_ci_high": difference and difference.interval[1],
    }


def ratio_values(log_ratio: Estimate | None, name: str = "ratio") -> Values:
    ratio, low, high = exponentiated(log_ratio)
    return {name: ratio, f"{name}_se_log": log_ratio and log_ratio.se, f"{name}_ci_low": low, f"{name}_ci_high": high}


def tested_ratio_values(log_ratio: Estimate | None) -> Values:
    return {**ratio_values(log_ratio), "p": log_ratio and log_ratio.p}


def pair_values(pair: Pair, has_difference: bool = True) -> Values:
    difference, p = difference_values(pair.difference) if has_difference else {}, pair.log_ratio and pair.log_ratio.p
    return {**ratio_values(pair.log_ratio), **difference, "p": p, "p_holm": pair.adjusted_p}


def _effect(effect: Effect) -> Values:

    return {
        "level": effect.level,
        **ratio_values(effect.log_ratio),
        **difference_values(effect.difference),
        "p": effect.p,
    }


def _gathered(comparison: GroupEffects, levels: list[Values]) -> Values:
    """The first level against the reference; with more than two groups, every level and a joint test too."""
    if len(levels) == 1:
        return levels[0]
    return {**levels[0], "levels": levels, "joint": comparison.joint and asdict(comparison.joint)}


def effect_values(comparison: GroupEffects) -> Values:
    return _gathered(comparison, [_effect(effect) for effect in comparison.effects])


def headline_values(headline: Headline) -> Values | None:
    if headline.comparison is None or headline.totals is None:
        return None
    levels = []
    for effect in headline.comparison.effects:
        values = {**_effect(effect), "df": effect.log_ratio and effect.log_ratio.df}
        if no_events := headline.no_events.get(effect.level):
            if headline.totals.events[0] > 0:
                values |= {"ratio": 0.0, "ratio_ci_low": 0.0, "ratio_ci_high": no_events.limit}
            else:
                values["ratio_ci_low"] = 1 / no_events.limit
        levels.append(values)
    return _gathered(headline.comparison, levels)


def term_values(regression: Regression, headline: Headline, findings: Iterable[Finding]) -> Values:
    """The answer's test of each term, spelt as in the analysis file."""
    tests = {term_key(finding.term): finding.p for finding in findings}
    if regression.group:
        tests = {regression.group.name: headline.overall_p, **tests}
    return {term: {"p": p} for term, p in tests.items()}


def contrast_values(contrast: Effect) -> Values:
    return {"level": contrast.level, **ratio_values(contrast.log_ratio), "p": contrast.p}
