"""What an analysis gives must not depend on which others were run before it."""

from dataclasses import replace

import numpy as np
import pytest

from engine.analyses.registry import parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.modelling import cache
from engine.report.tree import Table, walk

GEE = {"kind": "repeated", "outcome": "y", "group": "arm", "subject": "id", "models": ["gee_poisson"]}


@pytest.fixture
def people():
    """Forty people at up to four visits. Those with high counts come more often, and the effect grows with time."""
    random = np.random.default_rng(3)
    level = random.normal(size=40)
    person, visit = np.nonzero(random.random((40, 4)) < np.where(level > 0, 0.95, 0.5)[:, np.newaxis])
    age = random.normal(size=len(person))
    counts = random.poisson(np.exp(1.5 + 0.2 * age - 0.3 * visit * (person % 2) + 0.7 * level[person]))
    month = np.array([1, 3, 6, 12])[visit]
    return dataset_from({"y": counts, "id": person, "arm": person % 2, "month": month, "age": age})


@pytest.fixture
def alone_and_after(monkeypatch):
    """The values of some data and keys by themselves, and after those of an earlier analysis."""

    def last_of(*analyses):
        monkeypatch.setattr(cache, "_recent", {})
        for dataset, keys in analyses:
            result = run_analysis(dataset, parse_spec(keys), Job(), as_written=True)
            values = result.all_values(Job())
        return values

    return lambda earlier, analysis: (last_of(analysis), last_of(earlier, analysis))


def test_visits_in_another_order_get_their_own_effects(people, alone_and_after):
    """Numbers keep their order whichever is the reference. As categories, the reference comes first."""
    named = replace(people, columns=tuple(c.as_category() if c.name == "month" else c for c in people.columns))
    keys = {**GEE, "time": "month", "reference": {"month": "6"}, "correlation": "ar1"}
    alone, after = alone_and_after((people, keys), (named, keys))
    assert after["over_time"] == alone["over_time"]
    assert after["models"] == alone["models"]


def test_poisson_is_not_given_the_checks_of_a_gee(people, alone_and_after):
    keys = {**GEE, "predictors": ["age"]}
    alone, after = alone_and_after((people, keys), (people, keys | {"kind": "counts", "models": ["poisson"]}))
    assert after["checks"] == alone["checks"]


def test_a_workbook_keeps_its_own_word_for_a_row(people):
    keys = {"outcome": "y", "group": "arm", "models": ["poisson"], "without_line": 5}

    def title(result):
        return next(n.title for n in walk(result.section(""), Job()) if isinstance(n, Table) and n.key == "without")

    workbook = replace(people, line_word="row")
    title(run_analysis(people, parse_spec(keys), Job(), as_written=True))
    assert "row 5" in title(run_analysis(workbook, parse_spec(keys), Job(), as_written=True))


def test_a_large_study_prepares_each_outcome_once(monkeypatch):
    random, prepared, prepare = np.random.default_rng(1), [], cache.prepare_regression
    columns = {f"y{number}": random.poisson(3, 30) for number in range(40)}
    monkeypatch.setattr(cache, "_recent", {})
    monkeypatch.setattr(cache, "prepare_regression", lambda *given: prepared.append(given[1]) or prepare(*given))
    spec = parse_spec({"kind": "study", "outcomes": [{"outcome": name} for name in columns], "models": ["poisson"]})
    run_analysis(dataset_from(columns), spec, Job(), as_written=True).all_values(Job())
    assert prepared == list(columns)


def test_a_study_beyond_the_cache_is_checked_once_for_both_results_and_manuscript(monkeypatch):
    random, prepared, prepare = np.random.default_rng(1), [], cache.prepare_regression
    columns = {f"y{number}": random.negative_binomial(0.5, 0.1, 100) for number in range(6)}
    monkeypatch.setattr(cache, "_recent", {})
    monkeypatch.setattr(cache, "MOST_ROWS", 250)
    monkeypatch.setattr(cache, "prepare_regression", lambda *given: prepared.append(given[1]) or prepare(*given))
    spec = parse_spec({"kind": "study", "outcomes": [{"outcome": name} for name in columns], "models": ["poisson"]})
    result = run_analysis(dataset_from(columns), spec, Job(), as_written=True)
    result.all_values(Job())
    assert "Checks raised an alarm for: y0 (" in repr(result.manuscript(Job()))
    assert [prepared.count(name) for name in list(columns)[1:]] == [2] * 5
