import json
import time
from dataclasses import replace

import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLabel, QMessageBox

from engine.analyses.registry import parse_spec
from engine.data.steps.registry import parse_step
from engine.jobs import Job
from engine.modelling.fitted import Fitted
from engine.project import Analysis
from engine.report.plot import Plot
from engine.report.tree import Table, walk
from gui import exporting
from gui.export_dialog.dialog import ExportDialog
from gui.results.controls import PickerView
from gui.results.item_buttons import FigureButtons
from gui.results.table_view import TableView
from tests.gui.driving import choose, click, click_tab, export_to, open_export, press, spec_in, visible


@pytest.fixture(autouse=True)
def opened(start):
    start(outcome="drinks", group="arm", models=["poisson", "nb"])


def read(path):
    return path.read_text(encoding="utf-8")


def test_a_report_has_the_ticked_sections_the_chosen_level_and_the_projects_warning(window, idle, tmp_path, qtbot):
    project = replace(window.document.project, steps=(parse_step({"step": "exclude_row", "line": 9999}),))
    window.document.apply("step", project.replayed(Job()))
    idle()
    dialog = open_export(window, idle)
    qtbot.waitUntil(lambda: bool(dialog.preview.pages.images))
    choose(dialog.format, "html")
    dialog.sections.expandAll()
    for place in (("manuscript",), ("supplement", "summary"), ("supplement", "models", "fit")):
        dialog.sections.scrollToItem(item := dialog.sections.items[place])
        box = dialog.sections.visualItemRect(item)
        tick = QPoint(box.x() + 12, box.center().y())
        QTest.mouseClick(dialog.sections.viewport(), Qt.MouseButton.LeftButton, pos=tick)
    choose(dialog.confidence, 0.9)
    idle()
    page = read(export_to(window, idle, tmp_path / "report.html", "html", dialog))
    assert "90% CI" in page and "95% CI" not in page and "<img" not in page and "Each model&#x27;s estimates" in page
    assert window.document.project.warnings[0].text in page and "Exclude row 9999" in page
    assert not visible(window, ExportDialog) and "90% CI" in window.analysis_page.results.result.answer[1].text
    window.menus.undo.trigger()
    assert spec_in(window).confidence == 0.95


def test_a_model_that_the_report_leaves_out_is_worked_out_only_once_it_is_ticked(window, idle, tmp_path, monkeypatch):
    asked, usual = [], Fitted.robust_coefficients
    monkeypatch.setattr(Fitted, "robust_coefficients", lambda own, job: asked.append(own.key) or usual(own, job))
    dialog = open_export(window, idle)
    choose(dialog.format, "html")
    idle()
    first, other = (place for place in dialog.sections.items if place[1:-1] == ("models", "estimates", "model"))
    assert set(asked) == {first[-1]} and dialog.confirm.isEnabled()
    assert dialog.sections.items[other].childCount() == 1
    dialog.sections.items[other].setCheckState(0, Qt.CheckState.Checked)
    assert not dialog.confirm.isEnabled()
    idle()
    assert set(asked) == {"poisson", "nb"} and dialog.sections.items[other].childCount() > 1
    page = read(export_to(window, idle, tmp_path / "report.html", "html", dialog))
    assert "Poisson: rate ratios" in page and "Negative binomial: rate ratios" in page


def test_the_list_of_sections_says_which_of_them_need_row_level_data(window, idle):
    dialog = open_export(window, idle)
    choose(dialog.format, "xlsx")
    idle()
    titles = [item.text(0) for item in dialog.sections.items.values()]
    marked = {title.removeprefix("Row-level: ") for title in titles if title.startswith("Row-level: ")}
    without = {getattr(node, "title", "") for node in walk(dialog.report.tree)}
    click(dialog.row_level)
    idle()
    added = {node.title for node in walk(dialog.report.tree) if isinstance(node, Table | Plot)} - without
    assert marked and marked <= added and not added & set(titles)


def test_a_project_is_one_report_and_the_script_needs_a_request_for_rows(window, idle, tmp_path):
    for name, keys in (("Ages", {"outcome": "age", "models": ["poisson"]}), ("Unrun", {"kind": "simulation"})):
        window.document.apply("new", window.document.project.with_analysis(Analysis(parse_spec(keys), name)))
    window.go_to(window.document.project.analyses[0].id)
    idle()
    assert json.loads(read(export_to(window, idle, tmp_path / "a.json", "json")))["outcome"] == "drinks"
    dialog = open_export(window, idle)
    choose(dialog.scope, "project")
    idle()
    assert [node.title for node in dialog.report.tree.children[-1].children] == ["drinks", "Ages", "Unrun"]
    choose(dialog.format, "r")
    assert not dialog.confirm.isEnabled()
    click(dialog.row_level)
    assert read(export_to(window, idle, tmp_path / "all.R", "r", dialog)).count("d$y <- ") == 2


def test_a_figure_takes_its_size_words_and_legend_from_the_analyst(window, idle, tmp_path):
    press(window.analysis_page.results, "Poisson")
    buttons = visible(window, FigureButtons)[1]
    dialog = open_export(window, idle, buttons.export)
    dialog.figure.texts["Horizontal axis"].selectAll()
    QTest.keyClicks(dialog.figure.texts["Horizontal axis"], "Drinks $a$ day")
    drawing = read(export_to(window, idle, tmp_path / "fit.svg", "svg", dialog))
    assert ">Drinks $a$ day<" in drawing and ">NB<" in drawing and ">Poisson<" not in drawing
    assert spec_in(window).figure_text == {"drinks": "Drinks $a$ day"}

    dialog = open_export(window, idle, visible(window, FigureButtons)[1].export)
    dialog.figure.width_mm.setValue(127)
    dialog.figure.dpi.setValue(100)
    click(dialog.greyscale)
    image = Image.open(export_to(window, idle, tmp_path / "fit.png", "png", dialog))
    assert (image.width, image.mode) == (500, "L")
    click(visible(window, FigureButtons)[1].copy)
    idle()
    assert QGuiApplication.clipboard().image().width() == 500
    window.menus.undo.trigger()
    assert spec_in(window).figure_text == {}


def test_a_table_goes_alone_and_only_the_named_file_is_replaced(window, idle, tmp_path):
    click_tab(window.analysis_page.results.tabs, "Models")
    dialog = open_export(window, idle, visible(window, TableView)[0].buttons.export)
    assert "Negative binomial" in read(export_to(window, idle, tmp_path / "one.csv", "csv", dialog))
    (tmp_path / "mine.xlsx").write_text("mine")
    export_to(window, idle, tmp_path / "mine")
    export_to(window, idle, tmp_path / "tables.csv", "csv")
    assert read(tmp_path / "mine.xlsx") == "mine" and (tmp_path / "mine (2).xlsx").exists()
    assert (tmp_path / "tables" / "contents.csv").exists()
    export_to(window, idle, tmp_path / "gone" / "report.xlsx")
    assert visible(window, QMessageBox) and visible(window, ExportDialog)


def test_the_report_page_is_written_copied_and_follows_its_settings(window, idle):
    click_tab(window.analysis_page.results.tabs, "Report")
    idle()
    planned = next(each for each in visible(window, PickerView) if each.control.key == "planned")
    QTest.keyClick(planned.list, Qt.Key.Key_Down)
    idle()
    idle()
    press(window.analysis_page.results, "Copy the text")
    assert spec_in(window).planned == "beforehand" and "was prespecified" in QGuiApplication.clipboard().text()


@pytest.mark.parametrize("folder", [".", "gone"])
def test_quitting_waits_for_an_export_and_stays_if_it_fails(window, idle, tmp_path, monkeypatch, folder):
    path, dialog = tmp_path / folder / "report.xlsx", open_export(window, idle)
    choose(dialog.format, "xlsx")
    idle()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    click(dialog.confirm)
    window.menus.quit.trigger()
    assert path.exists() == (folder == ".") == (not window.isVisible()) == (not visible(window, QMessageBox))


def test_an_export_can_be_stopped_from_its_dialog(window, idle, tmp_path, monkeypatch):
    def endless(_report, _name, _path, job):
        while True:
            job.check()
            time.sleep(0.005)

    dialog = open_export(window, idle)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "report.docx"), ""))
    monkeypatch.setattr(exporting, "export", endless)
    assert not dialog.stop_button.isVisible()
    click(dialog.confirm)
    press(dialog, "Stop")
    idle()
    assert dialog.isVisible() and not dialog.stop_button.isVisible() and dialog.confirm.isEnabled()
    assert any('Stopped exporting "report.docx"' in label.text() for label in window.status.findChildren(QLabel))
