from engine.modelling.menu import MODELS
from gui.wizard.form import Field
from tests.gui.driving import click, field, open_cautions, press, spec_in, step, tick, visible


def values_in(window):
    return window.analysis_page.results.result.values


def test_every_amount_is_offered_the_forms(window, start, idle):
    start(outcome="drinks", predictors=["age", "sex", "people", "site"], reference={"site": "1"}, models=["nb"])
    step(window, "Adjust for")
    assert list(field(window, "forms").lists) == ["age", "site"]
    for option, form, size in (("log(x + 1)", "log1p", 7), ("Bands", "bands", 9), ("A spline", "spline", 9)):
        field(window, "forms").lists["age"].setCurrentText(option)
        idle()
        assert spec_in(window).forms == {"age": form} and values_in(window)["models"]["nb"]["n_params"] == size
    tick(field(window, "predictors").list, "age")
    assert spec_in(window).forms == {}
    window.menus.undo.trigger()
    idle()
    assert field(window, "forms").lists["age"].currentText() == "A spline"


def test_numbers_become_categories_and_an_amount_again_where_their_form_is_chosen(window, start, idle):
    keys = {"reference": {"sex": "Male"}, "forms": {"site": "log1p"}}
    start(outcome="drinks", predictors=["site", "sex"], models=["nb"], **keys)
    step(window, "Adjust for")
    for option, reference in (("Categories", {"site": "1"}), ("A straight line", {})):
        field(window, "forms").lists["site"].setCurrentText(option)
        idle()
        assert spec_in(window).forms == {} and spec_in(window).reference == {"sex": "Male", **reference}
        assert field(window, "forms").lists["site"].currentText() == option
    window.menus.undo.trigger()
    idle()
    assert values_in(window)["models"]["nb"]["n_params"] == 5


def test_the_wizard_asks_about_zeros_only_when_there_are_none(window, start, idle, trial):
    start(outcome="drinks", models=["poisson"])
    step(window, "Zeros")
    assert "zeros_impossible" not in [each.key for each in visible(window, Field)]
    start(outcome="people", models=["poisson"])
    step(window, "Zeros")
    click(field(window, "zeros_impossible").buttons[True])
    idle()
    assert list(values_in(window)["models"]) == ["poisson", "truncated_poisson", "truncated_nb"]


def test_the_button_in_the_answer_brings_the_truncated_models_and_the_wizard_follows(window, start, idle):
    start(outcome="people")
    open_cautions(window)
    press(window, "A zero is impossible")
    idle()
    step(window, "Models")
    boxes = field(window, "models").boxes
    assert boxes["truncated_nb"].isChecked() and "truncated_nb" in values_in(window)["models"]
    click(boxes["nb1"])
    idle()
    assert {"nb1", "truncated_nb"} <= set(values_in(window)["models"])


def test_a_model_that_joins_by_itself_is_ticked_and_can_be_unticked(window, start, idle, trial):
    trial["eggs"] = [2, 4, 3, 5, 4, 3] * 40
    start(outcome="eggs")
    step(window, "Models")
    boxes, compared = field(window, "models").boxes, list(values_in(window)["models"])
    joined = next(key for key in compared if not MODELS[key].default)
    assert [key for key, box in boxes.items() if box.isChecked()] == compared
    click(boxes[joined])
    idle()
    assert joined not in values_in(window)["models"] and not boxes[joined].isChecked()
