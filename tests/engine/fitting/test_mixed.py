"""Random intercepts against a dense grid, numerical derivatives and simulation."""

import numpy as np
import pytest
from scipy import optimize
from scipy.special import logsumexp, softmax

from engine.analyses.repeated.models import REPEATED_MODELS
from engine.analyses.repeated.spec import RepeatedSpec
from engine.data.construct import dataset_from
from engine.families.base import CEILING, COUNT, DISPERSION, SUBJECT, ZERO, Boundary, Counts
from engine.families.mixed import given_subject
from engine.fitting.mixed_likelihood import likelihood_of
from engine.inference.covariance import sandwich
from engine.jobs import Job
from engine.modelling.fitted import family_of
from engine.modelling.regression import prepare_regression

SPEC = RepeatedSpec(predictors=("x",), zero_predictors=(), subject="id")
MIXED = [key for key, model in REPEATED_MODELS.items() if model.has_likelihood]


def simulated(subjects=40, rows=3, level=1.0, sd=0.7, alpha=0.0, zeros=0.0):
    random = np.random.default_rng(1)
    subject = np.repeat(np.arange(subjects), random.integers(1, 2 * rows, subjects))
    x = random.normal(size=len(subject))
    mean = np.exp(level + 0.3 * x + sd * random.normal(size=subjects)[subject])
    mean = random.gamma(1 / alpha, alpha * mean) if alpha else mean
    return {"y": random.poisson(mean) * (random.random(len(x)) >= zeros), "x": x, "id": subject}


def fitted(columns, key, spec=SPEC):
    return prepare_regression(dataset_from(columns), "y", spec, Job()).fitter.fit(family_of(key, spec), Job())


def dense_loglik(fit, parameters):
    """Each subject on an even grid over wherever its posterior has any weight."""
    sample, total = fit.sample, 0.0
    for subject in range(sample.cluster_count):
        rows = np.flatnonzero(sample.clusters == subject)
        linear, z = fit.likelihood.linear(parameters, rows), np.linspace(-12, 12, 1201)
        for _ in range(3):
            given = {**linear, COUNT: linear[COUNT] + linear[SUBJECT] * z[:, np.newaxis]}
            terms = given_subject(fit.family).log_probability(sample.outcome[rows], given).sum(axis=1) - z**2 / 2
            step, weighty = z[1] - z[0], z[terms > terms.max() - 40]
            z = np.linspace(weighty[0] - step, weighty[-1] + step, 601)
        total += logsumexp(terms) + np.log(step / np.sqrt(2 * np.pi))
    return total


def two_peaked():
    """Some subjects have one large count among many zeros, which either part could explain."""
    columns = simulated(25, 12, sd=1.5, zeros=0.1)
    for subject, count in enumerate([3, 5, 7, 10, 14]):
        rows = np.flatnonzero(columns["id"] == subject)
        columns["y"][rows] = np.r_[count, np.zeros(len(rows) - 1)]
    return columns


@pytest.mark.parametrize(
    ("columns", "key"),
    [
        (simulated(level=-1, sd=3), "mixed_poisson"),
        (simulated(level=-3, sd=5, alpha=0.3), "mixed_nb"),
        (simulated(level=0, sd=3, zeros=0.3), "mixed_zip"),
        (two_peaked(), "mixed_zip"),
        (simulated(12, 150, level=0, sd=1.5, alpha=3, zeros=0.3), "mixed_zinb"),
        (simulated(level=13, zeros=0.2), "mixed_zip"),
        (simulated(sd=2, alpha=0.5, zeros=0.3), "mixed_hurdle_nb"),
    ],
)
def test_quadrature_matches_a_dense_grid_on_awkward_data(columns, key):
    fit = fitted(columns, key)
    assert SUBJECT in fit.family.parts
    assert fit.loglik == pytest.approx(dense_loglik(fit, fit.parameters), abs=2e-5)


@pytest.mark.parametrize(
    ("columns", "key"),
    [(simulated(30, level=2, alpha=0.3, zeros=0.3), "mixed_zinb"), (simulated(30, level=17), "mixed_poisson")],
)
def test_the_fit_is_the_grids_summit_and_has_its_curvature(columns, key):
    fit = fitted(columns, key)
    assert not fit.at_boundary
    root, top = np.linalg.cholesky(fit.covariance), dense_loglik(fit, fit.parameters)
    for direction in np.random.default_rng(0).normal(size=(3, len(root))):
        step = 0.1 * root @ direction / np.linalg.norm(direction)
        up, down = (dense_loglik(fit, fit.parameters + sign * step) for sign in (1, -1))
        assert abs(up - down) < 1e-3
        assert (2 * top - up - down) / 0.1**2 == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("columns", [two_peaked(), simulated(12, 150, zeros=0.3)])
def test_predicted_intercepts_are_the_moments_of_a_dense_grid(columns):
    fit, z = fitted(columns, "mixed_zip"), np.linspace(-8, 8, 2001)[:, np.newaxis]
    linear = fit.linear()
    shifts = linear[SUBJECT] * z
    by_row = given_subject(fit.family).log_probability(fit.sample.outcome, {**linear, COUNT: linear[COUNT] + shifts})
    shares = softmax(by_row @ np.eye(fit.sample.cluster_count)[fit.sample.clusters] - z**2 / 2, axis=0)
    means, found = (shares * shifts).sum(axis=0), fit.likelihood.by_subject(fit.parameters, Job())
    assert found.means == pytest.approx(means, abs=1e-5)
    assert found.deviations == pytest.approx(np.sqrt((shares * (shifts - means) ** 2).sum(axis=0)), abs=1e-5)


def test_a_known_truth_is_recovered_and_the_sandwich_agrees():
    fit = fitted(simulated(700, level=1.5, alpha=0.4, zeros=0.25), "mixed_zinb")
    linear = fit.linear()
    assert abs(linear[SUBJECT][0]) == pytest.approx(0.7, abs=0.08)
    assert np.exp(linear[DISPERSION][0]) == pytest.approx(0.4, abs=0.08)
    assert fit.family.link.chance(linear[ZERO][0]) == pytest.approx(0.25, abs=0.04)
    assert np.diag(sandwich(fit).matrix) == pytest.approx(np.diag(fit.covariance), rel=0.25)


@pytest.mark.parametrize("seed", [3, 5, 14, 29])
def test_a_weak_zero_part_keeps_the_peak_that_a_climb_from_the_truth_finds(seed):
    random, subject = np.random.default_rng(seed), np.repeat(np.arange(60), 3)
    x, w = random.normal(size=(2, 180))
    mean = np.exp(1 + 0.3 * x + 0.7 * random.normal(size=60)[subject])
    columns = {"y": random.poisson(mean) * (random.random(180) >= 0.05), "x": x, "w": w, "id": subject}
    fit = fitted(columns, "mixed_zip", RepeatedSpec(predictors=("x", "w"), subject="id"))
    likelihood = likelihood_of(fit.requested, fit.sample)
    truth = np.array([1, 0.3, 0, 0.7, -3, 0, 0])
    peak = optimize.minimize(lambda point: -likelihood.evaluate(point[np.newaxis], Job())[0][0], truth)
    assert not fit.boundaries and fit.loglik > -peak.fun - 0.01


def test_subjects_that_do_not_differ_are_a_boundary():
    columns = {"y": np.tile([0, 2, 5, 1, 3], 20), "x": np.tile([0, 1, 0, 1, 1], 20), "id": np.repeat(np.arange(20), 5)}
    fit = fitted(columns, "mixed_nb")
    assert Boundary.NO_SUBJECT_VARIANCE in fit.boundaries and SUBJECT not in fit.family.parts
    assert fit.n_params == 4


@pytest.mark.parametrize("key", MIXED)
@pytest.mark.parametrize("sd", [0.05, -0.8, 2.5])
def test_a_rows_distribution_is_its_average_over_the_intercept(key, sd):
    family, values = family_of(key, SPEC), np.array([0.0, 1, 4, 30, 400])[:, np.newaxis]
    linear = {
        COUNT: np.linspace(-2, 5, 300),
        DISPERSION: np.log([0.3]),
        SUBJECT: np.array([sd]),
        ZERO: np.array([-1.0]),
        **({CEILING: np.array([2000.0])} if family.has_ceiling else {}),
    }
    few = {**linear, COUNT: linear[COUNT][::60]}
    z = np.linspace(-9, 14, 2301)[:, np.newaxis, np.newaxis]
    weights = np.exp(-z * z / 2) / np.exp(-z * z / 2).sum()
    row, given = given_subject(family), {**few, COUNT: few[COUNT] + sd * np.sign(sd) * z}
    chances = (weights * np.exp(row.log_probability(values, given))).sum(axis=0)
    assert np.exp(family.log_probability(values, few)) == pytest.approx(chances, abs=2e-6)
    assert np.exp(family.log_probability(values, linear))[:, ::60] == pytest.approx(chances, abs=2e-5)
    below = (weights * row.cumulative(values, given)).sum(axis=0)
    assert family.cumulative(values, linear)[:, ::60] == pytest.approx(below, abs=2e-5)
    mean, square = (
        (weights * each).sum(axis=0)[0] for each in (row.mean(given), row.variance(given) + row.mean(given) ** 2)
    )
    assert family.mean(few) == pytest.approx(mean, rel=1e-6)
    assert family.variance(few) == pytest.approx(square - mean**2, rel=1e-4)


@pytest.mark.parametrize("key", ["mixed_zinb", "mixed_hurdle_nb"])
def test_a_rows_derivatives_are_those_of_its_probability_and_mean(key):
    family, counts = family_of(key, SPEC), Counts(np.array([0.0, 1, 6, 25]))
    linear = {
        COUNT: np.array([1, 0.5, 2, 2.5]),
        DISPERSION: np.log([0.4]),
        SUBJECT: np.array([0.8]),
        ZERO: np.full(4, -1.0),
    }
    here = family.derivatives(counts, linear)
    assert here.value == pytest.approx(family.log_probability(counts.values, linear))
    for part in family.parts:
        up, down = ({**linear, part: linear[part] + step} for step in (1e-4, -1e-4))
        high, low = family.derivatives(counts, up), family.derivatives(counts, down)
        assert here.first[part] == pytest.approx((high.value - low.value) / 2e-4, abs=1e-4)
        for other in (other for other in family.parts if other >= part):
            slope = (high.first[other] - low.first[other]) / 2e-4
            assert here.second.get((part, other), 0) == pytest.approx(slope, abs=1e-3)
        slope = np.log(family.mean(up) / family.mean(down)) / 2e-4
        assert family.log_mean(linear).first.get(part, 0) == pytest.approx(slope, abs=1e-5)
