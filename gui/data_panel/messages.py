"""The notices under the data table. They take only the room that they need, and scroll if there are many."""

from collections.abc import Sequence

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from engine.messages import Notice
from gui.layouts import column, scrolling
from gui.notices import NoticeList

_TALLEST = 160


class MessageArea(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.list = NoticeList()
        self.setLayout(column(scrolling(column(self.list, None, spacing=0))))
        self._settling = QTimer(self, singleShot=True, interval=0)
        self._settling.timeout.connect(self._fit)
        self.setFixedHeight(0)
        self.hide()

    def show_notices(self, notices: Sequence[Notice]) -> None:
        self.list.show_notices(notices)
        self.setVisible(bool(notices))
        # New notices have no height until the event loop has shown them.
        self._settling.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._settling.start()

    def _fit(self) -> None:
        self.setFixedHeight(max(0, min(self.list.heightForWidth(self.width() - 12), _TALLEST)))
