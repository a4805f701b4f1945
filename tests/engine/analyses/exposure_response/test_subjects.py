"""A risk curve with several rows a subject."""

import numpy as np
import pytest
import statsmodels.api as sm

from benchmarks.error_rates import risk_curves
from engine.analyses.registry import parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.inference.validation import deal_folds
from engine.jobs import Job


def result_of(columns, **keys):
    spec = parse_spec({"kind": "exposure_response", "outcome": "y", "count": "x", **keys})
    return run_analysis(dataset_from(columns), spec, Job(), as_written=True)


@pytest.fixture
def people():
    random = np.random.default_rng(2)
    x = random.geometric(1 / 8, 150) - 1
    return {"y": (random.random(150) < 0.25 + 0.05 * np.log1p(x)).astype(int), "x": x, "id": np.arange(150)}


def copied(columns, times):
    return {name: np.repeat(values, times) for name, values in columns.items()}


def test_copies_of_a_person_add_no_evidence(people):
    once, untied = result_of(people, subject="id").values, result_of(copied(people, 12)).values
    tied = result_of(copied(people, 12), subject="id")
    assert untied["association"]["p"] < 1e-3 and tied.values["association"]["p"] > 0.1
    assert min(test["p"] for test in tied.values["linearity"].values()) > 0.1
    assert tied.values["models"]["log1p"]["slope"] == pytest.approx(once["models"]["log1p"]["slope"])
    assert tied.values["n_subjects"] == 150 and "1,800 observations of 150 subjects" in tied.answer[1].text
    methods = " ".join(tied.manuscript(Job()).supplement.methods)
    assert "leave-one-subject-out" in methods and "likelihood ratios" not in methods


def test_errors_are_statsmodels_bias_reduced_ones():
    columns = risk_curves.subjects(80, 6, count_varies=True)(np.random.default_rng(1), 3)
    gee = sm.GEE(columns["y"], sm.add_constant(np.log1p(columns["x"])), columns["id"], family=sm.families.Binomial())
    theirs, ours = gee.fit(cov_type="bias_reduced"), result_of(columns, subject="id").values["models"]["log1p"]["slope"]
    assert (ours["estimate"], ours["se"]) == pytest.approx((theirs.params[1], theirs.bse[1]), rel=1e-5)


def test_which_value_is_the_event_changes_no_test():
    columns = risk_curves.subjects(40, 6, 0.2)(np.random.default_rng(1), 3)
    first, second = (result_of(columns, subject="id", event=event).values for event in "01")
    assert first["association"] == pytest.approx(second["association"])


def test_separation_does_not_make_an_interval_narrow(people):
    people["y"][people["x"] < 3] = 0
    keys = {"cuts": [0, 3, 10], "models": ["categories"]}
    once, tied = result_of(people, **keys), result_of(copied(people, 10), subject="id", **keys)
    errors = (result.values["models"]["categories_firth"]["coefficients"][1]["se"] for result in (tied, once))
    assert next(errors) >= next(errors)


@pytest.mark.parametrize("size", [3, 30])
def test_sites_within_subjects_leave_the_answer_its_intervals(size):
    random, site = np.random.default_rng(0), np.arange(600) // size
    y = 1 * (np.arange(600) % 3 == 0)
    columns = {"y": y, "x": random.poisson(2 + y), "site": np.char.add("s", site.astype(str)), "town": site // 2}
    alone, tied = (result_of(columns, predictors=["site"], **keys).values for keys in ({}, {"subject": "town"}))
    assert tied["headline"]["odds_ratio"] == pytest.approx(alone["headline"]["odds_ratio"])
    assert 1 < tied["headline"]["odds_ratio_ci_low"] < alone["headline"]["odds_ratio_ci_low"] * 1.1
    assert None not in tied["models"][tied["headline"]["model"]]["curve"]["low"]


def test_folds_keep_subjects_whole():
    subjects = np.arange(200) % 37
    folds = deal_folds(np.full(200, 2.0), 1, subjects)
    assert (folds.sum(axis=0) == 2).all() and len(set(zip(subjects, folds.argmax(axis=0), strict=True))) == 37


def test_the_link_holds_its_level():
    assert risk_curves.SCENARIOS[2].shares(1, 200)[0] <= 0.07
