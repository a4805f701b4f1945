import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests

from benchmarks.predictions import coverage
from engine.analyses.registry import parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.inference.estimates import holm
from engine.jobs import Job
from engine.modelling.menu import MODELS
from engine.report.plot import Plot
from engine.report.tree import Table, walk


def page(columns, as_written=False, **keys):
    """The tables and plots of the Predictions page, by key."""
    result = run_analysis(dataset_from(columns), parse_spec({"outcome": "y", **keys}), Job(), as_written)
    section = next(each for each in result.pages if each.key == "predictions")
    return {node.key: node for node in walk(section, Job()) if isinstance(node, Table | Plot)}


def numbers(table):
    return np.array([row.cells[1:] for row in table.rows], float)


@pytest.mark.parametrize("least", [3, 15])
def test_averages_and_their_limits_match_statsmodels(trial, least):
    site = np.unique(trial["site"], return_inverse=True)[1]

    def design(levels):
        return np.column_stack([np.ones(400), levels == 1, levels == 2, trial["age"]])

    fit = sm.NegativeBinomial(trial["y"], design(site), exposure=trial["days"]).fit(method="bfgs", disp=0)
    fit = fit.model.fit(fit.params, method="newton", disp=0)

    def averages(parameters):
        """By measure and level: the log mean rate, and the logits of the two chances."""
        means = np.array([trial["days"] * np.exp(design(np.full(400, s)) @ parameters[:-1]) for s in range(3)])
        counts = stats.nbinom(1 / parameters[-1], 1 / (1 + parameters[-1] * means))
        chances = np.array([counts.pmf(0), counts.sf(least - 1)]).mean(axis=-1)
        return np.vstack([np.log(365.25 * means.sum(axis=1) / trial["days"].sum()), np.log(chances / (1 - chances))])

    slopes = np.stack([(averages(fit.params + h) - averages(fit.params - h)) / 2e-6 for h in 1e-6 * np.eye(5)], -1)
    errors = np.sqrt(np.einsum("mlp,pq,mlq->ml", slopes, fit.cov_params(), slopes))
    odds = np.exp(averages(fit.params)[..., None] + stats.norm.ppf([0.5, 0.025, 0.975]) * errors[..., None])
    found = page(trial, predictors=["site", "age"], exposure="days", models=["nb"], at_least=least)
    assert numbers(found["predictions_mean"]) == pytest.approx(odds[0], rel=1e-4)
    assert numbers(found["predictions_zero"]) == pytest.approx(odds[1] / (1 + odds[1]), rel=1e-4)
    assert numbers(found["predictions_at_least"]) == pytest.approx(odds[2] / (1 + odds[2]), rel=1e-4)
    pairs = fit.t_test(np.array([[0, 1, 0, 0, 0], [0, 0, 1, 0, 0], [0, -1, 1, 0, 0]]))
    assert numbers(found["contrasts_mean"])[:, 1:3] == pytest.approx(np.exp(pairs.conf_int()), rel=1e-4)
    assert numbers(found["contrasts_mean"])[:, -1] == pytest.approx(multipletests(pairs.pvalue, method="holm")[1], 1e-3)
    joint = fit.wald_test(np.eye(5)[1:3], scalar=True)
    assert numbers(found["joint_mean"])[0] == pytest.approx([joint.statistic, 2, joint.pvalue], rel=1e-3)


def test_holm_passes_over_tests_that_could_not_be_made():
    assert holm(np.array([0.04, np.nan, 0.01, 0.03])) == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)


def test_a_hurdle_with_one_factor_predicts_each_groups_own_mean_and_zeros(trial):
    found = page(trial, group="arm", models=["hurdle_nb"])
    groups = [trial["y"][trial["arm"] == arm] for arm in "AB"]
    assert numbers(found["predictions_mean"])[:, 0] == pytest.approx([y.mean() for y in groups])
    assert numbers(found["predictions_zero"])[:, 0] == pytest.approx([(y == 0).mean() for y in groups])


@pytest.mark.parametrize("form", ["log1p", "bands", "spline"])
def test_weights_predict_as_the_expanded_table_does(trial, form):
    copies, keys = trial["clinic"] % 3, {"predictors": ["age", "arm"], "forms": {"age": form}, "models": ["zinb"]}
    weighted = page({**trial, "copies": copies}, weights="copies", **keys)
    expanded = page({name: np.repeat(values, copies) for name, values in trial.items()}, **keys)
    for key in ("predictions_mean", "predictions_at_least", "joint_zero"):
        assert numbers(weighted[key]) == pytest.approx(numbers(expanded[key]), rel=1e-4)
    assert weighted["what_if_plot"].marks[0].top == pytest.approx(expanded["what_if_plot"].marks[0].top, rel=1e-4)


def test_what_if_gives_the_distribution_of_one_row(trial, results):
    keys = {"predictors": ["age", "arm"], "exposure": "days", "models": ["poisson"]}
    intercept, age, arm = (each["estimate"] for each in results(trial, **keys)["models"]["poisson"]["coefficients"])
    bars = page(trial, what_if={"age": 60, "arm": "B", "days": 40}, **keys)["what_if_plot"].marks[0].top
    assert bars[:-1] == pytest.approx(stats.poisson.pmf(range(len(bars) - 1), 40 * np.exp(intercept + 60 * age + arm)))


@pytest.mark.parametrize("keys", [{}, {"reference": {"days": "30"}}])
def test_what_if_uses_a_time_at_risk_that_is_also_a_predictor(keys):
    columns = {"y": [1, 3, 2, 2, 5, 7, 6, 2], "days": [30] * 4 + [90] * 4}
    found = page(columns, predictors=["days"], exposure="days", models=["poisson"], what_if={"days": 90}, **keys)
    assert found["what_if_plot"].marks[0].top[0] == pytest.approx(np.exp(-5))


@pytest.mark.parametrize("model", [key for key, model in MODELS.items() if model.default])
def test_a_group_without_events_is_predicted_at_zero_with_no_interval(model):
    found = page(
        {"y": [0] * 10 + [1, 0, 2, 3, 1, 0, 2, 4, 1, 2], "g": ["a"] * 10 + ["b"] * 10}, group="g", models=[model]
    )
    empty, other = numbers(found["predictions_mean"])
    assert empty[0] == pytest.approx(0, abs=1e-6) and np.isnan(empty[1:]).all()
    assert other[1] < other[0] == pytest.approx(1.6) and np.isnan(numbers(found["contrasts_mean"])).all()


def test_what_was_never_observed_is_not_predicted(trial):
    kept = (trial["arm"] == "A") | (trial["site"] != "west")
    found = page(
        {name: v[kept] for name, v in trial.items()}, predictors=["site:arm"], predict_by="site", models=["nb"]
    )
    assert np.isnan(numbers(found["predictions_mean"])[:, 0]).tolist() == [False, False, True]


def test_fractions_give_means_alone_and_stale_choices_give_way(trial):
    keys = {"predict_by": "gone", "predict_model": "hurdle_nb", "what_if": {"age": "old", "arm": 7}}
    found = page({**trial, "y": trial["y"] / 3}, predictors=["age", "arm"], **keys)
    assert set(found) == {"predicted_mean", "predictions_mean", "joint_mean"}


def test_intervals_for_predicted_means_cover():
    assert 0.93 <= coverage("nb", replicates=400, measures=("mean",))["mean"].mean() <= 0.97


def test_a_factor_with_very_many_levels_has_no_joint_test(trial):
    clinics = np.char.add("c", (np.arange(400) % 31).astype(str))
    table = page({**trial, "clinic": clinics}, predictors=["site", "clinic"], models=["nb"])["joint_mean"]
    assert [row.cells[0] for row in table.rows] == ["site"] and table.notes[0].endswith("over 30 levels: clinic.")


def test_nothing_is_predicted_for_a_level_that_one_person_holds():
    y = [*np.random.default_rng(0).poisson(3, 60), 187]
    found = page({"y": y, "ward": [*"AB" * 30, "C"]}, predictors=["ward"], models=["poisson"], as_written=True)
    means, contrasts = numbers(found["predictions_mean"]), numbers(found["contrasts_mean"])
    assert means[:2, 0] == pytest.approx([np.mean(y[0:60:2]), np.mean(y[1:60:2])]) and np.isnan(means[2]).all()
    assert np.isfinite(contrasts[0]).all() and np.isnan(contrasts[1:]).all()


def test_nor_for_a_level_that_holds_one_persons_visits():
    y, person = [*np.random.default_rng(0).poisson(3, 60), 180, 187, 194], np.arange(63) // 3
    columns = {"y": y, "person": person, "ward": np.where(person == 20, "C", np.where(person % 2, "B", "A"))}
    found = page(columns, predictors=["ward"], subject="person", models=["poisson"], as_written=True)
    means = numbers(found["predictions_mean"])
    assert np.isfinite(means[:2]).all() and np.isnan(means[2]).all()
