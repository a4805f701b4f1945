"""Rows that are alike, as many are once predictors are categories or whole numbers, need working out only once."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Integers, totals_by
from engine.fitting.design import BLOCK_ROWS, Rows, blocks

Hashes = NDArray[np.uint64]

# With a larger share of the rows left after merging, slices are quicker than gathering those that are left.
WORTH_MERGING = 0.8


def hashed(columns: Iterable[np.ndarray], start: Hashes) -> Hashes:
    """Each row's values mixed into `start`. Among a million rows, two collide once in some 40 million tables."""
    hashes = start.copy()
    for values in columns:
        hashes ^= np.add(values, 0.0, dtype=float).view(np.uint64)  # the sum turns -0 into 0
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    return hashes


class Alike:
    """The rows with one hash, each of which is led by one among them."""

    def __init__(self, hashes: Hashes) -> None:
        order = np.argsort(hashes)
        ascending = hashes[order]
        firsts = np.flatnonzero(np.concatenate([[True], ascending[1:] != ascending[:-1]]))
        self.leaders: Integers | None = None
        if len(firsts) < WORTH_MERGING * len(hashes):
            self.leaders = np.empty(len(hashes), np.intp)
            self.leaders[order] = np.repeat(order[firsts], np.diff(firsts, append=len(hashes)))

    def merged(self, weights: Floats, size: int = BLOCK_ROWS) -> Iterator[tuple[Rows, Floats]]:
        """Blocks of rows in their own order, each with the weight of all those that it stands for."""
        if self.leaders is None and weights.all():
            return ((block, weights[block]) for block in _even_blocks(len(weights), size))
        totals = weights if self.leaders is None else totals_by(self.leaders, weights)
        rows = np.flatnonzero(totals)
        return ((rows[block], totals[rows[block]]) for block in _even_blocks(len(rows), size))


def _even_blocks(rows: int, about: int) -> Iterator[slice]:
    """A short last block would cost nearly as much as a whole one."""
    return blocks(rows, max(1, -(-rows // max(1, round(rows / about)))))
