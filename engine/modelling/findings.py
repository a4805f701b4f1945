"""The answer's estimate and test of each term."""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, all_whole
from engine.families.base import COUNT
from engine.fitting.forms import Logged, Spline
from engine.fitting.variables import Numeric, Term
from engine.inference.estimates import Estimate, coefficient_gradients, coefficients, delta_method, joint_test
from engine.modelling.headline import Headline
from engine.modelling.regression import Regression


@dataclass(frozen=True)
class Finding:
    """A term's log ratios by what they compare, and the p of all of them together."""

    term: Term
    log_ratios: dict[str, Estimate | None]
    p: float | None
    in_interaction: bool


def findings_of(regression: Regression, headline: Headline) -> list[Finding]:
    fit, terms = headline.fit, regression.sample.count_design.terms
    found, gradients = coefficients(fit, headline.covariance), coefficient_gradients(fit.likelihood, COUNT)
    findings = []
    for term in terms:
        columns = [column for column, each in enumerate(found) if each.term == term and not each.aliased]
        log_ratios = {found[column].name.title: found[column].estimate for column in columns}
        if len(term) == 1 and isinstance(term[0], Numeric) and columns:
            step, phrase = _readable_step(term[0], regression)
            log_ratios = {f"{title}, {phrase}": each and each.scaled(step) for title, each in log_ratios.items()}
        elif len(term) == 1 and isinstance(term[0], Logged) and columns:
            log_ratios = {
                f"{term[0].title}, per doubling (of its value + 1)": each and each.scaled(math.log(2))
                for each in log_ratios.values()
            }
        elif len(term) == 1 and isinstance(term[0], Spline) and columns:
            log_ratios = _along_curve(term[0], headline, gradients[[c.term == term for c in found]])
        finite = gradients[[column for column in columns if found[column].estimate]]
        test = joint_test(finite @ fit.parameters, finite, headline.covariance) if len(finite) else None
        if columns:
            findings.append(
                Finding(term, log_ratios, test.p if test else None, any(set(term) < set(other) for other in terms))
            )
    return findings


def _along_curve(spline: Spline, headline: Headline, gradients: Floats) -> dict[str, Estimate | None]:
    """A spline's coefficients mean nothing alone, so each later knot is compared with the first."""
    fit, knots = headline.fit, np.array(spline.knots)
    digits = max(0, 2 - math.floor(math.log10(np.diff(knots).min())))
    first, *others = at = knots.round(digits)
    columns = spline.encode(at)
    contrasts = (columns[:, 1:] - columns[:, :1]).T @ gradients
    return {
        f"{spline.title}: {value:.15g} vs {first:.15g}": (
            delta_method(contrast @ fit.parameters, contrast, headline.covariance) if finite else None
        )
        for value, contrast, finite in zip(others, contrasts, fit.information.determines(contrasts), strict=True)
    }


def _readable_step(variable: Numeric, regression: Regression) -> tuple[float, str]:
    """A round change in a numeric predictor, of about its own spread, and how to say it."""
    low, high = variable.values.min(), variable.values.max()
    if variable.is_categorical:
        return float(high - low), f"{high:g} vs {low:g}"
    weights = regression.sample.weights
    spread = math.sqrt(
        np.average((variable.values - np.average(variable.values, weights=weights)) ** 2, weights=weights)
    )
    step = 10.0 ** math.floor(math.log10(1.2 * spread))
    if step < 1 and all_whole(variable.values):
        step = 1.0
    return step, f"per {step:,.15g} more"
