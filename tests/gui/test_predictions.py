import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from engine.report.export.contents import blocks_of
from engine.report.export.numbers import paragraphs
from gui.results.controls import ControlView
from gui.results.plot_view import PlotView
from gui.results.sections import ChoiceView
from tests.gui.driving import choose, click_tab, open_export, press, spec_in, visible

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def show(window, start, idle):
    def show_tab(title):
        start(outcome="drinks", group="arm", predictors=["age", "sex"], models=["poisson", "nb"])
        click_tab(window.analysis_page.results.tabs, "Predictions")
        visible(window, ChoiceView)[0].list.setCurrentText(title)
        idle()

    return show_tab


def control(window, label):
    return next(each for each in visible(window, ControlView) if each.control.label == label)


def plot_in(window):
    return visible(window, PlotView)[0].plot


def test_the_predictor_count_and_model_are_chosen_exported_and_undone(window, show, idle):
    show("Chance of at least…")
    for label, option in (("Predictor", "age"), ("Model", "Poisson")):
        control(window, label).list.setCurrentText(option)
        idle()
    box = control(window, "At least how many?").box
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, "7")
    QTest.keyClick(box, Qt.Key.Key_Return)
    idle()
    assert (spec_in(window).predict_by, spec_in(window).at_least, spec_in(window).predict_model) == (
        "age",
        7,
        "poisson",
    )
    assert plot_in(window).x.title == "age" and "7" in plot_in(window).title and window.focusWidget() is box
    dialog = open_export(window, idle)
    choose(dialog.format, "xlsx")
    idle()
    exported = paragraphs(blocks_of(dialog.report))
    press(dialog, "Close")
    assert any("age" in text.text and "7" in text.text for text in exported["Predictions / Chance of at least…"])
    for _ in range(3):
        window.menus.undo.trigger()
    idle()
    assert control(window, "Predictor").list.currentText() == plot_in(window).x.title == "arm" and box.value() != 7


def test_a_drag_redraws_as_it_goes_and_is_undone_in_one_step(window, show, idle):
    show("What if")
    dial, zeros = control(window, "age"), [plot_in(window).marks[0].top[0]]
    slider, typical = dial.slider, dial.box.value()
    middle = slider.rect().center()
    QTest.mousePress(slider, LEFT, pos=middle)
    for across in (15, 30, 200):
        QTest.mouseMove(slider, middle + QPoint(across - 5, 0))
        QTest.mouseMove(slider, middle + QPoint(across, 0))
        idle()
        assert slider.isSliderDown() and spec_in(window).what_if == {"age": dial.box.value()}
        zeros.append(plot_in(window).marks[0].top[0])
    QTest.mouseRelease(slider, LEFT, pos=middle + QPoint(200, 0))
    assert dial.box.value() == 69 and zeros == sorted(set(zeros), reverse=True)
    control(window, "arm").list.setCurrentText("Advice")
    idle()
    assert spec_in(window).what_if == {"age": 69, "arm": "Advice"}
    for _ in range(2):
        window.menus.undo.trigger()
    idle()
    assert spec_in(window).what_if == {} and dial.box.value() == typical and not window.menus.undo.isEnabled()


def test_fitted_values_become_columns_and_are_undone(window, show, idle):
    show("Mean")
    press(window, "Save fitted values and residuals as columns")
    idle()
    data = window.document.project.data
    assert data["drinks_fitted"].values + data["drinks_residual"].values == pytest.approx(data["drinks"].values)
    assert window.data_panel.isVisible()
    window.menus.undo.trigger()
    idle()
    assert "drinks_fitted" not in window.document.project.data
