"""Batched logistic fits, Firth's fit and cross-validation, against statsmodels and general-purpose optimisers."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, special, stats

from engine.families.base import COUNT, Counts
from engine.families.bernoulli import Bernoulli
from engine.fitting.design import Design
from engine.fitting.fitter import Fitter
from engine.fitting.logistic import Tallies, firth_fit, logistic_fit
from engine.fitting.sample import Sample, Sampling
from engine.fitting.variables import Categorical, Numeric
from engine.inference.validation import cross_validate, deal_folds
from engine.jobs import Job


def plain_fit(columns, outcome):
    """The rows come back in the sample's order."""
    order, ones = np.argsort(outcome, kind="stable"), np.ones(len(outcome))
    columns, outcome = columns[:, order], outcome[order].astype(float)
    design = Design(tuple((Numeric(str(place), "", each),) for place, each in enumerate(columns)), ones, Job())
    fit = Fitter(Sample(order, outcome, 0 * ones, Sampling(ones), {COUNT: design})).fit(Bernoulli(), Job())
    return fit, sm.add_constant(columns.T), outcome


def test_bernoulli_agrees_with_scipy():
    family, linear, values = Bernoulli(), {COUNT: np.linspace(-6, 6, 4000)}, np.arange(3.0)[:, np.newaxis]
    law, outcome = stats.bernoulli(special.expit(linear[COUNT])), family.sample(np.random.default_rng(1), linear)
    np.testing.assert_allclose(family.log_probability(values, linear), law.logpmf(values))
    np.testing.assert_allclose(family.cumulative(values, linear), law.cdf(values))
    np.testing.assert_allclose([family.mean(linear), family.variance(linear)], law.stats())
    np.testing.assert_allclose(family.derivatives(Counts(outcome), linear).value, law.logpmf(outcome))
    assert outcome[2000:].mean() == pytest.approx(law.mean()[2000:].mean(), abs=0.03)


@pytest.mark.parametrize("seed", range(6))
def test_firth_maximises_the_penalised_likelihood(seed):
    random = np.random.default_rng(seed)
    columns = random.normal(size=(2, 40))
    fit, x, y = plain_fit(columns, columns[0] + seed % 2 * random.normal(size=40) > 0)
    assert fit.information.is_regular == bool(seed % 2)

    def loss(beta):
        risk = special.expit(x @ beta)
        return -(
            special.log_expit((2 * y - 1) * (x @ beta)).sum() + np.linalg.slogdet(x.T * risk * (1 - risk) @ x)[1] / 2
        )

    best = optimize.minimize(loss, np.zeros(3), method="Nelder-Mead", options={"xatol": 1e-8, "fatol": 1e-13})
    found = fit.sample.count_design.to_coefficients @ firth_fit(fit, Job()).parameters
    np.testing.assert_allclose(found, best.x, atol=2e-4)


@pytest.mark.parametrize("outlier", [300, 1e4, 1e6])
@pytest.mark.parametrize(
    ("sites", "slope", "seed"),
    [
        (22, 0.3, 7),
        (22, 0.8, 1),
        (22, 0.8, 4),
        *[(*shape, seed) for shape in ((1, 0.3), (1, 3), (3, 1)) for seed in range(1, 5)],
    ],
)
def test_firth_takes_the_higher_of_the_peaks_that_an_outlier_makes(sites, slope, seed, outlier):
    random = np.random.default_rng(seed)
    count, site = random.negative_binomial(1, 0.15, 88).astype(float), np.arange(88) % sites
    count[0] = outlier
    outcome = random.random(88) < special.expit(slope * (count - 4.5))
    order, ones = np.argsort(outcome, kind="stable"), np.ones(88)
    count, site, y = count[order], site[order], outcome[order].astype(float)
    terms = (Numeric("x", "", count),), (Categorical("site", "", site, tuple(map(str, range(sites)))),)
    design = Design(terms[: 1 + (sites > 1)], ones, Job())
    fit = firth_fit(logistic_fit(Sample(order, y, 0 * ones, Sampling(ones), {COUNT: design}), Job()), Job())
    x = np.column_stack([count, np.eye(sites)[site]])

    def loss(beta):
        log_odds = x @ beta
        risk = special.expit(log_odds)
        q, r = np.linalg.qr(x * np.sqrt(risk * special.expit(-log_odds))[:, np.newaxis])
        height = special.log_expit((2 * y - 1) * log_odds).sum() + np.log(np.abs(np.diag(r))).sum()
        return -height, -(y - risk + (q**2).sum(axis=1) * (0.5 - risk)) @ x

    starts = (np.append(start, np.full(sites, -4.5 * start)) for start in (0, 0.3, 1))
    best = min(optimize.minimize(loss, start, jac=True).fun for start in starts)
    assert loss(np.linalg.lstsq(x, fit.parameters @ design.basis)[0])[0] == pytest.approx(best, abs=1e-3)


def test_firth_fits_a_sample_in_which_everyone_is_outlying():
    fit, _, _ = plain_fit(np.array([[0.0, 1.0]]), np.array([0, 1]))
    np.testing.assert_allclose(firth_fit(fit, Job()).means(), [0.25, 0.75], 1e-4)


def test_firths_exact_derivatives_match_finite_differences():
    random = np.random.default_rng(2)
    totals = random.integers(0, 5, (1, 30)).astype(float)
    tallies, point = Tallies(random.normal(size=(3, 30)), totals // 2, totals), random.normal(size=(1, 3))
    _, gradient, hessian = tallies.penalised(point, np.zeros(1, int), Job(), exact=True)
    up, down = (tallies.penalised(point + step * np.eye(3), np.zeros(3, int), Job()) for step in (1e-5, -1e-5))
    np.testing.assert_allclose((up[0] - down[0]) / 2e-5, gradient[0], 1e-6)
    np.testing.assert_allclose((up[1] - down[1]) / 2e-5, hessian[0], 1e-6)


def test_each_weighting_gets_its_own_fit_and_verdict():
    x = np.arange(6.0)
    design, totals = Design(((Numeric("x", "x", x),),), np.ones(6), Job()), np.full((4, 6), 9.0)
    events = np.array([[1, 2, 2, 5, 7, 8], [0, 0, 1, 8, 9, 9], [0, 0, 4, 9, 9, 9], [0] * 6], float)
    tallies = Tallies(design.basis, events, totals)
    optima = tallies.maximise(Job())
    assert tallies.separated(optima).tolist() == [False, False, True, True]
    for point, cases in zip(optima.points[:2], events, strict=False):
        peer = sm.GLM(np.column_stack([cases, 9 - cases]), sm.add_constant(x), sm.families.Binomial()).fit()
        np.testing.assert_allclose(design.to_coefficients @ point, peer.params, 1e-6)


def test_cross_validation_equals_refitting_each_fold():
    random = np.random.default_rng(3)
    columns = random.integers(0, 4, (2, 300)).astype(float)
    fit, x, y = plain_fit(columns, random.random(300) < special.expit(0.6 * columns[0] - 1))
    folds = deal_folds(fit.sample.weights, 1)
    squares = concordant = pairs = 0
    for held in folds > 0:
        risk = sm.Logit(y[~held], x[~held]).fit(disp=False).predict(x[held])
        squares += ((y[held] - risk) ** 2).sum()
        concordant += stats.mannwhitneyu(risk[y[held] == 1].round(9), risk[y[held] == 0].round(9)).statistic
        pairs += y[held].sum() * (1 - y[held]).sum()
    found = cross_validate(fit, folds, False, Job())
    assert [found.brier, found.auc] == pytest.approx([squares / 300, concordant / pairs], rel=1e-6)
    assert (found.totals.sum(), found.events.sum()) == (300, y.sum()) and (np.diff(found.predicted) > 0).all()


def test_a_held_out_person_teaches_the_fit_nothing():
    outcome = np.arange(60) % 2
    alone = (np.arange(60) == 1).astype(float)[np.newaxis]
    fit, _, _ = plain_fit(alone, outcome)
    assert cross_validate(firth_fit(fit, Job()), deal_folds(np.ones(60), 1), True, Job()).predicted.max() < 0.6
