"""Counts, joins and totals 1,000,000 simulated events against 100,000 people, beside pandas.

Both start from tables in memory, and must agree. Each case has a process of its own, and its peak memory is taken
before pandas starts. The exit code is 1 if a target is missed.
"""

import multiprocessing
import sys
from itertools import product
from typing import Any

import numpy as np

from benchmarks.measuring import cpu_seconds, peak_megabytes
from engine.data.dataset import Column, Dataset, Kind
from engine.data.steps.base import StepTable
from engine.data.steps.registry import parse_step

PEOPLE, EVENTS = 100_000, 1_000_000
MOST_SECONDS, MOST_MEGABYTES = 2, 1000
_COUNT = {"step": "count_events", "data": "events", "on": {"id": "id"}, "name": "result"}
STEPS: dict[str, dict[str, Any]] = {
    "count": _COUNT,
    "count between dates": _COUNT | {"between": {"date": "day", "start": "entered", "stop": "left"}},
    "join": {"step": "join", "data": "people", "on": {"id": "id"}},
    "total": {"step": "collapse", "by": ["id"], "columns": [{"name": "result", "of": "cost", "how": "sum"}]},
}


def tables(text_keys: bool) -> dict[str, Dataset]:
    random, names = np.random.default_rng(1), tuple(f"P{number:06}" for number in range(PEOPLE))

    def table(who: np.ndarray, **columns: np.ndarray) -> Dataset:
        key = (
            Column("id", Kind.CATEGORY, who.astype(np.int32), names)
            if text_keys
            else Column("id", Kind.NUMBER, who + 0.0)
        )
        others = (Column(name, Kind.NUMBER, values + 0.0) for name, values in columns.items())
        return Dataset((key, *others), np.arange(len(who)) + 2)

    entered = random.integers(0, 365, PEOPLE)
    return {
        "people": table(
            random.permutation(PEOPLE), entered=entered, left=entered + 730, age=random.integers(18, 90, PEOPLE)
        ),
        "events": table(
            random.integers(0, PEOPLE, EVENTS), day=random.integers(0, 1200, EVENTS), cost=random.random(EVENTS)
        ),
    }


def with_pandas(work: str, people: Any, events: Any) -> Any:
    if work == "join":
        return events.merge(people, on="id", how="left", validate="many_to_one").age
    if work == "total":
        return events.groupby("id").cost.sum()
    if work == "count between dates":
        events = events.merge(people, on="id")
        events = events[events.day.between(events.entered, events.left)]
    return people.id.map(events.id.value_counts()).fillna(0)


def measure(work: str, text_keys: bool) -> tuple[float, float, float]:
    data, step = tables(text_keys), parse_step(STEPS[work])
    others = {(name, None): table for name, table in data.items()}
    start = StepTable(data["people" if work.startswith("count") else "events"], others=dict(others.items()))
    seconds = cpu_seconds(lambda: step.apply(start), 3)
    megabytes = peak_megabytes()
    import pandas as pd

    frames = [
        pd.DataFrame({c.name: np.array(c.levels, object)[c.values] if c.levels else c.values for c in table.columns})
        for table in data.values()
    ]
    ours = step.apply(start).data["age" if work == "join" else "result"].values
    np.testing.assert_allclose(ours, with_pandas(work, *frames))
    return seconds, cpu_seconds(lambda: with_pandas(work, *frames), 3), megabytes


def main() -> int:
    missed = False
    for work, text_keys in product(STEPS, (False, True)):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            seconds, peer, megabytes = pool.apply(measure, (work, text_keys))
        keys = "text" if text_keys else "numbers"
        print(f"{work:20} by {keys:8} {seconds:5.2f} s   pandas {peer:5.2f} s   {megabytes:4.0f} MB")
        missed |= seconds > MOST_SECONDS or megabytes > MOST_MEGABYTES
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
