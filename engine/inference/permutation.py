"""Permutation tests on one frequency table: of the difference in means, and of Welch's t (studentised).

A shuffle matters only through the sum, and the sum of squares, of the values that fall to one group. So the work
grows with the number of distinct values, not with the number of rows.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Flags, Floats, Integers, all_whole, totals_by
from engine.jobs import Job

SHUFFLES = 20_000
# NumPy draws from no larger urn.
MOST_OBSERVATIONS = 10**9 - 1
MOST_TABLES = 300_000
MOST_CONVOLUTION_STEPS = 1e8
# One hypergeometric draw takes as long as placing this many observations one at a time.
DRAW_COST = 12
MOST_COST = 6_000
STRATA = 100
# Statistics that agree to this share are tied, whatever rounding did to them.
TIED = 1e-9


@dataclass(frozen=True)
class Permuted:
    """`shuffles` is None where p is exact. With `pooled`, shuffles treated close values together."""

    p: float
    shuffles: int | None = None
    pooled: bool = False


@dataclass(frozen=True, eq=False)
class _Urn:
    """Centred values, how many there are of each, and how many of each the smaller group has."""

    values: Floats
    counts: Integers
    observed: Integers

    @property
    def n(self) -> int:
        return int(self.counts.sum())

    @property
    def drawn(self) -> int:
        return int(self.observed.sum())

    def as_far(self, sums: Floats) -> Flags:
        """Whether the means differ at least as much as they were seen to."""
        return np.abs(sums) >= abs(self.observed @ self.values) - TIED * np.abs(self.values).max()

    def as_far_studentised(self, sums: Floats, squares: Floats) -> Flags:
        seen = self._welch(np.array(self.observed @ self.values), np.array(self.observed @ self.values**2))
        return self._welch(sums, squares) >= seen * (1 - TIED) - TIED

    def _welch(self, sums: Floats, squares: Floats) -> Floats:
        first, second, total = self.drawn, self.n - self.drawn, self.counts @ self.values**2
        variance = (squares - sums**2 / first) / (first * (first - 1))
        variance += (total - squares - sums**2 / second) / (second * (second - 1))
        floor = 1e-12 * total / self.n**2
        statistic: Floats = np.abs(sums) * (1 / first + 1 / second) / np.sqrt(np.maximum(variance, floor))
        return statistic


def permutation_tests(values: Floats, table: Floats, seed: int, job: Job) -> tuple[Permuted, Permuted]:
    """The plain test and the studentised one. Each group needs two observations, and all at most MOST_OBSERVATIONS."""
    counts = table.sum(axis=0)
    present = counts > 0
    if present.sum() < 2:
        return Permuted(1.0), Permuted(1.0)
    values, counts, smaller = values[present], counts[present], table[table.sum(axis=1).argmin(), present]
    urn = _Urn(values - counts @ values / counts.sum(), counts.astype(np.int64), smaller.astype(np.int64))
    if every := _every_table(urn, job):
        sums, squares, chances = every
        plain, studentised = chances @ urn.as_far(sums), chances @ urn.as_far_studentised(sums, squares)
        return Permuted(min(float(plain), 1.0)), Permuted(min(float(studentised), 1.0))
    pooled = bool(np.minimum(urn.counts, DRAW_COST).sum() > MOST_COST)
    sums, squares = _shuffle(urn, pooled, np.random.default_rng(seed), job)

    def estimated(extreme: Flags) -> Permuted:
        return Permuted((1 + int(extreme.sum())) / (1 + SHUFFLES), SHUFFLES, pooled)

    exact = _convolved(urn, values - values[0], job)
    return exact or estimated(urn.as_far(sums)), estimated(urn.as_far_studentised(sums, squares))


def _log_choose(n: int, k: Integers) -> Floats:
    value: Floats = -np.log1p(n) - special.betaln(n - k + 1, k + 1)
    return value


def _every_table(urn: _Urn, job: Job) -> tuple[Floats, Floats, Floats] | None:
    """The sum, the sum of squares and the chance of each table with these margins; None if there are too many."""
    if len(urn.values) > 1000:
        return None
    needed, sums, squares, ways = np.array([urn.drawn]), np.zeros(1), np.zeros(1), np.zeros(1)
    left, work = urn.n, 0
    for position in np.argsort(urn.counts, kind="stable"):
        job.check()
        value, count = urn.values[position], int(urn.counts[position])
        left -= count
        fewest = np.maximum(needed - left, 0)
        options = np.minimum(needed, count) - fewest + 1
        work += options.sum()
        if options.sum() > MOST_TABLES or work > 10 * MOST_TABLES:
            return None
        parent = np.repeat(np.arange(len(needed)), options)
        taken = np.arange(len(parent)) + (fewest - (options.cumsum() - options))[parent]
        needed, sums, squares = needed[parent] - taken, sums[parent] + taken * value, squares[parent] + taken * value**2
        ways = ways[parent] + _log_choose(count, np.arange(taken.min(), taken.max() + 1))[taken - taken.min()]
    return sums, squares, special.softmax(ways)


def _convolved(urn: _Urn, steps: Floats, job: Job) -> Permuted | None:
    """The exact plain test, if the values are whole `steps` above the lowest and their total is modest.

    Each observation joins the group by an independent toss; given how many joined, that is a shuffle.
    """
    above, total = urn.n - int(urn.counts[0]), float(urn.counts @ steps)
    most = min(above, urn.drawn)
    if not all_whole(steps) or (above + 10) * most * total / 4 > MOST_CONVOLUTION_STEPS or above > 2000:
        return None
    toss = urn.drawn / urn.n
    chances = np.zeros((most + 1, int(total) + 1))
    chances[0, 0], reach = 1, 1
    for placed, step in enumerate(np.repeat(steps[1:].astype(int), urn.counts[1:]).tolist(), 1):
        job.check()
        rows = min(placed, most)
        joined = toss * chances[:rows, :reach]
        chances[: rows + 1, :reach] *= 1 - toss
        chances[1 : rows + 1, step : step + reach] += joined
        reach += step
    lowest = urn.drawn - np.arange(most + 1)
    possible = lowest <= urn.counts[0]
    rest = _log_choose(int(urn.counts[0]), lowest[possible]) + lowest[possible] * special.logit(toss)
    by_sum = special.softmax(rest) @ chances[possible]
    extreme = urn.as_far(np.arange(len(by_sum)) + urn.drawn * urn.values[0])
    return Permuted(float(by_sum[extreme].sum() / by_sum.sum()))


def _strata(urn: _Urn) -> tuple[Floats, Integers, Floats]:
    """The mean, size and variance of bands of close values. Those at either end, which shape the tails, stay apart."""
    inner = urn.values[STRATA:-STRATA]
    bands = np.floor((inner - inner[0]) / (inner[-1] - inner[0]) * STRATA)
    members = np.unique(np.concatenate([np.arange(-STRATA, 0), bands, STRATA + 1 + np.arange(STRATA)]), False, True)[1]
    sizes = totals_by(members, urn.counts.astype(float))
    means = totals_by(members, urn.counts * urn.values) / sizes
    return means, sizes.astype(np.int64), totals_by(members, urn.counts * (urn.values - means[members]) ** 2) / sizes


def _shuffle(urn: _Urn, pooled: bool, random: np.random.Generator, job: Job) -> tuple[Floats, Floats]:
    """The sum and the sum of squares that fall to the smaller group in each shuffle."""
    values, counts, variances = _strata(urn) if pooled else (urn.values, urn.counts, np.zeros(len(urn.values)))
    needed, left = np.full(SHUFFLES, urn.drawn), urn.n
    sums, squares = np.zeros(SHUFFLES), np.zeros(SHUFFLES)
    for value, count, variance in zip(values.tolist(), counts.tolist(), variances.tolist(), strict=True):
        job.check()
        if count < DRAW_COST:
            taken = np.zeros(SHUFFLES, np.int64)
            for placed in range(count):
                taken += random.random(SHUFFLES) * (left - placed) < needed - taken
        else:
            taken = random.hypergeometric(count, left - count, needed)
        needed, left = needed - taken, left - count
        sums += taken * value
        squares += taken * (value**2 + variance)
        if variance > 0 and count > 1:
            # Which of a band's values were taken adds a little, with the variance of sampling without replacement.
            within = random.standard_normal(SHUFFLES) * np.sqrt(variance * taken * (count - taken) / (count - 1))
            sums += within
            squares += 2 * value * within
    return sums, squares
