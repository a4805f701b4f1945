"""An Axis on the screen."""

from dataclasses import replace

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontMetrics

from engine.report.plot import Axis
from engine.report.scales import Tick, ticks
from gui import theme

_WIDEST_LABEL, _NARROWEST_LABEL = 190, 32
_Elide = Qt.TextElideMode


class AxisItem(pg.AxisItem):
    """Draws an Axis, with as many ticks as there is room for."""

    def __init__(self, side: str) -> None:
        self._axis = Axis("")
        self._labels: dict[float, str] = {}
        super().__init__(side)
        font = theme.font(11)
        self._metrics = QFontMetrics(font)
        self.enableAutoSIPrefix(False)
        self.setStyle(tickFont=font, tickLength=0, tickTextOffset=6, hideOverlappingLabels=False, tickAlpha=255)

    def show_axis(self, axis: Axis, low: float, high: float) -> None:
        self._axis = axis
        colours = theme.colours()
        self.setPen(colours.outline if self.orientation == "bottom" else pg.mkPen(None))
        self.setTickPen(colours.hover)
        self.setTextPen(colours.muted)
        if self.orientation == "left":
            widest = max((self._metrics.horizontalAdvance(text) for _, text in self._ticks(low, high, 400)), default=0)
            self.setWidth(max(widest, 22) + 10)
        else:
            self.setHeight(22)

    def boundingRect(self) -> QRectF:
        """With room for the labels at either end, which would otherwise be left out."""
        area: QRectF = super().boundingRect()
        return area.adjusted(-15, -10, 15, 10)

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        self._labels = dict(self._ticks(min(low, high), max(low, high), size))
        return [(1.0, list(self._labels))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [self._labels[value] for value in values]

    def _ticks(self, low: float, high: float, size: float) -> list[Tick]:
        metrics, is_across = self._metrics, self.orientation == "bottom"
        # A few categories are shortened to fit, since one that was left out could not be told from the others.
        slot = size / max(len(self._axis.ticks), 1) - 14
        is_tight = is_across and _NARROWEST_LABEL <= slot < _WIDEST_LABEL
        mode, width = (_Elide.ElideMiddle, int(slot)) if is_tight else (_Elide.ElideRight, _WIDEST_LABEL)
        labels = ((at, metrics.elidedText(text, mode, width)) for at, text in self._axis.ticks)
        axis = replace(self._axis, ticks=tuple(labels))
        if is_across:
            return ticks(axis, (low, high), size, min(75, size / 5.5), lambda text: metrics.horizontalAdvance(text) + 8)
        return ticks(axis, (low, high), size, 38, lambda _: 13)
