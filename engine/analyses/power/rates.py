"""Simulated studies whose people have unequal times at risk, or whose test is against a margin."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.analyses.simulation.tables import Scenario, Tables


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

    def draw(self, studies: int, random: np.random.Generator) -> Tables:
        drawn = [part.draw(studies, random) for part in self._parts.values()]
        widths = [tables.counts.shape[-1] for tables in drawn]
        return Tables(
            np.hstack([np.broadcast_to(tables.values, (studies, tables.values.shape[-1])) for tables in drawn]),
            np.concatenate([tables.counts for tables in drawn], axis=-1),
            tuple(np.cumsum([0, *widths[:-1]]).tolist()),
            np.outer([1, self.margin or 1], list(self._parts)),
            self.margin,
        )
