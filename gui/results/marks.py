"""Each kind of mark as pyqtgraph items."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPainter, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem, QStyleOptionGraphicsItem, QWidget

from engine.arrays import Floats
from engine.report.frame import Frame
from engine.report.palette import style_of
from engine.report.plot import Band, Bars, Intervals, Line, Mark, Points, Rule, Series
from engine.report.scales import placed
from gui import theme


def colour_of(series: Series, opacity: float = 1.0) -> QColor:
    colour = QColor(style_of(series.style).colour(theme.colours().dark))
    colour.setAlphaF(opacity)
    return colour


def items_for(mark: Mark, frame: Frame) -> list[QGraphicsItem]:
    match mark:
        case Bars():
            return [_bars(mark, frame)]
        case Line():
            x, y = frame.x(mark.x), frame.y(mark.y)
            pen = _pen(colour_of(mark.series), 1.7, mark.dashed)
            line = pg.PlotCurveItem(x, y, pen=pen, connect="finite", antialias=True)
            return [line, _markers(mark.series, x, y, 7 if len(x) <= 40 else 5)] if mark.markers else [line]
        case Points():
            drawn = frame.distinct(mark)
            size, opacity = (8, 0.9) if len(drawn) <= 60 else (5, 0.55)
            return [_markers(mark.series, frame.x(mark.x[drawn]), frame.y(mark.y[drawn]), size, opacity)]
        case Band():
            return [_band(mark, frame)]
        case Intervals():
            return _intervals(mark, frame)
        case Rule():
            at = float(placed(frame.plot.x if mark.vertical else frame.plot.y, mark.value))
            pen = _pen(QColor(theme.colours().faint), 1, dashed=True)
            return [pg.InfiniteLine(at, 90 if mark.vertical else 0, pen)] if np.isfinite(at) else []


def _pen(colour: QColor, width: float, dashed: bool = False) -> QPen:
    # pyqtgraph's widths are in the screen's own pixels, which would give hairlines at 200% scale.
    width *= QGuiApplication.primaryScreen().devicePixelRatio()
    pen: QPen = pg.mkPen(colour, width=width, style=Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
    return pen


def _markers(series: Series, x: Floats, y: Floats, size: int, opacity: float = 1.0) -> pg.ScatterPlotItem:
    kept = np.isfinite(x) & np.isfinite(y)
    symbol, brush = style_of(series.style).symbol, pg.mkBrush(colour_of(series, opacity))
    return pg.ScatterPlotItem(x[kept], y[kept], symbol=symbol, size=size, pen=None, brush=brush, antialias=True)


def _bars(mark: Bars, frame: Frame) -> pg.BarGraphItem:
    bottom = np.zeros(len(mark.x)) if mark.bottom is None else mark.bottom
    left, right = frame.x(mark.x - mark.width / 2), frame.x(mark.x + mark.width / 2)
    edges = np.array([left, right, frame.y(bottom), frame.y(mark.top)])
    x0, x1, y0, y1 = edges[:, np.isfinite(edges).all(axis=0)]
    brush = colour_of(mark.series, 0.38 if mark.series.style is None else 0.8)
    return pg.BarGraphItem(x0=x0, x1=x1, y0=y0, y1=y1, brush=brush, pen=pg.mkPen(None))


class _SmoothArea(QGraphicsPathItem):
    def paint(self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        super().paint(painter, option, widget)


def _band(mark: Band, frame: Frame) -> QGraphicsPathItem:
    edges = np.array([frame.x(mark.x), frame.y(mark.low), frame.y(mark.high)])
    x, low, high = edges[:, np.isfinite(edges).all(axis=0)]
    item = _SmoothArea(pg.arrayToQPath(np.concatenate([x, x[::-1]]), np.concatenate([low, high[::-1]])))
    item.setPen(Qt.PenStyle.NoPen)
    item.setBrush(colour_of(mark.series, 0.18))
    return item


def _intervals(mark: Intervals, frame: Frame) -> list[QGraphicsItem]:
    def oriented(across: Floats, along: Floats) -> tuple[Floats, Floats]:
        return (frame.x(along), frame.y(across)) if mark.horizontal else (frame.x(across), frame.y(along))

    kept = ~(np.isnan(mark.low) | np.isnan(mark.high))
    ends = oriented(np.repeat(mark.position[kept], 2), np.column_stack([mark.low, mark.high])[kept].ravel())
    pen = _pen(colour_of(mark.series, 0.6), 1) if mark.light else _pen(colour_of(mark.series), 2)
    lines = pg.PlotCurveItem(*ends, pen=pen, connect="pairs", antialias=True)
    return [lines, _markers(mark.series, *oriented(mark.position, mark.estimate), 6 if mark.light else 10)]
