"""The gradient and Hessian of Laplace's approximation, F(u) - log det H / 2 at the modes u of F.

F is the log-likelihood given the effects, minus u'u / 2; `modes` has the other symbols. The modes move with the
parameters, which implicit differentiation allows for. The determinant needs third and fourth derivatives of each row's
log-likelihood, but always once or twice in the count predictor, so differences of any family's second derivatives do.
Arrays have a row of data, an effect or a cell on their first axis, and parameters on their last.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, totals_by
from engine.families.base import COUNT, SUBJECT, Derivatives, Part
from engine.fitting.design import blocks
from engine.fitting.elimination import Factor
from engine.fitting.modes import Modes
from engine.fitting.random_effects import RandomEffects

# Leaves about seven digits in both differences.
STEP = 5e-4

Curves = Mapping[tuple[Part, Part], Floats]


@dataclass(frozen=True, eq=False)
class Width:
    """The W, and the H, that the determinant takes. Only the rows that are `free` follow the parameters."""

    curves: Floats
    free: Flags | bool
    factor: Factor

    @classmethod
    def of(cls, modes: Modes, held: Floats | None) -> "Width | None":
        """`held` has a curvature for each row that is to keep one, and NaN for the others."""
        curves, pattern = -modes.per_row.second[COUNT, COUNT], modes.factor.pattern
        if held is None:
            return cls(curves, True, modes.factor)
        curves = np.where(np.isnan(held), curves, held)
        factor = pattern.factor(pattern.identity + modes.squares @ curves)
        return cls(curves, np.isnan(held), factor) if factor else None


class Expansion:
    """`bases` has the design of each part but SUBJECT, shape (its parameters, rows). `drift` is du/dparameters.

    `rows_at` gives the weighted rows when so much is added to their count predictors.
    """

    def __init__(
        self,
        random: RandomEffects,
        modes: Modes,
        width: Width,
        bases: Mapping[Part, Floats],
        places: Mapping[Part, slice],
        rows_at: Callable[[Floats], Derivatives],
    ) -> None:
        self.effects, self.modes, self.bases, self.places = random.effects, modes, bases, places
        self.width = width
        self.size = max(place.stop for place in places.values())
        # For each entry of L: its place, what its row multiplies, and the kind of effect that is its column.
        self.entries = [
            (places[SUBJECT].start + number, self.effects.multipliers[row], int(kind))
            for number, (row, kind) in enumerate(zip(*random.entries, strict=True))
        ]
        members, per_row = self.effects.members, modes.per_row
        # The count predictor's derivatives: first with the effects held still, and then as they follow.
        self.moves = np.zeros((members.shape[1], self.size))
        self.moves[:, places[COUNT]] = bases[COUNT].T
        for place, multiplier, kind in self.entries:
            self.moves[:, place] = multiplier * modes.u[members[kind]]
        pulls = modes.design.T @ self._change(per_row.second)
        for place, multiplier, kind in self.entries:
            pulls[:, place] += self._by_effect(kind, multiplier * per_row.first[COUNT])
        self.drift = modes.factor.solve(pulls)
        self._gradient = per_row.first[COUNT] @ self.moves + modes.rest @ pulls
        for part in bases.keys() - {COUNT}:
            self._gradient[places[part]] += bases[part] @ per_row.first[part]
        self._hessian = self._quadratic(per_row.second) + pulls.T @ self.drift
        self.moves += modes.design @ self.drift

        second = per_row.second
        above, below = (rows_at(modes.shifts + step).second for step in (STEP, -STEP))
        self._third = {pair: (above[pair] - below[pair]) / (2 * STEP) for pair in second}
        self._fourth = {pair: (above[pair] + below[pair] - 2 * second[pair]) / STEP**2 for pair in second}
        self._inverse = width.factor.inverse[self.effects.cells]
        self._reach = np.einsum("kln,ln->kn", self._inverse, modes.loadings)
        self._leverages = np.einsum("kn,kn->n", self._reach, modes.loadings)

    def row_scores(self) -> Floats:
        """Each row's share of the gradient, shape (rows, parameters). The effects have the rest: -u drift."""
        per_row = self.modes.per_row
        scores = self._change({(COUNT, part): slopes for part, slopes in per_row.first.items()})
        scores += self._change(self._third) * (self.width.free * self._leverages / 2)[:, np.newaxis]
        for place, multiplier, kind in self.entries:
            scores[:, place] -= self.width.curves * multiplier * self._reach[kind]
        return scores

    def derivatives(self) -> tuple[float, Floats, Floats]:
        of_value, of_gradient, of_hessian = self._log_determinant()
        hessian = self._hessian - of_hessian / 2
        return self.modes.height - of_value / 2, self._gradient - of_gradient / 2, (hessian + hessian.T) / 2

    def _log_determinant(self) -> tuple[float, Floats, Floats]:
        """Its gradient is tr(H⁻¹ dH), and its Hessian tr(H⁻¹ d²H) - tr(H⁻¹ dH H⁻¹ dH)."""
        effects, modes, factor = self.effects, self.modes, self.width.factor
        curves, third, fourth = self.width.curves, self._third, self._fourth
        inverse, reach, leverages = self._inverse, self._reach, self._leverages * self.width.free
        # The determinant's slope in each row's count predictor, and the effects and predictors that this would move.
        slopes = -leverages * third[COUNT, COUNT]
        adjoint = modes.factor.solve(modes.design.T @ slopes)
        echoes = modes.design @ adjoint

        hessian = self._quadratic({pair: echoes * third[pair] - leverages * fourth[pair] for pair in third})
        of_slopes, of_curves = self._change(modes.per_row.second), self._change(third)
        of_curves *= -1.0 * np.reshape(self.width.free, (-1, 1))
        of_cells, crossed = modes.squares @ of_curves, np.zeros(hessian.shape)
        for place, multiplier, kind in self.entries:
            crossed[place] = (
                self._by_effect(kind, multiplier * (slopes + modes.per_row.second[COUNT, COUNT] * echoes)) @ self.drift
                + (multiplier * adjoint[effects.members[kind]]) @ of_slopes
                + (2 * multiplier * reach[kind]) @ of_curves
            )
            for other, its_multiplier, its_kind in self.entries:
                hessian[place, other] += 2 * (curves * multiplier) @ (its_multiplier * inverse[kind, its_kind])
            for partner, loading in enumerate(modes.loadings):
                products = (1 + (partner == kind)) * curves * multiplier * loading
                of_cells[:, place] += totals_by(effects.cells[kind, partner], products, len(of_cells))
        gradient = (factor.inverse * effects.pattern.copies) @ of_cells
        value = float(np.log(factor.pivots).sum() + slopes @ (modes.design @ modes.rest))
        return value, gradient, hessian + crossed + crossed.T - factor.traces(of_cells)

    def _by_effect(self, kind: int, values: Floats) -> Floats:
        return totals_by(self.effects.members[kind], values, len(self.modes.u))

    def _change(self, curves: Curves) -> Floats:
        """The derivatives of a function of each row whose slope in each part's predictor is curves[COUNT, part]."""
        change = curves[COUNT, COUNT][:, np.newaxis] * self.moves
        for (first, part), values in curves.items():
            if first is COUNT and part is not COUNT:
                change[:, self.places[part]] += (self.bases[part] * values).T
        return change

    def _quadratic(self, curves: Curves) -> Floats:
        """The sum over rows and pairs of parts of the curve times both predictors' derivatives."""
        total = np.zeros((self.size, self.size))
        bases, places = {**self.bases, COUNT: self.moves.T}, {**self.places, COUNT: slice(None)}
        for block in blocks(len(self.moves)):
            for (a, b), values in curves.items():
                products = (bases[a][:, block] * values[block]) @ bases[b][:, block].T
                total[places[a], places[b]] += products
                if a is not b:
                    total[places[b], places[a]] += products.T
        return total
