"""Faults that have been reported against other tools, each with its kind."""

import numpy as np
import pytest
from scipy import stats

from engine.analyses.counts.spec import CountsSpec
from engine.analyses.registry import run_analysis
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.messages import UserError
from engine.report.tree import Table, walk


def notices(values):
    return {notice["code"]: notice["text"] for notice in values["notices"]}


def estimates(model, name="estimate", intercept=True):
    return [each[name] for each in model["coefficients"] if intercept or each["term"] != "Intercept"]


@pytest.mark.parametrize("reference", ["placebo", "vaccine"])
def test_an_arm_of_zeros_gets_a_limit_and_an_exact_p(results, reference):
    others = [1, 0, 2, 3, 1, 0, 2, 4, 1, 2]
    values = results(
        {"y": [0] * 10 + others, "arm": ["vaccine"] * 10 + ["placebo"] * 10}, group="arm", reference={"arm": reference}
    )
    exact = stats.permutation_test(
        [np.zeros(10), others], lambda a, b, axis: a.mean(axis) - b.mean(axis), n_resamples=np.inf
    )
    headline = values["headline"]
    assert "vaccine" in notices(values)["group_all_zero"]
    assert headline["p"] == pytest.approx(exact.pvalue)
    limit = headline["ratio_ci_high"] if reference == "placebo" else 1 / headline["ratio_ci_low"]
    assert stats.binom(8, limit / (1 + limit)).pmf(0) == pytest.approx(0.05)
    assert all(model["effect"]["p"] is None for model in values["models"].values())


def test_the_unit_of_exposure_changes_no_ratio(trial, results):
    keys = {"group": "arm", "predictors": ["age"], "exposure": "days"}
    days, years = results(trial, **keys), results({**trial, "days": trial["days"] / 365.25}, **keys)
    assert years["headline"] == pytest.approx(days["headline"])
    for key, model in days["models"].items():
        assert years["models"][key]["effect"] == pytest.approx(model["effect"])
        assert estimates(years["models"][key], intercept=False) == pytest.approx(estimates(model, intercept=False))


def test_rates_show_their_unit_and_the_crude_ones_use_the_exposure(trial):
    result = run_analysis(dataset_from(trial), CountsSpec(outcome="y", group="arm", exposure="days"), Job())
    table = next(node for node in walk(result.section("")) if isinstance(node, Table) and node.key == "headline")
    control = trial["arm"] == "A"
    assert "a year" in table.notes[-1]
    events, years, rate = table.rows[0].cells[2:5]
    assert (events, years) == pytest.approx((trial["y"][control].sum(), trial["days"][control].sum() / 365.25))
    assert rate.parts[0].value == pytest.approx(events / years)


def test_no_exposure_drops_a_zero_and_refuses_events(trial, results):
    trial["days"][7], trial["y"][7] = 0, 0
    values = results(trial, exposure="days")
    assert (values["n"], values["n_dropped"], "zero_exposure" in notices(values)) == (399, 1, True)
    trial["y"][7] = 2
    with pytest.raises(UserError, match=r'"days".*line 9') as refusal:
        results(trial, exposure="days")
    assert refusal.value.code == "events_without_exposure"


def test_underdispersed_counts_put_nb_at_the_poisson_boundary(results):
    values = results({"y": [1, 2, 2, 3] * 25})
    nb, poisson = values["models"]["nb"], values["models"]["poisson"]
    assert (nb["status"], nb["alpha"], nb["loglik"], nb["n_params"]) == ("boundary", 0, poisson["loglik"], 2)
    assert {"underdispersed", "no_overdispersion"} <= notices(values).keys()


@pytest.mark.parametrize("count", [0, 6])
@pytest.mark.parametrize("subject", [None, "clinic"])
def test_a_category_with_one_row_says_nothing_about_the_headline(trial, results, count, subject):
    trial["site"][0], trial["y"][0] = "solo", count
    keys = {"group": "arm", "predictors": ["site"], "subject": subject, "models": ["poisson"]}
    without = results({name: column[1:] for name, column in trial.items()}, **keys)["headline"]
    headline = results(trial, **keys)["headline"]
    assert [headline[key] for key in ("ratio", "ratio_se_log")] == pytest.approx(
        [without["ratio"], without["ratio_se_log"]], 1e-5
    )


@pytest.mark.parametrize("months", [lambda age: 12 * age, lambda age: 2024 - age / 7])
def test_a_predictor_that_follows_from_another_is_left_out(trial, results, months):
    values = results({**trial, "months": months(trial["age"])}, group="arm", predictors=["age", "months"])
    alone = results(trial, group="arm", predictors=["age"])
    assert '"months" can be worked out from "age"' in notices(values)["aliased"]
    assert values["headline"] == pytest.approx(alone["headline"])
    for key, model in values["models"].items():
        assert model["n_params"] == alone["models"][key]["n_params"]
        assert [se for se in estimates(model, "se") if se] == pytest.approx(estimates(alone["models"][key], "se"))


def test_a_hurdle_with_one_factor_fits_the_group_means(trial, results):
    means = [trial["y"][trial["arm"] == arm].mean() for arm in "AB"]
    models = results(trial, group="arm")["models"]
    for key in ("hurdle_poisson", "hurdle_nb", "zip", "zinb"):
        assert models[key]["effect"]["ratio"] == pytest.approx(means[1] / means[0])
        assert models[key]["effect"]["difference"] == pytest.approx(means[1] - means[0])


def test_zip_with_an_intercept_alone_expects_the_observed_zeros(trial, results):
    assert results(trial)["models"]["zip"]["expected_frequencies"][0] == pytest.approx((trial["y"] == 0).sum())


def test_all_models_use_the_same_rows(trial, results):
    trial["age"][:30] = np.nan
    values = results(trial, predictors=["arm"], zero_predictors=["age"])
    complete = results({name: column[30:] for name, column in trial.items()}, predictors=["arm"])
    assert (values["n"], values["n_dropped"], "rows_dropped" in notices(values)) == (370, 30, True)
    assert values["models"]["nb"]["aic"] == pytest.approx(complete["models"]["nb"]["aic"])


def test_changing_the_reference_inverts_the_ratio_and_nothing_else(trial, results):
    before = results(trial, group="arm", predictors=["age"])
    turned = results(trial, group="arm", predictors=["age"], reference={"arm": "B"})
    assert turned["headline"]["ratio"] == pytest.approx(1 / before["headline"]["ratio"])
    assert turned["headline"]["p"] == pytest.approx(before["headline"]["p"])
    assert turned["models"]["zinb"]["coefficients"][1]["term"] == "arm[A]"
    assert results(trial, group="arm", predictors=["age"]) == before


@pytest.mark.parametrize(
    ("columns", "predictors", "code"),
    [
        ({"y": [0] * 9}, [], "all_zero_outcome"),
        ({"y": [3] * 9}, [], "constant_outcome"),
        ({"y": [1, 2, 4], "a": [1, 5, 2], "b": [3, 1, 1], "c": [0, 1, 7]}, ["a", "b", "c"], "too_few_rows"),
    ],
)
def test_data_with_nothing_to_fit_get_a_message(results, columns, predictors, code):
    with pytest.raises(UserError) as refusal:
        results(columns, predictors=predictors)
    assert refusal.value.code == code


def test_a_likely_missing_code_is_pointed_out_without_stopping_the_analysis(trial, results):
    trial["y"][3] = 999
    assert "suspicious_code" in [notice["code"] for notice in results(trial, models=["poisson"])["notices"]]


def test_a_group_without_events_does_not_make_the_counts_look_underdispersed(results):
    values = results({"y": [0, 1, 2, 3, 5] * 20 + [0] * 300, "arm": ["A"] * 100 + ["B"] * 300}, group="arm")
    assert "underdispersed" not in notices(values)
