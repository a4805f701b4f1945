import os
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from engine.analyses.counts.spec import CountsSpec
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.messages import AddStep
from engine.project import Analysis, Project, Source
from engine.project.archive import open_project
from gui import project_files
from gui.document import Document
from gui.job_bridge import JobBridge
from gui.project_files import ProjectFiles
from gui.sidebar import DATA as DATA_PAGE
from tests.gui.driving import click

DATA = dataset_from({"y": [0, 1, 5]})


@pytest.fixture
def answers(monkeypatch):
    """The buttons to press in the coming questions. A question too many, or too few, fails the test."""
    waiting = []

    def press(box):
        label = waiting.pop(0)
        next(button for button in box.buttons() if button.text() == label).click()

    monkeypatch.setattr(QMessageBox, "exec", press)
    yield waiting
    assert not waiting


class Session:
    def __init__(self, qtbot):
        self.qtbot, self.window, self.document, self.bridge = qtbot, QWidget(), Document(), JobBridge()
        self.files = ProjectFiles(self.document, self.bridge, self.window)
        self.document.reset(Project.from_dataset(DATA, "Trial"))

    def edit(self, name):
        self.document.apply("Add", self.document.project.with_analysis(Analysis(CountsSpec(), name)))

    def names(self):
        self.qtbot.waitUntil(lambda: not self.bridge.busy)
        return [analysis.name for analysis in self.document.project.analyses]


@pytest.fixture
def launch(qtbot, tmp_path, monkeypatch, answers):
    monkeypatch.setattr(project_files, "AUTOSAVE_MILLISECONDS", 0)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "work"), ""))
    sessions = []
    yield lambda: sessions.append(Session(qtbot)) or sessions[-1]
    for session in sessions:
        session.bridge.shut_down()
        session.files.close()
        session.window.deleteLater()


def copies(tmp_path):
    return list(tmp_path.glob("private/recovery/*/state.json"))


def test_saving_opening_and_the_recent_list(launch, tmp_path):
    first, second, path = launch(), launch(), tmp_path / "work.countwise"
    first.edit("Drinks")
    assert first.files.modified and first.files.save() and not first.files.modified
    first.document.history.undo()
    assert first.files.modified
    first.document.history.redo()
    assert not first.files.modified
    assert second.files.recent() == [path]
    second.files.open(path)
    assert (second.names(), second.files.title, second.files.modified) == (["Drinks"], "work", False)
    second.document.reset(Project.from_dataset(DATA, "Other"))
    assert second.files.path is None
    path.unlink()
    assert not second.files.recent()


def test_changes_are_not_discarded_unasked(launch, answers, tmp_path, monkeypatch):
    session = launch()
    assert session.files.confirm_discard()
    session.edit("Drinks")
    answers += ["Cancel", "Discard", "Save"]
    assert [session.files.confirm_discard() for _ in range(3)] == [False, True, True]
    assert (tmp_path / "work.countwise").exists()
    session.document.reset(Project(DATA, source=Source(DATA, "Pasted data", None, {})))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "absent" / "work"), ""))
    answers += ["Save"]
    assert not session.files.confirm_discard()
    assert session.files.modified


def test_another_windows_save_is_not_overwritten_unasked(launch, answers, tmp_path, monkeypatch):
    session, path = launch(), tmp_path / "work.countwise"
    session.files.save()
    os.utime(path, (1, 1))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    answers += ["Cancel", "Cancel", "Replace it"]
    assert [session.files.save(), session.files.save_as(), session.files.save()] == [False, False, True]


@pytest.mark.parametrize("other_saves", ["never", "before the copy", "after the copy"])
def test_recovered_work_is_not_saved_over_another_windows(window, launch, idle, answers, qtbot, tmp_path, other_saves):
    lost, other, path = launch(), launch(), tmp_path / "work.countwise"
    lost.files.save()
    other.files.open(path)
    other.names()
    if other_saves == "before the copy":
        other.edit("Theirs")
        other.files.save()
    lost.edit("Mine")
    qtbot.waitUntil(lambda: bool(copies(tmp_path)) and not lost.files._autosave.busy)
    lost.files._autosave._claim.release()
    if other_saves == "after the copy":
        other.edit("Theirs")
        other.files.save()
    answers += ["Recover"] if other_saves == "never" else ["Recover", "Cancel"]
    window.files.offer_recovery()
    idle()
    click(window.menus.tools[window.menus.save])
    (saved,) = open_project(path, Job()).analyses
    assert saved.name == ("Mine" if other_saves == "never" else "Theirs")


def test_a_damaged_project_leaves_the_work_open(launch, tmp_path):
    session, path = launch(), tmp_path / "broken.countwise"
    session.edit("Drinks")
    path.write_text("not a project")
    session.files.open(path)
    assert session.names() == ["Drinks"]
    assert session.window.findChild(QMessageBox).isVisible()


def test_open_windows_leave_each_others_copies_alone(launch, qtbot, tmp_path):
    first, second = launch(), launch()
    first.edit("First")
    second.edit("Second")
    qtbot.waitUntil(lambda: len(copies(tmp_path)) == 2)
    launch().files.offer_recovery()
    second.files.close()
    (copy,) = copies(tmp_path)
    assert "First" in copy.read_text()
    first.files.save()
    assert not list(tmp_path.glob("private/recovery/*"))


CRASHING = """
import sys
from pathlib import Path
from PySide6.QtCore import QCoreApplication
from engine.analyses.counts.spec import CountsSpec
from engine.data.construct import dataset_from
from engine.messages import AddStep
from engine.project import Analysis, Project
from gui.autosave import Autosave

application = QCoreApplication()
autosave = Autosave(Path(sys.argv[1]), application)
project = Project.from_dataset(dataset_from({"y": [7]}), "Lost").with_analysis(Analysis(CountsSpec(), "Unsaved"))
autosave.write(project, "Lost", None)
sys.stdin.read()
"""


@pytest.mark.parametrize(("answer", "names", "left"), [("Recover", ["Unsaved"], 1), ("Discard", [], 0)])
def test_work_is_offered_after_a_kill(launch, answers, qtbot, tmp_path, answer, names, left):
    session = launch()
    command = [sys.executable, "-c", CRASHING, tmp_path / "private" / "recovery"]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdin=subprocess.PIPE) as other:
        try:
            qtbot.waitUntil(lambda: bool(copies(tmp_path)), timeout=30_000)
            session.files.offer_recovery()
        finally:
            other.kill()
    answers += ["Not now", answer]
    assert [session.files.offer_recovery() for _ in range(2)] == [False, bool(names)]
    assert (session.names(), session.files.modified, len(copies(tmp_path))) == (names, bool(names), left)
    launch().files.offer_recovery()


def test_the_window_warns_beside_results_of_a_step_that_does_not_apply(window, idle):
    project = Project.from_dataset(DATA, "Trial").with_analysis(Analysis(CountsSpec()))
    window.document.reset(project)
    for form in (
        {"step": "log_plus_one", "name": "log", "column": "y"},
        {"step": "sum", "name": "all", "columns": ["log"]},
    ):
        window.perform(AddStep("", form))
    idle()
    assert not window.analysis_page.warnings.isVisible()
    window.data_panel.steps.rows[0].remove.click()
    idle()
    assert window.analysis_page.warnings.isVisible()
    assert window.isWindowModified()


@pytest.mark.parametrize("closing", [False, True])
def test_a_label_that_is_still_being_typed_is_saved(window, start, idle, qtbot, tmp_path, closing):
    start()
    window.go_to(DATA_PAGE)
    window.files.path = tmp_path / "trial.countwise"
    window.files._ask = lambda *_: "Save"
    with qtbot.waitActive(window):
        window.activateWindow()
    box = window.data_panel.editor.label
    box.setFocus()
    qtbot.keyClicks(box, "Drinks a day")
    assert window.files.confirm_discard() if closing else window.files.save()
    assert open_project(window.files.path, Job()).data["drinks"].label == "Drinks a day"
    assert box.hasFocus() and not window.files.modified
