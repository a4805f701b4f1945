"""Handles on a plot for the cuts between bands. The analysis is refitted while one is dragged."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from engine.messages import Adjust
from engine.report.frame import Frame
from engine.report.plot import Cuts, Series
from gui import theme
from gui.results.canvas import GRIP_HEIGHT, Canvas
from gui.results.context import DRAGS, Context
from gui.results.marks import colour_of

HINT = "Drag a numbered cut to move it; double-click to add or remove one."
_REACH = 7  # pixels


class CutHandles(QWidget):
    """Lies over a canvas, and takes only the clicks that concern a cut."""

    def __init__(self, canvas: Canvas, context: Context) -> None:
        super().__init__(canvas)
        self._canvas, self._context = canvas, context
        self.cuts: Cuts | None = None
        self._held: int | None = None
        self._drag = 0
        self._waiting: Adjust | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.resize(canvas.viewport().size())
        self.show()
        canvas.viewport().installEventFilter(self)
        context.exportable_changed.connect(self._send, Qt.ConnectionType.QueuedConnection)

    def follow(self, frame: Frame) -> Frame:
        """Take a new result's cuts, and give the frame to draw. While a cut is held, it and the x axis stay put."""
        if self._held is None and self._waiting is None:
            self.cuts = frame.plot.cuts
        self.update()
        held = self._held is not None
        return replace(frame, x_range=self._canvas.frame.x_range) if held and self._canvas.frame else frame

    def position_of(self, index: int) -> QPointF:
        """The middle of a cut's grip."""
        x = self._canvas.position_of(self.cuts.values[index], 0).x() if self.cuts else 0
        return QPointF(x, GRIP_HEIGHT / 2)

    def _under(self, position: QPointF) -> int | None:
        distances = {index: abs(self.position_of(index).x() - position.x()) for index in self._movable()}
        nearest = min(distances, key=lambda index: distances[index], default=None)
        reach = 2 * _REACH if position.y() <= GRIP_HEIGHT else _REACH
        return nearest if nearest is not None and distances[nearest] <= reach else None

    def _movable(self) -> range:
        return range(1, len(self.cuts.values) if self.cuts else 0)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.resize(self._canvas.viewport().size())
        if not isinstance(event, QMouseEvent) or self.cuts is None:
            return False
        if event.type() == QEvent.Type.MouseMove:
            return self._move(self.cuts, event.position())
        if event.button() != Qt.MouseButton.LeftButton:
            return False
        under = self._under(event.position())
        if event.type() == QEvent.Type.MouseButtonPress:
            self._held, self._drag = under, next(DRAGS)
        elif event.type() == QEvent.Type.MouseButtonRelease:
            self._held = None
        elif event.type() == QEvent.Type.MouseButtonDblClick:
            x = self._canvas.x_at(event.position())
            self._change(self.cuts.added(x) if under is None else self.cuts.without(under))
        return True

    def _move(self, cuts: Cuts, position: QPointF) -> bool:
        if self._held is None and self._under(position) is None:
            return False
        self._canvas.viewport().setCursor(Qt.CursorShape.SplitHCursor)
        if self._held is not None and self._canvas.frame:
            QToolTip.hideText()
            self._change(cuts.moved(self._held, min(self._canvas.x_at(position), self._canvas.frame.x_range[1])))
        # Away from a drag the canvas still shows its values, which would otherwise be hidden at every cut.
        return self._held is not None or position.y() <= GRIP_HEIGHT

    def _change(self, cuts: Cuts) -> None:
        if self.cuts and cuts.values != self.cuts.values:
            self.cuts = cuts
            self._waiting = Adjust(cuts.label, cuts.key, cuts.values, drag=self._drag)
            self.update()
            self._send()

    def _send(self) -> None:
        """A change waits while a result is on its way, so that a drag redraws as often as the analysis can."""
        if self._waiting and self._context.exportable and self.isVisible():
            change, self._waiting = self._waiting, None
            self._context.triggered.emit(change)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.cuts is None or self._canvas.frame is None:
            return
        series = Series(style=self.cuts.style)
        bottom = self._canvas.position_of(0, self._canvas.frame.y_range[0]).y()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(11))
            # The one in hand is drawn last, over its neighbours.
            for index in sorted(self._movable(), key=lambda index: index == self._held):
                x, text = self.position_of(index).x(), f"{self.cuts.values[index]:g}"
                painter.setPen(QPen(colour_of(series, 0.9 if index == self._held else 0.4), 1))
                painter.drawLine(QPointF(x, GRIP_HEIGHT), QPointF(x, bottom))
                width = painter.fontMetrics().horizontalAdvance(text) + 9
                grip = QRectF(x - width / 2, 0.5, width, GRIP_HEIGHT)
                painter.setPen(QPen(colour_of(series), 1.2))
                painter.setBrush(QColor(theme.colours().surface))
                painter.drawRoundedRect(grip, 4, 4)
                painter.setPen(QColor(theme.colours().text))
                painter.drawText(grip, Qt.AlignmentFlag.AlignCenter, text)
