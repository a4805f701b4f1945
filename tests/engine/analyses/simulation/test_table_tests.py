"""The batched tests against the general engine, one study at a time."""

import numpy as np
import pytest
from scipy import stats

from engine.analyses.counts.spec import CountsSpec
from engine.analyses.own_data.methods import p_value
from engine.analyses.own_data.study import OwnStudy
from engine.analyses.simulation.table_tests import p_values
from engine.analyses.simulation.tables import Scenario, tabulate
from engine.analyses.simulation.truth import TrueDistribution
from engine.data.construct import dataset_from
from engine.families.links import LINKS
from engine.inference.covariance import model_covariance
from engine.inference.distribution_free import moments
from engine.inference.effects import group_effects
from engine.inference.inference import Inference
from engine.inference.permutation import permutation_tests
from engine.jobs import Job
from engine.modelling.menu import MODELS
from engine.modelling.regression import prepare_regression


def scenario(sizes, first, second=None):
    return Scenario((TrueDistribution(**first), TrueDistribution(**(second or first))), sizes)


SCENARIOS = {
    "poisson": scenario((100, 100), {"mean": 5}),
    "nb": scenario((100, 100), {"mean": 5, "variance": 70}),
    "zip": scenario((40, 60), {"mean": 5, "zero_share": 0.2}),
    "zinb": scenario((50, 50), {"mean": 5, "alpha": 0.5, "zero_share": 0.2}),
    "sparse": scenario((15, 15), {"mean": 0.32, "variance": 1.31}),
    "unequal": scenario((25, 75), {"mean": 2}, {"mean": 6, "alpha": 1, "zero_share": 0.3}),
    "large counts": scenario((30, 30), {"mean": 8000, "alpha": 0.4, "zero_share": 0.1}),
}
METHODS = (
    "headline",
    "poisson",
    "poisson_robust",
    "nb",
    "zip",
    "zip_sandwich",
    "zinb",
    "zip_by_group",
    "zinb_by_group",
    "aic",
)


def people(tables, study):
    values = tables.values if tables.values.ndim == 1 else tables.values[study]
    return [np.repeat(values, counts.astype(int)) for counts in tables.counts[study]]


def by_general_engine(first, second):
    data = dataset_from({"y": np.concatenate([first, second]), "arm": np.repeat(["A", "B"], [len(first), len(second)])})
    specs = [CountsSpec(group="arm", zero_predictors=zero) for zero in ((), None)]
    shared, by_group = (prepare_regression(data, "y", spec, Job()) for spec in specs)

    def fit(regression, key):
        return regression.fitter.fit(MODELS[key].family(LINKS["logit"]), Job())

    def wald(regression, fitted, errors="likelihood"):
        effect = group_effects(Inference(fitted, model_covariance(fitted, errors)), regression.group, Job()).effects[0]
        return effect.log_ratio.p if effect.log_ratio else np.nan

    found = {key: wald(shared, fit(shared, key), MODELS[key].errors) for key in METHODS if key in MODELS}
    found |= {f"{key}_by_group": wald(by_group, fit(by_group, key)) for key in ("zip", "zinb")}
    best = min((fit(by_group, key) for key in ("poisson", "nb", "zip", "zinb")), key=lambda each: each.aic)
    found |= {"zip_sandwich": wald(shared, fit(shared, "zip"), "sandwich"), "aic": wald(by_group, best)}
    found["headline"] = p_value("headline", OwnStudy(shared, shared.group, None), specs[0], Job())
    return [found[key] for key in METHODS]


@pytest.mark.parametrize("name", SCENARIOS)
def test_batched_fits_agree_with_the_general_engine(name):
    random = np.random.default_rng(1)
    tables = SCENARIOS[name].draw(200, random)
    batched = p_values(tables, METHODS, 0.05, random, Job())
    for study in range(0, 200, 25):
        expected = by_general_engine(*people(tables, study))
        np.testing.assert_allclose(batched[:, study], expected, rtol=2e-3, atol=1e-9)


@pytest.mark.parametrize("name", ["zinb", "large counts"])
def test_model_free_tests_agree_with_scipy_and_the_two_group_analysis(name):
    random = np.random.default_rng(2)
    tables = SCENARIOS[name].draw(3, random)
    batched = p_values(tables, ["welch", "wilcoxon", "permutation", "permutation_studentised"], 0.001, random, Job())
    for study, (welch, wilcoxon, *permuted) in enumerate(batched.T):
        first, second = people(tables, study)
        assert welch == pytest.approx(stats.ttest_ind(first, second, equal_var=False).pvalue)
        assert wilcoxon == pytest.approx(stats.mannwhitneyu(first, second, method="asymptotic").pvalue)
        values = np.broadcast_to(tables.values, tables.pooled.shape)[study]
        expected = [each.p for each in permutation_tests(values, tables.counts[study], 1, Job())]
        assert permuted == pytest.approx(expected, abs=0.025)


@pytest.mark.parametrize("name", SCENARIOS)
def test_draws_have_the_stated_mean_and_variance(name):
    tables = SCENARIOS[name].draw(4000, np.random.default_rng(3))
    groups = moments(tables.values, tables.counts)
    assert (groups.n == SCENARIOS[name].sizes).all()
    assert groups.mean.mean(axis=0) == pytest.approx([each.overall_mean for each in SCENARIOS[name].groups], rel=0.05)
    expected = [each.overall_variance for each in SCENARIOS[name].groups]
    assert groups.variance.mean(axis=0) == pytest.approx(expected, rel=0.15)


def test_a_boundary_counts_as_the_nested_model_and_an_empty_group_as_a_failure():
    tables = tabulate(np.array([[1.0, 2, 2, 3, 2], [0, 0, 0, 0, 0]]), np.array([[2.0, 3, 3, 4, 3], [1, 2, 0, 3, 1]]))
    p = dict(zip(METHODS, p_values(tables, METHODS, 0.05, np.random.default_rng(0), Job()), strict=True))
    assert p["nb"][0] == p["zip"][0] == p["zinb"][0] == p["aic"][0] == p["poisson"][0]
    assert p["zip_sandwich"][0] == p["poisson_robust"][0] != p["poisson"][0]
    assert p.pop("headline")[1] == pytest.approx(stats.fisher_exact([[0, 5], [4, 1]]).pvalue)
    assert all(np.isnan(each[1]) for each in p.values())
