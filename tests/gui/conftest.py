"""Fixtures for driving real widgets. Every test here has private settings, and may leave no worker running."""

import gc
import threading

import numpy as np
import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QSettings
from PySide6.QtWidgets import QApplication

from engine.analyses.registry import parse_spec
from engine.data.construct import dataset_from
from engine.project import Analysis, Project
from gui import crash, project_files, theme
from gui.job_bridge import JobBridge
from gui.window import MainWindow


@pytest.fixture(autouse=True)
def private_desktop(qapp, tmp_path, monkeypatch):
    """Settings, recovery files and logs go to a temporary folder. Cycles are collected only between tests."""
    folder = tmp_path / "private"
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
    qapp.setOrganizationName("Countwise tests")
    monkeypatch.setenv("XDG_DATA_HOME", str(folder))
    monkeypatch.setattr(project_files, "private_folder", lambda: folder)
    monkeypatch.setattr(crash, "private_folder", lambda: folder)
    theme.apply(qapp, "light")
    gc.disable()
    yield folder
    # The offscreen clipboard outlives Python, and crashes at exit if it still holds something copied.
    qapp.clipboard().clear()
    workers = [thread for thread in threading.enumerate() if thread.name == "countwise-worker"]
    for thread in workers:
        thread.join(5)
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(1)
    gc.enable()
    assert not any(thread.is_alive() for thread in workers)


@pytest.fixture
def bridge(qapp):
    """A JobBridge for a panel on its own. Work that crashes fails the test."""
    bridge, crashes = JobBridge(), []
    bridge.crashed.connect(crashes.append)
    yield bridge
    bridge.shut_down()
    if crashes:
        raise crashes[0]


@pytest.fixture
def window(qtbot, private_desktop):
    """The real window at 1280 x 720. `window.crashed` collects workers' crashes; any left there fail the test."""
    before = set(QApplication.allWidgets())
    window = MainWindow()
    window.crashed = []
    window.bridge.crashed.connect(window.crashed.append)
    window.resize(1280, 720)
    window.show()
    yield window
    window.files.confirm_discard = lambda: True
    window.close()
    crashed = window.crashed
    window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    if crashed:
        raise crashed[0]
    # Qt keeps its tooltip for a while by itself.
    leaked = [each for each in set(QApplication.allWidgets()) - before if each.objectName() != "qtooltip_label"]
    assert not leaked


@pytest.fixture
def idle(qtbot, window):
    """Call it to wait until the window's workers have finished and their results are laid out."""

    def wait():
        for _ in range(2):
            qtbot.waitUntil(lambda: not window.bridge.busy, timeout=30_000)
            qtbot.wait(1)

    return wait


@pytest.fixture
def trial():
    """A small simulated trial, with a column for each role."""
    random, rows = np.random.default_rng(7), 240
    treated, age, days = np.arange(rows) % 2, random.integers(18, 70, rows), random.integers(60, 120, rows)
    mean = np.exp(1.2 - 0.4 * treated + 0.01 * (age - 40))
    return {
        "drinks": random.negative_binomial(2, 2 / (2 + mean)),
        "arm": np.where(treated, "Advice", "Control"),
        "age": age,
        "sex": random.choice(["Female", "Male"], rows),
        "site": random.integers(1, 4, rows),
        "days_followed": days,
        "people": random.integers(1, 3, rows),
        "person": np.arange(rows) // 2,
    }


@pytest.fixture
def start(window, idle, trial):
    """Call it with keys of a spec to open the trial in the window, on that analysis."""

    def open_trial(**keys):
        project = Project.from_dataset(dataset_from(trial), "Trial")
        window.document.reset(project.with_analysis(Analysis(parse_spec(keys))))
        window.analysis_page.wizard.go_past_table()
        idle()

    return open_trial
