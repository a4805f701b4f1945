"""The rows that every model of an analysis is fitted to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Integers, all_whole
from engine.families.base import COUNT, ZERO, Counts, Family, Part
from engine.families.two_part import Hurdle
from engine.fitting.alike import Alike, Hashes, hashed
from engine.fitting.block import Block
from engine.fitting.design import BLOCK_ROWS, Design, blocks
from engine.fitting.random_effects import Grouping, RandomEffects, Slope, renumbered
from engine.fitting.survey import SurveyDesign
from engine.fitting.variables import LogExposure, Variable
from engine.jobs import Job

# A pass makes so many calls on each block that larger ones pay.
PASS_ROWS = 2 * BLOCK_ROWS


@dataclass(frozen=True, eq=False)
class Sampling:
    """How the rows were got, which standard errors must allow for whatever the model.

    A row stands for `frequencies` observations. `clusters` are numbered from 0 without gaps, and `times` put a
    cluster's visits in order. With `are_totals`, a row holds the events of a whole group of people. In a
    `survey` each row is one respondent, and `frequencies` are the sampling weights, scaled to a mean of 1.
    """

    frequencies: Floats
    clusters: Integers | None = None
    times: Floats | None = None
    are_totals: bool = False
    survey: SurveyDesign | None = None

    def take(self, positions: Integers, frequencies: Floats) -> "Sampling":
        times = None if self.times is None else self.times[positions]
        clusters = None if self.clusters is None else renumbered(self.clusters[positions])
        return Sampling(frequencies, clusters, times, self.are_totals, self.survey and self.survey.take(positions))


@dataclass(frozen=True, eq=False)
class Sample:
    """Arrays have one entry a row, in ascending order of `outcome`, so that the zeros are a slice.

    `rows` are positions in the Dataset, and `offset` is the log of the exposure or of the ceiling (0 without).
    A part of a family that has no entry in `designs` is a constant. `random` has the terms of a mixed model.
    """

    rows: Integers
    outcome: Floats
    offset: Floats
    sampling: Sampling
    designs: Mapping[Part, Design]
    random: RandomEffects | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def weights(self) -> Floats:
        """Of each row in a likelihood."""
        return self.sampling.frequencies

    @property
    def clusters(self) -> Integers | None:
        return self.sampling.clusters

    @property
    def survey(self) -> SurveyDesign | None:
        return self.sampling.survey

    @property
    def copies(self) -> Floats:
        """How many observations each row is. A respondent is one, whatever their weight."""
        return np.ones(len(self)) if self.survey else self.weights

    @property
    def drawn_together(self) -> Integers | None:
        """The clusters of the study or of the survey. In a survey that has none, each respondent is one."""
        return self.survey.clusters if self.survey else self.clusters

    @property
    def count_design(self) -> Design:
        return self.designs[COUNT]

    @property
    def zero_design(self) -> Design:
        return self.designs[ZERO]

    @cached_property
    def n(self) -> float:
        """The number of observations that the rows stand for."""
        return float(np.rint(self.weights.sum()))

    @cached_property
    def zero_rows(self) -> int:
        return int(np.searchsorted(self.outcome, 0, side="right"))

    @cached_property
    def zero_share(self) -> float:
        return float(self.weights[: self.zero_rows].sum()) / self.n

    @cached_property
    def mean(self) -> float:
        return float(self.weights @ self.outcome) / self.n

    @cached_property
    def cluster_count(self) -> int:
        return 0 if self.clusters is None else int(self.clusters.max()) + 1

    @property
    def subjects(self) -> Grouping:
        """Those that are followed over any visits. With several groupings they need not be the clusters."""
        assert self.random is not None
        return self.random.subject

    @cached_property
    def cluster_level(self) -> Grouping | None:
        """The grouping whose levels are the clusters."""
        groupings = self.random.groupings if self.random and self.clusters is not None else ()
        return next((level for level in groupings if np.array_equal(level.levels, np.asarray(self.clusters))), None)

    @cached_property
    def wider_levels(self) -> tuple[Grouping, ...]:
        """The groupings that tie rows of different clusters together, by holding those clusters or crossing them."""
        if self.random is None or self.clusters is None:
            return ()
        return tuple(level for level in self.random.groupings if not level.fixes(self.clusters))

    @cached_property
    def counts(self) -> list[tuple[slice, Counts]]:
        return [(block, Counts(self.outcome[block])) for block in blocks(len(self))]

    @cached_property
    def _hashes(self) -> Hashes:
        """Of all that a row's linear predictors depend on."""
        variables = dict.fromkeys(variable for design in self.designs.values() for variable in design.variables)
        sources: tuple[Variable | Slope, ...] = (*variables, *(self.random.slopes if self.random else ()))
        return hashed((self.offset, *(source.values for source in sources)), np.zeros(len(self), np.uint64))

    @cached_property
    def patterns(self) -> Alike:
        """The rows that have the same predictions, whatever their outcomes."""
        return Alike(self._hashes)

    @cached_property
    def merged(self) -> list[Block]:
        """The rows for a likelihood that takes them as independent."""
        merged = list(Alike(hashed([self.outcome], self._hashes)).merged(self.weights, PASS_ROWS))
        is_whole = len(merged) == 1
        return [Block(rows, weights, self.outcome[rows], self.offset[rows], is_whole) for rows, weights in merged]

    @cached_property
    def whole(self) -> bool:
        return all_whole(self.outcome)

    @cached_property
    def noise(self) -> float:
        """Roughly the rounding error in a log-likelihood, whose terms are as large as y log y."""
        return 1e-15 * float(self.weights @ (self.outcome * np.log1p(self.outcome) + 10))

    @cached_property
    def variables(self) -> dict[str, Variable]:
        return {variable.name: variable for design in self.designs.values() for variable in design.variables}

    @cached_property
    def fixed_order(self) -> Integers:
        """The rows by outcome and then by a hash of their values, so that nothing drawn depends on the file's order."""
        clusters = () if self.clusters is None else (self.clusters,)
        weights = (self.weights,) if self.survey else ()
        hashes = hashed((*clusters, *weights), self._hashes)
        ranks = np.concatenate([[0], np.cumsum(np.diff(self.outcome) > 0)]).astype(np.uint64)
        return np.argsort(ranks << np.uint64(40) | hashes >> np.uint64(24))

    def evenly_spaced(self, count: int) -> Integers:
        """At most this many rows, which have the outcomes of all in proportion."""
        step = -(-len(self) // count)
        return np.arange(step // 2, len(self), step)

    @cached_property
    def exposure_varies(self) -> bool:
        return bool(np.ptp(self.offset) > 1e-9)

    @cached_property
    def _hurdle_design(self) -> Design:
        exposure = LogExposure(LogExposure.NAME, "log(exposure)", self.offset)
        return Design((*self.zero_design.terms, (exposure,)), self.weights, Job())

    def designs_of(self, family: Family) -> dict[Part, Design]:
        """A hurdle's zero part explains every zero, and zeros grow rarer with the time at risk."""
        designs = {part: self.designs[part] for part in family.parts if part in self.designs}
        return designs | ({ZERO: self._hurdle_design} if isinstance(family, Hurdle) and self.exposure_varies else {})

    def redesigned(self, designs: Mapping[Part, Design]) -> "Sample":
        return replace(self, designs={**self.designs, **designs})

    def take(
        self,
        positions: Integers,
        outcome: Floats,
        frequencies: Floats,
        job: Job,
        values: Mapping[str, np.ndarray] | None = None,
    ) -> "Sample":
        """Some of the rows, with the same terms. `outcome` is ascending; `values` replace those of named variables."""
        taken = {
            variable: replace(variable, values=(values or {}).get(variable.name, variable.values)[positions])
            for design in self.designs.values()
            for variable in design.variables
        }
        rebuilt = {
            design: Design(tuple(tuple(map(taken.__getitem__, term)) for term in design.terms), frequencies, job)
            for design in set(self.designs.values())
        }
        return Sample(
            self.rows[positions],
            outcome,
            self.offset[positions],
            self.sampling.take(positions, frequencies),
            {part: rebuilt[design] for part, design in self.designs.items()},
            self.random and self.random.take(positions),
        )
