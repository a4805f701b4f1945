"""A weighted survey, by mouse, from a file."""

import numpy as np
import openpyxl
import pandas as pd

from benchmarks.error_rates.surveys import SimulatedSurvey
from engine.jobs import Job
from engine.modelling.spec import Survey
from engine.project.archive import open_project, save_project
from gui.wizard.form import Field
from tests.gui.driving import click, export_to, field, pick, press, spec_in, step, values_shown, visible


def open_survey(window, idle, path, **names):
    pd.DataFrame(SimulatedSurvey(8, 3, 12)(np.random.default_rng(3), 0.7)).rename(columns=names).to_csv(
        path, index=False
    )
    window.open_path(path)
    idle()
    press(window.import_panel, "Use these data")
    idle()


def test_a_survey_is_set_up_saved_undone_and_exported(window, idle, tmp_path):
    open_survey(window, idle, tmp_path / "survey.csv", stratum="region", psu="town")
    click(field(window, "row").buttons["respondent"])
    for part, name in (("weights", "w"), ("strata", "region"), ("clusters", "town")):
        idle()
        pick(field(window, f"survey_{part}").picker, name)
    for title, key, name in (("The count", "outcome", "y"), ("Compare", "group", "arm")):
        step(window, title)
        pick(field(window, key).picker, name)
        idle()
    values, survey = values_shown(window), Survey(weights="w", strata="region", clusters="town")
    assert spec_in(window).survey == survey and values["survey"]["df"] == 16
    book = openpyxl.load_workbook(export_to(window, idle, tmp_path / "survey.xlsx"))
    assert values["headline"]["ratio"] in [cell for sheet in book for row in sheet.values for cell in row]
    save_project(window.document.project, tmp_path / "saved.countwise", Job())
    assert open_project(tmp_path / "saved.countwise", Job()).analyses[0].spec.survey == survey

    step(window, "Trial")
    offered = {shown.key for shown in visible(window, Field)}
    assert "margin" in offered and "screen" not in offered

    step(window, "The table")
    click(field(window, "row").buttons["person"])
    idle()
    assert spec_in(window).survey is None
    window.menus.undo.trigger()
    idle()
    assert values_shown(window)["headline"] == values["headline"]


def test_a_design_with_the_usual_names_is_proposed(window, idle, tmp_path):
    open_survey(window, idle, tmp_path / "survey.csv", w="WTMEC2YR", stratum="SDMVSTRA", psu="SDMVPSU")
    assert field(window, "survey_clusters").picker.chosen == "SDMVPSU"
    press(window, "Next")
    idle()
    assert spec_in(window).survey == Survey(weights="WTMEC2YR", strata="SDMVSTRA", clusters="SDMVPSU")
