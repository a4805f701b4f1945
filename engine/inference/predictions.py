"""What a model predicts, averaged over its sample or for one row, with errors by the delta method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.families.base import COUNT, Family, Linear, Part
from engine.fitting.design import Settings, blocks
from engine.fitting.fit import Fit
from engine.fitting.information import LOADING_NOISE
from engine.fitting.likelihood import Likelihood
from engine.inference.covariance import Covariance
from engine.inference.effects import Average
from engine.inference.estimates import Estimate, JointTest, delta_method, joint_test
from engine.jobs import Job

# Chances are differentiated numerically, so that any family will do. This step leaves about six digits.
STEP = 1e-7
# Up to this count, adding probabilities is faster than a cumulative probability.
LONGEST_SUM = 12


@dataclass(frozen=True)
class Mean:
    def of(self, family: Family, linear: Linear) -> tuple[Floats, dict[Part, Floats]]:
        """Each row's value, and its derivatives in the linear predictors."""
        log_mean = family.log_mean(linear)
        mean = np.exp(log_mean.value)
        return mean, {part: mean * slope for part, slope in log_mean.first.items()}


@dataclass(frozen=True)
class Chance:
    """The chance of at least `least` events or, with None, of a zero."""

    least: int | None = None

    def of(self, family: Family, linear: Linear) -> tuple[Floats, dict[Part, Floats]]:
        below = self._below(family, linear)
        slopes: dict[Part, Floats] = {
            part: (self._below(family, {**linear, part: at + STEP}) - below) / STEP for part, at in linear.items()
        }
        if self.least is None:
            return below, slopes
        return np.maximum(1 - below, 0), {part: -slope for part, slope in slopes.items()}

    def _below(self, family: Family, linear: Linear) -> Floats:
        least = self.least or 1
        if least > LONGEST_SUM:
            return family.cumulative(least - 1.0, linear)
        return np.exp(family.log_probability(np.arange(float(least))[:, np.newaxis], linear)).sum(axis=0)


Measure = Mean | Chance


class Prediction(NamedTuple):
    """The limits are NaN at an edge, such as a group with no events; so is `value` if the data cannot say."""

    value: float
    low: float = np.nan
    high: float = np.nan


@dataclass(frozen=True)
class Contrast:
    log_ratio: Estimate | None
    difference: Estimate | None


@dataclass(frozen=True, eq=False)
class Predictor:
    """A fit, with the covariance that its model reports."""

    fit: Fit
    covariance: Covariance

    @property
    def family(self) -> Family:
        return self.fit.family

    @property
    def likelihood(self) -> Likelihood:
        return self.fit.likelihood

    def average(self, measure: Measure, settings: Settings, job: Job) -> Average | None:
        """With `settings` in place of the observed values; None if nothing like that was observed."""
        sample, likelihood = self.likelihood.sample, self.likelihood
        if self.likelihood.confounded(settings):
            return None
        total, gradient = 0.0, np.zeros(likelihood.size)
        for block in blocks(len(sample)):
            job.check()
            bases = likelihood.bases(block, settings)
            linear = likelihood.linear(self.fit.parameters, block, bases)
            some = self._weighted(measure, linear, bases, sample.weights[block] / sample.n)
            total, gradient = total + some.value, gradient + some.gradient
        return Average(total, gradient)

    def one_row(self, settings: Settings, offset: float) -> tuple[Linear, dict[Part, Floats]]:
        """The linear predictors and bases of a row that has `settings` for every variable."""
        row = slice(0, 1)
        bases = self.likelihood.bases(row, settings)
        linear = self.likelihood.linear(self.fit.parameters, row, bases)
        linear[COUNT] += offset - self.likelihood.sample.offset[0]
        return linear, bases

    def at(self, measure: Measure, settings: Settings, offset: float) -> Average | None:
        if self.likelihood.confounded(settings):
            return None
        return self._weighted(measure, *self.one_row(settings, offset), np.ones(1))

    def _weighted(self, measure: Measure, linear: Linear, bases: dict[Part, Floats], weights: Floats) -> Average:
        values, slopes = measure.of(self.family, linear)
        gradient = np.zeros(self.likelihood.size)
        for part, slope in slopes.items():
            gradient[self.likelihood.places[part]] = bases[part] @ (weights * slope)
        return Average(float(weights @ values), gradient)

    def _estimate(self, value: float, gradient: Floats, size: float = 1.0) -> Estimate | None:
        """None if it drifts, on the scale of `size`, as the parameters run off along the flat directions."""
        if not np.isfinite(gradient).all() or self.fit.information.drift(gradient) >= LOADING_NOISE * size:
            return None
        return delta_method(value, gradient, self.covariance)

    def prediction(self, measure: Measure, average: Average | None) -> Prediction:
        """Limits are found on the log scale for a mean and the logit scale for a chance, and so stay in range."""
        is_mean = isinstance(measure, Mean)
        if average is None:
            return Prediction(np.nan)
        value = average.value
        size = max(value, self.likelihood.sample.mean) if is_mean else 1.0
        if self._estimate(value, average.gradient, size) is None:
            return Prediction(np.nan)
        if is_mean and value > 0 and (logged := self._estimate(np.log(value), average.gradient / value)):
            return Prediction(*logged.exponentiated)
        # Nearer to 0 or 1 than this, a numerical derivative is mostly rounding error.
        spread = 0 if is_mean else value * (1 - value)
        if spread > 1e-7 and (logit := self._estimate(special.logit(value), average.gradient / spread)):
            return Prediction(value, *special.expit(logit.interval).tolist())
        return Prediction(value)

    def contrast(self, measure: Measure, first: Average | None, second: Average | None) -> Contrast:
        """The first against the second. A prediction that lies at an edge has no error, and so no contrast."""
        if first is None or second is None or not self._are_regular(measure, (first, second)):
            return Contrast(None, None)
        return Contrast(
            delta_method(*_log_ratio(first, second), self.covariance),
            delta_method(first.value - second.value, first.gradient - second.gradient, self.covariance),
        )

    def all_equal(self, measure: Measure, averages: Sequence[Average | None]) -> JointTest | None:
        known = [average for average in averages if average]
        if len(known) < max(2, len(averages)) or not self._are_regular(measure, known):
            return None
        values, gradients = zip(*(_log_ratio(average, known[0]) for average in known[1:]), strict=True)
        return joint_test(np.array(values), np.array(gradients), self.covariance)

    def _are_regular(self, measure: Measure, averages: Sequence[Average]) -> bool:
        return not any(np.isnan(self.prediction(measure, average).low) for average in averages)


def _log_ratio(first: Average, second: Average) -> tuple[float, Floats]:
    return np.log(first.value / second.value), first.gradient / first.value - second.gradient / second.value
