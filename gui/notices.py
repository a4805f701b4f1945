"""Shows the engine's notices, with a button for each remedy."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from engine.messages import Action, Notice
from gui.labels import IconLabel, Label
from gui.layouts import AtTop, Flow, Grow, clear, column, row
from gui.widgets import button


def action_buttons(actions: Iterable[Action], perform: Callable[[Action], object], role: str) -> list[QPushButton]:
    return [button(action.label, partial(perform, action), role) for action in actions]


_LEVELS = {
    "good": ("good", "ph.check-circle-fill", "good"),
    "info": ("info", "ph.info-fill", "accent"),
    "caution": ("caution", "ph.warning-fill", "caution"),
    "problem": ("trouble", "ph.warning-circle-fill", "problem"),
}


class NoticeView(QFrame):
    """A notice with a button for each of its actions."""

    triggered = Signal(object)  # the Action

    def __init__(self, notice: Notice) -> None:
        super().__init__()
        self.notice = notice
        role, icon, tone = _LEVELS[notice.level]
        self.setProperty("role", role)
        text = Label(notice.in_full)
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        body = column(text, spacing=6)
        if notice.actions:
            body.addWidget(Flow(action_buttons(notice.actions, self.triggered.emit, "small")))
        self.setLayout(row(AtTop(IconLabel(icon, tone, 17)), Grow(body), margins=(10, 8, 10, 8)))


class NoticeList(QWidget):
    """Notices one above the other. It takes no room when there are none."""

    triggered = Signal(object)  # the Action

    def __init__(self) -> None:
        super().__init__()
        self.notices: tuple[Notice, ...] = ()
        self._layout = column(spacing=6)
        self.setLayout(self._layout)
        self.hide()

    def show_notices(self, notices: Iterable[Notice]) -> None:
        notices = tuple(notices)
        if notices == self.notices:
            return
        self.notices = notices
        clear(self._layout)
        for notice in notices:
            view = NoticeView(notice)
            view.triggered.connect(self.triggered)
            self._layout.addWidget(view)
        self.setVisible(bool(notices))
