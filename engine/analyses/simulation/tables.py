"""Many simulated two-group studies at once, as frequency tables."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import special

from engine.analyses.simulation.truth import TrueDistribution
from engine.arrays import Floats
from engine.families.base import COUNT, DISPERSION, ZERO, Family, Linear
from engine.families.links import LINKS
from engine.modelling.menu import MODELS

# The chance, for one person, of a count beyond the last column of a table.
NEGLECTED_TAIL = 1e-13
# Up to this many columns, or a few for each person, it is quicker to draw the table than the people.
SHORT_TABLE = 1024


@dataclass(frozen=True, eq=False)
class Tables:
    """`counts`, shape (studies, 2, k), says how often each of `values` occurs in each group.

    `values` is either 0, 1, 2 ... for all studies, shape (k,), or each study's own, ascending: shape (studies, k).

    Where times at risk differ, a table for each time stands beside the last, from these `starts`. `times` has shape
    (2, tables). With a `margin`, the second group's are multiplied by it, which makes it the null.
    """

    values: Floats
    counts: Floats
    starts: tuple[int, ...] = (0,)
    times: Floats = field(default_factory=lambda: np.ones((2, 1)))
    margin: float | None = None

    def __len__(self) -> int:
        return len(self.counts)

    def by_time(self, cells: Floats) -> Floats:
        """From shape (studies, 2, k) to (studies, 2, tables)."""
        return np.add.reduceat(cells, self.starts, axis=-1)

    def by_column(self, figures: Floats) -> Floats:
        return np.repeat(figures, np.diff([*self.starts, self.counts.shape[-1]]), axis=-1)

    @cached_property
    def pooled(self) -> Floats:
        pooled: Floats = self.counts.sum(axis=1)
        return pooled


def family_at(distribution: TrueDistribution, people: tuple[int, ...] = (1,)) -> tuple[Family, Linear]:
    """The family, and its linear predictors for an array of people."""
    with np.errstate(divide="ignore"):
        linear = {
            COUNT: np.full(people, np.log(distribution.mean)),
            DISPERSION: np.log([distribution.dispersion]),
            ZERO: special.logit([distribution.zero_share]),
        }
    return MODELS[distribution.model].family(LINKS["logit"]), linear


def upper_end(distribution: TrueDistribution, tail: float) -> int:
    """A count, at most a fifth too high, that is passed with a chance below `tail`."""
    family, linear = family_at(distribution)
    candidates = np.ceil(1.2 ** np.arange(180))
    return int(candidates[np.argmax(family.cumulative(candidates, linear) > 1 - tail)])


def chances(distribution: TrueDistribution, columns: int) -> Floats:
    """P(0), P(1) ..."""
    family, linear = family_at(distribution)
    return np.exp(family.log_probability(np.arange(columns, dtype=float), linear))


@dataclass(frozen=True)
class Scenario:
    """The true distribution and the size of each of two groups."""

    groups: tuple[TrueDistribution, TrueDistribution]
    sizes: tuple[int, int]

    @cached_property
    def _columns(self) -> int | None:
        """How wide a table of 0, 1, 2 ... must be; None if it would be mostly empty."""
        columns = 1 + max(upper_end(group, NEGLECTED_TAIL) for group in self.groups)
        return columns if columns <= max(SHORT_TABLE, 2 * sum(self.sizes)) else None

    @property
    def width(self) -> int:
        """How many numbers a study takes."""
        return self._columns or sum(self.sizes)

    def draw(self, studies: int, random: np.random.Generator) -> Tables:
        if self._columns is None:
            drawn = [family_at(group, (studies, n)) for group, n in zip(self.groups, self.sizes, strict=True)]
            return tabulate(*(family.sample(random, linear) for family, linear in drawn))
        shares = [chances(group, self._columns) for group in self.groups]
        tables = [
            random.multinomial(n, chances / chances.sum(), studies)
            for n, chances in zip(self.sizes, shares, strict=True)
        ]
        used = 1 + max(int(np.flatnonzero(table.any(axis=0))[-1]) for table in tables)
        return Tables(np.arange(used, dtype=float), np.stack([table[:, :used] for table in tables], 1, dtype=float))


def tabulate(first: Floats, second: Floats) -> Tables:
    """From each group's counts, shape (studies, people)."""
    both = np.concatenate([first, second], axis=1)
    order = np.argsort(both, axis=1)
    ascending = np.take_along_axis(both, order, axis=1)
    columns = (np.diff(ascending, axis=1, prepend=ascending[:, :1]) > 0).cumsum(axis=1)
    studies, width = np.arange(len(both))[:, np.newaxis], int(columns.max()) + 1
    values = np.repeat(ascending[:, -1:], width, axis=1)
    values[studies, columns] = ascending
    cells = (2 * studies + (order >= first.shape[1])) * width + columns
    return Tables(values, np.bincount(cells.ravel(), minlength=2 * values.size).reshape(-1, 2, width).astype(float))
