"""Two-sample tests that need no model of the counts, on frequency tables.

`values` has shape (..., k) and ascends. `tables` has shape (..., 2, k): how often each value occurs in the reference
group, and in the other. Leading axes are batches. A test that is undefined, as when nothing varies, gives NaN.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Floats, Integers, totals_by


@dataclass(frozen=True, eq=False)
class Moments:
    """Each has shape (..., groups). The variance divides by n - 1."""

    n: Floats
    mean: Floats
    variance: Floats


@dataclass(frozen=True, eq=False)
class MeansTest:
    """Of the other group's mean minus the reference's."""

    difference: Floats
    se: Floats
    df: Floats

    @property
    def statistic(self) -> Floats:
        return self.difference / np.where(self.se > 0, self.se, np.nan)

    @property
    def p(self) -> Floats:
        p: Floats = 2 * special.stdtr(self.df, -np.abs(self.statistic))
        return p


@dataclass(frozen=True, eq=False)
class RanksTest:
    """`superiority` is the chance that a value from the other group is the higher of a pair, ties counting half."""

    superiority: Floats
    statistic: Floats
    p: Floats


def frequency_table(outcome: Floats, groups: Integers, weights: Floats) -> tuple[Floats, Floats]:
    """The `values` and the table of rows whose `groups` are 0 or 1."""
    values, positions = np.unique(outcome, return_inverse=True)
    return values, totals_by(groups * len(values) + positions, weights, 2 * len(values)).reshape(2, -1)


def moments(values: Floats, tables: Floats) -> Moments:
    values = values[..., np.newaxis, :]
    n = tables.sum(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = (tables / n[..., np.newaxis] * values).sum(axis=-1)
        return Moments(n, mean, (tables * (values - mean[..., np.newaxis]) ** 2).sum(axis=-1) / (n - 1))


def welch(values: Floats, tables: Floats) -> MeansTest:
    groups = moments(values, tables)
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = groups.variance / groups.n
        variance = shares.sum(axis=-1)
        df = variance**2 / (shares**2 / (groups.n - 1)).sum(axis=-1)
    return MeansTest(groups.mean[..., 1] - groups.mean[..., 0], np.sqrt(variance), df)


def linear(values: Floats, tables: Floats) -> MeansTest:
    """Least squares on the group, which is Student's t test."""
    groups = moments(values, tables)
    df = groups.n.sum(axis=-1) - 2
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = (groups.variance * (groups.n - 1)).sum(axis=-1) / df * (1 / groups.n).sum(axis=-1)
    return MeansTest(groups.mean[..., 1] - groups.mean[..., 0], np.sqrt(variance), df)


def wilcoxon(tables: Floats) -> RanksTest:
    """The normal approximation, corrected for ties and for continuity."""
    reference, other = tables[..., 0, :].astype(float), tables[..., 1, :].astype(float)
    ties = reference + other
    n, pairs = ties.sum(axis=-1), reference.sum(axis=-1) * other.sum(axis=-1)
    wins = (other * (reference.cumsum(axis=-1) - reference / 2)).sum(axis=-1)
    excess = wins - pairs / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = pairs / 12 * (n**3 - (ties**3).sum(axis=-1)) / (n * (n - 1))
        z = (excess - np.sign(excess) / 2) / np.sqrt(np.where(variance > 0, variance, np.nan))
        return RanksTest(wins / pairs, z, 2 * special.ndtr(-np.abs(z)))
