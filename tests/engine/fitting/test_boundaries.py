"""Fits at an edge, and properties that hold on awkward data of every kind."""

import numpy as np
import pytest
from scipy import optimize, stats

from engine.analyses.counts.analysis import analyse
from engine.examples import xia
from engine.jobs import Job
from engine.modelling.menu import MODELS
from tests.notices import codes

USUAL = [key for key, model in MODELS.items() if model.default]
NESTED = [("nb", "poisson"), ("zip", "poisson"), ("zinb", "zip"), ("zinb", "nb"), ("hurdle_nb", "hurdle_poisson")]


def lost(model):
    return {(each["part"], each["term"]) for each in model["coefficients"] if each["estimate"] is None}


def test_a_category_of_zeros_loses_only_its_own_terms(trial, results):
    trial["y"][trial["site"] == "west"] = 0
    values = results(trial, group="arm", predictors=["age", "site"])
    rest = results(
        {name: column[trial["site"] != "west"] for name, column in trial.items()},
        group="arm",
        predictors=["age", "site"],
    )
    for key in ("poisson", "nb", "zip", "zinb", "hurdle_nb"):
        model, limit = values["models"][key], rest["models"][key]
        assert model["status"] == "boundary"
        assert "west" in model["message"]
        assert {term for _, term in lost(model)} == {"site[west]"}
        assert model["loglik"] == pytest.approx(limit["loglik"], abs=1e-6)
        errors = [each["se"] for each in model["coefficients"] if each["se"]]
        np.testing.assert_allclose(errors, [each["se"] for each in limit["coefficients"]], 1e-4)
    assert values["headline"]["ratio"] == pytest.approx(rest["headline"]["ratio"])


def sites_with_one_of_zeros(seed):
    random = np.random.default_rng(seed)
    sites = int(random.choice([5, 12, 25, 40]))
    n = sites * int(random.choice([6, 14]))
    site, arm, x = np.arange(n) % sites, random.integers(0, 2, n), random.normal(size=n)
    means = np.exp(random.uniform(-0.8, 1) + random.normal(0, 0.4, sites)[site] - 0.3 * arm + 0.3 * x)
    y = random.negative_binomial(3, 3 / (3 + means)) * (site != 2) * (random.random(n) > 0.2)
    return {"y": y, "arm": np.where(arm, "B", "A"), "x": x, "site": np.char.add("s", site.astype(str))}


@pytest.mark.parametrize("seed", [0, 2, 3, 4, 12, 41])
def test_a_site_of_zeros_gives_no_model_absurd_means(seed, results):
    columns = sites_with_one_of_zeros(seed)
    models = results(columns, group="arm", predictors=["x", "site"])["models"]
    plain = models["poisson"]
    for key in ("zip", "zinb", "hurdle_poisson", "hurdle_nb"):
        assert models[key]["mse"] == pytest.approx(plain["mse"], rel=0.3)
        ratio = models[key]["effect"]["ratio"]
        assert ratio is None or abs(np.log(ratio / plain["effect"]["ratio"])) < 0.3


def test_a_mean_that_truly_runs_off_leaves_no_mean_squared_error(results):
    models = results(sites_with_one_of_zeros(42), group="arm", predictors=["x", "site"])["models"]
    assert models["hurdle_poisson"]["mse"] is None and models["hurdle_poisson"]["aic"] and models["poisson"]["mse"] < 1


def test_separation_is_found_among_huge_counts(trial, results):
    trial["y"] = trial["y"] * 1e6 * (trial["site"] != "west")
    for model in results(trial, predictors=["age", "site"])["models"].values():
        assert {term for _, term in lost(model)} == {"site[west]"}


def test_no_zeros_leaves_the_zero_part_without_estimates(trial, results):
    models = results({**trial, "y": trial["y"] + 1}, predictors=["arm"], models=USUAL)["models"]
    for key in ("zip", "zinb", "hurdle_poisson"):
        assert models[key]["status"] == "boundary"
        assert lost(models[key]) == {("zero", "Intercept"), ("zero", "arm[B]")}
    assert models["zinb"]["loglik"] == models["nb"]["loglik"]
    assert models["zinb"]["n_params"] == 5


def test_hurdle_alpha_can_run_to_infinity(results):
    y = np.repeat([0, 1, 2, 3, 40, 300], [30, 60, 8, 3, 2, 1])
    values = results({"y": y})
    series = optimize.minimize_scalar(
        lambda q: -stats.logser(q).logpmf(y[30:]).sum(), bounds=(0.5, 0.9999), options={"xatol": 1e-10}
    )
    model = values["models"]["hurdle_nb"]
    assert model["loglik"] == pytest.approx(stats.bernoulli(30 / 104).logpmf(y == 0).sum() - series.fun)
    assert (model["status"], model["alpha"], lost(model)) == ("boundary", None, {("count", "Intercept")})
    assert "unbounded_dispersion" in codes(values)


def test_a_spike_is_set_aside(results):
    random = np.random.default_rng(3)
    x, y = np.linspace(0, 1, 120), random.poisson(2.0, 120)
    y[-3:], y[-4], y[:12] = 0, 2, np.maximum(y[:12], 1)
    values = results({"y": y, "x": x}, zero_predictors=["x"], models=["poisson", "zip"])
    fenced = stats.poisson(y[:-3].mean()).logpmf(y[:-3]).sum()
    assert values["models"]["poisson"]["loglik"] <= values["models"]["zip"]["loglik"] < fenced - 1
    assert "spike" in codes(values)


def test_a_steep_zero_part_with_a_finite_peak_is_kept(results):
    random = np.random.default_rng(4)
    x = random.normal(size=1500)
    y = random.poisson(4, 1500) * (random.random(1500) > stats.logistic.cdf(15 * x))
    model = results({"y": y, "x": x}, zero_predictors=["x"])["models"]["zip"]
    slope = model["coefficients"][-1]
    assert model["status"] == "ok"
    assert slope["ci_low"] < 15 < slope["ci_high"]


def test_a_fence_around_hundreds_of_zeros_is_separation_and_no_spike(results):
    x = np.linspace(0, 1, 400)
    y = np.random.default_rng(4).poisson(3, 400) * (x < 0.5)
    model = results({"y": y, "x": x}, zero_predictors=["x"])["models"]["zip"]
    assert model["status"] == "boundary"
    assert model["coefficients"][0]["ratio"] == pytest.approx(y[x < 0.5].mean(), 0.02)


@pytest.mark.parametrize("seed", range(30))
def test_awkward_data_always_give_an_orderly_result(seed, results):
    random = np.random.default_rng(seed)
    n = random.choice([14, 30, 120])
    x, size = random.standard_t(3, n) * 10.0 ** random.integers(-4, 7), random.choice([0.2, 2, 1e4])
    mean = random.choice([0.3, 3, 1e5]) * np.exp(0.4 * x / x.std())
    y = random.poisson(random.gamma(size, mean / size)) * (random.random(n) > random.choice([0, 0.4]))
    y[:2] = 1, 2
    columns = {
        "y": y,
        "x": x,
        "arm": np.resize(["A", "B"], n),
        "site": random.choice(list("abc"), n, p=[0.6, 0.3, 0.1]),
    }
    models = results(columns, group="arm", predictors=["x", "site"], models=USUAL)["models"]
    assert {model["status"] for model in models.values()} <= {"ok", "boundary"}
    for larger, smaller in NESTED:
        assert models[larger]["loglik"] >= models[smaller]["loglik"] - 1e-4
    for model in models.values():
        assert all(each["estimate"] is None or 0 < each["se"] < np.inf for each in model["coefficients"])
        assert model["status"] == "ok" or model["message"]
        assert model["status"] == "boundary" or not lost(model)


@pytest.mark.parametrize(("truth", "right", "least"), [("nb", {"nb"}, 0.85), ("zinb", {"zinb", "hurdle_nb"}, 0.95)])
def test_the_recommendation_finds_the_truth_of_xias_trial(truth, right, least):
    random = np.random.default_rng(2012)
    picks = [analyse(xia.simulate_trial(truth, 479, random), xia.SPEC, Job()).recommended.key for _ in range(300)]
    share = np.mean([pick in right for pick in picks])
    print(f"{truth} truth: right in {share:.1%}")
    assert share >= least
