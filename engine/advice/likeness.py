"""Whether rows that share a value are alike, and what that would do to an interval."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import fdtrc

from engine.arrays import Floats, Integers, totals_by


@dataclass(frozen=True, eq=False)
class Partition:
    """Rows in sets. `codes` number the sets from 0, in the order of the values that they share."""

    codes: Integers
    sizes: Integers

    @classmethod
    def by(cls, values: np.ndarray) -> "Partition":
        """Missing values form one set."""
        lowest, highest = (values.min(), values.max()) if len(values) else (0, 0)
        if highest - lowest <= 4 * len(values):
            shifted = (values - lowest).astype(np.intp)
            if values.dtype.kind in "biu" or (shifted == values - lowest).all():
                sizes = np.bincount(shifted)
                return cls(shifted if sizes.all() else (np.cumsum(sizes > 0) - 1)[shifted], sizes[sizes > 0])
        return cls(*np.unique(values, return_inverse=True, return_counts=True)[1:])

    def __len__(self) -> int:
        return len(self.sizes)

    def crossed(self, other: "Partition") -> "Partition":
        return Partition.by(self.codes * len(other) + other.codes)

    @cached_property
    def members(self) -> Integers:
        """One row of each set."""
        members = np.empty(len(self), np.intp)
        members[self.codes] = np.arange(len(self.codes))
        return members

    def fixes(self, values: np.ndarray) -> bool:
        """Whether all the rows of a set have the same value."""
        return bool(np.array_equal(values[self.members][self.codes], values, equal_nan=True))

    @property
    def is_even(self) -> bool:
        """Units tend to have similar numbers of rows, where an amount has common and rare values."""
        return bool(self.sizes.std() <= 0.5 * self.sizes.mean())

    @property
    def is_shaped(self) -> bool:
        """The values of an amount are about as common as their neighbours."""
        sizes = np.sqrt(self.sizes)
        return not self.is_even and not self.is_in_runs and bool(np.corrcoef(sizes[1:], sizes[:-1])[0, 1] >= 0.3)

    @property
    def is_in_runs(self) -> bool:
        return bool(np.count_nonzero(np.diff(self.codes)) < len(self))


@dataclass(frozen=True)
class Likeness:
    """`correlation` is the intraclass one, and `p` that of the one-way analysis of variance.

    `share` is the part of the variation between the sets that no trend took up.
    """

    correlation: float = 0.0
    p: float = 1.0
    share: float = 0.0


def likeness(residuals: Floats, sets: Partition, fitted: int = 1, degree: int = 0) -> Likeness:
    """`fitted` parameters were spent between the sets. A polynomial of `degree` in their order is set aside too."""
    rows, between_df = len(residuals), len(sets) - fitted - degree
    if between_df < 1 or rows - len(sets) < 3:
        return Likeness()
    means = totals_by(sets.codes, residuals) / sets.sizes
    within = float(residuals @ residuals - sets.sizes @ means**2) / (rows - len(sets))
    means -= residuals.mean()
    whole = sets.sizes @ means**2
    if whole <= 0:
        return Likeness()
    if degree:
        ranks = (np.cumsum(sets.sizes) - sets.sizes / 2) / rows
        means -= np.polynomial.Polynomial.fit(ranks, means, degree, w=np.sqrt(sets.sizes))(ranks)
    between, within = sets.sizes @ means**2 / between_df, max(within, 1e-12)
    usual_size = (rows - sets.sizes @ sets.sizes / rows) / (len(sets) - 1)
    correlation = (between - within) / (between + (usual_size - 1) * within)
    p = fdtrc(between_df, rows - len(sets), between / within)
    return Likeness(max(float(correlation), 0), float(p), float(between * between_df / whole))


def widening(pulls: Iterable[Floats], sets: Partition, correlation: float) -> float:
    """The factor by which the worst hit standard error grows (Moulton 1986). It is steadier than a refit's.

    Groups that were formed within the sets are uneven across them by chance alone, which the usual error allows for.
    """
    overlap = max(float((totals_by(sets.codes, pull) ** 2).sum() / (pull @ pull)) for pull in pulls)
    by_chance = overlap < min(1 + 4 * np.sqrt(2 / len(sets)), 0.8 * sets.sizes.mean())
    return 1.0 if by_chance else float(np.sqrt(max(1 + correlation * (overlap - 1), 0)))
