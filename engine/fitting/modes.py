"""The likeliest random effects, given a model's parameters.

The effects u are standardised, so that the count predictor gains A u, and their log posterior has the Hessian
-H = -(I + A' W A), where W is minus the second derivative of each row's log-likelihood.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from engine.arrays import Floats
from engine.families.base import COUNT, Derivatives
from engine.fitting.elimination import Factor, Pattern
from engine.fitting.random_effects import RandomEffects

MOST_STEPS = 100
# The Newton decrement at which the modes have been found.
ARRIVED = 1e-11
# In the count predictor of any row.
LONGEST_MOVE = 4.0


class Effects:
    """Numbers all the effects. `members`, shape (kinds, rows), are each row's, and `places` has those of each kind.

    Rows are taken in `order`, with those of one level together, which keeps each pass within the processor's cache.
    """

    def __init__(self, random: RandomEffects) -> None:
        kinds = random.kinds
        order = sorted(range(len(kinds)), key=lambda kind: -kinds[kind].count)
        ends = dict(zip(order, np.cumsum([kinds[kind].count for kind in order]).tolist(), strict=True))
        self.places = [slice(ends[kind] - grouping.count, ends[kind]) for kind, grouping in enumerate(kinds)]
        self.order = np.argsort(kinds[order[0]].levels, kind="stable")
        self.members = np.array(
            [at.start + kind.levels[self.order] for at, kind in zip(self.places, kinds, strict=True)]
        )
        self.multipliers = random.multipliers(self.order)
        self.pattern = Pattern(self.members[order], [kinds[kind].count for kind in order])
        # The cell of H, shape (kinds, kinds, rows), that each pair of a row's effects adds to.
        self.cells = self.pattern.cells_at(self.members[:, np.newaxis], self.members).astype(np.int32)
        self._upper = np.triu_indices(len(kinds))
        self._members_by_row = self.members.T.astype(np.int32).ravel()
        self._cells_by_row = self.cells[self._upper].T.ravel()

    def design(self, loadings: Floats) -> sparse.csr_array:
        """A, from its entries in each row, shape (kinds, rows)."""
        starts = np.arange(0, loadings.size + 1, len(loadings), dtype=np.int32)
        shape = loadings.shape[1], self.pattern.size
        return sparse.csr_array((loadings.T.ravel(), self._members_by_row, starts), shape)

    def squares(self, loadings: Floats) -> sparse.csc_array:
        """The matrix that turns any weights W into the cells of A' W A."""
        products = loadings[self._upper[0]] * loadings[self._upper[1]]
        starts = np.arange(0, products.size + 1, len(products), dtype=np.int32)
        shape = len(self.pattern.keys), loadings.shape[1]
        return sparse.csc_array((products.T.ravel(), self._cells_by_row, starts), shape)


@dataclass(frozen=True, eq=False)
class Modes:
    """`per_row` is weighted, at `shifts` = A u. `rest` is the Newton step that was too small to take."""

    loadings: Floats
    design: sparse.csr_array
    squares: sparse.csc_array
    u: Floats
    rest: Floats
    shifts: Floats
    per_row: Derivatives
    height: float
    factor: Factor


def find_modes(
    effects: Effects, root: Floats, rows_at: Callable[[Floats], Derivatives], u: Floats, noise: float
) -> Modes | None:
    """Newton's method from `u`. `rows_at` gives the weighted rows when so much is added to their count predictors."""
    loadings, pattern = root.T @ effects.multipliers, effects.pattern
    design, squares = effects.design(loadings), effects.squares(loadings)
    shifts = design @ u
    per_row = rows_at(shifts)
    height, before = float(per_row.value.sum() - u @ u / 2), np.inf
    for _ in range(MOST_STEPS):
        curves = -per_row.second[COUNT, COUNT]
        exact = pattern.factor(pattern.identity + squares @ curves)
        # Inflation can bend a row's log-likelihood the wrong way.
        factor = exact or pattern.factor(pattern.identity + squares @ np.maximum(curves, 0))
        if factor is None or not np.isfinite(height):
            return None
        slopes = design.T @ per_row.first[COUNT] - u
        step = factor.solve(slopes)
        decrement = float(step @ slopes)
        # With huge counts the decrement stops falling at the rounding error instead.
        if decrement < ARRIVED or before / 2 < decrement < noise:
            return Modes(loadings, design, squares, u, step, shifts, per_row, height, exact) if exact else None
        moves, before = design @ step, decrement
        length = min(1.0, LONGEST_MOVE / max(float(np.abs(moves).max()), 1e-300))
        while True:
            trial, per_row = u + length * step, rows_at(shifts + length * moves)
            if (reached := float(per_row.value.sum() - trial @ trial / 2)) >= height - 10 * noise:
                break
            if not (length := length / 3) > 1e-9:
                return None
        u, shifts, height = trial, shifts + length * moves, reached
    return None
