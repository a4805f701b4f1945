"""Rows, columns and other arrangements of widgets."""

from collections.abc import Iterable
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from gui.labels import Label


class Grow(NamedTuple):
    """A part of a row or column that takes the spare room, in proportion to its `share`."""

    part: QWidget | QLayout
    share: int = 1


class AtTop(NamedTuple):
    widget: QWidget


Margins = int | tuple[int, int, int, int]
Part = QWidget | QLayout | Grow | AtTop | str | None


def frame(role: str, layout: QLayout | None = None) -> QFrame:
    made = QFrame()
    made.setProperty("role", role)
    if layout is not None:
        made.setLayout(layout)
    return made


def boxed(layout: QLayout) -> QWidget:
    made = QWidget()
    made.setLayout(layout)
    return made


def row(*parts: Part, spacing: int = 8, margins: Margins = 0) -> QHBoxLayout:
    """Parts side by side; None is a stretch, and text is a quiet word between controls."""
    layout = QHBoxLayout()
    _fill(layout, parts, spacing, margins)
    return layout


def column(*parts: Part, spacing: int = 8, margins: Margins = 0) -> QVBoxLayout:
    """Parts one above the other; None is a stretch."""
    layout = QVBoxLayout()
    _fill(layout, parts, spacing, margins)
    return layout


def _fill(layout: QBoxLayout, parts: Iterable[Part], spacing: int, margins: Margins) -> None:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*(margins if isinstance(margins, tuple) else (margins,) * 4))
    for given in parts:
        part, share = given if isinstance(given, Grow) else (given, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, share)
        elif isinstance(part, AtTop):
            layout.addWidget(part.widget, 0, Qt.AlignmentFlag.AlignTop)
        else:
            layout.addWidget(Label(part, "muted", wrap=False) if isinstance(part, str) else part, share)


def discard(widget: QWidget) -> None:
    widget.hide()
    widget.deleteLater()


def clear(layout: QLayout) -> None:
    """Discard everything in a layout."""
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            discard(widget)
        elif (inner := item.layout()) is not None:
            clear(inner)


def scrolling(layout: QLayout) -> QScrollArea:
    """A see-through page that scrolls up and down."""
    page = boxed(layout)
    page.setObjectName("page")
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(page)
    return area


class Flow(QWidget):
    """Widgets in a line that wraps."""

    def __init__(self, widgets: Iterable[QWidget] = (), spacing: int = 6) -> None:
        super().__init__()
        self._spacing = spacing
        self._widgets: list[QWidget] = []
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.set_widgets(widgets)

    def set_widgets(self, widgets: Iterable[QWidget]) -> None:
        for old in self._widgets:
            discard(old)
        self._widgets = list(widgets)
        for widget in self._widgets:
            widget.setParent(self)
            widget.show()
        self._arrange()
        self.updateGeometry()

    def heightForWidth(self, width: int) -> int:
        return max((place.bottom() + 1 for place in self._places(width)), default=0)

    def sizeHint(self) -> QSize:
        return QSize(120, self.heightForWidth(1 << 20))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        for widget, place in zip(self._widgets, self._places(self.width()), strict=True):
            widget.setGeometry(place)

    def _places(self, width: int) -> list[QRect]:
        places, x, y = [], 0, 0
        for widget in self._widgets:
            size = widget.sizeHint().boundedTo(QSize(width, 1000))
            if x and x + size.width() > width:
                x, y = 0, y + size.height() + self._spacing
            places.append(QRect(QPoint(x, y), size))
            x += size.width() + self._spacing
        return places


class Grid(QGridLayout):
    """Columns of equal width."""

    def __init__(self, parent: QWidget, spacing: int) -> None:
        super().__init__(parent)
        self.setContentsMargins(0, 0, 0, 0)
        self.setHorizontalSpacing(18)
        self.setVerticalSpacing(spacing)
        self._arranged: tuple[list[QWidget], int] = ([], 1)

    def arrange(self, widgets: Iterable[QWidget], across: int) -> None:
        """In order, so many in a row. Any others that were here are discarded."""
        kept, earlier = list(widgets), self._arranged
        if (kept, across) == earlier:
            return
        self._arranged = kept, across
        for widget in earlier[0]:
            self.removeWidget(widget)
            if widget not in kept:
                discard(widget)
        for position, widget in enumerate(kept):
            self.addWidget(widget, *divmod(position, across))
        for position in range(max(across, self.columnCount())):
            self.setColumnStretch(position, int(position < across))
