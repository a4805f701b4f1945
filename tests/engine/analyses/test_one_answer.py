"""One method gives every effect, and it holds on ordinary studies. All data are simulated."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import optimize, stats

from benchmarks.error_rates import ordinary
from engine.advice.question import HeldError
from engine.analyses.registry import parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.report.export.numbers import spread_out
from engine.report.tree import Table, Text, walk

SCENARIOS = {scenario.name: scenario for scenario in ordinary.SCENARIOS}


def run(columns, **keys):
    return run_analysis(dataset_from(columns), parse_spec({"outcome": "y", "models": ["poisson"], **keys}), Job())


def said(result):
    return " ".join(node.text for node in result.answer if isinstance(node, Text))


def table(result, key):
    tables = (node for node in walk(result.section(""), Job()) if isinstance(node, Table))
    return spread_out(next(node for node in tables if node.key == key))


@pytest.mark.parametrize("name", SCENARIOS)
def test_false_positives_are_few(name):
    # Of 150 studies, a true rate of 6% passes 11% about once in 100.
    assert SCENARIOS[name].shares(1, 150)[0] <= 0.11


@pytest.mark.parametrize("reference", ["north", "west"])
@pytest.mark.parametrize("count", [0, 4, 300])
def test_a_level_of_one_gives_no_estimate_and_the_others_are_tested_without_it(reference, count):
    columns = ordinary.small_level(1)(np.random.default_rng(1), 0.5)
    columns["y"][-1] = count
    result = run(columns, predictors=["place"], reference={"place": reference})
    without = run({name: values[:-1] for name, values in columns.items()}, predictors=["place"])
    assert result.values["terms"]["place"]["p"] == pytest.approx(without.values["terms"]["place"]["p"], rel=1e-3)
    ratios = {row.cells[0]: row.cells[1] for row in table(result, "predictors").rows}
    assert ratios["place: west vs north"] is None
    assert ratios["place: south vs north"] == pytest.approx(table(without, "predictors").rows[0].cells[1])


@pytest.fixture
def feeding():
    random = np.random.default_rng(2)
    food, sex = random.choice(["little", "much"], 300), random.choice(["f", "m"], 300, p=[0.3, 0.7])
    return {"food": food, "sex": sex, "y": random.poisson(8 * 0.5 ** (food == "much") * 1.2 ** (sex == "m"))}


def test_a_main_effect_is_averaged_over_its_interaction(feeding):
    result, frame = run(feeding, predictors=["food", "sex", "food:sex"]), pd.DataFrame(feeding)
    fit = smf.poisson("y ~ food * sex", frame).fit(disp=0)
    ratio = fit.predict(frame.assign(food="much")).mean() / fit.predict(frame.assign(food="little")).mean()
    assert table(result, "predictors").rows[0].cells[1] == pytest.approx(ratio)
    assert list(result.values["terms"]) == ["food", "sex", "food:sex"] and result.values["terms"]["food"]["p"] < 1e-6
    assert "y is associated with food" in said(result) and "does not clearly depend on sex" in said(result)
    assert f"much vs little, on average: {1 - ratio:.0%} lower" in said(result)


def test_a_main_effect_survives_an_empty_cell(feeding):
    feeding["sex"] = np.where((feeding["food"] == "much") & (np.arange(300) < 60), "x", feeding["sex"])
    terms = run(feeding, predictors=["food:sex"]).values["terms"]
    assert terms["food"]["p"] == pytest.approx(run(feeding, predictors=["food", "sex"]).values["terms"]["food"]["p"])


@pytest.mark.parametrize("kind", ["counts", "two_groups"])
def test_the_answer_says_whether_a_groups_effect_varies(feeding, kind):
    keys = {"kind": kind, "group": "food", "predictors": ["food:sex"], "models": None}
    assert "over sex, with which it did not clearly vary" in said(run(feeding, **keys))
    feeding["y"] = feeding["y"] * np.where((feeding["food"] == "much") & (feeding["sex"] == "f"), 3, 1)
    result = run(feeding, **keys)
    assert (
        "over sex, with which it varied (interaction p < 0.001)" in said(result)
        and result.values["terms"]["food:sex"]["p"] < 0.001
    )
    assert result.values["terms"]["food"]["p"] == result.values["headline"]["p"]


@pytest.mark.parametrize("kind", ["counts", "two_groups"])
def test_without_zeros_the_answer_is_the_ratio_of_underlying_rates(kind):
    columns = ordinary.unequal_times(ordinary.nb(0.5), (300, 300), True)(np.random.default_rng(3), 0.6)
    result = run(columns, kind=kind, group="arm", exposure="time", zeros_impossible=True, models=None)

    def deviance(point):
        mean, size = columns["time"] * np.exp(point[0] + point[1] * (columns["arm"] == "b")), np.exp(point[2])
        counts = stats.nbinom(size, size / (size + mean))
        return -(counts.logpmf(columns["y"]) - counts.logsf(0)).sum()

    assert np.log(result.values["headline"]["ratio"]) == pytest.approx(
        optimize.minimize(deviance, [0, 0, 0]).x[1], abs=1e-4
    )
    assert "By zero-truncated negative binomial" in said(result)
    assert "estimated by zero-truncated negative binomial" in " ".join(result.manuscript(Job()).supplement.methods)


def test_counts_that_are_never_zero_hold_an_answer_about_rates():
    columns = ordinary.unequal_times(ordinary.nb(0.5), (300, 300), True)(np.random.default_rng(3), 1)
    data, spec = dataset_from(columns), parse_spec({"outcome": "y", "group": "arm", "exposure": "time"})
    with pytest.raises(HeldError, match='Could "y" have been 0') as held:
        run_analysis(data, spec, Job())
    impossible, possible = (spec.changed(action.changes) for action in held.value.notice.actions)
    assert run_analysis(data, impossible, Job()).values["headline"]["p"] > 0.05
    assert run_analysis(data, possible, Job()).values["headline"]["p"] < 0.001


def test_a_hurdles_zero_part_has_the_log_of_the_exposure(trial):
    model = run(trial, group="arm", exposure="days", models=["hurdle_nb"]).values["models"]["hurdle_nb"]
    peer = smf.logit("none ~ arm + np.log(days)", pd.DataFrame({**trial, "none": 1 * (trial["y"] == 0)})).fit(disp=0)
    zero = {entry["term"]: entry["estimate"] for entry in model["coefficients"] if entry["part"] == "zero"}
    assert zero == pytest.approx(dict(zip(["Intercept", "arm[B]", "log(exposure)"], peer.params, strict=True)))


@pytest.mark.parametrize("kind", ["counts", "two_groups"])
def test_a_protocols_model_gives_every_effect(trial, kind):
    keys = {"group": "arm", "predictors": ["age"], "exposure": "days", "subgroup": "site", "protocol_model": "nb"}
    result, frame = run(trial, kind=kind, models=None, **keys), pd.DataFrame(trial)
    values = result.values

    def peer(formula):
        return smf.negativebinomial(formula, frame, exposure=frame.days).fit(disp=0, maxiter=500, gtol=1e-7)

    adjusted, crude, within = peer("y ~ arm + age"), peer("y ~ arm"), peer("y ~ site + site:arm + age")
    assert (
        values["protocol"]["p"] == values["terms"]["arm"]["p"] == pytest.approx(adjusted.pvalues["arm[T.B]"], rel=1e-3)
    )
    assert values["crude"]["p"] == pytest.approx(crude.pvalues["arm[T.B]"], rel=1e-3)
    for level in values["subgroups"]["levels"]:
        assert level["p"] == pytest.approx(within.pvalues[f"site[{level['subgroup']}]:arm[T.B]"], rel=1e-3)
    assert values["headline"]["df"] < 400 and values["headline"]["p"] != values["protocol"]["p"]
    methods = " ".join(result.manuscript(Job()).supplement.methods)
    assert "with its own standard errors" in methods and "HC3" not in methods
    assert "as the protocol fixed" in said(result)


def test_a_protocols_model_gives_the_answer_without_a_row(trial):
    keys = {"group": "arm", "predictors": ["age"], "protocol_model": "nb"}
    line = int(dataset_from(trial).lines[7])
    shown = table(run(trial, without_line=line, **keys), "without").rows[0].cells
    rest = run({name: np.delete(values, 7) for name, values in trial.items()}, **keys).values["protocol"]
    assert (shown[5], shown[8]) == pytest.approx((rest["ratio"], rest["p"]))
    assert table(run(trial, **keys), "headline").rows[1].cells[6] == pytest.approx(shown[1])


@pytest.mark.parametrize("model", ["gee_poisson", "mixed_nb"])
def test_a_protocols_model_for_repeated_rows_gives_the_crude_effect(trial, model):
    keys = {"kind": "repeated", "subject": "clinic", "group": "arm", "models": [model]}
    crude = run(trial, predictors=["age"], protocol_model=model, **keys).values["crude"]
    assert crude["p"] == pytest.approx(run(trial, **keys).values["models"][model]["effect"]["p"])
