"""What can be predicted for a row. Each gives every row's value, and its derivatives in the linear predictors."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.families.base import COUNT, Family, Linear, Part, capped_log_mean

# Chances are differentiated numerically, so that any family will do. This step leaves about six digits.
STEP = 1e-7
# Up to this count, adding probabilities is faster than a cumulative probability.
LONGEST_SUM = 12


@dataclass(frozen=True)
class Mean:
    def of(self, family: Family, linear: Linear) -> tuple[Floats, dict[Part, Floats]]:
        log_mean = family.log_mean(linear)
        mean = np.exp(log_mean.value)
        return mean, {part: mean * slope for part, slope in log_mean.first.items()}


@dataclass(frozen=True)
class UnderlyingMean(Mean):
    """Before the zeros were cut away."""

    def of(self, family: Family, linear: Linear) -> tuple[Floats, dict[Part, Floats]]:
        mean = np.exp(capped_log_mean(linear))
        return mean, {COUNT: mean}


@dataclass(frozen=True)
class LinearPredictor:
    part: Part

    def of(self, family: Family, linear: Linear) -> tuple[Floats, dict[Part, Floats]]:
        return linear[self.part], {self.part: np.ones_like(linear[self.part])}


@dataclass(frozen=True)
class Chance:
    """The chance of at least `least` events or, with None, of a zero."""

    least: int | None = None

    def of(self, family: Family, linear: Linear) -> tuple[Floats, dict[Part, Floats]]:
        below = self._below(family, linear)
        slopes: dict[Part, Floats] = {
            part: (self._below(family, {**linear, part: linear[part] + STEP}) - below) / STEP for part in family.parts
        }
        if self.least is None:
            return below, slopes
        return np.maximum(1 - below, 0), {part: -slope for part, slope in slopes.items()}

    def _below(self, family: Family, linear: Linear) -> Floats:
        least = self.least or 1
        if least > LONGEST_SUM:
            return family.cumulative(least - 1.0, linear)
        return np.exp(family.log_probability(np.arange(float(least))[:, np.newaxis], linear)).sum(axis=0)


Measure = Mean | LinearPredictor | Chance
