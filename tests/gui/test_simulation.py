"""The simulation lab, by mouse and keyboard."""

import pytest
from PySide6.QtCore import Qt

from engine.analyses.registry import KINDS
from engine.jobs import Job
from engine.project.archive import open_project, save_project
from gui.notices import NoticeView
from gui.wizard.typed_fields import TypedField, typed_number
from tests.gui.driving import (
    click,
    click_tab,
    export_to,
    field,
    newest_spec,
    pick,
    press,
    simulate,
    step,
    type_into,
    visible,
)


def codes_at(widget):
    return [view.notice.code for view in visible(widget, NoticeView)]


@pytest.fixture
def lab(window, idle):
    press(window.start_page, KINDS["simulation"].question)
    idle()
    return window.analysis_page


def test_hortons_design_leaves_the_analysts_wording_and_decimals_alone(window, idle, lab):
    own = {"decimals": 3, "confidence": 0.9, "figure_text": {"Method": "Test"}}
    field(window, "preset").changed.emit("wording", own)
    idle()
    click(field(window, "preset").tile)
    idle()
    assert len(newest_spec(window).truths) == 5 and newest_spec(window).model_dump(include=set(own)) == own


def test_hortons_design_is_run_saved_and_shown_again_without_a_run(window, idle, lab, tmp_path, monkeypatch):
    click(field(window, "preset").tile)
    idle()
    assert lab.results.result is None and not window.menus.export.isEnabled()
    click(lab.run_bar.run_button)
    idle()
    values = lab.results.result.values
    assert len(values["rates"]) == 20 and not lab.run_bar.isVisible()
    click_tab(lab.results.tabs, "Beside Horton")

    save_project(window.document.project, tmp_path / "lab.countwise", Job())
    monkeypatch.setattr("engine.analyses.simulation.run.run", None)
    window.document.reset(open_project(tmp_path / "lab.countwise", Job()))
    idle()
    assert lab.results.result.values == values and window.menus.export.isEnabled()
    assert "replicates" in export_to(window, idle, tmp_path / "lab.html", "html").read_text(encoding="utf-8")

    step(window, "Design")
    type_into(field(window, "n_per_group").box, "20, 50")
    idle()
    assert newest_spec(window).n_per_group == (20, 50)
    assert lab.results.result is None and lab.run_bar.run_button.isVisible()
    window.menus.undo.trigger()
    idle()
    assert lab.results.result.values == values


def test_bad_input_gets_a_message_at_its_field(window, idle, lab):
    (card,) = field(window, "truths").cards
    for key, bad, good in (("variance", "3", "9"), ("zero_share", "1.5", "20%"), ("mean", "five", "4,5")):
        type_into(card.first.boxes[key], bad)
        assert codes_at(field(window, "truths")) == ["bad_truths"]
        type_into(card.first.boxes[key], good)
        assert not codes_at(field(window, "truths"))
    click(card.differs)
    type_into(card.second.boxes["variance"], "30")
    press(field(window, "truths"), "+ ZIP")
    truth, added = newest_spec(window).truths
    assert (truth.mean, truth.variance, truth.zero_share, truth.second.variance) == (4.5, 9, 0.2, 30)
    click(card.remove_button)
    assert newest_spec(window).truths == (added,)

    step(window, "Design")
    for bad in ("2.5", "5,000,000"):
        type_into(field(window, "replicates").box, bad)
        idle()
        assert codes_at(field(window, "replicates")) == ["bad_replicates"]
    assert not lab.run_bar.run_button.isEnabled()


def test_a_run_shows_its_progress_and_can_be_cancelled(window, idle, lab, qtbot):
    step(window, "Design")
    type_into(field(window, "replicates").box, "1,000,000")
    idle()
    click(lab.run_bar.run_button)
    qtbot.waitUntil(lambda: lab.run_bar.text.text().endswith("left") and lab.results.tabs.count() > 1, timeout=30_000)
    assert not window.menus.export.isEnabled()
    click(lab.run_bar.cancel_button)
    idle()
    assert lab.run_bar.run_button.isVisible() and window.document.project.analyses[0].results is None


def test_a_run_goes_on_out_of_sight_and_can_be_undone(window, idle, lab):
    step(window, "Design")
    type_into(field(window, "replicates").box, "200", enter=False)
    click(lab.run_bar.run_button)
    window.sidebar.add_action.trigger()
    idle()
    first, _ = window.document.project.analyses
    assert first.results["values"]["replicates"] == 200
    assert lab.results.result is None
    window.menus.undo.trigger()
    assert window.document.project.analyses[0].results is None


def test_one_button_tests_the_methods_on_my_data(window, idle, start):
    start(outcome="drinks")
    assert not window.menus.on_my_data.isEnabled()
    start(outcome="drinks", group="arm", exposure="days_followed")
    assert window.menus.on_my_data in window.menus.tools[window.menus.simulate].menu().actions()
    window.menus.on_my_data.trigger()
    page, spec = window.analysis_page, newest_spec(window)
    assert (spec.kind, spec.group, spec.exposure) == ("own_data", "arm", "days_followed")
    assert page.run_bar.cancel_button.isVisible()
    type_into(field(window, "replicates").box, "20")
    idle()
    click(page.run_bar.run_button)
    idle()
    assert [each["replicates"] for each in page.results.result.values["rates"]] == [20] * 8


def test_an_analysis_becomes_the_pilot_of_a_plan(window, idle, start):
    start(outcome="drinks", group="arm", reference={"arm": "Control"})
    simulate(window, "power")
    assert [analysis.spec.kind for analysis in window.document.project.analyses] == ["counts", "power"]
    for column in ("days_followed", None):
        pick(field(window, "exposure").picker, column)
        assert newest_spec(window).exposure == column
    step(window, "Effect")
    click(field(window, "treated_zero_share").box)
    type_into(visible(window, TypedField)[-1].box, "30%")
    step(window, "Test")
    type_into(field(window, "replicates").box, "500")
    idle()
    page = window.analysis_page
    click(page.run_bar.run_button)
    idle()
    values = page.results.result.values
    assert values["control"]["mean"] == pytest.approx(3.5, abs=0.6) and values["treated"]["zero_share"] == 0.3
    assert values["size"]["total"] > 10
    press(page.results, "Edit these values")
    assert newest_spec(window).outcome is None and newest_spec(window).control.mean == pytest.approx(
        values["control"]["mean"]
    )


def test_every_simulator_is_added_beside_the_work_and_undone(window, start, idle):
    start(outcome="drinks", group="arm", models=["nb"])
    assert {*window.menus.simulators, "own_data"} == {kind for kind, about in KINDS.items() if about.waits}
    for kind in window.menus.simulators:
        simulate(window, kind)
        idle()
        assert newest_spec(window).kind == kind and not newest_spec(window).problems()
        assert window.analysis_page.run_bar.run_button.isEnabled()
        window.menus.undo.trigger()
        assert newest_spec(window).kind == "counts"


def test_numbers_are_read_as_people_type_them():
    typed = ("0.2", "0,2", "20 %", "2.500", "0,125", "1 000", "−1")
    assert list(map(typed_number, typed)) == [0.2, 0.2, 0.2, 2.5, 0.125, 1000, -1]
    with pytest.raises(ValueError, match=r"could be 2500 or 2\.5"):
        typed_number("2,500")


def test_an_example_runs_in_view_and_leaves_nothing_to_save(window, idle):
    click(next(tile for tile in window.start_page.example_tiles if tile.accessibleName() == "Horton's simulation"))
    idle()
    assert window.analysis_page.run_bar.isHidden()
    assert window.analysis_page.results.result.values["rates"]
    assert not window.files.modified
    step(window, "Design")
    type_into(field(window, "replicates").box, "100")
    assert window.files.modified


def test_a_bare_percentage_is_understood_and_undone_from_its_box(window, idle, qtbot):
    press(window.start_page, "How many people do I need?")
    step(window, "Study")
    box = field(window, "power").box
    type_into(box, "90")
    assert (window.document.project.analyses[0].spec.power, box.text()) == (0.9, "90%")
    window.activateWindow()
    box.setFocus()
    qtbot.waitUntil(box.hasFocus)
    qtbot.keyClick(box, "z", Qt.KeyboardModifier.ControlModifier)
    idle()
    assert window.document.project.analyses[0].spec.power == 0.8


@pytest.mark.parametrize("command", ["new", "delete"])
def test_a_half_typed_number_reaches_no_other_analysis(window, idle, lab, command):
    window.activateWindow()
    step(window, "Design")
    idle()
    type_into(field(window, "n_per_group").box, "33", enter=False)
    assert field(window, "n_per_group").box.hasFocus()
    (window.sidebar.add_action if command == "new" else window.sidebar.analysis_actions[-1]).trigger()
    idle()
    assert all(analysis.spec.n_per_group == (100,) for analysis in window.document.project.analyses)
    assert window.document.history.count() == 1
