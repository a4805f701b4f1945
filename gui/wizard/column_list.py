"""A searchable list of columns, in which those that do not fit are disabled and say why."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QEvent,
    QModelIndex,
    QObject,
    QPoint,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QListView,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from engine.data.dataset import Kind
from gui import theme
from gui.data_panel.table_model import KIND_ICONS
from gui.labels import IconLabel, literal, tooltip
from gui.layouts import column, row
from gui.widgets import ROOT, Button, Index, as_list, text_box

_Role = Qt.ItemDataRole
_ROW_HEIGHT = 27
_WORTH_SEARCHING = 8


@dataclass(frozen=True)
class Entry:
    """`name` is None for the answer that needs no column, and `checked` is None in a list without check boxes."""

    name: str | None
    title: str
    kind: Kind | None = None
    reason: str = ""
    checked: bool | None = None

    @property
    def enabled(self) -> bool:
        return not self.reason or bool(self.checked)


class _Entries(QAbstractListModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.entries: list[Entry] = []

    def replace(self, entries: list[Entry]) -> None:
        if entries and [entry.name for entry in entries] == [entry.name for entry in self.entries]:
            self.entries = entries
            self.dataChanged.emit(self.index(0), self.index(len(entries) - 1))
        else:
            self.beginResetModel()
            self.entries = entries
            self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.entries)

    def flags(self, index: Index) -> Qt.ItemFlag:
        usable = index.isValid() and self.entries[index.row()].enabled
        return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable if usable else Qt.ItemFlag.NoItemFlags

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        entry = self.entries[index.row()]
        if role == _Role.DisplayRole:
            return entry.title
        if role == _Role.DecorationRole and entry.kind:
            return theme.icon(KIND_ICONS[entry.kind], "faint")
        if role == _Role.CheckStateRole and entry.checked is not None:
            return Qt.CheckState.Checked if entry.checked else Qt.CheckState.Unchecked
        if role in (_Role.ToolTipRole, _Role.AccessibleDescriptionRole):
            code = f"({entry.name})" if entry.kind and entry.name != entry.title else ""
            text = " ".join(part for part in (entry.title, code, entry.reason) if part)
            return tooltip(text) if role == _Role.ToolTipRole else text
        return entry.reason if role == _Role.UserRole else None


class _WithReason(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        reason, area = index.data(_Role.UserRole), option.rect
        narrowed = QStyleOptionViewItem(option)
        if reason:
            reason = option.fontMetrics.elidedText(reason, Qt.TextElideMode.ElideRight, area.width() // 2)
            narrowed.rect = area.adjusted(0, 0, -option.fontMetrics.horizontalAdvance(reason) - 10, 0)
            narrowed.state &= ~QStyle.StateFlag.State_MouseOver
            painter.setPen(QColor(theme.colours().faint))
            painter.drawText(
                area.adjusted(0, 0, -8, 0), Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, reason
            )
        super().paint(painter, narrowed, index)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(60, _ROW_HEIGHT)


class ColumnList(QFrame):
    picked = Signal(object)  # the Entry

    def __init__(self, name: str, most_rows: int = 8) -> None:
        super().__init__()
        self._all: list[Entry] = []
        self._most_rows = self._room = most_rows
        self._model = _Entries(self)
        self.search = text_box(f"Search: {name}", prompt="Search", clearable=True)
        self.view = as_list(QListView(uniformItemSizes=True), name)
        self.view.setModel(self._model)
        self.view.setIconSize(QSize(14, 14))
        self.view.setItemDelegate(_WithReason(self))
        self.view.clicked.connect(self._pick)
        self.search.textChanged.connect(self._filter)
        for widget in (self.search, self.view):
            widget.installEventFilter(self)
        self.setLayout(column(self.search, self.view, spacing=5))

    @property
    def entries(self) -> list[Entry]:
        """Those that match the search."""
        return self._model.entries

    def show_entries(self, entries: list[Entry]) -> None:
        self._all = entries
        self.search.setVisible(len(entries) >= _WORTH_SEARCHING or bool(self.search.text()))
        self._fit()
        self._filter()

    def take_room(self, spare: int) -> None:
        """Grow by this many pixels, or give them back, down to the rows that it was made with."""
        self._room = max(self._most_rows, (self.view.height() - 4 + spare) // _ROW_HEIGHT)
        self._fit()

    def _fit(self) -> None:
        self.view.setFixedHeight(_ROW_HEIGHT * min(max(len(self._all), 1), self._room) + 4)

    def _filter(self) -> None:
        wanted = self.search.text().casefold().strip()
        self._model.replace([entry for entry in self._all if wanted in f"{entry.title} {entry.name or ''}".casefold()])

    def _pick(self, index: QModelIndex) -> None:
        if index.isValid() and self.entries[index.row()].enabled:
            self.picked.emit(self.entries[index.row()])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Arrows and Enter work from the search box too, and Space ticks."""
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) or (
            event.key() == Qt.Key.Key_Space and watched is self.view
        ):
            first = next((at for at, entry in enumerate(self.entries) if entry.enabled), -1)
            self._pick(self.view.currentIndex() if self.view.currentIndex().isValid() else self._model.index(first))
            return True
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down) and watched is self.search:
            QApplication.sendEvent(self.view, event)
            return True
        return False


class ColumnPicker(Button):
    """A button that shows the chosen column, and drops down the list."""

    picked = Signal(object)  # the Entry

    def __init__(self, name: str, entries: Callable[[], list[Entry]]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setProperty("role", "picker")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._entries = entries
        self.chosen: str | None = None
        self._title = ""
        self.list = ColumnList(name, most_rows=11)
        self.list.picked.connect(self._pick)
        self.popup = QFrame(self, Qt.WindowType.Popup)
        self.popup.setProperty("role", "popup")
        self.popup.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)
        self.popup.setLayout(column(self.list, margins=6))
        self.clicked.connect(self._drop_down)
        self.setLayout(row(None, IconLabel("ph.caret-down-bold", "faint", 13), margins=(0, 0, 7, 0)))
        self.setMinimumHeight(30)

    def show_choice(self, name: str | None, title: str) -> None:
        self.chosen, self._title = name, title
        self.setAccessibleDescription(title)
        self._elide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._elide()

    def _elide(self) -> None:
        self.setText(
            literal(self.fontMetrics().elidedText(self._title, Qt.TextElideMode.ElideRight, self.width() - 38))
        )

    def _drop_down(self) -> None:
        self.list.search.clear()
        self.list.show_entries(sorted(self._entries(), key=lambda entry: not entry.enabled))
        names = [entry.name for entry in self.list.entries]
        self.list.view.setCurrentIndex(
            self.list.view.model().index(names.index(self.chosen) if self.chosen in names else -1, 0)
        )
        self.popup.setFixedSize(max(self.width(), 360), self.list.sizeHint().height() + 14)
        corner = self.mapToGlobal(QPoint(0, self.height() + 2))
        if corner.y() + self.popup.height() > self.screen().availableGeometry().bottom():
            corner.setY(corner.y() - self.popup.height() - self.height() - 4)
        self.popup.move(corner)
        self.popup.show()
        (self.list.search if self.list.search.isVisible() else self.list.view).setFocus()

    def _pick(self, entry: Entry) -> None:
        self.popup.hide()
        self.picked.emit(entry)
