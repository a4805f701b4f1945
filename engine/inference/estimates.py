"""Estimates with their errors, and Wald inference on them."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.families.base import SUBJECT, Part
from engine.fitting.fit import Fit
from engine.fitting.likelihood import Likelihood
from engine.fitting.variables import Name, Term
from engine.inference.covariance import Covariance
from engine.report.precision import precision


def critical_z() -> float:
    """How many standard errors an interval reaches on each side, by the normal distribution."""
    return float(special.ndtri((1 + precision().level) / 2))


@dataclass(frozen=True)
class Estimate:
    value: float
    se: float
    df: float = np.inf

    @property
    def statistic(self) -> float:
        return self.value / self.se if self.se > 0 else np.nan

    @property
    def p(self) -> float:
        return float(2 * special.stdtr(self.df, -abs(self.statistic)))

    @property
    def interval(self) -> tuple[float, float]:
        margin = float(special.stdtrit(self.df, (1 + precision().level) / 2)) * self.se
        return self.value - margin, self.value + margin

    def scaled(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.se * factor, self.df)

    @property
    def exponentiated(self) -> tuple[float, float, float]:
        """exp of the value and of its interval's limits."""
        with np.errstate(over="ignore"):
            value, low, high = np.exp([self.value, *self.interval]).tolist()
        return value, low, high


def exponentiated(estimate: Estimate | None) -> tuple[float, float, float] | tuple[None, None, None]:
    """A ratio and its limits from its logarithm, or three blanks where there is no estimate."""
    return estimate.exponentiated if estimate else (None, None, None)


@dataclass(frozen=True)
class JointTest:
    """That several quantities are all 0: chi-square on `df`, or F = statistic / df where errors are estimated."""

    statistic: float
    df: int
    p: float


@dataclass(frozen=True)
class Coefficient:
    """`estimate` is None where there is no finite one; `aliased` columns were left out."""

    part: Part
    name: Name
    term: Term
    estimate: Estimate | None
    aliased: bool = False


def delta_method(value: float, gradient: Floats, covariance: Covariance) -> Estimate:
    return Estimate(float(value), max(float(gradient @ covariance.matrix @ gradient), 0) ** 0.5, covariance.df)


def joint_test(values: Floats, gradients: Floats, covariance: Covariance) -> JointTest | None:
    """None where the errors cannot support it, as with fewer clusters than quantities."""
    joint = gradients @ covariance.matrix @ gradients.T
    errors = np.sqrt(np.maximum(np.diag(joint), 0))
    if not errors.all() or np.linalg.eigvalsh(joint / errors / errors[:, np.newaxis])[0] < 1e-9:
        return None
    statistic, df = float(values @ np.linalg.solve(joint, values)), len(values)
    p = special.chdtrc(df, statistic) if np.isinf(covariance.df) else special.fdtrc(df, covariance.df, statistic / df)
    return JointTest(statistic, df, float(p))


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment for making all of these tests. NaN stays NaN, and is not counted."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def coefficient_gradients(likelihood: Likelihood, part: Part) -> Floats:
    """Each coefficient of a part as a combination of the parameters, shape (columns, parameters)."""
    to_coefficients = likelihood.designs[part].to_coefficients
    gradients = np.zeros((len(to_coefficients), likelihood.size))
    gradients[:, likelihood.places[part]] = to_coefficients
    return gradients


def coefficients(fit: Fit, covariance: Covariance) -> list[Coefficient]:
    """Every coefficient of the requested family, the count part first."""
    found = []
    for part in fit.requested.parts:
        if part.is_constant:
            continue
        design = fit.likelihood.designs[part]
        estimates: list[Estimate | None] = [None] * len(design.names)
        if part in fit.likelihood.places:
            gradients = coefficient_gradients(fit.likelihood, part)
            for column in np.flatnonzero(fit.information.determines(gradients)).tolist():
                estimates[column] = delta_method(gradients[column] @ fit.parameters, gradients[column], covariance)
        if part in fit.lost_intercepts:
            estimates[0] = None
        aliased = {alias.column for alias in design.aliases}
        for column, (name, term) in enumerate(zip(design.names, design.term_of, strict=True)):
            found.append(
                Coefficient(part, name, term, None if column in aliased else estimates[column], column in aliased)
            )
    return found


def log_alpha(fit: Fit, covariance: Covariance) -> Estimate | None:
    place = fit.log_alpha_place
    return (
        None if place is None else delta_method(fit.parameters[place], np.eye(len(fit.parameters))[place], covariance)
    )


def log_subject_sd(fit: Fit, covariance: Covariance) -> Estimate | None:
    if SUBJECT not in fit.likelihood.places:
        return None
    place = fit.likelihood.places[SUBJECT].start
    sigma = fit.parameters[place]
    return delta_method(np.log(abs(sigma)), np.eye(len(fit.parameters))[place] / sigma, covariance)
