"""Runs scenarios a batch of studies at a time, keeping only the tallies."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.analyses.simulation.rates import Rate
from engine.analyses.simulation.table_tests import p_values
from engine.analyses.simulation.tables import Scenario
from engine.jobs import Job
from engine.parallel import in_parallel

# The first batch is small, so that every rate shows at once.
FIRST_BATCH, MOST_IN_BATCH = 250, 2250
BATCH_CELLS = 600_000

# Whole numbers that name a scenario. With the seed and a batch's number they fix its draws.
Key = tuple[int, ...]
Rates = dict[Key, dict[str, Rate]]


@dataclass(frozen=True)
class Experiment:
    methods: Sequence[str]
    level: float
    replicates: int
    seed: int
    workers: int | None = None

    def tallies(self, scenarios: Mapping[Key, Scenario], job: Job) -> Iterator[tuple[Rates, int]]:
        """The rates so far and the number of studies done, after each batch. The scenarios advance together."""
        rates = {key: dict.fromkeys(self.methods, Rate()) for key in scenarios}

        def work(batch: tuple[Key, int, int]) -> tuple[Key, list[Rate]]:
            key, number, studies = batch
            random = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(*key, number)))
            p = p_values(scenarios[key].draw(studies, random), self.methods, self.level, random, job)
            return key, [Rate.of(of_method, self.level) for of_method in p]

        done = 0
        for key, found in in_parallel(work, self._batches(scenarios), job, self.workers):
            for method, rate in zip(self.methods, found, strict=True):
                rates[key][method] += rate
            done += found[0].replicates
            yield rates, done

    def _batches(self, scenarios: Mapping[Key, Scenario]) -> Iterator[tuple[Key, int, int]]:
        left = dict.fromkeys(scenarios, self.replicates)
        for number in itertools.count():
            most = MOST_IN_BATCH if number else FIRST_BATCH
            for key in (key for key in scenarios if left[key]):
                studies = min(max(BATCH_CELLS // scenarios[key].width, 1), most, left[key])
                left[key] -= studies
                yield key, number, studies
            if not any(left.values()):
                return
