"""Each kind of mark, and its key in a legend, on a Sheet."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.report.drawing.sheet import Box, Ink, Sheet
from engine.report.frame import Frame
from engine.report.palette import style_of
from engine.report.plot import Band, Bars, Intervals, Line, Mark, Points, Rule, Series

_DASHED = (4.0, 2.5)
_GREY_DASHES = ((), (5.0, 2.0), (1.2, 1.6), (6.0, 1.6, 1.2, 1.6), (2.6, 1.6), (9.0, 2.0), (5.0, 1.4, 1, 1.4, 1, 1.4))
_GREY_LINES = ("#000000", "#606060")


@dataclass(frozen=True)
class Pens:
    """How a figure's series look. In `greyscale`, dashes and shades do the work of colour."""

    greyscale: bool
    lines: tuple[int | None, ...]
    bars: tuple[int | None, ...]

    @classmethod
    def of(cls, marks: list[Mark], greyscale: bool) -> "Pens":
        lines = (mark.series.style for mark in marks if isinstance(mark, Line))
        bars = (mark.series.style for mark in marks if isinstance(mark, Bars))
        return cls(greyscale, tuple(dict.fromkeys(lines)), tuple(dict.fromkeys(bars)))

    def colour(self, series: Series) -> str:
        if not self.greyscale:
            return style_of(series.style).colour()
        return _GREY_LINES[self.lines.index(series.style) % 2 if series.style in self.lines else 0]

    def line(self, mark: Line) -> Ink:
        dashes = _GREY_DASHES[self.lines.index(mark.series.style) % len(_GREY_DASHES)] if self.greyscale else ()
        return Ink(self.colour(mark.series), 1.0, dashes or (_DASHED if mark.dashed else ()))

    def area(self, mark: Bars | Band) -> Ink:
        if isinstance(mark, Band):
            return Ink(self.colour(mark.series), opacity=0.11 if self.greyscale else 0.18)
        if self.greyscale:
            return Ink(opacity=0.2 + 0.6 * self.bars.index(mark.series.style) / max(len(self.bars) - 1, 1))
        return Ink(self.colour(mark.series), opacity=0.38 if mark.series.style is None else 0.85)


@dataclass(frozen=True)
class Surface:
    """The `box` of a sheet in which a plot's marks are drawn."""

    sheet: Sheet
    box: Box
    frame: Frame
    pens: Pens

    def across(self, placed: Floats | float) -> Floats:
        start, end = self.frame.x_range
        return self.box.left + (np.asarray(placed) - start) / (end - start) * self.box.width

    def down(self, placed: Floats | float) -> Floats:
        start, end = self.frame.y_range
        return self.box.bottom - (np.asarray(placed) - start) / (end - start) * self.box.height

    def at(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        return self.across(self.frame.x(x)), self.down(self.frame.y(y))

    def draw(self, mark: Mark) -> None:
        match mark:
            case Bars():
                self._bars(mark)
            case Line():
                self.sheet.line(*self.at(mark.x, mark.y), self._inside(self.pens.line(mark)))
                if mark.markers:
                    self._markers(
                        mark.series, *self.at(mark.x, mark.y), 3.4 if self.box.width > 9 * len(mark.x) else 2.2
                    )
            case Points():
                drawn = self.frame.distinct(mark)
                size, opacity = (4, 0.9) if len(drawn) <= 60 else (2.4, 0.5)
                self._markers(mark.series, *self.at(mark.x[drawn], mark.y[drawn]), size, opacity)
            case Band():
                edges = np.array([*self.at(mark.x, mark.low), self.at(mark.x, mark.high)[1]])
                x, low, high = edges[:, np.isfinite(edges).all(axis=0)]
                if len(x):
                    self.sheet.fill(np.r_[x, x[::-1]], np.r_[low, high[::-1]], self._inside(self.pens.area(mark)))
            case Intervals():
                self._intervals(mark)
            case Rule():
                box, (x, y) = self.box, self.at(np.full(2, mark.value), np.full(2, mark.value))
                ends = (x, np.array([box.top, box.bottom])) if mark.vertical else (np.array([box.left, box.right]), y)
                self.sheet.line(ends[0], ends[1], Ink("#606060", 0.6, (3, 2), clip=box))

    def _inside(self, ink: Ink) -> Ink:
        return replace(ink, clip=self.box)

    def _markers(self, series: Series, x: Floats, y: Floats, size: float, opacity: float = 1.0) -> None:
        box = self.box
        kept = (np.abs(x - box.left - box.width / 2) <= box.width / 2 + 0.01) & (
            np.abs(y - box.top - box.height / 2) <= box.height / 2 + 0.01
        )
        if kept.any():
            self.sheet.mark(
                x[kept], y[kept], style_of(series.style).marker, size, Ink(self.pens.colour(series), opacity=opacity)
            )

    def _bars(self, mark: Bars) -> None:
        bottom = np.zeros(len(mark.x)) if mark.bottom is None else mark.bottom
        edges = np.array([*self.at(mark.x - mark.width / 2, mark.top), *self.at(mark.x + mark.width / 2, bottom)])
        ink = self._inside(self.pens.area(mark))
        for left, top, right, base in edges[:, np.isfinite(edges).all(axis=0)].T:
            self.sheet.fill_box(Box(left, top, right - left, base - top), ink)

    def _intervals(self, mark: Intervals) -> None:
        def oriented(position: Floats, along: Floats) -> tuple[Floats, Floats]:
            return self.at(along, position) if mark.horizontal else self.at(position, along)

        limits = np.column_stack([mark.low, mark.high, np.full(len(mark.low), np.nan)]).ravel()
        ink = Ink(self.pens.colour(mark.series), 0.6 if mark.light else 1.1, clip=self.box)
        self.sheet.line(*oriented(np.repeat(mark.position, 3), limits), ink)
        self._markers(mark.series, *oriented(mark.position, mark.estimate), 3 if mark.light else 4.6)


def draw_key(sheet: Sheet, box: Box, mark: Mark, pens: Pens) -> None:
    """A sample of the mark, for the legend."""
    middle = box.top + box.height / 2
    if isinstance(mark, Bars | Band):
        sheet.fill_box(Box(box.left + 3, middle - 3.5, box.width - 6, 7), pens.area(mark))
    elif isinstance(mark, Line):
        sheet.line([box.left, box.right], [middle, middle], pens.line(mark))
    if isinstance(mark, Points | Intervals) or (isinstance(mark, Line) and mark.markers):
        sheet.mark(
            [box.left + box.width / 2], [middle], style_of(mark.series.style).marker, 4, Ink(pens.colour(mark.series))
        )
