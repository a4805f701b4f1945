"""Small pieces that every panel shares. They all show the analyst's text as text, never as markup."""

import html
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRect, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QKeyEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QBoxLayout,
    QComboBox,
    QDoubleSpinBox,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyledItemDelegate,
    QTableView,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from gui import theme


class Grow(NamedTuple):
    """A part of a row or column that takes the spare room, in proportion to its `share`."""

    part: QWidget | QLayout
    share: int = 1


class AtTop(NamedTuple):
    widget: QWidget


Margins = int | tuple[int, int, int, int]
Part = QWidget | QLayout | Grow | AtTop | str | None
View = TypeVar("View", bound=QAbstractItemView)
Table = TypeVar("Table", bound=QTableView)
# What Qt passes to the methods of an item model, and the parent of a flat model's rows.
Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()


def literal(text: str) -> str:
    """Text for a button, tab or menu, where a lone & would mark a shortcut."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    """Text for a tooltip, which would otherwise guess at markup."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>" if text else ""


class Label(QLabel):
    """Plain text that wraps. `role` is one of those in `gui.theme`."""

    def __init__(self, text: str = "", role: str = "", wrap: bool = True) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        if wrap:
            # One long word must not widen its panel.
            self.setMinimumWidth(1)

    def show_text(self, text: str) -> None:
        """With none, it takes no room."""
        self.setText(text)
        self.setVisible(bool(text))


class ElidedLabel(Label):
    """One line that ends in an ellipsis when room is short."""

    def __init__(self, text: str = "", role: str = "", align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft) -> None:
        super().__init__(text, role, wrap=False)
        self.setAlignment(align | Qt.AlignmentFlag.AlignVCenter)
        self.setMinimumWidth(1)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class IconLabel(QWidget):
    def __init__(self, name: str, tone: str = "muted", size: int = 18) -> None:
        super().__init__()
        self._icon = theme.icon(name, tone)
        self.setFixedSize(size, size)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())


class Button(QPushButton):
    """Enter presses it when it has the focus. In a dialog, Enter on Cancel would otherwise confirm."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


def button(text: str, on_click: Callable[[], object] | None = None, role: str = "", icon: str = "") -> QPushButton:
    made = Button(literal(text))
    made.setProperty("role", role)
    made.setAutoDefault(False)
    # The focus ring is for the keyboard; a click leaves none behind.
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if icon:
        made.setIcon(theme.icon(icon, "accent" if role == "link" else "muted"))
    if role in ("link", "quiet"):
        made.setCursor(Qt.CursorShape.PointingHandCursor)
    if on_click:
        made.clicked.connect(lambda: on_click())
    return made


def text_box(name: str, text: str = "", prompt: str = "", clearable: bool = False) -> QLineEdit:
    box = QLineEdit(text, placeholderText=prompt, clearButtonEnabled=clearable)
    box.setAccessibleName(name)
    return box


def when_typed(box: QLineEdit, use: Callable[[str], object]) -> None:
    """Hand in what was typed, if anything was, when the analyst presses Enter or moves on."""

    def finish() -> None:
        if box.isModified():
            box.setModified(False)
            use(box.text())

    box.editingFinished.connect(finish)


def as_list(view: View, name: str) -> View:
    view.setAccessibleName(name)
    view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return view


def as_table(view: Table, name: str) -> Table:
    """Tab leaves it, instead of visiting every cell."""
    view.setAccessibleName(name)
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)
    return view


def tool_button(action: QAction, with_text: bool = False) -> QToolButton:
    made = QToolButton()
    made.setDefaultAction(action)
    made.setIconSize(QSize(17, 17))
    if with_text:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made


class Tile(Button):
    """A large button with a title and a few lines of explanation."""

    def __init__(self, title: str, text: str) -> None:
        super().__init__()
        self.setProperty("role", "tile")
        self.setAccessibleName(title)
        self.setAccessibleDescription(text)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._layout = column(Label(title, "strong"), Label(text, "note"), None, spacing=3, margins=(14, 11, 14, 8))
        self.setLayout(self._layout)
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def sizeHint(self) -> QSize:
        return self._layout.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return QSize(120, 24)


class QuietCombo(QComboBox):
    """A list that leaves the mouse wheel to the page, so that scrolling past it changes nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setItemDelegate(QStyledItemDelegate(self))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def offer(self, options: Sequence[str], chosen: int) -> None:
        """Set the options and the choice, without a signal."""
        with QSignalBlocker(self):
            if list(options) != [self.itemText(index) for index in range(self.count())]:
                self.clear()
                self.addItems(options)
            self.setCurrentIndex(chosen)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class ValueCombo(QuietCombo):
    """Each option stands for a value, which `on_choice` is given."""

    def __init__(self, name: str, on_choice: Callable[[Any], object]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.values: list[Any] = []
        self.currentIndexChanged.connect(lambda: on_choice(self.value))

    @property
    def value(self) -> Any:
        return self.values[self.currentIndex()]

    def offer_values(self, labels: Mapping[Any, str], chosen: object) -> None:
        """Nothing is shown as chosen unless `chosen` is among the values."""
        self.values = list(labels)
        self.offer(list(labels.values()), self.values.index(chosen) if chosen in labels else -1)


class QuietSpinner(QDoubleSpinBox):
    """A number that changes once it has been typed in full, and never by the mouse wheel."""

    def __init__(self, decimals: int = 0) -> None:
        super().__init__(decimals=decimals)
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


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


class Fold(QWidget):
    """A title that shows or hides `body` when clicked."""

    def __init__(self, title: str, body: QWidget, is_open: bool = False) -> None:
        super().__init__()
        self.body = body
        self.toggle = button(title, role="fold")
        self.toggle.setCheckable(True)
        self.setLayout(column(row(self.toggle, None), body, spacing=6))
        self.toggle.setChecked(is_open)
        self.toggle.toggled.connect(self._show)
        self.toggle.clicked.connect(lambda: QTimer.singleShot(30, self, self._bring_into_view))
        self._show(is_open)

    def _bring_into_view(self) -> None:
        area = self.parentWidget()
        while area is not None and not isinstance(area, QScrollArea):
            area = area.parentWidget()
        if area is not None and self.toggle.isChecked():
            top, bar = self.mapTo(area, QPoint(0, 0)).y(), area.verticalScrollBar()
            bar.setSliderPosition(bar.value() + max(0, min(top, top + self.height() + 8 - area.height())))

    def _show(self, is_open: bool) -> None:
        self.toggle.setIcon(theme.icon("ph.caret-down-bold" if is_open else "ph.caret-right-bold"))
        self.toggle.setIconSize(QSize(12, 12))
        self.body.setVisible(is_open)


def tell(parent: QWidget | None, title: str, text: str) -> QMessageBox:
    """Show a message without blocking the event loop."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, QMessageBox.StandardButton.Ok, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
    return box
