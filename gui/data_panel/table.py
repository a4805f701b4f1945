"""The data table. Sorting and finding change what is shown, never the data."""

import numpy as np
from PySide6.QtCore import QEvent, QItemSelectionModel, QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import (
    QCompleter,
    QHeaderView,
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from engine.arrays import Integers
from engine.data.browsing import find_rows, sorted_rows
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.report.formats import counted
from gui.data_panel.fields import MOST_LEVELS_LISTED, search_box
from gui.data_panel.table_model import DatasetModel, shown_text
from gui.job_bridge import JobBridge
from gui.labels import ElidedLabel
from gui.layouts import Grow, column, row
from gui.widgets import Index, as_table, button

_LANE = "arrange_rows"
_USUAL_WIDTH, _WIDEST = 84, 220


class _CellEditor(QStyledItemDelegate):
    """Suggests a category's levels as they are typed."""

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        editor, model = QLineEdit(parent), index.model()
        if isinstance(model, DatasetModel):
            completer = QCompleter(list(model.cell(index)[1].levels[:MOST_LEVELS_LISTED]), editor)
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
            editor.setCompleter(completer)
        return editor


class _Grid(QTableView):
    def event(self, event: QEvent) -> bool:
        """For the Menu key Qt gives a point that counts the headings in, and so lies on another row."""
        if isinstance(event, QContextMenuEvent) and event.reason() == QContextMenuEvent.Reason.Keyboard:
            self.scrollTo(self.currentIndex())
            self.customContextMenuRequested.emit(self.visualRect(self.currentIndex()).center())
            return True
        return super().event(event)


class DataTable(QWidget):
    column_chosen = Signal(str)

    def __init__(self, bridge: JobBridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._singled_out: Integers | None = None
        self._sort: tuple[str, bool] | None = None
        self._widths: dict[str, int] = {}
        self.model = DatasetModel(self, editable=True)
        self.view = self._build_view()
        self.finder = search_box("Find in the data")
        self._typing = QTimer(self, singleShot=True, interval=200)
        self._typing.timeout.connect(self._find)
        self.finder.textEdited.connect(lambda: self._typing.start())
        self.status = ElidedLabel(role="note")
        self.show_all = button("Show all rows", self._show_all, "link")
        self.show_all.hide()
        self.status.setMinimumHeight(self.show_all.sizeHint().height())
        self.setLayout(column(self.view, row(Grow(self.status), self.show_all), spacing=2))

    def _build_view(self) -> QTableView:
        view = as_table(_Grid(), "Data")
        view.setModel(self.model)
        view.setItemDelegate(_CellEditor(view))
        view.setCornerButtonEnabled(False)
        view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        across, down = view.horizontalHeader(), view.verticalHeader()
        down.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        down.setDefaultSectionSize(26)
        down.setHighlightSections(False)
        across.setDefaultSectionSize(_USUAL_WIDTH)
        across.setTextElideMode(Qt.TextElideMode.ElideRight)
        across.setSortIndicatorShown(True)
        # A header that shares the view's selection asks about every row each time that it is drawn.
        across.setSelectionModel(QItemSelectionModel(self.model, view))
        across.sectionPressed.disconnect()
        across.sectionEntered.disconnect()
        across.sectionClicked.connect(self.cycle_sort)
        across.sectionResized.connect(self._keep_width)
        view.selectionModel().currentColumnChanged.connect(self._announce_column)
        return view

    def set_dataset(self, data: Dataset) -> None:
        before = self.model.dataset
        same_rows = data.lines is before.lines or np.array_equal(data.lines, before.lines)
        if self._sort and self._sort[0] not in data:
            self._sort = None
        if same_rows:
            # A corrected row stays where it is, even if it is now out of order.
            self._show(data, self.model.rows)
            return
        self._singled_out = None
        self._show(data, None)
        self._arrange()

    def forget(self) -> None:
        """Drop the sorting and finding that belonged to other data."""
        self._bridge.drop(_LANE)
        self._sort = self._singled_out = None
        self._widths.clear()
        self.finder.clear()
        self.model.set_dataset(None)

    def single_out(self, rows: Integers, name: str | None) -> None:
        self.finder.clear()
        self._singled_out = rows
        self._arrange(name)

    def go_to_column(self, name: str) -> None:
        current = self.view.currentIndex()
        if current.column() != (position := self._position(name)):
            top = max(self.view.rowAt(0), 0)
            in_view = current.isValid() and self.view.rowViewportPosition(current.row()) in range(self.view.height())
            self.view.setCurrentIndex(self.model.index(current.row() if in_view else top, position))

    def selected_rows(self) -> Integers:
        """Positions in the Dataset."""
        selection = self.view.selectionModel().selection()
        spans = [
            self.model.rows[span.top() : span.bottom() + 1] for span in map(selection.at, range(selection.count()))
        ]
        return np.unique(np.concatenate(spans)) if spans else np.arange(0)

    def _position(self, name: str) -> int:
        return next((at for at, each in enumerate(self.model.dataset.columns) if each.name == name), -1)

    def _announce_column(self, index: QModelIndex) -> None:
        if index.isValid():
            self.column_chosen.emit(self.model.cell(index)[1].name)

    def cycle_sort(self, section: int) -> None:
        name = self.model.dataset.columns[section].name
        self._sort = {(name, False): (name, True), (name, True): None}.get(self._sort or ("", False), (name, False))
        self.column_chosen.emit(name)
        self._arrange()

    def _find(self) -> None:
        self._singled_out = None
        self._arrange()

    def _show_all(self) -> None:
        self.finder.clear()
        self._find()

    def _arrange(self, go_to: str | None = None) -> None:
        data, text, sort, chosen = self.model.dataset, self.finder.text().strip(), self._sort, self._singled_out

        def work(job: Job) -> tuple[Integers, str | None]:
            rows, name = (
                find_rows(data, text, job) if text else (np.arange(len(data)) if chosen is None else chosen, go_to)
            )
            return sorted_rows(data[sort[0]], rows, sort[1]) if sort else rows, name

        def finish(arranged: tuple[Integers, str | None]) -> None:
            self._show(self.model.dataset, arranged[0])
            if arranged[1] is not None:
                self.view.setCurrentIndex(self.model.index(0, self._position(arranged[1])))

        if text or sort:
            self._bridge.start(_LANE, work, finish)
        else:
            self._bridge.drop(_LANE)
            finish(work(Job()))

    def _show(self, data: Dataset, rows: Integers | None) -> None:
        bars = [(bar, bar.value()) for bar in (self.view.horizontalScrollBar(), self.view.verticalScrollBar())]
        self.model.set_dataset(data, rows)
        self._fit_columns()
        self.view.doItemsLayout()
        for bar, value in bars:
            bar.setValue(value)
        name, descending = self._sort or ("", False)
        order = Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder
        self.view.horizontalHeader().setSortIndicator(self._position(name), order)
        shown = len(self.model.rows)
        self.show_all.setVisible(shown < len(data))
        self.status.setText(
            f"Showing {shown:,} of {counted(len(data), 'row')}. Analyses still use them all."
            if shown < len(data)
            else "Double-click a cell to correct it. Click a heading to sort. Right-click a row to exclude it."
        )

    def _fit_columns(self) -> None:
        """From each name and a few cells: asking Qt would read a thousand cells a column."""
        measure, data = self.fontMetrics().horizontalAdvance, self.model.dataset
        sample = range(min(len(data), 12 if len(data.columns) < 200 else 0))
        for position, each in enumerate(data.columns):
            if each.name not in self._widths:
                widths = [_USUAL_WIDTH, measure(each.name) + 58, *(measure(shown_text(each, at)) + 28 for at in sample)]
                self._widths[each.name] = min(max(widths), _WIDEST)
            self.view.setColumnWidth(position, self._widths[each.name])

    def _keep_width(self, section: int, _old: int, width: int) -> None:
        self._widths[self.model.dataset.columns[section].name] = width
