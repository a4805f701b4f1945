"""A count at baseline is entered as log(x + 1), by the wizard alone."""

import numpy as np
import pytest

from engine.advice.baseline_counts import is_earlier_count
from engine.analyses.registry import parse_spec
from engine.data.construct import dataset_from
from engine.project import Analysis, Project
from gui.wizard.grid_dialog import GridDialog
from tests.gui.driving import click, field, press, spec_in, step, tick, values_shown


@pytest.fixture
def data():
    random = np.random.default_rng(4)
    own, age = random.normal(size=200), random.integers(18, 80, 200)
    rate = np.exp(1 + 0.8 * own + 0.02 * (age - 50))
    return dataset_from(
        {
            "napady_6m": random.poisson(rate),
            "napady_0m": random.poisson(4 * rate),
            "arm": np.resize(["a", "b"], 200),
            "wiek": age,
            "dochod": np.round(30_000 * np.exp(0.6 * own)),
            "stopien": 1 + np.digitize(own, [0.3, 1, 1.5, 2]),
            "rodzenstwo": random.poisson(1, 200),
        }
    )


def open_on(window, idle, data, **keys):
    window.document.reset(Project.from_dataset(data, "Trial").with_analysis(Analysis(parse_spec(keys))))
    idle()


def test_structure_tells_it_from_age_income_a_grade_and_an_unrelated_count(data):
    assert [c.name for c in data.columns[1:] if c.name != "arm" and is_earlier_count(c, data["napady_6m"])] == [
        "napady_0m"
    ]


@pytest.mark.parametrize("kind", ["counts", "two_groups"])
def test_ticking_it_logs_it_and_one_click_takes_that_back(window, idle, data, kind):
    open_on(window, idle, data, kind=kind, outcome="napady_6m", group="arm")
    step(window, "Adjust for")
    for name in ("wiek", "napady_0m"):
        tick(field(window, "predictors").list, name)
    idle()
    logged = values_shown(window)["headline"]["ratio"]
    assert spec_in(window).forms == {"napady_0m": "log1p"}
    press(window.analysis_page.wizard, "Use a straight line")
    tick(field(window, "predictors").list, "rodzenstwo")
    tick(field(window, "predictors").list, "rodzenstwo")
    idle()
    assert (spec_in(window).predictors, spec_in(window).forms) == (("wiek", "napady_0m"), {})
    assert values_shown(window)["headline"]["ratio"] != logged


def test_a_studys_baselines_are_logged_once(window, idle, data):
    open_on(window, idle, data, kind="study", group="arm", models=["poisson"])
    step(window, "The counts")
    press(window.analysis_page.wizard, "Use this grid")
    idle()
    assert spec_in(window).forms == {"napady_0m": "log1p"}
    press(window.analysis_page.wizard, "Use a straight line")
    click(field(window, "outcomes").edit_button)
    click(window.findChild(GridDialog).confirm)
    idle()
    assert spec_in(window).forms == {}
