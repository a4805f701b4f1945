"""The likelihood with several random terms, nested or crossed, by Laplace's approximation."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.families.base import COUNT, SUBJECT, Boundary, Counts, Derivatives, Family, Linear, Part
from engine.families.mixed import given_subject
from engine.families.two_part import Inflated
from engine.fitting.design import Rows, Settings, blocks
from engine.fitting.laplace_derivatives import Expansion, Width
from engine.fitting.likelihood import Likelihood
from engine.fitting.modes import find_modes
from engine.fitting.newton import Optima, StopRule, maximise
from engine.fitting.random_effects import RandomEffects
from engine.fitting.sample import Sample
from engine.jobs import Job

# An entry of L that ends nearer to 0 than this is 0.
NO_SD = 1e-4
# Within this distance in the parameters, the modes are well foretold by their derivatives.
NEAR = 0.5
# Inflation can flatten an effect's posterior until it is wider than its prior by this much in variance. Beyond that
# the approximation grows without bound, and says nothing about the likelihood.
FLATTEST = 0.02
# An inflated model's climb that takes longer than this is being drawn towards such a place.
MOST_FRAGILE_PASSES = 40
RENEWALS = 3


@dataclass(frozen=True, eq=False)
class _Visit:
    """The highest point of one climb so far."""

    point: Floats
    value: float
    u: Floats
    drift: Floats
    curves: Floats
    held: Floats | None

    def guess(self, point: Floats) -> Floats:
        step = point - self.point
        return self.u + self.drift @ step if np.abs(step).max() < NEAR else self.u


class LaplaceLikelihood(Likelihood):
    """The SUBJECT parameters are the entries of L. That part's predictor is the SD of a row's effects together.

    The SD is not linear in them, so `bases` and `linear` hold at the point that the likelihood was `settled` on.
    """

    cost = 20

    def __init__(self, family: Family, sample: Sample, random: RandomEffects) -> None:
        super().__init__(family, sample)
        self.random, self._given = random, Likelihood(given_subject(family), sample)
        self._entries: Floats = np.eye(len(random.kinds))[random.entries]
        # Inflation can give the effects several modes, so each climb's own are kept.
        self._ends: list[_Visit] = []

    @property
    def noise(self) -> float:
        return self._given.noise + 1e-9

    def settled(self, point: Floats) -> tuple[Likelihood, Floats, tuple[Boundary, ...]]:
        point, settled = point.copy(), copy.copy(self)
        settled._entries = entries = point[self.places[SUBJECT]]
        entries[np.abs(entries) < NO_SD] = 0
        root = self.random.root(entries)
        varies = root.any(axis=1)
        found = {
            Boundary.ONE_VARIANCE_ZERO: not varies.all(),
            Boundary.PERFECT_CORRELATION: not np.diag(root)[varies].all(),
        }
        return settled, point, tuple(boundary for boundary, holds in found.items() if holds)

    def bases(self, rows: Rows, settings: Settings | None = None) -> dict[Part, Floats]:
        gradients = self.random.sd_gradients(self._entries, self.random.multipliers(rows, settings))
        return super().bases(rows, settings) | {SUBJECT: gradients}

    def linear(
        self, parameters: Floats, rows: Rows, bases: dict[Part, Floats] | None = None, offset: Floats | None = None
    ) -> Linear:
        bases = bases or self.bases(rows)
        gradients = bases[SUBJECT] if self.random.slopes else bases[SUBJECT][:, :1]
        sd = parameters[..., self.places[SUBJECT]] @ gradients
        return super().linear(parameters, rows, bases, offset) | {SUBJECT: sd}

    def evaluate(self, points: Floats, job: Job) -> tuple[Floats, Floats, Floats]:
        with np.errstate(all="ignore"):
            return self._evaluate(points, np.arange(len(points)), {}, None, job)

    def maximise(self, starts: Floats, job: Job, stop: StopRule) -> Optima:
        optima, visits = self._climb(starts, {}, None, job, stop)
        if not isinstance(self.family, Inflated):
            return optima
        # A climb that ran into the flaw of the approximation has reached no height that means anything.
        found = replace(optima, values=np.where(optima.converged, optima.values, -np.inf))
        beaten = stop(optima.points, optima.values, np.zeros(len(starts)))
        flawed = [climb for climb in visits if not (optima.converged[climb] or beaten[climb])]
        if flawed and not self._ends:
            climb = max(flawed, key=lambda climb: visits[climb].value)
            if (end := self._steadied(visits[climb], job)).converged[0]:
                for name in ("points", "values", "hessians", "converged"):
                    getattr(found, name)[climb] = getattr(end, name)[0]
        return found

    def _climb(
        self, starts: Floats, visits: dict[int, _Visit], held: Floats | None, job: Job, stop: StopRule | None = None
    ) -> tuple[Optima, dict[int, _Visit]]:
        passes, is_fragile = count(), isinstance(self.family, Inflated) and held is None

        def objective(points: Floats, climbs: Integers) -> tuple[Floats, Floats, Floats]:
            return self._evaluate(points, climbs, visits, held, job)

        def is_over(points: Floats, values: Floats, decrements: Floats) -> Flags:
            stopped = stop(points, values, decrements) if stop else np.zeros(len(points), bool)
            return stopped | (is_fragile and next(passes) > MOST_FRAGILE_PASSES)

        optima = maximise(objective, starts, self.noise, is_over)
        self._ends += [visit for climb, visit in visits.items() if optima.converged[climb]]
        return optima, visits

    def _steadied(self, visit: _Visit, job: Job) -> Optima:
        """Where the approximation has no peak, the zeros' share of the determinant is held while the rest climbs.

        A subject with only zeros may have a low rate or be an always-zero. Between the two its posterior is flat, which
        draws a climb on for ever. Held at no less than 0, and renewed a few times, the zeros' curvature cannot do that.
        """
        order = self.random.effects.order
        for _ in range(RENEWALS):
            held = np.where(self.sample.outcome[order] == 0, np.maximum(visit.curves, 0), np.nan)
            self._ends.clear()
            steadied, visits = self._climb(visit.point[np.newaxis], {0: replace(visit, value=-np.inf)}, held, job)
            visit = visits[0]
        exact, _ = self._climb(visit.point[np.newaxis], {0: replace(visit, value=-np.inf)}, None, job)
        return exact if exact.converged[0] else steadied

    def _end_at(self, point: Floats) -> _Visit:
        return min(self._ends, key=lambda end: float(np.abs(end.point - point).max()))

    def is_steadied(self, point: Floats) -> bool:
        """Whether the climb that ended here had to hold the zeros' curvature."""
        return self._end_at(point).held is not None

    def expansion(self, point: Floats, job: Job) -> Expansion:
        """At the end of a climb."""
        end = self._end_at(point)
        if (expansion := self._expansion(point, end, end.held, job)) is None:
            raise ArithmeticError("The modes were lost.")
        return expansion

    def intercepts(self, point: Floats, job: Job) -> tuple[list[tuple[Floats, Floats]], Floats]:
        """The modes and SDs of each grouping's intercepts, at the centre of any slopes; and each row's whole effect."""
        expansion, effects = self.expansion(point, job), self.random.effects
        modes, deviations = expansion.modes, np.sqrt(expansion.width.factor.inverse[effects.pattern.identity > 0])
        sds, shifts = np.diag(self.random.root(point[self.places[SUBJECT]])), np.empty(len(self.sample))
        shifts[effects.order] = modes.shifts
        kinds = map(self.random.kinds.index, self.random.groupings)
        return [
            (sds[k] * modes.u[effects.places[k]], abs(sds[k]) * deviations[effects.places[k]]) for k in kinds
        ], shifts

    def _expansion(self, point: Floats, near: _Visit | None, held: Floats | None, job: Job) -> Expansion | None:
        effects, rows_at = self.random.effects, self._rows_at(point, job)
        start = near.guess(point) if near else np.zeros(effects.pattern.size)
        with np.errstate(all="ignore"):
            modes = find_modes(
                effects, self.random.root(point[self.places[SUBJECT]]), rows_at, start, self._given.noise
            )
            if modes is None or (width := Width.of(modes, held)) is None or width.factor.pivots.min() < FLATTEST:
                return None
            return Expansion(self.random, modes, width, self._given.bases(effects.order), self.places, rows_at)

    def _evaluate(
        self, points: Floats, climbs: Integers, visits: dict[int, _Visit], held: Floats | None, job: Job
    ) -> tuple[Floats, Floats, Floats]:
        values, gradients = np.full(len(points), np.nan), np.zeros(points.shape)
        hessians = np.zeros((*points.shape, self.size))
        for index, (point, climb) in enumerate(zip(points, climbs.tolist(), strict=True)):
            last = visits.get(climb)
            if (expansion := self._expansion(point, last, held, job)) is None:
                continue
            values[index], gradients[index], hessians[index] = expansion.derivatives()
            if last is None or values[index] >= last.value - self.noise:
                modes, curves = expansion.modes, -expansion.modes.per_row.second[COUNT, COUNT]
                visits[climb] = _Visit(point.copy(), values[index], modes.u + modes.rest, expansion.drift, curves, held)
        return values, gradients, hessians

    @cached_property
    def _counts(self) -> list[tuple[slice, Counts]]:
        order = self.random.effects.order
        return [(block, Counts(self.sample.outcome[order[block]])) for block in blocks(len(order))]

    def _rows_at(self, point: Floats, job: Job) -> Callable[[Floats], Derivatives]:
        given, order = self._given, self.random.effects.order
        linears = [given.linear(given.carried_over(self, point), order[block]) for block, _ in self._counts]
        weights = self.sample.weights[order]

        def joined(pieces: list[Floats]) -> Floats:
            whole = np.concatenate(pieces)
            whole *= weights
            return whole

        def rows_at(shifts: Floats) -> Derivatives:
            job.check()
            found = [
                given.family.derivatives(counts, {**linear, COUNT: linear[COUNT] + shifts[block]})
                for (block, counts), linear in zip(self._counts, linears, strict=True)
            ]
            return Derivatives(
                joined([some.value for some in found]),
                {part: joined([some.first[part] for some in found]) for part in found[0].first},
                {pair: joined([some.second[pair] for some in found]) for pair in found[0].second},
            )

        return rows_at
