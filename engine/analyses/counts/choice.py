"""Tests between the models, and which of them to recommend."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from engine.analyses.counts.models import WITHOUT_LIKELIHOOD
from engine.families.base import DISPERSION, Boundary
from engine.families.two_part import Inflated
from engine.inference.comparison import CLOSE, Evidence, lagrange_multiplier, likelihood_ratio, vuong
from engine.modelling.fitted import Fitted
from engine.modelling.menu import Model, key_of

# The two-sided 5% point of the normal distribution, which Xia's procedure uses at both of its steps.
XIA_CRITICAL = 1.96


@dataclass(frozen=True)
class Comparison:
    """A test of the first of `models` against the second, which is its limit at `boundary`."""

    test: Literal["lr", "lm", "vuong", "vuong_aic", "vuong_bic"]
    models: tuple[str, ...]
    boundary: Boundary
    evidence: Evidence


@dataclass(frozen=True)
class XiaChoice:
    """Where Vuong's test, and then a test of alpha, lead. A statistic is None where its model is at a boundary."""

    key: str
    vuong: float | None
    inflated: bool
    examined: Model
    alpha_z: float | None
    dispersed: bool


def ranked(fitted: Mapping[str, Fitted]) -> list[Fitted]:
    """By AIC. Fits that are the same to within rounding keep the registry's order."""
    return sorted((model for model in fitted.values() if model.is_ranked), key=lambda fitted: round(fitted.fit.aic, 5))


def about_equal(fitted: Mapping[str, Fitted], best: Fitted) -> list[Fitted]:
    """The others whose AIC is close to the lowest."""
    order = ranked(fitted)
    return [other for other in order if other is not best and other.fit.aic <= order[0].fit.aic + CLOSE]


def recommend(fitted: Mapping[str, Fitted], always_zeros: str) -> str | None:
    order = ranked(fitted)
    if not order:
        return WITHOUT_LIKELIHOOD if WITHOUT_LIKELIHOOD in fitted else next(iter(fitted), None)
    best = order[0]
    twin = fitted.get(best.model.twin or "")
    if twin and always_zeros != "unsure" and twin.fit.aic - best.fit.aic <= CLOSE:
        return (best if isinstance(best.fit.requested, Inflated) == (always_zeros == "yes") else twin).key
    return best.key


def compare(fitted: Mapping[str, Fitted]) -> list[Comparison]:
    """Every test between a model and a simpler one within it. None is valid with fractions, weights or clusters."""
    by_family = {
        model.fit.requested: model for model in fitted.values() if model.is_ranked and model.fit.has_true_likelihood
    }
    found = []
    for larger in by_family.values():
        for boundary, family in larger.fit.requested.nested.items():
            if smaller := by_family.get(family):
                pair = (larger.key, smaller.key)
                found.append(Comparison("lr", pair, boundary, likelihood_ratio(larger.fit, smaller.fit)))
                by_row = larger.fit.sample.clusters is None
                if boundary is Boundary.NO_EXCESS_ZEROS and by_row and (tests := vuong(larger.fit, smaller.fit)):
                    found.append(Comparison("vuong", pair, boundary, tests[0]))
                    found.append(Comparison("vuong_aic", pair, boundary, tests[1]))
                    found.append(Comparison("vuong_bic", pair, boundary, tests[2]))
    if (poisson := fitted.get("poisson")) in by_family.values() and poisson:
        found.append(Comparison("lm", ("poisson",), Boundary.NO_OVERDISPERSION, lagrange_multiplier(poisson.fit)))
    return sorted(found, key=lambda comparison: comparison.boundary is Boundary.NO_EXCESS_ZEROS)


def xia_choice(fitted: Mapping[str, Fitted], comparisons: list[Comparison]) -> XiaChoice | None:
    """It starts from the fullest basic model, ZINB, against that model without its always-zeros."""
    of_zeros = [(c, fitted[c.models[0]]) for c in comparisons if c.boundary is Boundary.NO_EXCESS_ZEROS]
    between = {
        c.test: c for c, larger in of_zeros if larger.model.is_basic and DISPERSION in larger.fit.requested.parts
    }
    if not between:
        return None
    larger, smaller = (fitted[key] for key in between["lr"].models)
    if DISPERSION in smaller.fit.sample.designs:
        return None
    statistic = between["vuong"].evidence.statistic if "vuong" in between else None
    inflated = statistic is not None and statistic > XIA_CRITICAL
    examined = larger if inflated else smaller
    # By the delta method alpha / SE(alpha) is 1 / SE(log alpha).
    alpha_z = 1 / examined.log_alpha.se if examined.log_alpha else None
    dispersed = alpha_z is not None and alpha_z > XIA_CRITICAL
    key = examined.key if dispersed else key_of(examined.fit.requested.limits[Boundary.NO_OVERDISPERSION])
    return XiaChoice(key, statistic, inflated, examined.model, alpha_z, dispersed)
