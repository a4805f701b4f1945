"""The likelihood with several random terms, nested or crossed, by Laplace's approximation."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Integers
from engine.families.base import COUNT, SUBJECT, Boundary, Counts, Derivatives, Family, Linear, Part
from engine.families.mixed import given_subject
from engine.fitting.design import Rows, Settings, blocks
from engine.fitting.laplace_derivatives import Expansion
from engine.fitting.likelihood import Likelihood
from engine.fitting.modes import Modes, find_modes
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


@dataclass(frozen=True, eq=False)
class _Visit:
    """The highest point of one climb so far."""

    point: Floats
    value: float
    u: Floats
    drift: Floats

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
            return self._evaluate(points, np.arange(len(points)), {}, job)

    def maximise(self, starts: Floats, job: Job, stop: StopRule) -> Optima:
        visits: dict[int, _Visit] = {}
        optima = maximise(lambda points, climbs: self._evaluate(points, climbs, visits, job), starts, self.noise, stop)
        self._ends += [visit for climb, visit in visits.items() if optima.converged[climb]]
        # A climb that ran into the flaw of the approximation has reached no height that means anything.
        flawed = ~optima.converged & (self._given.family.parts != (COUNT,))
        return replace(optima, values=np.where(flawed, -np.inf, optima.values))

    def expansion(self, point: Floats, job: Job) -> Expansion:
        """At the end of a climb."""
        nearest = min(self._ends, key=lambda end: float(np.abs(end.point - point).max()))
        if (modes := self._modes(point, job, nearest.guess(point))) is None:
            raise ArithmeticError("The modes were lost.")
        bases = self._given.bases(self.random.effects.order)
        return Expansion(self.random, modes, bases, self.places, self._rows_at(point, job))

    def intercepts(self, point: Floats, job: Job) -> tuple[list[tuple[Floats, Floats]], Floats]:
        """The modes and SDs of each grouping's intercepts, at the centre of any slopes; and each row's whole effect."""
        modes, effects = self.expansion(point, job).modes, self.random.effects
        deviations = np.sqrt(modes.factor.inverse[effects.pattern.identity > 0])
        sds, shifts = np.diag(self.random.root(point[self.places[SUBJECT]])), np.empty(len(self.sample))
        shifts[effects.order] = modes.shifts
        kinds = map(self.random.kinds.index, self.random.groupings)
        return [
            (sds[k] * modes.u[effects.places[k]], abs(sds[k]) * deviations[effects.places[k]]) for k in kinds
        ], shifts

    def _modes(self, point: Floats, job: Job, start: Floats | None) -> Modes | None:
        effects, root = self.random.effects, self.random.root(point[self.places[SUBJECT]])
        start = np.zeros(effects.pattern.size) if start is None else start
        with np.errstate(all="ignore"):
            return find_modes(effects, root, self._rows_at(point, job), start, self._given.noise)

    def _evaluate(
        self, points: Floats, climbs: Integers, visits: dict[int, _Visit], job: Job
    ) -> tuple[Floats, Floats, Floats]:
        values, gradients = np.full(len(points), -np.inf), np.zeros(points.shape)
        hessians, bases = np.zeros((*points.shape, self.size)), self._given.bases(self.random.effects.order)
        for index, (point, climb) in enumerate(zip(points, climbs.tolist(), strict=True)):
            last = visits.get(climb)
            modes = self._modes(point, job, last.guess(point) if last else None)
            if modes is None or modes.factor.pivots.min() < FLATTEST:
                values[index] = np.nan
                continue
            expansion = Expansion(self.random, modes, bases, self.places, self._rows_at(point, job))
            values[index], gradients[index], hessians[index] = expansion.derivatives()
            if last is None or values[index] >= last.value - self.noise:
                visits[climb] = _Visit(point.copy(), values[index], modes.u + modes.rest, expansion.drift)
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
