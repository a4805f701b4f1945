"""The beta-binomial: each row's share is drawn from a beta distribution with shapes p/alpha and (1 - p)/alpha.

Var = N p (1 - p) (1 + (N - 1) alpha / (1 + alpha)). With A as in `gamma_ratio`, log P(y) is the binomial's plus
A(y, alpha/p) + A(N - y, alpha/(1 - p)) - A(N, alpha), which keeps its digits as alpha falls to 0.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, expit, log_expit

from engine.arrays import Floats
from engine.families.base import CEILING, COUNT, DISPERSION, Boundary, Counts, Derivatives, Family, Linear, Part
from engine.families.binomial import Binomial, binomial_log_chance, shares
from engine.families.gamma_ratio import gamma_ratio, gamma_ratio_alone

# A cumulative probability adds up at most this many counts. Beyond, an integral costs less.
LONGEST_SUM = 150
_STEPS = np.arange(-36, 37) * 0.11


@dataclass(frozen=True)
class BetaBinomial(Binomial):
    @property
    def parts(self) -> tuple[Part, ...]:
        return (COUNT, DISPERSION)

    @property
    def limits(self) -> dict[Boundary, Family]:
        return {Boundary.NO_OVERDISPERSION: Binomial()}

    def derivatives(self, counts: Counts, linear: Linear) -> Derivatives:
        value, first, second = super().derivatives(counts, linear)
        (p, q), alpha, most = shares(linear), np.exp(linear[DISPERSION]), linear[CEILING]
        hit, miss = gamma_ratio(counts.values, alpha / p), gamma_ratio(most - counts.values, alpha / q)
        both = gamma_ratio(most, alpha)
        return Derivatives(
            value + hit[0] + miss[0] - both[0],
            {COUNT: first[COUNT] - q * hit[1] + p * miss[1], DISPERSION: hit[1] + miss[1] - both[1]},
            {
                (COUNT, COUNT): second[COUNT, COUNT] + q * q * hit[2] + p * p * miss[2] + p * q * (hit[1] + miss[1]),
                (COUNT, DISPERSION): p * miss[2] - q * hit[2],
                (DISPERSION, DISPERSION): hit[2] + miss[2] - both[2],
            },
        )

    def log_probability(self, values: Floats | float, linear: Linear) -> Floats:
        (a, b), most = _shapes(linear), linear[CEILING]
        wider = gamma_ratio_alone(values, a) + gamma_ratio_alone(np.maximum(most - values, 0), b)
        return binomial_log_chance(values, linear) + wider - gamma_ratio_alone(most, a + b)

    def variance(self, linear: Linear) -> Floats:
        return super().variance(linear) * (1 + (linear[CEILING] - 1) * expit(linear[DISPERSION]))

    def cumulative(self, values: Floats | float, linear: Linear) -> Floats:
        (a, b), most = _shapes(linear), linear[CEILING]
        below = np.minimum(values, most - 1)
        if below.max(initial=0) > LONGEST_SUM:
            total = _integrated(*np.broadcast_arrays(below + 1, most - below, a, b))
        else:
            log_chance = self.log_probability(0.0, linear)
            total = np.exp(log_chance) * np.ones(below.shape)
            for count in range(1, int(below.max(initial=0)) + 1):
                left = np.maximum(most - count, 0)
                log_chance = log_chance + np.log((left + 1) * (count - 1 + a) / (count * (left + b)))
                total += np.exp(np.minimum(log_chance, 0)) * (count <= below)
        return np.where(values < most, np.clip(total, 0, 1), 1.0)

    def sample(self, random: np.random.Generator, linear: Linear) -> Floats:
        return random.binomial(linear[CEILING].astype(np.int64), random.beta(*_shapes(linear))).astype(float)

    def starting_log_alpha(self, excess: float, typical_mean: float) -> float:
        return float(np.log(min(excess, 1.0)))


def _shapes(linear: Linear) -> tuple[Floats, Floats]:
    (p, q), size = shares(linear), np.exp(-linear[DISPERSION])
    return p * size, q * size


def _integrated(c: Floats, d: Floats, a: Floats, b: Floats) -> Floats:
    """P(Y <= y) is the chance that a Beta(a, b) lies below a Beta(c, d) with c = y + 1 and d = N - y.

    The wider one's distribution function is averaged over the narrower, by the trapezoid rule on the logit scale.
    """
    swapped = 1 / a + 1 / b < 1 / c + 1 / d
    a, b, c, d = np.where(swapped, [c, d, a, b], [a, b, c, d])
    mode, width, total, mass = np.log(c / d), np.sqrt(1 / c + 1 / d), np.zeros(a.shape), np.zeros(a.shape)
    for step in _STEPS:
        logit = mode + width * np.sinh(step)
        fall = c * (log_expit(logit) - log_expit(mode)) + d * (log_expit(-logit) - log_expit(-mode))
        weight = np.exp(fall) * np.cosh(step)
        # A share near 1 has lost the digits that its complement keeps.
        high = logit > 0
        tail = betainc(np.where(high, b, a), np.where(high, a, b), expit(-np.abs(logit)))
        total += weight * np.where(high, 1 - tail, tail)
        mass += weight
    return np.where(swapped, 1 - total / mass, total / mass)
