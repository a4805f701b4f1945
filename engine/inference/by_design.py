"""Leave-one-out errors where several nested or crossed columns tie rows together. docs/repeated.md has the rules.

Each contrast starts from the level that was given the treatment. It moves to a level that holds those units if it
compares whole ones of that level, or if they are blocks. Each crossed level then adds what the first cannot see, as in
the two-way errors of Cameron, Gelbach and Miller (2011), but never less than either gives alone.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import special

from engine.arrays import Floats, Integers, totals_by
from engine.families.base import COUNT
from engine.fitting.fit import Fit
from engine.fitting.random_effects import Grouping
from engine.inference.covariance import SMALLEST_VARIANCE, hotelling_tail, whitener
from engine.inference.leave_one_out import LeaveOneOut, leave_one_out
from engine.inference.quantity import Quantity
from engine.jobs import Job

# A contrast is judged to compare whole units of a level if chance would make it so uneven across them this seldom,
BY_CHANCE = 0.01
# or if it is this near to being as uneven as it could be, or if ignoring them would miss this factor in its variance.
NEARLY_WHOLE, MISSED = 0.9, 1.25
# Blocks are left out whole if that is expected to narrow the interval to this share.
WORTH_BLOCKING = 0.9

# The errors from leaving out each of these clusters.
ErrorsBy = Callable[[Integers, Job], LeaveOneOut]


@dataclass(frozen=True, eq=False)
class _Level:
    """A grouping, and the `cells` into which the level that was given the treatment cuts it."""

    fit: Fit
    errors_by: ErrorsBy
    grouping: Grouping
    cells: Grouping
    curves: Floats
    slopes: Floats

    @cached_property
    def errors(self) -> LeaveOneOut:
        return self.errors_by(self.grouping.levels, Job())

    @cached_property
    def _homes(self) -> np.ndarray:
        return self.cells.values_of(self.grouping.levels)

    @cached_property
    def _loadings(self) -> Floats:
        """How the parameters move if one cell's counts all rise together, shape (parameters, cells)."""
        likelihood = self.fit.likelihood
        pulls = [totals_by(self.cells.levels, row * self.curves) for row in likelihood.designs[COUNT].basis]
        return np.asarray(self.fit.covariance[:, likelihood.places[COUNT]] @ pulls)

    def _overlap(self, by_cell: Floats) -> float:
        """Squared totals over the total of squares: about 1 if the cells of a unit are unrelated."""
        together = totals_by(self._homes, by_cell)
        return float(together @ together) / max(float(by_cell @ by_cell), SMALLEST_VARIANCE)

    @cached_property
    def _likeness(self) -> float:
        """The correlation between cells of one unit."""
        found, most = (self._overlap(totals_by(self.cells.levels, by)) for by in (self.slopes, self.curves))
        return float(np.clip((found - 1) / max(most - 1, 1e-9), 0, 1))

    def compares_whole_units(self, gradients: Floats) -> bool:
        return any(map(self._is_uneven, gradients @ self._loadings))

    def _is_uneven(self, pulls: Floats) -> bool:
        overlap, others = self._overlap(pulls), self.grouping.count - 1
        return bool(
            overlap > special.chdtri(others, BY_CHANCE) / others
            or overlap > NEARLY_WHOLE * self._overlap(np.abs(pulls))
            or 1 + self._likeness * (overlap - 1) > MISSED
        )

    @cached_property
    def block_df(self) -> float:
        """Blocks with many events outweigh the rest, which leverages from a fit without blocks do not show."""
        events = totals_by(self.grouping.levels, self.fit.sample.weights * self.fit.sample.outcome)
        return max(float(events.sum() ** 2 / (events @ events)) - 1, 1)

    def has_blocks(self, gradients: Floats) -> bool:
        """Whether differences between its units cancel in the contrast, though they swell the narrower level's errors.

        This looks at the units' totals alone, and so does not favour the smaller of two noisy errors.
        """
        left = 1 + self._likeness * (max(map(self._overlap, gradients @ self._loadings)) - 1)
        wide, narrow = special.stdtrit([max(self.block_df + 1 - len(gradients), 1e-3), self.cells.count - 1], 0.975)
        return bool(np.sqrt(max(left, 0)) * wide < WORTH_BLOCKING * narrow)


@dataclass(frozen=True, eq=False, kw_only=True)
class ByDesign(LeaveOneOut):
    """The inherited fields are those of the level that was given the treatment, the first of `levels`.

    The others follow from the narrowest to the widest.
    """

    levels: tuple[_Level, ...]
    _shared: dict[frozenset[_Level], Floats] = field(default_factory=dict, init=False)

    def levels_for(self, contrasts: Sequence[Quantity]) -> list[Grouping]:
        """Those whose units are left out in turn."""
        return [level.grouping for level in self._chosen(np.array([contrast.gradient for contrast in contrasts]))]

    def is_blocked(self, gradients: Floats) -> bool:
        """Whether the leading level of these contrasts, shape (k, parameters), is there as their blocks."""
        lead = self._chosen(gradients)[0]
        return lead in self._holding[self.levels[0]] and not lead.compares_whole_units(gradients)

    def _chosen(self, gradients: Floats) -> list[_Level]:
        """They cross each other, and the first leads."""
        given, *others = self.levels
        compared = [level for level in others if level.compares_whole_units(gradients)]
        blocks = [level for level in others if level in self._holding[given] and level.has_blocks(gradients)]
        crossed = [level for level in others if not any(level in holders for holders in self._holding.values())]
        wanted = dict.fromkeys([*reversed(compared), given, *blocks[:1], *crossed])
        return [level for level in wanted if not self._holding[level] & wanted.keys()]

    @cached_property
    def _holding(self) -> dict[_Level, set[_Level]]:
        return {
            inner: {outer for outer in self.levels if outer is not inner and inner.grouping.lies_within(outer.grouping)}
            for inner in self.levels
        }

    def _in_both(self, first: _Level, second: _Level) -> Floats:
        """What both levels' covariances count: that of the cells in which they meet."""
        if (pair := frozenset({first, second})) not in self._shared:
            cells = first.grouping.crossed(second.grouping)
            self._shared[pair] = first.errors_by(cells.levels, Job()).matrix
        return self._shared[pair]

    def _combined(self, gradients: Floats) -> tuple[Floats, float]:
        """The contrasts' covariance, and Satterthwaite's degrees of freedom for that sum of parts."""
        lead, *crossed = self._chosen(gradients)
        own = lead.errors.of_contrasts(gradients)
        most = lead.block_df if self.is_blocked(gradients) else np.inf
        parts = [(own, min(lead.errors.joint_df(gradients), most))]
        for level in crossed:
            theirs = level.errors.of_contrasts(gradients)
            shared: Floats = gradients @ self._in_both(lead, level) @ gradients.T
            whitening = whitener(own + theirs)[0]
            shared = min(shared, own, key=lambda matrix: np.trace(whitening @ matrix @ whitening.T))
            sizes, directions = np.linalg.eigh(whitening @ (theirs - shared) @ whitening.T)
            directions = np.linalg.solve(whitening, directions)
            parts.append(((directions * np.maximum(sizes, 0)) @ directions.T, level.errors.joint_df(gradients)))
        total = np.asarray(sum(matrix for matrix, _ in parts))
        whitening = whitener(total)[0]
        noise = sum((np.trace(whitening @ matrix @ whitening.T) / len(total)) ** 2 / df for matrix, df in parts)
        return total, min(1 / max(noise, 1e-30), parts[0][1])

    def variances(self, gradients: Floats) -> Floats:
        def variance(alone: Floats) -> float:
            return self.of_contrasts(alone).item() if self._chosen(alone)[0].errors.covers(alone)[0] else 0.0

        return np.array([variance(gradient[np.newaxis]) for gradient in gradients])

    def of_contrasts(self, gradients: Floats) -> Floats:
        return self._combined(gradients)[0]

    def df_of(self, gradients: Floats) -> Floats:
        return np.array([self._combined(gradient[np.newaxis])[1] for gradient in gradients])

    def wald_test(self, values: Floats, gradients: Floats) -> tuple[Floats, Floats]:
        covariance, df = self._combined(gradients)
        whitening, regular = whitener(covariance)
        statistic = ((whitening @ values) ** 2).sum()
        return statistic, np.where(regular, hotelling_tail(statistic, len(values), max(df, len(values))), np.nan)


def design_errors(fit: Fit, job: Job) -> LeaveOneOut:
    """For a fit without random terms, by whatever ties its rows together."""
    if fit.sample.clusters is None:
        return leave_one_out(fit, job)
    return by_design(fit, lambda clusters, job: leave_one_out(fit, job, clusters), job)


def by_design(fit: Fit, errors_by: ErrorsBy, job: Job) -> LeaveOneOut:
    sample = fit.sample
    own = errors_by(np.asarray(sample.clusters), job)
    if not sample.wider_levels or (given := sample.cluster_level) is None:
        return own
    slopes, curves = (by_part[COUNT] * sample.weights for by_part in fit.row_slopes_and_curves())
    levels = tuple(
        _Level(fit, errors_by, grouping, given.crossed(grouping), np.maximum(curves, 0), slopes)
        for grouping in (given, *sorted(sample.wider_levels, key=lambda grouping: -grouping.count))
    )
    return ByDesign(own.matrix, own.df, inverse=own.inverse, parts=own.parts, copies=own.copies, levels=levels)
