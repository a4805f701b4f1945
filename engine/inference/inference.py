"""Averages, contrasts and tests of a fit, by the delta method, with one rule for what cannot be estimated."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from engine.arrays import Flags, Floats
from engine.families.base import Linear, Part
from engine.fitting.design import Settings
from engine.fitting.fit import Fit
from engine.fitting.information import LOADING_NOISE
from engine.fitting.variables import LogExposure
from engine.inference.covariance import Covariance
from engine.inference.estimates import Estimate, JointTest
from engine.inference.measures import Mean, Measure
from engine.inference.quantity import Quantity
from engine.jobs import Job

# An error below this share of a quantity's size is rounding error: the model or the data leave nothing to chance.
LEAST_ERROR = 1e-9
# Nearer to 0 or 1 than this, a chance's numerical derivative is mostly rounding error.
LEAST_CHANCE = 1e-7


class Prediction(NamedTuple):
    """The limits are NaN at an edge, such as a group with no events; so is `value` if the data cannot say."""

    value: float
    low: float = np.nan
    high: float = np.nan


class _Stacked(NamedTuple):
    """Several quantities, along the first axis."""

    values: Floats
    gradients: Floats
    sizes: Floats


@dataclass(frozen=True)
class Contrast:
    log_ratio: Estimate | None
    difference: Estimate | None


@dataclass(frozen=True, eq=False)
class Inference:
    """`mean` is what is averaged unless another measure is asked for."""

    fit: Fit
    covariance: Covariance
    mean: Mean = field(default_factory=Mean)

    def combination(self, gradient: Floats) -> Quantity:
        """A linear combination of the parameters, such as a coefficient."""
        return Quantity(float(gradient @ self.fit.parameters), gradient, float(gradient @ gradient) ** 0.5)

    def average(
        self, settings: Settings, job: Job, measure: Measure | None = None, among: Flags | None = None
    ) -> Quantity:
        """With `settings` in place of the observed values, at the observed other predictors and exposures."""
        sample, likelihood = self.fit.sample, self.fit.likelihood
        weights = sample.weights if among is None else sample.weights * among
        n, total = weights.sum(), self._nothing(settings)
        for rows, shares in sample.patterns.merged(weights / n):
            job.check()
            bases = likelihood.bases(rows, settings)
            linear = likelihood.linear(self.fit.parameters, rows, bases)
            total += self._weighted(measure or self.mean, linear, bases, shares)
        return total

    def one_row(self, settings: Settings, offset: float) -> tuple[Linear, dict[Part, Floats]]:
        """The linear predictors and bases of a row that has `settings` for every variable."""
        row, likelihood = slice(0, 1), self.fit.likelihood
        bases = likelihood.bases(row, {**settings, LogExposure.NAME: offset})
        return likelihood.linear(self.fit.parameters, row, bases, np.array([offset])), bases

    def at(self, settings: Settings, offset: float, measure: Measure | None = None) -> Quantity:
        return self._nothing(settings) + self._weighted(
            measure or self.mean, *self.one_row(settings, offset), np.ones(1)
        )

    def _nothing(self, settings: Settings) -> Quantity:
        """Where a sum begins: at NaN if nothing like these settings was observed."""
        likelihood = self.fit.likelihood
        return Quantity(np.nan if likelihood.confounded(settings) else 0.0, np.zeros(likelihood.size), 0.0)

    def _weighted(self, measure: Measure, linear: Linear, bases: dict[Part, Floats], weights: Floats) -> Quantity:
        values, slopes = measure.of(self.fit.family, linear)
        gradient, value = np.zeros(self.fit.likelihood.size), float(weights @ values)
        for part, slope in slopes.items():
            gradient[self.fit.likelihood.places[part]] = bases[part] @ (weights * slope)
        # A mean that has run to 0 is known although its logarithm is not, so it is judged beside a usual one.
        return Quantity(value, gradient, max(value, self.fit.sample.mean) if isinstance(measure, Mean) else 1.0)

    def determines(self, quantity: Quantity) -> bool:
        """Whether it is finite, and stays put as the parameters run off along any flat directions."""
        return bool(self._determined(self._stacked([quantity]))[0])

    def _stacked(self, quantities: Sequence[Quantity]) -> _Stacked:
        values, sizes = np.reshape([(quantity.value, quantity.size) for quantity in quantities], (-1, 2)).T
        gradients = np.reshape([quantity.gradient for quantity in quantities], (-1, self.fit.likelihood.size))
        return _Stacked(values, gradients, sizes)

    def _determined(self, stacked: _Stacked) -> Flags:
        found = np.isfinite(stacked.values) & np.isfinite(stacked.gradients).all(axis=1)
        found[found] = self.fit.information.drift(stacked.gradients[found]) <= LOADING_NOISE * stacked.sizes[found]
        return np.asarray(found)

    def errors(self, quantities: Iterable[Quantity]) -> list[float]:
        """0 unless the data determine a quantity, and can say how far it varies by chance."""
        stacked = self._stacked(list(quantities))
        errors, known = np.zeros(len(stacked.values)), self._determined(stacked)
        errors[known] = np.sqrt(np.maximum(self.covariance.variances(stacked.gradients[known]), 0))
        return list(np.where(errors > LEAST_ERROR * stacked.sizes, errors, 0).tolist())

    def estimates(self, quantities: Sequence[Quantity]) -> list[Estimate | None]:
        errors = {quantity: se for quantity, se in zip(quantities, self.errors(quantities), strict=True) if se}
        dfs = self.covariance.df_of(self._stacked(list(errors)).gradients).tolist()
        found = {
            quantity: Estimate.wald(quantity.value, se, df, self.covariance.method)
            for (quantity, se), df in zip(errors.items(), dfs, strict=True)
        }
        return [found.get(quantity) for quantity in quantities]

    def estimate(self, quantity: Quantity) -> Estimate | None:
        return self.estimates([quantity])[0]

    def test(self, quantities: Sequence[Quantity]) -> JointTest | None:
        """That they are all 0. None if one has no estimate, or with fewer clusters than quantities."""
        if not quantities or not all(self.errors(quantities)):
            return None
        values, gradients, _ = self._stacked(quantities)
        statistic, p = self.covariance.wald_test(values, gradients)
        return None if np.isnan(p) else JointTest(float(statistic), len(values), float(p))

    def test_estimable(self, gradients: Floats) -> JointTest | None:
        """Of as many combinations of these linear ones, shape (k, parameters), as have estimates."""
        if whole := self.test(list(map(self.combination, gradients))):
            return whole
        span, lost = linalg.orth(gradients.T), np.hstack([self.fit.information.flat, self.covariance.uncovered])
        _, loadings, directions = np.linalg.svd(lost.T @ span)
        return self.test(list(map(self.combination, directions[(loadings > LOADING_NOISE).sum() :] @ span.T)))

    def contrasts(self, pairs: Sequence[tuple[Quantity, Quantity]]) -> list[Contrast]:
        """The first of each pair against the second."""
        found = self.estimates(
            [both for first, second in pairs for both in (first.log() - second.log(), first - second)]
        )
        return list(map(Contrast, found[::2], found[1::2]))

    def all_equal(self, quantities: Sequence[Quantity]) -> JointTest | None:
        return self.test([quantity.log() - quantities[0].log() for quantity in quantities[1:]])

    def predictions(self, measure: Measure, quantities: Sequence[Quantity]) -> list[Prediction]:
        """Limits are found on the log scale for a mean and the logit scale for a chance, and so stay in range."""
        is_mean = isinstance(measure, Mean)
        scaled = self.estimates([quantity.log() if is_mean else quantity.logit() for quantity in quantities])

        def predicted(quantity: Quantity, estimate: Estimate | None) -> Prediction:
            value = quantity.value if self.determines(quantity) else np.nan
            if estimate is None or not (is_mean or LEAST_CHANCE < value < 1 - LEAST_CHANCE):
                return Prediction(value)
            return (
                Prediction(*estimate.exponentiated) if is_mean else Prediction(value, *special.expit(estimate.interval))
            )

        return list(map(predicted, quantities, scaled))
