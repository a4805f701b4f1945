"""A Table as a grid of finished cells. The headers are its first lines, as they need spans and wrapping."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from PySide6.QtCore import QAbstractTableModel, QObject, Qt

from engine.messages import Action
from engine.report.export.contents import full_title, header_groups, is_number
from engine.report.formats import Format
from engine.report.glossary import explain
from engine.report.tree import Row, Table, cell_parts
from gui.labels import tooltip
from gui.widgets import ROOT, Index


@dataclass(frozen=True)
class Shown:
    """`point` is where a number's whole part ends, on which a column aligns; None for text."""

    text: str = ""
    style: Literal["body", "strong", "heading", "header", "group"] = "body"
    right: bool = False
    point: int | None = None
    span: int = 1
    tip: str = ""
    action: Action | None = None


class TableModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.table = Table("", "", (), ())
        self.lines: list[list[Shown]] = []

    def show_table(self, table: Table) -> None:
        self.beginResetModel()
        self.table = table
        self.lines = _header_lines(table)

        self.lines += [_line(table, row) for row in table.rows]
        self.endResetModel()

    def shown(self, index: Index) -> Shown:
        return self.lines[index.row()][index.column()]

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.table.headers)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole:
            return tooltip(self.shown(index).tip)
        return self.shown(index).text if role == Qt.ItemDataRole.DisplayRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        """For screen readers."""
        wanted = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return full_title(self.table.headers[section]) if wanted and section < len(self.table.headers) else None


def _header_lines(table: Table) -> list[list[Shown]]:
    # A title that must wrap does so before its interval's name, and not within it.
    titles = [
        Shown(h.title.replace("% CI)", "%\u00a0CI)"), "header", h.format is not Format.TEXT, tip=explain(h.term))
        for h in table.headers
    ]
    groups = []
    for title, _, span in header_groups(table.headers):
        groups += [Shown(title, "group", span=span), *[Shown(style="group")] * (span - 1)]
    return [groups, titles] if groups else [titles]


def _line(table: Table, row: Row) -> list[Shown]:
    tip = explain(row.term) or (row.action.label if row.action else "")
    if row.style == "heading":
        line = [Shown(str(row.cells[0]), "heading", span=len(table.headers), tip=tip, action=row.action)]
    else:
        line = []
        for cell, header in zip(row.cells, table.headers, strict=False):
            value, text = cell_parts(cell, header)[0], table.text(cell, header)
            whole = re.match(r"\D*[\d,]*", text) if is_number(value) else None
            right = header.format is not Format.TEXT
            point = whole.end() if whole else None
            line.append(Shown(text, row.style, right, point, tip="" if line else tip, action=row.action))
    return line + [Shown(action=row.action)] * (len(table.headers) - len(line))
