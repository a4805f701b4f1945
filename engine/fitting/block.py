"""Some of a sample's rows, with all that each pass of a likelihood over them needs."""

import numpy as np

from engine.arrays import Floats
from engine.families.base import Counts
from engine.fitting.design import Design, Rows

# The most numbers that are kept as products of two designs' columns.
MOST_PAIRS = 2**17
# The columns from which products are most of a pass.
WIDE = 30


class Block:
    """`outcome` is ascending. Per-row values have shape (points, rows), and a design of None is a constant's."""

    def __init__(self, rows: Rows, weights: Floats, outcome: Floats, offset: Floats) -> None:
        self.rows, self.weights, self.counts, self.offset = rows, weights, Counts(outcome), offset
        self.zero_rows = int(np.searchsorted(outcome, 0, side="right"))
        self._unweighted = bool((weights == 1).all())
        self._bases: dict[Design | None, Floats] = {None: np.ones((1, len(outcome)))}
        self._pairs: dict[tuple[Design, Design], Floats] = {}

    def basis(self, design: Design | None) -> Floats:
        if design and design not in self._bases:
            self._bases[design] = design.basis_at(self.rows)
        return self._bases[design]

    def sums(self, values: Floats, design: Design | None) -> Floats:
        """The weighted sum of the values times each column, over as many of the first rows as they cover."""
        return self._weighted(values) @ self.basis(design)[:, : values.shape[1]].T

    def products(self, values: Floats, left: Design | None, right: Design | None) -> Floats:
        """The same for each pair of columns, shape (points, left's columns, right's)."""
        if left is None:
            return self.sums(values, right)[:, np.newaxis]
        if right is None:
            return self.sums(values, left)[..., np.newaxis]
        rows, weighted = slice(values.shape[1]), self._weighted(values)
        if left is right and left.size >= WIDE and len(values) == 1 and (weighted <= 0).all():
            # A matrix times its own transpose is half the work.
            root = self.basis(left)[:, rows] * np.sqrt(-weighted)
            return -(root @ root.T)[np.newaxis]
        if len(values) == 1 or left.size * right.size * len(self.weights) > MOST_PAIRS:
            return (self.basis(left)[:, rows] * weighted[:, np.newaxis]) @ self.basis(right)[:, rows].T
        # For many points, one large product with the pairs of columns is quicker than many small ones.
        if (left, right) not in self._pairs:
            pairs = self.basis(left).T[..., np.newaxis] * self.basis(right).T[:, np.newaxis]
            self._pairs[left, right] = pairs.reshape(len(pairs), -1)
        return (weighted @ self._pairs[left, right][rows]).reshape(len(values), left.size, right.size)

    def _weighted(self, values: Floats) -> Floats:
        return values if self._unweighted else values * self.weights[: values.shape[1]]
