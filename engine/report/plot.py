"""A plot as data: axes and a few kinds of marks. The screen and every export draw from this."""

from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from engine.arrays import Floats, Integers
from engine.messages import Action, ChangeSpec
from engine.report.formats import Format


@dataclass(frozen=True)
class Series:
    """A legend entry, which switches its marks on and off. An empty label stays out of the legend.

    `style` picks a colour and a marker from the palette; None is the neutral grey of observed data.
    """

    label: str = ""
    style: int | None = None
    shown: bool = True


@dataclass(frozen=True)
class Axis:
    """`ticks` replaces the automatic ones, for categories or a folded tail; hover values use their labels.

    `names` gives the words for any value, where numbers stand for something else, such as dates.
    """

    title: str
    format: Format = Format.STATISTIC
    ticks: tuple[tuple[float, str], ...] = ()
    log: bool = False
    limits: tuple[float, float] | None = None
    names: Callable[[float], str] | None = field(default=None, compare=False)


@dataclass(frozen=True, eq=False)
class Bars:
    series: Series
    x: Floats
    top: Floats
    bottom: Floats | None = None
    width: float | Floats = 0.8


@dataclass(frozen=True, eq=False)
class Line:
    series: Series
    x: Floats
    y: Floats
    markers: bool = False
    dashed: bool = False


@dataclass(frozen=True, eq=False)
class Points:
    """With `rows` (positions in the Dataset), each point is one row: a click shows it, and exports leave it out."""

    series: Series
    x: Floats
    y: Floats
    rows: Integers | None = None


@dataclass(frozen=True, eq=False)
class Band:
    series: Series
    x: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class Intervals:
    """Estimates with their limits. `horizontal` lays them along x, as in a forest plot, with `position` on y.

    An infinite limit (or 0 on a log axis) runs off the edge of the plot. `light` ones stand back behind curves.
    """

    series: Series
    position: Floats
    estimate: Floats
    low: Floats
    high: Floats
    horizontal: bool = False
    light: bool = False


@dataclass(frozen=True)
class Rule:
    """A dashed reference line across the plot. Its series has no label, so it is always shown."""

    value: float
    vertical: bool = False
    series: Series = field(default_factory=Series)


Mark = Bars | Line | Points | Band | Intervals | Rule


@dataclass(frozen=True, eq=False)
class Cuts:
    """The lower bounds of at most `most` bands along x, which the screen lets the analyst drag, add and remove.

    They are the spec's `key`. A cut lands only on one of the ascending `stops`, and every band keeps a stop. The
    first cut stays where it is. Exports do not draw them.
    """

    key: str
    label: str
    values: tuple[float, ...]
    stops: Floats
    most: int
    style: int | None = None

    def moved(self, index: int, x: float) -> "Cuts":
        others = self.without(index, keep=1)
        below, above = self.values[index - 1], (*self.values, np.inf)[index + 1]
        return others._with_cut(x, below, above) or self

    def added(self, x: float) -> "Cuts":
        index = max(1, bisect(self.values, x))
        added = self._with_cut(x, self.values[index - 1], (*self.values, np.inf)[index])
        return added if added and len(self.values) < self.most else self

    def without(self, index: int, keep: int = 2) -> "Cuts":
        return replace(self, values=self.values[:index] + self.values[index + 1 :]) if len(self.values) > keep else self

    def _with_cut(self, x: float, below: float, above: float) -> "Cuts | None":
        free = self.stops[(self.stops >= below) & (self.stops < above)][1:]
        if not len(free):
            return None
        return replace(self, values=tuple(sorted((*self.values, float(free[np.abs(free - x).argmin()])))))


@dataclass(frozen=True)
class PrintedLine:
    """Words that stand in columns to the right of a forest plot, level with `y`."""

    y: float
    cells: tuple[str, ...]
    is_title: bool = False


@dataclass(frozen=True, eq=False)
class Picking:
    """A click on the plot answers a question. `reply` is given its x, and only the screen shows the `hint`."""

    hint: str
    reply: Callable[[float], ChangeSpec]


@dataclass(frozen=True, eq=False)
class Plot:
    """With `row_level`, the plot shows individuals, and reports leave it out.

    `row_actions` gives what a click on a point offers for its row. Without it, a click just shows the row.
    """

    key: str
    title: str
    x: Axis
    y: Axis
    marks: tuple[Mark, ...]
    caption: str = ""
    row_level: bool = False
    cuts: Cuts | None = None
    row_actions: Callable[[int], tuple[Action, ...]] | None = None
    picking: Picking | None = None
    printed: tuple[PrintedLine, ...] = ()

    def printed_widths(self, width_of: Callable[[str], float]) -> list[float]:
        return [max(map(width_of, column)) for column in zip(*(line.cells for line in self.printed), strict=True)]

    @property
    def is_forest(self) -> bool:
        return any(isinstance(mark, Intervals) and mark.horizontal for mark in self.marks)
