"""Statistics of data simulated from a model, as they would be had the model been refitted to each data set.

A fit follows its own data, so those data lie nearer to it than fresh data do. Taking from every statistic its
regression on the score (Neyman's C(alpha) construction) has the effect of refitting, to first order, without its cost.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Floats, Integers, totals_by
from engine.families.base import Counts, Linear, Part
from engine.fitting.design import blocks
from engine.jobs import Job
from engine.modelling.checks.observations import Observations, inverse_information

DRAWS_AT_ONCE = 12_000

# Given a block of rows, their counts with shape (data sets, rows), and linear predictors for those counts when
# flattened: each row's term in each statistic, shape (statistics, data sets, rows). The first data set is the real one.
Terms = Callable[[slice, Floats, Linear], Floats]


@dataclass(frozen=True, eq=False)
class Replicates:
    """By statistic. `gap` is how far `observed` lies from `expected` once estimation is allowed for.

    `gaps` is the same for each simulated data set, shape (statistics, data sets), and `covariance` is theirs.
    """

    observed: Floats
    expected: Floats
    gap: Floats
    gaps: Floats
    covariance: Floats


def replicate(single: Observations, terms: Terms, count: int, random: np.random.Generator, job: Job) -> Replicates:
    """Simulate `count` data sets, a few rows at a time. Every row of `single` is one observation."""
    size = single.parameter_count
    scores, information = np.zeros((size, count + 1)), np.zeros((size, size))
    sums: list[Floats] = []
    real_terms, real_scores = [], []
    for block in blocks(len(single), max(2, DRAWS_AT_ONCE // count)):
        job.progress("Simulating data from the model", block.start, len(single))
        by_row, slopes = _simulate(single, block, terms, count, random)
        totals = by_row.sum(axis=2)
        by_row -= by_row[:, 1:].mean(axis=1, keepdims=True)
        simulated = by_row[:, 1:].reshape(len(by_row), -1)
        bases = {part: basis[:, block] for part, basis in single.bases.items()}
        cross: Floats = np.zeros((len(by_row), size))
        if bases:
            scores += np.concatenate([bases[part] @ slopes[part].T for part in bases])
            information += _information(bases, slopes)
            cross = np.hstack([np.einsum("kdr,dr->kr", by_row[:, 1:], slopes[p][1:]) @ bases[p].T for p in bases])
            real_scores.append(np.concatenate([bases[part] * slopes[part][0] for part in bases]))
        real_terms.append(by_row[:, 0].copy())
        added = [totals, cross, simulated @ simulated.T]
        sums = [old + new for old, new in zip(sums, added, strict=True)] if sums else added
    totals, cross, squares = sums
    expected, loadings = totals[:, 1:].mean(axis=1), cross @ inverse_information(information)
    gaps = totals - expected[:, np.newaxis] - loadings @ scores
    # The real data are compared with a mean that is itself simulated, while each simulated set is part of that mean.
    widening = np.full(len(gaps), np.sqrt((count + 1) / (count - 1)))
    if single.clusters is not None:
        shares = np.hstack(real_terms) - (loadings @ np.hstack(real_scores) if size else 0)
        levels = [single.clusters, *(level.levels for level in single.wider_levels)]
        widening *= np.max([_cluster_widening(shares, clusters) for clusters in levels], axis=0)
    covariance = (squares - loadings @ cross.T) / count * widening * widening[:, np.newaxis]
    return Replicates(totals[:, 0], expected, gaps[:, 0], gaps[:, 1:] * widening[:, np.newaxis], covariance)


def _simulate(
    single: Observations, block: slice, terms: Terms, count: int, random: np.random.Generator
) -> tuple[Floats, dict[Part, Floats]]:
    """The terms, and the slopes about their simulated means."""
    linear = single.linear_at(np.tile(np.arange(block.start, block.stop), count + 1))
    values = single.family.sample(random, linear).reshape(count + 1, -1)
    values[0] = single.outcome[block]
    slopes = _slopes(single, np.arange(block.start, block.stop), values)
    return terms(block, values, linear), {part: slope - slope[1:].mean(axis=0) for part, slope in slopes.items()}


def _slopes(single: Observations, rows: Integers, values: Floats) -> dict[Part, Floats]:
    """Of each count's log probability. Small counts recur, so each pair of row and count is worked out once."""
    counts, places = values.ravel(), np.arange(values.size).reshape(values.shape)
    pairs = places.ravel()
    if values.max() < len(values):
        numbered = values.astype(np.intp) * len(rows) + places[0]
        pairs = np.flatnonzero(is_drawn := np.bincount(numbered.ravel()) > 0)
        counts, places = (pairs // len(rows)).astype(float), np.cumsum(is_drawn)[numbered] - 1
    first = single.family.derivatives(Counts(counts), single.linear_at(rows[pairs % len(rows)])).first
    return {part: first[part][places] for part in single.bases}


def _information(bases: dict[Part, Floats], slopes: dict[Part, Floats]) -> Floats:
    return np.block(
        [[(bases[a] * (slopes[a][1:] * slopes[b][1:]).sum(axis=0)) @ bases[b].T for b in bases] for a in bases]
    )


def _cluster_widening(shares: Floats, clusters: Integers) -> Floats:
    """How much wider each statistic varies because rows are alike within clusters (Rao and Scott's correction)."""
    shares = shares - shares.mean(axis=1, keepdims=True)
    count = max(2, int(clusters.max()) + 1)
    between = np.array([(totals_by(clusters, share) ** 2).sum() for share in shares]) * count / (count - 1)
    effect = np.maximum(between / np.maximum((shares**2).sum(axis=1), 1e-12), 1)
    return np.sqrt(effect) * special.stdtrit(count - 1, 0.99) / special.ndtri(0.99)


def share_as_large(observed: float, simulated: Floats) -> float:
    """A one-sided p-value. The real data count as one of the data sets."""
    return float(1 + (simulated >= observed - 1e-9).sum()) / (len(simulated) + 1)
