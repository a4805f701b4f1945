"""What the views of one result share."""

import itertools
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.report.tree import Place
from gui.job_bridge import JobBridge

# Numbers the drags, so that each is undone in one step.
DRAGS = itertools.count(1)


class Context(QObject):
    """`memory` holds the analyst's place (tab, choice, scroll, series), so that it outlives the views."""

    triggered = Signal(object)  # an Action
    export_requested = Signal(object, object)  # the Place of an item, and whether each series is shown
    copy_requested = Signal(object, object)  # likewise, of a figure
    series_switched = Signal()
    exportable_changed = Signal(bool)
    room_changed = Signal()

    def __init__(self, bridge: JobBridge, parent: QObject) -> None:
        super().__init__(parent)
        self.bridge = bridge
        self.memory: dict[tuple[str, Place], Any] = {}
        self.exportable = False
        self.room = 400  # the height of a page, in pixels

    def set_exportable(self, exportable: bool) -> None:
        self.exportable = exportable
        self.exportable_changed.emit(exportable)

    def set_room(self, room: int) -> None:
        if room != self.room:
            self.room = room
            self.room_changed.emit()


class NodeView(QWidget):
    """Shows one node, and then each later version of it in the same widgets, so that nothing flickers."""

    def __init__(self, context: Context, place: Place) -> None:
        super().__init__()
        self.context = context
        self.place = place

    def show_node(self, node: Any) -> None:
        raise NotImplementedError
