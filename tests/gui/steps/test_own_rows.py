"""An analysis's own rows, by mouse, on simulated data."""

import pytest
from PySide6.QtWidgets import QMessageBox

from engine.jobs import Job
from engine.project.archive import open_project, save_project
from engine.report.tree import Table, walk
from gui.results.table_view import TableView
from tests.gui.driving import (
    choose_kind,
    click,
    click_tab,
    export_to,
    field,
    newest_spec,
    open_export,
    pick,
    press,
    step,
    type_into,
    unfold,
    values_shown,
    visible,
)
from tests.gui.steps.driving import dialog_in, show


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
