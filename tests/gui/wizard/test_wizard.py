import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QListView

from engine.analyses.counts.spec import CountsSpec
from engine.analyses.registry import KINDS
from engine.report.tree import Result
from gui import analysis_page
from gui.wizard.column_fields import TermsField
from gui.wizard.registry import STEPS
from tests.gui.driving import click, field, pick, press, spec_in, step, tick, type_into, visible


@pytest.fixture(autouse=True)
def no_fitting(monkeypatch):
    monkeypatch.setattr(analysis_page, "run_analysis", lambda *_: Result((), (), {}))


def test_every_kind_has_steps():
    assert set(STEPS) == set(KINDS)


def test_every_key_can_be_set_by_mouse_and_undone(window, start, idle):
    start()
    pick(field(window, "outcome").picker, "drinks")
    pick(field(window, "exposure").picker, "days_followed")
    step(window, "The table")
    type_into(field(window, "unit").box, "drinkers")
    click(field(window, "row").buttons["tally"])
    pick(field(window, "weights").picker, "people")
    step(window, "Compare")
    pick(field(window, "group").picker, "arm")
    field(window, "reference").list.setCurrentText("Control")
    click(field(window, "randomised").box)
    press(window, "Next")
    for name in ("age", "sex", "site"):
        tick(field(window, "predictors").list, name)
    press(window, "More options")
    field(window, "reference").lists["sex"].setCurrentText("Male")
    field(window, "reference").lists["site"].setCurrentIndex(2)
    for picker, name in zip(field(window, "interactions").pickers, ("arm", "age"), strict=True):
        pick(picker, name)
    step(window, "Zeros")
    click(field(window, "always_zeros").buttons["yes"])
    press(window, "More options")
    press(window, "Give the zeros their own predictors")
    tick(visible(window, TermsField)[0].list, "age")
    click(field(window, "zero_link").buttons["probit"])
    step(window, "Models")
    for model in ("quasipoisson", "zip", "hurdle_poisson", "poisson_robust"):
        click(field(window, "models").boxes[model])
    press(window, "More options")
    field(window, "seed").box.stepUp()
    expected = {
        "kind": "counts",
        "outcome": "drinks",
        "exposure": "days_followed",
        "row": "tally",
        "unit": "drinkers",
        "weights": "people",
        "group": "arm",
        "randomised": True,
        "predictors": ("age", "sex", "site", "arm:age"),
        "reference": {"arm": "Control", "sex": "Male", "site": "2"},
        "always_zeros": "yes",
        "zero_predictors": ("arm", "sex", "site"),
        "zero_link": "probit",
        "models": ("poisson", "nb", "zinb", "hurdle_nb"),
        "seed": 2013,
    }
    assert spec_in(window).model_dump() == CountsSpec().model_dump() | expected
    while window.menus.undo.isEnabled():
        window.menus.undo.trigger()
    idle()
    assert spec_in(window) == CountsSpec()
    assert field(window, "seed").box.value() == 2012
    step(window, "The count")
    assert field(window, "outcome").picker.chosen is None


def test_a_column_that_does_not_fit_says_why_and_cannot_be_picked(window, start):
    start(outcome="people", predictors=["age"])
    picker = field(window, "outcome").picker
    click(picker)
    assert {entry.name for entry in picker.list.entries if entry.reason} == {"arm", "sex", "age"}
    tick(picker.list, "sex")
    assert spec_in(window).outcome == "people"
    picker.list.search.setText("DRI")
    QTest.keyClick(picker.list.search, Qt.Key.Key_Return)
    assert spec_in(window).outcome == "drinks" and not picker.popup.isVisible()


def test_unticking_a_predictor_takes_its_interactions_and_reference(window, start):
    start(outcome="drinks", predictors=["age", "sex", "age:sex", "gone"], reference={"sex": "Male"})
    step(window, "Adjust for")
    for name in ("sex", "gone"):
        tick(field(window, "predictors").list, name)
    assert (spec_in(window).predictors, spec_in(window).reference) == (("age",), {})


def test_a_notice_asks_and_changes_nothing_until_answered(window, start, idle):
    start(outcome="drinks", group="arm", predictors=["site"])
    flags = [button.flag.isVisible() for button in window.analysis_page.wizard.step_list.buttons]
    assert flags == [True, True, False, True, False, False, False, False] and spec_in(window).reference == {}
    step(window, "Adjust for")
    press(window, "Treat as categories")
    idle()
    assert spec_in(window).reference == {"site": "1"}
    assert not window.analysis_page.wizard.step_list.buttons[3].flag.isVisible()


def test_every_control_has_an_accessible_name(window, start):
    start(outcome="drinks", group="arm", predictors=["sex", "arm:sex"], zero_predictors=["age"], models=["nb"])
    wizard = window.analysis_page.wizard
    for step_button in wizard.step_list.buttons:
        step(window, step_button.accessibleName())
        for control in visible(wizard, QAbstractButton):
            assert control.accessibleName() or control.text() or isinstance(control.parent(), QLineEdit)
        assert all(control.accessibleName() for kind in (QComboBox, QListView) for control in visible(wizard, kind))


def test_a_question_can_be_dismissed_and_brought_back(window, start, idle):
    start(outcome="drinks", group="arm", predictors=["site"])
    step(window, "Adjust for")
    flag = window.analysis_page.wizard.step_list.buttons[3].flag
    press(window, "It is an amount")
    idle()
    assert not flag.isVisible() and spec_in(window).reference == {}
    window.menus.undo.trigger()
    idle()
    assert flag.isVisible()


def test_the_group_named_control_is_the_control(window, start):
    start(outcome="drinks")
    step(window, "Compare")
    pick(field(window, "group").picker, "arm")
    assert spec_in(window).reference == {"arm": "Control"}
    pick(field(window, "group").picker, "sex")
    assert spec_in(window).reference == {}
