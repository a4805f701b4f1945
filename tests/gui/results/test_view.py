import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractSlider, QLabel, QScrollArea

from engine.messages import ChangeSpec
from engine.report.plot import Axis, Band, Bars, Intervals, Line, Plot, Points, Rule, Series
from engine.report.tree import Header, Result, Section, Table, Text
from gui import theme
from gui.results.canvas import Canvas
from gui.results.plot_view import PlotView
from gui.results.sections import ChoiceView
from gui.results.table_view import TableView
from gui.results.view import ResultsView
from tests.gui.driving import click, click_index, click_tab, press, visible
from tests.sample_result import OPEN, sample_result


@pytest.fixture
def view(qtbot, bridge):
    view = ResultsView(bridge)
    qtbot.addWidget(view)
    view.actions_taken = []
    view.context.triggered.connect(view.actions_taken.append)
    view.resize(770, 650)
    view.show()
    view.show_result(sample_result())
    return view


def page_of(*nodes):
    return Result((), (Section("page", "Page", nodes),), {})


def drawn(plot_view):
    return [mark.series.label for mark in plot_view.drawn_canvas().frame.marks]


def test_answer_and_main_plot_are_in_view_together(view, qtbot):
    qtbot.wait(20)
    canvas = visible(view, PlotView)[0].drawn_canvas()
    assert canvas.visibleRegion().boundingRect().height() == canvas.height() >= 190
    assert not view.findChildren(TableView), "other tabs are built only when shown"


def test_a_plot_is_drawn_when_scrolled_to_and_never_shown_outdated(view, qtbot):
    qtbot.waitUntil(lambda: len(visible(view, Canvas)) >= 1)
    last, bar = visible(view, PlotView)[-1], visible(view, QScrollArea)[0].verticalScrollBar()
    for scale in (1, 2):
        assert not visible(last, Canvas)
        bar.setValue(bar.maximum())
        qtbot.waitUntil(lambda: bool(visible(last, Canvas)))
        assert visible(last, Canvas)[0].frame.plot is last.plot
        bar.setValue(0)
        view.show_result(sample_result(scale))


def test_chips_switch_series_on_the_whole_page(view):
    assert drawn(visible(view, PlotView)[0]) == ["Observed", "Poisson", "Negative binomial"]
    press(view, "Poisson")
    press(view, "Hurdle")
    assert [drawn(plot) for plot in visible(view, PlotView)] == [["Observed", "Negative binomial", "Hurdle"]] * 3


def test_place_survives_a_refit_and_an_error(view, qtbot):
    visible(view, ChoiceView)[0].list.setCurrentIndex(1)
    press(view, "Poisson")
    qtbot.wait(50)
    bar = visible(view, QScrollArea)[0].verticalScrollBar()
    bar.triggerAction(QAbstractSlider.SliderAction.SliderSingleStepAdd)
    plot, scrolled = visible(view, PlotView)[0], bar.value()
    view.show_result(sample_result(scale=2))
    assert plot.isVisible(), "a refit redraws in the same widget"
    view.show_prompt("Choose")
    view.show_result(sample_result(scale=3))
    qtbot.waitUntil(lambda: bar.value() == scrolled > 0)
    (plot,) = (plot for plot in visible(view, PlotView) if plot.plot.key == "advice")
    assert "Poisson" not in drawn(plot)
    assert plot.drawn_canvas().frame.marks[0].top[0] == pytest.approx(0.9)
    press(view, "In full")
    press(view, "Why?")
    view.show_result(sample_result(scale=3))
    assert "It has the lowest AIC." in [label.text() for label in visible(view, QLabel)]
    click_tab(view.tabs, "Tables")
    visible(view, ChoiceView)[0].list.setCurrentText("Names")
    view.show_result(sample_result())
    assert {table.table.key for table in visible(view, TableView)} == {"estimates", "names"}


def test_hover_reads_every_series(view, qtbot):
    qtbot.wait(20)
    canvas = visible(view, PlotView)[0].drawn_canvas()
    reading = canvas.reading_at(canvas.position_of(1.2, 0.1))
    assert reading.title == "Drinks: 1"
    assert [(series.label, text) for series, text in reading.values][::2] == [
        ("Observed", "21.0%"),
        ("Negative binomial", "21.8%"),
    ]
    assert canvas.reading_at(canvas.position_of(12, 0.1)).title == "Drinks: 12+"


def test_stale_result_is_dimmed_and_cannot_leave(view, qtbot):
    click_tab(view.tabs, "Tables")
    table = visible(view, TableView)[0]
    click(table.buttons.copy)
    copied = QGuiApplication.clipboard().mimeData()
    assert "<table" in copied.html() and "Advice\t-0.191" in copied.text()
    QGuiApplication.clipboard().clear()
    view.mark_stale()
    assert view.result is None and not table.buttons.copy.isEnabled() and not table.buttons.export.isEnabled()
    qtbot.waitUntil(lambda: not view.veil.isHidden())
    view.show_result(sample_result(), finished=False)
    assert view.veil.isHidden() and not table.buttons.export.isEnabled()
    view.show_result(sample_result())
    with qtbot.waitSignal(view.context.export_requested) as asked:
        click(table.buttons.export)
    assert asked.args[0] == table.place


def test_notices_rows_and_points_perform_their_actions(view, qtbot):
    press(view, "1 caution")
    press(view, "Use probit")
    click_tab(view.tabs, "Tables")
    grid = visible(view, TableView)[0].grid
    click_index(grid, grid.cells.index(3, 1))
    click_tab(view.tabs, "Checks")
    qtbot.waitUntil(lambda: bool(visible(view, PlotView)))
    qtbot.wait(20)
    canvas = visible(view, PlotView)[0].drawn_canvas()
    QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=canvas.position_of(5, 2 * np.sin(5)).toPoint())
    change, opened, shown = view.actions_taken
    assert isinstance(change, ChangeSpec) and opened == OPEN and shown.rows == (105,)


def test_deferred_nodes_wait_until_shown_and_can_be_cancelled(view, bridge, qtbot):
    calls, release = [], threading.Event()

    def later(job):
        calls.append(threading.current_thread())
        release.wait(5)
        return (Text("Checked"),)

    view.show_result(sample_result(later=later))
    assert not bridge.busy
    click_tab(view.tabs, "Checks")
    qtbot.waitUntil(lambda: bridge.busy)
    bridge.cancel_all()
    release.set()
    press(view, "Try again")
    qtbot.waitUntil(lambda: "Checked" in [label.text() for label in visible(view, QLabel)])
    assert len(calls) == 2 and threading.main_thread() not in calls


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(
    "values", [[], [0.0], [5.0, 5.0], [np.nan, np.inf, -np.inf], [1e-300, 1e300], [-1.0, 0.0, 2.0]]
)
def test_any_numbers_can_be_drawn(view, qapp, values, log):
    v, series = np.array(values), Series("<b>x</b>", 13)
    marks = (Bars(series, v, v), Line(series, v, v, True), Points(series, v, v), Band(series, v, v, v))
    axis = Axis("<i>", log=log)
    plot = Plot("odd", "Odd", axis, axis, (*marks, Intervals(series, v, v, v, v), Rule(0)))
    view.show_result(page_of(plot, Table("empty", "", (Header("a"),), ())))
    canvas = visible(view, PlotView)[0].drawn_canvas()
    theme.apply(qapp, "dark" if log and not values else "light")
    assert not view.grab().isNull()
    assert np.isfinite([*canvas.frame.x_range, *canvas.frame.y_range]).all()
    reading = canvas.reading_at(canvas.rect().center().toPointF())
    assert reading is None or "<b>x" not in reading.html()


def test_a_cloud_of_points_is_thinned_but_keeps_its_outlier(view):
    x, y = np.random.default_rng(1).normal(size=(2, 200_000))
    y[123] = 30
    points = Points(Series(), x, y)
    view.show_result(page_of(Plot("cloud", "", Axis("x"), Axis("y"), (points,))))
    kept = visible(view, PlotView)[0].drawn_canvas().frame.distinct(points)
    assert 123 in kept and len(kept) < 10_000
