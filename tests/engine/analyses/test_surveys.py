"""Weighted surveys, against plain algebra and R's survey package. The data are simulated."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from benchmarks.error_rates.surveys import SimulatedSurvey
from engine.advice.proposing import propose
from engine.advice.question import HeldError
from engine.analyses.registry import changed_spec, parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.messages import UserError
from engine.project.project import Project
from engine.project.renaming import following_column
from engine.report.tree import Deferred, Section, Table

SURVEY = {"weights": "w", "strata": "stratum", "clusters": "psu"}
KEYS = {"outcome": "y", "group": "arm", "predictors": ["age"], "survey": SURVEY, "models": ["poisson"]}
ADULTS = [{"step": "filter_rows", "action": "keep", "conditions": [{"column": "adult", "test": "is", "value": "1"}]}]


@pytest.fixture
def table():
    """The adults are absent from some clusters, and from one whole stratum."""
    table = pd.DataFrame(SimulatedSurvey(8, 3, 12)(np.random.default_rng(3), 0.7))
    adult = (table.age > -0.5) & (table.stratum > 0) & ((table.psu > 0) | (table.stratum % 2 == 0))
    return table.assign(adult=adult.astype(int), sex=np.resize(["F", "M", "M", "F", "F"], len(table)))


def data_of(table):
    return dataset_from({name: table[name].to_numpy() for name in table})


def run(table, as_written=True, **keys):
    spec = parse_spec(KEYS | keys)
    return run_analysis(Project(data_of(table)).rows_for(spec, Job()), spec, Job(), as_written)


def by_hand(table, among=True):
    """The log ratio and its error. Those not `among` the analysed have a weight of 0."""
    x, w = np.c_[np.ones(len(table)), table.arm == "B", table.age], (table.w * among).to_numpy()
    b = sm.GLM(table.y[w > 0], x[w > 0], sm.families.Poisson(), var_weights=w[w > 0]).fit(tol=1e-12).params.to_numpy()
    mean = np.exp(x @ b)
    pulls = table.assign(z=(w * (table.y - mean)) * (x @ np.linalg.inv(x.T * w * mean @ x))[:, 1])
    strata = pulls.groupby(["stratum", "psu"]).z.sum().groupby("stratum")
    return b[1], strata.apply(lambda z: len(z) * z.var() if len(z) > 1 else z.iloc[0] ** 2).sum() ** 0.5


def figures(values):
    return np.log(values["headline"]["ratio"]), values["headline"]["ratio_se_log"]


def codes(values):
    return {notice["code"] for notice in values["notices"]}


def test_the_answer_is_linearised_and_counts_respondents(table):
    result = run(table)
    values = result.values
    assert figures(values) == pytest.approx(by_hand(table), rel=1e-6)
    assert values["n"] == len(table) and values["headline"]["df"] <= values["survey"]["df"] == 16
    assert [group.size for group in result.card.groups] == [f"n = {n}" for n in table.groupby("arm").size()]
    assert "Survey-weighted" in result.card.method
    assert values["observed_zero_share"] == pytest.approx(np.average(table.y == 0, weights=table.w))


def test_an_even_design_has_all_its_degrees_of_freedom():
    cluster = np.arange(400) // 10
    arm = np.arange(400) % 2
    y = 5 + arm * (cluster % 2) + np.arange(400) % 5
    even = pd.DataFrame({"y": y, "arm": arm, "w": 2.5, "stratum": cluster // 2, "psu": cluster})
    assert run(even, predictors=[]).values["headline"]["df"] == 20


def test_nothing_depends_on_the_scale_of_the_weights(table):
    def everything(scale):
        result = run(table.assign(w=table.w * scale), models=["poisson", "nb"], subgroup="sex")
        values = result.values | result.slow_values(Job())
        assert values["survey"].pop("population") == pytest.approx(scale * table.w.sum())
        return json.loads(json.dumps(values), parse_float=lambda text: f"{float(text):.7g}")

    assert everything(1e-7) == everything(1) == everything(317.3)


def test_a_subpopulation_keeps_the_whole_design(table):
    expected, is_adult = by_hand(table, table.adult), table.adult == 1
    filtered = run(table, steps=ADULTS).values
    assert figures(filtered) == pytest.approx(expected, rel=1e-6) and filtered["n"] == is_adult.sum()
    assert figures(run(table.assign(y=table.y.where(is_adult))).values) == pytest.approx(expected, rel=1e-6)
    weightless = run(table.assign(w=table.w * table.adult)).values
    assert figures(weightless) == pytest.approx(expected, rel=1e-6) and "zero_weight" in codes(weightless)
    assert figures(run(table[is_adult]).values)[1] != pytest.approx(expected[1], rel=1e-3)


def test_the_design_is_kept_when_its_column_is_renamed_after_the_filter(table):
    steps = [*ADULTS, {"step": "rename_column", "column": "psu", "name": "area"}]
    values = run(table, steps=steps, survey=SURVEY | {"clusters": "area"}).values
    assert figures(values) == pytest.approx(by_hand(table, table.adult), rel=1e-6)
    assert following_column(parse_spec(KEYS), "psu", "area").survey.clusters == "area"


def test_a_subgroup_is_a_subpopulation(table):
    within = run(table, predictors=[], subgroup="adult").values["subgroups"]
    alone = run(table, predictors=[], steps=ADULTS).values["headline"]
    adults = within["levels"][1]
    assert adults["n"] == table.adult.sum()
    assert (adults["ratio"], adults["ratio_se_log"]) == pytest.approx((alone["ratio"], alone["ratio_se_log"]), rel=1e-6)


def test_a_lone_cluster_is_set_against_the_overall_mean(table):
    lone = table[(table.stratum != 2) | (table.psu == 0)]
    values = run(lone).values
    assert figures(values) == pytest.approx(by_hand(lone), rel=1e-6)
    assert values["survey"]["lone_strata"] == 1 and "lone_cluster" in codes(values)


def test_what_has_no_weighted_form_is_withheld(table):
    keys = {"models": ["poisson", "nb"], "predictors": [], "baseline_variables": ["age"], "screen": True}
    result = run(table[:90], extra_checks=["excess_zeros", "cross_validation"], **keys)
    values = result.values | result.slow_values(Job())
    assert values["tests"] == [] and values["models"]["nb"]["bic"] is None and values["recommended"] == "nb"
    assert not {"permutation", "screen"} & set(values) and not {"excess_zeros", "cross_validation"} & set(
        values["checks"]
    )
    assert "largest" not in [verdict["check"] for verdict in values["checks"]["verdicts"]]


def test_aic_charges_for_respondents_who_only_repeat_their_cluster(table):
    """Copies add no information, so the penalty must grow as the log-likelihood does."""
    once, thrice = (run(pd.concat([table] * copies), models=["nb"]).values["models"]["nb"] for copies in (1, 3))
    assert thrice["aic"] == pytest.approx(3 * once["aic"]) and once["aic"] > -2 * once["loglik"]


@pytest.mark.parametrize(
    ("columns", "code"),
    [
        ({"arm": lambda t: np.where((t.stratum == 1) & (t.psu == 1), "B", "A")}, "group_of_one"),
        ({"y": lambda t: t.y * (t.arm == "A")}, "group_all_zero"),
    ],
)
def test_a_group_that_the_design_cannot_judge_has_no_ratio(table, columns, code):
    values = run(table.assign(**columns)).values
    assert values["headline"]["p"] is None and code in codes(values)


@pytest.mark.parametrize(
    ("columns", "keys", "code"),
    [
        ({"w": lambda t: t.w.where(t.index != 4, -9)}, {}, "bad_weight"),
        ({"w": 0.0}, {}, "no_rows"),
        ({"w": "heavy"}, {}, "not_numeric"),
        ({"psu": 1}, {}, "no_design_df"),
        ({"psu": 1, "stratum": 1}, {}, "one_cluster"),
        ({}, {"survey": {"weights": "y"}}, "role_clash"),
        ({}, {"survey": {"weights": "absent"}}, "unknown_column"),
        ({}, {"subject": "psu"}, "role_clash"),
        ({}, {"survey": {"strata": "stratum"}}, "bad_analysis"),
        ({}, {"survey": None, "row": "respondent"}, "incomplete"),
    ],
)
def test_a_design_that_cannot_be_used_is_refused(table, columns, keys, code):
    with pytest.raises(UserError) as refusal:
        run(table.assign(**columns), **keys)
    assert refusal.value.code == code


@pytest.mark.parametrize("kind", ["two_groups", "study", "repeated", "exposure_response", "series", "own_data"])
def test_other_kinds_refuse_a_survey_rather_than_drop_it(table, kind):
    spec = changed_spec(parse_spec(KEYS | {"models": None}), {"kind": kind})
    with pytest.raises(UserError, match="cannot allow for a survey's design"):
        run_analysis(data_of(table), spec, Job(), as_written=True)


def test_the_design_is_proposed_and_a_forgotten_cluster_holds_the_answer(table):
    named = table.rename(columns={"w": "WTMEC2YR", "stratum": "SDMVSTRA", "psu": "SDMVPSU"})
    survey = {"weights": "WTMEC2YR", "strata": "SDMVSTRA", "clusters": "SDMVPSU"}
    assert propose(data_of(named), Job()).keys == {"survey": survey}
    keys = {"survey": {"weights": "WTMEC2YR"}}
    for _ in range(2):
        with pytest.raises(HeldError) as held:
            run(named, as_written=False, **keys)
        keys = held.value.questions[0].replies[0].changes
    assert keys == {"survey": survey} and run(named, as_written=False, **keys).values["survey"]["df"] == 16


def test_characteristics_are_those_of_r(table, tmp_path):
    if not shutil.which("Rscript"):
        (pytest.fail if os.environ.get("COUNTWISE_REQUIRE_R") == "1" else pytest.skip)("Rscript is not installed")
    table.to_csv(tmp_path / "d.csv")
    code = """library(survey)
        s <- subset(svydesign(~psu, strata = ~stratum, weights = ~w, data = read.csv("d.csv"), nest = TRUE), adult == 1)
        for (arm_now in c("A", "B")) {
          own <- subset(s, arm == arm_now)
          age <- svymean(~age, own); men <- svyciprop(~I(sex == "M"), own, "xlogit")
          cat(age, SE(age), confint(age, df = degf(own)), men, SE(men), confint(men), "")
        }"""
    said = subprocess.run(["Rscript", "-e", code], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    age, _, men = run(table, steps=ADULTS, baseline_variables=["age", "sex"]).values["baseline"]
    ours = [line[key][arm] for arm in (0, 1) for line in (age, men) for key in ("mean", "se", "ci_low", "ci_high")]
    assert ours == pytest.approx(list(map(float, said.split())), rel=1e-5)
    assert age["n"] == table[table.adult == 1].groupby("arm").size().tolist()


def leaves(nodes):
    for node in nodes:
        if isinstance(node, Deferred):
            yield from leaves(node.compute(Job()))
        else:
            yield from leaves(node.children) if isinstance(node, Section) else [node]


def test_predictions_are_weighted_and_linearised(table):
    """Without predictors, Poisson's prediction is the weighted mean, which the table of characteristics has too."""
    result = run(table.assign(copy=table.y), predictors=[], baseline_variables=["copy"])
    (described,) = result.values["baseline"]
    predicted = next(node for node in leaves(result.pages) if getattr(node, "key", "") == "predictions_mean")
    for (_, mean, low, high), expected, se in zip(
        (row.cells for row in predicted.rows), described["mean"], described["se"], strict=True
    ):
        assert mean == pytest.approx(expected)
        assert stats.t.ppf(0.975, 16) - 1e-9 <= np.log(high / low) / 2 / (se / mean) <= stats.t.ppf(0.975, 3)


@pytest.mark.parametrize(
    ("columns", "keys"),
    [
        ({}, {"predictors": ["age", "sex", "arm:sex", "arm:age"], "predictor_sets": [["sex"]], "without_line": 5}),
        ({}, {"group": None, "predictors": ["age", "sex"], "forms": {"age": "spline"}, "survey": {"weights": "w"}}),
        ({}, {"group": None, "predictors": []}),
        ({}, {"protocol_model": "nb", "margin": 1.2, "subgroup": "sex", "randomised": True}),
        ({"y": lambda t: t.y + 1, "days": lambda t: 1 + t.adult}, {"zeros_impossible": True, "exposure": "days"}),
        ({"y": lambda t: t.y / 2}, {"models": None}),
    ],
)
def test_every_page_of_a_survey_is_free_of_errors_that_ignore_it(table, columns, keys):
    result = run(table.assign(**columns), **keys)
    written = result.manuscript(Job())
    tables = (node for node in leaves(result.pages) if isinstance(node, Table))
    said = str([written.methods, written.supplement.methods, *((t.title, t.headers, t.notes) for t in tables)])
    assert "linearised" in said and "survey_design" in result.script(Job())
    assert not re.search("HC3|[Cc]lassical|leave-one-out|Likelihood ratio|Vuong", said)


def test_a_yes_or_no_outcome_gets_no_model_of_extra_zeros(table):
    values = run({**table, "y": np.minimum(table["y"], 1)}, models=None).values
    assert set(values["models"]) == {"poisson", "nb"}
