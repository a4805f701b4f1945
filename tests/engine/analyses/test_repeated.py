"""The `repeated` kind. GEE is checked against statsmodels' own loops and against plain matrices."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from engine.analyses.registry import parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.data.steps.base import StepTable
from engine.data.steps.registry import parse_step
from engine.jobs import CancelledError, Job
from engine.messages import BuildStep, UserError
from engine.report.export.selection import Ticks, resolved, selected
from engine.report.plot import Plot
from engine.report.tree import Table, Text, walk
from tests.notices import codes

KEYS = {"kind": "repeated", "outcome": "y", "subject": "id", "group": "arm", "time": "month", "predictors": ["age"]}
FORMULA = "y ~ arm * C(month) + age"


@pytest.fixture
def visits():
    """Sixty people at up to four visits, some missed, in no order. The effect grows with time."""
    random = np.random.default_rng(3)
    person, visit = np.nonzero(random.random((60, 4)) > 0.2)
    age, treated = random.normal(size=60)[person], person % 2
    mean = np.exp(1.6 + 0.2 * age - 0.25 * visit * treated + 0.6 * random.normal(size=60)[person])
    counts = random.poisson(random.gamma(5, mean / 5)) * (random.random(len(mean)) > 0.25)
    table = {"y": counts, "id": person, "month": np.array([1, 3, 6, 12])[visit], "age": age}
    return pd.DataFrame({**table, "arm": np.where(treated, "B", "A")}).sample(frac=1, random_state=0)


def complete(visits):
    return visits[visits.groupby("id").y.transform("size") == 4].copy()


def result_of(table, job=None, **keys):
    dataset = dataset_from({name: np.asarray(table[name]) for name in table})
    return run_analysis(dataset, parse_spec({**KEYS, **keys}), job or Job())


def values_of(table, **keys):
    return result_of(table, **keys).values


def refusal(table, **keys):
    with pytest.raises(UserError) as caught:
        result_of(table, **keys)
    return caught.value.notice


def column(model, key):
    """In the order of statsmodels' formula, which has age last."""
    return np.array([each[key] for each in sorted(model["coefficients"], key=lambda each: each["term"] == "age")])


def numbers(value):
    if isinstance(value, dict):
        return [each for key in value if key not in ("n_dropped", "notices") for each in numbers(value[key])]
    if isinstance(value, list):
        return [each for item in value for each in numbers(item)]
    return [value] if isinstance(value, int | float) else []


@pytest.mark.parametrize(
    ("correlation", "structure"),
    [("exchangeable", sm.cov_struct.Exchangeable), ("independent", sm.cov_struct.Independence)],
)
def test_gee_and_its_correction_match_statsmodels(visits, correlation, structure):
    models = values_of(visits, models=["gee_corrected"], correlation=correlation)["models"]
    peer = smf.gee(FORMULA, "id", visits, family=sm.families.Poisson(), cov_struct=structure())
    peer = peer.fit(ddof_scale=0, cov_type="bias_reduced", ctol=1e-9)
    assert column(models["gee_poisson"], "estimate") == pytest.approx(peer.params.to_numpy(), abs=1e-7)
    assert column(models["gee_poisson"], "se") == pytest.approx(peer.standard_errors("robust"), rel=1e-6)
    assert column(models["gee_corrected"], "se") == pytest.approx(peer.standard_errors("bias_reduced"), rel=1e-6)


def test_ar1_counts_a_missed_visit_as_a_gap(visits):
    model = values_of(visits, models=["gee_poisson"], correlation="ar1")["models"]["gee_poisson"]
    design, rho = smf.glm(FORMULA, visits).exog, model["correlation"]
    mean, step = np.exp(design @ column(model, "estimate")), np.searchsorted([1, 3, 6, 12], visits.month)
    same = visits.id.to_numpy()[:, None] == visits.id.to_numpy()
    working = np.sqrt(np.outer(mean, mean)) * same * rho ** np.abs(step[:, None] - step)
    weighted, errors = np.linalg.solve(working, design * mean[:, None]), visits.y.to_numpy() - mean
    bread = np.linalg.inv(weighted.T @ (design * mean[:, None]))
    assert 0.1 < rho < 0.9
    assert weighted.T @ errors == pytest.approx(0, abs=1e-5)
    meat = weighted.T @ (same * np.outer(errors, errors)) @ weighted
    assert column(model, "se") == pytest.approx(np.sqrt(np.diag(bread @ meat @ bread)))


def test_the_usual_models_and_group_by_time(visits):
    values = values_of(visits)
    assert set(values["models"]) == {"gee_poisson", "mixed_poisson", "mixed_nb", "mixed_zip", "mixed_zinb"}
    assert values["recommended"] == "mixed_zinb" and values["headline"]["df"] < values["n_subjects"]
    assert {each["test"] for each in values["tests"]} == {"lr"} and "visits_missing" in codes(values)
    peer = smf.glm(FORMULA, complete(visits), family=sm.families.Poisson()).fit().params
    at_12 = values_of(complete(visits), models=["gee_poisson"])["over_time"]["overall"]["effects"][-1]
    assert at_12["visit"] == "12"
    assert np.log(at_12["ratio"]) == pytest.approx(peer["arm[T.B]"] + peer["arm[T.B]:C(month)[T.12]"])

    model = values["models"]["mixed_zip"]
    course = model["over_time"]
    assert {name: test["df"] for name, test in course["interaction"].items()} == {"count": 3, "zero": 3, "both": 6}
    for part in ("count", "zero"):
        term = next(c for c in model["coefficients"] if (c["part"], c["term"]) == (part, "arm[B]:month[12]"))
        change = course[part]["relative_changes"][-1]
        assert (np.log(change["ratio"]), change["se_log"]) == pytest.approx((term["estimate"], term["se"]))


def test_overall_means_integrate_over_the_random_effect(visits):
    model = values_of(visits, predictors=[], time=None, models=["mixed_nb"])["models"]["mixed_nb"]
    intercept, effect = column(model, "estimate")
    difference = np.exp(intercept + model["subject_sd"] ** 2 / 2) * np.expm1(effect)
    assert model["effect"]["difference"] == pytest.approx(difference)


def test_an_infinite_zero_coefficient_is_tested_by_likelihood_ratio(visits):
    visits.loc[(visits.arm == "A") & (visits.month == 3) & (visits.y == 0), "y"] = 5
    model = values_of(visits, predictors=[], models=["mixed_hurdle_poisson"])["models"]["mixed_hurdle_poisson"]
    tests = model["over_time"]["interaction"]
    assert model["status"] == "boundary" and (tests["count"]["test"], tests["zero"]["test"]) == ("wald", "lr")
    zero = visits.assign(zero=(visits.y == 0) * 1.0)
    full, reduced = (smf.glm(f"zero ~ arm {sign} C(month)", zero, family=sm.families.Binomial()).fit() for sign in "*+")
    assert tests["zero"]["statistic"] == pytest.approx(2 * (full.llf - reduced.llf), abs=1e-4)


def test_row_order_never_matters(visits):
    keys = {"correlation": "ar1", "models": ["gee_poisson", "mixed_zip"], "zero_predictors": []}
    first, second = (numbers(values_of(table, **keys)) for table in (visits, visits.sort_values("age")[::-1]))
    assert first == pytest.approx(second, rel=1e-5, abs=1e-7)


def test_weights_equal_the_expanded_table(visits):
    visits["w"] = np.random.default_rng(0).integers(1, 4, len(visits))
    keys = {"shared_visits": True, "models": ["gee_corrected", "mixed_zinb"], "zero_predictors": []}
    expanded = values_of(visits.loc[visits.index.repeat(visits.w)], **keys)
    assert numbers(values_of(visits, weights="w", **keys)) == pytest.approx(numbers(expanded), rel=1e-4, abs=1e-6)


def test_bad_layouts_get_a_message_or_a_question(visits):
    once = refusal(visits.drop_duplicates("id"))
    assert once.code == "one_row_each" and once.actions[-1].changes["kind"] == "counts"
    assert refusal(visits.assign(id=1)).code == "one_cluster"
    assert refusal(visits.assign(month=3)).code == "one_visit"
    assert refusal(visits, subject=None).code == "incomplete"
    assert refusal(visits, time="id").code == "role_clash"
    assert refusal(visits, time=None, correlation="ar1").code == "ar1_without_time"
    assert refusal(visits, models=["zinb"]).code == "unknown_model"

    doubled = pd.concat([visits, visits[:1]])
    twice = refusal(doubled)
    show, allow = twice.actions
    assert twice.code == "same_visit_twice" and show.rows == (0, len(visits))
    assert values_of(doubled, models=["gee_poisson"], **allow.changes)["n"] == len(doubled)
    assert refusal(doubled, correlation="ar1", **allow.changes).code == "ar1_shared_visits"


def test_odd_designs_are_fitted_and_pointed_out(visits):
    def found(table, **keys):
        return values_of(table, models=["gee_poisson", "mixed_nb"], **keys)

    assert "group_changes" in codes(found(visits.assign(arm=(visits.id + (visits.month > 3)) % 2)))
    stepped = found(visits.assign(arm=(visits.month > np.array([1, 3, 6])[visits.id % 3]) * 1))
    assert "no_effect_by_visit" in codes(stepped) and stepped["headline"]["p"] is not None
    trend = found(visits.assign(month=visits.month + visits.id / 100), correlation="ar1")
    assert "time_as_trend" in codes(trend) and trend["over_time"]["interaction"]["count"]["df"] == 1
    few = found(visits[visits.id < 14])
    assert "gee_few_subjects" in codes(few) and "gee_corrected" in few["models"]
    assert found(visits.assign(y=visits.y / 3))["recommended"] == "gee_poisson"
    silent = found(visits.assign(y=visits.y * ((visits.arm == "A") | (visits.month < 12))))
    assert silent["over_time"]["overall"]["effects"][-1]["ratio"] is None and silent["headline"]["ratio"] < 1
    assert {model["status"] for model in silent["models"].values()} == {"boundary"}


def test_named_visits_start_from_the_reference(visits):
    named = visits.assign(month=visits.month.map({1: "Baseline", 3: "3 months", 6: "6 months", 12: "12 months"}))
    keys = {"models": ["gee_poisson"], "correlation": "ar1", "randomised": True}
    values = values_of(named, reference={"month": "Baseline"}, **keys)
    assert numbers(values) == pytest.approx(numbers(values_of(visits, baseline_visits=[1], **keys)))
    assert values["baseline_visits"] == ["Baseline"]


def test_every_page_is_built_and_reports_hold_no_individuals(visits):
    section = result_of(visits, models=["mixed_zinb", "gee_poisson"], zero_predictors=["arm"]).section("All")
    shown = {node.key for node in walk(section, Job()) if isinstance(node, Plot)}
    exported = {
        node.key for node in walk(selected(resolved(section, Ticks(), Job()), (), False)) if isinstance(node, Plot)
    }
    assert {"headline_means", "zeros_over_time", "intercepts", "fit"} <= exported
    assert shown - exported == {"paths", "ranked_intercepts", "observed_against_fitted", "influence", "largest"}


def test_the_gee_comes_last_and_can_be_cancelled(visits):
    job = Job(lambda progress: job.cancel() if progress.text == "Fitting 2 of 2" else None)
    with pytest.raises(CancelledError):
        result_of(visits.assign(y=visits.y + 1), job, models=["gee_poisson", "mixed_poisson"])


def test_a_trials_extras_allow_for_visits(visits):
    visits = complete(visits)
    visits["sex"] = np.where(visits.id % 4 < 2, "F", "M")
    values = values_of(visits, models=["gee_poisson"], protocol_model="mixed_poisson", subgroup="sex", by_visit=False)
    assert values["protocol"]["ratio"] == values["models"]["mixed_poisson"]["effect"]["ratio"]
    assert "month" not in str(values["baseline"]) and "age" in str(values["baseline"])
    peer = smf.glm("y ~ arm * sex + C(month) + age", visits, family=sm.families.Poisson()).fit().params
    values = values_of(visits, models=["gee_poisson"], subgroup="sex", by_visit=False)
    assert pytest.approx(np.exp(peer["arm[T.B]"])) in numbers(values["subgroups"])


def test_refits_and_saved_values_keep_the_visits(visits):
    keys = {"models": ["mixed_poisson"]}
    nodes = list(walk(result_of(visits, without_line=2, **keys).section("All"), Job()))
    expected = values_of(visits[visits.id != visits.id.iloc[0]], **keys)["headline"]["ratio"]
    cells = [cell for node in nodes if isinstance(node, Table) for row in node.rows for cell in row.cells]
    assert pytest.approx(expected, rel=1e-8) in cells

    save = next(a for node in nodes if isinstance(node, Text) for a in node.actions if isinstance(a, BuildStep))
    table = StepTable(dataset_from({name: np.asarray(visits[name]) for name in visits}))
    assert not parse_step(save.build(Job())).apply(table).data["y_fitted"].missing.any()


def test_the_answers_group_by_time_is_statsmodels_score_test_as_an_f(visits):
    visits = complete(visits)
    test = values_of(visits, models=["gee_poisson"])["over_time"]["interaction"]["count"]
    full, reduced = (
        smf.gee(formula, "id", visits, family=sm.families.Poisson()) for formula in (FORMULA, FORMULA.replace("*", "+"))
    )
    score, subjects = full.compare_score_test(reduced.fit())["statistic"], visits.id.nunique()
    assert test["test"] == "score"
    assert test["statistic"] == pytest.approx(score * (subjects - 3) / (subjects - score), rel=1e-5)
