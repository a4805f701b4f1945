"""NB1, the negative binomial whose variance is proportional to its mean: Var = mu + alpha mu.

With A as in `gamma_ratio` and L = log(1 + alpha): log P(y) = A(y, alpha/mu) + y (log mu - L) - mu L/alpha - log y!.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from engine.arrays import Floats
from engine.families.base import (
    COUNT,
    DISPERSION,
    LARGEST_LOG_MEAN,
    Boundary,
    Counts,
    Derivatives,
    Distribution,
    Family,
    Linear,
    Part,
)
from engine.families.gamma_ratio import gamma_ratio, gamma_ratio_alone
from engine.families.negative_binomial import lower_tail
from engine.families.poisson import Poisson, draw_poisson


@dataclass(frozen=True)
class LinearNegativeBinomial(Distribution):
    @property
    def parts(self) -> tuple[Part, ...]:
        return (COUNT, DISPERSION)

    @property
    def limits(self) -> dict[Boundary, Family]:
        return {Boundary.NO_OVERDISPERSION: Poisson()}

    def derivatives(self, counts: Counts, linear: Linear) -> Derivatives:
        log_mean, alpha = _shape(linear)
        value, first, second = self.log_zero(linear)
        ratio, slope, curve = gamma_ratio(counts.values, alpha * np.exp(-log_mean))
        pull = counts.values * alpha / (1 + alpha)
        return Derivatives(
            value + ratio + counts.values * (log_mean - np.log1p(alpha)) - counts.log_factorials,
            {COUNT: first[COUNT] + counts.values - slope, DISPERSION: first[DISPERSION] + slope - pull},
            {
                (COUNT, COUNT): second[COUNT, COUNT] + curve,
                (COUNT, DISPERSION): second[COUNT, DISPERSION] - curve,
                (DISPERSION, DISPERSION): second[DISPERSION, DISPERSION] + curve - pull / (1 + alpha),
            },
        )

    def log_zero(self, linear: Linear) -> Derivatives:
        log_mean, alpha = _shape(linear)
        mean, shrink = np.exp(log_mean), 1 / (1 + alpha)
        value = -mean * np.log1p(alpha) / alpha
        slope = -value - mean * shrink
        curve = mean * alpha * shrink**2 - slope
        second = {(COUNT, COUNT): value, (COUNT, DISPERSION): slope, (DISPERSION, DISPERSION): curve}
        return Derivatives(value, {COUNT: value, DISPERSION: slope}, second)

    def log_probability(self, values: Floats | float, linear: Linear) -> Floats:
        log_mean, alpha = _shape(linear)
        size, spread = np.exp(log_mean) / alpha, np.log1p(alpha)
        return gamma_ratio_alone(values, size) + values * (log_mean - spread) - size * spread - gammaln(values + 1)

    def variance(self, linear: Linear) -> Floats:
        return self.mean(linear) * (1 + np.exp(linear[DISPERSION]))

    def cumulative(self, values: Floats | float, linear: Linear) -> Floats:
        log_mean, alpha = _shape(linear)
        return lower_tail(values, np.exp(log_mean) / alpha, alpha / (1 + alpha))

    def sample(self, random: np.random.Generator, linear: Linear) -> Floats:
        log_mean, alpha = _shape(linear)
        return draw_poisson(random, random.gamma(np.exp(log_mean) / alpha, alpha))

    def starting_log_alpha(self, excess: float, typical_mean: float) -> float:
        return float(np.log(max(excess * typical_mean, 0.05)))


def _shape(linear: Linear) -> tuple[Floats, Floats]:
    """log mu, kept where mu/alpha can be squared, and alpha."""
    return np.clip(linear[COUNT], -LARGEST_LOG_MEAN, LARGEST_LOG_MEAN), np.exp(linear[DISPERSION])
