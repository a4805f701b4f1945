"""A Dataset as a Qt table. Cells are written out only as they come into view, so size costs nothing."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QObject, Qt, Signal
from PySide6.QtGui import QColor

from engine.arrays import Integers
from engine.data.dataset import Column, Dataset, Kind, number_text
from gui import theme
from gui.labels import tooltip
from gui.widgets import ROOT, Index

Role = Qt.ItemDataRole

KIND_ICONS = {Kind.NUMBER: "ph.hash", Kind.CATEGORY: "ph.circles-three", Kind.DATE: "ph.calendar-blank"}

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
# Translucent, so that they suit light and dark alike.
_STRAY_TINT = QColor(230, 90, 60, 80)
_MISSING_TINT = QColor(128, 128, 128, 28)


class DatasetModel(QAbstractTableModel):
    """Rows are headed by their place in the file. An edit is only announced: the Dataset never changes."""

    cell_edited = Signal(int, str, str)  # row in the Dataset, column name, new text

    def __init__(self, parent: QObject | None = None, editable: bool = False) -> None:
        super().__init__(parent)
        self.dataset = Dataset((), np.arange(0))
        self.rows: Integers = np.arange(0)
        self._icons = {kind: theme.icon(name, "accent") for kind, name in KIND_ICONS.items()}
        self._flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        if editable:
            self._flags |= Qt.ItemFlag.ItemIsEditable

    def set_dataset(self, dataset: Dataset | None, rows: Integers | None = None) -> None:
        """Show these `rows` in this order; all of them by default."""
        if rows is self.rows and dataset is not None and len(dataset.columns) == self.columnCount():
            # Without a reset, the selection and a cell that is being typed in stay as they are.
            self.dataset, last = dataset, self.index(self.rowCount() - 1, self.columnCount() - 1)
            self.dataChanged.emit(self.index(0, 0), last)
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, last.column())
            return
        self.beginResetModel()
        self.dataset = Dataset((), np.arange(0)) if dataset is None else dataset
        self.rows = np.arange(len(self.dataset)) if rows is None else rows
        self.endResetModel()

    def cell(self, index: Index) -> tuple[int, Column]:
        """The row in the Dataset, and the column, that an index shows."""
        return int(self.rows[index.row()]), self.dataset.columns[index.column()]

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.dataset.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return self._flags

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in _CELL_ROLES or not index.isValid():
            return None
        row, column = self.cell(index)
        if role == Role.TextAlignmentRole:
            return _LEFT if column.kind is Kind.CATEGORY else _RIGHT
        if role == Role.BackgroundRole:
            return _STRAY_TINT if row in column.strays else None if column.text(row) else _MISSING_TINT
        if role == Role.ToolTipRole:
            text = column.text(row)
            return tooltip(f'"{text}" is not a {column.kind}.' if row in column.strays else text * (len(text) > 10))
        return shown_text(column, row) if role == Role.DisplayRole else column.text(row)

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        row, column = self.cell(index)
        if role != Role.EditRole or str(value).strip() == column.text(row):
            return False
        self.cell_edited.emit(row, column.name, str(value).strip())
        return True

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            if role == Role.DisplayRole and 0 <= section < len(self.rows):
                return str(self.dataset.lines[self.rows[section]])
            return _RIGHT if role == Role.TextAlignmentRole else None
        if not 0 <= section < len(self.dataset.columns):
            return None
        column = self.dataset.columns[section]
        if role == Role.DisplayRole:
            return column.name
        if role == Role.DecorationRole:
            return self._icons[column.kind]
        if role == Role.ToolTipRole:
            return tooltip(f"{column.title} ({column.kind})")
        return _LEFT if role == Role.TextAlignmentRole else None


_CELL_ROLES = frozenset(
    (Role.DisplayRole, Role.EditRole, Role.TextAlignmentRole, Role.BackgroundRole, Role.ToolTipRole)
)


def shown_text(column: Column, row: int) -> str:
    """The cell, with a long run of decimals rounded. Its tooltip and its editor have every digit."""
    text = column.text(row)
    if column.kind is not Kind.NUMBER or len(text) <= 10 or row in column.strays or "." not in text:
        return text
    return f"{column.values[row]:.6g}" if abs(column.values[row]) < 1e4 else number_text(round(column.values[row], 2))
