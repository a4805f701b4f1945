"""The assembled gradient and Hessian of every family, against finite differences."""

import numpy as np
import pytest
from scipy import stats

from engine.analyses.repeated.models import REPEATED_MODELS
from engine.data.construct import dataset_from
from engine.families.base import COUNT, DISPERSION, Counts
from engine.families.bernoulli import Bernoulli
from engine.families.links import LINKS
from engine.families.log_series import LogSeries
from engine.families.mixed import with_random_intercept
from engine.families.negative_binomial import NegativeBinomial
from engine.fitting.mixed_likelihood import likelihood_of
from engine.jobs import Job
from engine.modelling.menu import MODELS
from engine.modelling.regression import prepare_regression
from engine.modelling.spec import RegressionSpec

STEP = 1e-5


FAMILIES = [
    *dict.fromkeys(model.family(link) for model in (MODELS | REPEATED_MODELS).values() for link in LINKS.values()),
    Bernoulli(),
    LogSeries(),
    with_random_intercept(MODELS["zi_beta_binomial"].family(LINKS["logit"])),
]


def sample_for(family):
    random, n = np.random.default_rng(4), 60
    y = random.negative_binomial(2, 0.4, n) * (random.random(n) > 0.3)
    columns = {
        "y": np.minimum(y, 1) if isinstance(family, Bernoulli) else y + (not family.allows_zeros),
        "x": random.normal(size=n),
        "arm": random.choice(["a", "b", "c"], n),
        "days": random.uniform(0.5, 2, n),
        "copies": random.integers(1, 4, n),
        "person": np.arange(n) // 4,
    }
    keys = {"exposure": "days", "weights": "copies", "subject": "person", "zero_predictors": ["x"]}
    if family.has_ceiling:
        columns["most"] = y + random.integers(0, 9, n)
        keys |= {"exposure": None, "out_of": "most"}
    spec = RegressionSpec(kind="counts", predictors=("x", "arm"), **keys)
    return prepare_regression(dataset_from(columns), "y", spec, Job()).sample


def assert_derivatives_match(likelihood, tolerance=1e-6):
    point = np.random.default_rng(1).uniform(0.05, 0.3, likelihood.size)
    if DISPERSION in likelihood.places:
        point[likelihood.places[DISPERSION].start] += 1
    steps = STEP * np.eye(likelihood.size)
    _, (gradient,), (hessian,) = likelihood.evaluate(point[None], Job())
    up, down = (likelihood.evaluate(point + sign * steps, Job()) for sign in (1, -1))
    scale = tolerance * np.abs(hessian).max()
    np.testing.assert_allclose(gradient, (up[0] - down[0]) / (2 * STEP), atol=scale)
    np.testing.assert_allclose(hessian, (up[1] - down[1]) / (2 * STEP), atol=scale)
    scores = likelihood.cluster_scores(point, likelihood.sample.clusters)
    np.testing.assert_allclose(scores.sum(axis=1), gradient, atol=scale)


@pytest.mark.parametrize("family", FAMILIES, ids=repr)
def test_the_assembled_hessian_matches_finite_differences(family):
    likelihood = likelihood_of(family, sample_for(family))
    # Quadrature's own error enters a mixed model's differences.
    assert_derivatives_match(likelihood, 1e-6 if likelihood.cost == 1 else 1e-4)


@pytest.mark.parametrize(
    "key", ["nb", "nb1", "zinb", "hurdle_nb", "generalized_poisson", "com_poisson", "marginal_zinb", "zi_beta_binomial"]
)
def test_the_dispersion_can_have_a_design(key):
    family = MODELS[key].family(LINKS["logit"])
    sample = sample_for(family)
    likelihood = likelihood_of(family, sample.redesigned({DISPERSION: sample.count_design}))
    assert likelihood.places[DISPERSION] == slice(4, 8)
    assert_derivatives_match(likelihood)


def test_an_alpha_for_each_row_gives_each_row_its_own_probability():
    counts, alpha = np.array([0.0, 3, 1, 2]), np.array([0.2, 1, 3, 0.5])
    found = NegativeBinomial().derivatives(Counts(counts), {COUNT: np.zeros(4), DISPERSION: np.log(alpha)}).value
    np.testing.assert_allclose(found, stats.nbinom(1 / alpha, 1 / (1 + alpha)).logpmf(counts))
