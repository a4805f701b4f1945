"""Families with a zero part: with chance omega = F(z) the count is 0, and otherwise it comes from `base`."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from engine.arrays import Floats
from engine.families.base import ZERO, Boundary, Counts, Derivatives, Family, Linear, Part
from engine.families.links import Link


@dataclass(frozen=True)
class TwoPart(Family):
    base: Family
    link: Link

    # What each part describes, in the analyst's terms.
    zero_meaning: ClassVar[str]
    count_meaning: ClassVar[str]

    @property
    def parts(self) -> tuple[Part, ...]:
        return (*self.base.parts, ZERO)

    @property
    def limits(self) -> dict[Boundary, Family]:
        return {edge: replace(self, base=base) for edge, base in self.base.limits.items()}

    @property
    def allows_fractions(self) -> bool:
        return self.base.allows_fractions

    @property
    def has_ceiling(self) -> bool:
        return self.base.has_ceiling

    def log_probability(self, values: Floats | float, linear: Linear) -> Floats:
        from_base = self.link.log_chance(-linear[ZERO])[0] + self.base.log_probability(values, linear)
        is_zero = np.asarray(values) == 0
        if not is_zero.any():
            return from_base
        return np.logaddexp(from_base, self.link.log_chance(linear[ZERO])[0], out=from_base, where=is_zero)

    def log_mean(self, linear: Linear) -> Derivatives:
        base = self.base.log_mean(linear)
        log_rest, slope, _ = self.link.log_chance(-linear[ZERO])
        return Derivatives(base.value + log_rest, {**base.first, ZERO: -slope}, {})

    def variance(self, linear: Linear) -> Floats:
        omega = self.link.chance(linear[ZERO])
        return (1 - omega) * (self.base.variance(linear) + omega * self.base.mean(linear) ** 2)

    def cumulative(self, values: Floats | float, linear: Linear) -> Floats:
        omega = self.link.chance(linear[ZERO])
        return omega + (1 - omega) * self.base.cumulative(values, linear)

    def sample(self, random: np.random.Generator, linear: Linear) -> Floats:
        drawn = self.base.sample(random, linear)
        return np.where(random.random(drawn.shape) < self.link.chance(linear[ZERO]), 0.0, drawn)

    def starting_log_alpha(self, excess: float, typical_mean: float) -> float:
        return self.base.starting_log_alpha(excess, typical_mean)


@dataclass(frozen=True)
class Inflated(TwoPart):
    """`base` gives zeros too, so a zero may come from either part (Xia 2012, equations 3 and 5)."""

    zero_meaning = "being an always-zero"
    count_meaning = "among those who could have the event"

    @property
    def limits(self) -> dict[Boundary, Family]:
        return {**super().limits, Boundary.NO_EXCESS_ZEROS: self.base}

    def derivatives(self, counts: Counts, linear: Linear) -> Derivatives:
        value, first, second = self.base.derivatives(counts, linear)
        z = linear[ZERO] if linear[ZERO].shape == value.shape else linear[ZERO] + np.zeros(value.shape[-1])
        log_rest, slope, curve = self.link.log_chance(-z)
        value += log_rest
        # Quadrature nodes share their row's zero part, which is therefore worked out before it is spread over them.
        if z.shape != value.shape:
            slope, curve = np.broadcast_to(slope, value.shape), np.broadcast_to(curve, value.shape).copy()
        first[ZERO], second[ZERO, ZERO] = -slope, curve

        # So far every row is explained by the base. A zero mixes that with the zero part: for log(e^A + e^B) with
        # weights a and b, the gradient is a A' + b B' and the Hessian a A'' + b B'' + a b (B' - A')(B' - A').
        zeros = (..., counts.zeros)
        log_omega, omega_slope, omega_curve = self.link.log_chance(z[zeros])
        from_base = value[zeros]
        gap = log_omega - from_base
        lesser = np.exp(-np.abs(gap))
        total = np.maximum(log_omega, from_base) + np.log1p(lesser)
        base_weight, omega_weight = np.exp(from_base - total), np.exp(log_omega - total)
        value[zeros] = total

        contrast = {part: slopes[zeros] for part, slopes in first.items()}
        contrast[ZERO] = contrast[ZERO] - omega_slope
        both = base_weight * omega_weight
        for a in contrast:
            weighted = both * contrast[a]
            for b in contrast:
                if a <= b and (a, b) in second:
                    second[a, b][zeros] = base_weight * second[a, b][zeros] + weighted * contrast[b]
                elif a < b:
                    second[a, b] = np.zeros(value.shape)
                    second[a, b][zeros] = weighted * contrast[b]
        second[ZERO, ZERO][zeros] += omega_weight * omega_curve
        for slopes in first.values():
            slopes[zeros] *= base_weight
        first[ZERO][zeros] += omega_weight * omega_slope
        return Derivatives(value, first, second)


@dataclass(frozen=True)
class Hurdle(TwoPart):
    """`base` gives no zeros, so the zero part explains them all."""

    zero_meaning = "having a zero"
    count_meaning = "among those with at least one event"

    def derivatives(self, counts: Counts, linear: Linear) -> Derivatives:
        value, first, second = self.base.derivatives(counts, linear)
        for values in (value, *first.values(), *second.values()):
            values[..., counts.zeros] = 0
        sign = np.where(counts.values == 0, 1.0, -1.0)
        log_chance, slope, curve = self.link.log_chance(np.broadcast_to(sign * linear[ZERO], value.shape))
        return Derivatives(value + log_chance, {**first, ZERO: sign * slope}, {**second, (ZERO, ZERO): curve})
