"""The manual's window: contents and search beside the page."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from gui import theme
from gui.layouts import column, frame, row
from gui.manual import pages
from gui.manual.reader import Reader
from gui.widgets import as_list, text_box, tool_button

_TARGET = Qt.ItemDataRole.UserRole
_Key = QKeySequence.StandardKey


class Manual(QWidget):
    """It has no parent, so that it can lie behind the main window while the analyst follows it."""

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Countwise manual")
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self.resize(QSize(1100, 820).boundedTo(self.screen().availableSize() - QSize(40, 60)))
        self.reader = Reader()
        self.search = text_box("Search the manual", prompt="Search", clearable=True)
        self.list = as_list(QListWidget(), "Contents")
        self.list.setProperty("role", "contents")
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.back = tool_button(self._move("Back", "left", _Key.Back))
        self.forward = tool_button(self._move("Forward", "right", _Key.Forward))
        side = frame("panel", column(row(self.back, self.forward, self.search, spacing=2), self.list, margins=10))
        side.setFixedWidth(270)
        self.setLayout(row(side, self.reader, spacing=0))
        self._connect()
        self._list()

    def _move(self, text: str, side: str, keys: _Key) -> QAction:
        action = QAction(theme.icon(f"ph.arrow-{side}"), text, self)
        action.setShortcuts(keys)
        action.setEnabled(False)
        return action

    def _connect(self) -> None:
        back, forward = self.back.defaultAction(), self.forward.defaultAction()
        back.triggered.connect(self.reader.backward)
        forward.triggered.connect(self.reader.forward)
        self.reader.backwardAvailable.connect(back.setEnabled)
        self.reader.forwardAvailable.connect(forward.setEnabled)
        self.reader.historyChanged.connect(self._show_place)
        self.search.textChanged.connect(self._list)
        self.search.returnPressed.connect(self._open_next)
        self.list.currentItemChanged.connect(self._open)
        self.list.itemClicked.connect(self._open)
        QShortcut(QKeySequence(_Key.Find), self, self._start_search)
        for keys in ("Ctrl+W", "Esc"):
            QShortcut(QKeySequence(keys), self, self.close)

    def open_at(self, target: str) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.search.clear()
        self.reader.go_to(target)
        self.reader.setFocus()
        self.raise_()
        self.activateWindow()

    def _start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _list(self) -> None:
        words = self.search.text().split()
        with QSignalBlocker(self.list):
            self.list.clear()
            if words:
                self._list_matches(words)
            else:
                self._list_contents()
        self.reader.mark(words)
        self._show_place()

    def _list_matches(self, words: list[str]) -> None:
        for each in pages.search(words):
            where = "" if each.heading == each.page_title else f"\n    in {each.page_title}"
            self._add(each.heading + where, each.target)
        if not self.list.count():
            self._add("Nothing found. Try fewer words.")

    def _list_contents(self) -> None:
        for heading, labels in pages.contents().items():
            if heading:
                self._add(heading).setSizeHint(QSize(0, 32))
            for name, label in labels.items():
                self._add(label, name)

    def _add(self, text: str, target: str = "") -> QListWidgetItem:
        item = QListWidgetItem(text, self.list)
        item.setData(_TARGET, target)
        if not target:
            item.setFlags(Qt.ItemFlag.NoItemFlags)
            item.setTextAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom)
        return item

    def _open(self, item: QListWidgetItem | None) -> None:
        if item and item.data(_TARGET):
            self.reader.go_to(item.data(_TARGET))

    def _open_next(self) -> None:
        self.list.setCurrentRow((self.list.currentRow() + 1) % self.list.count())

    def _show_place(self) -> None:
        for item in map(self.list.item, range(self.list.count())):
            if item.data(_TARGET) == self.reader.page_name:
                with QSignalBlocker(self.list):
                    self.list.setCurrentItem(item)
