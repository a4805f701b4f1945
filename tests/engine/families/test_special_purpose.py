"""Conway-Maxwell-Poisson, the marginalised and distribution-free models, and a dispersion with predictors."""

import re

import numpy as np
import pytest
from scipy import optimize, special, stats

from engine.analyses.counts.analysis import analyse
from engine.analyses.counts.checker import chosen_checker
from engine.analyses.registry import parse_spec
from engine.data.construct import dataset_from
from engine.families.base import COUNT, DISPERSION
from engine.families.conway_maxwell import ConwayMaxwellPoisson
from engine.jobs import Job


def estimates(model, part, key="estimate"):
    return np.array([row[key] for row in model["coefficients"] if row["part"] == part])


@pytest.mark.parametrize("mean", [0.001, 0.5, 4, 60, 900])
@pytest.mark.parametrize("nu", [0.001, 0.2, 1, 3, 40])
def test_conway_maxwell_has_its_mean_and_its_ratios(mean, nu):
    family, linear = ConwayMaxwellPoisson(), {COUNT: np.log([mean]), DISPERSION: -np.log([nu])}
    values = np.arange(40_000.0)
    logs = family.log_probability(values[:, None], linear)[:, 0]
    assert (np.exp(logs).sum(), values @ np.exp(logs)) == pytest.approx((1, mean), rel=1e-9)
    assert logs[2] - 2 * logs[1] + logs[0] == pytest.approx(-nu * np.log(2), abs=1e-8)
    assert family.cumulative(np.floor(mean), linear)[0] == pytest.approx(np.exp(logs[: int(mean) + 1]).sum())


@pytest.mark.parametrize("counts", [[0, 0, 1] * 60, [3, 4, 4] * 9, [0] * 40 + [1, 2, 30, 90], [1, 2, 2, 3] * 20])
def test_conway_maxwell_fits_the_most_and_the_least_regular_counts(results, counts):
    models = results({"y": counts}, models=["poisson", "com_poisson"])["models"]
    assert models["com_poisson"]["loglik"] > models["poisson"]["loglik"]
    assert estimates(models["com_poisson"], "count") == pytest.approx(np.log(np.mean(counts)), abs=1e-5)


def test_conway_maxwell_states_its_limit(results):
    assert "up to 1,000" in results({"y": [1, 2, 5000]}, models=["com_poisson"])["models"]["com_poisson"]["message"]


@pytest.mark.parametrize("key", ["zip", "zinb"])
def test_a_marginalised_coefficient_is_the_overall_ratio(results, trial, key):
    models = results(trial, group="arm", models=[key, f"marginal_{key}"])["models"]
    plain, marginal = models.values()
    assert marginal["loglik"] == pytest.approx(plain["loglik"])
    assert np.exp(estimates(marginal, "count")[1]) == pytest.approx(plain["effect"]["ratio"])
    assert estimates(marginal, "count", "se")[1] == pytest.approx(plain["effect"]["ratio_se_log"], rel=1e-5)


@pytest.mark.parametrize("keys", [{}, {"subject": "clinic"}, {"subject": "clinic", "kind": "repeated"}])
def test_the_distribution_free_zip_solves_its_two_equations_with_sandwich_errors(results, trial, keys):
    y, design = trial["y"], np.column_stack([np.ones(400), trial["age"]])

    def moments(at):
        mu, omega = np.exp(design @ at[:2]), special.expit(design @ at[2:])
        return np.column_stack([omega + (1 - omega) * np.exp(-mu), (1 - omega) * mu]), mu

    def equations(at):
        expected, mu = moments(at)
        (zero, mean), steps = expected.T, 1e-6 * np.eye(4)
        slopes = np.stack([(moments(at + step)[0] - moments(at - step)[0]) / 2e-6 for step in steps], axis=1)
        working = np.moveaxis([[zero * (1 - zero), -zero * mean], [-zero * mean, mean * (1 + mu - mean)]], -1, 0)
        gaps = np.column_stack([y == 0, y]) - expected
        return (slopes @ np.linalg.solve(working, gaps[..., None]))[..., 0]

    values = results(trial, predictors=["age"], models=["distribution_free_zip"], **keys)
    model = values["models"][values["recommended"]]
    found = np.r_[estimates(model, "count"), estimates(model, "zero")]
    rows, steps = equations(found), 1e-5 * np.eye(4)
    bread = np.linalg.inv([(equations(found + step) - equations(found - step)).sum(axis=0) / 2e-5 for step in steps])
    assert bread @ rows.sum(axis=0) == pytest.approx(0, abs=1e-6) and model["aic"] is None
    units = np.array([np.bincount(trial["clinic"], column) for column in rows.T]).T if keys else rows
    errors = np.linalg.norm(units @ bread, axis=0) * np.sqrt(len(units) / (len(units) - 1))
    assert np.r_[estimates(model, "count", "se"), estimates(model, "zero", "se")] == pytest.approx(errors, rel=1e-3)


def test_a_dispersion_for_each_group_is_that_of_the_group_alone(results, trial):
    both = results(trial, group="arm", dispersion_predictors=["arm"], models=["nb"])["models"]["nb"]
    alone = []
    for arm in "AB":
        y = trial["y"][trial["arm"] == arm]
        alone.append(
            optimize.minimize_scalar(
                lambda at, y=y: -stats.nbinom(np.exp(-at), 1 / (1 + np.exp(at) * y.mean())).logpmf(y).sum()
            )
        )
    assert both["loglik"] == pytest.approx(-alone[0].fun - alone[1].fun) and both["n_params"] == 4
    assert estimates(both, "dispersion").cumsum() == pytest.approx([fit.x for fit in alone], abs=1e-5)
    assert both["alpha"] is None


def test_a_spread_that_differs_between_groups_is_found_and_remedied():
    random = np.random.default_rng(6)
    size = np.repeat([20, 0.7], 150)
    data = dataset_from({"y": random.poisson(random.gamma(size, 8 / size)), "arm": np.repeat(["A", "B"], 150)})

    def checked(spec):
        analysis = analyse(data, spec, Job())
        return next(v for v in chosen_checker(analysis).verdicts(Job()) if v.check == "spread_groups")

    spec = parse_spec({"outcome": "y", "group": "arm", "models": ["poisson", "nb"]})
    verdict = checked(spec)
    assert verdict.level != "good" and re.search(r"1\.\d+ times the model's with arm = B, and 0\.", verdict.notice.text)
    assert checked(spec.changed(verdict.actions[0].changes)).level == "good"
