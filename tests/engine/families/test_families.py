"""Properties that every family must have. A new model in the registry is covered by itself."""

import mpmath
import numpy as np
import pytest
from scipy import stats

from engine.families.base import CEILING, COUNT, DISPERSION, ZERO, Counts
from engine.families.gamma_ratio import gamma_ratio, gamma_ratio_by_row
from engine.families.links import LINKS
from engine.families.log_series import LogSeries
from engine.families.negative_binomial import NegativeBinomial
from engine.families.poisson import Poisson
from engine.modelling.menu import MODELS


def with_limits(family):
    yield family
    for limit in family.limits.values():
        yield from with_limits(limit)


FAMILIES = list(
    dict.fromkeys(f for m in MODELS.values() for link in LINKS.values() for f in with_limits(m.family(link)))
)
every_family = pytest.mark.parametrize("family", FAMILIES, ids=repr)
STEP = 1e-5


def linear_for(family, rows=12):
    random = np.random.default_rng(1)
    values = {COUNT: random.normal(0.8, 0.6, rows), DISPERSION: np.array([-0.7]), ZERO: random.normal(-0.5, 1, rows)}
    # Alpha is the same in every family. Below 0 it has tests of its own.
    values[DISPERSION] = np.log(np.exp(values[DISPERSION]) - family.least_alpha)
    ceiling = {CEILING: np.resize([30.0, 120, 7, 1], rows)} if family.has_ceiling else {}
    return {part: values[part] for part in family.parts} | ceiling


def slope(function, linear, part):
    up, down = ({**linear, part: linear[part] + step} for step in (STEP, -STEP))
    return (function(up) - function(down)) / (2 * STEP)


@every_family
@pytest.mark.parametrize("values", [[0, 0, 0, 0, 1, 1, 2, 3, 5, 8, 13, 21], [3, 0, 1, 0, 7, 500, 0, 2, 2, 0, 9, 1]])
def test_derivatives_match_finite_differences(family, values):
    counts = Counts(np.array(values, float) + (not family.allows_zeros))
    linear = linear_for(family)
    if family.has_ceiling:
        linear[CEILING] = np.maximum(linear[CEILING], counts.values)
    value, first, second = family.derivatives(counts, linear)
    np.testing.assert_allclose(value, family.log_probability(counts.values, linear), rtol=1e-11)
    for a in family.parts:
        np.testing.assert_allclose(
            first[a], slope(lambda at: family.derivatives(counts, at).value, linear, a), 1e-6, 1e-7
        )
        for b in family.parts:
            numeric = slope(lambda at, a=a: family.derivatives(counts, at).first[a], linear, b)
            np.testing.assert_allclose(second.get((min(a, b), max(a, b)), 0), numeric, 1e-6, 1e-7)


@every_family
def test_moments_and_cumulative_follow_from_the_probabilities(family):
    linear, values = linear_for(family), np.arange(400.0)[:, None]
    chances = np.exp(family.log_probability(values, linear))
    mean = (values * chances).sum(axis=0)
    np.testing.assert_allclose(chances.sum(axis=0), 1, atol=1e-9)
    np.testing.assert_allclose(family.mean(linear), mean, rtol=1e-8)
    np.testing.assert_allclose(family.variance(linear), ((values - mean) ** 2 * chances).sum(axis=0), rtol=1e-7)
    np.testing.assert_allclose(family.cumulative(values[:40], linear), chances.cumsum(axis=0)[:40], atol=1e-8)
    for part in family.parts:
        numeric = slope(lambda at: family.log_mean(at).value, linear, part)
        np.testing.assert_allclose(family.log_mean(linear).first.get(part, 0), numeric, atol=1e-8)


@every_family
def test_samples_follow_the_probabilities(family):
    one = linear_for(family, 1)
    many = {part: value if part is DISPERSION else np.repeat(value, 20_000) for part, value in one.items()}
    drawn, values = family.sample(np.random.default_rng(2), many), np.arange(15.0)
    observed = (drawn <= values[:, None]).mean(axis=1)
    # The Dvoretzky-Kiefer-Wolfowitz bound is passed with chance 1e-4.
    np.testing.assert_allclose(observed, family.cumulative(values[:, None], one)[:, 0], atol=0.016)


@pytest.mark.parametrize(
    ("family", "reference"),
    [
        (Poisson(), lambda mean: stats.poisson(mean)),
        (NegativeBinomial(), lambda mean: stats.nbinom(np.exp(0.7), 1 / (1 + np.exp(-0.7) * mean))),
        (LogSeries(), lambda a: stats.logser(a / (1 + a))),
    ],
)
def test_probabilities_match_scipy(family, reference):
    linear, values = linear_for(family), np.arange(1.0, 13)
    np.testing.assert_allclose(family.log_probability(values, linear), reference(np.exp(linear[COUNT])).logpmf(values))


@pytest.mark.parametrize("alpha", [1e-12, 1e-6, 0.0199, 0.0201, 1, 1e4])
@pytest.mark.parametrize("count", [0, 0.4, 1, 37, 1e6])
def test_gamma_ratio_keeps_its_digits(alpha, count):
    def exact(log_alpha):
        size = mpmath.exp(-log_alpha)
        return mpmath.loggamma(count + size) - mpmath.loggamma(size) - count * mpmath.log(size)

    with mpmath.workdps(60):
        expected = [float(mpmath.diff(exact, mpmath.log(alpha), order)) for order in range(3)]
    by_row = gamma_ratio_by_row(Counts(np.array([count], float)), np.array([alpha]))
    for found in (gamma_ratio(count, np.array([alpha])), by_row):
        np.testing.assert_allclose(found[:, 0], expected, rtol=1e-9, atol=1e-11 + 2e-15 * count)
