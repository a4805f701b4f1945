"""Any distribution with its zeros cut away: P(y) / (1 - P(0)), for y >= 1."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.families.base import COUNT, Boundary, Counts, Derivatives, Distribution, Family, Linear, Part

# Below this the count is 1 to within rounding, and P(0) / (1 - P(0)) would overflow when squared.
SMALLEST_LOG_MEAN = -250.0
# Below this chance of a positive count, 1 - cumulative has no digits left.
RAREST_POSITIVE = 1e-9
# Cumulative probabilities are slow, so sampling first redraws a zero, and then adds up the chances of small counts.
REDRAWS = 2
SMALL_COUNTS = 12


@dataclass(frozen=True)
class Truncated(Family):
    base: Distribution

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.base.parts

    @property
    def limits(self) -> dict[Boundary, Family]:
        nested = {edge: Truncated(base) for edge, base in self.base.limits.items() if isinstance(base, Distribution)}
        return {**nested, **self.base.truncated_limits}

    @property
    def allows_zeros(self) -> bool:
        return False

    @property
    def allows_fractions(self) -> bool:
        return False

    def derivatives(self, counts: Counts, linear: Linear) -> Derivatives:
        linear = _floored(linear)
        return self._conditioned(self.base.derivatives(counts, linear), linear)

    def log_mean(self, linear: Linear) -> Derivatives:
        linear = _floored(linear)
        return self._conditioned(self.base.log_mean(linear), linear)

    def _conditioned(self, whole: Derivatives, linear: Linear) -> Derivatives:
        """Subtract log(1 - P(0))."""
        zero = self.base.log_zero(linear)
        positive = -np.expm1(zero.value)
        odds = np.exp(zero.value) / positive
        pull = {part: odds * slope for part, slope in zero.first.items()}
        first: dict[Part, Floats] = {part: whole.first.get(part, 0) + pull[part] for part in pull}
        second: dict[tuple[Part, Part], Floats] = {
            (a, b): curve + odds * zero.second[a, b] + pull[a] * zero.first[b] / positive
            for (a, b), curve in whole.second.items()
        }
        return Derivatives(whole.value - np.log(positive), first, second)

    def _positive(self, linear: Linear) -> Floats:
        return -np.expm1(self.base.log_probability(0.0, _floored(linear)))

    def log_probability(self, values: Floats | float, linear: Linear) -> Floats:
        allowed = np.where(np.asarray(values) > 0, 0, -np.inf)
        return self.base.log_probability(values, _floored(linear)) - np.log(self._positive(linear)) + allowed

    def variance(self, linear: Linear) -> Floats:
        linear = _floored(linear)
        second_moment = (self.base.variance(linear) + self.base.mean(linear) ** 2) / self._positive(linear)
        return np.maximum(second_moment - self.mean(linear) ** 2, 0)

    def cumulative(self, values: Floats | float, linear: Linear) -> Floats:
        positive = self._positive(linear)
        tail = np.where(positive > RAREST_POSITIVE, (1 - self.base.cumulative(values, linear)) / positive, 0)
        return np.where(np.asarray(values) > 0, np.clip(1 - tail, 0, 1), 0)

    def sample(self, random: np.random.Generator, linear: Linear) -> Floats:
        """Draw from the whole distribution, and replace each lasting zero by inverting the cumulative probability."""
        drawn = self.base.sample(random, linear)
        flat = {part: v if v.size == 1 else np.broadcast_to(v, drawn.shape).ravel() for part, v in linear.items()}
        flat[COUNT] = np.broadcast_to(linear[COUNT], drawn.shape).ravel()

        def at(rows: Integers) -> Linear:
            return {part: v.ravel() if v.size == 1 and part is not COUNT else v[rows] for part, v in flat.items()}

        zeros = np.flatnonzero(drawn == 0)
        for _ in range(REDRAWS):
            drawn.flat[zeros] = again = self.base.sample(random, at(zeros))
            zeros = zeros[again == 0]
        chances, reached = random.random(len(zeros)), np.zeros(len(zeros))
        for count in range(1, SMALL_COUNTS + 1):
            if not len(zeros):
                return drawn
            drawn.flat[zeros] = count
            reached += np.exp(self.log_probability(float(count), at(zeros)))
            beyond = reached < chances
            zeros, chances, reached = zeros[beyond], chances[beyond], reached[beyond]
        remaining = {part: np.broadcast_to(values, zeros.shape) for part, values in at(zeros).items()}
        drawn.flat[zeros] = self._quantile(chances, remaining)
        return drawn

    def _quantile(self, chances: Floats, linear: Linear) -> Floats:
        low, high = np.zeros(len(chances)), np.full(len(chances), np.inf)
        # Double until the quantile is bracketed, then halve; 120 steps reach any count that a float holds exactly.
        for _ in range(120):
            open_rows = np.flatnonzero(high - low > 1)
            if not len(open_rows):
                break
            trial = np.minimum(2 * low[open_rows] + 1, np.floor((low[open_rows] + high[open_rows]) / 2))
            reached = self.cumulative(trial, {part: v[open_rows] for part, v in linear.items()}) >= chances[open_rows]
            high[open_rows[reached]] = trial[reached]
            low[open_rows[~reached]] = trial[~reached]
        return low + 1

    def starting_log_alpha(self, excess: float, typical_mean: float) -> float:
        return self.base.starting_log_alpha(excess, typical_mean)


def _floored(linear: Linear) -> Linear:
    return {**linear, COUNT: np.maximum(linear[COUNT], SMALLEST_LOG_MEAN)}
