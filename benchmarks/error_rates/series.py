"""One series, whose log mean has AR(1) noise, with a change half way through."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import signal

from benchmarks.error_rates.scenario import Answer, Columns, Scenario
from engine.analyses.series.analysis import analyse
from engine.data.dataset import Dataset
from engine.jobs import Job

Draw = Callable[[np.random.Generator, float], Columns]


def wandering(random: np.random.Generator, periods: int, sd: float, correlation: float) -> np.ndarray:
    shocks = random.normal(0, sd, periods) * np.where(np.arange(periods), np.sqrt(1 - correlation**2), 1)
    return np.asarray(signal.lfilter([1], [1, -correlation], shocks))


def drawn(periods: int, mean: float, sd: float, correlation: float, keys: dict[str, Any], lost: float) -> Draw:
    """A control shares half of the noise's variance, and has a step of its own that is no effect."""
    per_year, time = {"month": 12, "day": 365.25}[keys["every"]], np.arange(periods)
    after = time >= periods // 2
    effect = np.maximum(time - periods // 2, 0) / per_year if keys.get("change") == "slope" else after
    usual = mean * np.exp(0.2 * np.cos(2 * np.pi * time / per_year) - 0.03 * (time - periods / 2) / per_year)

    def draw(random: np.random.Generator, ratio: float) -> Columns:
        noise = wandering(random, periods, sd, correlation)
        columns = {"y": usual * ratio**effect * np.exp(noise)}
        if "control" in keys:
            own, other = (noise + wandering(random, periods, sd, correlation) for _ in range(2))
            shared = usual * 0.8**after
            columns = {"y": shared * ratio**effect * np.exp(own / 2**0.5), "c": shared * np.exp(other / 2**0.5)}
        kept = (random.random(periods) >= lost) | (time == periods // 2)
        return {"t": time[kept], **{name: random.poisson(means)[kept] for name, means in columns.items()}}

    return draw


def series_answer(dataset: Dataset, spec: Any) -> Answer:
    estimate = analyse(dataset, spec, Job()).headline
    return estimate.p if estimate else None, estimate


def series(
    periods: int, mean: float, sd: float, correlation: float, note: str = "", lost: float = 0, **asked: str
) -> Scenario:
    keys = {"kind": "series", "time": "t", "every": "month", "change_at": periods // 2, **asked}
    noise = f"SD {sd}, correlation {correlation}" if sd else "Poisson"
    name = f"Series of {periods} {keys['every']}s, mean {mean}, {noise}{note and '; '}{note}"
    return Scenario(name, drawn(periods, mean, sd, correlation, keys, lost), keys, series_answer, 0.7)


SCENARIOS = [
    series(24, 40, 0.2, 0.6),
    series(48, 40, 0, 0),
    series(48, 40, 0.2, 0.4),
    series(48, 40, 0.2, 0.8),
    series(48, 3, 0.4, 0.6),
    series(48, 400, 0.15, 0.6),
    series(120, 40, 0.2, 0.6),
    series(120, 400, 0.15, 0.85),
    series(48, 40, 0, 0, "slope", change="slope"),
    series(48, 40, 0.2, 0.4, "slope", change="slope"),
    series(48, 40, 0.2, 0.8, "slope", change="slope"),
    series(120, 400, 0.15, 0.85, "slope", change="slope"),
    series(48, 40, 0.2, 0.6, "level, with a slope too", change="both"),
    series(60, 40, 0.2, 0.6, "a fifth missing", 0.2),
    series(48, 40, 0.2, 0.6, "against a control", control="c"),
    series(730, 5, 0.15, 0.95, every="day"),
]
