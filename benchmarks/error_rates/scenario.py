"""A kind of simulated study, and how often its answer is right."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.analyses.counts.analysis import stages
from engine.analyses.registry import parse_spec
from engine.data.construct import dataset_from
from engine.data.dataset import Dataset
from engine.inference.estimates import Estimate
from engine.jobs import Job
from engine.messages import UserError

SEED = 14
LEVEL = 0.05
Columns = dict[str, Any]
# The p of the sentence at the top, and the log ratio that it gives. Either is None if it gives none.
Answer = tuple[float | None, Estimate | None]


def group_answer(dataset: Dataset, spec: Any) -> Answer:
    headline = next(stages(dataset, spec, Job())).headline
    assert headline.comparison is not None
    return headline.overall_p, headline.comparison.effects[0].log_ratio


@dataclass(frozen=True)
class Scenario:
    """`draw` is given a generator and the true ratio. `keys` are the analysis file's; power is found at `ratio`."""

    name: str
    draw: Callable[[np.random.Generator, float], Columns]
    keys: Mapping[str, Any]
    answer: Callable[[Dataset, Any], Answer] = group_answer
    ratio: float = 0.6

    def shares(self, ratio: float, replicates: int) -> tuple[float, float]:
        """Of studies that reject, and of the intervals given that hold the true ratio."""
        random, spec = np.random.default_rng(SEED), parse_spec({"outcome": "y", **self.keys})
        rejected, covered = 0, []
        for _ in range(replicates):
            try:
                p, estimate = self.answer(dataset_from(self.draw(random, ratio)), spec)
            except UserError:
                continue
            rejected += p is not None and p < LEVEL
            covered += [estimate.interval[0] <= np.log(ratio) <= estimate.interval[1]] if estimate else []
        return rejected / replicates, float(np.mean(covered)) if covered else np.nan


def negative_binomial(random: np.random.Generator, mean: np.ndarray, alpha: float) -> np.ndarray:
    return random.poisson(random.gamma(1 / alpha, alpha * mean) if alpha else mean)
