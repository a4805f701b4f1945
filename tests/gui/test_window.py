import os
import threading
import time

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit, QScrollArea

from engine.messages import IncompleteError, OpenAnalysis, UserError
from engine.report.tree import Result, Text
from gui import analysis_page, crash, theme
from gui.notices import NoticeView
from tests.gui.driving import click, click_index, field, pick, press, visible
from tests.sample_result import sample_result


@pytest.fixture
def analyse(monkeypatch):
    """Call it with a function (dataset, spec, job) to stand in for the analysis."""

    def use(runner):
        monkeypatch.setattr(analysis_page, "run_analysis", runner)

    use(lambda *_: sample_result())
    return use


def texts(widget):
    return [label.text() for label in visible(widget, QLabel) if label.text()]


def titles(window):
    return [window.sidebar.list.item(row).text() for row in range(window.sidebar.list.count())]


def until_cancelled(_dataset, _spec, job):
    job.publish(lambda: Result((Text("So far"),), (), {}))
    while True:
        job.progress("Fitting", 1, 8)
        time.sleep(0.005)


def test_a_superseded_result_never_appears(window, start, idle, analyse):
    start(outcome="drinks")
    release, results = threading.Event(), window.analysis_page.results

    def slow_for_age(_dataset, spec, _job):
        if spec.outcome == "age":
            release.wait(5)
        return Result((Text(f"About {spec.outcome}"),), (), {})

    analyse(slow_for_age)
    pick(field(window, "outcome").picker, "age")
    assert not window.menus.export.isEnabled()
    pick(field(window, "outcome").picker, "site")
    idle()
    release.set()
    window.bridge.shut_down()
    assert texts(results) == ["About site"] and window.menus.export.isEnabled()


def test_cancel_stops_a_fit_which_can_be_run_again(window, start, idle, analyse, qtbot):
    start(outcome="drinks")
    analyse(until_cancelled)
    pick(field(window, "outcome").picker, "age")
    qtbot.waitUntil(lambda: "So far" in texts(window) and window.status.cancel_button.isVisible())
    assert not window.menus.export.isEnabled()
    click(window.status.cancel_button)
    assert not window.bridge.busy and "So far" not in texts(window)
    analyse(lambda *_: sample_result())
    click(window.analysis_page.results.retry_button)
    idle()
    assert window.menus.export.isEnabled()


def test_closing_during_a_fit_leaves_no_worker(window, start, analyse):
    start(outcome="drinks")
    analyse(until_cancelled)
    pick(field(window, "outcome").picker, "age")
    window.files.confirm_discard = lambda: True
    assert window.close()
    assert not [thread for thread in threading.enumerate() if thread.name == "countwise-worker"]


@pytest.mark.parametrize(("error", "notices"), [(IncompleteError("Choose"), 0), (UserError("bad", "Choose"), 1)])
def test_an_open_question_is_a_prompt_and_a_refusal_a_notice(window, start, analyse, error, notices):
    def refuse(*_):
        raise error

    analyse(refuse)
    start()
    results = window.analysis_page.results
    assert "Choose" in texts(results) and len(visible(results, NoticeView)) == notices
    assert not window.menus.export.isEnabled()


def test_a_crash_gives_a_calm_dialog_and_a_private_log(window, start, analyse, qtbot):
    def fail(dataset, *_):
        try:
            float(dataset["sex"].text(0))
        except ValueError as error:
            raise KeyError(dataset["arm"].text(0)) from error

    analyse(fail)
    start(outcome="drinks")
    assert isinstance(window.crashed.pop(), KeyError)
    qtbot.waitUntil(lambda: window.crashes.dialog is not None)
    log = crash.log_path().read_text()
    assert "KeyError" in log and "ValueError" in log and "in fail" in log
    assert "Control" not in log and "male" not in log.lower()
    assert os.name == "nt" or crash.log_path().stat().st_mode & 0o077 == 0


def test_analyses_are_added_renamed_duplicated_deleted_and_undone(window, start, idle, analyse):
    start(outcome="drinks")
    rename, duplicate, delete = window.sidebar.analysis_actions
    duplicate.trigger()
    assert titles(window) == ["Data", "drinks", "drinks (2)"]
    rename.trigger()
    editor = visible(window.sidebar, QLineEdit)[0]
    editor.setText("<b>Second</b>")
    QTest.keyClick(editor, Qt.Key.Key_Return)
    idle()
    click(window.menus.tools[window.sidebar.add_action])
    assert titles(window) == ["Data", "drinks", "<b>Second</b>", "New analysis"]
    click_index(window.sidebar.list, window.sidebar.list.model().index(1, 0))
    delete.trigger()
    assert titles(window) == ["Data", "<b>Second</b>", "New analysis"]
    window.menus.undo.trigger()
    idle()
    assert window.sidebar.list.currentItem().text() == "drinks"
    assert field(window, "outcome").picker.chosen == "drinks"


def test_actions_reach_other_pages(window, start, idle, analyse):
    start(outcome="drinks")
    assert "479 of 481 rows used" in texts(window.status)
    press(window.status, "Show")
    assert window.data_panel.isVisible() and not window.menus.export.isEnabled()
    window.perform(OpenAnalysis("Open", "Ages", {"outcome": "age"}))
    idle()
    assert field(window, "outcome").picker.chosen == "age"


def test_dropped_and_pasted_data_are_previewed_before_they_replace_anything(window, start, idle, analyse, tmp_path):
    start(outcome="drinks")
    path, contents = tmp_path / "visits.csv", QMimeData()
    path.write_text("visits,arm\n1,a\n0,b\n")
    contents.setUrls([QUrl.fromLocalFile(path)])
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(
            QPointF(9, 9), Qt.DropAction.CopyAction, contents, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        )
        QApplication.sendEvent(window, event)
    idle()
    assert window.import_panel.isVisible()
    press(window.import_panel, "Cancel")
    assert window.analysis_page.isVisible() and "drinks" in window.document.project.data
    QGuiApplication.clipboard().setText("falls\tarm\n2\ta\n0\tb\n")
    window.menus.paste.trigger()
    idle()
    click(window.import_panel.use)
    assert "falls" in window.document.project.data and window.analysis_page.isVisible()


def test_appearance(window):
    window.menus.appearances["dark"].trigger()
    assert theme.colours().dark and window.grab().toImage().pixelColor(5, 300).lightness() < 60


def test_the_start_page_fits_a_small_screen_with_a_full_list_of_recent_files(window, qtbot, tmp_path):
    window.resize(1280, 690)
    window.start_page.show_recent([tmp_path / f"trial {number}.csv" for number in range(10)])
    qtbot.wait(20)
    assert window.start_page.findChild(QScrollArea).verticalScrollBar().maximum() == 0
