"""Every screen can be worked by keyboard and read aloud. Controls are found by type, so new ones are covered."""

import csv

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QLineEdit,
    QPlainTextEdit,
    QRadioButton,
    QSlider,
    QTabBar,
    QTableView,
    QTextEdit,
)

from engine.analyses.registry import KINDS
from gui.widgets import Fold
from gui.wizard.form import Field
from tests.gui.driving import visible
from tests.gui.every_kind import columns, project_starting_with

_CONTROLS = (
    *(QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox),
    *(QLineEdit, QPlainTextEdit, QSlider, QTabBar, QTextEdit),
)


def controls_in(scope):
    """Not the parts of another control, such as a list's header or a number's text box."""
    found = [each for kind in _CONTROLS for each in visible(scope, kind) if each.isEnabled()]
    return [each for each in found if not any(other is not each and other.isAncestorOf(each) for other in found)]


def name_of(widget):
    # A list is otherwise named after whatever is chosen in it.
    spoken = QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)
    return widget.accessibleName() if isinstance(widget, QComboBox) else spoken


class Inspector:
    def __init__(self):
        self.faults, self._looks_seen = {}, set()

    def inspect(self, scope, screen):
        scope.activateWindow()
        controls, stops = controls_in(scope), self.tab_round(scope, screen)
        for control in controls:
            if not name_of(control).strip():
                self._note(screen, control, "has no name")
            # Arrows, not Tab, move within a group of radio buttons.
            peers = control.parent().findChildren(QRadioButton) if isinstance(control, QRadioButton) else [control]
            if not any(peer in stops for peer in peers):
                self._note(screen, control, "cannot be reached by Tab")

    def tab_round(self, scope, screen):
        stops = []
        for _ in range(300):
            QTest.keyClick(scope.focusWidget() or scope, Qt.Key.Key_Tab)
            QApplication.processEvents()
            if (stop := scope.focusWidget()) in stops:
                break
            stops.append(stop)
            if stop.visibleRegion().isEmpty():
                self._note(screen, stop, "has the focus out of sight")
            elif not self._shows_focus(stop):
                self._note(screen, stop, "does not show its focus")
        return stops

    def _shows_focus(self, widget):
        look = (type(widget), widget.property("role"), widget.property("checked"), widget.property("default"))
        if look in self._looks_seen:
            return True
        self._looks_seen.add(look)
        focused = widget.grab().toImage()
        widget.clearFocus()
        plain = widget.grab().toImage()
        widget.setFocus(Qt.FocusReason.TabFocusReason)
        return focused != plain

    def _note(self, screen, widget, fault):
        self.faults.setdefault(f'{type(widget).__name__} "{name_of(widget)}" {fault}', screen)


@pytest.fixture
def inspector():
    inspector = Inspector()
    yield inspector
    assert not inspector.faults, "\n".join(f"{screen}: {fault}" for fault, screen in inspector.faults.items())


def unfold(window, idle):
    for fold in visible(window, Fold):
        fold.toggle.setChecked(True)
    idle()


@pytest.mark.parametrize("kind", KINDS)
def test_every_step_and_page_of_an_analysis(window, idle, inspector, kind):
    window.document.reset(project_starting_with(kind))
    page = window.analysis_page
    idle()
    if KINDS[kind].waits:
        inspector.inspect(window, "before the run")
        page.start_run()
        idle()
    assert page.results.result is not None
    for position in range(max(len(page.wizard.step_list.buttons), page.results.tabs.count())):
        page.wizard.go_to(position)
        page.results.tabs.setCurrentIndex(position)
        idle()
        unfold(window, idle)
        inspector.inspect(window, f"step and page {position + 1}")


def test_tab_follows_the_layout_and_next_leads_to_the_first_question(window, start):
    start(outcome="drinks")
    window.activateWindow()
    wizard, results = window.analysis_page.wizard, window.analysis_page.results
    stops = Inspector().tab_round(window, "")
    first = stops.index(window.sidebar.list)
    stops = stops[first:] + stops[:first]
    landmarks = [
        *wizard.step_list.buttons[:4],
        wizard.step_list.more,
        wizard.back_button,
        wizard.next_button,
        results.tabs,
    ]
    assert [stop for stop in stops if stop in landmarks] == landmarks
    wizard.next_button.setFocus()
    QTest.keyClick(wizard.next_button, Qt.Key.Key_Space)
    assert visible(wizard, Field)[0].isAncestorOf(window.focusWidget())


def test_enter_on_cancel_cancels(window, start, qtbot):
    start(outcome="drinks")
    window.go_to("data")
    window.data_panel.new_variable.menu().actions()[0].trigger()
    (dialog,) = visible(window, QDialog)
    cancel = next(each for each in visible(dialog, QAbstractButton) if each.text() == "Cancel")
    with qtbot.waitSignal(dialog.rejected):
        QTest.keyClick(cancel, Qt.Key.Key_Return)


def test_the_menu_key_acts_on_the_current_row(window, start):
    start(outcome="drinks")
    window.go_to("data")
    (view,) = visible(window.data_panel.table, QTableView)
    view.setCurrentIndex(view.model().index(4, 1))
    point = view.inputMethodQuery(Qt.InputMethodQuery.ImCursorRectangle).center()
    QApplication.sendEvent(view, QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, point, view.mapToGlobal(point)))
    assert QApplication.activePopupWidget().close()
    assert window.data_panel.table.selected_rows().tolist() == [4]


def test_the_manual(window, inspector):
    window.menus.glossary.trigger()
    inspector.inspect(window.menus.manual, "manual")


def test_the_start_page_and_import(window, idle, inspector, tmp_path):
    inspector.inspect(window, "start")
    with (tmp_path / "trial.csv").open("w", newline="") as file:
        csv.writer(file).writerows([columns(), *zip(*columns().values(), strict=True)])
    window.open_path(tmp_path / "trial.csv")
    idle()
    unfold(window, idle)
    inspector.inspect(window, "import")


def test_the_data_page_and_dialogs(window, idle, inspector):
    window.document.reset(project_starting_with("counts"))
    idle()
    openers = [window.menus.export.trigger, window.menus.about.trigger]
    openers += [lambda: window.go_to("data"), lambda: window.data_panel.variables.chosen.emit("arm")]
    panel = window.data_panel
    openers += [each.click for each in (panel.filter, panel.reshape, panel.editor.levels, panel.editor.missing_codes)]
    openers += [action.trigger for action in panel.new_variable.menu().actions()]
    for opener in openers:
        opener()
        idle()
        (scope,) = visible(window, QDialog) or [window]
        unfold(scope, idle)
        inspector.inspect(scope, scope.windowTitle())
        if scope is not window:
            QTest.keyClick(scope, Qt.Key.Key_Escape)
            assert not visible(window, QDialog)
