import numpy as np
import pandas as pd
import pyreadstat
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMenu, QMessageBox, QPushButton, QWidget

from engine.analyses.counts.spec import CountsSpec
from engine.data.reading.options import ReadOptions
from engine.data.reading.read import read_table
from engine.jobs import Job
from engine.messages import AddStep, ShowRows
from engine.project import Analysis, Project
from gui.data_panel.dialogs.base import StepDialog
from gui.data_panel.panel import DataPanel
from gui.data_panel.variable_editor import VariableEditor
from gui.document import Document
from gui.job_bridge import JobBridge
from tests.gui.driving import press, visible

HEADER = "id,arm,n_0,n_3,start,end"
ROWS = [
    "1,b,4,0,2024-01-01,2024-01-11",
    "2,a,2,999,2024-01-01,2024-01-21",
    "3,c,,1,2024-01-01,2024-01-31",
    "4,a,7,3,2024-01-01,2024-01-02",
]
LEFT = Qt.MouseButton.LeftButton


class Page:
    """The Data page, and the gestures that the tests make on it."""

    def __init__(self, qtbot, path):
        self.qtbot, self.path = qtbot, path
        self.document, self.bridge, self.crashes = Document(), JobBridge(), []
        self.bridge.crashed.connect(self.crashes.append)
        self.panel = DataPanel(self.document, self.bridge)
        qtbot.addWidget(self.panel)
        self.panel.resize(1080, 630)
        self.panel.show()
        self.write(ROWS)
        project = Project.from_reading(read_table(path, ReadOptions(), Job()))
        self.document.reset(project.with_analysis(Analysis(CountsSpec(outcome="n_3", reference={"arm": "b"}))))
        self.view = self.panel.table.view
        self.settle()

    def write(self, rows):
        self.path.write_text("\n".join([HEADER, *rows]))

    def settle(self):
        self.qtbot.waitUntil(lambda: not self.bridge.busy, timeout=20_000)

    def click(self, widget):
        self.qtbot.mouseClick(widget, LEFT)
        self.settle()

    def click_item(self, view, *place):
        index = view.model().index(*place)
        view.scrollTo(index)
        self.qtbot.mouseClick(view.viewport(), LEFT, pos=view.visualRect(index).center())

    def choose(self, position):
        self.click_item(self.panel.variables.view, position, 0)

    def type(self, box, text, enter=False):
        box.selectAll()
        self.qtbot.keyClicks(box, text)
        if enter:
            self.qtbot.keyClick(box, Qt.Key.Key_Return)
            QApplication.processEvents()
            self.settle()

    def edit_cell(self, view, row, column, text):
        self.click_item(view, row, column)
        self.qtbot.mouseDClick(view.viewport(), LEFT, pos=view.visualRect(view.currentIndex()).center())
        self.type(view.indexWidget(view.currentIndex()), text, enter=True)

    def exclude(self, row):
        self.view.customContextMenuRequested.emit(QPoint(5, self.view.rowViewportPosition(row) + 5))
        menu = next(menu for menu in self.panel.findChildren(QMenu) if menu.isVisible())
        self.qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(menu.actions()[0]).center())
        self.agree()

    def agree(self):
        for box in visible(self.panel, QMessageBox):
            press(box, "Apply to all")
        self.settle()

    def sort(self, column):
        header = self.view.horizontalHeader()
        self.qtbot.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(column) + 30, 8))
        self.settle()

    @property
    def dialog(self):
        return next(dialog for dialog in self.panel.findChildren(StepDialog) if dialog.isVisible())

    def control(self, name):
        return next(each for each in self.dialog.findChildren(QWidget) if each.accessibleName() == name)

    def confirm(self):
        self.qtbot.waitUntil(self.dialog.confirm.isEnabled)
        self.click(self.dialog.confirm)
        self.agree()

    def shown(self, name):
        model = self.view.model()
        position = [column.name for column in model.dataset.columns].index(name)
        return [model.index(row, position).data() for row in range(model.rowCount())]

    @property
    def codes(self):
        return [notice.code for notice in self.panel.messages.list.notices]

    @property
    def spec(self):
        return self.document.project.analyses[0].spec


@pytest.fixture
def page(qtbot, tmp_path):
    made = Page(qtbot, tmp_path / "trial.csv")
    yield made
    made.bridge.shut_down()
    assert not made.crashes


def test_renaming_labelling_and_retyping(page):
    editor = page.panel.editor
    page.choose(3)
    page.type(editor.name, "<b>drinks", enter=True)
    page.type(editor.label, "Drinks & more", enter=True)
    page.qtbot.keyClick(editor.kind, Qt.Key.Key_Down)
    page.settle()
    column = page.document.project.data["<b>drinks"]
    assert (column.label, column.levels, page.spec.outcome) == ("Drinks & more", ("0", "1", "3", "999"), "<b>drinks")
    page.click(page.panel.steps.rows[0].remove)
    assert (page.spec.outcome, editor.name.text(), len(page.panel.steps.rows)) == ("n_3", "n_3", 2)
    page.type(editor.name, "id", enter=True)
    assert (page.codes, editor.name.text()) == (["name_taken"], "n_3")


def test_a_sorted_table_corrects_and_excludes_the_row_that_is_shown(page):
    page.sort(2)
    page.sort(2)
    assert page.shown("id") == ["4", "1", "2", "3"]
    page.edit_cell(page.view, 0, 3, "30")
    page.exclude(1)
    assert page.shown("id") == ["4", "2", "3"]
    assert page.document.project.data["n_3"].values.tolist() == [999, 1, 30]
    page.edit_cell(page.view, 0, 3, "many")
    assert "bad_value" in page.codes
    page.document.history.setIndex(0)
    page.settle()
    assert page.shown("n_3") == ["3", "0", "999", "1"]


def test_finding_rows_and_variables(page):
    page.type(page.panel.table.finder, "999")
    page.qtbot.waitUntil(lambda: page.shown("id") == ["2"])
    page.panel.show_rows(ShowRows("Show", (0, 3), "n_0"))
    assert page.shown("id") == ["1", "4"]
    page.click(page.panel.editor.show_missing)
    assert page.shown("id") == ["3"]
    page.click(page.panel.table.show_all)
    assert len(page.shown("id")) == 4
    variables = page.panel.variables
    page.click(variables.by_missing)
    assert variables.view.model().index(0).data() == "n_0"
    page.type(variables.search, "N_")
    assert variables.view.model().rowCount() == 2


def test_a_suspicious_code_is_settled_from_its_notice_or_the_dialog(page):
    page.choose(3)
    assert page.codes == ["suspicious_code"]
    page.click(page.panel.messages.findChildren(QPushButton)[-1])
    assert (page.shown("n_3"), page.codes) == (["0", "", "1", "3"], [])
    page.click(page.panel.editor.missing_codes)
    page.click_item(page.dialog.codes.list, 0, 0)
    page.type(page.dialog.others, "1")
    page.confirm()
    assert page.shown("n_3") == ["0", "", "", ""]


def test_levels_are_renamed_ordered_and_merged_as_one_edit(page):
    page.choose(1)
    page.click(page.panel.editor.levels)
    dialog = page.dialog
    page.edit_cell(dialog.grid, 1, 2, "Control")
    page.click(dialog.up)
    page.click_item(dialog.grid, 1, 0)
    last = dialog.grid.visualRect(dialog.grid.model().index(2, 0)).center()
    page.qtbot.mouseClick(dialog.grid.viewport(), LEFT, Qt.KeyboardModifier.ControlModifier, last)
    page.type(dialog.merged_name, "Treated")
    page.click(dialog.merge)
    page.confirm()
    assert page.document.project.data["arm"].levels == ("Control", "Treated")
    assert page.shown("arm") == ["Control", "Treated", "Treated", "Treated"]
    assert (page.spec.reference, page.document.history.count()) == ({"arm": "Control"}, 1)


def test_filtering_by_two_conditions(page):
    page.choose(1)
    page.click(page.panel.filter)
    page.click(page.dialog.conditions.add)
    second = page.dialog.conditions.lines[1]
    second.column.setCurrentText("n_0")
    second.test.setCurrentText("is above")
    page.type(second.value.lineEdit(), "70")
    page.qtbot.waitUntil(lambda: [notice.code for notice in page.dialog.notices.notices] == ["no_rows_left"])
    assert not page.dialog.confirm.isEnabled()
    page.type(second.value.lineEdit(), "2")
    page.confirm()
    assert page.shown("id") == ["4"]


@pytest.mark.parametrize(
    ("entry", "answers", "expected"),
    [
        (1, {"Subtract": "id"}, ["3", "0", "", "3"]),
        (2, {"By": "id"}, ["4", "1", "", "1.75"]),
        (3, {}, ["1.60944", "1.09861", "", "2.07944"]),
        (4, {"Subtract": "Nothing", "Then divide by": "10"}, ["0.4", "0.2", "", "0.7"]),
        (5, {"Bands start at": "3, 7"}, ["3 to under 7", "Under 3", "", "7 or more"]),
        (6, {"Threshold": "4"}, ["Yes", "No", "", "Yes"]),
        (7, {"From": "start", "To": "end"}, ["10", "20", "30", "1"]),
    ],
)
def test_new_variables(page, entry, answers, expected):
    for name in ("start", "end"):
        page.panel.add_step(AddStep("", {"step": "set_type", "column": name, "kind": "date"}))
    page.settle()
    page.choose(2)
    page.panel.new_variable.menu().actions()[entry].trigger()
    for name, text in {**answers, "Name": "new"}.items():
        control = page.control(name)
        page.type(control, text) if isinstance(control, QLineEdit) else control.setCurrentText(text)
    page.confirm()
    assert (page.shown("new"), page.panel.editor.name.text()) == (expected, "new")


def test_summing_then_reshaping_then_correcting_one_visit(page):
    page.panel.new_variable.menu().actions()[0].trigger()
    for row in (1, 2):
        page.click_item(page.control("Add up"), row, 0)
    page.confirm()
    assert page.shown("total") == ["4", "1001", "", "10"]
    page.click(page.panel.reshape)
    page.type(page.dialog.columns.search, "n_")
    page.click(page.dialog.columns.tick_shown)
    page.confirm()
    page.edit_cell(page.view, 3, page.view.model().columnCount() - 1, "9")
    assert page.shown("time") == ["0", "3"] * 4
    assert page.shown("n") == ["4", "0", "2", "9", "", "1", "7", "3"]


def test_reloading_follows_people_and_says_what_it_cannot(page, monkeypatch):
    page.edit_cell(page.view, 1, 3, "9")
    page.exclude(3)
    page.write([ROWS[3], "5,b,2,999,2024-01-01,2024-01-21", *ROWS[:3]])
    page.panel.same_file.trigger()
    page.settle()
    assert (page.shown("id"), page.shown("n_3")) == (["5", "1", "2", "3"], ["999", "0", "9", "1"])
    page.path = page.path.with_name("newer.csv")
    page.write(ROWS[:3])
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(page.path), ""))
    page.panel.newer_export.trigger()
    page.settle()
    assert page.shown("n_3") == ["0", "9", "1"]
    assert "step_not_applied" in page.codes
    assert page.document.project.source.path == page.path
    page.document.history.undo()
    assert "step_not_applied" not in page.codes


def test_rows_singled_out_do_not_outlive_their_file(page):
    page.panel.show_rows(ShowRows("Show", (0,)))
    page.write(ROWS[::-1])
    page.panel.same_file.trigger()
    page.settle()
    assert page.shown("id") == ["4", "3", "2", "1"]


def test_import_settings_keep_the_steps_and_analyses(page):
    page.exclude(0)
    page.click(page.panel.settings)
    importer = page.panel.currentWidget()
    assert importer is page.panel.reloader.import_panel
    page.qtbot.waitUntil(importer.use.isEnabled, timeout=20_000)
    page.click(importer.use)
    assert page.panel.currentIndex() == 0
    assert (page.shown("id"), page.spec.outcome, page.codes[0]) == (["2", "3", "4"], "n_3", "reloaded")


def test_an_edit_made_while_a_step_runs_is_kept(page):
    page.panel.add_step(AddStep("", {"step": "rename_column", "column": "n_0", "name": "before"}))
    page.panel.add_step(AddStep("", {"step": "log_plus_one", "column": "before", "name": "log"}))
    page.document.apply("Add", page.document.project.with_analysis(Analysis(CountsSpec(outcome="n_0"))))
    page.settle()
    project = page.document.project
    assert [analysis.spec.outcome for analysis in project.analyses] == ["n_3", "before"]
    assert project.data["log"].values[0] == pytest.approx(np.log(5))


def test_reloading_asks_only_about_stray_text_that_is_new(page):
    rows = [*ROWS, "5,a,1,10+,2024-01-01,2024-01-02"]
    page.write(rows)
    page.document.reset(Project.from_reading(read_table(page.path, ReadOptions(), Job())))
    page.settle()
    page.edit_cell(page.view, 4, 3, "10")
    page.write([*rows, "6,a,1,2,2024-01-01,2024-01-02"])
    page.panel.same_file.trigger()
    page.settle()
    assert page.shown("n_3")[4:] == ["10", "2"] and page.panel.reloader.import_panel is None
    page.write([*rows, "6,a,1,lots,2024-01-01,2024-01-02"])
    page.panel.same_file.trigger()
    page.settle()
    assert page.panel.reloader.import_panel.isVisible()


def test_a_labelled_column_switches_between_its_labels_and_its_codes(page, tmp_path):
    labels = {"falls": {0: "None", 2: "Twice"}}
    pyreadstat.write_sav(pd.DataFrame({"falls": [2, 0]}), str(tmp_path / "a.sav"), variable_value_labels=labels)
    page.document.reset(Project.from_reading(read_table(tmp_path / "a.sav", ReadOptions(), Job())))
    page.settle()
    page.choose(0)
    editor = page.panel.findChild(VariableEditor)
    assert "0 = None and 2 = Twice" in editor.summary.text()
    page.qtbot.keyClicks(editor.kind, "N")
    page.settle()
    assert page.document.project.data.numbers("falls").tolist() == [2, 0]
    page.document.history.undo()
    assert page.document.project.data["falls"].text(0) == "Twice"
