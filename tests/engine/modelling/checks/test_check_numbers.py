"""The numbers behind the checks, against SciPy, statsmodels and brute force."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.outliers_influence import variance_inflation_factor

from engine.analyses.counts.spec import CountsSpec
from engine.data.construct import dataset_from
from engine.families.links import Logit
from engine.families.negative_binomial import NegativeBinomial
from engine.families.poisson import Poisson
from engine.families.two_part import Inflated
from engine.jobs import Job
from engine.modelling.checks import refitting
from engine.modelling.checks.collinearity import overlaps
from engine.modelling.checks.influence import answer_without, influence_on
from engine.modelling.checks.largest import largest_count
from engine.modelling.checks.observations import USUAL_SUBSET, Observations
from engine.modelling.checks.residuals import envelope, quantile_residuals, smooth
from engine.modelling.checks.simulated import simulate_checks
from engine.modelling.headline import headline_of
from engine.modelling.regression import prepare_regression


def regression_of(columns, **keys):
    return prepare_regression(dataset_from(columns), "y", CountsSpec(**keys), Job())


def poisson_counts(n, seed=1):
    random = np.random.default_rng(seed)
    x = random.normal(size=n)
    return {"y": random.poisson(np.exp(0.3 * x)), "x": x}


def test_residuals_lie_within_each_counts_step_and_follow_the_seed(trial):
    fit = regression_of(trial, predictors=["age"]).fitter.fit(NegativeBinomial(), Job())
    size, everyone = np.exp(-fit.parameters[-1]), Observations.of(fit)
    reference = stats.nbinom(size, size / (size + fit.means()))
    residuals = quantile_residuals(everyone, 1, Job())
    position = (stats.norm.cdf(residuals) - reference.cdf(everyone.outcome - 1)) / reference.pmf(everyone.outcome)
    assert stats.kstest(position, "uniform").pvalue > 0.01 and position.min() >= 0 and position.max() <= 1
    assert np.array_equal(residuals, quantile_residuals(everyone, 1, Job()))
    assert not np.array_equal(residuals, quantile_residuals(everyone, 2, Job()))


def test_the_envelope_holds_95_percent_of_the_extremes():
    _, low, high = envelope(50)
    smallest = np.random.default_rng(0).normal(size=(8000, 50)).min(axis=1)
    assert np.mean((low[0] < smallest) & (smallest < high[0])) == pytest.approx(0.95, abs=0.01)


def test_the_smoother_follows_a_curve_in_a_skewed_predictor():
    random = np.random.default_rng(0)
    x = random.lognormal(size=3000)
    places, values, _ = smooth(x, np.tanh(np.log(x)) + random.normal(0, 0.3, 3000))
    assert values == pytest.approx(np.tanh(np.log(places)), abs=0.1)


def test_simulated_zeros_vary_as_they_do_when_the_model_is_refitted():
    columns = poisson_counts(500)
    fit = regression_of(columns, predictors=["x"]).fitter.fit(Poisson(), Job())
    design = sm.add_constant(columns["x"])
    means, random, gaps = sm.GLM(columns["y"], design, sm.families.Poisson()).fit().mu, np.random.default_rng(2), []
    for _ in range(150):
        drawn = random.poisson(means)
        gaps.append((drawn == 0).sum() - np.exp(-sm.GLM(drawn, design, sm.families.Poisson()).fit().mu).sum())
    single = Observations.of(fit)
    zeros = simulate_checks(single, 1, Job()).zeros
    assert zeros.expected == pytest.approx(np.exp(-means).sum())
    assert zeros.simulated.std() == pytest.approx(np.std(gaps), rel=0.2)
    assert simulate_checks(replace(single, bases={}), 1, Job()).zeros.simulated.std() > 1.3 * np.std(gaps)


@pytest.mark.parametrize("n", [200, 20_000])
def test_the_largest_count_has_the_exact_distribution(n):
    fit = regression_of(poisson_counts(n), predictors=["x"]).fitter.fit(Poisson(), Job())
    found = largest_count(Observations.of(fit), Job())
    at_most = np.exp(stats.poisson.logcdf(np.arange(25)[:, np.newaxis], fit.means()).sum(axis=1))
    top = int(found.observed)
    assert found.usual == tuple(np.searchsorted(at_most, [0.025, 0.975]))
    assert found.p == pytest.approx(min(1, 2 * at_most[top], 2 - 2 * at_most[top - 1]), rel=0.01)


def test_a_subset_keeps_the_frequencies_of_a_huge_weighted_table():
    regression = regression_of({"y": [0, 1, 5], "w": [6e9, 3e9, 1e9]}, weights="w")
    single = Observations.of(regression.fitter.fit(Poisson(), Job())).singly(1)
    assert np.unique(single.outcome, return_counts=True)[1] / USUAL_SUBSET == pytest.approx([0.6, 0.3, 0.1])


def test_variance_inflation_agrees_with_statsmodels():
    random = np.random.default_rng(3)
    a, b, noise = random.normal(size=(3, 200))
    columns = {"a": a, "b": 1e6 + b, "c": a + 0.2 * b + 0.2 * noise}
    sample = regression_of({"y": random.poisson(2, 200), **columns}, predictors=["a", "b", "c", "a:b"]).sample
    design = sm.add_constant(np.column_stack([a, b, columns["c"]]))
    found = {each.variable.name: each for each in overlaps(sample, Job())}
    for place, name in enumerate(columns, 1):
        assert found[name].inflation == pytest.approx(variance_inflation_factor(design, place))
    assert found["c"].partner.name == "a"


@pytest.mark.parametrize("keys", [{}, {"subject": "clinic"}])
def test_influence_foretells_the_exact_refit(trial, keys):
    keys = {"group": "arm", "predictors": ["age"], "exposure": "days", **keys}
    regression = regression_of(trial, **keys)
    headline = headline_of(regression, Job())
    influence, before = influence_on(regression, headline, Job()), headline.comparison.effects[0].log_ratio
    row = regression.sample.rows[influence.positions[0]]
    leaving = trial["clinic"] == trial["clinic"][row] if "subject" in keys else np.arange(400) == row
    design = sm.add_constant(np.column_stack([trial["arm"] == "B", trial["age"]]))
    exact = sm.GLM(trial["y"][~leaving], design[~leaving], sm.families.Poisson(), exposure=trial["days"][~leaving])
    (after,) = answer_without(
        dataset_from(trial), "y", CountsSpec(**keys), np.flatnonzero(leaving), headline.method, Job()
    ).values()
    assert after.value == pytest.approx(exact.fit().params[1])
    assert influence.moves[0] == pytest.approx((after.value - before.value) / before.se, rel=0.1)
    assert (influence.moves**2).sum() == pytest.approx(1)


def test_cross_validation_agrees_with_statsmodels_and_keeps_clusters_whole(trial):
    sample = regression_of(trial, predictors=["age"], exposure="days", subject="clinic").sample
    design, days = sm.add_constant(trial["age"][sample.rows]), np.exp(sample.offset)
    total = 0
    for held in refitting.held_out_weights(sample, 1):
        out = held > 0
        assert not set(sample.clusters[out]) & set(sample.clusters[~out])
        fit = sm.GLM(sample.outcome[~out], design[~out], sm.families.Poisson(), exposure=days[~out]).fit()
        total += stats.poisson.logpmf(sample.outcome[out], fit.predict(design[out], exposure=days[out])).sum()
    scores = refitting.cross_validate(sample, {"poisson": Poisson(), "nb": NegativeBinomial()}, 1, Job())
    assert scores["poisson"].deviance == pytest.approx(-2 * total)
    assert list(scores) == ["nb", "poisson"] and scores["poisson"].gap > 2 * scores["poisson"].se


def test_folds_share_out_the_observations_of_weighted_rows():
    sample = regression_of({"y": [0, 1, 2], "w": [53, 7, 40]}, weights="w").sample
    folds = np.array(refitting.held_out_weights(sample, 1))
    assert folds.sum(axis=0).tolist() == [53, 7, 40] and set(folds.sum(axis=1)) == {10}


def test_the_bootstrap_agrees_with_theory_where_theory_holds():
    """With an intercept alone in the zero part, the statistic is an even mixture of 0 and chi-square on 1."""
    columns = {"y": np.repeat([0, 1, 2, 3, 4, 5], [74, 100, 104, 70, 36, 16])}
    found = refitting.bootstrap_excess_zeros(regression_of(columns).fitter, Inflated(Poisson(), Logit()), 1, Job())
    assert 1 < found.statistic < 5
    assert found.p == pytest.approx(stats.chi2.sf(found.statistic, 1) / 2, abs=0.04)
