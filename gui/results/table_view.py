"""A Table on the screen, with its title, notes, Copy and Export."""

from PySide6.QtCore import QMimeData, QModelIndex, Qt, QTimer
from PySide6.QtGui import QGuiApplication, QKeySequence, QShortcut

from engine.report.export import clipboard
from engine.report.tree import Place, Table
from gui.labels import Label
from gui.layouts import Grow, column, row
from gui.results.context import Context, NodeView
from gui.results.item_buttons import ItemButtons
from gui.results.table_grid import TableGrid


class TableView(NodeView):
    def __init__(self, context: Context, place: Place) -> None:
        super().__init__(context, place)
        self._title, self._notes = Label(role="strong"), Label(role="note")
        self.grid = TableGrid()
        self.buttons = ItemButtons(context, self._copy, lambda: context.export_requested.emit(place, {}))
        heading = row(Grow(self._title), self.buttons, spacing=2)
        self.setLayout(
            column(heading, self.grid.sideways, self.grid, self._notes, None, spacing=4, margins=(0, 0, 0, 10))
        )
        self.grid.clicked.connect(self._perform)
        for keys, slot in ((QKeySequence.StandardKey.Copy, self._copy), (Qt.Key.Key_Return, self._perform_current)):
            # Given beside a slot, the context is ignored, and the shortcut would take these keys from every widget.
            QShortcut(QKeySequence(keys), self.grid, slot).setContext(Qt.ShortcutContext.WidgetShortcut)

    @property
    def table(self) -> Table:
        return self.grid.cells.table

    def show_node(self, node: Table) -> None:
        if node is self.table:
            return
        self._title.setText(node.title)
        self._notes.show_text("\n".join(node.notes))
        self.grid.setAccessibleName(node.title)
        self.buttons.name(node.title)
        self.grid.show_table(node)

    def _copy(self) -> None:
        if self.context.exportable:
            contents = QMimeData()
            contents.setHtml(clipboard.as_html(self.table))
            contents.setText(clipboard.as_text(self.table))
            QGuiApplication.clipboard().setMimeData(contents)
            self.buttons.copy.setText("Copied")
            QTimer.singleShot(1500, self, lambda: self.buttons.copy.setText("Copy"))

    def _perform_current(self) -> None:
        self._perform(self.grid.currentIndex())

    def _perform(self, index: QModelIndex) -> None:
        if index.isValid() and (action := self.grid.cells.shown(index).action):
            self.context.triggered.emit(action)
