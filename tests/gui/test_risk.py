"""Risk curves and the epidemic, by mouse."""

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from benchmarks.error_rates import risk_curves
from engine.analyses.epidemic.spec import EpidemicSpec
from engine.analyses.registry import parse_spec
from engine.data.construct import dataset_from
from engine.examples import ren
from engine.jobs import Job
from engine.project import Analysis, Project
from engine.project.archive import open_project, save_project
from engine.report.plot import Cuts
from gui.results.controls import DialView
from gui.results.cuts import CutHandles
from gui.results.plot_view import PlotView
from tests.gui.driving import (
    choose_kind,
    click,
    click_tab,
    export_to,
    field,
    newest_spec,
    open_cautions,
    pick,
    press,
    step,
    tick,
    type_into,
    values_shown,
    visible,
)

LEFT = Qt.MouseButton.LeftButton


def test_from_the_question_to_a_workbook(window, idle, tmp_path, monkeypatch):
    project = ren.survey_project()
    window.document.reset(Project(project.data))
    click(window.menus.tools[window.sidebar.add_action])
    choose_kind(window, "exposure_response")
    idle()
    pick(field(window, "outcome").picker, "hiv")
    idle()
    assert field(window, "event").list.currentText() == "Positive"
    field(window, "event").list.setCurrentText("Negative")
    press(window, "Next")
    pick(field(window, "count").picker, "partners")
    press(window, "Next")
    tick(field(window, "predictors").list, "age")
    press(window, "More options")
    step(window, "Curves")
    press(window, "The bands of Ren 2014")
    press(window, "Let the spline step at zero")
    idle()
    assert values_shown(window)["event"] == "Negative" and values_shown(window)["models"]["categories"]["cuts"][:3] == [
        0,
        3,
        6,
    ]
    press(window, "My own")
    type_into(field(window, "cuts").box, "0, 9, 4")
    idle()
    assert window.analysis_page.results.result is None and field(window, "cuts").state.notices("cuts")
    type_into(field(window, "cuts").box, "0, 4, 400")
    idle()
    open_cautions(window)
    press(window, "Merge empty bands")
    idle()
    click_tab(window.analysis_page.results.tabs, "Estimates")
    visible(window, DialView)[1].box.setValue(2)
    idle()
    assert (newest_spec(window).cuts, values_shown(window)["headline"]["versus"]) == ((0, 4), 2)

    export_to(window, idle, tmp_path / "results.xlsx")
    cells = [
        cell for sheet in openpyxl.load_workbook(tmp_path / "results.xlsx") for row in sheet.values for cell in row
    ]
    assert pytest.approx(values_shown(window)["headline"]["odds_ratio"]) in cells


def test_a_dragged_cut_refits_live_and_is_undone_in_one_step(window, idle, tmp_path):
    window.document.reset(ren.survey_project())
    idle()
    canvas = visible(window, PlotView)[0].drawn_canvas()
    (handles,) = visible(window, CutHandles)
    before = values_shown(window)["models"]["categories"]["cuts"]

    def at(x):
        return QPoint(round(canvas.position_of(x, 0).x()), 80)

    QTest.mousePress(canvas.viewport(), LEFT, pos=handles.position_of(3).toPoint())
    for x in (14, 18):
        QTest.mouseMove(canvas.viewport(), at(x))
        idle()
        assert values_shown(window)["models"]["categories"]["cuts"] == [*before[:3], x]
    QTest.mouseRelease(canvas.viewport(), LEFT, pos=at(18))
    save_project(window.document.project, tmp_path / "saved.countwise", Job())
    assert open_project(tmp_path / "saved.countwise", Job()).analyses[0].spec.cuts == (*before[:3], 18)
    click(window.menus.tools[window.menus.undo])
    idle()
    assert (
        newest_spec(window).cuts is None
        and list(handles.cuts.values) == before
        and not window.document.history.canUndo()
    )

    for x, expected in ((20, (*before, 20)), (before[1], (0, *before[2:], 20))):
        QTest.mouseDClick(canvas.viewport(), LEFT, pos=at(x))
        idle()
        assert newest_spec(window).cuts == expected


def test_coded_covariates_are_asked_about(window, idle, start):
    start(kind="exposure_response", outcome="sex", event="Male", count="drinks", predictors=["site", "person"])
    step(window, "Adjust for")
    for answer in ("Treat as categories", "Leave it out"):
        press(window, answer)
        idle()
    assert newest_spec(window).predictors == ("site",) and values_shown(window)["models"]["raw"]["n_params"] == 4
    step(window, "The table")
    assert [notice.code for notice in field(window, "row").state.notices("row")] == ["id_repeats"]


def test_cuts_never_cross_or_empty_a_band():
    cuts = Cuts("cuts", "Bands", (0, 2, 7), np.array([0.0, 1, 2, 5, 7]), most=4)
    assert [cuts.moved(1, x).values for x in (-9, 4, 99)] == [(0, 1, 7), (0, 5, 7), (0, 5, 7)]
    assert cuts.added(99) is cuts and cuts.added(4).added(1).values == (0, 2, 5, 7)
    assert cuts.without(1).without(1).values == (0, 7)


def test_an_epidemic_is_run_and_a_snapshot_opened(window, idle):
    press(window.start_page, "Simulate an epidemic")
    type_into(field(window, "population").box, "2000")
    step(window, "Infection")
    press(window, "By a chance at each contact")
    step(window, "Study")
    type_into(field(window, "prevalences").box, "10%, 30%")
    type_into(field(window, "samples").box, "20")
    idle()
    press(window, "Run")
    idle()
    snapshot, epidemic = values_shown(window)["snapshots"][1], window.document.project.analyses[0]
    press(window, "Open the data at 30%")
    idle()
    data = window.document.project.data
    assert (values_shown(window)["n"], values_shown(window)["events"]) == (2_000, 600)
    assert np.bincount(data["Partners"].values.astype(int), data["Infected"].values).tolist() == snapshot["cases"]
    assert window.document.project.analyses[0] == epidemic
    click(window.menus.tools[window.menus.undo])
    idle()
    assert window.document.project.data is None
    step(window, "Population")
    press(window, "Use the design of Ren 2014")
    assert newest_spec(window) == EpidemicSpec()


@pytest.mark.parametrize("answer", ["", "Discard"])
def test_a_snapshot_replaces_unsaved_data_only_if_allowed(window, idle, start, monkeypatch, answer):
    start(outcome="drinks")
    epidemic = Analysis(EpidemicSpec(population=1_000, samples=5, threshold=3))
    window.document.apply("new analysis", window.document.project.with_analysis(epidemic))
    idle()
    press(window, "Run")
    idle()
    before = window.document.project
    monkeypatch.setattr(window.files, "_ask", lambda *_: answer)
    press(window, "Open the data at 10%")
    idle()
    after = window.document.project
    assert (
        [each.spec.kind for each in after.analyses] == ["epidemic", "exposure_response"] if answer else after is before
    )


def test_rows_are_tied_together_by_mouse(window, idle):
    columns = risk_curves.subjects(80, 6)(np.random.default_rng(1), 1)
    spec = parse_spec({"kind": "exposure_response", "outcome": "y", "count": "x"})
    window.document.reset(Project.from_dataset(dataset_from(columns), "Risk").with_analysis(Analysis(spec)))
    idle()
    step(window, "The table")
    click(field(window, "row").buttons["member"])
    pick(field(window, "subject").picker, "id")
    idle()
    assert values_shown(window)["n_subjects"] == 80
    window.document.history.undo()
    assert newest_spec(window).subject is None
