"""The Poisson distribution: Var = mu (Xia 2012, equation 1)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, pdtr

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

# NumPy refuses to draw from means near 2^63.
LARGEST_SAMPLED_MEAN = 1e18


@dataclass(frozen=True)
class Poisson(Distribution):
    @property
    def parts(self) -> tuple[Part, ...]:
        return (COUNT,)

    def derivatives(self, counts: Counts, linear: Linear) -> Derivatives:
        log_mean = capped_log_mean(linear)
        mean = np.exp(log_mean)
        value = counts.values * log_mean - mean - counts.log_factorials
        return Derivatives(value, {COUNT: counts.values - mean}, {(COUNT, COUNT): -mean})

    def log_zero(self, linear: Linear) -> Derivatives:
        value = -self.mean(linear)
        return Derivatives(value, {COUNT: value}, {(COUNT, COUNT): value})

    def log_probability(self, values: Floats | float, linear: Linear) -> Floats:
        log_mean = capped_log_mean(linear)
        return values * log_mean - np.exp(log_mean) - gammaln(values + 1)

    def variance(self, linear: Linear) -> Floats:
        return self.mean(linear)

    def cumulative(self, values: Floats | float, linear: Linear) -> Floats:
        return pdtr(values, self.mean(linear))

    def sample(self, random: np.random.Generator, linear: Linear) -> Floats:
        return draw_poisson(random, self.mean(linear))


class EitherSpread(Family):
    """Of whole counts that may vary less than Poisson's, or more. Its dispersion predictor is log(1 + alpha)."""

    @property
    def parts(self) -> tuple[Part, ...]:
        return (COUNT, DISPERSION)

    @property
    def special_cases(self) -> dict[Boundary, Family]:
        return {Boundary.NO_OVERDISPERSION: Poisson()}

    @property
    def least_alpha(self) -> float:
        return -1.0

    @property
    def allows_fractions(self) -> bool:
        return False


def draw_poisson(random: np.random.Generator, mean: Floats) -> Floats:
    return random.poisson(np.minimum(mean, LARGEST_SAMPLED_MEAN)).astype(float)
