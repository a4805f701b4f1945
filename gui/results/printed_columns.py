"""The words that stand in columns beside a forest plot."""

from itertools import accumulate

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QStyleOptionGraphicsItem, QWidget

from engine.report.plot import Plot, PrintedLine
from gui import theme

_GAP, _WIDEST, _LINE = 12, 130, 20


class PrintedColumns(pg.GraphicsWidget):
    def __init__(self, box: pg.ViewBox) -> None:
        super().__init__()
        self._box = box
        self.lines: tuple[PrintedLine, ...] = ()
        self._widths: list[float] = []
        self.setFixedWidth(0)

    def show_plot(self, plot: Plot) -> None:
        self.lines = plot.printed
        widths = plot.printed_widths(QFontMetrics(theme.font(11, QFont.Weight.Bold)).horizontalAdvance)
        self._widths = [min(width, _WIDEST) + _GAP for width in widths]
        self.setFixedWidth(sum(self._widths))
        self.update()

    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        painter.setPen(theme.colours().text)
        for line in self.lines:
            painter.setFont(theme.font(11, QFont.Weight.Bold if line.is_title else QFont.Weight.Normal))
            middle = self.mapFromScene(self._box.mapViewToScene(QPointF(0, line.y))).y()
            for text, width, edge in zip(line.cells, self._widths, accumulate(self._widths), strict=True):
                shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(width) - _GAP + 2)
                place = QRectF(edge - width, middle - _LINE / 2, width, _LINE)
                painter.drawText(place, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, shown)
