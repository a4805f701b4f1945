"""The largest count, against the largest in data from the model. Its distribution is a product, so none are drawn."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.jobs import Job
from engine.modelling.checks.observations import Observations

# The rows likeliest to hold the maximum count as themselves, and evenly spaced ones stand for the rest.
EXACT_ROWS = 300
STAND_INS = 300
BARS = 16
FARTHEST = 1e15


class _Maximum:
    """The distribution of the largest count in data from the model."""

    def __init__(self, everyone: Observations, job: Job) -> None:
        rows, self._weights = _stand_ins(everyone, job)
        self._family, self._linear = everyone.family, everyone.linear_at(rows)
        self._known: dict[float, float] = {}

    def at_most(self, value: float, job: Job) -> float:
        if value < 0:
            return 0.0
        if value not in self._known:
            job.check()
            chances = np.clip(self._family.cumulative(value, self._linear), 1e-300, 1)
            self._known[value] = float(np.exp(self._weights @ np.log(chances)))
        return self._known[value]

    def quantile(self, chance: float, start: float, job: Job) -> float:
        """Exact for small counts, and to three digits for large ones."""
        low, high = -1.0, start
        while self.at_most(high, job) < chance and high < FARTHEST:
            low, high = high, 2 * high + 1
        while high - low > max(1, min(high / 1000, high**0.5 / 10)):
            middle = (low + high) // 2
            low, high = (middle, high) if self.at_most(middle, job) < chance else (low, middle)
        return high


@dataclass(frozen=True, eq=False)
class Largest:
    """`usual` holds the largest count of 95% of data sets."""

    observed: float
    row: int
    usual: tuple[float, float]
    p: float
    maximum: _Maximum

    def histogram(self, job: Job) -> tuple[Floats, Floats]:
        """Edges, and the share of data sets whose largest count falls between each two."""
        first = self.maximum.quantile(0.002, self.observed, job)
        edges = first - 1 + np.ceil((self.usual[1] - first + 2) / BARS * 1.2) * np.arange(BARS + 1)
        return edges + 0.5, np.diff([self.maximum.at_most(edge, job) for edge in edges.tolist()])


def largest_count(everyone: Observations, job: Job) -> Largest:
    maximum, observed = _Maximum(everyone, job), float(everyone.outcome[-1])
    low, high = (maximum.quantile(chance, observed, job) for chance in (0.025, 0.975))
    p = min(1.0, 2 * maximum.at_most(observed, job), 2 * (1 - maximum.at_most(observed - 1, job)))
    return Largest(observed, int(everyone.rows[-1]), (low, high), p, maximum)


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
