"""A visit before treatment, and visits that are missed."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from benchmarks.error_rates import visits
from engine.advice.question import HeldError
from engine.analyses.own_data.spec import on_my_data
from engine.analyses.own_data.study import study_of
from engine.analyses.registry import parse_spec, run_analysis
from engine.analyses.repeated.baseline import read_baseline
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.messages import UserError
from engine.report.tree import Table, Text, walk


def drawn(people=200, leaving=visits.never, baseline=True, ratio=0.6, names=None, seed=1):
    table = pd.DataFrame(visits.trial(people, leaving, baseline)(np.random.default_rng(seed), ratio))
    return table.assign(visit=np.array(names)[table.visit - (not baseline)]) if names else table


def inputs(table, **keys):
    dataset = dataset_from({name: np.asarray(table[name]) for name in table})
    return dataset, parse_spec({"outcome": "y", **visits.KEYS, **keys})


def result_of(table, **keys):
    return run_analysis(*inputs(table, **keys), Job(), as_written=True)


def by_hand(table, formula="y ~ arm + C(visit) + np.log1p(before)"):
    later = table[table.visit > 0].join(table[table.visit == 0].set_index("id").y.rename("before"), on="id")
    return smf.glm(formula, later, family=sm.families.Poisson()).fit().params


def test_the_effect_is_over_later_visits_adjusted_for_the_first():
    table = drawn()
    result = result_of(table, by_visit=False)
    values, methods = result.all_values(Job()), " ".join(result.manuscript(Job()).supplement.methods)
    assert values["headline"]["ratio"] == pytest.approx(np.exp(by_hand(table)["arm[T.b]"]))
    assert (values["n"], values["n_dropped"], values["baseline_visits"]) == (600, 0, ["0"])
    assert [numbers["missing"] for numbers in values["numbers"]] == [0, 0]
    assert "3 visits after visit 0" in " ".join(node.text for node in result.answer if isinstance(node, Text))
    assert "before treatment, whose count was adjusted for as log(x + 1)" in methods
    tables = {node.key: node for node in walk(result.section(""), Job()) if isinstance(node, Table)}
    assert tables["headline_changes"].title == "Change from visit 0"
    assert result_of(table, baseline_visits=[]).values["headline"]["ratio"] > values["headline"]["ratio"] + 0.04


@pytest.mark.parametrize("first", ["Baseline", "Pre", "Week 0", "Ausgangswert", "Inclusion", "Línea basal", "基线"])
def test_a_name_that_says_so_needs_no_key(first):
    reading = read_baseline(*inputs(drawn(names=[first, "Week 4", "Week 8", "Week 12"])))
    assert (reading.visits, reading.taken, reading.in_doubt) == ((first,), True, False)


@pytest.mark.parametrize("names", [["V1", "V2", "V3", "V4"], [1, 2, 3, 4], ["Zacatek", "M1", "M2", "M3"]])
def test_another_name_is_in_doubt_only_if_the_groups_start_alike(names):
    reading = read_baseline(*inputs(drawn(names=names)))
    assert (reading.visits, reading.taken, reading.in_doubt) == ((str(names[0]),), False, True)
    assert not read_baseline(*inputs(drawn(baseline=False, names=names))).in_doubt


def test_a_doubt_holds_the_answer_until_a_key_settles_it():
    table = drawn(names=["V1", "V2", "V3", "V4"])
    with pytest.raises(HeldError) as held:
        run_analysis(*inputs(table), Job())
    (question,) = held.value.questions
    assert question.ask.startswith("Did V1 come before") and '"baseline_visits": ["V1"]' in held.value.for_terminal
    yes, no = (run_analysis(*inputs(table, **reply.changes), Job()).values for reply in question.replies)
    assert (yes["n"], no["n"]) == (600, 800) and yes["headline"] == result_of(drawn()).values["headline"]
    assert result_of(table).values["headline"] == no["headline"]


def test_visits_numbered_from_zero_may_all_be_treated():
    reading = read_baseline(*inputs(drawn(baseline=False, names=[0, 1, 2, 3])))
    assert (reading.taken, reading.in_doubt) == (False, True)
    assert not read_baseline(*inputs(drawn(names=[3, 6, 9, 12]))).in_doubt


def test_screening_and_baseline_are_pooled():
    table = drawn(names=["Screening", "Baseline", "Week 4", "Week 8"])
    values = result_of(table, reference={"visit": "Screening"}).values
    assert (values["baseline_visits"], values["n"]) == (["Screening", "Baseline"], 400)


def test_nobody_is_lost_for_lack_of_a_baseline():
    table = drawn()
    table = table[~((table.id < 20) & (table.visit == 0)) & ~((table.id >= 190) & (table.visit > 0))]
    values = result_of(table).values
    said = {notice["code"]: notice["text"] for notice in values["notices"]}
    assert values["n_subjects"] == 190 and "20 subjects" in said["baseline_missing"]
    assert "10 subjects" in said["only_baseline"]
    assert "y_baseline_missing" in [c["term"] for c in values["models"]["gee_poisson"]["coefficients"]]


def test_those_with_only_a_baseline_count_as_lost():
    table = drawn()
    values = result_of(table[~((table.id % 10 == 0) & (table.visit > 0))]).values
    assert any("20% with arm = a and 0% with arm = b" in notice["text"] for notice in values["notices"])


def test_a_longer_baseline_is_no_higher_rate():
    table = drawn().assign(weeks=2.0)
    longer = table.copy()
    longer.loc[(table.visit == 0) & (table.id % 3 == 0), ["y", "weeks"]] *= 4
    first, second = (result_of(rows, exposure="weeks").values["headline"]["ratio"] for rows in (table, longer))
    assert first == pytest.approx(second)


def test_before_and_after_alone_gives_every_page():
    table = drawn().query("visit < 2")
    result = result_of(table, models=None)
    assert result.values["headline"]["ratio"] == pytest.approx(
        np.exp(by_hand(table, "y ~ arm + np.log1p(before)").iloc[1])
    )
    assert result.values["models"]["gee_poisson"]["status"] == "ok"
    assert any(getattr(node, "key", "") == "headline_means" for node in walk(result.section(""), Job()))
    assert "after visit 0" in " ".join(result.manuscript(Job()).supplement.methods)


def test_subgroups_and_the_simulation_leave_the_baseline_out():
    table = drawn().assign(sex=lambda rows: np.where(rows.id % 4 < 2, "F", "M"))
    subgroup = result_of(table, subgroup="sex", by_visit=False).values["subgroups"]["levels"][0]
    expected = by_hand(table, "y ~ arm * sex + C(visit) + np.log1p(before)")["arm[T.b]"]
    assert f"{np.exp(expected):.12f}"[:6] in str(subgroup)
    dataset, spec = inputs(table.assign(visit=table.visit + 1, copies=1), baseline_visits=[1], weights="copies")
    study = study_of(dataset, parse_spec(on_my_data(spec, "").spec), Job())
    assert len(study.sample) == 600 and "y_baseline" in study.regression.variables


@pytest.mark.parametrize(("before", "code"), [(["7"], "unknown_level"), ([0, 1, 2, 3], "no_later_visit")])
def test_an_impossible_baseline_is_named(before, code):
    with pytest.raises(UserError) as caught:
        result_of(drawn(), baseline_visits=before)
    assert caught.value.code == code


@pytest.mark.parametrize("leaving", [visits.after_high_counts, visits.above_a_limit])
def test_leaving_after_high_counts_makes_no_effect(leaving):
    table, whole = (drawn(6000, how, baseline=False, ratio=1) for how in (leaving, visits.never))
    result = result_of(table.assign(sex=table.id % 4 < 2), predictors=["sex"], subgroup="sex")
    seen, truth = table.groupby("arm").y.mean(), whole.groupby("arm").y.mean()
    assert seen.b / seen.a > 1.1
    for answer in (result.values["headline"], result.values["crude"]):
        assert answer["ratio"] == pytest.approx(truth.b / truth.a, abs=0.03)
    assert "missed at random" in " ".join(result.manuscript(Job()).supplement.methods)
    assert any("with arm = a" in getattr(node, "text", "") for node in result.answer)


def test_errors_with_missed_visits_are_those_of_refitting():
    table = drawn(40, visits.after_high_counts, baseline=False)
    whole = result_of(table).values["headline"]
    spec = inputs(table)[1]
    refits = [visits.visits_answer(inputs(table[table.id != person])[0], spec)[1].value for person in range(40)]
    assert whole["ratio_se_log"] == pytest.approx(np.linalg.norm(refits - np.log(whole["ratio"])), rel=0.08)


@pytest.mark.parametrize(
    "scenario", [visits.SCENARIOS[2], visits.SCENARIOS[5], visits.SCENARIOS[7]], ids=lambda s: s.name
)
def test_the_answer_holds_its_level(scenario):
    assert scenario.shares(1, 200)[0] <= 0.08
