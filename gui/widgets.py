"""The buttons, boxes, lists and folds that every panel shares."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QKeyEvent, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QDoubleSpinBox,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyledItemDelegate,
    QTableView,
    QToolButton,
    QWidget,
)

from gui import theme
from gui.labels import Label, literal
from gui.layouts import column, row

View = TypeVar("View", bound=QAbstractItemView)
Table = TypeVar("Table", bound=QTableView)
# What Qt passes to the methods of an item model, and the parent of a flat model's rows.
Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()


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
