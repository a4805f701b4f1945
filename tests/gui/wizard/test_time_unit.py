"""The unit of time at risk, by mouse, on simulated data."""

import pytest

from engine.jobs import Job
from engine.report.tree import Table, walk
from tests.gui.driving import (
    field,
    pick,
    spec_in,
    step,
)


def test_choosing_years_converts_the_rates(window, start, idle, trial):
    def rates():
        nodes = walk(window.analysis_page.results.result.section(""))
        (table,) = (node for node in nodes if isinstance(node, Table) and node.key == "headline")
        return (
            table.rows[1].cells[-2].parts[0].value,
            table.notes[0],
            window.analysis_page.results.result.manuscript(Job()).supplement.methods,
        )

    trial["futime"] = trial["days_followed"]
    start(outcome="drinks", group="arm", exposure="futime", models=["poisson"])
    step(window, "The count")
    units = field(window, "exposure_unit")
    assert not units.reported.isEnabled()
    control, advice = (trial["drinks"][at::2].sum() / trial["futime"][at::2].sum() for at in (0, 1))
    units.recorded.setCurrentText("days")
    for unit, days, words in (("year", 365.25, "a year"), ("day", 100, "per 100 days at risk")):
        units.reported.setCurrentText(unit)
        idle()
        difference, note, methods = rates()
        assert difference == pytest.approx((advice - control) * days) and f"events {words}." in note
        assert '"futime", in days' in methods[0] and ("converted to years" in methods[0]) == (unit == "year")
    pick(field(window, "exposure").picker, "age")
    assert (spec_in(window).exposure_unit, spec_in(window).exposure_recorded_in) == ("", "")
    start(outcome="drinks", group="arm", exposure="days_followed", exposure_unit="years", models=["poisson"])
    assert rates()[0] == pytest.approx((advice - control) * 365.25)
