"""Ways to enter a numeric predictor other than as a straight line. `values` stay in the predictor's own units."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from engine.arrays import Floats, Integers, all_whole, totals_by
from engine.fitting.variables import Categorical, Name, Variable

# Where Harrell (2015, table 2.3) puts the outer knots, by their number. The others lie evenly between.
OUTER_QUANTILE = {3: 0.1, 4: 0.05, 5: 0.05}


@dataclass(frozen=True, eq=False)
class Logged(Variable):
    """log(x + 1)."""

    @property
    def names(self) -> tuple[Name, ...]:
        return (Name(f"log1p({self.name})", f"log({self.title} + 1)"),)

    def encode(self, values: np.ndarray) -> Floats:
        return np.log1p(values)[np.newaxis]


@dataclass(frozen=True, eq=False)
class Banded(Variable):
    """`cuts` are the bands' lower bounds, ascending. The first band is the reference, and takes anything below."""

    cuts: tuple[float, ...]

    def band_of(self, values: np.ndarray) -> Integers:
        return np.searchsorted(self.cuts[1:], values, side="right")

    @cached_property
    def levels(self) -> tuple[str, ...]:
        cuts = self.cuts
        if all_whole(self.values) and all(cut % 1 == 0 for cut in cuts):
            inner = [f"{low:.15g}" + (f" to {high - 1:.15g}" if high - low > 1 else "") for low, high in pairwise(cuts)]
        else:
            inner = [
                ("" if low == cuts[0] else f"{low:.15g} to ") + f"under {high:.15g}" for low, high in pairwise(cuts)
            ]
        return (*inner, f"{cuts[-1]:.15g} or more")

    @cached_property
    def categories(self) -> Categorical:
        return Categorical(self.name, self.title, self.band_of(self.values), self.levels)

    @property
    def names(self) -> tuple[Name, ...]:
        return self.categories.names

    def encode(self, values: np.ndarray) -> Floats:
        return self.categories.encode(self.band_of(values))


@dataclass(frozen=True, eq=False)
class Spline(Variable):
    """A restricted cubic spline (Harrell 2015, equation 2.25): straight beyond the outer knots.

    There are at least three `knots`, ascending, in the predictor's own units even if the spline is `logged`, that
    is, in log(x + 1). The first column is the straight line, so a test of the others is a test of curvature.
    """

    knots: tuple[float, ...]
    logged: bool = False

    @property
    def names(self) -> tuple[Name, ...]:
        return tuple(
            Name(f"spline({self.name})[{piece}]", f"{self.title}, spline term {piece}")
            for piece in range(1, len(self.knots))
        )

    def encode(self, values: np.ndarray) -> Floats:
        x, knots = (np.log1p(values), np.log1p(self.knots)) if self.logged else (values, np.array(self.knots))
        span = knots[-1] - knots[0]
        # The cubes cancel beyond the last knot, so the line is continued from there instead.
        reach = np.maximum(np.minimum(x, knots[-1]) - knots[:, np.newaxis], 0) / span
        cubes = reach**2 * (reach * span + 3 * np.maximum(x - knots[-1], 0))
        shares = (knots[-1] - knots[:-2]) / (knots[-1] - knots[-2])
        return np.vstack([x, cubes[:-2] - shares[:, np.newaxis] * cubes[-2]])


def quantile_cuts(values: Floats, weights: Floats, bands: int = 4) -> tuple[float, ...]:
    """Lower bounds of at most so many bands of about equal weight. A very common value gets a band to itself."""
    distinct, below = _cumulative(values, weights)
    firsts = [0]
    for remaining in range(bands, 1, -1):
        start = firsts[-1]
        if start + 1 < len(distinct):
            target = below[start] + (below[-1] - below[start]) / remaining
            firsts.append(start + 1 + int(np.abs(below[start + 1 : -1] - target).argmin()))
    return (float(distinct[0]), *(_roundest(distinct[first - 1], distinct[first]) for first in firsts[1:]))


def quantile_knots(values: Floats, weights: Floats, count: int = 4) -> tuple[float, ...]:
    """So many distinct knots, or one at each value if there are no more values than that."""
    distinct, below = _cumulative(values, weights)
    if len(distinct) <= count:
        return tuple(distinct.tolist())
    outer = OUTER_QUANTILE.get(count, 0.025)
    places = np.searchsorted(below[1:], np.linspace(outer, 1 - outer, count) * below[-1])
    if places[1] == 0:
        # The lowest value, usually zero, is very common. It takes one knot, and the rest share the others.
        shares = np.linspace(0, 1 - outer, count)[1:]
        places[1:] = np.searchsorted(below[1:], below[1] + shares * (below[-1] - below[1]))
    # Knots that still coincide move on to neighbouring values.
    steps = np.arange(count)
    places = np.minimum(np.maximum.accumulate(places - steps), len(distinct) - count) + steps
    return tuple(distinct[places].tolist())


def _cumulative(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The distinct values, and the weight below each of them followed by the whole weight."""
    distinct, positions = np.unique(values, return_inverse=True)
    return distinct, np.concatenate([[0], totals_by(positions, weights).cumsum()])


def _roundest(low: float, high: float) -> float:
    """A cut between two neighbouring values: the higher, with as few decimals as keep it above the lower."""
    for digits in range(15):
        if low < (cut := math.floor(high * 10**digits + 1e-9) / 10**digits) <= high:
            return cut
    return float(high)


@dataclass(frozen=True, eq=False)
class SteppedSpline(Spline):
    """A spline for the counts above zero, which leaves the risk at zero free."""

    @property
    def names(self) -> tuple[Name, ...]:
        return (*super().names, Name(f"any({self.name})", f"{self.title}: step from 0"))

    def encode(self, values: np.ndarray) -> Floats:
        return np.vstack([super().encode(values), values > 0])
