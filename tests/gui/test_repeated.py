"""Repeated visits by mouse."""

import numpy as np
import openpyxl

from benchmarks.error_rates import visits
from engine.analyses.registry import parse_spec
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.project import Analysis, Project
from engine.project.archive import open_project, save_project
from gui.results.plot_view import PlotView
from tests.gui.driving import click, click_tab, export_to, field, pick, press, spec_in, step, values_shown, visible


def open_on(window, idle, columns, **keys):
    project = Project.from_dataset(dataset_from(columns), "Visits")
    window.document.reset(project.with_analysis(Analysis(parse_spec(keys))))
    idle()


def wide():
    random = np.random.default_rng(0)
    rates = np.exp(1 + 0.7 * random.normal(size=50))
    drinks = {f"drinks_{month}m": random.poisson(rates) * (random.random(50) > 0.3) for month in (12, 3, 6)}
    return {"arm": np.resize(["Control", "Advice"], 50), **drinks}


def test_naming_the_time_leads_from_counts_to_one_model_of_all_visits(window, idle, tmp_path):
    columns = wide()
    long = {
        "drinks": np.concatenate([columns[f"drinks_{month}m"] for month in (3, 6, 12)]),
        "month": np.repeat([3, 6, 12], 50),
        "arm": np.tile(columns["arm"], 3),
        "id": np.tile(np.arange(50), 3),
    }
    open_on(window, idle, long, outcome="drinks", group="arm", models=["nb"], zero_predictors=[])
    step(window, "The table")
    click(field(window, "row").buttons["member"])
    pick(field(window, "subject").picker, "id")
    pick(field(window, "time").picker, "month")
    step(window, "Models")
    click(field(window, "models").boxes["mixed_hurdle_poisson"])
    press(window.analysis_page.wizard, "More options")
    click(field(window, "correlation").buttons["ar1"])
    idle()
    results = window.analysis_page.results
    assert (spec_in(window).kind, spec_in(window).time) == ("repeated", "month")
    assert results.result.values["models"]["gee_poisson"]["working_correlation"] == "ar1"
    assert "mixed_hurdle_poisson" in results.result.values["models"]
    for title in ("Over time", "Subjects"):
        click_tab(results.tabs, title)
        idle()
        assert len(visible(results, PlotView)) >= 2

    export_to(window, idle, tmp_path / "report.xlsx")
    assert any("each visit" in name for name in openpyxl.load_workbook(tmp_path / "report.xlsx").sheetnames)
    save_project(window.document.project, tmp_path / "visits.countwise", Job())
    assert open_project(tmp_path / "visits.countwise", Job()).analyses[0].spec == spec_in(window)
    for _ in range(4):
        window.document.history.undo()
    assert (spec_in(window).kind, spec_in(window).models) == ("counts", ("nb",))


def test_wide_data_are_reshaped_with_one_click_and_one_undo(window, idle):
    open_on(window, idle, wide(), kind="repeated", outcome="drinks_6m", group="arm", models=["mixed_poisson"])
    results = window.analysis_page.results
    press(results, "Reshape the data")
    idle()
    assert (results.result.values["n"], results.result.values["n_subjects"]) == (150, 50)
    assert [each["visit"] for each in results.result.values["over_time"]["overall"]["effects"]] == ["3m", "6m", "12m"]
    window.document.history.undo()
    assert len(window.document.project.data) == 50 and spec_in(window).outcome == "drinks_6m"


def test_one_row_each_leads_back_to_counts(window, idle):
    columns = {"y": np.arange(30) % 7, "id": np.arange(30)}
    open_on(window, idle, columns, kind="repeated", outcome="y", subject="id")
    press(window.analysis_page.results, "Analyse single rows")
    idle()
    assert spec_in(window).kind == "counts" and window.analysis_page.results.result.values["n"] == 30


def test_a_doubtful_first_visit_is_asked_about_and_can_be_changed(window, idle):
    columns = visits.trial(200, visits.never, baseline=True)(np.random.default_rng(1), 0.6)
    open_on(window, idle, {**columns, "visit": [f"V{n + 1}" for n in columns["visit"]]}, outcome="y", **visits.KEYS)
    press(window, "Yes, it is a baseline")
    idle()
    assert (spec_in(window).baseline_visits, values_shown(window)["n"]) == (("V1",), 600)
    step(window, "Compare")
    assert field(window, "baseline_visits").list.currentText() == "V1"
    field(window, "baseline_visits").list.setCurrentIndex(0)
    idle()
    assert (spec_in(window).baseline_visits, values_shown(window)["n"]) == ((), 800)
    window.document.history.undo()
    assert spec_in(window).baseline_visits == ("V1",)
