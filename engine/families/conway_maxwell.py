"""The Conway-Maxwell-Poisson distribution by its mean (Huang 2017): log P(y) = theta y - nu log y! - log Z.

Theta is whatever gives the mean mu. The dispersion predictor is log(1/nu) = log(1 + alpha), so that Poisson lies at 0
and the variance is roughly mu + alpha mu. Z has no closed form, and is summed over the counts that have any chance.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from engine.arrays import Floats, Integers
from engine.families.base import COUNT, DISPERSION, Counts, Derivatives, Linear
from engine.families.poisson import EitherSpread, Poisson

# The sums grow with the counts. A mean is held below ten times this while a search wanders.
LARGEST_COUNT = 1000
# Counts whose log chance is this far below the mode's are left out of the sums.
DEPTH = 32.0
# Distributions times counts in one table.
CELLS = 60_000
MOST_STEPS = 80


@dataclass(frozen=True)
class ConwayMaxwellPoisson(EitherSpread):
    @property
    def largest_count(self) -> float:
        return LARGEST_COUNT

    def derivatives(self, counts: Counts, linear: Linear) -> Derivatives:
        """With R what is left of log y! after its regression on y, the slopes in mu and nu are (y - mu)/V and -R."""
        rows = _Distributions(linear)
        theta, log_total, variance, level, slope, skew, tilt, rest_squared, rest_tilt = rows.moments()
        mean, nu, gap = rows.mean, rows.nu, counts.values - rows.mean
        rest, score = counts.log_factorials - level - slope * gap, mean * gap / variance
        return Derivatives(
            theta * counts.values - nu * counts.log_factorials - log_total,
            {COUNT: score, DISPERSION: nu * rest},
            {
                (COUNT, COUNT): score * (1 - mean / variance * skew / variance) - mean**2 / variance,
                (COUNT, DISPERSION): -nu * score * tilt / variance,
                (DISPERSION, DISPERSION): -nu * rest - nu**2 * (rest_squared + gap * rest_tilt / variance),
            },
        )

    def log_probability(self, values: Floats | float, linear: Linear) -> Floats:
        rows = _Distributions(linear)
        theta, log_total, *_ = rows.moments()
        return theta * values - rows.nu * gammaln(np.add(values, 1)) - log_total

    def log_mean(self, linear: Linear) -> Derivatives:
        return Poisson().log_mean(linear)

    def variance(self, linear: Linear) -> Floats:
        return np.asarray(_Distributions(linear).moments()[2])

    def cumulative(self, values: Floats | float, linear: Linear) -> Floats:
        rows = _Distributions(linear)
        tops, kinds = np.broadcast_arrays(values, rows.kinds)
        found = np.empty(tops.shape)
        for table, asked, own in rows.tables_for(kinds):
            places = np.clip(tops[asked] - table.counts[own, 0], -1, table.counts.shape[1] - 1).astype(int)
            found[asked] = np.where(places < 0, 0, table.below[own, places])
        return found

    def sample(self, random: np.random.Generator, linear: Linear) -> Floats:
        rows = _Distributions(linear)
        drawn = random.random(rows.kinds.shape)
        for table, asked, own in rows.tables_for(rows.kinds):
            # Lifting each distribution function by its place lets one search serve them all.
            ladder = (table.below + np.arange(len(table.below))[:, np.newaxis]).ravel()
            drawn[asked] = table.counts.ravel()[np.searchsorted(ladder, own + drawn[asked])]
        return drawn

    def starting_log_alpha(self, excess: float, typical_mean: float) -> float:
        return float(np.log1p(min(excess * typical_mean, 3)))


class _Table:
    """Some distributions, with the `chances` of their `counts`: shape (distributions, counts)."""

    def __init__(self, mean: Floats, nu: Floats, first: Floats, width: int) -> None:
        self.counts = first[:, np.newaxis] + np.arange(width)
        self.log_factorials = gammaln(np.arange(self.counts.max() + 1) + 1)[self.counts.astype(int)]
        self.gaps, fall = self.counts - mean[:, np.newaxis], nu[:, np.newaxis] * self.log_factorials
        # The geometric distribution, at nu = 0, bounds theta below. The start is exact there and for Poisson.
        low, high = np.log(mean / (1 + mean)), nu * np.log(mean + 2) + DEPTH
        theta = low + nu * np.log1p(mean)
        for _ in range(MOST_STEPS):
            terms = theta[:, np.newaxis] * self.counts - fall
            top = terms.max(axis=1)
            chances = np.exp(terms - top[:, np.newaxis])
            total = chances.sum(axis=1)
            weighted = chances * self.gaps
            surplus = weighted.sum(axis=1) / total
            variance = np.einsum("ij,ij->i", weighted, self.gaps) / total - surplus**2
            self.theta, self.log_total = theta, top + np.log(total)
            moving = np.abs(surplus) > 3e-14 * mean * (1 + nu)
            if not moving.any():
                break
            low, high = np.where(surplus < 0, theta, low), np.where(surplus > 0, theta, high)
            trial = theta - surplus / np.maximum(variance, 1e-200)
            theta = np.where(moving, np.where((low <= trial) & (trial <= high), trial, (low + high) / 2), theta)
        self.chances: Floats = chances / total[:, np.newaxis]

    @cached_property
    def below(self) -> Floats:
        running = self.chances.cumsum(axis=1)
        return running / running[:, -1:]

    def moments(self) -> list[Floats]:
        """Theta, log Z, V, the level and slope of log y! on y, and E of (y - mu)^3, (y - mu)^2 R, R^2, (y - mu) R^2."""

        def expected(weights: Floats, values: Floats) -> Floats:
            return np.asarray(np.einsum("ij,ij->i", weights, values))

        once = self.chances * self.gaps
        twice = once * self.gaps
        variance, level = np.maximum(twice.sum(axis=1), 1e-100), expected(self.chances, self.log_factorials)
        slope = expected(once, self.log_factorials - level[:, np.newaxis]) / variance
        # A large nu would magnify what rounding leaves of the gap between the mean and mu.
        level -= slope * once.sum(axis=1)
        rest = self.log_factorials - level[:, np.newaxis] - slope[:, np.newaxis] * self.gaps
        higher = (twice, self.gaps), (twice, rest), (self.chances, rest**2), (once, rest**2)
        return [self.theta, self.log_total, variance, level, slope, *(expected(*pair) for pair in higher)]


class _Distributions:
    """Rows that have the same distribution are of one of the `kinds`, and share its sums."""

    def __init__(self, linear: Linear) -> None:
        log_mean = np.clip(np.nan_to_num(linear[COUNT]), -100, np.log(10 * LARGEST_COUNT))
        log_nu = -np.clip(np.nan_to_num(linear[DISPERSION]), -12, 100)
        self.mean, self.nu = np.broadcast_arrays(np.exp(log_mean), np.exp(log_nu))
        self._distinct, kinds = np.unique(self.mean + 1j * self.nu, return_inverse=True)
        self.kinds = kinds.reshape(self.mean.shape)

    def _tables(self) -> Iterator[tuple[Integers, _Table]]:
        """Kinds that need about as many counts go together. The reach is Bernstein's bound, or the geometric's."""
        mean, nu = self._distinct.real, self._distinct.imag
        reach = np.sqrt(2 * DEPTH * (mean + 1) / nu) + 2
        first = np.floor(np.maximum(mean - reach, 0))
        last = np.minimum(mean + reach + DEPTH / (1.5 * nu), DEPTH * (mean + 1))
        widths = np.ceil(1.3 ** np.ceil(np.log(last - first + 1) / np.log(1.3))).astype(int)
        for width in np.unique(widths).tolist():
            alike = np.flatnonzero(widths == width)
            for some in np.array_split(alike, min(len(alike), 1 + len(alike) * width // CELLS)):
                yield some, _Table(mean[some], nu[some], first[some], width)

    def moments(self) -> Floats:
        found = np.empty((9, len(self._distinct)))
        for some, table in self._tables():
            found[:, some] = table.moments()
        return found[:, self.kinds]

    def tables_for(self, kinds: Integers) -> Iterator[tuple[_Table, np.ndarray, Integers]]:
        """Each table, which of these kinds it holds, and their places in it."""
        for some, table in self._tables():
            places = np.full(len(self._distinct), -1)
            places[some] = np.arange(len(some))
            own = places[kinds]
            yield table, own >= 0, own[own >= 0]
