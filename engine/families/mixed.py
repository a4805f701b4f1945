"""A family whose count predictor has a normal random intercept, sigma z, seen with that intercept averaged out.

This is the distribution of one row taken alone, which is what frequencies, means and predictions need. The likelihood
of a subject's rows together is in `fitting.mixed_likelihood`. A zero part does not depend on z, so it wraps this family
like any other. The SUBJECT predictor is sigma itself, whose sign means nothing.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np

from engine.arrays import Floats
from engine.families.base import (
    CEILING,
    COUNT,
    SUBJECT,
    Boundary,
    Counts,
    Derivatives,
    Distribution,
    Family,
    Linear,
    Part,
)
from engine.families.two_part import TwoPart

# Averages use the trapezoid rule, whose error falls exponentially, on z within this many SDs.
REACH = 6.5
# The longest steps that keep it within about 1e-7: in z for the normal curve, and in log mean for exp(-mean).
LONGEST_STEP, LONGEST_LOG_STEP = 0.8, 0.55
# Beyond this many even steps, nodes crowd round each row's own count instead, this far apart in asinh.
MOST_EVEN_NODES, CROWDED_STEP = 120, 0.11
# A table's grid of count predictors, as a share of the distance over which a probability changes.
TABLE_STEP = 0.12
LOWEST_LOG = -700.0

Function = Callable[[Floats | float, Linear], Floats]


@dataclass(frozen=True)
class Mixed(Family):
    base: Family

    @property
    def parts(self) -> tuple[Part, ...]:
        return (*self.base.parts, SUBJECT)

    @property
    def limits(self) -> dict[Boundary, Family]:
        return {
            **{edge: Mixed(base) for edge, base in self.base.limits.items()},
            Boundary.NO_SUBJECT_VARIANCE: self.base,
        }

    @property
    def allows_zeros(self) -> bool:
        return self.base.allows_zeros

    @property
    def allows_fractions(self) -> bool:
        return self.base.allows_fractions

    @property
    def has_ceiling(self) -> bool:
        return self.base.has_ceiling

    def derivatives(self, counts: Counts, linear: Linear) -> Derivatives:
        if not self._only_count_varies(linear):
            return self._derivatives(counts, linear)
        # Simulated data repeat each row many times, with few different counts.
        distinct, at = np.unique(linear[COUNT] + 1j * counts.values, return_inverse=True)
        value, first, second = self._derivatives(Counts(distinct.imag), {**linear, COUNT: distinct.real})
        return Derivatives(value[at], {a: first[a][at] for a in first}, {pair: second[pair][at] for pair in second})

    def _derivatives(self, counts: Counts, linear: Linear) -> Derivatives:
        pairs = list(combinations_with_replacement(self.parts, 2))
        sums = np.zeros((1 + len(self.parts) + len(pairs), *linear[COUNT].shape))
        for z, weight in self._nodes(counts.values, linear):
            value, first, second = with_subject(self.base.derivatives(counts, _given(linear, z)), z)
            chance = weight * np.exp(np.maximum(value, LOWEST_LOG))
            curves = (chance * second.get((a, b), 0) + chance * first[a] * first[b] for a, b in pairs)
            sums += np.where(value > LOWEST_LOG, [chance, *(chance * first[part] for part in self.parts), *curves], 0)
        total = np.maximum(sums[0], np.exp(LOWEST_LOG))
        first = dict(zip(self.parts, sums[1:] / total, strict=False))
        moments = zip(pairs, sums[-len(pairs) :] / total, strict=True)
        return Derivatives(np.log(total), first, {(a, b): moment - first[a] * first[b] for (a, b), moment in moments})

    def log_probability(self, values: Floats | float, linear: Linear) -> Floats:
        def exactly(values: Floats | float, linear: Linear) -> Floats:
            chance = self._average(lambda *at: np.exp(self.base.log_probability(*at)), values, linear)
            return np.log(np.maximum(chance, np.exp(LOWEST_LOG)))

        return np.minimum(self._tabulated(exactly, values, linear), 0)

    def cumulative(self, values: Floats | float, linear: Linear) -> Floats:
        return np.clip(self._tabulated(lambda *at: self._average(self.base.cumulative, *at), values, linear), 0, 1)

    def log_mean(self, linear: Linear) -> Derivatives:
        sigma = linear[SUBJECT]
        if isinstance(self.base, Distribution):
            value, first, _ = self.base.log_mean(linear)
            return Derivatives(value + sigma**2 / 2, {**first, SUBJECT: sigma * first[COUNT]}, {})
        sums = np.zeros((1 + len(self.parts), *linear[COUNT].shape))
        for z, weight in _moment_nodes(sigma, 1):
            value, first, _ = self.base.log_mean(_given(linear, z))
            slopes = (first.get(part, np.zeros_like(value)) for part in self.base.parts)
            sums += weight * np.exp(value) * [np.ones_like(value), *slopes, z * first[COUNT]]
        return Derivatives(np.log(sums[0]), dict(zip(self.parts, sums[1:] / sums[0], strict=True)), {})

    def variance(self, linear: Linear) -> Floats:
        square = np.zeros(linear[COUNT].shape)
        for z, weight in _moment_nodes(linear[SUBJECT], 2):
            given = _given(linear, z)
            square += weight * (self.base.variance(given) + self.base.mean(given) ** 2)
        return np.maximum(square - self.mean(linear) ** 2, 0)

    def sample(self, random: np.random.Generator, linear: Linear) -> Floats:
        """Each row is drawn as if from a subject of its own."""
        return self.base.sample(random, _given(linear, random.standard_normal(linear[COUNT].shape)))

    def starting_log_alpha(self, excess: float, typical_mean: float) -> float:
        return self.base.starting_log_alpha(excess, typical_mean)

    def _average(self, function: Function, values: Floats | float, linear: Linear) -> Floats:
        return np.asarray(
            sum(weight * function(values, _given(linear, z)) for z, weight in self._nodes(values, linear))
        )

    def _widths(self, values: Floats | float, linear: Linear) -> Floats:
        """How far the log mean must move to change the chance of each value much."""
        there = {**linear, COUNT: np.broadcast_arrays(_level(np.atleast_1d(values), linear), linear[SUBJECT])[0]}
        rise = self.base.mean(there) * (self.base.log_mean(there).first[COUNT] if self.has_ceiling else 1)
        return np.minimum(np.sqrt(self.base.variance(there)) / rise, LONGEST_LOG_STEP)

    def _nodes(self, values: Floats | float, linear: Linear) -> Iterator[tuple[Floats, Floats]]:
        """Values of z, with their weights, that resolve both the normal curve and the chance of `values`."""
        sigma = np.where(np.abs(linear[SUBJECT]) > 1e-9, linear[SUBJECT], 1e-9)
        widths = np.minimum(self._widths(values, linear) / np.abs(sigma), LONGEST_STEP)
        if 2 * REACH / widths.min() <= MOST_EVEN_NODES:
            yield from _even_nodes(REACH, float(widths.min()))
            return
        centre = np.clip((_level(values, linear) - linear[COUNT]) / sigma, -REACH, REACH)
        scale = np.minimum(4 * widths, 1)
        steps = int(np.arcsinh(2 * REACH / scale.min()) / CROWDED_STEP)
        for t in CROWDED_STEP * np.arange(-steps, steps + 1):
            z = centre + scale * np.sinh(t)
            yield z, CROWDED_STEP * scale * np.cosh(t) * _normal(z)

    def _only_count_varies(self, linear: Linear) -> bool:
        others = (linear[part] for part in (*self.parts, CEILING) if part in linear and part is not COUNT)
        return linear[COUNT].ndim == 1 and all(values.size == 1 for values in others)

    def _tabulated(self, function: Function, values: Floats | float, linear: Linear) -> Floats:
        """Where every row is asked about the same values, rows differ in one number, and a cubic in it will do."""
        if not self._only_count_varies(linear) or np.shape(values)[-1:] not in ((), (1,)):
            return function(values, linear)
        smooth_over = np.clip(np.abs(linear[SUBJECT]).item(), self._widths(values, linear).min(), 1)
        cells, t = np.divmod(linear[COUNT] / (TABLE_STEP * smooth_over), 1)
        grid = np.unique(np.unique(cells) + np.arange(-1, 3)[:, np.newaxis])
        if len(grid) >= len(cells):
            return function(values, linear)
        table, at = function(values, {**linear, COUNT: grid * TABLE_STEP * smooth_over}), np.searchsorted(grid, cells)
        outer = (t + 1) * table[..., at + 2] - (t - 2) * table[..., at - 1]
        inner = (t - 1) * table[..., at] - t * table[..., at + 1]
        return t * (t - 1) / 6 * outer + (t + 1) * (t - 2) / 2 * inner


def with_random_intercept(family: Family) -> Family:
    return replace(family, base=Mixed(family.base)) if isinstance(family, TwoPart) else Mixed(family)


def given_subject(family: Family) -> Family:
    """The family of a row once its subject's intercept is known and added to the count predictor."""
    return family.limits.get(Boundary.NO_SUBJECT_VARIANCE, family)


def with_subject(given: Derivatives, z: Floats) -> Derivatives:
    """Add the derivatives in sigma, which moves the count predictor by z."""
    value, first, second = given
    crossed = {(min(b, SUBJECT), max(b, SUBJECT)): z * curve for (a, b), curve in second.items() if a is COUNT}
    own = {(SUBJECT, SUBJECT): z * crossed[COUNT, SUBJECT]}
    return Derivatives(value, {**first, SUBJECT: z * first[COUNT]}, {**second, **crossed, **own})


def _given(linear: Linear, z: Floats) -> Linear:
    return {**linear, COUNT: linear[COUNT] + linear[SUBJECT] * z}


def _level(values: Floats | float, linear: Linear) -> Floats:
    """The count predictor at which these values are about the likeliest."""
    return np.log1p(values) - (np.log1p(np.maximum(linear[CEILING] - values, 0)) if CEILING in linear else 0)


def _normal(z: Floats) -> Floats:
    return np.exp(-z * z / 2) / np.sqrt(2 * np.pi)


def _even_nodes(reach: float, step: float) -> Iterator[tuple[Floats, Floats]]:
    half = int(reach / step) + 1
    nodes = step * np.arange(-half, half + 1)
    return zip(nodes, step * _normal(nodes), strict=True)


def _moment_nodes(sigma: Floats, power: int) -> Iterator[tuple[Floats, Floats]]:
    """A power of the mean draws its weight from around z = power * sigma."""
    largest = max(float(np.abs(sigma).max()), 1e-9)
    return _even_nodes(REACH + power * largest, min(LONGEST_STEP, LONGEST_LOG_STEP / largest))
