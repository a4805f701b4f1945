"""The largest count, against the largest in data from the model. Its distribution is a product, so none are drawn."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from engine.arrays import Floats, Integers
from engine.jobs import Job
from engine.modelling.checks.observations import Observations

# The rows likeliest to hold the maximum count as themselves, and evenly spaced ones stand for the rest.
EXACT_ROWS = 300
STAND_INS = 300
BARS = 16
FARTHEST = 1e15


@dataclass(frozen=True, eq=False)
class Largest:
    """`usual` holds the largest count of 95% of data sets, and `shares` of them fall between the `edges`."""

    observed: float
    row: int
    usual: tuple[float, float]
    p: float
    edges: Floats
    shares: Floats


def largest_count(everyone: Observations, job: Job) -> Largest:
    rows, weights = _stand_ins(everyone, job)
    linear = everyone.linear_at(rows)

    @cache
    def at_most(value: float) -> float:
        job.check()
        if value < 0:
            return 0.0
        return float(np.exp(weights @ np.log(np.clip(everyone.family.cumulative(value, linear), 1e-300, 1))))

    observed = float(everyone.outcome[-1])
    first, low, high = (_quantile(at_most, chance, observed) for chance in (0.002, 0.025, 0.975))
    edges = first - 1 + np.ceil((high - first + 2) / BARS * 1.2) * np.arange(BARS + 1)
    p = min(1.0, 2 * at_most(observed), 2 * (1 - at_most(observed - 1)))
    shares = np.diff([at_most(edge) for edge in edges.tolist()])
    return Largest(observed, int(everyone.rows[-1]), (low, high), p, edges + 0.5, shares)


def _stand_ins(everyone: Observations, job: Job) -> tuple[Integers, Floats]:
    if len(everyone) <= EXACT_ROWS + STAND_INS:
        return np.arange(len(everyone)), everyone.weights
    means, variances = everyone.moments(job)
    order = np.argsort(means + 5 * np.sqrt(variances))
    rest, exact = order[:-EXACT_ROWS], order[-EXACT_ROWS:]
    running = np.cumsum(everyone.weights[rest])
    # The steps shorten towards the top, where rows matter most.
    edges = running[-1] * (1 - np.linspace(1, 0, STAND_INS + 1) ** 3)
    chosen = rest[np.searchsorted(running, (edges[1:] + edges[:-1]) / 2)]
    return np.concatenate([chosen, exact]), np.concatenate([np.diff(edges), everyone.weights[exact]])


def _quantile(at_most: Callable[[float], float], chance: float, start: float) -> float:
    """Exact for small counts, and to three digits for large ones."""
    low, high = -1.0, start
    while at_most(high) < chance and high < FARTHEST:
        low, high = high, 2 * high + 1
    while high - low > max(1, min(high / 1000, high**0.5 / 10)):
        middle = (low + high) // 2
        low, high = (middle, high) if at_most(middle) < chance else (low, middle)
    return high
