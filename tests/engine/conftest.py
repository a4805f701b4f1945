import numpy as np
import pytest

from engine.analyses.registry import parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.jobs import Job


@pytest.fixture
def trial():
    """A small simulated trial with zero-inflated, overdispersed counts, as a dict of columns."""
    random, n = np.random.default_rng(5), 400
    treated, age, days = random.random(n) < 0.5, random.normal(45, 10, n).round(), random.integers(30, 120, n)
    mean = days / 15 * np.exp(-0.3 * treated + 0.02 * (age - 45))
    counts = random.poisson(random.gamma(2.5, mean / 2.5)) * (random.random(n) > 0.2 + 0.15 * treated)
    return {
        "y": counts,
        "arm": np.where(treated, "B", "A"),
        "age": age,
        "site": random.choice(["east", "north", "west"], n),
        "days": days,
        "clinic": random.integers(0, 25, n),
    }


@pytest.fixture
def results():
    """results.json's values for a dict of columns and the keys of an analysis."""

    def run(columns, **keys):
        return run_analysis(dataset_from(columns), parse_spec({"outcome": "y", **keys}), Job(), as_written=True).values

    return run
