"""A Plot on the screen: title, legend, canvas and caption."""

from functools import partial

from PySide6.QtCore import QRect, Qt, QTimer
from PySide6.QtGui import QCursor, QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolTip

from engine.messages import ShowRows
from engine.report.frame import Frame
from engine.report.plot import Plot
from engine.report.tree import Place
from gui import theme
from gui.labels import ElidedLabel, Label, literal, tooltip
from gui.layouts import Grow, boxed, column, row
from gui.results.canvas import Canvas
from gui.results.context import Context, NodeView
from gui.results.cuts import HINT, CutHandles
from gui.results.item_buttons import FigureButtons
from gui.results.legend import Legend, is_shown


class _UprightLabel(Label):
    """An axis title that reads from the bottom up."""

    def __init__(self) -> None:
        super().__init__(role="note", wrap=False)
        self.setFixedWidth(18)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.height())
        with QPainter(self) as painter:
            painter.rotate(-90)
            painter.drawText(QRect(-self.height(), 0, self.height(), self.width()), Qt.AlignmentFlag.AlignCenter, text)


class PlotView(NodeView):
    """A `small` plot is one of several in a grid, which shows their legend. It is drawn once it comes into view."""

    _title_type: type[Label] = Label

    def __init__(self, context: Context, place: Place, small: bool = False, spare: int = 150) -> None:
        super().__init__(context, place)
        self._spare = spare
        self.plot: Plot | None = None
        self._small = small
        self._title, self._caption = self._title_type(role="strong"), Label(role="note")
        self._x_title, self._y_title = ElidedLabel(role="note", align=Qt.AlignmentFlag.AlignHCenter), _UprightLabel()
        self._legend = Legend(context, place)
        self._canvas: Canvas | None = None
        self._handles: CutHandles | None = None
        self._drawn = False
        self._easel_layout = column()
        self._easel = boxed(self._easel_layout)
        drawing = column(
            row(self._y_title, self._easel, spacing=2), row(self._x_title, margins=(50, 0, 12, 0)), spacing=0
        )
        self.buttons = None if small else FigureButtons(context, place)
        heading = row(Grow(self._title), *filter(None, [self.buttons]))
        self._parts = column(heading, self._legend, drawing, self._caption, None, spacing=5, margins=(0, 0, 0, 8))
        self.setLayout(self._parts)
        context.series_switched.connect(self._redraw)
        context.room_changed.connect(self._fit)
        theme.changed.connect(self._redraw)

    def show_node(self, node: Plot) -> None:
        if node is self.plot:
            return
        self.plot = node
        hint = HINT if node.cuts else node.picking.hint if node.picking else ""
        caption = f"{hint} {node.caption}".strip()
        texts = (node.title, caption, node.x.title, node.y.title)
        for label, text in zip((self._title, self._caption, self._x_title, self._y_title), texts, strict=True):
            label.show_text(text)
        self._easel.setAccessibleName(node.title)
        self._easel.setAccessibleDescription(node.caption)
        if self.buttons:
            self.buttons.show_plots(node.title, [node])
        self._legend.show_plots([] if self._small else [node])
        self._fit()
        self._redraw()

    def _fit(self) -> None:
        """Leave room for the title, legend and a choice above, so that the whole plot is in view at once."""
        if self.plot and self.plot.is_forest and self.plot.y.ticks:
            self._easel.setFixedHeight(40 + 26 * len(self.plot.y.ticks))
        else:
            self._easel.setFixedHeight(190 if self._small else min(max(self.context.room - self._spare, 190), 420))

    def _redraw(self) -> None:
        self._drawn = False
        if self._canvas is not None:
            self._draw_if_in_view()
            self._canvas.setVisible(self._drawn)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._drawn:
            QTimer.singleShot(0, self, self._draw_if_in_view)

    def _draw_if_in_view(self) -> None:
        if not self._easel.visibleRegion().isEmpty():
            self.drawn_canvas()

    def drawn_canvas(self) -> Canvas:
        if not self._drawn:
            self.context.bridge.make_way()
        if self._canvas is None:
            self._canvas = Canvas()
            self._canvas.row_clicked.connect(self._offer_row)
            self._canvas.picked.connect(self._pick)
            self._easel_layout.addWidget(self._canvas)
        if self.plot and not self._drawn:
            self._drawn = True
            shown = tuple(mark for mark in self.plot.marks if is_shown(self.context, self.place, mark.series))
            frame = Frame.around(self.plot, shown)
            if self.plot.cuts and self._handles is None:
                self._handles = CutHandles(self._canvas, self.context)
            self._canvas.draw(self._handles.follow(frame) if self._handles else frame)
            self._canvas.show()
        return self._canvas

    def _pick(self, x: float) -> None:
        if self.plot and self.plot.picking:
            self.context.triggered.emit(self.plot.picking.reply(x))

    def _offer_row(self, position: int) -> None:
        if self.plot is None or self.plot.row_actions is None:
            self.context.triggered.emit(ShowRows("Show", (position,)))
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for action in self.plot.row_actions(position):
            menu.addAction(literal(action.label), partial(self.context.triggered.emit, action))
        QToolTip.hideText()
        menu.popup(QCursor.pos())


class PairedPlotView(PlotView):
    """One of two side by side. Both are wholly in view, with the start of what follows them."""

    _title_type = ElidedLabel

    def __init__(self, context: Context, place: Place) -> None:
        super().__init__(context, place)
        self._parts.setStretch(2, 1000)
        self._easel.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._legend.is_abridged = True
        self._legend.setMinimumHeight(22)
        if self.buttons:
            self.buttons.drop_labels()

    def show_node(self, node: Plot) -> None:
        super().show_node(node)
        self._caption.show_text(node.picking.hint if node.picking else "")
        self._legend.show()
        self._title.setToolTip(tooltip(f"{node.title}\n{node.caption}".strip()))

    def _fit(self) -> None:
        """The drawing gives way to a longer legend, so that the two plots keep one base line."""
        self.setFixedHeight(min(max(self.context.room - 160, 270), 460))
