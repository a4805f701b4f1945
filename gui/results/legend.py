"""A legend of chips, outside the plot, that switch series on and off for every plot of a page."""

from collections.abc import Iterable

from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QPushButton

from engine.report.palette import style_of
from engine.report.plot import Band, Bars, Plot, Series
from engine.report.tree import Place
from gui import theme
from gui.labels import tooltip
from gui.layouts import Flow
from gui.results.context import Context
from gui.results.marks import colour_of
from gui.widgets import button


def _key(place: Place, series: Series) -> tuple[str, Place]:
    return "series", (*place[:1], series.label)


def is_shown(context: Context, place: Place, series: Series) -> bool:
    return bool(context.memory.get(_key(place, series), series.shown))


class Legend(Flow):
    def __init__(self, context: Context, place: Place) -> None:
        super().__init__(spacing=4)
        self._context, self._place = context, place
        self._entries: list[tuple[Series, bool]] = []
        self._chips: dict[Series, QPushButton] = {}
        # Whether the series that are switched off stay behind one chip, until it is clicked.
        self.is_abridged = False
        context.series_switched.connect(self._follow)
        theme.changed.connect(self._rebuild)

    def show_plots(self, plots: Iterable[Plot]) -> None:
        marks = [mark for plot in plots for mark in plot.marks if mark.series.label]
        entries: dict[str, tuple[Series, bool]] = {}
        # A series with both a band and a line is shown by its line's marker.
        for mark in marks:
            if mark.series.label not in entries or entries[mark.series.label][1]:
                entries[mark.series.label] = (mark.series, isinstance(mark, Bars | Band))
        if list(entries.values()) != self._entries:
            self._entries = list(entries.values())
            self._rebuild()
        self.setVisible(bool(entries))

    def _rebuild(self) -> None:
        is_short = self.is_abridged and not self._context.memory.get(("legend", self._place))
        listed = [entry for entry in self._entries if not is_short or entry[0].shown or self._is_on(entry[0])]
        self._chips = {series: self._chip(series, is_area) for series, is_area in listed}
        rest = len(self._entries) - len(listed)
        self.set_widgets([*self._chips.values(), *([button(f"{rest} more", self._list_all, "more")] if rest else [])])
        self._follow()

    def _list_all(self) -> None:
        self._context.memory["legend", self._place] = True
        listed, by_keyboard = set(self._chips), self.isAncestorOf(self.window().focusWidget())
        self._rebuild()
        if by_keyboard:
            next(chip for series, chip in self._chips.items() if series not in listed).setFocus()

    def _chip(self, series: Series, is_area: bool) -> QPushButton:
        chip = button(series.label, lambda: self._switch(series), "chip")
        chip.setCheckable(True)
        chip.setCursor(Qt.CursorShape.PointingHandCursor)
        chip.setToolTip(tooltip(f"Show or hide {series.label}"))
        icon = QIcon()
        icon.addPixmap(_swatch(series, is_area, 1.0), state=QIcon.State.On)
        icon.addPixmap(_swatch(series, is_area, 0.3), state=QIcon.State.Off)
        chip.setIcon(icon)
        chip.setIconSize(QSize(14, 14))
        return chip

    def _is_on(self, series: Series) -> bool:
        return is_shown(self._context, self._place, series)

    def _switch(self, series: Series) -> None:
        self._context.memory[_key(self._place, series)] = not self._is_on(series)
        self._context.series_switched.emit()

    def _follow(self) -> None:
        for series, chip in self._chips.items():
            chip.setChecked(self._is_on(series))


def _swatch(series: Series, is_area: bool, opacity: float) -> QPixmap:
    pixmap = QPixmap(56, 56)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour_of(series, opacity * (0.55 if is_area else 1)))
        painter.translate(28, 28)
        painter.scale(38, 38)
        if is_area:
            painter.drawRoundedRect(QRectF(-0.55, -0.55, 1.1, 1.1), 0.2, 0.2)
        else:
            painter.drawPath(Symbols[style_of(series.style).symbol])
    return pixmap
