"""Batches of subjects, and where each subject's posterior for its random intercept lies."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy import special

from engine.arrays import Floats, Integers
from engine.families.base import COUNT, SUBJECT, Counts, Derivatives, Family, Linear, capped_log_mean
from engine.families.two_part import Hurdle, Inflated
from engine.fitting.sample import Sample

# Rows times nodes in a batch, which then stays in the processor's cache.
BATCH_CELLS = 24_000
# Padding may add this share to a batch, or this many cells, which cost less than another batch would.
PADDING, FREE_CELLS = 0.25, 5_000
# The search for modes tries a row at no more values than this at once.
MODE_CELLS = 2
MOST_MODE_STEPS = 80
# A mode this far below the other in log density adds nothing to the integral.
NEGLIGIBLE = 25.0


@cache
def hermite_rule(size: int) -> tuple[Floats, Floats]:
    """Nodes x, and log weights w such that the sum of exp(w) f(x) is the integral of f over root 2 pi."""
    nodes, weights = special.roots_hermitenorm(size)
    kept = np.abs(nodes) < 30
    nodes, weights = nodes[kept, np.newaxis], weights[kept, np.newaxis]
    return nodes, np.log(weights / np.sqrt(2 * np.pi)) + nodes**2 / 2


class Batch:
    """Subjects that share a rule of `size` nodes, padded with weightless rows to equal length.

    `weights` has shape (rows of a subject, subjects), and `rows` is the same shape flattened.
    """

    def __init__(self, sample: Sample, subjects: Integers, rows: Integers, weights: Floats, size: int) -> None:
        self.subjects, self.rows, self.weights, self.size = subjects, rows.ravel(), weights, size
        self.counts = Counts(sample.outcome[self.rows])

    def by_row(self, values: Floats) -> Floats:
        return values.reshape(*values.shape[:-1], *self.weights.shape)

    def totals(self, values: Floats) -> Floats:
        """Weighted sums over each subject's rows: from (..., rows) to (..., subjects)."""
        return np.einsum("...ns,ns->...s", self.by_row(values), self.weights)

    def derivatives(self, family: Family, linear: Linear, z: Floats) -> Derivatives:
        """Of each row, given standardised intercepts z of shape (..., subjects)."""
        intercepts = np.tile(linear[SUBJECT] * z, len(self.weights))
        return family.derivatives(self.counts, {**linear, COUNT: linear[COUNT] + intercepts})

    def locate(self, family: Family, linear: Linear) -> tuple[Floats, Floats]:
        """The centre and scale for each subject's nodes: the mode and its width, or a span that holds two modes.

        `linear` may have a leading axis of points, which the results keep.
        """
        modes, widths, heights = self._modes(family, linear)
        centre, scale = (np.where(heights[0] >= heights[-1], each[0], each[-1]) for each in (modes, widths))
        gap = np.ptp(modes, axis=0)
        both = (gap > scale) & (np.ptp(heights, axis=0) < NEGLIGIBLE)
        return np.where(both, modes.mean(axis=0), centre), np.where(both, np.maximum(scale, gap / 6), scale)

    def _modes(self, family: Family, linear: Linear) -> tuple[Floats, Floats, Floats]:
        """Newton's method, kept inside a bracket. Each result has shape (starts, ..., subjects)."""
        sigma = linear[SUBJECT]
        z = self._starts(family, linear)
        low, high = np.full(z.shape, -np.inf), np.full(z.shape, np.inf)
        longest = 1.5 / np.maximum(np.abs(sigma), 1e-9)
        for _ in range(MOST_MODE_STEPS):
            value, first, second = self.derivatives(family, linear, z)
            slope = sigma * self.totals(first[COUNT]) - z
            precision = 1 + np.maximum(-(sigma**2) * self.totals(second[COUNT, COUNT]), 0)
            step = np.clip(slope / precision, -longest, longest)
            moving = np.abs(step) * np.sqrt(precision) > 0.05
            if not moving.any():
                break
            low, high = np.where(slope > 0, z, low), np.where(slope < 0, z, high)
            trial = z + step
            bracketed = np.isfinite(high - low) & (np.abs(step) > 0.75 * (high - low))
            trial[bracketed] = (low[bracketed] + high[bracketed]) / 2
            z = np.where(moving, trial, z)
        return z + step, precision**-0.5, self.totals(value) - z * z / 2

    def _starts(self, family: Family, linear: Linear) -> Floats:
        """Inflation can give two modes: a low one that explains the zeros by chance, and one that sets them aside."""
        positive = self.counts.values > 0
        explained = [positive if isinstance(family, Hurdle) else np.ones_like(positive)]
        if isinstance(family, Inflated):
            explained.append(positive)
        events = self.totals(self.counts.values) + 0.5
        means = family.mean(linear) if family.has_ceiling else np.exp(capped_log_mean(linear))
        expected = np.array([self.totals(means * rows) for rows in explained]) + 0.5
        sigma = linear[SUBJECT]
        return sigma * events * np.log(events / expected) / (1 + sigma**2 * events)


def batches(sample: Sample, clusters: Integers, sizes: Integers) -> Iterator[Batch]:
    """`sizes` is each subject's number of nodes, or 0 to leave it out."""
    order, lengths = np.argsort(clusters, kind="stable"), np.bincount(clusters)
    firsts = np.cumsum(lengths) - lengths
    for size in np.unique(sizes[sizes > 0]).tolist():
        waiting = np.flatnonzero(sizes == size)
        waiting = waiting[np.argsort(-lengths[waiting], kind="stable")]
        while len(waiting):
            longest = lengths[waiting[0]]
            real = size * np.cumsum(lengths[waiting[: max(1, BATCH_CELLS // (size * longest))]])
            padded = size * longest * np.arange(1, len(real) + 1)
            subjects, waiting = np.split(waiting, [np.count_nonzero(padded <= (1 + PADDING) * real + FREE_CELLS)])
            places = np.arange(longest)[:, np.newaxis]
            rows = order[firsts[subjects] + np.minimum(places, lengths[subjects] - 1)]
            yield Batch(sample, subjects, rows, sample.weights[rows] * (places < lengths[subjects]), size)
