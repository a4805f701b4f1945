"""Randomised quantile residuals (Dunn and Smyth 1996), which are standard normal under the right model."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre
from scipy import special

from engine.arrays import Floats
from engine.families.base import Family, Linear
from engine.fitting.design import blocks
from engine.jobs import Job
from engine.modelling.checks.observations import Observations, generator
from engine.modelling.checks.replicates import replicate

# Cumulative probabilities cannot be told from 1 beyond this, so residuals end at about 7.
LEAST_CHANCE = 1e-12
DEGREES = 4
DRAWS = 12_000
# A polynomial that the fit all but fixes is left with errors of second order, which this keeps from counting.
RIDGE = 0.1


@dataclass(frozen=True, eq=False)
class Residuals:
    """`distance` is the largest gap between their distribution and the normal, and `p` is from a smooth test."""

    values: Floats
    distance: float
    p: float


def quantile_residuals(observations: Observations, seed: int, job: Job) -> Floats:
    """One for each row. The counts must be whole."""
    random, chances = generator(seed, "residuals"), np.empty(len(observations))
    for block in blocks(len(observations)):
        job.check()
        chances[block] = _chances(
            observations.family, observations.outcome[block], observations.linear_at(block), random
        )
    return special.ndtri(chances)


def _chances(family: Family, values: Floats, linear: Linear, random: np.random.Generator) -> Floats:
    """Uniform between P(Y < value) and P(Y <= value)."""
    step = np.exp(family.log_probability(values, linear))
    chances = family.cumulative(values, linear) - step * random.random(len(values))
    return np.clip(chances, LEAST_CHANCE, 1 - LEAST_CHANCE)


def check_residuals(single: Observations, seed: int, job: Job) -> Residuals:
    """Neyman's smooth test: the first Legendre polynomials of the residuals' probabilities should average 0."""
    residuals, random, n = quantile_residuals(single, seed, job), generator(seed, "smooth"), len(single)
    real = special.ndtr(residuals)
    norms = np.sqrt(2 * np.arange(1, DEGREES + 1) + 1)

    def terms(block: slice, values: Floats, linear: Linear) -> Floats:
        chances = _chances(single.family, values.ravel(), linear, random).reshape(values.shape)
        chances[0] = real[block]
        return np.moveaxis(legendre.legvander(2 * chances - 1, DEGREES)[..., 1:] * norms, -1, 0).copy()

    found = replicate(single, terms, max(4, DRAWS // n), random, job)
    statistic = found.gap @ np.linalg.solve(found.covariance + RIDGE * n * np.eye(DEGREES), found.gap)
    distance = np.abs(np.sort(real) - (np.arange(n) + 0.5) / n).max()
    return Residuals(residuals, float(distance), float(special.chdtrc(DEGREES, statistic)))


def envelope(n: int) -> tuple[Floats, Floats, Floats]:
    """For some of n ordered normal values: where each is expected, and the range that holds it 95% of the time."""
    ranks = np.unique(np.clip(special.ndtr(np.linspace(-4.5, 4.5, 120)) * n + 0.5, 1, n).round())
    low, high = (special.ndtri(special.betaincinv(ranks, n + 1 - ranks, chance)) for chance in (0.025, 0.975))
    return normal_scores(ranks, n), low, high


def normal_scores(ranks: Floats, n: int) -> Floats:
    return special.ndtri((ranks - 0.375) / (n + 0.25))


def mid_ranks(values: Floats) -> Floats:
    """From 0 to 1, with ties sharing their middle."""
    _, positions, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(values))[positions]


def smooth(x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """A local straight line in the ranks of x, so that skew does no harm: places, values and standard errors."""
    # The line stops short of the extremes, which are single people's values.
    ranks, margin = mid_ranks(x), np.clip(3 / len(x), 0.005, 0.25)
    places = np.unique(np.quantile(x, np.linspace(margin, 1 - margin, 40), method="nearest"))
    order = np.argsort(x)
    offsets = ranks - ranks[order[np.searchsorted(x[order], places)], np.newaxis]
    kernel = np.exp(-0.5 * (offsets / np.clip(0.45 * len(x) ** -0.2, 0.05, 0.3)) ** 2)
    first, second = ((kernel * offsets**power).sum(axis=1, keepdims=True) for power in (1, 2))
    weights = kernel * (second + 1e-6 - first * offsets)
    weights /= weights.sum(axis=1, keepdims=True)
    return places, weights @ y, np.sqrt((weights**2).sum(axis=1)) * y.std()
