"""The verdicts and their remedies, from a spec to results.json and the Checks page."""

import json

import numpy as np
import pytest

from benchmarks.checks import SCENARIOS, alarm_rates
from engine.analyses.counts import checker
from engine.analyses.registry import parse_spec, run_analysis
from engine.batch import run_file
from engine.data.construct import dataset_from
from engine.jobs import CancelledError, Job
from engine.messages import ChangeSpec, Notice, Statement
from engine.modelling.checks import refitting
from engine.modelling.menu import MODELS
from engine.presenting.checks.verdicts import CHECKS, Verdict, verdict_table
from engine.report.glossary import TERMS
from engine.report.plot import Plot, Points
from engine.report.tree import Table, walk


def result_of(columns, **keys):
    return run_analysis(dataset_from(columns), parse_spec({"outcome": "y", **keys}), Job(), as_written=True)


def verdicts(columns, **keys):
    return {each["check"]: each for each in result_of(columns, **keys).all_values(Job())["checks"]["verdicts"]}


def page(columns, **keys):
    return list(walk(next(each for each in result_of(columns, **keys).pages if each.key == "checks"), Job()))


def notice(nodes, code):
    return next(node for node in nodes if isinstance(node, Notice) and node.code == code)


def remedy(nodes, code):
    return next(action for action in notice(nodes, code).actions if isinstance(action, ChangeSpec)).changes


def test_the_right_model_seldom_raises_an_alarm():
    rates = alarm_rates(SCENARIOS["Right: NB, 40 clusters"], 25)
    assert max(rates[check] for check in rates.keys() & CHECKS.keys()) <= 0.08


@pytest.mark.parametrize("name", ["Wrong: Poisson on NB", "Wrong: ZIP on ZINB"])
def test_the_wrong_model_is_flagged(name):
    rates = alarm_rates(SCENARIOS[name], 5)
    assert min(rates["frequencies"], rates["spread"], rates["residuals"]) >= 0.9


def test_every_check_is_in_the_glossary():
    assert {f"check_{check}" for check in CHECKS} <= TERMS.keys()


@pytest.mark.parametrize("key", MODELS)
def test_every_model_can_be_checked(trial, key):
    spec = parse_spec({})
    allows_zeros = checker.family_of(key, spec).allows_zeros
    columns = {name: values[:120] for name, values in trial.items()}
    columns["y"] = columns["y"] + (not allows_zeros)
    size = {"out_of" if checker.family_of(key, spec).has_ceiling else "exposure": "days"}
    nodes = page(columns, group="arm", predictors=["age"], forms={"age": "spline"}, models=[key], **size)
    assert notice(nodes, "check_fit" if MODELS[key].has_likelihood else "check_not_applicable")
    assert {"variance", "against_age", "influence"} <= {node.key for node in nodes if isinstance(node, Plot)}


def test_matching_the_zeros_is_not_fitting(trial):
    found = verdicts(trial, group="arm", models=["hurdle_poisson"])
    assert (found["zeros"]["level"], found["frequencies"]["level"]) == ("good", "problem")


def test_a_protocols_model_is_the_one_checked(trial):
    keys = {"group": "arm", "models": ["poisson", "nb"], "protocol_model": "poisson"}
    assert result_of(trial, **keys).all_values(Job())["checks"]["model"] == "poisson"
    assert remedy(page(trial, **keys), "check_fit") == {"checked_model": "nb"}


def test_the_remedy_for_a_curve_cures_it():
    random = np.random.default_rng(4)
    baseline = random.negative_binomial(1, 1 / 14, 300)
    columns = {"y": random.poisson((baseline + 1) ** 0.7), "baseline": baseline}
    keys = {"predictors": ["baseline"], "models": ["nb"]}
    changes = remedy(page(columns, **keys), "check_curvature")
    assert changes == {"forms": {"baseline": "log1p"}}
    assert verdicts(columns, **keys)["curvature"]["level"] != "good"
    assert verdicts(columns, **keys, **changes)["curvature"]["level"] == "good"
    fractions = verdicts({**columns, "y": columns["y"] / 7}, **keys)
    assert fractions["curvature"]["level"] != "good" and "zeros" not in fractions


def test_counts_out_of_proportion_to_exposure_are_flagged(trial):
    keys = {"exposure": "days", "models": ["zinb"]}
    assert verdicts(trial, **keys)["exposure"]["level"] == "good"
    assert verdicts({**trial, "days": trial["days"] ** 3}, **keys)["exposure"]["level"] == "caution"


def test_the_remedy_for_collinearity_cures_it(trial):
    columns = {**trial, "born": 2000 - trial["age"] + np.arange(400) % 2}
    keys = {"group": "arm", "predictors": ["age", "born"], "models": ["poisson_robust"]}
    assert verdicts(columns, **keys)["collinearity"]["level"] == "caution"
    changes = remedy(page(columns, **keys), "check_collinearity")
    assert verdicts(columns, **keys | changes)["collinearity"]["level"] == "good"


def test_too_few_events_are_flagged(trial):
    columns = {**trial, "y": (np.arange(400) < 8).astype(int)}
    assert verdicts(columns, predictors=["arm", "age", "site"], models=["poisson"])["events"]["level"] == "problem"


def test_weights_give_the_checks_of_the_expanded_table(trial):
    table = {name: values[:100] for name, values in trial.items()} | {"w": np.arange(100) % 3}
    expanded = {name: np.repeat(values, table["w"]) for name, values in table.items()}
    keys = {"group": "arm", "predictors": ["age"], "models": ["nb"]}
    weighted, plain = verdicts(table, weights="w", **keys), verdicts(expanded, **keys)
    assert {check: each["p"] for check, each in weighted.items()} == pytest.approx(
        {check: each["p"] for check, each in plain.items()}
    )

    def without(columns, **more):
        nodes = page(columns, **keys, **more)
        nodes = page(columns, **keys, **more, **remedy(nodes, "check_influence"))
        return next(node for node in nodes if isinstance(node, Table) and node.key == "without").rows[0].cells[1:]

    assert without(table, weights="w") == pytest.approx(without(expanded))


def test_a_dominant_row_is_flagged_and_single_rows_are_marked(trial):
    trial["y"][7] = 900
    nodes = page(trial, group="arm", predictors=["age"], models=["nb"])
    assert notice(nodes, "check_influence").level == "caution"
    assert remedy(nodes, "check_influence") == {"without_line": 9}
    assert next(node for node in nodes if isinstance(node, Table) and node.key == "influential").row_level
    for plot in (node for node in nodes if isinstance(node, Plot)):
        assert all(mark.rows is not None for mark in plot.marks if isinstance(mark, Points) and len(mark.x) > 12)


def test_a_line_that_cannot_be_left_out_is_explained():
    columns = {"y": [0, 0, 0, 0, 4]}
    assert notice(page(columns, models=["poisson"], without_line=6), "cannot_leave_out")
    assert notice(page(columns, models=["poisson"], without_line=99), "line_not_used")


def test_checks_on_request_reach_the_values_and_respect_clusters(trial, monkeypatch):
    monkeypatch.setattr(refitting, "MOST_BOOTSTRAPS", 19)
    keys = {"models": ["nb"], "zero_predictors": [], "extra_checks": ["excess_zeros", "cross_validation"]}
    found = result_of(trial, **keys).all_values(Job())["checks"]
    assert found["excess_zeros"]["p"] == 0.05 and found["cross_validation"]["nb"]["gap"] == 0
    assert remedy(page(trial, **keys), "check_excess_zeros") == {"checked_model": "zinb", "models": ["nb", "zinb"]}
    assert "excess_zeros" not in result_of(trial, subject="clinic", **keys).all_values(Job())["checks"]


def test_counts_near_a_million_keep_every_plot_small():
    random = np.random.default_rng(1)
    nodes = page({"y": random.negative_binomial(3, 3 / 300_003, 200)}, models=["poisson", "nb"])
    assert notice(nodes, "check_fit").level == "good"
    assert max(len(getattr(m, "x", ())) for node in nodes if isinstance(node, Plot) for m in node.marks) <= 200


def test_checks_wait_to_be_asked_and_stop_when_cancelled(trial, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(checker.Checker, "_once", lambda *_: pytest.fail("The answer waited for a check"))
        result = result_of(trial, group="arm", seed=77)
    job = Job(lambda _: job.cancel())
    with pytest.raises(CancelledError):
        result.all_values(job)
    assert result.all_values(Job())["checks"]["model"] == result.values["recommended"]


def test_results_json_has_the_verdicts(tmp_path):
    (tmp_path / "data.csv").write_text("y\n" + "0\n0\n0\n1\n12\n" * 10)
    (tmp_path / "analysis.json").write_text('{"data": "data.csv", "outcome": "y", "models": ["poisson"]}')
    run_file(tmp_path / "analysis.json", tmp_path, [])
    checks = json.loads((tmp_path / "results.json").read_text())["checks"]
    assert (checks["model"], checks["level"], checks["observations"]) == ("poisson", "problem", 50)


def test_a_p_just_short_of_an_alarm_is_not_shown_as_a_pass():
    found = [Verdict("spread", "good", Statement(""), p) for p in (0.02, 0.5)]
    assert [each.notice.level for each in found] == ["info", "good"]
    assert len({row.cells[1] for row in verdict_table("", found, ()).rows}) == 2


def test_what_holds_for_several_models_is_one_note(trial):
    result = result_of({**trial, "y": trial["y"] + (trial["arm"] == "A")}, group="arm")
    separated = [key for key, model in result.values["models"].items() if model["status"] == "boundary"]
    notes = next(page for page in result.pages if page.key == "notes").children
    (note,) = (each for each in notes if each.code == "separation")
    assert len(separated) == 4 and sum(MODELS[key].phrase in note.text for key in separated) >= 3
