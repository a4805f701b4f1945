"""Studies with one row a person, or with clusters."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.error_rates.scenario import Answer, Columns, Scenario, negative_binomial
from engine.analyses.counts.analysis import analyse, stages
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.modelling.trial.subgroups import subgroups_of

Counts = Callable[[np.random.Generator, np.ndarray], np.ndarray]
Draw = Callable[[np.random.Generator, float], Columns]
ARMS = {"group": "arm"}


def nb(alpha: float) -> Counts:
    return lambda random, mean: negative_binomial(random, mean, alpha)


def lognormal(sd: float) -> Counts:
    return lambda random, mean: random.poisson(mean * np.exp(random.normal(-(sd**2) / 2, sd, len(mean))))


def _arms(sizes: tuple[int, ...]) -> np.ndarray:
    return np.repeat(list("abc"[: len(sizes)]), sizes)


def groups(sizes: tuple[int, ...], counts: Counts, mean: float = 5) -> Draw:
    arm = _arms(sizes)
    return lambda random, ratio: {"arm": arm, "y": counts(random, mean * ratio ** (arm == "b"))}


def heavy_users(random: np.random.Generator, ratio: float) -> Columns:
    """In one arm 3% have 20 times the others' mean, and both arms have the same mean overall."""
    arm = _arms((30, 30))
    heavy = np.where(random.random(60) < 0.03, 20, 1) / (0.97 + 0.03 * 20)
    return {"arm": arm, "y": random.poisson(5 * np.where(arm == "b", ratio * heavy, 1))}


def clusters(sizes: tuple[int, int]) -> Draw:
    def draw(random: np.random.Generator, ratio: float) -> Columns:
        clinic = np.repeat(np.arange(sum(sizes)), random.integers(5, 41, sum(sizes)))
        arm = _arms(sizes)[clinic]
        mean = 5 * ratio ** (arm == "b") * np.exp(random.normal(0, 0.4, sum(sizes)))[clinic]
        return {"arm": arm, "clinic": clinic, "y": negative_binomial(random, mean, 0.5)}

    return draw


def subgroups(random: np.random.Generator, ratio: float) -> Columns:
    arm, level = _arms((100, 100)), random.choice(list("pqrs"), 200)
    mean = 5 * ratio ** ((arm == "b") & np.isin(level, ["p", "q"]))
    return {"arm": arm, "level": level, "y": negative_binomial(random, mean, 2.6)}


def small_level(size: int) -> Draw:
    place = np.repeat(["north", "south", "west"], [40, 40, size])
    return lambda random, ratio: {"place": place, "y": negative_binomial(random, 5 * ratio ** (place == "south"), 0.5)}


def unequal_times(counts: Counts, sizes: tuple[int, int] = (100, 100), without_zeros: bool = False) -> Draw:
    """One arm is watched for twice as long as the other, on average."""

    def draw(random: np.random.Generator, ratio: float) -> Columns:
        arm = _arms((4 * sizes[0], 4 * sizes[1]))
        time = random.uniform(0.5, 1.5, len(arm)) * (1 + (arm == "b"))
        y = counts(random, 1.2 * time * ratio ** (arm == "b"))
        seen = [np.flatnonzero((arm == name) & (y >= without_zeros))[:n] for name, n in zip("ab", sizes, strict=True)]
        return {name: values[np.concatenate(seen)] for name, values in {"arm": arm, "time": time, "y": y}.items()}

    return draw


def interaction_test(dataset: Dataset, spec: Any) -> Answer:
    analysis = next(stages(dataset, spec, Job()))
    test = subgroups_of(
        dataset, spec, spec.subgroups[0], analysis.regression, analysis.headline.method, Job()
    ).interaction
    return test.p if test else None, None


def first_term(dataset: Dataset, spec: Any) -> Answer:
    finding = next(stages(dataset, spec, Job())).findings[0]
    return finding.p, next(iter(finding.log_ratios.values()))


def hurdle_effect(dataset: Dataset, spec: Any) -> Answer:
    model = analyse(dataset, spec, Job()).fitted.get("hurdle_nb")
    estimate = model.comparison.effects[0].log_ratio if model and model.comparison else None
    return estimate.p if estimate else None, estimate


_TIMED = {**ARMS, "exposure": "time"}
_TRUNCATED = {**_TIMED, "zeros_impossible": True}
SCENARIOS = [
    Scenario("50 + 50, alpha 0.5", groups((50, 50), nb(0.5)), ARMS),
    Scenario("20 + 20, alpha 2.6", groups((20, 20), nb(2.6)), ARMS),
    Scenario("50 + 50, Poisson-lognormal, SD 1.4", groups((50, 50), lognormal(1.4)), ARMS),
    Scenario("90 + 10, alpha 1", groups((90, 10), nb(1)), ARMS),
    Scenario("Three groups of 20, alpha 2", groups((20, 20, 20), nb(2)), ARMS),
    Scenario("100 + 100, mean 0.2, alpha 1", groups((100, 100), nb(1), 0.2), ARMS, ratio=0.2),
    Scenario("24 + 6 clusters of unequal sizes", clusters((24, 6)), {**ARMS, "subject": "clinic"}),
    Scenario("6 + 6 clusters of unequal sizes", clusters((6, 6)), {**ARMS, "subject": "clinic"}),
    Scenario(
        "Test of four subgroups, 100 + 100, alpha 2.6", subgroups, {**ARMS, "subgroup": "level"}, interaction_test, 0.3
    ),
    Scenario("No group; a category that one person holds", small_level(1), {"predictors": ["place"]}, first_term),
    Scenario("No group; a category that four people hold", small_level(4), {"predictors": ["place"]}, first_term),
    Scenario("Zeros impossible, unequal time; Poisson", unequal_times(nb(0), without_zeros=True), _TRUNCATED),
    Scenario("Zeros impossible, unequal time; alpha 1", unequal_times(nb(1), without_zeros=True), _TRUNCATED),
    Scenario(
        "Zeros impossible, unequal time; lognormal, SD 0.8",
        unequal_times(lognormal(0.8), without_zeros=True),
        _TRUNCATED,
    ),
    Scenario(
        "Hurdle NB's effect, unequal time; alpha 1",
        unequal_times(nb(1)),
        {**_TIMED, "models": ["hurdle_nb"]},
        hurdle_effect,
    ),
]
# No method is known to hold the level in these.
BEYOND_ANY_METHOD = [
    Scenario("No group; a category that two people hold", small_level(2), {"predictors": ["place"]}, first_term),
    Scenario("270 + 30, Poisson-lognormal, SD 1.8", groups((270, 30), lognormal(1.8)), ARMS),
    Scenario("30 + 30, and 3% of one arm are heavy users", heavy_users, ARMS),
]
