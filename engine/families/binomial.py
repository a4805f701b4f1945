"""Counts out of a maximum N. The count predictor is the logit of the share p, and N is the row's CEILING."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, expit, gammaln, log_expit

from engine.arrays import Floats
from engine.families.base import CEILING, COUNT, LARGEST_LOG_MEAN, Counts, Derivatives, Family, Linear, Part


@dataclass(frozen=True)
class Binomial(Family):
    """Var = N p (1 - p)."""

    @property
    def parts(self) -> tuple[Part, ...]:
        return (COUNT,)

    @property
    def has_ceiling(self) -> bool:
        return True

    def derivatives(self, counts: Counts, linear: Linear) -> Derivatives:
        (share, rest), y, most = shares(linear), counts.values, linear[CEILING]
        return Derivatives(
            binomial_log_chance(y, linear),
            {COUNT: y * rest - (most - y) * share},
            {(COUNT, COUNT): -most * share * rest},
        )

    def log_probability(self, values: Floats | float, linear: Linear) -> Floats:
        return binomial_log_chance(values, linear)

    def log_mean(self, linear: Linear) -> Derivatives:
        return Derivatives(np.log(linear[CEILING]) + log_expit(_logit(linear)), {COUNT: shares(linear)[1]}, {})

    def variance(self, linear: Linear) -> Floats:
        share, rest = shares(linear)
        return linear[CEILING] * share * rest

    def cumulative(self, values: Floats | float, linear: Linear) -> Floats:
        left = linear[CEILING] - values
        return np.where(left > 0, betainc(np.maximum(left, 1), np.add(values, 1), shares(linear)[1]), 1.0)

    def sample(self, random: np.random.Generator, linear: Linear) -> Floats:
        return random.binomial(linear[CEILING].astype(np.int64), shares(linear)[0]).astype(float)


def _logit(linear: Linear) -> Floats:
    return np.clip(linear[COUNT], -LARGEST_LOG_MEAN, LARGEST_LOG_MEAN)


def shares(linear: Linear) -> tuple[Floats, Floats]:
    """p and 1 - p, each with all its digits."""
    logit = _logit(linear)
    return expit(logit), expit(-logit)


def binomial_log_chance(values: Floats | float, linear: Linear) -> Floats:
    most, logit = linear[CEILING], _logit(linear)
    left = np.maximum(most - values, 0)
    ways = np.where(values <= most, gammaln(most + 1) - gammaln(left + 1) - gammaln(np.add(values, 1)), -np.inf)
    return ways + values * log_expit(logit) + left * log_expit(-logit)
