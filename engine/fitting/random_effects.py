"""What ties a sample's rows together in a mixed model: an intercept for each level of some columns, and slopes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats, Integers
from engine.fitting.design import Rows, Settings

if TYPE_CHECKING:
    from engine.fitting.modes import Effects


@dataclass(frozen=True, eq=False)
class Grouping:
    """A column whose `levels`, one for each row and numbered from 0 without gaps, tie rows together."""

    name: str
    title: str
    levels: Integers

    @cached_property
    def count(self) -> int:
        return int(self.levels.max()) + 1

    def values_of(self, values: np.ndarray) -> np.ndarray:
        """For each level, the value in one of its rows."""
        found = np.empty(self.count, values.dtype)
        found[self.levels] = values
        return found

    def fixes(self, values: np.ndarray) -> bool:
        """Whether all the rows of a level have the same value."""
        return bool((self.values_of(values)[self.levels] == values).all())

    def lies_within(self, other: "Grouping") -> bool:
        return self.fixes(other.levels)

    def crossed(self, other: "Grouping") -> "Grouping":
        """The cells in which the two meet."""
        return replace(self, levels=renumbered(self.levels.astype(np.int64) * other.count + other.levels))

    def take(self, positions: Integers) -> "Grouping":
        return replace(self, levels=renumbered(self.levels[positions]))


def renumbered(values: np.ndarray) -> Integers:
    return np.unique(values, return_inverse=True)[1]


@dataclass(frozen=True, eq=False)
class Slope:
    """A number whose effect differs between subjects. Fits see it about `centre`, in units of `scale`.

    Where the predictor of that name is a category, as visits are, `by_level` has the number for each of its levels.
    """

    name: str
    title: str
    values: Floats
    centre: float
    scale: float
    by_level: Floats | None = None

    @property
    def origin(self) -> float:
        """Where the subjects' intercepts are reported: at 0, or as near to it as the data come."""
        return float(np.clip(0, self.values.min(), self.values.max()))

    def standardised(self, rows: Rows, settings: Settings) -> Floats:
        values = self.values[rows]
        if self.name in settings:
            setting = settings[self.name]
            values = np.full(len(values), setting if self.by_level is None else self.by_level[int(setting)])
        return (values - self.centre) / self.scale


@dataclass(frozen=True, eq=False)
class RandomEffects:
    """The first grouping is the subject, whose intercept and slopes are correlated. Other intercepts are independent.

    A row has one effect of each kind: the subject's intercept, its slopes, and then the other intercepts. Their
    covariance is L L', and the parameters are the entries of L that `entries` lists, so that any values are allowed.
    """

    groupings: tuple[Grouping, ...]
    slopes: tuple[Slope, ...] = ()

    @property
    def subject(self) -> Grouping:
        return self.groupings[0]

    @property
    def kinds(self) -> tuple[Grouping, ...]:
        """The grouping that each kind of effect belongs to."""
        return (self.subject,) * len(self.slopes) + self.groupings

    @cached_property
    def entries(self) -> tuple[Integers, Integers]:
        free = np.eye(len(self.kinds))
        free[np.tril_indices(1 + len(self.slopes))] = 1
        rows, columns = np.nonzero(free)
        return rows, columns

    @property
    def size(self) -> int:
        """The number of variances and correlations."""
        return len(self.entries[0])

    def root(self, parameters: Floats) -> Floats:
        root = np.zeros((len(self.kinds),) * 2)
        root[self.entries] = parameters
        return root

    def multipliers(self, rows: Rows, settings: Settings | None = None) -> Floats:
        """What each kind of effect is multiplied by in these rows, shape (kinds, rows)."""
        values = np.ones((len(self.kinds), len(self.subject.levels[rows])))
        for kind, slope in enumerate(self.slopes, 1):
            values[kind] = slope.standardised(rows, settings or {})
        return values

    def sd_gradients(self, parameters: Floats, multipliers: Floats) -> Floats:
        """Of the SD of each row's effects together, shape (parameters, rows). Times the parameters, it is that SD."""
        loadings, (rows, columns) = self.root(parameters).T @ multipliers, self.entries
        return multipliers[rows] * loadings[columns] / np.maximum(np.linalg.norm(loadings, axis=0), 1e-300)

    @cached_property
    def effects(self) -> "Effects":
        from engine.fitting.modes import Effects  # only Laplace's approximation needs sparse matrices

        return Effects(self)

    def take(self, positions: Integers) -> "RandomEffects":
        return RandomEffects(
            tuple(grouping.take(positions) for grouping in self.groupings),
            tuple(replace(slope, values=slope.values[positions]) for slope in self.slopes),
        )
