"""Counting, joining and appending other tables, by mouse, on simulated data."""

import json

import pandas as pd
import pytest
from PySide6.QtWidgets import QFileDialog

from engine.batch import run_file
from engine.jobs import Job
from engine.project.archive import open_project, save_project
from tests.gui.driving import (
    click,
    export_to,
    field,
    newest_spec,
    press,
    spec_in,
    step,
    values_shown,
)
from tests.gui.steps.driving import choose_from, dialog_in, open_file, show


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
