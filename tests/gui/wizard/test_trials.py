"""Two groups, a study and the Trial step, by mouse."""

import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from engine.jobs import Job
from engine.project.archive import open_project, save_project
from gui.results.plot_view import PlotView
from gui.results.table_view import TableView
from gui.wizard.grid_dialog import GridDialog
from tests.gui.driving import (
    choose_kind,
    click,
    click_index,
    click_tab,
    export_to,
    field,
    open_export,
    pick,
    press,
    spec_in,
    step,
    tick,
    type_into,
    values_shown,
    visible,
)


@pytest.fixture
def trial(trial):
    visits = {name: trial["drinks"][::order] for name, order in (("drinks_bl", -1), ("drinks_3m", 1))}
    return {**trial, **visits, "drinks_6m": trial["drinks"] // 2, "falls": trial["drinks"] % 3}


def test_two_of_three_groups_are_compared_and_exported(window, idle, start, tmp_path, monkeypatch):
    start()
    pick(field(window, "outcome").picker, "drinks")
    press(window, "Next")
    pick(field(window, "group").picker, "site")
    press(window, "Compare by every usual method")
    idle()
    press(window.analysis_page.results, "2 against 1")
    idle()
    assert field(window, "compared").list.currentText() == "2"
    field(window, "compared").list.setCurrentText("3")
    idle()
    assert [group["level"] for group in values_shown(window)["groups"]] == ["1", "3"]
    click_tab(window.analysis_page.results.tabs, "Fit")
    assert len(visible(window, PlotView)) == 5
    export_to(window, idle, tmp_path / "results.xlsx")
    rows = [row for sheet in openpyxl.load_workbook(tmp_path / "results.xlsx") for row in sheet.values]
    assert values_shown(window)["comparisons"]["wilcoxon"]["p"] == pytest.approx(
        next(r for r in rows if r[0] == "Wilcoxon")[5]
    )


def test_more_groups_lead_to_the_regression(window, idle, start):
    start(kind="two_groups", outcome="drinks", group="site")
    press(window.analysis_page.results, "Compare them all")
    idle()
    assert len(values_shown(window)["headline"]["levels"]) == 2


def test_a_study_is_laid_out_saved_and_opened_cell_by_cell(window, idle, start, tmp_path):
    start(group="arm", models=["poisson", "zip"])
    choose_kind(window, "study")
    idle()
    press(window, "Use this grid")
    idle()
    assert [each["baseline"] for each in values_shown(window)["outcomes"]] == ["drinks_bl"] * 2
    click(field(window, "outcomes").edit_button)
    (dialog,) = visible(window, GridDialog)
    press(dialog, "Add a measure")
    pick(dialog.pickers[1, 2], "falls")
    pick(dialog.pickers[1, 0], "falls")
    assert not dialog.confirm.isEnabled()
    pick(dialog.pickers[1, 0], None)
    next(box for box in visible(dialog, QLineEdit) if box.accessibleName() == "Name of measure 2").setText("Falls")
    click(dialog.confirm)
    idle()
    study = values_shown(window)
    assert study["outcomes"][2] == {"outcome": "falls", "measure": "Falls", "visit": "6 months", "baseline": None}
    save_project(window.document.project, tmp_path / "study.countwise", Job())
    assert open_project(tmp_path / "study.countwise", Job()).analyses == window.document.project.analyses

    for _ in range(2):
        window.go_to(window.document.project.analyses[0].id)
        idle()
        grid = visible(window, TableView)[0].grid
        click_index(grid, grid.model().index(grid.model().rowCount() - 1, 2))
        idle()
        assert values_shown(window) == study["analyses"][2] and len(window.document.project.analyses) == 2


def test_outcomes_at_one_time_name_no_visit_and_cannot_be_adjusted_for(window, idle, start):
    start(kind="study", group="arm", models=["poisson"], outcomes=[{"outcome": "drinks", "visit": "Visit 1"}])
    click(field(window, "outcomes").edit_button)
    (dialog,) = visible(window, GridDialog)
    press(dialog, "Add a measure")
    pick(dialog.pickers[1, 1], "falls")
    click(dialog.confirm)
    idle()
    assert [cell["visit"] for cell in values_shown(window)["outcomes"]] == [None, None]
    step(window, "Adjust for")
    tick(field(window, "predictors").list, "falls")
    tick(field(window, "predictors").list, "age")
    assert spec_in(window).predictors == ("age",)


def test_the_trial_step_is_answered_and_undone(window, idle, start):
    start(outcome="drinks", group="arm", predictors=["age"], models=["poisson"])
    step(window, "Trial")
    field(window, "protocol_model").list.setCurrentText("Negative binomial")
    tick(field(window, "subgroup").list, "sex")
    tick(field(window, "baseline_variables").list, "sex")
    idle()
    results = window.analysis_page.results
    click_tab(results.tabs, "Subgroups")
    assert visible(results, PlotView)
    click_tab(results.tabs, "Groups")
    press(results, "Run the covariate screen")
    idle()
    assert values_shown(window)["protocol"]["model"] == "nb" and field(window, "screen").box.isChecked()
    assert {test["variable"] for test in values_shown(window)["screen"][0]["steps"][0]} == {"age", "sex"}
    click(window.menus.tools[window.menus.undo])
    idle()
    assert "screen" not in values_shown(window)


def test_a_margin_and_several_subgroups_are_set_saved_exported_and_undone(window, idle, start, tmp_path):
    start(outcome="drinks", group="arm", models=["poisson"])
    step(window, "Trial")
    for refused in ("25%", "1", "much"):
        type_into(field(window, "margin").box, refused)
        assert spec_in(window).margin is None
    type_into(field(window, "margin").box, "1.25")
    for name in ("sex", "age"):
        tick(field(window, "subgroup").list, name)
        idle()
    results = window.analysis_page.results
    assert "at a margin of 1.25" in results.result.glance.sentence
    click_tab(results.tabs, "Subgroups")
    printed = visible(results, PlotView)[0].drawn_canvas().printed
    assert printed.geometry().width() > 200 and sum(bool(line.cells[3]) for line in printed.lines[2:]) == 2
    save_project(window.document.project, tmp_path / "trial.countwise", Job())
    saved = open_project(tmp_path / "trial.countwise", Job()).analyses[-1].spec
    assert (saved.margin, saved.subgroup) == (1.25, ("sex", "age"))
    dialog = open_export(window, idle)
    dialog.sections.items["supplement",].setCheckState(0, Qt.CheckState.Unchecked)
    export_to(window, idle, tmp_path / "trial.html", "html", dialog)
    page = (tmp_path / "trial.html").read_text(encoding="utf-8")
    assert "Non-inferiority was concluded" in page and page.count("<img") == 2 and "Methods in full" not in page
    click(window.menus.tools[window.menus.undo])
    idle()
    assert spec_in(window).subgroup == "sex"


def test_a_studys_baseline_takes_a_form_and_keeps_it(window, idle, start):
    start(kind="study", group="arm", models=["poisson"], outcomes=[{"outcome": "drinks_3m", "baseline": "drinks_bl"}])
    step(window, "Adjust for")
    field(window, "forms").lists["drinks_bl"].setCurrentText("log(x + 1)")
    tick(field(window, "predictors").list, "age")
    idle()
    terms = {each["term"] for each in values_shown(window)["analyses"][0]["models"]["poisson"]["coefficients"]}
    assert {"age", "log1p(drinks_bl)"} <= terms


def test_the_time_at_risk_cannot_define_subgroups(window, start):
    start(outcome="drinks", group="arm", exposure="days_followed", models=["poisson"])
    step(window, "Trial")
    enabled = {entry.name: entry.enabled for entry in field(window, "subgroup").list.entries}
    assert enabled["age"] and not enabled["days_followed"]
