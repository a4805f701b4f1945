"""Logistic fits with many sites, against statsmodels and against the fits that use the whole matrix."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit

from engine.families.base import COUNT
from engine.fitting import stratified
from engine.fitting.design import Design
from engine.fitting.logistic import firth_fit, logistic_fit
from engine.fitting.sample import Sample, Sampling
from engine.fitting.stratified import Strata
from engine.fitting.variables import Categorical, Numeric
from engine.inference.validation import cross_validate, deal_folds
from engine.jobs import Job

SITES = 24


def sample_of(people, level=0.0, covariates=("age",), most_copies=1):
    random, site = np.random.default_rng(1), np.repeat(np.arange(SITES), people)
    age = random.normal(size=len(site))
    outcome = 1.0 * (random.random(len(site)) < expit(level + 0.5 * age + random.normal(0, 0.3, SITES)[site]))
    columns = {
        "age": age,
        "beds": random.normal(size=SITES)[site],
        "spared": (1 - outcome) * (random.random(len(site)) < 0.2),
        "alone": 1.0 * (np.arange(len(site)) == 0),
    }
    order, weights = np.argsort(outcome), 1.0 * random.integers(1, most_copies + 1, len(site))
    variables = [Numeric(name, name, columns[name][order]) for name in covariates]
    variables.append(Categorical("site", "site", site[order], tuple(map(str, range(SITES)))))
    design = Design(tuple((variable,) for variable in variables), weights, Job())
    return Sample(order, outcome[order], 0 * weights, Sampling(weights), {COUNT: design})


def test_the_fit_is_that_of_statsmodels():
    sample = sample_of(30, most_copies=3)
    design = sample.count_design
    peer = sm.GLM(sample.outcome, design.columns(slice(None)).T, sm.families.Binomial(), freq_weights=sample.weights)
    found = Strata.of(sample).maximise(sample.weights, False, Job())
    np.testing.assert_allclose(design.to_coefficients @ found, peer.fit().params, atol=1e-7)


@pytest.mark.parametrize(
    "sample",
    [
        sample_of(40),
        sample_of(10),
        sample_of(10, -2),
        sample_of(10, 2, most_copies=4),
        sample_of(10, -2, ()),
        sample_of(10, -1, ("age", "beds")),
        sample_of(40, 0, ("age", "spared")),
        sample_of(10, -1, ("age", "alone")),
    ],
)
def test_every_result_is_that_of_the_whole_matrix(sample, monkeypatch):
    def results():
        plain = logistic_fit(sample, Job())
        firth, is_regular = firth_fit(plain, Job()), plain.information.is_regular
        checked = cross_validate(plain if is_regular else firth, deal_folds(sample.weights, 1), not is_regular, Job())
        figures = [plain.loglik, plain.information.flat.shape[1], firth.loglik, checked.brier, checked.auc]
        return np.concatenate([figures, plain.means(), firth.parameters, np.diag(firth.covariance)])

    assert Strata.of(sample).maximise(sample.weights, True, Job()) is not None
    quick = results()
    monkeypatch.setattr(stratified, "FEWEST_LEVELS", SITES + 1)
    np.testing.assert_allclose(quick, results(), rtol=1e-5, atol=1e-5)


def test_a_site_that_is_held_out_keeps_the_overall_risk():
    sample = sample_of(10)
    held = sample.variables["site"].values == 3
    point = Strata.of(sample).maximise(1.0 * ~held, True, Job())
    overall = logit((sample.outcome[~held].sum() + 0.5) / ((~held).sum() + 1))
    assert (point @ sample.count_design.basis[:, held]).mean() == pytest.approx(overall)
