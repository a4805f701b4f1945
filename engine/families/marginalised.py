"""Zero inflation with the count predictor for the overall mean, zeros included (Long and colleagues 2014).

Those who could have the event then have a mean of exp(count predictor) / (1 - omega).
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.families.base import COUNT, ZERO, Counts, Derivatives, Linear
from engine.families.two_part import Inflated


@dataclass(frozen=True)
class Marginalised(Inflated):
    count_meaning = "over all, zeros included"

    @property
    def _latent(self) -> Inflated:
        return Inflated(self.base, self.link)

    def _at_risk(self, linear: Linear) -> Linear:
        return {**linear, COUNT: linear[COUNT] - self.link.log_chance(-linear[ZERO])[0]}

    def derivatives(self, counts: Counts, linear: Linear) -> Derivatives:
        value, first, second = self._latent.derivatives(counts, self._at_risk(linear))
        _, lift, curve = self.link.log_chance(-linear[ZERO])
        cross = second[COUNT, ZERO]
        for part in self.base.parts:
            second[part, ZERO] = second[part, ZERO] + lift * second[COUNT, part]
        second[ZERO, ZERO] = second[ZERO, ZERO] + lift * (cross + second[COUNT, ZERO]) - curve * first[COUNT]
        return Derivatives(value, {**first, ZERO: first[ZERO] + lift * first[COUNT]}, second)

    def log_probability(self, values: Floats | float, linear: Linear) -> Floats:
        return self._latent.log_probability(values, self._at_risk(linear))

    def log_mean(self, linear: Linear) -> Derivatives:
        return self.base.log_mean(linear)

    def variance(self, linear: Linear) -> Floats:
        return self._latent.variance(self._at_risk(linear))

    def cumulative(self, values: Floats | float, linear: Linear) -> Floats:
        return self._latent.cumulative(values, self._at_risk(linear))

    def sample(self, random: np.random.Generator, linear: Linear) -> Floats:
        return self._latent.sample(random, self._at_risk(linear))
