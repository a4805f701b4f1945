"""Named visits are taken in order of time, whatever their spelling."""

import numpy as np
import pytest

from engine.analyses.registry import advise, parse_spec, run_analysis
from engine.analyses.repeated.visit_order import in_time_order, is_baseline, visit_levels
from engine.data.construct import dataset_from
from engine.jobs import Job

KEYS = {"kind": "repeated", "outcome": "y", "subject": "id", "group": "arm", "time": "visit", "randomised": True}


@pytest.mark.parametrize(
    "names",
    [
        "Baseline, 6 weeks, 3 months, 1 year",
        "Screening, BL, Wk2, Wk10, M6, Final",
        "pre, post, follow-up",
        "Before, During, After",
        "Pre-test, Post-test, 6 month follow-up, 1 year follow-up",
        "Day -14, Day -7, Day 0, Day 7",
        "week-2, week-10",
        "2 weeks before, 1 day before, 3 days after",
        "Baseline, Visit 2, Visit 10",
        "T0, T1, T2",
        "Baseline, FU1, FU2",
        "April, May, June, August",
        "2023 Q4, 2024 Q1",
    ],
)
def test_names_give_the_order(names):
    names = names.split(", ")
    assert in_time_order(names[::-1]) == in_time_order(sorted(names)) == names


@pytest.mark.parametrize(
    "names",
    [
        "wet, dry, cold",
        "Nov, Dec, Jan",
        "Visit 2, 3 months",
        "Q1 2024, Q4 2023",
        "Pre, Post, 6 months",
        "Spring 1, Autumn 2",
    ],
)
def test_doubtful_names_give_none(names):
    assert in_time_order(names.split(", ")) is None


def test_the_analysts_own_order_stands_and_otherwise_a_baseline_leads():
    assert visit_levels(["Oct", "Nov", "Jan"]) == ("Oct", "Nov", "Jan")
    assert visit_levels(["Admission", "Baseline", "Home"]) == ("Baseline", "Admission", "Home")
    assert [is_baseline(name) for name in ("0", "Month 0", "T0", "10", "Month 1")] == [True, True, True, False, False]


def trial(visits):
    random, (person, visit) = np.random.default_rng(1), np.divmod(np.arange(160), 4)
    counts = random.poisson(np.exp(1 + random.normal(size=40)[person] - 0.3 * visit * (person % 2)))
    return dataset_from({"y": counts, "id": person, "arm": np.where(person % 2, "B", "A"), "visit": visits[visit]})


def test_named_visits_give_the_results_of_numbered_ones():
    spec = parse_spec({**KEYS, "models": ["gee_poisson"], "correlation": "ar1", "randomised": True})
    named = trial(np.array(["Baseline", "6 weeks", "3 months", "1 year"]))
    found, wanted = (run_analysis(each, spec, Job()).values for each in (named, trial(np.arange(4))))
    estimates = [[c["estimate"] for c in each["models"]["gee_poisson"]["coefficients"]] for each in (found, wanted)]
    assert estimates[0] == pytest.approx(estimates[1])
    assert found["baseline_visits"] == ["Baseline"]
    advice = advise(named, spec, Job())
    assert advice.levels("visit")[0] == "Baseline" and not advice.notices.get("time")


def test_the_wizard_shows_an_order_that_it_cannot_know():
    advice = advise(trial(np.array(["wet", "dry", "cold", "hot"])), parse_spec(KEYS), Job())
    assert [notice.code for notice in advice.notices["time"]] == ["visit_order"]
