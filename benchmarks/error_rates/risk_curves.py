"""Risk curves with several rows a subject. The ratio is that of the risks at the two counts that are compared."""

from typing import Any

import numpy as np

from benchmarks.error_rates.ordinary import Draw
from benchmarks.error_rates.scenario import Answer, Columns, Scenario
from engine.analyses.exposure_response.analysis import stages
from engine.data.dataset import Dataset
from engine.jobs import Job

TARGET = 15


def subjects(count: int, most_rows: int, odds: float = 0.4, count_varies: bool = False) -> Draw:
    """The population's odds ratio of TARGET against 0 is the true ratio. Rows are tied by a shared uniform draw."""

    def draw(random: np.random.Generator, ratio: float) -> Columns:
        subject = np.repeat(np.arange(count), random.integers(most_rows // 2, most_rows + 1, count))
        x = random.geometric(1 / 8, count)[subject] - 1
        x = random.poisson(x + 0.5) if count_varies else x
        own = odds * ratio ** (np.log1p(x) / np.log1p(TARGET))
        chance = np.where(random.random(len(x)) < 0.7, random.random(count)[subject], random.random(len(x)))
        return {"y": (chance < own / (1 + own)).astype(int), "x": x, "id": subject}

    return draw


def association(dataset: Dataset, spec: Any) -> Answer:
    analysis = next(stages(dataset, spec, Job()))
    test = analysis.tests.association
    return test.p if test else None, analysis.chosen[analysis.answering.shown].contrast(TARGET, 0).log_odds_ratio


def bend(dataset: Dataset, spec: Any) -> Answer:
    """In the count itself, which the truth is straight in only when it is flat."""
    test = next(stages(dataset, spec, Job())).tests.linearity["raw"]
    return test.p if test else None, None


_KEYS = {
    "kind": "exposure_response",
    "count": "x",
    "subject": "id",
    "target": TARGET,
    "versus": 0,
    "models": ["spline"],
}
SCENARIOS = [
    Scenario("Risk curve, 200 people with 4 to 8 rows", subjects(200, 8), _KEYS, association, 3),
    Scenario("Risk curve, 200 people: the test of a bend", subjects(200, 8), _KEYS, bend, 20),
    Scenario("Risk curve, 60 people with 4 to 8 rows", subjects(60, 8), _KEYS, association, 6),
    Scenario("Risk curve, 200 people, risk of 5%", subjects(200, 8, 0.05), _KEYS, association, 6),
    Scenario("Risk curve, 20 clinics of 20 to 40", subjects(20, 40, count_varies=True), _KEYS, association, 6),
]
