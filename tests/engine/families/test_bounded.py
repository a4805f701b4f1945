"""Counts out of a maximum, from the distributions to the answer."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, special, stats

from engine.advice.asking import questions_about
from engine.analyses.registry import parse_spec, run_analysis
from engine.data.construct import dataset_from
from engine.families.base import CEILING, COUNT, DISPERSION, SUBJECT
from engine.families.beta_binomial import BetaBinomial
from engine.families.binomial import Binomial
from engine.families.mixed import Mixed
from engine.jobs import Job
from engine.messages import UserError
from engine.report.tree import walk
from tests.notices import codes


def days_of(most, n=300, seed=3):
    """A simulated trial in which many drink on every day, and some on none."""
    random = np.random.default_rng(seed)
    treated, age = random.random(n) < 0.5, random.normal(45, 10, n).round()
    share = special.expit(0.8 - 0.7 * treated + 0.03 * (age - 45))
    days = random.binomial(most, random.beta(share * 2.5, (1 - share) * 2.5)) * (random.random(n) > 0.2)
    return {"y": days, "arm": np.where(treated, "B", "A"), "age": age, "most": most * np.ones(n)}


@pytest.mark.parametrize("most", [1, 30, 400, 20_000])
@pytest.mark.parametrize("alpha", [1e-4, 0.05, 1, 30])
def test_the_beta_binomial_matches_scipy_at_any_size(most, alpha):
    share, values = np.array([0.002, 0.3, 0.5, 0.97]), np.arange(most + 2.0)[:, None]
    linear = {COUNT: special.logit(share), DISPERSION: np.log([alpha]), CEILING: np.full(4, float(most))}
    chances = stats.betabinom(most, share / alpha, (1 - share) / alpha).pmf(values)
    np.testing.assert_allclose(np.exp(BetaBinomial().log_probability(values, linear)), chances, 1e-7, 1e-12)
    some = np.unique(np.r_[0, 1, np.linspace(0, most + 1, 37), most - 1].astype(int))
    np.testing.assert_allclose(BetaBinomial().cumulative(values[some], linear), chances.cumsum(0)[some], atol=2e-7)


def test_a_random_intercept_keeps_to_the_ceiling():
    linear = {COUNT: np.array([-2.0, 0.5, 3]), SUBJECT: np.array([1.5]), CEILING: np.array([30.0, 300, 5])}
    family, values = Mixed(Binomial()), np.arange(302.0)[:, None]
    chances = np.exp(family.log_probability(values, linear))
    np.testing.assert_allclose(chances.sum(axis=0), 1, atol=1e-6)
    np.testing.assert_allclose(family.mean(linear), (values * chances).sum(axis=0), rtol=1e-6)


def test_days_out_of_30_get_the_models_that_know_it(results):
    data = days_of(30)
    values = results(data, group="arm", out_of=30)
    assert list(values["models"]) == ["binomial", "beta_binomial", "zi_beta_binomial"]
    assert values["recommended"] == "zi_beta_binomial"
    assert sum(values["models"]["zi_beta_binomial"]["expected_frequencies"][:31]) == pytest.approx(300)
    first, second = (data["y"][data["arm"] == arm].mean() for arm in "AB")
    assert values["headline"]["ratio"] == pytest.approx(second / first)
    assert values["headline"]["difference"] == pytest.approx(second - first)
    assert results(data, group="arm", out_of="most")["headline"] == pytest.approx(values["headline"])


def test_the_answer_is_the_ratio_of_shares_that_statsmodels_gives(results):
    data = days_of(np.random.default_rng(1).integers(1, 60, 300))
    design = np.column_stack([np.ones(300), data["arm"] == "B", data["age"]])
    fit = sm.GLM(np.column_stack([data["y"], data["most"] - data["y"]]), design, sm.families.Binomial()).fit()

    def log_ratio(at):
        first, second = (data["most"] @ special.expit(at[0] + arm * at[1] + at[2] * data["age"]) for arm in (0, 1))
        return np.log(second / first)

    leverage = np.einsum("ij,jk,ik->i", design, fit.cov_params(), design) * data["most"] * fit.mu * (1 - fit.mu)
    shifts = design @ fit.cov_params() @ optimize.approx_fprime(fit.params, log_ratio)
    se = np.linalg.norm(shifts * (data["y"] - data["most"] * fit.mu) / (1 - leverage))
    values = results(data, group="arm", predictors=["age"], out_of="most")
    assert values["models"]["binomial"]["loglik"] == pytest.approx(fit.llf)
    assert values["headline"]["ratio"] == pytest.approx(np.exp(log_ratio(fit.params)))
    assert values["headline"]["ratio_se_log"] == pytest.approx(se, rel=1e-4)


def test_a_group_that_is_always_at_its_maximum_still_has_an_answer(results):
    values = results({"y": [5] * 10 + [1, 2, 3, 4, 5] * 2, "arm": ["A"] * 10 + ["B"] * 10}, group="arm", out_of=5)
    assert values["headline"]["ratio"] == pytest.approx(0.6) and values["headline"]["p"] < 0.05
    assert 'Every count is at its maximum where "arm" is A' in values["models"]["binomial"]["message"]


def test_none_out_of_none_is_left_out_and_a_binomial_needs_its_maximum(results):
    data = {"y": [0, 1, 2, 3, 1], "most": [0, 4, 4, 5, 2]}
    values = results(data, out_of="most")
    assert values["n"] == 4 and "zero_exposure" in codes(values)
    assert "maximum" in results(data, models=["poisson", "binomial"])["models"]["binomial"]["message"]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"out_of": 2}, '"y" has 3 on .*out of 2'),
        ({"out_of": "few"}, '"y" has 3 on .*out of "few"'),
        ({"out_of": "part"}, '"part" has 2.5 on .*whole number'),
        ({"out_of": 2.5}, '"out_of".*whole number'),
        ({"out_of": 9, "kind": "own_data", "group": "part"}, "maximum cannot be simulated"),
        ({"out_of": "y"}, "its own maximum"),
        ({"out_of": "same"}, "at its maximum in every row"),
        ({"out_of": 9, "exposure": "few"}, "both a share"),
    ],
)
def test_a_count_that_does_not_keep_to_its_maximum_is_named(results, keys, words):
    with pytest.raises(UserError, match=words):
        results({"y": [0, 1, 3], "few": [2, 2, 2], "part": [2.5, 3, 3], "same": [0, 1, 3]}, **keys)


def asked_about(columns, **keys):
    spec = parse_spec({"outcome": "y", "group": "arm", **keys})
    return {question.code: question for question in questions_about(dataset_from(columns), spec, Job())}


def test_a_pile_at_a_ceiling_is_asked_about_and_ordinary_counts_are_not(trial):
    days = {key: values for key, values in days_of(30).items() if key != "most"}
    question = asked_about(days)["looks_like_ceiling"]
    assert question.replies[0].changes["out_of"] == 30 and not question.holds
    assert not asked_about(days, out_of=30) and "looks_like_ceiling" not in asked_about(trial)
    assert "looks_like_ceiling" not in asked_about({**trial, "y": np.r_[30, np.minimum(trial["y"][1:], 20)]})
    litters = days_of(np.random.default_rng(1).integers(2, 15, 300))
    for keys in ({}, {"exposure": "most"}):
        assert asked_about(litters, **keys)["looks_like_ceiling"].replies[0].changes["out_of"] == "most"
    assert not asked_about(litters, out_of="most")
    assert asked_about({**days, "y": days_of(10)["y"]})["looks_like_ceiling"].replies[0].changes["out_of"] == 10
    assert asked_about({**trial, "y": np.minimum(trial["y"], 6)})["top_code"].replies[-1].changes["out_of"] == 6


@pytest.mark.parametrize("out_of", [30, "most"])
@pytest.mark.parametrize("kind", ["counts", "two_groups", "study", "repeated"])
def test_every_page_of_every_kind_takes_a_ceiling(kind, out_of):
    data = days_of(30 if out_of == 30 else np.random.default_rng(1).integers(5, 31, 120), 120)
    keys = {
        "counts": {"outcome": "y", "predictors": ["arm:age"], "extra_checks": ["cross_validation"], "subgroup": "age"},
        "two_groups": {"outcome": "y"},
        "study": {"outcomes": [{"outcome": "y"}]},
        "repeated": {"outcome": "y", "subject": "id", "time": "visit", "models": ["gee_poisson"]},
    }[kind]
    data |= {"id": np.arange(120) // 2, "visit": np.arange(120) % 2}
    spec = parse_spec({"kind": kind, "group": "arm", "out_of": out_of, **keys})
    result = run_analysis(dataset_from(data), spec, Job(), as_written=True)
    assert list(walk(result.section(""), Job())) and result.all_values(Job()) and "d$most" in result.script(Job())
    methods = " ".join(result.manuscript(Job()).supplement.methods)
    assert "out of a maximum of" in methods and "logistic regression of each count" in methods


def test_missed_visits_are_allowed_for_under_a_ceiling(results):
    data = days_of(30, 200) | {"id": np.arange(200) // 2, "visit": np.arange(200) % 2}
    data["arm"] = np.repeat(data["arm"][::2], 2)
    data["y"] = np.where(np.arange(200) % 6 == 1, np.nan, data["y"])
    keys = {"kind": "repeated", "group": "arm", "subject": "id", "time": "visit", "models": ["gee_poisson"]}
    bounded, plain = (results(data, baseline_visits=[], **keys, **more)["headline"] for more in ({"out_of": 30}, {}))
    assert (bounded["ratio"], bounded["p"]) == pytest.approx((plain["ratio"], plain["p"]))


@pytest.mark.parametrize("kind", [{}, {"kind": "repeated", "subject": "pair", "models": ["mixed_binomial"]}])
def test_a_predictors_ratio_is_of_means_and_not_of_odds(kind):
    columns = {**days_of(30), "pair": np.arange(300) // 2}
    data, keys = dataset_from(columns), {"outcome": "y", "out_of": 30, **kind}

    def estimates(**roles):
        result = run_analysis(data, parse_spec(keys | roles), Job(), as_written=True)
        return [estimate.limits for estimate in result.manuscript(Job()).estimates]

    treated, control = (columns["y"][columns["arm"] == arm].mean() for arm in "BA")
    assert estimates(predictors=["arm"])[0][0] == pytest.approx(treated / control)
    assert estimates(predictors=["arm", "age"])[0] == pytest.approx(estimates(group="arm", predictors=["age"])[0])
