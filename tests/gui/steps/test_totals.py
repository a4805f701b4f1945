"""Totals by month and by person, by mouse, on simulated data."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from gui.data_panel.fields import Choice
from gui.results.table_view import TableView
from tests.gui.driving import (
    click,
    click_tab,
    field,
    pick,
    press,
    step,
    values_shown,
    visible,
)
from tests.gui.steps.driving import choose_from, dialog_in, open_file, show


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
