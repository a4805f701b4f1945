"""A maximum, an interaction, sets of predictors and an unequal spread, each by mouse."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest
from PySide6.QtTest import QTest

from gui.results.plot_view import PlotView
from gui.results.table_view import TableView
from gui.wizard.form import Field
from tests.engine.families.test_bounded import days_of
from tests.gui import driving
from tests.gui.driving import (
    click_tab,
    export_to,
    field,
    pick,
    press,
    spec_in,
    step,
    tick,
    type_into,
    unfold,
    values_shown,
    visible,
)
from tests.gui.test_main_job import open_table  # noqa: F401

MOST_CLICKS = 20


@pytest.fixture
def clicks(monkeypatch):
    counting = mock.Mock(wraps=QTest)
    monkeypatch.setattr(driving, "QTest", counting)
    return counting.mouseClick


def show_tab(window, idle, title):
    idle()
    click_tab(window.analysis_page.results.tabs, title)
    idle()
    return {view.table.key: view.table for view in visible(window, TableView)}


def streams():
    """Simulated after the layout of a study of salamanders: 23 sites, mined or not, and 7 species seen 4 times."""
    random, site = np.random.default_rng(2), np.repeat(np.arange(23), 28)
    species = np.resize(np.repeat(np.arange(7), 4), len(site))
    mean = np.exp(1 - 1.2 * (site % 2) * (species > 2) + 0.1 * species + random.normal(0, 0.5, 23)[site])
    named = {"site": [f"S{number}" for number in site], "spp": np.array(list("ABCDEFG"))[species]}
    return pd.DataFrame({**named, "mined": np.where(site % 2, "yes", "no"), "count": random.poisson(mean)})


def test_the_simple_case_shows_none_of_this(window, start):
    start(outcome="drinks", group="arm", predictors=["age"])
    for title in ("The count", "Compare", "Adjust for"):
        step(window, title)
        assert {"out_of", "predictor_sets", "dispersion_predictors"}.isdisjoint(f.key for f in visible(window, Field))


def test_days_out_of_30(window, idle, open_table, clicks, tmp_path):  # noqa: F811
    open_table(pd.DataFrame(days_of(30)).drop(columns="most").rename(columns={"y": "drinking days"}))
    step(window, "The count")
    pick(field(window, "outcome").picker, "drinking days")
    idle()
    press(window, "Yes, out of 30")
    press(window, "Next")
    pick(field(window, "group").picker, "arm")
    idle()
    assert values_shown(window)["recommended"] == "zi_beta_binomial" and clicks.call_count <= MOST_CLICKS
    assert "out of a maximum of 30" in export_to(window, idle, tmp_path / "days.html", "html").read_text("utf-8")
    window.menus.undo.trigger()
    window.menus.undo.trigger()
    assert spec_in(window).out_of is None


def test_a_maximum_can_be_given_unasked(window, start, idle):
    start(outcome="drinks", exposure="days_followed", models=["nb"])
    step(window, "Models")
    assert not field(window, "models").boxes["binomial"].isVisible()
    pick(field(window, "out_of").picker, "days_followed")
    idle()
    assert [key for key, box in field(window, "models").boxes.items() if box.isChecked()] == list(
        values_shown(window)["models"]
    )
    for typed, most in (("2.5", "days_followed"), ("90", 90), ("", None)):
        field(window, "out_of").box.clear()
        type_into(field(window, "out_of").box, typed or " ")
        idle()
        assert (spec_in(window).out_of, spec_in(window).exposure) == (most, None)


def test_species_by_mining_with_a_site_effect(window, idle, open_table, clicks):  # noqa: F811
    open_table(streams())
    step(window, "The count")
    pick(field(window, "outcome").picker, "count")
    idle()
    press(window, "Next")
    pick(field(window, "group").picker, "mined")
    idle()
    press(window, "Yes, they belong together")
    press(window, "Next")
    tick(field(window, "predictors").list, "spp")
    idle()
    unfold(window, "More options")
    for picker, name in zip(field(window, "interactions").pickers, ("mined", "spp"), strict=True):
        pick(picker, name)
    tables = show_tab(window, idle, "Interaction")
    assert spec_in(window).subject == "site" and visible(window, PlotView)
    assert len(tables["means"].rows) == 14 and len(tables["within_0"].rows) == 7
    # Two more choose All pairs from its list.
    assert clicks.call_count + 2 <= MOST_CLICKS


def test_sets_of_predictors(window, start, idle):
    start(outcome="drinks", group="arm", predictors=["age", "sex"])
    step(window, "Adjust for")
    unfold(window, "More options")
    assert field(window, "predictor_sets").lists["sex"].findText("Model 3") < 0
    for name, model in (("age", "Model 2"), ("sex", "Model 3")):
        field(window, "predictor_sets").lists[name].setCurrentText(model)
        idle()
    assert spec_in(window).predictor_sets == (("age",), ("sex",))
    assert "Model 3" in str(show_tab(window, idle, "Sets")["predictor_sets"].headers)
    window.menus.undo.trigger()
    assert field(window, "predictor_sets").lists["sex"].currentText() == "Model 1"


def test_an_unequal_spread_is_offered_by_its_check(window, start, idle, trial):
    random, size = np.random.default_rng(6), np.where(trial["arm"] == "Advice", 0.8, 30)
    trial["drinks"] = random.poisson(random.gamma(size, 9 / size))
    start(outcome="drinks", group="arm", models=["nb"])
    show_tab(window, idle, "Checks")
    press(window, 'Let the spread differ with "arm"')
    idle()
    assert "dispersion" in {row["part"] for row in values_shown(window)["models"]["nb"]["coefficients"]}
    step(window, "Models")
    tick(field(window, "dispersion_predictors").list, "arm")
    assert spec_in(window).dispersion_predictors == ()
