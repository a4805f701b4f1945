"""The area of a plot in which its axes and marks are drawn."""

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QWheelEvent
from PySide6.QtWidgets import QGraphicsItem, QSizePolicy, QToolTip

from engine.report.frame import Frame
from gui import theme
from gui.results import hover
from gui.results.axes import AxisItem
from gui.results.marks import items_for
from gui.results.printed_columns import PrintedColumns

GRIP_HEIGHT = 16  # the room left above for the handles of cuts


class Canvas(pg.GraphicsView):
    """Axes and marks. It neither pans nor zooms, so that the wheel scrolls the page."""

    row_clicked = Signal(int)
    picked = Signal(float)

    def __init__(self) -> None:
        self.frame: Frame | None = None
        super().__init__(background=None)
        self.setStyleSheet("QGraphicsView { background: transparent; }")
        self.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)
        self._items: list[QGraphicsItem] = []
        self._box = pg.ViewBox(enableMouse=False, enableMenu=False)
        self._left, self._bottom = AxisItem("left"), AxisItem("bottom")
        self._guide = pg.InfiniteLine(angle=90)
        self._box.addItem(self._guide, ignoreBounds=True)
        grid = self._grid = pg.GraphicsLayout()
        grid.setSpacing(0)
        for item, line, position in ((self._left, 0, 0), (self._box, 0, 1), (self._bottom, 1, 1)):
            grid.addItem(item, line, position)
        self.printed = PrintedColumns(self._box)
        grid.addItem(self.printed, 0, 2)
        for axis in (self._left, self._bottom):
            axis.linkToView(self._box)
            axis.setZValue(-1000)
        self.setCentralItem(grid)

    def draw(self, frame: Frame) -> None:
        self.frame = frame
        self._grid.setContentsMargins(0, GRIP_HEIGHT if frame.plot.cuts else 8, 12, 0)
        for item in self._items:
            self._box.removeItem(item)
        self._box.invertY(frame.y_range[0] > frame.y_range[1])
        self._box.setRange(xRange=sorted(frame.x_range), yRange=sorted(frame.y_range), padding=0)
        self._items = [item for mark in frame.marks for item in items_for(mark, frame)]
        for order, item in enumerate(self._items, 1):
            item.setZValue(order)
            self._box.addItem(item, ignoreBounds=True)
        self.printed.show_plot(frame.plot)
        sideways = frame.plot.is_forest
        self._left.setGrid(False if sideways else 255)
        self._bottom.setGrid(255 if sideways else False)
        self._left.show_axis(frame.plot.y, *frame.y_range)
        self._bottom.show_axis(frame.plot.x, *frame.x_range)
        self._guide.setPen(theme.colours().outline)
        self._guide.hide()

    def position_of(self, x: float, y: float) -> QPointF:
        """Where a point in the plot's own coordinates lies in this widget."""
        return QPointF(self.mapFromScene(self._box.mapViewToScene(QPointF(x, y))))

    def x_at(self, position: QPointF) -> float:
        return float(self._box.mapSceneToView(self.mapToScene(position.toPoint())).x())

    def reading_at(self, position: QPointF) -> hover.Readout | None:
        scene = self.mapToScene(position.toPoint())
        if self.frame is None or not self._box.sceneBoundingRect().contains(scene):
            return None
        point = self._box.mapSceneToView(scene)
        return hover.read(self.frame, point.x(), point.y(), self._box.viewPixelSize())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        reading = self.reading_at(event.position())
        self._guide.setVisible(bool(reading and reading.x is not None))
        if reading and reading.x is not None:
            self._guide.setPos(reading.x)
        clickable = reading and (reading.row is not None or self._is_picking)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if clickable else Qt.CursorShape.ArrowCursor)
        QToolTip.showText(event.globalPosition().toPoint(), reading.html() if reading else "", self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        reading = self.reading_at(event.position())
        if reading and reading.row is not None:
            self.row_clicked.emit(reading.row)
        elif reading and self._is_picking and event.button() == Qt.MouseButton.LeftButton:
            self.picked.emit(self.x_at(event.position()) if reading.at is None else reading.at)

    @property
    def _is_picking(self) -> bool:
        return bool(self.frame and self.frame.plot.picking)

    def leaveEvent(self, event: QEvent) -> None:
        self._guide.hide()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
