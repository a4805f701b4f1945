"""Clicks, as an analyst would make them."""

from unittest import mock

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog

from gui.export_dialog.dialog import ExportDialog
from gui.notices import NoticeView
from gui.widgets import Fold
from gui.wizard.form import Field


def visible(parent, kind):
    QApplication.processEvents()
    return [widget for widget in parent.findChildren(kind) if widget.isVisible()]


def click(button):
    QApplication.processEvents()
    assert button.isVisible() and button.isEnabled()
    QTest.mouseClick(button, Qt.MouseButton.LeftButton, pos=QPoint(8, button.height() // 2))


def press(parent, text):
    """Click the first visible button with this text."""
    click(next(button for button in visible(parent, QAbstractButton) if button.text() == text))


def type_into(box, text, enter=True):
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, text)
    if enter:
        QTest.keyClick(box, Qt.Key.Key_Return)


def click_index(view, index):
    view.scrollTo(index)
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=view.visualRect(index).center())


def click_tab(tabs, title):
    index = [tabs.tabText(index) for index in range(tabs.count())].index(title)
    QTest.mouseClick(tabs, Qt.MouseButton.LeftButton, pos=tabs.tabRect(index).center())


def unfold(parent, title):
    """Open the fold with this title, unless it is open."""
    fold = next(fold for fold in visible(parent, Fold) if fold.toggle.text() == title)
    if not fold.toggle.isChecked():
        click(fold.toggle)
    return fold


def open_cautions(window):
    """The notices behind the card's count of cautions."""
    results = window.analysis_page.results
    if not results.drawer.isVisible():
        click(results.answer.cautions_button)
    return visible(results.drawer, NoticeView)


def step(window, title):
    """An optional step lies behind More."""
    steps = window.analysis_page.wizard.step_list
    wanted = next(button for button in steps.buttons if button.accessibleName().endswith(title))
    if wanted.isHidden():
        click(steps.more)
    click(wanted)


def choose_kind(window, kind):
    """By the answer that leads to it from an ordinary analysis."""
    step(window, "The count")
    click(field(window, "kind").links[kind])


def simulate(window, kind):
    window.menus.simulators[kind].trigger()


def field(window, key):
    """The wizard's visible field for a key of the spec."""
    return next(each for each in visible(window, Field) if each.key == key)


def tick(column_list, name):
    position = [entry.name for entry in column_list.entries].index(name)
    click_index(column_list.view, column_list.view.model().index(position))


def pick(picker, name):
    """From the open list, if that stands in the picker's place."""
    QApplication.processEvents()
    if picker.isHidden():
        tick(picker.parent().list, name)
        return
    click(picker)
    tick(picker.list, name)


def choose(values, value):
    """Pick from one of the export dialog's lists with the keyboard."""
    steps = values.values.index(value) - values.currentIndex()
    for _ in range(abs(steps)):
        QTest.keyClick(values, Qt.Key.Key_Down if steps > 0 else Qt.Key.Key_Up)


def open_export(window, idle, button=None):
    click(button or window.menus.tools[window.menus.export])
    idle()
    (dialog,) = visible(window, ExportDialog)
    return dialog


def export_to(window, idle, path, name="xlsx", dialog=None):
    """Export through the dialog, answering the file dialog with `path`."""
    dialog = dialog or open_export(window, idle)
    choose(dialog.format, name)
    idle()
    with mock.patch.object(QFileDialog, "getSaveFileName", lambda *_: (str(path), "")):
        click(dialog.confirm)
    idle()
    return path


def spec_in(window, position=0):
    return window.document.project.analyses[position].spec


def newest_spec(window):
    return spec_in(window, -1)


def values_shown(window):
    results = window.analysis_page.results
    assert results.card.held is None, results.card.held.for_terminal
    return results.result.values
