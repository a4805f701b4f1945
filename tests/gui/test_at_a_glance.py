"""The answer's card, the one row of tabs, and the short way from a file to a report."""

from unittest import mock

import docx
import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QTabBar, QWidget

from engine.analyses.registry import KINDS
from gui.export_dialog.dialog import ExportDialog
from gui.results.plot_view import PlotView
from gui.results.table_grid import TableGrid
from tests.gui.driving import (
    choose_kind,
    click,
    click_tab,
    field,
    open_cautions,
    pick,
    press,
    spec_in,
    step,
    tick,
    visible,
)
from tests.gui.every_kind import project_starting_with

MODELS = ["poisson", "nb", "zip"]


class Clicks(QObject):
    """Counts presses of the mouse. One press may be handed up through several widgets."""

    def __init__(self):
        super().__init__()
        self.count, self._is_down = 0, False

    def eventFilter(self, watched, event):
        if event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick):
            self.count += not self._is_down
            self._is_down = True
        elif event.type() == QEvent.Type.MouseButtonRelease:
            self._is_down = False
        return False


def is_wholly_in_view(widget):
    return widget.visibleRegion().boundingRect().size() == widget.size()


def tab_places(window):
    tabs = window.analysis_page.results.tabs
    return {tabs.tabText(at): tabs.mapTo(window, tabs.tabRect(at).topLeft()) for at in range(5)}


def lose_ages(trial):
    trial["age"] = np.where(np.arange(240) < 60, np.nan, trial["age"])


def test_from_a_file_to_the_report_of_an_adjusted_trial_in_fifteen_clicks(window, idle, trial, tmp_path):
    pd.DataFrame(trial)[["drinks", "arm", "age", "sex", "days_followed"]].to_csv(tmp_path / "trial.csv", index=False)
    window.open_path(tmp_path / "trial.csv")
    idle()
    clicks, path = Clicks(), tmp_path / "report.docx"
    hands = (
        lambda: click(window.import_panel.use),
        lambda: press(window, "Next"),
        lambda: pick(field(window, "outcome").picker, "drinks"),
        lambda: pick(field(window, "exposure").picker, "days_followed"),
        lambda: press(window, "Next"),
        lambda: pick(field(window, "group").picker, "arm"),
        lambda: press(window, "The groups were randomised"),
        lambda: press(window, "Next"),
        lambda: tick(field(window, "predictors").list, "age"),
        lambda: tick(field(window, "predictors").list, "sex"),
        lambda: press(window, "Export the report…"),
        lambda: click(visible(window, ExportDialog)[0].confirm),
    )
    with mock.patch.object(QFileDialog, "getSaveFileName", lambda *_: (str(path), "")):
        for hand in hands:
            for widget in (counted := window.findChildren(QWidget)):
                widget.installEventFilter(clicks)
            hand()
            for widget in counted:
                widget.removeEventFilter(clicks)
            idle()
    # And one more for Save, in the system's own dialog.
    assert len(hands) < clicks.count + 1 <= 15
    spec, words = spec_in(window), " ".join(paragraph.text for paragraph in docx.Document(path).paragraphs)
    assert (spec.exposure, spec.group, spec.randomised, spec.predictors) == (
        "days_followed",
        "arm",
        True,
        ("age", "sex"),
    )
    (estimate,) = window.analysis_page.results.answer.card.estimates
    assert "Methods" in words and estimate.limits in words


def test_with_a_caution_the_answer_and_both_pictures_need_no_scrolling(window, start, idle, trial):
    lose_ages(trial)
    start(outcome="drinks", group="arm", predictors=["age"], exposure="days_followed", models=MODELS)
    results = window.analysis_page.results
    effect, fit = visible(results, PlotView)
    assert window.size().toTuple() == (1280, 720) and results.answer.cautions_button.text() == "1 caution"
    card = results.answer
    assert all(map(is_wholly_in_view, (card.sentence, card.estimates, card.cautions_button, effect, fit)))
    assert effect.plot.key == "effect" and effect.y() == fit.y() and effect.drawn_canvas().height() >= 190
    assert card.caution.isVisible() and card.caution.text() == open_cautions(window)[0].notice.in_full
    QTest.mouseClick(results.drawer, Qt.MouseButton.LeftButton, pos=results.drawer.rect().bottomLeft())
    assert not results.drawer.isVisible()


def test_the_fit_shows_poisson_and_the_best_with_the_others_at_hand(window, start, idle):
    start(outcome="drinks", group="arm", models=MODELS)
    fit = visible(window, PlotView)[1]

    def drawn():
        return [mark.series.label for mark in fit.drawn_canvas().frame.marks]

    assert drawn() == ["Observed", "Poisson", "NB"]
    press(fit, "1 more")
    press(fit, "ZIP")
    assert drawn() == ["Observed", "Poisson", "NB", "ZIP"]


def test_the_tabs_stay_put_whatever_the_answer(window, start, trial):
    lose_ages(trial)
    places = []
    for keys in ({}, {"group": "site"}, {"predictors": ["age", "sex", "days_followed", "age:sex"]}):
        start(outcome="drinks", models=["poisson"], **keys)
        places.append(tab_places(window))
    assert list(places[0]) == ["Answer", "Models", "Checks", "Predictions", "Report"]
    assert places[0] == places[1] == places[2]


@pytest.mark.parametrize(("model", "is_marked"), [("poisson", True), ("nb", False)])
def test_a_tab_is_marked_before_it_is_opened(window, start, model, is_marked):
    start(outcome="drinks", group="arm", predictors=["age"], models=[model])
    tabs = window.analysis_page.results.tabs
    assert tabs.tabText(2) == "Checks" and bool(tabs.cautions[2]) == is_marked == ("caution" in tabs.tabToolTip(2))


@pytest.mark.parametrize("kind", [kind for kind, about in KINDS.items() if not about.waits])
def test_every_kind_has_a_card_and_one_row_of_tabs(window, idle, kind):
    window.document.reset(project_starting_with(kind))
    idle()
    results = window.analysis_page.results
    assert results.answer.card.estimates and results.answer.card.method and results.tabs.tabText(0) == "Answer"
    for page in results.result.pages:
        click_tab(results.tabs, page.title)
        assert visible(results, QTabBar) == [results.tabs]
    idle()


def test_four_steps_are_listed_and_the_kind_follows_from_the_answers(window, start, idle):
    start(outcome="drinks", group="arm", models=["poisson"])
    steps = window.analysis_page.wizard.step_list
    listed = [button.accessibleName().partition(": ")[2] for button in steps.buttons if button.isVisible()]
    assert listed == ["The table", "The count", "Compare", "Adjust for"] and steps.more.summary.text() == "1 model"
    step(window, "Compare")
    for kind in ("two_groups", "counts"):
        press(window, "Compare by every usual method")
        assert (spec_in(window).kind, spec_in(window).group) == (kind, "arm")
    step(window, "The table")
    click(field(window, "row").buttons["member"])
    pick(field(window, "subject").picker, "person")
    pick(field(window, "time").picker, None)
    assert spec_in(window).kind == "repeated"
    click(field(window, "row").buttons["person"])
    assert (spec_in(window).kind, spec_in(window).subject) == ("counts", None)
    choose_kind(window, "study")
    for kind in ("exposure_response", "counts"):
        click(field(window, "kind").links[kind])
        assert spec_in(window).kind == kind
    idle()


def test_a_list_fills_its_room_and_a_search_does_not_outlive_its_file(window, start, idle, trial):
    trial.update({f"item_{number}": trial["age"] + number for number in range(30)})
    start(outcome="drinks", models=["poisson"])
    step(window, "Adjust for")
    columns = field(window, "predictors").list
    small = columns.view.height()
    window.resize(1280, 1000)
    QApplication.processEvents()
    assert columns.view.height() >= small + 250 and is_wholly_in_view(field(window, "more"))
    QTest.keyClicks(columns.search, "item_2")
    assert len(columns.entries) == 11
    start(outcome="drinks", models=["poisson"])
    step(window, "Adjust for")
    assert len(field(window, "predictors").list.entries) == len(trial)


def test_the_results_table_wraps_its_intervals_to_keep_p_in_view(window, start, trial):
    trial["arm"] = np.where(trial["arm"] == trial["arm"][0], "Usual care alone", "Brief advice and calls")
    window.resize(1280, 720)
    start(outcome="drinks", group="arm", exposure="days_followed", predictors=["age"], models=["poisson"])
    (grid,) = visible(window.analysis_page.results, TableGrid)
    assert grid.sideways.isHidden() and grid.rowHeight(2) > 30
    assert sum(map(grid.columnWidth, range(grid.cells.columnCount()))) <= grid.viewport().width()
