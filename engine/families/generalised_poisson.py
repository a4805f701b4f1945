"""Consul's generalised Poisson distribution: Var = mu + alpha mu, where alpha may be negative.

P(y) = theta (theta + delta y)^(y - 1) exp(-theta - delta y) / y!, with s = 1 - delta = (1 + alpha)^(-1/2) and
theta = s mu. The dispersion predictor is log(1 + alpha), so that Poisson lies at 0, inside its range.

With alpha below 0, counts end where theta + delta y does, and the probabilities add up to 1 only roughly (Consul and
Shoukri 1985). The likelihood uses them as they are, like other software; `flaw` refuses a fit where that matters.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from engine.arrays import Floats
from engine.families.base import COUNT, DISPERSION, LARGEST_LOG_MEAN, Counts, Derivatives, Distribution, Linear
from engine.families.poisson import EitherSpread, draw_poisson

# How far from 1 the probabilities may add up, on average over the rows: the error that Consul accepts.
LARGEST_SHORTFALL = 0.005
# A cumulative probability adds up this many counts one by one, and integrates over the rest.
SUMMED = 64
# Counts further than about this many standard deviations from the mean have no probability to speak of.
REACH = 10.0
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(40)


@dataclass(frozen=True)
class GeneralisedPoisson(EitherSpread, Distribution):
    def derivatives(self, counts: Counts, linear: Linear) -> Derivatives:
        y, (theta, s) = counts.values, _shape(linear)
        # At y = 0 and 1 the power is known without its base, which need not be positive there.
        rate = np.where(y > 1, theta + (1 - s) * y, theta)
        by_mean, by_spread = theta / rate, np.where(y > 1, s * y - theta, -theta) / (2 * rate)
        gap = (theta - s * y) / 2
        return Derivatives(
            _log_chance(y, theta, s) - counts.log_factorials,
            {COUNT: 1 + (y - 1) * by_mean - theta, DISPERSION: (y - 1) * by_spread + gap - 0.5},
            {
                (COUNT, COUNT): (y - 1) * by_mean * (1 - by_mean) - theta,
                (COUNT, DISPERSION): theta / 2 - (y - 1) * by_mean * (0.5 + by_spread),
                (DISPERSION, DISPERSION): -(y - 1) * by_spread * (0.5 + by_spread) - gap / 2,
            },
        )

    def log_zero(self, linear: Linear) -> Derivatives:
        theta, _ = _shape(linear)
        second = {(COUNT, COUNT): -theta, (COUNT, DISPERSION): theta / 2, (DISPERSION, DISPERSION): -theta / 4}
        return Derivatives(-theta, {COUNT: -theta, DISPERSION: theta / 2}, second)

    def log_probability(self, values: Floats | float, linear: Linear) -> Floats:
        return _log_chance(values, *_shape(linear)) - gammaln(values + 1)

    def variance(self, linear: Linear) -> Floats:
        return self.mean(linear) * np.exp(linear[DISPERSION])

    def cumulative(self, values: Floats | float, linear: Linear) -> Floats:
        theta, s = _shape(linear)
        total = _mass_up_to(np.inf, theta, s) if (s > 1).any() else 1.0
        return np.clip(_mass_up_to(values, theta, s) / total, 0, 1)

    def flaw(self, linear: Linear, weights: Floats) -> str:
        theta, s = _shape(linear)
        if (s <= 1).all() or np.average(abs(_mass_up_to(np.inf, theta, s) - 1), weights=weights) <= LARGEST_SHORTFALL:
            return ""
        return (
            "These counts are so small and so regular that its probabilities would not add up to 1. "
            "Use robust Poisson, whose intervals allow for the narrow spread."
        )

    def sample(self, random: np.random.Generator, linear: Linear) -> Floats:
        theta, s = np.broadcast_arrays(*_shape(linear))
        drawn, wide = np.empty(theta.shape), s <= 1
        drawn[wide] = _by_branching(random, theta[wide], s[wide])
        drawn[~wide] = _by_rejection(random, theta[~wide], s[~wide])
        return drawn

    def starting_log_alpha(self, excess: float, typical_mean: float) -> float:
        """On the side of extra spread, where every count is possible."""
        return float(np.log1p(excess * typical_mean))


def _shape(linear: Linear) -> tuple[Floats, Floats]:
    """theta and s."""
    s = np.exp(-linear[DISPERSION] / 2)
    return s * np.exp(np.clip(linear[COUNT], -LARGEST_LOG_MEAN, LARGEST_LOG_MEAN)), s


def _log_chance(values: Floats | float, theta: Floats, s: Floats) -> Floats:
    """log P(y) + log y!."""
    rate = theta + (1 - s) * values
    power = (values - 1) * np.log(np.where(rate > 0, rate, 1))
    return np.where((rate > 0) | (np.asarray(values) <= 1), np.log(theta) + power - rate, -np.inf)


def _chance(values: Floats, theta: Floats, s: Floats) -> Floats:
    return np.exp(_log_chance(values, theta, s) - gammaln(values + 1))


def _mass_up_to(values: Floats | float, theta: Floats, s: Floats) -> Floats:
    """There is no closed form, so the work must be kept from growing with the counts.

    Only the stretch where |theta - s y| < REACH sqrt(y + 25) counts. A distribution that is too narrow to be smooth
    lies wholly within its first SUMMED values.
    """
    root = np.sqrt(REACH**2 + 4 * s * (theta + 25 * s))
    first = np.floor(np.maximum(((root - REACH) / (2 * s)) ** 2 - 25, 0))
    last = np.minimum(values, np.ceil(((root + REACH) / (2 * s)) ** 2 - 25))
    total = np.zeros(last.shape)
    for step in range(int(min(SUMMED, np.max(last - first, initial=-1) + 1))):
        total += _chance(first + step, theta, s) * (first + step <= last)
    beyond = last >= first + SUMMED
    if beyond.any():
        start, theta, s = (np.broadcast_to(each, last.shape)[beyond] for each in (first + SUMMED, theta, s))
        total[beyond] += _smooth_sum(start - 0.5, last[beyond] + 0.5, theta, s)
    return total


def _smooth_sum(low: Floats, high: Floats, theta: Floats, s: Floats) -> Floats:
    """The chances of the counts between two half-way points: an integral in log y, with Euler-Maclaurin's ends."""
    half, total = np.log(high / low) / 2, np.zeros(len(low))
    for node, weight in zip(_NODES, _WEIGHTS, strict=True):
        y = low * np.exp(half * (1 + node))
        total += weight * half * y * _chance(y, theta, s)
    for end, sign in ((low, 1), (high, -1)):
        near, far = (_chance(end + gap, theta, s) - _chance(end - gap, theta, s) for gap in (0.5, 1.5))
        total += sign * (near / 24 - (far - 3 * near) * 17 / 5760)
    return total


def _by_branching(random: np.random.Generator, theta: Floats, s: Floats) -> Floats:
    """The size of a population with Poisson(theta) founders, each of whom has Poisson(delta) children."""
    total = draw_poisson(random, theta)
    rows, living = np.arange(len(total)), total.copy()
    while len(rows):
        living = draw_poisson(random, living * (1 - s[rows]))
        total[rows] += living
        rows, living = rows[living > 0], living[living > 0]
    return total


def _by_rejection(random: np.random.Generator, theta: Floats, s: Floats) -> Floats:
    """From Poisson with the same mean. The ratio of the two peaks within a count or two above the mean."""
    mean = theta / s

    def log_ratio(values: Floats, rows: np.ndarray) -> Floats:
        return _log_chance(values, theta[rows], s[rows]) - values * np.log(mean[rows]) + mean[rows]

    rows, drawn = np.arange(len(mean)), np.empty(len(mean))
    peak = log_ratio(np.floor(mean) + np.arange(3)[:, np.newaxis], rows).max(axis=0)
    while len(rows):
        drawn[rows] = draw_poisson(random, mean[rows])
        rows = rows[-random.standard_exponential(len(rows)) > log_ratio(drawn[rows], rows) - peak[rows]]
    return drawn
