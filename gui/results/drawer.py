"""What opens below the answer's card, over the tabs: its cautions, or the answer in full."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QShortcut
from PySide6.QtWidgets import QWidget

from engine.report.tree import Node
from gui import theme
from gui.labels import Label
from gui.layouts import Grow, column, frame, row, scrolling
from gui.results.answer_card import SIDE
from gui.results.context import Context
from gui.results.sections import NodeList
from gui.widgets import button

_INSIDE = 16
_HEADING = 44


class Veil(QWidget):
    """Dims what lies below it, and takes its clicks."""

    opacity = 0.65

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = QColor(theme.colours().surface)
        colour.setAlphaF(self.opacity)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour)


class Drawer(Veil):
    """It dims the page that it covers, and a click there closes it."""

    opacity = 0.7
    dismissed = Signal()

    def __init__(self, context: Context, keys_of: QWidget) -> None:
        super().__init__()
        self._title = Label(role="strong")
        self._nodes = NodeList(context, ("answer",), spacing=6)
        self._nodes.installEventFilter(self)
        self._area = scrolling(column(self._nodes, None, spacing=0, margins=(_INSIDE, 0, _INSIDE, 0)))
        self.close_button = button("Close", self.dismissed.emit, "quiet", "ph.x")
        heading = row(Grow(self._title), self.close_button, margins=(_INSIDE, 8, 10, 0))
        self._sheet = frame("sheet", column(heading, self._area, spacing=6, margins=(0, 0, 0, 6)))
        self.setLayout(column(self._sheet, None, margins=(SIDE - 8, 4, SIDE - 8, 12)))
        self._escape = QShortcut(Qt.Key.Key_Escape, keys_of, self.dismissed.emit)
        self.show_nodes("", ())

    def show_nodes(self, title: str, nodes: Sequence[Node]) -> None:
        """With none, it closes."""
        self._title.setText(title)
        self._nodes.show_nodes(nodes)
        self._escape.setEnabled(bool(nodes))
        self.setVisible(bool(nodes))
        self._fit()

    def _fit(self) -> None:
        needed = max(self._nodes.heightForWidth(self.width() - 2 * (SIDE - 7 + _INSIDE)), 0) + _HEADING + 12
        most = max(self.height() - 16, 2 * _HEADING)
        # A passing scroll bar would narrow the text, add a line, and so keep itself needed.
        policy = Qt.ScrollBarPolicy.ScrollBarAlwaysOff if needed <= most else Qt.ScrollBarPolicy.ScrollBarAsNeeded
        self._area.setVerticalScrollBarPolicy(policy)
        self._sheet.setFixedHeight(min(needed, most))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self._fit()
        return False

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._sheet.geometry().contains(event.position().toPoint()):
            self.dismissed.emit()
