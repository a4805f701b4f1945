"""Controls that the Data page and its dialogs share."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QCompleter,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QToolButton,
    QWidget,
)

from engine.data.dataset import Column
from gui import theme
from gui.layouts import boxed, column, discard, row
from gui.widgets import as_list, button, text_box

MOST_LEVELS_LISTED = 1000
_LONG_LIST = 20
_KEY = Qt.ItemDataRole.UserRole


def search_box(prompt: str) -> QLineEdit:
    box = text_box(prompt, prompt=prompt, clearable=True)
    box.addAction(theme.icon("ph.magnifying-glass"), QLineEdit.ActionPosition.LeadingPosition)
    return box


def icon_button(icon: str, name: str) -> QToolButton:
    made = QToolButton()
    made.setIcon(theme.icon(icon))
    made.setToolTip(name)
    made.setAccessibleName(name)
    return made


def described(columns: Iterable[Column]) -> list[tuple[str, str]]:
    """Each column's name, and its name with its label."""
    return [(each.name, f"{each.name} ({each.label})" if each.label else each.name) for each in columns]


class Choice(QComboBox):
    """One of several (key, text) options. A long list can be searched by typing."""

    def __init__(self, name: str, options: Sequence[tuple[Any, str]] = ()) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(9)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.set_options(options)

    def set_options(self, options: Sequence[tuple[Any, str]], typed: bool = False) -> None:
        """With `typed`, text that is none of the options is expected too."""
        self._keys = [key for key, _ in options]
        self.clear()
        self.addItems([text for _, text in options])
        self.setEditable(typed or len(options) > _LONG_LIST)
        if completer := self.completer():
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)

    def key(self) -> Any:
        """The chosen option's key, or else what was typed."""
        position = self.findText(self.currentText())
        return self._keys[position] if position >= 0 else self.currentText().strip()

    def choose(self, key: object) -> None:
        if key in self._keys:
            self.setCurrentIndex(self._keys.index(key))


class Checklist(QWidget):
    """Any of several (key, text) options. A click anywhere on a line ticks it."""

    changed = Signal()

    def __init__(self, name: str, options: Sequence[tuple[str, str]]) -> None:
        super().__init__()
        self.list = as_list(QListWidget(), name)
        self.list.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self._items = [QListWidgetItem(text, self.list) for _, text in options]
        for item, (key, _) in zip(self._items, options, strict=True):
            item.setData(_KEY, key)
            item.setSizeHint(QSize(100, 26))
            item.setCheckState(Qt.CheckState.Unchecked)
        self.list.itemChanged.connect(self.changed)
        self.list.viewport().installEventFilter(self)
        self.search = search_box("Search")
        self.search.textChanged.connect(self._narrow)
        self.tick_shown = button("Tick all shown", self._tick_shown, "link")
        self.setLayout(column(row(self.search, self.tick_shown), self.list, spacing=6))

    def ticked(self) -> list[str]:
        return [item.data(_KEY) for item in self._items if item.checkState() == Qt.CheckState.Checked]

    def tick(self, keys: Container[str]) -> None:
        for item in self._items:
            if item.data(_KEY) in keys:
                item.setCheckState(Qt.CheckState.Checked)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent) or event.type() != QEvent.Type.MouseButtonRelease:
            return False
        if not (item := self.list.itemAt(event.position().toPoint())):
            return False
        item.setCheckState(
            Qt.CheckState.Unchecked if item.checkState() == Qt.CheckState.Checked else Qt.CheckState.Checked
        )
        return True

    def _narrow(self, text: str) -> None:
        for item in self._items:
            item.setHidden(text.casefold() not in item.text().casefold())

    def _tick_shown(self) -> None:
        self.list.blockSignals(True)
        for item in self._items:
            if not item.isHidden():
                item.setCheckState(Qt.CheckState.Checked)
        self.list.blockSignals(False)
        self.changed.emit()


class Lines(QWidget):
    """Lines of controls that can be added and removed, such as conditions."""

    changed = Signal()

    def __init__(self, make: Callable[[], QWidget], what: str, fewest: int = 1) -> None:
        super().__init__()
        self.lines: list[Any] = []
        self._what, self._fewest = what, fewest
        self._removers: list[QToolButton] = []
        self._layout = column(spacing=6)
        self.add = button(f"Add a {what}", lambda: self.append(make()), "link", "ph.plus")
        self.setLayout(column(self._layout, row(self.add, None), spacing=4))

    def append(self, line: Any) -> None:
        remove = icon_button("ph.x", f"Remove this {self._what}")
        holder = boxed(row(line, remove, spacing=6))
        connect_edits(line, self.changed)
        remove.clicked.connect(lambda: self._remove(line, holder))
        self.lines.append(line)
        self._removers.append(remove)
        self._layout.addWidget(holder)
        self._recount()

    def _remove(self, line: QWidget, holder: QWidget) -> None:
        del self._removers[self.lines.index(line)]
        self.lines.remove(line)
        discard(holder)
        self._recount()

    def _recount(self) -> None:
        for remove in self._removers:
            remove.setEnabled(len(self.lines) > self._fewest)
        self.changed.emit()


def connect_edits(widget: QObject, slot: object) -> None:
    """To an edit of any control within the widget."""
    match widget:
        case Checklist() | Lines():
            widget.changed.connect(slot)
        case Choice():
            widget.currentTextChanged.connect(slot)
        case QLineEdit():
            widget.textEdited.connect(slot)
        case QCheckBox():
            widget.toggled.connect(slot)
        case _:
            for child in widget.children():
                connect_edits(child, slot)
