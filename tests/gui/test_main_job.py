"""From a file to a workbook by mouse, with statsmodels as the independent check."""

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import statsmodels.formula.api as smf
from PySide6.QtWidgets import QFileDialog

from engine.examples import EXAMPLES
from gui.notices import NoticeView
from gui.results.plot_view import PlotView
from gui.results.table_view import TableView
from tests.gui.driving import click, click_tab, export_to, field, pick, press, step, tick, unfold, visible


@pytest.fixture
def open_table(window, idle, tmp_path, monkeypatch):
    def open_by_mouse(table):
        table.to_csv(tmp_path / "trial.csv", index=False)
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "trial.csv"), ""))
        click(window.start_page.open_button)
        idle()
        click(window.import_panel.use)
        idle()

    return open_by_mouse


def numbers_beside(sheet, label):
    """The numbers in the first row that starts with the label."""
    row = next(row for row in sheet.iter_rows(values_only=True) if str(row[0]).startswith(label))
    return [cell for cell in row if isinstance(cell, int | float)]


def test_from_a_file_to_a_workbook(window, idle, trial, open_table, tmp_path, monkeypatch):
    table = pd.DataFrame(trial).astype({"age": float})
    table.loc[:4, "age"] = np.nan
    open_table(table)
    step(window, "The count")
    pick(field(window, "outcome").picker, "drinks")
    idle()
    press(window, "Yes, compare rates")
    press(window, "Next")
    pick(field(window, "group").picker, "arm")
    idle()
    field(window, "reference").list.setCurrentText("Control")
    press(window, "Next")
    tick(field(window, "predictors").list, "age")
    idle()
    assert visible(window, PlotView) and "235 of 240" in window.status.rows.text()
    export_to(window, idle, tmp_path / "results.xlsx")

    sheets = {sheet["A1"].value: sheet for sheet in openpyxl.load_workbook(tmp_path / "results.xlsx")}
    used, formula = table.dropna(), "drinks ~ C(arm, Treatment('Control')) + age"
    poisson = smf.poisson(formula, used, exposure=used.days_followed).fit(disp=False)
    nb = smf.negativebinomial(formula, used, exposure=used.days_followed)
    nb = nb.fit([*poisson.params, 0.5], method="newton", disp=False)
    for label, fit in (("Poisson", poisson), ("Negative binomial", nb)):
        parameters, aic, _, bic = numbers_beside(sheets["Models from best to worst"], label)
        assert [parameters, aic, bic] == pytest.approx([len(fit.params), fit.aic, fit.bic], rel=1e-8)
        for position, term in ((1, "arm"), (2, "age")):
            estimate, _, _, error = numbers_beside(sheets[f"{label} (classical): coefficients"], term)[:4]
            assert [estimate, error] == pytest.approx([fit.params.iloc[position], fit.bse.iloc[position]], rel=1e-5)
    ratio = numbers_beside(sheets["Rate of drinks by arm"], "Advice")[6]
    assert ratio == pytest.approx(np.exp(poisson.params.iloc[1]), rel=1e-6)


def test_text_in_the_outcome_is_named_and_settled_with_a_click(window, idle, trial, open_table):
    table = pd.DataFrame(trial).astype({"drinks": object})
    table.loc[22, "drinks"] = "10+"
    open_table(table)
    step(window, "The count")
    pick(field(window, "outcome").picker, "drinks")
    idle()
    (shown,) = visible(window.analysis_page.results, NoticeView)
    assert shown.notice.code == "stray_text" and not window.menus.export.isEnabled()
    press(shown, "Treat as missing")
    idle()
    assert window.analysis_page.results.result.values["n"] == 239


@pytest.mark.parametrize("position", range(len(EXAMPLES)))
def test_each_example_opens_finished(window, idle, position):
    click(window.start_page.example_tiles[position])
    idle()
    results = window.analysis_page.results
    for page in results.result.pages:
        click_tab(results.tabs, page.title)
        idle()
        if page.key == "checks" and not (visible(results, TableView) or visible(results, PlotView)):
            unfold(results, "Every check")
        assert visible(results, PlotView) or visible(results, TableView) or page.key in ("notes", "report", "design")
        assert not window.grab().isNull()


def test_a_count_whose_values_all_have_labels_takes_one_more_click(window, idle, trial, tmp_path):
    labels = {"drinks": dict(enumerate(["None", "One", "Two", "Three"]))}
    frame = pd.DataFrame({"drinks": trial["drinks"] % 4, "arm": trial["arm"]})
    pyreadstat.write_sav(frame, str(tmp_path / "trial.sav"), variable_value_labels=labels)
    window.open_path(tmp_path / "trial.sav")
    idle()
    press(window.import_panel, "Use these data")
    idle()
    step(window, "The count")
    pick(field(window, "outcome").picker, "drinks")
    idle()
    press(window.analysis_page.results, "Use the numbers")
    idle()
    assert window.analysis_page.results.result.values["n"] == 240
    assert window.document.project.data.numbers("drinks").tolist() == frame["drinks"].tolist()
