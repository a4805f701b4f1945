"""One plot, or several as panels under one legend, laid out on a Sheet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from engine.report.drawing.lettering import Type
from engine.report.drawing.marks import Pens, Surface, draw_key
from engine.report.drawing.sheet import Box, Ink, Sheet
from engine.report.frame import Frame
from engine.report.plot import Band, Bars, Intervals, Mark, Plot
from engine.report.scales import Tick, ticks

_LABEL, _TICK, _PANEL, _TITLE = Type(8.5), Type(7.5), Type(8, bold=True), Type(9.5, bold=True)
_SMALL_LABEL, _SMALL_TICK = Type(7.5), Type(6.5)
_AXIS, _GRID = Ink("#333333"), Ink("#e4e4e4", 0.4)
_KEY_WIDTH, _GAP, _TICK_LENGTH, _FOREST_LINE = 20, 12, 3, 15
_LEAST_SIDE, _WIDEST_PRINTED = 12, 90


@dataclass(frozen=True, eq=False)
class Panels:
    """`plots` are set `across` in a row; None leaves a place empty. A lone plot's title goes in its caption."""

    plots: tuple[Plot | None, ...]
    across: int = 1

    @property
    def rows(self) -> int:
        return math.ceil(len(self.plots) / self.across)

    def height_for(self, width: float) -> float:
        """The height that suits."""
        if lines := max(len(plot.y.ticks) if plot and plot.is_forest else 0 for plot in self.plots):
            return self.rows * (60 + _FOREST_LINE * lines)
        if len(self.plots) == 1:
            return max(0.48 * width, 170)
        return 24 + self.rows * max(0.66 * width / self.across, 140)

    def sheet(self, width: float, height: float, greyscale: bool, title: str = "", note: str = "") -> Sheet:
        sheet, box = Sheet(width, height), Box(4, 4, width - 8, height - 8)
        top = sheet.write_lines(box.left, box.top, _TITLE.wrap(title, box.width) if title else [], _TITLE)
        notes = _TICK.wrap(note, box.width) if note else []
        bottom = box.bottom - len(notes) * _TICK.leading
        sheet.write_lines(box.left, bottom, notes, _TICK)
        self.draw(sheet, replace(box, top=top, height=bottom - top), greyscale)
        return sheet

    def draw(self, sheet: Sheet, box: Box, greyscale: bool) -> None:
        marks = [mark for plot in self.plots if plot for mark in plot.marks]
        pens = Pens.of(marks, greyscale)
        top = _draw_legend(sheet, box, marks, pens)
        width = (box.width - _GAP * (self.across - 1)) / self.across
        height = (box.bottom - top - _GAP / 2 * (self.rows - 1)) / self.rows
        for position, plot in enumerate(self.plots):
            row, column = divmod(position, self.across)
            if plot:
                place = Box(box.left + column * (width + _GAP), top + row * (height + _GAP / 2), width, height)
                _draw_plot(sheet, place, plot, pens, is_panel=len(self.plots) > 1)


def _draw_legend(sheet: Sheet, box: Box, marks: Sequence[Mark], pens: Pens) -> float:
    """Above the plots, where it covers nothing. Returns where it ends."""
    entries: dict[str, list[Mark]] = {}
    for mark in marks:
        if mark.series.label:
            alike = entries.setdefault(mark.series.label, [])
            if all(type(other) is not type(mark) for other in alike):
                alike.append(mark)
    x, top = box.left, box.top
    for label, samples in entries.items():
        lines = _TICK.wrap(label, box.width - _KEY_WIDTH - 3)
        width = _KEY_WIDTH + 3 + max(map(_TICK.width, lines))
        if x > box.left and (x + width > box.right or len(lines) > 1):
            x, top = box.left, top + _TICK.leading + 1
        for sample in sorted(samples, key=lambda each: not isinstance(each, Bars | Band)):
            draw_key(sheet, Box(x, top, _KEY_WIDTH, _TICK.leading), sample, pens)
        top = sheet.write_lines(x + _KEY_WIDTH + 3, top, lines, _TICK) - _TICK.leading
        x += width + 10
    return top + _TICK.leading + 5 if entries else top


def _draw_plot(sheet: Sheet, place: Box, plot: Plot, pens: Pens, is_panel: bool) -> None:
    label, tick = (_SMALL_LABEL, _SMALL_TICK) if place.width < 200 else (_LABEL, _TICK)
    frame = Frame.around(plot, plot.marks)
    top = sheet.write_lines(place.left, place.top, _PANEL.wrap(plot.title, place.width) if is_panel else [], _PANEL) + 4

    # The margins depend on each other, so the side's labels are chosen for a height that is nearly right.
    rough = max(place.bottom - top - 2 * label.leading - 6, _LEAST_SIDE)
    y_title = label.wrap(plot.y.title, rough + 4) if plot.y.title else []
    y_ticks = ticks(plot.y, frame.y_range, rough, 26, lambda _: 0 if plot.is_forest else tick.size + 1)
    y_labels = [tick.wrap(text, 0.45 * place.width) for _, text in y_ticks]
    headings = _headings(plot, y_ticks)
    widest = max((replace(tick, bold=bool(headings)).width(line) for lines in y_labels for line in lines), default=0)
    left = place.left + len(y_title) * label.leading + 3 + widest + _TICK_LENGTH + 2
    columns = _printed_columns(plot, tick, place.right - left)
    width = max(place.right - left - 6 - sum(columns), _LEAST_SIDE)
    x_title = label.wrap(plot.x.title, width) if plot.x.title else []
    x_ticks, x_labels = _bottom_ticks(plot, frame, width, tick)
    below = _TICK_LENGTH + 1 + max(map(len, x_labels), default=0) * tick.leading + 1
    box = Box(left, top, width, max(place.bottom - top - below - len(x_title) * label.leading, _LEAST_SIDE))

    canvas = Surface(sheet, box, frame, pens)
    for (at, _), lines in zip(y_ticks, y_labels, strict=True):
        y = float(canvas.down(at))
        type = replace(tick, bold=at in headings)
        sheet.write_lines(left - _TICK_LENGTH - 2, y - len(lines) * tick.leading / 2, lines, type, "right")
        if not plot.is_forest:
            sheet.line([left, box.right], [y, y], _GRID)
            sheet.line([left - _TICK_LENGTH, left], [y, y], _AXIS)
    for (at, _), lines in zip(x_ticks, x_labels, strict=True):
        x = float(canvas.across(at))
        sheet.line([x, x], [box.bottom, box.bottom + _TICK_LENGTH], _AXIS)
        within = min(x, place.right - max(map(tick.width, lines)) / 2)
        sheet.write_lines(within, box.bottom + _TICK_LENGTH + 1, lines, tick, "centre")
    for mark in frame.marks:
        canvas.draw(mark)
    for printed in plot.printed:
        type = replace(tick, bold=printed.is_title)
        for text, room, edge in zip(printed.cells, columns, accumulate(columns), strict=True):
            first, *rest = type.wrap(text, room) or [""]
            sheet.write(box.right + edge, float(canvas.down(printed.y)), first + "…" * bool(rest), type, "right")
    sheet.line([left, left, box.right], [top, box.bottom, box.bottom], _AXIS)
    sheet.write_lines(left + width / 2, box.bottom + below, x_title, label, "centre")
    for number, line in enumerate(y_title):
        sheet.write(place.left + (number + 0.5) * label.leading, top + box.height / 2, line, label, "centre", True)


def _printed_columns(plot: Plot, tick: Type, room: float) -> list[float]:
    widths = [min(width, _WIDEST_PRINTED) + 9 for width in plot.printed_widths(replace(tick, bold=True).width)]
    return [width * min(1, 0.8 * room / sum(widths)) for width in widths]


def _headings(plot: Plot, side: list[Tick]) -> set[float]:
    """In a forest plot, the labels that have no estimate of their own."""
    drawn = {round(at) for mark in plot.marks if isinstance(mark, Intervals) for at in mark.position.tolist()}
    return {at for at, _ in side if round(at) not in drawn} if plot.is_forest else set()


def _bottom_ticks(plot: Plot, frame: Frame, width: float, tick: Type) -> tuple[list[Tick], list[list[str]]]:
    """Names of categories are wrapped before any is left out."""
    room = max(width / len(plot.x.ticks) - 6, 44) if plot.x.ticks else width
    found = ticks(plot.x, frame.x_range, width, 45, lambda text: max(map(tick.width, tick.wrap(text, room))) + 4)
    return found, [tick.wrap(text, room) for _, text in found]
