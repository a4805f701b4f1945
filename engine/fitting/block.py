"""Some of a sample's rows, with all that each pass of a likelihood over them needs."""

import numpy as np

from engine.arrays import Floats, Integers
from engine.families.base import Counts
from engine.fitting.design import Design, Rows

# Products of two designs' columns are kept if they come to at most this many numbers, or this many a row.
MOST_PAIRS, FEW_PAIRS = 2**17, 80
# The columns from which products are most of a pass.
WIDE = 30


class Block:
    """`outcome` is ascending. Per-row values have shape (points, rows), and a design of None is a constant's.

    Only a block that `is_whole`, the sample's only one, spends memory on keeping products of columns.
    """

    def __init__(self, rows: Rows, weights: Floats, outcome: Floats, offset: Floats, is_whole: bool) -> None:
        self.rows, self.weights, self.counts, self.offset = rows, weights, Counts(outcome), offset
        self.zero_rows = int(np.searchsorted(outcome, 0, side="right"))
        self._unweighted = bool((weights == 1).all())
        self._bases: dict[Design | None, Floats] = {None: np.ones((1, len(outcome)))}
        self._most_pairs = max(MOST_PAIRS // len(weights), FEW_PAIRS) if is_whole else 0
        self._pairs: dict[tuple[Design, Design], tuple[Floats, Integers]] = {}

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
        if (left.size * (left.size + 1) // 2 if left is right else left.size * right.size) <= self._most_pairs:
            pairs, places = self._pairs_of(left, right)
            return (weighted @ pairs[rows]).take(places, axis=1)
        if left is right and left.size >= WIDE and len(values) == 1:
            # A matrix times its own transpose is half the work. Few rows have positive values, if any do.
            root = self.basis(left)[:, rows] * np.sqrt(np.abs(weighted))
            positive = root[:, weighted[0] > 0]
            return (2 * (positive @ positive.T) - root @ root.T)[np.newaxis]
        return (self.basis(left)[:, rows] * weighted[:, np.newaxis]) @ self.basis(right)[:, rows].T

    def _pairs_of(self, left: Design, right: Design) -> tuple[Floats, Integers]:
        """The distinct products of two columns, shape (rows, pairs), and which of them each cell of a Hessian takes."""
        if (left, right) not in self._pairs:
            cells = np.indices((left.size, right.size))
            first, second = np.sort(cells, axis=0) if left is right else cells
            distinct, places = np.unique(first * right.size + second, return_inverse=True)
            pairs = self.basis(left)[distinct // right.size]
            pairs *= self.basis(right)[distinct % right.size]
            # Copied into the order that suits a product with many points, unless the rows are too many for those.
            self._pairs[left, right] = (
                pairs.T.copy() if pairs.size <= MOST_PAIRS else pairs.T,
                places.reshape(first.shape),
            )
        return self._pairs[left, right]

    def _weighted(self, values: Floats) -> Floats:
        return values if self._unweighted else values * self.weights[: values.shape[1]]
