"""The answer's errors and degrees of freedom, against a plain transcription of their equations."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from engine.data.construct import dataset_from
from engine.families.negative_binomial import NegativeBinomial
from engine.inference.coefficients import coefficients
from engine.inference.inference import Inference
from engine.inference.leave_one_out import leave_one_out
from engine.jobs import Job
from engine.modelling.regression import prepare_regression
from engine.modelling.spec import RegressionSpec


def by_the_equations(y, x, units, contrasts):
    """The covariance of the contrasts, their degrees of freedom together, and p."""
    fit = sm.GLM(y, x, sm.families.Poisson()).fit(tol=1e-13)
    information = (x.T * fit.mu) @ x
    inverse, shifts, noises, gains = np.linalg.inv(information), [], [], []
    for unit in np.unique(units):
        own, mean, count = x[units == unit], fit.mu[units == unit], y[units == unit]
        without = np.linalg.inv(information - (own.T * mean) @ own)
        shifts.append(contrasts @ without @ own.T @ (count - mean))
        noises.append(contrasts @ inverse @ (own.T * count) @ own @ inverse @ contrasts.T)
        gains.append(contrasts @ (without - inverse) @ contrasts.T)
    total, q = sum(np.outer(shift, shift) for shift in shifts), len(contrasts)
    observed = [np.trace(np.linalg.solve(total, np.outer(d, d) - n)) for d, n in zip(shifts, noises, strict=True)]
    designed = [np.trace(np.linalg.solve(sum(gains), gain)) for gain in gains]
    most = len(y) - x.shape[1] if len(shifts) == len(y) else len(shifts) - 1
    df = max(
        q, min(most, *(2 * q * (q + 2) / 3 / (np.maximum(shares, 0) ** 2).sum() for shares in (observed, designed)))
    )
    values = contrasts @ fit.params
    return total, df, stats.f.sf(values @ np.linalg.solve(total, values) * (df - q + 1) / (q * df), q, df - q + 1)


def test_the_worked_example_of_the_manual(results):
    y = [0, 0, 1, 2, 2, 3, 5, 8, 13, 40, 0, 0, 0, 0, 1, 1, 2, 2, 3, 6]
    found = results({"y": y, "arm": ["a"] * 10 + ["b"] * 10}, group="arm", models=["poisson"])["headline"]
    figures = [found[key] for key in ("ratio", "ratio_se_log", "df", "p")]
    assert figures == pytest.approx([0.2027, 0.69124, 7.3408, 0.052595], rel=2e-5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("clusters", [None, 14, 45])
def test_single_and_joint_tests_follow_the_equations(results, seed, clusters):
    random, n = np.random.default_rng(seed), 90
    units = np.arange(n) if clusters is None else random.integers(0, clusters, n)
    arm, age = units % 3, random.normal(size=n)
    y = random.poisson(np.exp(1 + 0.4 * age + random.normal(0, 0.9, n)[units])).astype(float)
    columns = {"y": y, "arm": np.array(list("abc"))[arm], "age": age, "unit": units}
    keys = {"group": "arm", "predictors": ["age"], "models": ["poisson"], "subject": clusters and "unit"}
    found = results(columns, **keys)["headline"]
    x = np.column_stack([np.ones(n), arm == 1, arm == 2, age])
    variance, df, p = by_the_equations(y, x, units, np.eye(4)[[1]])
    assert [found["ratio_se_log"] ** 2, found["df"], found["p"]] == pytest.approx([variance.item(), df, p], rel=1e-6)
    assert found["joint"]["p"] == pytest.approx(by_the_equations(y, x, units, np.eye(4)[[1, 2]])[2], rel=1e-6)


@pytest.mark.parametrize("keys", [{}, {"subject": "clinic"}])
def test_frequencies_give_what_the_expanded_rows_give(results, trial, keys):
    few = {name: values[:60] for name, values in trial.items()} | {"copies": np.arange(60) % 3 + 1}
    expanded = {name: np.repeat(values, few["copies"]) for name, values in few.items()}
    keys = {"group": "site", "predictors": ["age"], "models": ["poisson"], **keys}
    weighted, plain = results(few, weights="copies", **keys)["headline"], results(expanded, **keys)["headline"]
    for key in ("df", "p", "difference_ci_low"):
        assert weighted[key] == pytest.approx(plain[key], rel=1e-6)
    assert weighted["joint"]["p"] == pytest.approx(plain["joint"]["p"], rel=1e-6)


def test_another_family_gets_nearly_the_errors_of_refitting_without_each_row(trial):
    y, x = trial["y"][:50], trial["age"][:50] / 10
    data = dataset_from({"y": y, "x": x})
    regression = prepare_regression(data, "y", RegressionSpec(kind="counts", predictors=("x",)), Job())
    fit = regression.fitter.fit(NegativeBinomial(), Job())
    slope = coefficients(Inference(fit, leave_one_out(fit, Job())))[1].estimate
    refits = [
        sm.NegativeBinomial(np.delete(y, row), sm.add_constant(np.delete(x, row))).fit(disp=0, gtol=1e-8).params[1]
        for row in range(50)
    ]
    assert slope.se == pytest.approx(np.linalg.norm(np.subtract(refits, slope.value)), rel=0.05)
