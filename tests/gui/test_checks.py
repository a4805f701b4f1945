"""The Checks page, by mouse."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.report.plot import Points
from gui.notices import NoticeView
from gui.results.controls import PickerView
from gui.results.plot_view import PlotView
from gui.results.table_view import TableView
from tests.gui.driving import click_tab, press, unfold, visible


def open_checks(window, idle, fold=""):
    results = window.analysis_page.results
    click_tab(results.tabs, "Checks")
    if fold:
        unfold(results, fold)
    idle()
    return results


def levels(results):
    return {view.notice.code: view.notice.level for view in visible(results, NoticeView)}


def tables(results):
    return {view.table.key: view.table for view in visible(results, TableView)}


def test_another_model_is_a_choice_away(window, idle, start):
    start(outcome="drinks", group="arm", predictors=["age"], models=["poisson", "nb"])
    results = open_checks(window, idle)
    assert levels(results)["check_fit"] == "good"
    QTest.keyClick(visible(results, PickerView)[0].list, Qt.Key.Key_Down)
    idle()
    assert levels(results)["check_fit"] == "problem"
    press(results, "Check negative binomial instead")
    idle()
    assert levels(results)["check_fit"] == "good"


def test_without_this_row_compares_and_is_undone(window, idle, start, trial):
    trial["drinks"][5] = 400
    start(outcome="drinks", group="arm", models=["nb"])
    results, data = open_checks(window, idle), window.document.project.data
    press(results, "Without this row")
    idle()
    cells = tables(results)["without"].rows[0].cells
    rest, control = np.arange(240) != 5, trial["arm"] == "Control"
    assert np.isclose(cells[5], trial["drinks"][~control & rest].mean() / trial["drinks"][control].mean())
    assert cells[1] == results.result.values["headline"]["ratio"] and window.document.project.data is data
    window.document.history.undo()
    idle()
    assert "without" not in tables(results)


def choose_for_point(results, idle, point, choice):
    view = visible(results, PlotView)[0]
    canvas, points = view.drawn_canvas(), next(mark for mark in view.plot.marks if isinstance(mark, Points))
    idle()
    where = canvas.position_of(points.x[point], points.y[point]).toPoint()
    QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=where)
    menu = QApplication.activePopupWidget()
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(menu.actions()[choice]).center())
    idle()
    return points.rows[point]


def test_a_click_on_a_point_shows_its_row(window, idle, start, trial):
    trial["drinks"][5] = 400
    start(outcome="drinks", group="arm", models=["nb"])
    results, asked = open_checks(window, idle, "Residuals"), []
    results.context.triggered.connect(asked.append)
    choose_for_point(results, idle, -1, 0)
    assert asked[0].rows == (5,) and window.data_panel.isVisible()


def test_any_point_gives_the_answer_without_its_row(window, idle, start, trial):
    start(outcome="drinks", group="arm", models=["nb"])
    results = open_checks(window, idle, "Residuals")
    rest, control = np.arange(240) != choose_for_point(results, idle, 0, 1), trial["arm"] == "Control"
    ratio = trial["drinks"][~control & rest].mean() / trial["drinks"][control & rest].mean()
    assert np.isclose(tables(results)["without"].rows[0].cells[5], ratio)


def test_a_form_and_cross_validation_are_a_click_away(window, idle, start):
    start(outcome="drinks", group="arm", predictors=["age"], models=["poisson", "nb"])
    press(open_checks(window, idle, "Predictors"), "Enter in bands")
    idle()
    results = open_checks(window, idle, "On request")
    press(results, "Cross-validate the models")
    idle()
    spec = window.document.project.analyses[0].spec
    assert (spec.forms, spec.extra_checks) == ({"age": "bands"}, ("cross_validation",))
    assert len(tables(results)["cross_validation"].rows) == 2
