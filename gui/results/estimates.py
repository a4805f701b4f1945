"""The card's estimates in figures, each with its interval drawn against the value of no effect."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from engine.report.card import CardEstimate
from engine.report.glossary import explain
from engine.report.plot import Axis
from engine.report.scales import placed, span
from gui import theme
from gui.labels import tooltip

_HEIGHT, _LINE = 51, 17
_GAP = 14
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class EstimatesView(QWidget):
    """One estimate is set large; two or three take a line each, on one scale."""

    def __init__(self) -> None:
        super().__init__()
        self.estimates: Sequence[CardEstimate] = ()

    def show_estimates(self, estimates: Sequence[CardEstimate]) -> None:
        self.estimates = estimates
        text = "\n".join(estimate.text for estimate in estimates)
        self.setAccessibleName(text)
        self.setToolTip(tooltip("\n\n".join([text, explain("interval"), explain("p")])))
        self.setFixedHeight(_LINE * len(estimates) if len(estimates) > 1 else _HEIGHT)
        self.setVisible(bool(estimates))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.estimates:
            return
        scale = min(300.0, (0.3 if len(self.estimates) == 1 else 0.24) * self.width())
        words = self.width() - scale - _GAP
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if len(self.estimates) == 1:
                self._write_large(painter, self.estimates[0], words)
                middles = [_HEIGHT / 2 - 3]
            else:
                middles = [_LINE * (line + 0.5) for line in range(len(self.estimates))]
                self._write_lines(painter, middles, words)
            self._draw_intervals(painter, QRectF(self.width() - scale, 0, scale, _HEIGHT), middles)

    def _write_large(self, painter: QPainter, estimate: CardEstimate, width: float) -> None:
        colours, large, figure = theme.colours(), theme.font(32, QFont.Weight.DemiBold), estimate.spelt(estimate.value)
        _write(painter, QRectF(0, 0, width, _HEIGHT), figure, large, colours.accent)
        left = QFontMetrics(large).horizontalAdvance(figure) + _GAP
        limits = f"{estimate.level} CI {estimate.limits}" * bool(np.isfinite(estimate.high))
        _write(painter, QRectF(left, 7, width - left, _LINE), estimate.label, theme.font(12), colours.muted)
        line = "    ".join(filter(None, [limits, estimate.p_text]))
        _write(painter, QRectF(left, 24, width - left, 20), line, theme.font(14), colours.text)

    def _write_lines(self, painter: QPainter, middles: list[float], width: float) -> None:
        colours, plain, strong = theme.colours(), theme.font(13), theme.font(13, QFont.Weight.DemiBold)
        columns = [
            ([estimate.label for estimate in self.estimates], plain, colours.text, _LEFT),
            ([estimate.spelt(estimate.value) for estimate in self.estimates], strong, colours.accent, _RIGHT),
            ([f"{estimate.level} CI {estimate.limits}" for estimate in self.estimates], plain, colours.text, _LEFT),
            ([estimate.p_text for estimate in self.estimates], plain, colours.text, _LEFT),
        ]
        widths = [max(map(QFontMetrics(font).horizontalAdvance, texts)) + 2.0 for texts, font, *_ in columns]
        widths[0] = max(40, min(widths[0], width - sum(widths[1:]) - 3 * _GAP))
        left = 0.0
        for (texts, font, colour, side), wide in zip(columns, widths, strict=True):
            for text, middle in zip(texts, middles, strict=True):
                _write(painter, QRectF(left, middle - _LINE / 2, wide, _LINE), text, font, colour, side)
            left += wide + _GAP

    def _draw_intervals(self, painter: QPainter, area: QRectF, middles: list[float]) -> None:
        colours, first = theme.colours(), self.estimates[0]
        if first.null is None:
            return
        x_of, is_single = _scale(self.estimates, area.adjusted(6, 0, -6, 0)), len(middles) == 1
        for middle in middles:
            painter.setPen(QPen(QColor(colours.border), 1))
            painter.drawLine(QPointF(area.left(), middle), QPointF(area.right(), middle))
        top, bottom = (8.0, _HEIGHT - 14.0) if is_single else (0.0, _LINE * len(middles))
        painter.setPen(QPen(QColor(colours.muted), 1, Qt.PenStyle.DashLine))
        painter.drawLine(QPointF(x_of(first.null), top), QPointF(x_of(first.null), bottom))
        if is_single:
            self._label(painter, area, x_of(first.null), bottom, f"{first.null:g}, no difference", colours.muted)
        if first.margin is not None:
            x = x_of(first.margin)
            painter.setPen(QPen(QColor(colours.caution), 1.5))
            painter.drawLine(QPointF(x, top + 5 * is_single), QPointF(x, bottom))
            if is_single:
                self._label(painter, area, x, -1, f"margin {first.spelt(first.margin)}", colours.caution)
        accent = QColor(colours.accent)
        for estimate, middle in zip(self.estimates, middles, strict=True):
            if not np.isnan([estimate.low, estimate.high]).any():
                painter.setPen(QPen(accent, 3 if is_single else 2, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(QPointF(x_of(estimate.low), middle), QPointF(x_of(estimate.high), middle))
            painter.setPen(QPen(QColor(colours.surface), 1.5))
            painter.setBrush(accent)
            radius = 6.5 if is_single else 4.5
            painter.drawEllipse(QPointF(x_of(estimate.value), middle), radius, radius)

    def _label(self, painter: QPainter, area: QRectF, x: float, top: float, text: str, colour: str) -> None:
        font = theme.font(11)
        width = QFontMetrics(font).horizontalAdvance(text) + 2
        left = min(max(x - width / 2, area.left()), area.right() - width)
        _write(painter, QRectF(left, top, width, 14), text, font, colour)


def _write(
    painter: QPainter, area: QRectF, text: str, font: QFont, colour: str, side: Qt.AlignmentFlag = _LEFT
) -> None:
    painter.setFont(font)
    painter.setPen(QColor(colour))
    # The end of a label, such as its visit, is what tells it from its neighbours.
    painter.drawText(area, side, QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideMiddle, int(area.width())))


def _scale(estimates: Sequence[CardEstimate], area: QRectF) -> Callable[[float], float]:
    """From a value to its place in the area. A limit that is not finite runs to the edge."""
    axis = Axis("", log=estimates[0].log)
    values = [value for shown in estimates for value in (shown.value, shown.low, shown.high, shown.null, shown.margin)]
    low, high = span(axis, [placed(axis, [value for value in values if value is not None])], 0.22, False)
    return lambda value: area.left() + area.width() * float(np.clip((placed(axis, value) - low) / (high - low), 0, 1))
