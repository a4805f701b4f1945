"""Simulated studies whose people have unequal times at risk, or whose test is against a margin."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from engine.analyses.simulation.tables import Scenario, Tables
from engine.arrays import Floats, totals_by
from engine.families.gamma_ratio import gamma_ratio
from engine.inference.leave_one_out import poisson_leave_one_out
from engine.jobs import Job

MOST_STEPS, SETTLED = 40, 1e-3
LEAST_LOG_ALPHA = -12.0


@dataclass(frozen=True, eq=False)
class RateTables(Tables):
    """The tables of people with equal times, side by side. `starts` has the first column of each.

    `times` has shape (2, tables). With a `margin`, the second group's are multiplied by it, which makes it the null.
    """

    starts: tuple[int, ...]
    times: Floats
    margin: float | None

    def by_time(self, cells: Floats) -> Floats:
        return np.add.reduceat(cells, self.starts, axis=-1)

    def by_column(self, figures: Floats) -> Floats:
        return np.repeat(figures, np.diff([*self.starts, self.counts.shape[-1]]), axis=-1)


@dataclass(frozen=True)
class RateScenario(Scenario):
    """`times` multiply the groups' means, for these `shares` of each."""

    times: tuple[float, ...] = (1.0,)
    shares: tuple[float, ...] = (1.0,)
    margin: float | None = None

    @cached_property
    def _parts(self) -> dict[float, Scenario]:
        people = np.diff(np.rint(np.outer(self.sizes, np.cumsum([0, *self.shares]))), axis=1).astype(int)
        first, second = self.groups
        return {
            time: Scenario((first.scaled(time), second.scaled(time)), (controls, treated))
            for time, (controls, treated) in zip(self.times, people.T.tolist(), strict=True)
            if controls + treated
        }

    @property
    def width(self) -> int:
        return 2 * sum(part.width for part in self._parts.values())

    def draw(self, studies: int, random: np.random.Generator) -> RateTables:
        drawn = [part.draw(studies, random) for part in self._parts.values()]
        widths = [tables.counts.shape[-1] for tables in drawn]
        return RateTables(
            np.hstack([np.broadcast_to(tables.values, (studies, tables.values.shape[-1])) for tables in drawn]),
            np.concatenate([tables.counts for tables in drawn], axis=-1),
            tuple(np.cumsum([0, *widths[:-1]]).tolist()),
            np.outer([1, self.margin or 1], list(self._parts)),
            self.margin,
        )


def rate_p_values(
    tables: Tables, methods: Sequence[str], level: float, random: np.random.Generator, job: Job
) -> Floats:
    """Shape (methods, studies). With a margin, p is 1 wherever the estimate lies on its harmful side."""
    assert isinstance(tables, RateTables)
    with np.errstate(all="ignore"):
        tests = _Tests(tables, job)
        found = np.array([getattr(tests, key)() for key in methods])
    log_ratios, p = found[:, 0], np.where(np.isfinite(found[:, 0]), found[:, 1], np.nan)
    return np.where(log_ratios * np.log(tables.margin or 1) > 0, 1, p)


class _Tests:
    """Each of RATE_METHODS gives the log ratios and their p. Arrays have shape (studies, 2, times)."""

    def __init__(self, tables: RateTables, job: Job) -> None:
        self._tables, self._job = tables, job
        self._people = tables.by_time(tables.counts)
        self._events = tables.by_time(tables.counts * tables.values[:, np.newaxis])
        self._totals = self._events.sum(axis=-1)
        self._rates = self._totals / (self._people * tables.times).sum(axis=-1)
        self._means = tables.by_column(self._rates[..., np.newaxis] * tables.times)

    @staticmethod
    def _wald(rates: Floats, variances: Floats) -> tuple[Floats, Floats]:
        log_ratio = np.log(rates[:, 1] / rates[:, 0])
        return log_ratio, 2 * special.ndtr(-np.abs(log_ratio) / np.sqrt(variances.sum(axis=1)))

    def poisson(self) -> tuple[Floats, Floats]:
        return self._wald(self._rates, 1 / self._totals)

    def poisson_robust(self) -> tuple[Floats, Floats]:
        tables, n = self._tables, self._people[0].sum()
        squares = (tables.counts * (tables.values[:, np.newaxis] - self._means) ** 2).sum(axis=-1)
        return self._wald(self._rates, squares / self._totals**2 * n / (n - 1))

    def headline(self) -> tuple[Floats, Floats]:
        """The answer's own test, on a row for each count at each time in each group."""
        tables, (studies, _, width) = self._tables, self._tables.counts.shape
        covariance = poisson_leave_one_out(
            np.repeat(np.eye(2), width, axis=1),
            np.eye(2) / self._totals[:, np.newaxis],
            np.tile(tables.values, 2),
            self._means.reshape(studies, -1),
            tables.counts.reshape(studies, -1),
            self._people[0].sum() - 2,
        )
        log_ratio = self.poisson()[0]
        return log_ratio, covariance.wald_test(log_ratio[:, np.newaxis], np.array([[-1.0, 1.0]]))[1]

    def nb(self) -> tuple[Floats, Floats]:
        """The rates and log alpha are nearly orthogonal, so each takes Newton's step on its own."""
        tables, people, events = self._tables, self._people, self._events
        values, places = np.unique(tables.values, return_inverse=True)
        squares = (tables.counts * (tables.values[:, np.newaxis] - self._means) ** 2).sum(axis=(1, 2))
        start = (squares - self._totals.sum(axis=1)) / (tables.counts * self._means**2).sum(axis=(1, 2))
        rates, log_alpha = self._rates.copy(), np.log(np.fmax(start, 0.01))
        seen, pooled = tables.values, tables.pooled
        if len(values) < seen.shape[1]:
            cells = np.arange(len(tables))[:, np.newaxis] * len(values) + places.reshape(seen.shape)
            seen = values
            pooled = totals_by(cells.ravel(), pooled.ravel(), len(tables) * len(values)).reshape(len(tables), -1)
        for _ in range(MOST_STEPS):
            self._job.check()
            alpha, means = np.exp(log_alpha)[:, np.newaxis, np.newaxis], rates[..., np.newaxis] * tables.times
            share, grown = alpha * means / (1 + alpha * means), np.log1p(alpha * means)
            sizes = events + people / alpha
            information = (sizes * share * (1 - share)).sum(axis=-1)
            moves = (events - sizes * share).sum(axis=-1) / information
            _, slope, curve = (gamma_ratio(seen, alpha[:, 0]) * pooled).sum(axis=-1)
            slope += (people / alpha * grown - sizes * share).sum(axis=(1, 2))
            curve += (people / alpha * (2 * share - grown) - sizes * share * (1 - share)).sum(axis=(1, 2))
            step = np.nan_to_num(np.clip(slope / np.abs(curve), -2, 1))
            step = np.maximum(log_alpha + step, LEAST_LOG_ALPHA) - log_alpha
            rates, log_alpha = rates * np.exp(moves), log_alpha + step
            if not (np.abs(step).max() > SETTLED or (np.abs(moves) > SETTLED).any()):
                break
        return self._wald(rates, 1 / information)
