"""Nested and crossed levels by mouse."""

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication, QLabel

from engine.jobs import Job
from engine.project.archive import open_project, save_project
from gui.results.plot_view import PlotView
from tests.gui.driving import click, click_tab, export_to, field, pick, press, spec_in, step, tick, visible
from tests.gui.test_repeated import open_on


def chicks():
    """Simulated ticks on the chicks of 60 broods in 20 locations."""
    random, brood = np.random.default_rng(0), np.repeat(np.arange(60), 4)
    height, weight = random.normal(450, 30, 20).round()[brood // 3], random.normal(20, 3, 240).round(1)
    level = 1.5 - 0.02 * (height - 450) + random.normal(0, 0.7, 60)[brood] + random.normal(0, 0.7, 20)[brood // 3]
    ties = {"brood": 100 + brood, "location": brood // 3, "plot": brood % 3 + 1}
    return {"ticks": random.poisson(np.exp(level)), **ties, "height": height, "weight": weight}


def words(widget):
    return " ".join(label.text() for label in visible(widget, QLabel))


@pytest.fixture
def clicks():
    class Counter(QObject):
        def __init__(self):
            super().__init__()
            self.times = set()

        def eventFilter(self, watched, event):
            # A press that its widget ignores goes on to the parents, at the same time.
            if event.type() == QEvent.Type.MouseButtonPress:
                self.times.add(event.timestamp())
            return False

    counter = Counter()
    QApplication.instance().installEventFilter(counter)
    yield counter.times
    QApplication.instance().removeEventFilter(counter)


def test_broods_within_locations_take_a_few_clicks(window, idle, clicks, tmp_path):
    open_on(window, idle, chicks())
    click(field(window, "row").buttons["member"])
    pick(field(window, "subject").picker, "brood")
    assert spec_in(window).kind == "repeated"
    pick(field(window, "clusters").picker, "location")
    idle()
    assert "60 broods within 20 locations" in words(field(window, "clusters"))
    step(window, "The count")
    pick(field(window, "outcome").picker, "ticks")
    step(window, "Adjust for")
    tick(field(window, "predictors").list, "height")
    idle()
    results = window.analysis_page.results
    click_tab(results.tabs, "Levels")
    idle()
    assert 8 <= len(clicks) <= 20
    assert "Among locations" in words(results) and len(visible(results, PlotView)) >= 2
    sds = [effect["sd"] for effect in results.result.values["models"]["mixed_poisson"]["random_effects"]]
    assert sds == pytest.approx([0.7, 0.7], abs=0.3)

    export_to(window, idle, tmp_path / "report.xlsx")
    sheets = openpyxl.load_workbook(tmp_path / "report.xlsx").worksheets
    assert any("SD between locations" in row for sheet in sheets for row in sheet.values)
    save_project(window.document.project, tmp_path / "ticks.countwise", Job())
    assert open_project(tmp_path / "ticks.countwise", Job()).analyses[0].spec.clusters == ("location",)


def test_a_slope_is_offered_for_what_changes_within_a_subject_and_is_undone(window, idle):
    keys = {"outcome": "ticks", "subject": "brood", "predictors": ["height", "weight"], "models": ["mixed_poisson"]}
    open_on(window, idle, chicks(), kind="repeated", **keys)
    step(window, "Adjust for")
    picker = field(window, "slopes").picker
    pick(picker, "weight")
    idle()
    assert [entry.name for entry in picker.list.entries] == ["weight"]
    assert window.analysis_page.results.result.values["models"]["mixed_poisson"]["n_params"] == 6
    window.menus.undo.trigger()
    idle()
    assert spec_in(window).slopes == ()


def test_plots_that_are_numbered_afresh_become_nested_with_a_click(window, idle):
    keys = {"outcome": "ticks", "subject": "location", "clusters": ["plot"], "models": ["mixed_poisson"]}
    open_on(window, idle, chicks(), kind="repeated", **keys)
    step(window, "The table")
    assert "20 locations crossed with 3 plots" in words(field(window, "clusters"))
    press(field(window, "clusters"), "Yes, it does")
    idle()
    levels = window.analysis_page.results.result.values["levels"]
    assert [(level["n"], level["within"]) for level in levels] == [(20, []), (60, ["location"])]


def test_the_simple_case_is_asked_about_no_ties(window, idle):
    open_on(window, idle, chicks(), outcome="ticks", models=["poisson"])
    step(window, "The table")
    assert "anything else" not in words(window.analysis_page.wizard)
