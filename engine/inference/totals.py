"""Inference for a table whose rows are the events of whole groups of people, and so are few.

Independent events in a population are Poisson, so such a table needs no other rows to judge chance variation by.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.fitting.design import Design
from engine.fitting.fit import Fit
from engine.inference.estimates import Estimate, JointTest
from engine.inference.inference import Contrast, Inference
from engine.inference.quantity import Quantity
from engine.report.precision import precision

EXACT = "exact"
# A fitted mean below this has run to 0, and its row says nothing about the fit.
_VANISHED = 1e-7


def _tail() -> float:
    return (1 - precision().level) / 2


def exact_limits(events: float) -> tuple[float, float]:
    """For a Poisson mean (Garwood 1936)."""
    low = special.gammaincinv(events, _tail()) if events else 0
    return float(low), float(special.gammaincinv(events + 1, 1 - _tail()))


def exact_log_ratio(events: float, other: float, exposure_ratio: float) -> Estimate:
    """Of two rates, from the binomial share of their events. It is infinite if one has none; both may not be 0.

    p is twice the smaller tail, so that it agrees with the interval.
    """
    share, shift = exposure_ratio / (1 + exposure_ratio), np.log(exposure_ratio)
    low = special.betaincinv(events, other + 1, _tail()) if events else 0.0
    high = special.betaincinv(events + 1, other, 1 - _tail()) if other else 1.0
    at_least = special.betainc(events, other + 1, share) if events else 1.0
    at_most = special.betainc(other, events + 1, 1 - share) if other else 1.0
    value, *limits = (special.logit([events / (events + other), low, high]) - shift).tolist()
    se = (1 / events + 1 / other) ** 0.5 if events and other else np.inf
    return Estimate(value, se, (limits[0], limits[1]), float(min(2 * min(at_least, at_most), 1)), method=EXACT)


def weighted_rate(events: Floats, weights: Floats) -> tuple[float, float, float]:
    """A weighted sum of Poisson counts, with the gamma limits of Fay and Feuer (1997)."""
    value, variance, most = float(weights @ events), float(weights**2 @ events), float(weights.max())

    def quantile(mean: float, spread: float, share: float) -> float:
        return float(special.gammaincinv(mean**2 / spread, share) * spread / mean) if mean else 0.0

    return value, quantile(value, variance, _tail()), quantile(value + most, variance + most**2, 1 - _tail())


def _pearson_residuals(fit: Fit) -> tuple[Floats, Floats]:
    """With the root of each row's weight in the fit. Both are 0 where the mean has vanished."""
    sample, means = fit.sample, fit.means()
    roots = np.sqrt(sample.weights * means) * (means > _VANISHED)
    return roots * (sample.outcome / np.maximum(means, _VANISHED) - 1), roots


def pearson_test(fit: Fit) -> JointTest | None:
    """Of a Poisson fit. None if it has a coefficient for every row."""
    residuals, roots = _pearson_residuals(fit)
    rank = np.linalg.matrix_rank(fit.sample.count_design.basis * roots)
    return JointTest.chi_square(float(residuals @ residuals), int(fit.sample.weights @ (roots > 0) - rank))


def score_test(fit: Fit, larger: Design) -> JointTest | None:
    """That a Poisson fit needs no more of the `larger` design's columns. Empty cells do it no harm."""
    residuals, roots = _pearson_residuals(fit)
    columns = (larger.basis * roots).T
    steps, _, rank, _ = np.linalg.lstsq(columns, residuals)
    df = rank - np.linalg.matrix_rank(fit.sample.count_design.basis * roots)
    return JointTest.chi_square(float(((columns @ steps) ** 2).sum()), int(df))


@dataclass(frozen=True, eq=False)
class PoissonInference(Inference):
    """By Poisson's likelihood, and exactly for the logarithm of one total of events or of the ratio of two."""

    @cached_property
    def _reach(self) -> Floats:
        """How far one more event in each row moves the parameters. The fit's own inverse is a step old."""
        basis, roots = self.fit.sample.count_design.basis, _pearson_residuals(self.fit)[1]
        return np.asarray(np.linalg.pinv((basis * roots**2) @ basis.T, 1e-12, hermitian=True) @ basis * (roots > 0))

    def _totals(self, gradient: Floats) -> list[float] | None:
        """The events above the line and any below it, if the quantity depends on the counts through these alone."""
        sample = self.fit.sample
        reach, events, totals = gradient @ self._reach, sample.outcome, []
        noise = 1e-4 / (sample.weights @ events)
        for side in (reach, -reach):
            rows = side > noise
            totals.append(float(sample.weights[rows] @ events[rows]))
            if not np.allclose(side[rows] * totals[-1], 1, 1e-4):
                return None
        return totals if totals[0] else None

    def estimates(self, quantities: Sequence[Quantity]) -> list[Estimate | None]:
        found = zip(quantities, super().estimates(quantities), strict=True)
        return [estimate and self._exactly(quantity, estimate) for quantity, estimate in found]

    def _exactly(self, quantity: Quantity, approximate: Estimate) -> Estimate:
        if (totals := self._totals(quantity.gradient)) is None:
            return approximate
        events, other = totals
        if other:
            return exact_log_ratio(events, other, events / other / np.exp(quantity.value))
        low, high = (np.log(np.divide(exact_limits(events), events)) + quantity.value).tolist()
        return replace(approximate, interval=(low, high), method=EXACT)

    def contrasts(self, pairs: Sequence[tuple[Quantity, Quantity]]) -> list[Contrast]:
        log_ratios = self.estimates([first.log() - second.log() for first, second in pairs])
        differences = super().estimates([first - second for first, second in pairs])
        return [
            Contrast(ratio, self._difference(*pair, plain) if plain and ratio and ratio.method == EXACT else plain)
            for pair, ratio, plain in zip(pairs, log_ratios, differences, strict=True)
        ]

    def _difference(self, first: Quantity, second: Quantity, plain: Estimate) -> Estimate:
        """From each rate's own limits, whose distances from it add in squares (Newcombe 1998)."""
        own, other = self.estimates([first.log(), second.log()])
        if own is None or other is None or own.method != EXACT or other.method != EXACT:
            return plain
        (a, a_low, a_high), (b, b_low, b_high) = own.exponentiated, other.exponentiated
        below, above = float(np.hypot(a - a_low, b_high - b)), float(np.hypot(a_high - a, b - b_low))
        return replace(plain, interval=(plain.value - below, plain.value + above), method=EXACT)


@dataclass(frozen=True, eq=False, kw_only=True)
class AtLeastPoisson(Inference):
    """Robust errors, except where Poisson's own give a wider interval or a larger p."""

    floor: Inference

    def estimates(self, quantities: Sequence[Quantity]) -> list[Estimate | None]:
        both = zip(super().estimates(quantities), self.floor.estimates(quantities), strict=True)
        return [max(filter(None, pair), key=lambda found: np.ptp(found.interval), default=None) for pair in both]

    def test(self, quantities: Sequence[Quantity]) -> JointTest | None:
        both = super().test(quantities), self.floor.test(quantities)
        return max(filter(None, both), key=lambda found: found.p, default=None)
