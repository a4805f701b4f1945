"""The negative binomial distribution: Var = mu + alpha mu^2 (Xia 2012, equation 2)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaincc, gammaln

from engine.arrays import Floats
from engine.families.base import (
    COUNT,
    DISPERSION,
    Boundary,
    Counts,
    Derivatives,
    Distribution,
    Family,
    Linear,
    Part,
    capped_log_mean,
)
from engine.families.gamma_ratio import gamma_ratio, gamma_ratio_by_row
from engine.families.log_series import LogSeries
from engine.families.poisson import Poisson, draw_poisson


@dataclass(frozen=True)
class NegativeBinomial(Distribution):
    @property
    def parts(self) -> tuple[Part, ...]:
        return (COUNT, DISPERSION)

    @property
    def limits(self) -> dict[Boundary, Family]:
        return {Boundary.NO_OVERDISPERSION: Poisson()}

    @property
    def truncated_limits(self) -> dict[Boundary, Family]:
        return {Boundary.UNBOUNDED_DISPERSION: LogSeries()}

    def derivatives(self, counts: Counts, linear: Linear) -> Derivatives:
        result = without_gamma_terms(counts.values, linear)
        ratio, slope, curve = gamma_ratio_by_row(counts, np.exp(linear[DISPERSION]))
        result.value[...] += ratio - counts.log_factorials
        result.first[DISPERSION] += slope
        result.second[DISPERSION, DISPERSION] += curve
        return result

    def log_zero(self, linear: Linear) -> Derivatives:
        return without_gamma_terms(0.0, linear)

    def log_probability(self, values: Floats | float, linear: Linear) -> Floats:
        log_mean, alpha = capped_log_mean(linear), np.exp(linear[DISPERSION])
        spread = np.log1p(alpha * np.exp(log_mean))
        return values * (log_mean - spread) - spread / alpha + (gamma_ratio(values, alpha)[0] - gammaln(values + 1))

    def variance(self, linear: Linear) -> Floats:
        mean = self.mean(linear)
        return mean * (1 + np.exp(linear[DISPERSION]) * mean)

    def cumulative(self, values: Floats | float, linear: Linear) -> Floats:
        alpha = np.exp(linear[DISPERSION])
        excess = alpha * self.mean(linear)
        return lower_tail(values, 1 / alpha, excess / (1 + excess))

    def sample(self, random: np.random.Generator, linear: Linear) -> Floats:
        alpha = np.exp(linear[DISPERSION])
        return draw_poisson(random, random.gamma(1 / alpha, alpha * self.mean(linear)))


def lower_tail(values: Floats | float, size: Floats, share: Floats) -> Floats:
    """P(Y <= value). SciPy's complement is many times slower, so it is used only where 1 - betainc loses digits."""
    first, size, share = np.broadcast_arrays(np.add(values, 1), size, share)
    tail = np.asarray(1 - betainc(first, size, share))
    small = tail < 1e-3
    tail[small] = betaincc(first[small], size[small], share[small])
    return tail


def without_gamma_terms(values: Floats | float, linear: Linear) -> Derivatives:
    """y log mu - (y + 1/alpha) log(1 + alpha mu)."""
    log_mean, alpha = capped_log_mean(linear), np.exp(linear[DISPERSION])
    mean = np.exp(log_mean)
    excess = alpha * mean
    spread = np.log1p(excess)
    shrink = 1 / (1 + excess)
    share, damped_mean, minus_log_zero = excess * shrink, mean * shrink, spread / alpha
    score = values * shrink - damped_mean
    cross = -score * share
    gap = damped_mean - minus_log_zero
    pull = values * share
    return Derivatives(
        values * (log_mean - spread) - minus_log_zero,
        {COUNT: score, DISPERSION: -gap - pull},
        {
            (COUNT, COUNT): -(damped_mean + pull) * shrink,
            (COUNT, DISPERSION): cross,
            (DISPERSION, DISPERSION): gap + cross,
        },
    )
