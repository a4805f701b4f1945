"""The questions of one step, whose list of columns takes the room that the others leave."""

from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from gui.layouts import column, scrolling
from gui.wizard.column_list import ColumnList
from gui.wizard.form import Field, State


class StepPage(QWidget):
    def __init__(self, fields: list[Field]) -> None:
        super().__init__()
        self._fields = fields
        self._questions = column(*fields, None, spacing=16, margins=(18, 14, 16, 8))
        self.setLayout(column(scrolling(self._questions)))

    def show_state(self, state: State) -> None:
        for field in self._fields:
            field.refresh(state)
        # A list that shrank at a tick would take the next column from under the pointer.
        self._fill(may_shrink=False)

    def forget_searches(self) -> None:
        for columns in self.findChildren(ColumnList):
            columns.search.clear()

    def showEvent(self, event: QShowEvent) -> None:
        self._fill(may_shrink=True)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fill(may_shrink=True)

    def _fill(self, may_shrink: bool) -> None:
        in_page = (columns for columns in self.findChildren(ColumnList) if columns.window() is self.window())
        columns = next((columns for columns in in_page if columns.isVisibleTo(self)), None)
        if columns is None or not self.isVisible():
            return
        for inner in (columns, *self._fields):
            if layout := inner.layout():
                layout.invalidate()
            inner.updateGeometry()
        self._questions.invalidate()
        spare = self.height() - 2 - self._questions.totalHeightForWidth(self.width() - 2)
        if spare > 0 or may_shrink:
            columns.take_room(spare)
