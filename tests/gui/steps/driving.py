"""The moves that the tests of steps share."""

from gui.data_panel.dialogs.base import StepDialog
from tests.gui.driving import (
    click,
    click_index,
    visible,
)


def dialog_in(window):
    (dialog,) = visible(window, StepDialog)
    return dialog


def show(window, idle, position):
    """Click an entry of the sidebar: 0 is Data."""
    click_index(window.sidebar.list, window.sidebar.list.model().index(position, 0))
    idle()


def choose_from(button, start):
    next(action for action in button.menu().actions() if action.text().startswith(start)).trigger()


def open_file(window, idle, path):
    window.open_path(path)
    idle()
    click(window.import_panel.use)
    idle()
