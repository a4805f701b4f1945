"""What is one row, and the questions that hold the answer, by mouse."""

import numpy as np
import pytest

from engine.analyses.registry import parse_spec
from engine.data.construct import dataset_from
from engine.jobs import Job
from engine.project import Analysis, Project
from engine.project.archive import open_project, save_project
from gui.data_panel.dialogs.base import StepDialog
from gui.labels import Label
from tests.gui.driving import click, field, pick, press, spec_in, step, type_into, values_shown, visible

ROWS = 120
PERSON = np.arange(ROWS) // 4
ARMS = np.where(PERSON % 2, "Drug", "Placebo")


@pytest.fixture
def begin(window, idle):
    def open_table(columns, **keys):
        project = Project.from_dataset(dataset_from(columns), "Table")
        window.document.reset(project.with_analysis(Analysis(parse_spec(keys))))
        idle()

    return open_table


def falls(frailty=0.0):
    random = np.random.default_rng(2)
    return random.poisson(3 * random.lognormal(0, frailty, ROWS // 4)[PERSON])


def words(widget):
    return " ".join(label.text() for label in visible(widget, Label))


def test_a_clean_trial_takes_one_click_to_pass_the_table(window, begin, idle):
    begin({"patient_id": np.arange(ROWS), "arm": ARMS, "falls": falls()})
    assert field(window, "row").buttons["person"].isChecked() and field(window, "unit").box.text() == "patients"
    press(window, "Next")
    pick(field(window, "outcome").picker, "falls")
    press(window, "Next")
    pick(field(window, "group").picker, "arm")
    idle()
    assert values_shown(window)["headline"]["level"] == "Drug" and spec_in(window).unit == "patients"


def test_next_confirms_the_proposal_with_its_column(window, begin):
    begin({"subject": PERSON, "arm": ARMS, "falls": falls(0.7)})
    assert field(window, "row").buttons["member"].isChecked() and field(window, "subject").picker.chosen == "subject"
    assert "30 values in 120 rows" in words(field(window, "row")) and spec_in(window).subject is None
    press(window, "Next")
    assert (spec_in(window).row, spec_in(window).subject) == ("member", "subject")
    step(window, "The table")
    click(field(window, "row").buttons["person"])
    type_into(field(window, "unit").box, "nests")
    assert (spec_in(window).subject, spec_in(window).unit) == (None, "nests")


@pytest.mark.parametrize(
    ("column", "word", "kept"),
    [
        ("brood", "chicks", ""),
        ("brood", "broods", "broods"),
        ("clinic", "patients", "patients"),
        ("id", "ewes", "ewes"),
    ],
)
def test_a_word_for_the_rows_does_not_pass_to_what_ties_them(window, begin, idle, column, word, kept):
    begin({column: PERSON, "arm": ARMS, "falls": falls(0.7)}, outcome="falls", group="arm", unit=word, models=["nb"])
    press(window.analysis_page.results, "Yes, they belong together")
    idle()
    step(window, "The table")
    assert (spec_in(window).subject, spec_in(window).unit) == (column, kept)
    assert f'What does "{column}" identify?' in words(field(window, "unit"))


def test_naming_the_time_confirms_the_proposal_too(window, begin):
    begin({"subject": PERSON, "visit": np.arange(ROWS) % 4, "falls": falls()})
    pick(field(window, "time").picker, "visit")
    assert (spec_in(window).kind, spec_in(window).subject, spec_in(window).time) == ("repeated", "subject", "visit")


def test_a_question_takes_the_answers_place_and_its_reply_is_saved_and_undone(window, begin, idle, tmp_path):
    counts = falls()
    begin({"arm": ARMS, "falls": np.append(counts[2:], [999, 999])}, outcome="falls", group="arm", models=["nb"])
    results = window.analysis_page.results
    assert 'Does 999 in "falls"' in words(results) and "Ratio" not in words(results)
    assert results.result is None and not window.menus.export.isEnabled()
    press(results, "Treat it as missing")
    idle()
    assert values_shown(window)["n"] == ROWS - 2 and window.menus.export.isEnabled() and results.card.isHidden()
    assert "treated as missing" in " ".join(results.result.manuscript(Job()).methods)
    save_project(window.document.project, tmp_path / "saved.countwise", Job())
    assert open_project(tmp_path / "saved.countwise", Job()).analyses[0].spec == spec_in(window)
    window.menus.undo.trigger()
    idle()
    press(results, "It is a real value")
    idle()
    assert values_shown(window)["n"] == ROWS


def test_a_simulation_on_the_data_cannot_be_run_until_the_reply(window, begin, idle):
    begin({"x": PERSON, "arm": ARMS, "falls": falls(0.7)}, kind="own_data", outcome="falls", group="arm")
    page = window.analysis_page
    assert not page.run_bar.run_button.isEnabled()
    press(page.results, "Yes, they belong together")
    idle()
    assert page.run_bar.run_button.isEnabled() and spec_in(window).subject == "x"


def test_events_are_totalled_from_the_first_step(window, begin, idle, qtbot):
    kept = np.random.default_rng(1).random(ROWS) < 0.7
    begin({"id": PERSON[kept], "arm": ARMS[kept]})
    click(field(window, "row").buttons["event"])
    press(window, "Total it by person...")
    idle()
    (dialog,) = visible(window, StepDialog)
    qtbot.waitUntil(dialog.confirm.isEnabled)
    click(dialog.confirm)
    idle()
    assert spec_in(window).row == "person" and values_shown(window)["n"] == len(set(PERSON[kept]))


def test_a_series_is_proposed_as_one(window, begin, idle):
    begin({"month": np.arange(ROWS) + 1, "deaths": falls()})
    press(window, "Next")
    idle()
    assert (spec_in(window).kind, spec_in(window).time) == ("series", "month")
