import numpy as np
from PySide6.QtWidgets import QLabel

from gui.wizard.form import Field
from tests.gui.driving import (
    click_tab,
    export_to,
    field,
    newest_spec,
    press,
    simulate,
    spec_in,
    step,
    tick,
    type_into,
    unfold,
    values_shown,
    visible,
)

KEYS = {"outcome": "drinks", "group": "arm", "randomised": True, "models": ["nb"]}


def shown(window):
    return " ".join(label.text() for label in visible(window, QLabel))


def test_without_gaps_nothing_is_asked(window, start):
    start(**KEYS)
    step(window, "Adjust for")
    assert not {"gaps", "missing", "auxiliary"} & {own.key for own in visible(window, Field)}
    assert "missing" not in [page.key for page in window.analysis_page.results.result.pages]


def test_gaps_are_filled_in_by_one_choice(window, start, idle, trial, tmp_path):
    random = np.random.default_rng(1)
    trial["before"] = random.poisson(1 + trial["drinks"])
    trial["drinks"] = np.where(random.random(240) < 0.2, np.nan, trial["drinks"])
    start(**KEYS)
    complete = values_shown(window)["n"]
    step(window, "Adjust for")
    press(field(window, "gaps"), "Fill them in (recommended)")
    idle()
    assert (spec_in(window).missing, spec_in(window).auxiliary) == ("impute", ("before",))
    assert values_shown(window)["n"] == 240 > complete
    assert f"The {complete} complete rows alone give" in shown(window)
    tick(field(window, "auxiliary").list, "age")
    idle()
    assert spec_in(window).auxiliary == ("before", "age")
    click_tab(window.analysis_page.results.tabs, "Missing")
    idle()
    assert "times the rate of those who stayed" in shown(window)
    report = export_to(window, idle, tmp_path / "report.html", "html").read_text(encoding="utf-8")
    assert "Tipping point for Advice" in report and "missing at random" in report
    press(field(window, "missing"), "Leave those rows out")
    idle()
    assert values_shown(window)["n"] == complete
    window.menus.undo.trigger()
    idle()
    assert values_shown(window)["n"] == 240


def test_a_plan_takes_a_margin_and_clusters(window, start, idle):
    start(**KEYS)
    simulate(window, "power")
    for title, key, text in (
        ("Controls", "dispersion", "0.8"),
        ("Effect", "margin", "1.3"),
        ("Study", "cluster_size", "12"),
    ):
        step(window, title)
        unfold(window, "More options")
        type_into(field(window, key).box, text)
    assert newest_spec(window).icc == 0.05
    type_into(field(window, "icc").box, "0.02")
    idle()
    spec = newest_spec(window)
    assert (spec.dispersion, spec.margin, spec.cluster_size, spec.icc) == (0.8, 1.3, 12, 0.02)
    step(window, "Effect")
    type_into(field(window, "margin").box, " ")
    assert newest_spec(window).margin is None
