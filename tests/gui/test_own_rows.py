"""An analysis's own rows, totals and other tables, by mouse, on simulated data."""

import json
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from engine.analyses.registry import parse_spec
from engine.batch import run_file
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.project import Analysis, Project
from engine.project.archive import open_project, save_project
from engine.report.tree import Table, walk
from gui.data_panel.dialogs.base import StepDialog
from gui.data_panel.fields import Choice
from gui.results.table_view import TableView
from tests.gui.driving import (
    choose_kind,
    click,
    click_index,
    click_tab,
    export_to,
    field,
    newest_spec,
    open_export,
    pick,
    press,
    spec_in,
    step,
    type_into,
    unfold,
    values_shown,
    visible,
)


@pytest.fixture
def people():
    random, size = np.random.default_rng(3), 118
    treated, frailty = np.arange(size) % 2, random.gamma(2, 0.5, size)
    visits = {f"fits_{visit}": random.poisson(6 * frailty * 0.7**treated) for visit in range(1, 5)}
    return {
        "patient": np.arange(size) + 501,
        "arm": np.where(treated, "Drug", "Control"),
        "adhered": np.where(np.isin(np.arange(size), [*range(1, 25, 2), *range(40, 56, 2)]), "no", "yes"),
        "age": np.where(np.arange(size) == 100, np.nan, random.integers(20, 70, size)),
        **visits,
        "total": sum(visits.values()),
    }


@pytest.fixture
def begin(window, idle, people):
    def open_trial(**keys):
        spec = parse_spec({"outcome": "total", "group": "arm", "models": ["poisson", "nb"], **keys})
        project = Project.from_dataset(dataset_from(people), "Trial")
        window.document.reset(project.with_analysis(Analysis(spec, "Everyone randomised")))
        idle()

    return open_trial


@pytest.fixture
def confirm(window, idle, qtbot):
    def press_confirm():
        dialog = dialog_in(window)
        qtbot.waitUntil(dialog.confirm.isEnabled)
        click(dialog.confirm)
        idle()

    return press_confirm


def dialog_in(window):
    (dialog,) = visible(window, StepDialog)
    return dialog


def show(window, idle, position):
    """Click an entry of the sidebar: 0 is Data."""
    click_index(window.sidebar.list, window.sidebar.list.model().index(position, 0))
    idle()


def choose_from(button, start):
    next(action for action in button.menu().actions() if action.text().startswith(start)).trigger()


def keep_adherent(dialog):
    (condition,) = dialog.conditions.lines
    condition.column.choose("adhered")
    condition.value.choose("yes")


def test_a_reshape_for_a_copy_leaves_the_first_answer_alone(window, begin, idle):
    begin()
    before = values_shown(window)["headline"]
    window.sidebar.analysis_actions[1].trigger()
    choose_kind(window, "repeated")
    window.analysis_page._edit("one quick model", newest_spec(window).changed({"models": ["gee_poisson"]}))
    step(window, "The count")
    pick(field(window, "outcome").picker, "fits_1")
    idle()
    press(window.analysis_page, "Reshape the data")
    idle()
    assert values_shown(window)["n"] == 472 and newest_spec(window).subject == "patient"
    show(window, idle, 1)
    assert values_shown(window)["headline"] == before and values_shown(window)["n"] == 118
    assert len(window.document.project.data) == 118


def test_a_per_protocol_analysis_leaves_the_other_alone_and_accounts_for_everyone(
    window, begin, idle, confirm, tmp_path
):
    begin(predictors=["age"], unit="patients")
    window.sidebar.analysis_actions[1].trigger()
    step(window, "Who is analysed")
    click(field(window, "steps").choose)
    keep_adherent(dialog_in(window))
    type_into(dialog_in(window).name, "Per protocol", enter=False)
    confirm()
    assert window.status.rows.text() == "Per protocol: 97 of 118 patients used (20 excluded, 1 left out)"
    dialog = open_export(window, idle)
    (flow,) = (node for node in walk(dialog.report.tree) if isinstance(node, Table) and node.key == "flow")
    assert [header.title for header in flow.headers] == ["", "Control", "Drug", "All"]
    assert [row.cells for row in flow.rows] == [
        ("In the file", 59, 59, 118),
        ('Excluded (kept only if "adhered" is yes)', 8, 12, 20),
        ("Left out for a missing or unusable value", 1, 0, 1),
        ("Analysed", 50, 47, 97),
    ]
    page = export_to(window, idle, tmp_path / "report.html", "html", dialog).read_text(encoding="utf-8")
    assert "20 (8 in Control and 12 in Drug)" in page and "Per protocol" in page
    assert "20 were excluded (8 with Control and 12 with Drug), leaving the Per protocol population." in page

    click_tab(window.analysis_page.results.tabs, "Report")
    idle()
    unfold(window.analysis_page.results, "Supplement")
    idle()
    assert [view.table.key for view in visible(window, TableView)] == ["baseline", "headline", "flow"]
    press(window.status, "Show")
    assert window.data_panel.table.model.rowCount() == 1 and window.data_panel.table.model.index(0, 0).data() == "601"
    show(window, idle, 1)
    assert window.status.rows.text() == "117 of 118 patients used (1 left out)"
    show(window, idle, 2)
    step(window, "Who is analysed")
    click(field(window, "steps").rows[0].remove)
    idle()
    assert values_shown(window)["n"] == 117
    window.menus.undo.trigger()
    idle()
    assert values_shown(window)["n"] == 97


@pytest.mark.parametrize(
    ("answer", "first", "new"), [("Apply to all", 98, 98), ("Only to new analyses", 118, 98), ("Cancel", 118, 118)]
)
def test_a_filter_for_the_project_names_the_analyses_first(window, begin, idle, confirm, tmp_path, answer, first, new):
    begin()
    show(window, idle, 0)
    click(window.data_panel.filter)
    keep_adherent(dialog_in(window))
    confirm()
    (box,) = visible(window, QMessageBox)
    assert '"Everyone randomised"' in box.text() and not window.document.project.steps
    press(box, answer)
    idle()
    assert window.data_panel.table.model.rowCount() == new
    show(window, idle, 1)
    assert values_shown(window)["n"] == first
    assert window.status.rows.text() == ("All 118 rows used" if first == 118 else "98 of 118 rows used (20 excluded)")
    save_project(window.document.project, tmp_path / "saved.countwise", Job())
    window.document.reset(open_project(tmp_path / "saved.countwise", Job()))
    window.sidebar.add_action.trigger()
    step(window, "The count")
    pick(field(window, "outcome").picker, "total")
    idle()
    assert values_shown(window)["n"] == new


def test_a_step_of_its_own_that_fails_stops_the_analysis(window, begin, idle):
    begin(steps=[{"step": "filter_rows", "conditions": [{"column": "gone", "test": "present"}]}])
    assert window.analysis_page.results.result is None
    step(window, "Who is analysed")
    click(field(window, "steps").rows[0].remove)
    idle()
    assert values_shown(window)["n"] == 118


@pytest.fixture
def workbook(tmp_path):
    sheets = {
        "People": pd.DataFrame(
            {
                "id": range(1, 41),
                "arm": ["Control", "Exercise"] * 20,
                "entered": pd.Timestamp("2024-01-01"),
                "left": pd.Timestamp("2024-06-30"),
            }
        ),
        "Falls": pd.DataFrame(
            {
                "patient": [*range(1, 31), *range(1, 21, 2), 3, 77],
                "kind": ["fall"] * 38 + ["faint"] * 2 + ["fall"] * 2,
                "when": [pd.Timestamp("2024-03-05")] * 40 + [pd.Timestamp("2024-09-01")] * 2,
            }
        ),
    }

    def write():
        with pd.ExcelWriter(tmp_path / "trial.xlsx") as writer:
            for name, frame in sheets.items():
                frame.to_excel(writer, sheet_name=name, index=False)
        return tmp_path / "trial.xlsx"

    return sheets, write


def open_file(window, idle, path):
    window.open_path(path)
    idle()
    click(window.import_panel.use)
    idle()


def test_a_table_with_no_count_is_offered_the_events_of_another_sheet(window, idle, confirm, workbook):
    open_file(window, idle, workbook[1]())
    press(window, "Next")
    idle()
    press(window, "Events listed in another sheet or file")
    idle()
    confirm()
    idle()
    assert newest_spec(window).outcome == "events"
    assert values_shown(window)["n"] == 40


def test_events_are_counted_from_another_sheet_saved_reloaded_and_undone(
    window, idle, confirm, workbook, tmp_path, qtbot
):
    sheets, write = workbook
    open_file(window, idle, write())
    show(window, idle, 0)
    choose_from(window.data_panel.combine, "Count events")
    idle()
    dialog = dialog_in(window)
    assert (dialog.chooser.sheet.key(), dialog.on) == ("Falls", {"id": "patient"})
    click(dialog.conditions.add)
    dialog.conditions.lines[0].value.choose("fall")
    click(dialog.between)
    qtbot.waitUntil(dialog.confirm.isEnabled)
    assert '"77"' in dialog.notices.notices[0].in_full
    confirm()

    def events(project):
        return project.data["events"].values.tolist()

    expected = [2, 1] * 8 + [1] * 14 + [0] * 10
    assert events(window.document.project) == expected
    save_project(window.document.project, tmp_path / "saved.countwise", Job())
    sheets["Falls"].loc[41, ["patient", "when"]] = 40, pd.Timestamp("2024-06-30")
    write()
    assert events(open_project(tmp_path / "saved.countwise", Job())) == expected
    window.data_panel.same_file.trigger()
    idle()
    assert events(window.document.project) == [*expected[:-1], 1]
    window.menus.undo.trigger()
    assert events(window.document.project) == expected
    window.menus.undo.trigger()
    assert "events" not in window.document.project.data and not window.document.project.others


def test_a_join_lists_the_unmatched_refuses_a_repeat_and_takes_a_newer_export(
    window, begin, idle, confirm, tmp_path, monkeypatch, qtbot
):
    path = tmp_path / "baseline.csv"
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    lines = ["Patient,score", *(f"{number},{number % 7}" for number in range(503, 621))]
    path.write_text("\n".join([*lines, "517,1"]))
    begin()
    step(window, "Who is analysed")
    choose_from(field(window, "steps").other, "Join")
    dialog = dialog_in(window)
    click(dialog.chooser.browse)
    qtbot.waitUntil(lambda: bool(dialog.notices.notices))
    assert '"517"' in dialog.notices.notices[0].in_full and not dialog.confirm.isEnabled()
    path.write_text("\n".join(lines))
    click(dialog.chooser.browse)
    qtbot.waitUntil(dialog.confirm.isEnabled)
    said = dialog.notices.notices[0].in_full
    assert all(words in said for words in ("116 of 118", 'here: "501" and "502"', 'there: "619" and "620"'))
    confirm()
    window.analysis_page._edit("predictors", spec_in(window).changed({"predictors": ["score"]}))
    idle()
    assert values_shown(window)["n"] == 116 and "score" not in window.document.project.data

    path = tmp_path / "baseline 2.csv"
    path.write_text("\n".join([*lines, "501,3"]))
    show(window, idle, 0)
    window.data_panel.reload.menu().aboutToShow.emit()
    choose_from(window.data_panel.reload, 'Choose a newer export of "baseline.csv"')
    idle()
    show(window, idle, 1)
    assert values_shown(window)["n"] == 117 and spec_in(window).steps[0].data == "baseline 2.csv"

    path.unlink()
    window.files.path = tmp_path / "trial.countwise"
    window.files.save()
    run_file(export_to(window, idle, tmp_path / "analysis.json", "json"), tmp_path / "out", ["html"])
    assert json.loads((tmp_path / "out" / "results.json").read_text())["n"] == 117
    assert "620" not in (tmp_path / "out" / "results.json").read_text().split('"notices"')[1].split("]")[0]


def test_appended_rows_keep_their_corrections_through_a_reload(window, idle, confirm, tmp_path, monkeypatch):
    (tmp_path / "leeds.csv").write_text("id,y\nL1,3\nL2,4\n")
    (tmp_path / "york.csv").write_text("id,y\nY1,50\nY2,6\n")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "york.csv"), ""))
    open_file(window, idle, tmp_path / "leeds.csv")
    show(window, idle, 0)
    choose_from(window.data_panel.combine, "Append")
    click(dialog_in(window).chooser.browse)
    confirm()
    model = window.data_panel.table.model
    model.setData(model.index(2, 1), "5")
    idle()
    (tmp_path / "york.csv").write_text("id,y\nY0,1\nY1,50\nY2,6\n")
    window.data_panel.same_file.trigger()
    idle()
    assert [[model.index(row, at).data() for row in range(5)] for at in (1, 2)] == [
        ["3", "4", "1", "5", "6"],
        ["leeds", "leeds", "york", "york", "york"],
    ]


def test_dated_events_are_totalled_by_month_and_give_their_month(window, idle, confirm, tmp_path):
    (tmp_path / "falls.csv").write_text("when,cost\n2024-01-05,1.5\n2024-01-31,2.5\n2024-04-01,3.5\n")
    open_file(window, idle, tmp_path / "falls.csv")
    show(window, idle, 0)
    click(window.data_panel.total)
    dialog_in(window).timing.setFocus()
    for _ in range(3):
        QTest.keyClick(dialog_in(window).timing, Qt.Key.Key_Down)
    confirm()
    choose_from(window.data_panel.new_variable, "Year, month")
    next(box for box in visible(window, Choice) if box.accessibleName() == "Take its").choose("month")
    confirm()
    data = window.document.project.data
    assert data["events"].values.tolist() == [2, 0, 0, 1]
    assert [data["month_2"].text(row) for row in range(4)] == ["January", "February", "March", "April"]


def test_choosing_years_converts_the_rates(window, start, idle, trial):
    def rates():
        nodes = walk(window.analysis_page.results.result.section(""))
        (table,) = (node for node in nodes if isinstance(node, Table) and node.key == "headline")
        return (
            table.rows[1].cells[-2].parts[0].value,
            table.notes[0],
            window.analysis_page.results.result.manuscript(Job()).supplement.methods,
        )

    trial["futime"] = trial["days_followed"]
    start(outcome="drinks", group="arm", exposure="futime", models=["poisson"])
    step(window, "The count")
    units = field(window, "exposure_unit")
    assert not units.reported.isEnabled()
    control, advice = (trial["drinks"][at::2].sum() / trial["futime"][at::2].sum() for at in (0, 1))
    units.recorded.setCurrentText("days")
    for unit, days, words in (("year", 365.25, "a year"), ("day", 100, "per 100 days at risk")):
        units.reported.setCurrentText(unit)
        idle()
        difference, note, methods = rates()
        assert difference == pytest.approx((advice - control) * days) and f"events {words}." in note
        assert '"futime", in days' in methods[0] and ("converted to years" in methods[0]) == (unit == "year")
    pick(field(window, "exposure").picker, "age")
    assert (spec_in(window).exposure_unit, spec_in(window).exposure_recorded_in) == ("", "")
    start(outcome="drinks", group="arm", exposure="days_followed", exposure_unit="years", models=["poisson"])
    assert rates()[0] == pytest.approx((advice - control) * 365.25)


def test_a_sheet_of_intervals_gives_each_patients_rate_ratio_in_few_clicks(
    window, idle, confirm, tmp_path, monkeypatch
):
    random, rows = np.random.default_rng(5), []
    for person in range(1, 129):
        end, age, treated = random.integers(90, 440), random.integers(1, 45), person % 2
        infections = random.poisson(end / 330 * 0.36**treated * random.gamma(1.1, 1 / 1.1))
        edges = [0, *np.sort(random.choice(np.arange(1, end), infections, replace=False)), end]
        rows += [
            (person, ["placebo", "interferon"][treated], age, start, number, stop, int(stop < end))
            for number, (start, stop) in enumerate(pairwise(edges), 1)
        ]
    sheet = pd.DataFrame(rows, columns=["id", "treat", "age", "tstart", "enum", "tstop", "status"])
    sheet.to_excel(tmp_path / "intervals.xlsx", index=False)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "intervals.xlsx"), ""))
    clicks, real_click = [], QTest.mouseClick
    monkeypatch.setattr(QTest, "mouseClick", lambda *how, **where: (clicks.append(1), real_click(*how, **where)))

    click(window.start_page.open_button)
    idle()
    click(window.import_panel.use)
    idle()
    press(window, "Total it by person...")
    confirm()
    step(window, "Compare")
    pick(field(window, "group").picker, "treat")
    idle()
    click_tab(window.analysis_page.results.tabs, "Models")
    idle()

    totals = sheet.groupby(["id", "treat"], as_index=False).agg(y=("status", "sum"), days=("tstop", "max"))
    model = smf.negativebinomial("y ~ C(treat, Treatment('placebo'))", totals, exposure=totals.days)
    ratio = np.exp(model.fit(model.fit(maxiter=200, disp=False).params, method="newton", disp=False).params.iloc[1])
    assert values_shown(window)["models"]["nb"]["effect"]["ratio"] == pytest.approx(ratio, rel=1e-6)
    cells = [cell for view in visible(window, TableView) for row in view.table.rows for cell in row.cells]
    assert any(cell == pytest.approx(ratio, rel=1e-6) for cell in cells if isinstance(cell, float))
    # Two more choose the file in the system's dialog.
    assert len(clicks) + 2 == 9
