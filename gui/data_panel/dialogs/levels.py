"""The dialogs that order, rename and merge levels, and that declare missing codes."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from engine.data.browsing import likely_codes
from engine.data.dataset import Dataset
from engine.messages import IncompleteError
from engine.report.formats import counted
from gui.data_panel.dialogs.base import StepContext, StepDialog, StepForm, answered
from gui.data_panel.fields import Checklist
from gui.labels import Label
from gui.layouts import Grow, column, row
from gui.widgets import as_table, button, text_box

_LEVEL, _ROWS, _NEW_NAME = range(3)


def editable_grid(name: str, headings: list[str]) -> QTableWidget:
    grid = as_table(QTableWidget(0, len(headings)), name)
    grid.setHorizontalHeaderLabels(headings)
    grid.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    grid.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    grid.horizontalHeader().setHighlightSections(False)
    grid.verticalHeader().hide()
    return grid


def add_line(grid: QTableWidget, fixed: list[str], editable: list[str]) -> None:
    line = grid.rowCount()
    grid.insertRow(line)
    for position, text in enumerate([*fixed, *editable]):
        item = QTableWidgetItem(text)
        if position < len(fixed):
            item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
        grid.setItem(line, position, item)


def lines_of(grid: QTableWidget) -> list[list[str]]:
    model = grid.model()
    return [[model.index(line, at).data() for at in range(grid.columnCount())] for line in range(grid.rowCount())]


class LevelsDialog(StepDialog):
    def __init__(self, context: StepContext) -> None:
        help_text = (
            "Double-click a new name to change it. Levels with the same new name are merged. "
            "The others are compared with the first, unless an analysis chooses otherwise."
        )
        super().__init__(context, f'Levels of "{context.column}"', help_text, "Apply")
        self._variable = variable = context.data[context.column]
        self.grid = editable_grid("Levels", ["Level", "Rows", "New name"])
        self.grid.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.grid.horizontalHeader().setSectionResizeMode(_ROWS, QHeaderView.ResizeMode.Fixed)
        self.grid.setColumnWidth(_ROWS, 80)
        counts = np.bincount(variable.values + 1, minlength=len(variable.levels) + 1)[1:]
        for level, count in zip(variable.levels, counts, strict=True):
            add_line(self.grid, [level, f"{count:,}"], [level])
        self.grid.itemChanged.connect(self.edited)
        self.grid.itemSelectionChanged.connect(self._enable)
        self.up = button("Move up", lambda: self._move(-1), icon="ph.arrow-up")
        self.down = button("Move down", lambda: self._move(1), icon="ph.arrow-down")
        self.merge = button("Merge", self._merge, icon="ph.git-merge")
        self.merged_name = text_box("Name of the merged level", prompt="Merged name")
        self.merged_name.setFixedWidth(150)
        self._enable()
        hint = Label("Drag over several levels to merge them.", "note")
        tools = column(self.up, self.down, None, hint, self.merged_name, self.merge)
        self.lay_out(row(Grow(self.grid), tools, spacing=12), 640, 420)

    def forms(self) -> list[StepForm]:
        lines, name = lines_of(self.grid), self._variable.name
        names = {line[_LEVEL]: answered(line[_NEW_NAME], "Each level needs a name.") for line in lines}
        forms: list[StepForm] = []
        if renamed := {old: new for old, new in names.items() if old != new}:
            forms.append({"step": "rename_levels", "column": name, "names": renamed})
        order = list(dict.fromkeys(names.values()))
        if order != list(dict.fromkeys(names[level] for level in self._variable.levels)):
            forms.append({"step": "order_levels", "column": name, "levels": order})
        if not forms:
            raise IncompleteError("")
        return forms

    def describe(self, result: Dataset) -> str:
        return f"There will be {counted(len(result[self._variable.name].levels), 'level')}."

    def _selected(self) -> list[int]:
        return sorted(index.row() for index in self.grid.selectionModel().selectedRows())

    def _enable(self) -> None:
        selected = self._selected()
        self.up.setEnabled(len(selected) == 1 and selected[0] > 0)
        self.down.setEnabled(len(selected) == 1 and selected[0] < self.grid.rowCount() - 1)
        self.merge.setEnabled(len(selected) > 1)
        self.merged_name.setEnabled(len(selected) > 1)
        lines = lines_of(self.grid)
        self.merged_name.setText(" or ".join(dict.fromkeys(lines[line][_NEW_NAME] for line in selected)))

    def _move(self, by: int) -> None:
        (line,) = self._selected()
        for position in range(self.grid.columnCount()):
            here, there = self.grid.takeItem(line, position), self.grid.takeItem(line + by, position)
            self.grid.setItem(line + by, position, here)
            self.grid.setItem(line, position, there)
        self.grid.selectRow(line + by)
        self.edited()

    def _merge(self) -> None:
        model = self.grid.model()
        for line in self._selected():
            model.setData(model.index(line, _NEW_NAME), self.merged_name.text())


class MissingCodesDialog(StepDialog):
    def __init__(self, context: StepContext) -> None:
        help_text = 'Tick the values that stand for "no answer". Their cells will count as empty.'
        super().__init__(context, f'Missing codes in "{context.column}"', help_text, "Treat as missing")
        self._variable = context.data[context.column]
        options = [(text, f"{text}   ({counted(count, 'row')})") for text, count in likely_codes(self._variable)]
        self.codes = Checklist("Values", options)
        self.codes.tick_shown.hide()
        self.others = text_box("Other codes", prompt="Such as 998; 999")
        self.lay_out(column(self.codes, row(Label("Other codes", wrap=False), self.others)), 480, 460)

    def forms(self) -> list[StepForm]:
        typed = filter(None, map(str.strip, self.others.text().split(";")))
        if not (values := list(dict.fromkeys([*self.codes.ticked(), *typed]))):
            raise IncompleteError("")
        return [{"step": "declare_missing", "column": self._variable.name, "values": values}]

    def describe(self, result: Dataset) -> str:
        before, after = (
            each.missing.sum() - len(each.strays) for each in (self._variable, result[self._variable.name])
        )
        return f"{counted(after - before, 'cell')} will become missing."
