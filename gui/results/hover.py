"""What lies under the pointer in a plot."""

from dataclasses import dataclass
from html import escape

import numpy as np

from engine.report.frame import Frame
from engine.report.plot import Band, Bars, Intervals, Line, Points, Series
from engine.report.scales import describe
from gui.results.marks import colour_of

_REACH = 10  # pixels


@dataclass(frozen=True)
class Readout:
    """`x` is where to draw a guide line, and `row` the row of the data that a click shows. `at` is a point's x."""

    title: str
    values: tuple[tuple[Series, str], ...]
    x: float | None = None
    row: int | None = None
    at: float | None = None

    def html(self) -> str:
        lines = "".join(
            f'<tr><td style="color:{colour_of(series).name()}">●&nbsp;</td><td>{escape(series.label)}</td>'
            f'<td align="right">&nbsp;&nbsp;{escape(text)}</td></tr>'
            for series, text in self.values
        )
        hint = "" if self.row is None else "Click for this row"
        return f'<div style="white-space:pre"><b>{escape(self.title)}</b><table>{lines}</table>{hint}</div>'


def read(frame: Frame, x: float, y: float, pixel: tuple[float, float]) -> Readout | None:
    """A point or interval within reach, or else every series at the nearest x. `pixel` is one pixel's size."""
    return _nearest_point(frame, x, y, pixel) or _nearest_column(frame, x, y)


def _titled(title: str, value: str) -> str:
    return f"{title}: {value}" if title else value


def _nearest_point(frame: Frame, x: float, y: float, pixel: tuple[float, float]) -> Readout | None:
    best, found = float(_REACH), None
    for mark in frame.marks:
        if isinstance(mark, Points):
            candidates = frame.distinct(mark)
            xs, ys = frame.x(mark.x[candidates]), frame.y(mark.y[candidates])
        elif isinstance(mark, Intervals):
            candidates = np.arange(len(mark.position))
            if mark.horizontal:
                xs, ys = np.clip(x, frame.x(mark.low), frame.x(mark.high)), frame.y(mark.position)
            else:
                xs, ys = frame.x(mark.position), np.clip(y, frame.y(mark.low), frame.y(mark.high))
        else:
            continue
        distances = np.nan_to_num(np.hypot((xs - x) / pixel[0], (ys - y) / pixel[1]), nan=np.inf)
        if len(distances) and distances.min() < best:
            best, found = distances.min(), _point_reading(frame, mark, int(candidates[distances.argmin()]))
    return found


def _point_reading(frame: Frame, mark: Points | Intervals, at: int) -> Readout:
    plot = frame.plot
    if isinstance(mark, Points):
        value = _titled(plot.y.title, describe(plot.y, mark.y[at]))
        row = None if mark.rows is None else int(mark.rows[at])
        title = _titled(plot.x.title, describe(plot.x, mark.x[at]))
        return Readout(title, ((mark.series, value),), row=row, at=float(mark.x[at]))
    across, along = (plot.y, plot.x) if mark.horizontal else (plot.x, plot.y)
    estimate, low, high = (describe(along, values[at]) for values in (mark.estimate, mark.low, mark.high))
    title = _titled(across.title, describe(across, mark.position[at]))
    return Readout(title, ((mark.series, f"{estimate} ({low} to {high})"),))


def _nearest_column(frame: Frame, x: float, y: float) -> Readout | None:
    marks = [mark for mark in frame.marks if isinstance(mark, Bars | Line | Band) and np.isfinite(mark.x).any()]
    if not marks:
        return None
    every_x = np.concatenate([mark.x for mark in marks])
    nearest = every_x[np.nan_to_num(np.abs(frame.x(every_x) - x), nan=np.inf).argmin()]
    values = tuple((mark.series, _value(frame, mark, at)) for mark in marks for at in _at(frame, mark, nearest, y)[:1])
    axis = frame.plot.x
    return Readout(_titled(axis.title, describe(axis, nearest)), values, float(frame.x(nearest)))


def _at(frame: Frame, mark: Bars | Line | Band, x: float, y: float) -> list[int]:
    """The positions in a mark that have this x. Of bars that lie one above another, the nearest comes first."""
    found = np.flatnonzero(mark.x == x)
    if isinstance(mark, Bars) and mark.bottom is not None:
        found = found[np.argsort(np.abs(frame.y((mark.top + mark.bottom)[found] / 2) - y))]
    return list(found)


def _value(frame: Frame, mark: Bars | Line | Band, at: int) -> str:
    if isinstance(mark, Line):
        values = [mark.y]
    elif isinstance(mark, Band):
        values = [mark.low, mark.high]
    else:
        values = [mark.top] if mark.bottom is None else [mark.bottom, mark.top]
    return " to ".join(describe(frame.plot.y, each[at]) for each in values)
