"""Observed and fitted frequencies of the counts, gathered into a few bars however large the counts are."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers, totals_by, weighted_quantiles
from engine.families.base import COUNT
from engine.fitting.fit import Fit
from engine.fitting.sample import Sample
from engine.jobs import Job

MOST_BARS = 40
FEWEST_BARS = 6
# The share of observations that may be folded into the last bar.
TAIL = 0.02
# Bars wider than 1 need cumulative probabilities, which are slow, so at most this many rows stand for a sample.
MOST_ROWS_FOR_WIDE_BARS = 1000


@dataclass(frozen=True)
class Bins:
    """Bar 0 holds the zeros, bar i the counts up to i * width, and the last bar everything beyond.

    Where `ends_at_ceiling`, that is one count alone.
    """

    width: int
    count: int
    ends_at_ceiling: bool = False

    @property
    def tops(self) -> Floats:
        """The largest count of each bar but the last."""
        return np.arange(self.count - 1.0) * self.width

    @property
    def labels(self) -> list[str]:
        inner = [
            f"{top:,.0f}" if self.width == 1 else f"{top - self.width + 1:,.0f}–{top:,.0f}" for top in self.tops[1:]
        ]
        return ["0", *inner, f"{self.tops[-1] + 1:,.0f}" + "+" * (not self.ends_at_ceiling)]

    def of(self, outcome: Floats) -> Integers:
        """The bar of each value. Fractions are rounded up, as in Horton 2007."""
        return np.minimum(np.ceil(outcome / self.width), self.count - 1).astype(int)


def choose_bins(outcome: Floats, weights: Floats, ceiling: float = np.inf) -> Bins:
    reach = float(np.ceil(weighted_quantiles(outcome, weights, 1 - TAIL)))
    # Single counts show the shape near zero best, and are worth a heavier last bar.
    if weights[outcome > MOST_BARS].sum() <= 0.12 * weights.sum():
        last = int(np.clip(reach, FEWEST_BARS - 2, MOST_BARS)) + 1
        return Bins(1, int(min(last, ceiling)) + 1, last >= ceiling)
    width = next(step * 10**power for power in range(15) for step in (1, 2, 5) if step * 10**power * MOST_BARS >= reach)
    return Bins(width, int(np.ceil(reach / width)) + 2)


def observed_frequencies(sample: Sample, bins: Bins, groups: Integers) -> Floats:
    """Shape (groups, bars), for `groups` numbered from 0."""
    cells = groups * bins.count + bins.of(sample.outcome)
    return totals_by(cells, sample.weights, (groups.max() + 1) * bins.count).reshape(-1, bins.count)


def expected_frequencies(fit: Fit, largest: int, groups: Integers, job: Job) -> Floats:
    """The sum over each group's rows of P(Y = k) for k = 0 to `largest`, shape (groups, largest + 1)."""
    values, totals = np.arange(largest + 1.0)[:, np.newaxis], np.zeros((groups.max() + 1, largest + 1))
    for group, total in enumerate(totals):
        for rows, weights in fit.sample.patterns.merged(fit.sample.weights * (groups == group), 1024):
            job.check()
            total += np.exp(fit.family.log_probability(values, fit.linear(rows))) @ weights
    return totals


def binned_frequencies(fit: Fit, bins: Bins, singles: Floats, groups: Integers, job: Job) -> Floats:
    """The fitted twin of `observed_frequencies`. `singles`, from `expected_frequencies`, covers any bars of width 1."""
    sizes = totals_by(groups, fit.sample.weights)
    if bins.width == 1:
        body = singles[:, : bins.count - 1]
    else:
        below = np.array([_mean_cumulative(fit, bins, np.flatnonzero(groups == g), job) for g in range(len(sizes))])
        body = np.column_stack([singles[:, 0], np.diff(below) * sizes[:, np.newaxis]])
    return np.column_stack([body, np.maximum(sizes - body.sum(axis=1), 0)])


def _mean_cumulative(fit: Fit, bins: Bins, rows: Integers, job: Job) -> Floats:
    weights = fit.sample.weights[rows]
    if len(rows) > MOST_ROWS_FOR_WIDE_BARS:
        order = np.argsort(fit.linear()[COUNT][rows])
        evenly = (np.arange(MOST_ROWS_FOR_WIDE_BARS) + 0.5) / MOST_ROWS_FOR_WIDE_BARS * weights.sum()
        rows, weights = rows[order[np.searchsorted(np.cumsum(weights[order]), evenly)]], np.ones(len(evenly))
    job.check()
    return fit.family.cumulative(bins.tops[:, np.newaxis], fit.linear(rows)) @ weights / weights.sum()
