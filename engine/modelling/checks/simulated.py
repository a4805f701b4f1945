"""The zeros, the spread and the frequencies of the counts, against data simulated from the model."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.families.base import Linear
from engine.jobs import Job
from engine.modelling.checks.observations import Observations, generator
from engine.modelling.checks.replicates import Replicates, replicate, share_as_large

DATA_SETS = 199
MOST_CLASSES = 10
FEWEST_IN_CLASS = 10
_ZEROS, _SPREAD, _UPPER_SPREAD, _TREND, _FIRST_CLASS = range(5)


@dataclass(frozen=True, eq=False)
class Statistic:
    """`simulated` allows for estimation and for clusters; `p` is two-sided."""

    observed: float
    expected: float
    simulated: Floats
    p: float


@dataclass(frozen=True)
class WorstClass:
    """The class of counts, `low` to `high`, that fits worst; and the share of all observations that are misplaced."""

    low: float
    high: float
    observed: float
    expected: float
    misplaced: float
    p: float


@dataclass(frozen=True)
class Trend:
    """The variance over the model's, where the fitted means are in their lower and in their upper half."""

    lower: float
    upper: float
    p: float


@dataclass(frozen=True, eq=False)
class Simulated:
    """`spread` is the mean squared Pearson residual. `trend` is None where all rows have the same mean."""

    n: int
    zeros: Statistic
    spread: Statistic
    trend: Trend | None
    shape: WorstClass


def simulate_checks(single: Observations, seed: int, job: Job) -> Simulated:
    random, n = generator(seed, "simulated"), len(single)
    means, variances = single.moments(job)
    tops, upper = _class_tops(single, random), _upper_half(means)
    classes = np.arange(len(tops) + 1)[:, np.newaxis, np.newaxis]

    def terms(block: slice, values: Floats, _: Linear) -> Floats:
        squares = (values - means[block]) ** 2 / variances[block]
        firsts = [values == 0, squares / n, squares * upper[block], squares * (upper[block] - upper.mean())]
        return np.concatenate([np.array(firsts), np.searchsorted(tops, values) == classes])

    found = replicate(single, terms, DATA_SETS, random, job)
    # Each estimated parameter draws the fit a little nearer the data, which a first-order allowance leaves out.
    shrinkage = found.observed[_SPREAD] * single.parameter_count / max(n - single.parameter_count, 1)
    spread, trend = _statistic(found, _SPREAD, shrinkage), None
    if FEWEST_IN_CLASS <= upper.sum() <= n - FEWEST_IN_CLASS:
        seen, due = found.observed[_UPPER_SPREAD], found.expected[_UPPER_SPREAD]
        lower = max(n * spread.observed - seen, 0) / max(n * spread.expected - due, 1e-9)
        trend = Trend(float(lower), float(seen / max(due, 1e-9)), _statistic(found, _TREND).p)
    zeros = replace(_statistic(found, _ZEROS), expected=_expected_up_to(single, 0))
    return Simulated(n, zeros, spread, trend, _shape(found, tops, single))


def _expected_up_to(single: Observations, top: float) -> float:
    """Exactly, so that a figure that is quoted agrees with the other pages."""
    if top < 0 or top == np.inf:
        return len(single) * (top > 0)
    return float(single.family.cumulative(top, single.linear).sum())


def _upper_half(means: Floats) -> Floats:
    """1 for the rows with the higher means. Equal means stay together."""
    middle = np.median(means)
    sides = means > middle * (1 + 1e-9), means >= middle * (1 - 1e-9)
    return min(sides, key=lambda side: abs(side.mean() - 0.5)).astype(float)


def _class_tops(single: Observations, random: np.random.Generator) -> Floats:
    """The largest count of each class but the last. The model expects enough observations in each."""
    n = len(single)
    drawn = single.family.sample(random, single.linear_at(np.resize(np.arange(n), max(n, 4000))))
    values, counts = np.unique(drawn, return_counts=True)
    below, least = np.cumsum(counts) / len(drawn), FEWEST_IN_CLASS / n
    tops, reached = [], 0.0
    for value, share in zip(values[:-1].tolist(), below[:-1].tolist(), strict=True):
        # Zeros, ones and twos are told apart wherever possible, as that is where the models differ most.
        wanted = least if value <= 2 else max(least, min(1 / MOST_CLASSES, (1 - reached) / 2), 0.02)
        if share - reached >= wanted and 1 - share >= least:
            tops.append(value)
            reached = share
    return np.array(tops or [np.median(drawn).round()])


def _statistic(found: Replicates, index: int, shrinkage: float = 0.0) -> Statistic:
    observed, gap, gaps = float(found.observed[index]), float(found.gap[index]), found.gaps[index]
    p = min(1.0, 2 * share_as_large(gap, gaps), 2 * share_as_large(-gap - shrinkage, -gaps))
    return Statistic(observed, float(found.expected[index]), observed - gap + gaps, p)


def _shape(found: Replicates, tops: Floats, single: Observations) -> WorstClass:
    """Pearson's chi-square over the classes, referred to its values in the simulated data."""
    observed, expected = found.observed[_FIRST_CLASS:], found.expected[_FIRST_CLASS:]
    scale = 1 / np.maximum(expected, 1)
    p = share_as_large(float(scale @ found.gap[_FIRST_CLASS:] ** 2), scale @ found.gaps[_FIRST_CLASS:] ** 2)
    worst = int(np.abs(np.sqrt(observed) - np.sqrt(expected)).argmax())
    below, top = [-1.0, *tops.tolist(), np.inf][worst : worst + 2]
    misplaced = float(np.abs(observed - expected).sum()) / (2 * len(single))
    due = _expected_up_to(single, top) - _expected_up_to(single, below)
    return WorstClass(below + 1, top, float(observed[worst]), due, misplaced, p)
