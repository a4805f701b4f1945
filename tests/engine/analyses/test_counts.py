import numpy as np
import pytest

from engine.analyses.counts import run as counts_run
from engine.analyses.counts.spec import CountsSpec
from engine.analyses.registry import run_analysis
from engine.data.construct import dataset_from
from engine.examples import EXAMPLES
from engine.jobs import CancelledError, Job
from engine.messages import UserError
from engine.report.glossary import TERMS
from engine.report.plot import Plot
from engine.report.tree import Table, walk
from tests.notices import codes


def numbers(node, path=""):
    if isinstance(node, dict | list):
        items = node.items() if isinstance(node, dict) else enumerate(node)
        return {key: value for name, child in items for key, value in numbers(child, f"{path}/{name}").items()}
    return {path: node} if isinstance(node, int | float) else {}


def run(columns, **keys):
    return run_analysis(dataset_from(columns), CountsSpec(outcome="y", **keys), Job(), as_written=True)


@pytest.mark.parametrize("subject", [None, "clinic"])
def test_weights_give_the_results_of_the_expanded_table(trial, results, subject):
    trial["age"][:3] = np.nan
    people = np.random.default_rng(0).integers(0, 4, 400)
    keys = {"group": "arm", "predictors": ["age"], "exposure": "days", "subject": subject}
    expanded = results({name: np.repeat(column, people) for name, column in trial.items()}, **keys)
    weighted = results({**trial, "people": people}, **keys, weights="people")
    assert numbers(weighted) == pytest.approx(numbers(expanded), rel=1e-5)


def test_row_order_and_units_change_nothing(trial, results):
    keys, order = {"group": "arm", "predictors": ["age", "site"]}, np.random.default_rng(0).permutation(400)
    plain = results(trial, **keys)
    changed = results(
        {name: column[order] for name, column in {**trial, "age": 1e9 + 1e5 * trial["age"]}.items()}, **keys
    )
    for key, model in plain["models"].items():
        assert numbers(changed["models"][key]["effect"]) == pytest.approx(numbers(model["effect"]), 1e-5)


def test_fractions_are_fitted_but_never_ranked(trial, results):
    values = results({**trial, "y": trial["y"] / 7}, group="arm")
    assert values["recommended"] == "poisson_robust"
    whole = results(trial, group="arm")["headline"]
    assert [values["headline"][key] for key in ("ratio", "ratio_se_log")] == pytest.approx(
        [whole["ratio"], whole["ratio_se_log"]]
    )
    assert not any(key.startswith("hurdle") or model["aic"] for key, model in values["models"].items())
    assert values["tests"] == []


def test_one_models_failure_leaves_the_others(trial, results):
    models = results({**trial, "y": trial["y"] * 1.5}, models=["nb", "hurdle_nb"])["models"]
    assert models["hurdle_nb"].keys() == {"status", "message"}
    assert (models["hurdle_nb"]["status"], models["nb"]["status"]) == ("failed", "ok")


@pytest.mark.parametrize(("answer", "expected"), [("yes", "zinb"), ("no", "hurdle_nb")])
def test_the_answer_about_zeros_decides_between_twins(trial, results, answer, expected):
    assert results(trial, group="arm", always_zeros=answer)["recommended"] == expected


def test_an_interaction_brings_its_main_effects_unless_a_column_has_its_name(trial, results):
    values = results(trial, predictors=["arm:age"], models=["poisson"])
    assert [each["term"] for each in values["models"]["poisson"]["coefficients"]] == [
        "Intercept",
        "arm[B]",
        "age",
        "arm[B]:age",
    ]
    assert "main_effects_added" in codes(values)
    assert results({**trial, "arm:age": trial["days"]}, predictors=["arm:age"])["models"]["poisson"]["n_params"] == 2


def test_sites_nested_in_arms_give_no_headline(trial, results):
    nested = np.char.add(trial["site"], trial["arm"])
    values = results({**trial, "site": nested}, group="arm", predictors=["site"])
    assert "group_confounded" in codes(values)
    assert values["headline"]["ratio"] is None
    assert values["models"]["nb"]["effect"]["ratio"] is None


@pytest.mark.parametrize(
    ("sites", "rows", "keys", "in_zero_part"),
    [(30, 300, {}, True), (31, 300, {}, False), (31, 1500, {}, True), (31, 300, {"zero_predictors": ["site"]}, True)],
)
def test_the_zero_part_does_not_inherit_many_small_sites(results, sites, rows, keys, in_zero_part):
    random = np.random.default_rng(4)
    columns = {
        "y": random.poisson(4, rows) * (random.random(rows) > 0.4),
        "arm": random.choice(["A", "B"], rows),
        "site": np.array([f"s{row % sites}" for row in range(rows)]),
    }
    model = results(columns, group="arm", predictors=["site"], models=["hurdle_poisson"], **keys)["models"]
    assert model["hurdle_poisson"]["n_params"] == (sites + 1) + (sites * in_zero_part or 1) + (not keys)


def test_a_group_of_one_gives_no_headline(results):
    values = results({"y": [5, 0, 1, 2, 3, 1, 0, 4], "arm": list("BAAAAAAA")}, group="arm")
    assert "group_of_one" in codes(values)
    assert values["headline"]["p"] is None


@pytest.mark.parametrize(
    ("changes", "keys", "code", "words"),
    [
        ({"y": -2}, {}, "negative_count", ['"y"', "-2", "line 7"]),
        ({"y": 1e15}, {}, "count_too_large", ["line 7"]),
        ({"days": -1}, {"exposure": "days"}, "negative_exposure", ['"days"', "line 7"]),
        ({"age": 0.5}, {"weights": "age"}, "bad_weight", ["0.5", "line 7"]),
        ({}, {"outcome": "arm"}, "not_numeric", ['"arm"']),
        ({}, {"predictors": ["nope"]}, "unknown_column", ["nope"]),
        ({}, {"reference": {"nope": "1"}}, "unknown_column", ["nope"]),
        ({}, {"group": "arm", "reference": {"arm": "C"}}, "unknown_level", ['"C"', "A and B"]),
        ({}, {"predictors": ["y"]}, "role_clash", ['"y"']),
        ({}, {"models": ["ols"]}, "unknown_model", ["ols"]),
        ({}, {"predictors": ["id"], "reference": {"id": "1"}}, "too_many_levels", ["400", "200"]),
        ({}, {"predictors": ["days:clinic"], "reference": {"days": "30", "clinic": "1"}}, "too_many_terms", ["300"]),
        ({}, {"colour": "red"}, "bad_analysis", ["colour"]),
    ],
)
def test_bad_input_names_its_cause(trial, results, changes, keys, code, words):
    for name, value in changes.items():
        trial[name] = trial[name].astype(float)
        trial[name][5] = value
    with pytest.raises(UserError) as refusal:
        results({**trial, "id": np.arange(400)}, **keys)
    assert refusal.value.code == code
    assert all(word in str(refusal.value) for word in words)


@pytest.mark.parametrize("scale", [1, 1 / 3, 5000])
def test_every_curve_of_the_fit_plot_sums_to_one_over_few_bars(trial, scale):
    result = run({**trial, "y": trial["y"] * scale}, group="arm")
    plots = [node for node in walk(result.section("")) if isinstance(node, Plot) and node.key.startswith("fit")]
    assert len(plots) == 3
    for plot in plots:
        bars, *lines = plot.marks
        assert len(bars.x) <= 42
        assert [bars.top.sum(), *(line.y.sum() for line in lines)] == pytest.approx([1] * len(plot.marks))
    assert plots[0].marks[0].top[0] == pytest.approx((trial["y"] == 0).mean())


@pytest.mark.parametrize(("randomised", "associated"), [(True, False), (False, True)])
def test_cause_is_claimed_only_for_randomised_groups(trial, randomised, associated):
    assert ("associated" in run(trial, group="arm", randomised=randomised).answer[0].text) is associated


def test_fits_are_published_as_they_arrive_and_can_be_cancelled(trial, monkeypatch):
    monkeypatch.setattr(counts_run, "REDRAW_EVERY", -1)
    seen = []

    def watch(result):
        seen.append(list(result.values["models"]))
        if len(seen) == 3:
            job.cancel()

    job = Job(on_partial=watch)
    with pytest.raises(CancelledError):
        run_analysis(dataset_from(trial), CountsSpec(outcome="y"), job)
    assert seen == [[], ["poisson"], ["poisson", "poisson_robust"]]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.title)
def test_examples_give_well_formed_results(example):
    project = example.project()
    for analysis in project.analyses:
        result = run_analysis(project.data, analysis.spec, Job())
        assert result.answer[0].style == "answer"
        for table in (node for node in walk(result.section(""), Job()) if isinstance(node, Table)):
            assert all(len(row.cells) == (1 if row.style == "heading" else len(table.headers)) for row in table.rows)
            assert {each.term for each in (*table.headers, *table.rows)} <= {"", *TERMS}


def test_a_likely_code_for_missing_is_pointed_out_and_kept(trial, results):
    trial["y"][4] = 999
    values = results(trial, models=["poisson"])
    assert ("suspicious_code" in codes(values), values["n"]) == (True, 400)
