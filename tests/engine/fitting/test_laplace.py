"""Several random terms against dense algebra, numerical derivatives and simulation from a known truth."""

import numpy as np
import pytest
from scipy import optimize, special

from engine.analyses.repeated.models import REPEATED_MODELS
from engine.analyses.repeated.spec import RepeatedSpec
from engine.data.construct import dataset_from
from engine.families.base import COUNT, SUBJECT, ZERO, Boundary, Counts
from engine.families.mixed import given_subject
from engine.fitting import elimination
from engine.fitting.fitter import FitError
from engine.fitting.mixed_likelihood import likelihood_of
from engine.inference.covariance import model_covariance
from engine.inference.inference import Inference
from engine.inference.variance_components import variance_components
from engine.jobs import Job
from engine.modelling.fitted import family_of
from engine.modelling.regression import prepare_regression

DESIGNS = {
    "nested": {"clusters": ["wide"]},
    "crossed, densely": {"clusters": ["few"]},
    "crossed, sparsely": {"clusters": ["many"]},
    "slopes": {"slopes": ["x", "z"]},
    "all": {"clusters": ["few", "wide"], "slopes": ["x"]},
}
MIXED = [key for key, model in REPEATED_MODELS.items() if model.has_likelihood]


def simulated(subjects=60, rows=4, sds=(0.6, 0.4, 0.5), slope_sd=0.0, correlation=0.0, seed=3):
    random = np.random.default_rng(seed)
    subject = np.repeat(np.arange(subjects), rows)
    ties = {"id": subject, "wide": subject // 3, "few": random.integers(0, max(8, subjects // 25), len(subject))}
    x, own = random.normal(size=len(subject)), random.normal(size=(2, subjects))[:, subject]
    level = 1 + 0.3 * x + sds[0] * own[0] + slope_sd * x * (correlation * own[0] + np.sqrt(1 - correlation**2) * own[1])
    for name, sd in zip(("wide", "few"), sds[1:], strict=True):
        level += random.normal(0, sd, subjects)[ties[name]]
    more = {"many": random.integers(0, 50, len(x)), "z": random.normal(size=len(x)), "w": random.integers(1, 3, len(x))}
    return {"y": random.poisson(np.exp(level)), "x": x, **ties, **more}


def prepared(columns, **keys):
    spec = RepeatedSpec(**{"predictors": ["x"], "subject": "id", **keys})
    return spec, prepare_regression(dataset_from(columns), "y", spec, Job())


def fitted(columns, key="mixed_poisson", **keys):
    spec, regression = prepared(columns, **keys)
    return regression.fitter.fit(family_of(key, spec), Job())


def components(fit):
    return variance_components(Inference(fit, model_covariance(fit, "likelihood")))


def dense_laplace(fit):
    sample, random, linear = fit.sample, fit.sample.random, fit.linear()
    loadings = random.root(fit.parameters[fit.likelihood.places[SUBJECT]]).T @ random.multipliers(slice(None))
    a = np.hstack([np.eye(k.count)[k.levels] * by[:, None] for k, by in zip(random.kinds, loadings, strict=True)])

    def rows(u):
        return given_subject(fit.family).derivatives(Counts(sample.outcome), {**linear, COUNT: linear[COUNT] + a @ u})

    def hessian(u):
        return np.eye(len(u)) - (a.T * sample.weights * rows(u).second[COUNT, COUNT]) @ a

    u = optimize.root(lambda u: u - a.T @ (sample.weights * rows(u).first[COUNT]), np.zeros(a.shape[1]), jac=hessian).x
    return sample.weights @ rows(u).value - u @ u / 2 - np.linalg.slogdet(hessian(u))[1] / 2


@pytest.mark.parametrize("design", DESIGNS)
def test_sparse_elimination_gives_the_dense_value(design):
    fit = fitted(simulated(slope_sd=0.3), weights="w", **DESIGNS[design])
    assert fit.loglik == pytest.approx(dense_laplace(fit), abs=1e-5)


@pytest.mark.parametrize(
    ("design", "key"), [*((design, "mixed_zinb") for design in DESIGNS), *(("all", key) for key in MIXED)]
)
def test_derivatives_match_differences(design, key):
    columns = simulated()
    columns["y"] = np.clip(columns["y"], "truncated" in key, 20)
    spread = {"dispersion_predictors": ["z"]} if design == "nested" else {}
    keys = {"out_of": 20 if "binomial" in key else None, "weights": "w", **spread, **DESIGNS[design]}
    spec, regression = prepared(columns, **keys)
    likelihood = likelihood_of(family_of(key, spec), regression.sample)
    point, steps = np.random.default_rng(0).normal(0, 0.15, likelihood.size), 2e-5 * np.eye(likelihood.size)
    _, (gradient,), (hessian,) = likelihood.evaluate(point[np.newaxis], Job())
    above, below = (likelihood.evaluate(point + sign * steps, Job()) for sign in (1, -1))
    assert gradient == pytest.approx((above[0] - below[0]) / 4e-5, abs=1e-5 * np.abs(gradient).max())
    assert hessian == pytest.approx((above[1] - below[1]) / 4e-5, abs=1e-5 * np.abs(hessian).max())


def test_a_known_truth_is_recovered_in_the_predictors_own_units():
    columns = simulated(900, 8, slope_sd=0.3, correlation=0.5)
    found = components(fitted({**columns, "x": 10 * columns["x"]}, clusters=["wide", "few"], slopes=["x"]))
    assert [component.grouping.name for component in found] == ["id", "id", "id", "wide", "few"]
    for component, truth in zip(found, [0.6, 0.03, 0.5, 0.4, 0.5], strict=True):
        assert abs(component.value - truth) < 3 * component.se < truth / 2
        assert component.low < component.value < component.high


def test_the_order_of_the_columns_does_not_matter():
    columns = simulated()
    first = fitted(columns, "mixed_nb", clusters=["wide", "few"])
    second = fitted(columns, "mixed_nb", subject="few", clusters=["id", "wide"])
    assert first.loglik == pytest.approx(second.loglik, abs=1e-6)
    assert first.n_params == second.n_params == 6


def test_weights_are_repeated_rows():
    columns = simulated()
    repeated = {name: np.repeat(values, columns["w"]) for name, values in columns.items()}
    keys = DESIGNS["all"]
    assert fitted(columns, weights="w", **keys).loglik == pytest.approx(fitted(repeated, **keys).loglik, abs=1e-6)


def test_the_mean_of_a_row_averages_over_its_intercepts_and_its_slope():
    fit = fitted(simulated(slope_sd=0.4), clusters=["wide"], slopes=["x"])
    level, slope, correlation, wide = (component.value for component in components(fit))
    x = fit.sample.variables["x"].values
    variances = level**2 + 2 * correlation * level * slope * x + (slope * x) ** 2 + wide**2
    assert fit.means() == pytest.approx(np.exp(fit.linear()[COUNT] + variances / 2))


def test_one_variance_of_zero_is_a_boundary():
    columns = simulated()
    # Every level of "copy" has the very same counts.
    columns = {name: np.tile(values, 3) for name, values in columns.items()} | {"copy": np.repeat([1, 2, 3], 240)}
    fit = fitted(columns, clusters=["copy"])
    assert fit.boundaries == (Boundary.ONE_VARIANCE_ZERO,) and fit.information.is_regular
    assert [(c.value == 0, c.low is None) for c in components(fit)] == [(False, False), (True, True)]


def test_a_correlation_of_one_is_a_boundary():
    subject, x = np.repeat(np.arange(30), 5), np.tile(np.linspace(0, 1, 5), 30)
    y = np.rint(np.exp(3 + np.linspace(-1, 1, 30)[subject] * (1 + x)))
    fit = fitted({"y": y, "x": x, "id": subject}, slopes=["x"])
    assert fit.boundaries == (Boundary.PERFECT_CORRELATION,)
    assert components(fit)[2].value == 1


def test_a_crossing_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(elimination, "LARGEST_CORE", 30)
    with pytest.raises(FitError, match="cross in too many ways"):
        fitted(simulated(), clusters=["many"])


def two_visits_with_extra_zeros():
    """The posterior of a subject with two zeros goes flat, and the plain approximation has no peak."""
    random, subject = np.random.default_rng(3), np.repeat(np.arange(150), 2)
    x = random.normal(size=150)[subject]
    level = 1.5 + 0.3 * x + 1.1 * random.normal(size=150)[subject] + 0.4 * random.normal(size=10)[subject % 10]
    return {
        "id": subject,
        "wide": subject % 10,
        "x": x,
        "y": random.poisson(np.exp(level)) * (random.random(300) > 0.25),
    }


def test_extra_zeros_are_found_where_the_approximation_has_no_peak():
    fit = fitted(two_visits_with_extra_zeros(), "mixed_zip", clusters=["wide"])
    assert not fit.at_boundary and fit.likelihood.is_steadied(fit.parameters)
    assert special.expit(fit.linear()[ZERO]).mean() == pytest.approx(0.25, abs=0.05)
    assert components(fit)[0].value == pytest.approx(1.1, abs=0.15)


def test_the_steadied_approximation_has_the_right_derivatives():
    spec, regression = prepared(two_visits_with_extra_zeros(), clusters=["wide"])
    likelihood = likelihood_of(family_of("mixed_zinb", spec), regression.sample)
    held = np.where(regression.sample.outcome[likelihood.random.effects.order] == 0, 0.3, np.nan)
    point, steps = np.random.default_rng(0).normal(0, 0.3, likelihood.size), 2e-5 * np.eye(likelihood.size)
    (_, (gradient,), (hessian,)), above, below = (
        likelihood._evaluate(points, np.arange(len(points)), {}, held, Job())
        for points in (point[np.newaxis], point + steps, point - steps)
    )
    assert gradient == pytest.approx((above[0] - below[0]) / 4e-5, abs=1e-5 * np.abs(gradient).max())
    assert hessian == pytest.approx((above[1] - below[1]) / 4e-5, abs=1e-5 * np.abs(hessian).max())
