"""Merging rows that are alike, and leaving climbs that follow another, must change no result."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from engine.analyses.counts.spec import CountsSpec
from engine.arrays import stable_order
from engine.data.construct import dataset_from
from engine.examples import xia
from engine.families.base import COUNT, DISPERSION
from engine.families.negative_binomial import NegativeBinomial
from engine.fitting import alike, trails
from engine.fitting.block import Block
from engine.fitting.design import Design
from engine.fitting.frequencies import expected_frequencies
from engine.fitting.variables import Categorical, Numeric
from engine.inference.covariance import model_covariance
from engine.inference.inference import Inference
from engine.jobs import Job
from engine.modelling.fitted import family_of
from engine.modelling.regression import prepare_regression

SPEC = CountsSpec(outcome="y", group="arm", predictors=["age"], zero_predictors=["smoker"], exposure="weeks")


def repetitive(rows=3000):
    random = np.random.default_rng(2)
    arm, age, smoker, weeks = random.integers([2, 6, 2, 2], size=(rows, 4)).T
    mean = (weeks + 1) * np.exp(0.5 - 0.3 * arm + 0.1 * age)
    y = random.negative_binomial(2, 2 / (2 + mean)) * (random.random(rows) > 0.15 + 0.2 * smoker)
    columns = {"y": y, "arm": np.where(arm, "B", "A"), "age": age, "smoker": smoker, "weeks": weeks + 1}
    return prepare_regression(dataset_from(columns), "y", SPEC, Job())


def test_merged_rows_give_the_fit_and_predictions_of_every_row():
    regression = repetitive()
    sample, fit = regression.sample, regression.fitter.fit(NegativeBinomial(), Job())
    assert sum(len(block.weights) for block in sample.merged) < len(sample) / 3
    design = sample.count_design.columns(slice(None)).T
    peer = sm.NegativeBinomial(sample.outcome, design, offset=sample.offset).fit(disp=0, gtol=1e-9, maxiter=200)
    assert fit.loglik == pytest.approx(peer.llf, abs=1e-6)

    groups, size = regression.group.values, np.exp(-fit.linear()[DISPERSION])
    chances = stats.nbinom.pmf(np.arange(6)[:, None], size, size / (size + np.exp(fit.linear()[COUNT])))
    by_group = [chances[:, groups == group].sum(axis=1) for group in (0, 1)]
    np.testing.assert_allclose(expected_frequencies(fit, 5, groups, Job()), by_group, rtol=1e-10)

    # Who is averaged over need not follow from the predictors.
    among, design[:, 1] = sample.outcome > 2, 1
    average = Inference(fit, model_covariance(fit, "likelihood")).average({"arm": 1}, Job(), among=among)
    assert average.value == pytest.approx(np.exp(design @ peer.params[:-1] + sample.offset)[among].mean(), rel=1e-6)


@pytest.mark.parametrize("key", ["poisson", "zip", "zinb", "hurdle_nb"])
def test_merging_changes_no_estimate_or_error(key, monkeypatch):
    merged = repetitive().fitter.fit(family_of(key, SPEC), Job())
    monkeypatch.setattr(alike, "WORTH_MERGING", 0)
    whole = repetitive().fitter.fit(family_of(key, SPEC), Job())
    assert sum(len(block.weights) for block in whole.sample.merged) == len(whole.sample)
    np.testing.assert_allclose(merged.parameters, whole.parameters, atol=1e-9)
    np.testing.assert_allclose(merged.covariance, whole.covariance, atol=1e-11)


def test_leaving_climbs_that_follow_another_loses_no_peak(monkeypatch):
    def fits():
        tables = (xia.simulate_trial("nb", 200, np.random.default_rng(seed)) for seed in range(12))
        fitters = (prepare_regression(table, "episodes", xia.SPEC, Job()).fitter for table in tables)
        return [fitter.fit(family_of("zinb", xia.SPEC), Job()) for fitter in fitters]

    quick = fits()
    monkeypatch.setattr(trails, "SAME_ZEROS", -1)
    thorough = fits()
    assert [fit.loglik for fit in quick] == pytest.approx([fit.loglik for fit in thorough], abs=1e-5)
    assert sum(fit.record.passes for fit in quick) < 0.8 * sum(fit.record.passes for fit in thorough)


@pytest.mark.parametrize("values", [[3, 0, 3, 1, 0], [65536, 1, 0, 65537, 1], [0.5, 0.25, 0, 0.5], [1e12, -1, 2]])
def test_counts_are_sorted_stably_whatever_their_size(values):
    assert stable_order(np.array(values, float)).tolist() == sorted(range(len(values)), key=values.__getitem__)


@pytest.mark.parametrize(("levels", "points", "sign"), [(40, 1, -1), (40, 1, 1), (40, 3, -1), (4, 3, -1), (4, 1, -1)])
@pytest.mark.parametrize("is_whole", [True, False])
def test_every_way_to_a_blocks_products_gives_the_same(levels, points, sign, is_whole):
    random, rows = np.random.default_rng(0), 200
    site = Categorical("site", "", np.arange(rows) % levels, tuple(map(str, range(levels))))
    weights, values = random.uniform(1, 3, rows), sign * random.uniform(-0.2, 1, (points, rows))
    design = Design(((site,),), weights, Job())
    other = Design(((Numeric("age", "", random.random(rows)),),), weights, Job())
    block = Block(slice(None), weights, np.ones(rows), np.zeros(rows), is_whole)
    for right in (design, other):
        expected = np.einsum("kn,an,bn->kab", values * weights, design.basis, right.basis)
        np.testing.assert_allclose(block.products(values, design, right), expected, atol=1e-10)
