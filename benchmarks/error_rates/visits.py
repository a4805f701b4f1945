"""Studies with repeated visits: a baseline, people who leave, and clinics."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from benchmarks.error_rates.ordinary import Draw
from benchmarks.error_rates.scenario import Answer, Columns, Scenario, negative_binomial
from engine.analyses.repeated.analysis import HEADLINE, stages
from engine.analyses.repeated.layout import lay_out
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.modelling.headline import headline_of

VISITS, MEAN, SUBJECT_SD, ALPHA = 4, 4, 0.7, 0.25
KEYS = {
    "kind": "repeated",
    "group": "arm",
    "subject": "id",
    "time": "visit",
    "randomised": True,
    "models": ["gee_poisson"],
}
# The chance of leaving after each visit, from its count and whether the person is in the first arm.
Leaving = Callable[[np.ndarray, np.ndarray], np.ndarray]


def never(y: np.ndarray, first_arm: np.ndarray) -> np.ndarray:
    return np.zeros(y.shape)


def by_chance(y: np.ndarray, first_arm: np.ndarray) -> np.ndarray:
    return np.full(y.shape, 0.15)


def after_high_counts(y: np.ndarray, first_arm: np.ndarray) -> np.ndarray:
    return np.asarray(first_arm * special.expit(-1.5 + 1.5 * np.log((y + 1) / (MEAN + 1))))


def above_a_limit(y: np.ndarray, first_arm: np.ndarray) -> np.ndarray:
    return np.asarray(first_arm * (y > 2 * MEAN))


def trial(people: int, leaving: Leaving, baseline: bool = False, lacking: float = 0, persistence: float = 1) -> Draw:
    """A person's log rate has correlation `persistence` between visits. A share may be `lacking` the first."""

    def draw(random: np.random.Generator, ratio: float) -> Columns:
        person, visit = np.indices((people, VISITS))
        own = random.standard_normal(person.shape)
        for later in range(1, VISITS):
            own[:, later] = persistence * own[:, later - 1] + (1 - persistence**2) ** 0.5 * own[:, later]
        treated = (person % 2) * (visit >= baseline)
        y = negative_binomial(random, MEAN * np.exp(SUBJECT_SD * own - SUBJECT_SD**2 / 2) * ratio**treated, ALPHA)
        seen = np.ones(y.shape, bool)
        seen[:, 1:] = np.logical_and.accumulate(random.random(y.shape) >= leaving(y, person % 2 == 0), axis=1)[:, :-1]
        seen[:, 0] = random.random(people) >= lacking
        columns = {"y": y, "id": person, "arm": np.where(person % 2, "b", "a"), "visit": visit + (not baseline)}
        return {name: values[seen] for name, values in columns.items()}

    return draw


def clinics(random: np.random.Generator, ratio: float) -> Columns:
    """Larger clinics have higher rates. Each has patients at every visit, until it leaves by chance."""
    own = random.normal(0, 0.4, 12)
    sizes, stays = np.ceil(5 * np.exp(1.5 * own)).astype(int), np.minimum(1 + random.geometric(0.15, 12), VISITS)
    clinic = np.repeat(np.arange(12), sizes * stays)
    visit = np.concatenate([np.repeat(np.arange(stay), size) for size, stay in zip(sizes, stays, strict=True)])
    y = negative_binomial(random, MEAN * np.exp(own[clinic]) * ratio ** (clinic % 2), 0.5)
    return {"y": y, "id": clinic, "arm": np.where(clinic % 2, "b", "a"), "visit": visit + 1}


def visits_answer(dataset: Dataset, spec: Any) -> Answer:
    headline = headline_of(lay_out(dataset, spec, Job()).regression, Job())
    assert headline.comparison is not None
    effect = headline.comparison.effects[0]
    return effect.p, effect.log_ratio


def group_by_time(dataset: Dataset, spec: Any) -> Answer:
    test = next(stages(dataset, spec, Job())).courses[HEADLINE].tests.get("count")
    return test.p if test else None, None


def _scenario(name: str, draw: Draw, **keys: object) -> Scenario:
    return Scenario(f"Visits: {name}", draw, {**KEYS, **keys}, visits_answer)


def _by_time(name: str, leaving: Leaving) -> Scenario:
    """With a ratio other than 1, the effect starts after the first visit."""
    keys = {**KEYS, "baseline_visits": []}
    return Scenario(f"Visits: group by time, 100 people, {name}", trial(100, leaving, True), keys, group_by_time)


SCENARIOS = [
    _scenario("100 people, the first before treatment", trial(100, never, True), baseline_visits=[0]),
    _scenario("the same; a fifth lack it, and some leave", trial(100, by_chance, True, 0.2), baseline_visits=[0]),
    _scenario("300 people; one arm leaves after high counts", trial(300, after_high_counts)),
    _scenario("the same, always above a limit", trial(300, above_a_limit)),
    _scenario("the same, with rates that drift", trial(300, above_a_limit, persistence=0.6)),
    _scenario(
        "100 people, a baseline; one arm leaves after high counts",
        trial(100, after_high_counts, True),
        baseline_visits=[0],
    ),
    _scenario("12 people who leave by chance", trial(12, by_chance)),
    _scenario("12 clinics, the larger with higher rates", clinics, shared_visits=True),
    _by_time("none leave", never),
    _by_time("one arm leaves after high counts", after_high_counts),
]
