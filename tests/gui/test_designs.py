"""A series and a table of rates, by mouse, from a file."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.examples import public_health
from engine.jobs import Job
from engine.project.archive import open_project, save_project
from gui.results.controls import PickerView
from gui.results.plot_view import PlotView
from tests.gui.driving import click_tab, export_to, field, pick, press, spec_in, step, tick, values_shown, visible


@pytest.fixture
def open_table(window, idle, tmp_path):
    def opened(data, names):
        cells = {name: [data[name].text(row) for row in range(len(data))] for name in names}
        pd.DataFrame(cells).to_csv(tmp_path / "table.csv", index=False)
        window.open_path(tmp_path / "table.csv")
        idle()
        press(window.import_panel, "Use these data")
        idle()

    return opened


def numbers_in(path):
    cells = (cell for sheet in openpyxl.load_workbook(path) for row in sheet.values for cell in row)
    return [cell for cell in cells if isinstance(cell, float)]


def test_a_series_is_proposed_and_its_change_is_clicked_on_the_plot(window, idle, open_table, tmp_path):
    open_table(public_health.series_project().data, ["month", "admissions"])
    press(window, "Next")
    idle()
    pick(field(window, "outcome").picker, "admissions")
    idle()
    assert (spec_in(window).kind, spec_in(window).time) == ("series", "month")
    assert values_shown(window)["headline"]["of"] == "trend"

    (view,) = visible(window, PlotView)
    canvas, points = view.drawn_canvas(), view.plot.marks[0]
    QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=canvas.position_of(54, points.y[54]).toPoint())
    idle()
    ratio = values_shown(window)["headline"]["ratio"]
    assert spec_in(window).change_at == "2018-07-01" and ratio == pytest.approx(public_health.BAN_RATIO, abs=0.04)
    assert ratio in numbers_in(export_to(window, idle, tmp_path / "series.xlsx"))

    press(window, "Next")
    assert field(window, "change_at").list.currentText() == "July 2018"
    press(window, "Both")
    idle()
    field(window, "ratio_at").list.setCurrentText("July 2020")
    idle()
    assert values_shown(window)["ratio_at"]["time"] == "2020-07-01"
    save_project(window.document.project, tmp_path / "saved.countwise", Job())
    assert open_project(tmp_path / "saved.countwise", Job()).analyses[0].spec == spec_in(window)
    for _ in range(3):
        window.menus.undo.trigger()
    idle()
    assert spec_in(window).change_at is None

    step(window, "The table")
    press(window, "One person or thing, once")
    assert (spec_in(window).kind, spec_in(window).outcome) == ("counts", "admissions")


def test_a_table_of_rates_has_its_ratio_by_age_and_a_standard_to_choose(window, idle, open_table, tmp_path):
    open_table(public_health.table_project().data, ["district", "age", "deaths", "years"])
    press(window, "The cases in a group of people")
    pick(field(window, "exposure").picker, "years")
    step(window, "The count")
    pick(field(window, "outcome").picker, "deaths")
    step(window, "Compare")
    pick(field(window, "group").picker, "district")
    step(window, "Adjust for")
    tick(field(window, "predictors").list, "age")
    idle()
    values, results = values_shown(window), window.analysis_page.results
    assert values["crude"]["ratio"] < 1 < values["headline"]["ratio"]
    assert [view.plot.key for view in visible(results, PlotView)] == ["rates"]

    click_tab(results.tabs, "By stratum")
    idle()
    by_age = [level["groups"][1]["ratio"] for level in values["strata"]["age"]["levels"]]
    assert visible(results, PlotView)[0].plot.marks[1].estimate == pytest.approx(by_age) and len(by_age) == 5

    click_tab(results.tabs, "Standardised")
    idle()
    visible(results, PickerView)[0].list.setCurrentText("Inland")
    idle()
    coast = values_shown(window)["standardised"]["groups"][0]
    assert spec_in(window).standard == "Inland" and coast["smr"] < 1
    exported = numbers_in(export_to(window, idle, tmp_path / "rates.xlsx"))
    assert all(np.isclose(exported, figure).any() for figure in (coast["rate"], coast["smr"], *by_age))
