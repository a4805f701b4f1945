"""Most climbs of an inflated likelihood run into one another long before they end, and only one need go on."""

import numpy as np

from engine.arrays import Flags, Floats
from engine.families.base import ZERO
from engine.families.two_part import Inflated
from engine.fitting.fit import Fit
from engine.fitting.likelihood import Likelihood

# The squared distance within which two climbs explain the zeros alike. At 0.03, one search in 600 lost a peak.
SAME_ZEROS = 0.01
# The decrement below which a climb's place is remembered, for those that come after it.
NEAR_TOP = 0.01


class Trails:
    """Parameters that run to infinity cannot be compared, so a climb's place is what it makes of each zero.

    That is the root of the chance that the zero part gave it, with the count part as in the `plain` fit.
    """

    def __init__(self, likelihood: Likelihood, family: Inflated, plain: Fit, tie: float) -> None:
        zeros = slice(likelihood.sample.zero_rows)
        self._link, self._zero_part, self._tie = family.link, likelihood.places[ZERO], tie
        self._basis, self._weights = likelihood.designs[ZERO].basis[:, zeros], likelihood.sample.weights[zeros]
        self._by_chance = np.exp(np.maximum(plain.family.log_probability(0.0, plain.linear(zeros)), -700))
        self._places, self._heights = np.empty((0, len(self._weights))), np.empty(0)

    def follow_another(self, points: Floats, values: Floats, decrements: Floats) -> Flags:
        """A stop rule: which of these climbs are where a higher one is, or has been."""
        omega = self._link.chance(points[:, self._zero_part] @ self._basis)
        here = np.sqrt(self._weights * omega / (omega + (1 - omega) * self._by_chance))
        places, heights = np.concatenate([here, self._places]), np.concatenate([values, self._heights])
        products = places @ places.T
        lengths = products.diagonal()
        is_near = lengths[:, np.newaxis] + lengths - 2 * products < SAME_ZEROS
        follows = (is_near & (heights > heights[:, np.newaxis] + self._tie)).any(axis=1)
        kept = ~follows
        kept[: len(points)] &= decrements < NEAR_TOP
        self._places, self._heights = places[kept], heights[kept]
        return follows[: len(points)]
