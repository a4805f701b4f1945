"""Fields that shape the models: how each amount enters, whether zeros can occur, and which are compared."""

from collections.abc import Mapping
from typing import Any

from engine.data.dataset import Kind, number_text
from engine.modelling.menu import Model, models_for
from engine.modelling.spec import Form
from gui.wizard.ceiling import has_ceiling
from gui.wizard.fields import ChecksField, ChoiceField, ListsField
from gui.wizard.form import State

_FORMS: dict[Form | None, str] = {
    None: "A straight line",
    "log1p": "log(x + 1)",
    "bands": "Bands",
    "spline": "A spline",
}
_CATEGORIES = "categories"


class FormsField(ListsField):
    """Whole numbers may be codes, as for sites. The spec says so by giving the column a reference level."""

    def __init__(self) -> None:
        help = "A skewed count, such as one at baseline, usually suits log(x + 1). A spline is a free curve."
        super().__init__("forms", "How does each amount enter?", help, "Form", 140)

    def columns(self, state: State) -> list[str]:
        return _amounts(state)

    def options(self, name: str) -> dict[Any, str]:
        is_stratum = self.state.get("has_totals") and self.state["group"]
        forms = {**_FORMS, None: "Strata, or a line"} if is_stratum else _FORMS
        facts, data = self.state.advice.profiles.get(name), self.state.data
        may_be_codes = facts and facts.whole and data is not None and data[name].kind is Kind.NUMBER
        codes = {_CATEGORIES: "Categories"} if may_be_codes or name in self.state["reference"] else {}
        return dict([*forms.items(), *codes.items()])

    def entries(self, state: State) -> Mapping[str, Any]:
        return {**state["forms"], **{name: _CATEGORIES for name in self.columns(state) if name in state["reference"]}}

    def set_entries(self, entries: Mapping[str, Any]) -> None:
        reference, listed = dict(self.state["reference"]), self.columns(self.state)
        for name in listed:
            if entries.get(name) != _CATEGORIES:
                reference.pop(name, None)
            elif name not in reference:
                reference[name] = number_text(self.state.advice.profiles[name].lowest)
        self.change({name: form for name, form in entries.items() if form != _CATEGORIES}, {"reference": reference})


def _amounts(state: State) -> list[str]:
    """The predictors that are numbers or dates with more than two values."""
    return [
        name
        for name in state.adjusted_for
        if state.data is not None
        and state.has(name)
        and state.data[name].kind is not Kind.CATEGORY
        and name != state["group"]
        and len(state.advice.levels(name)) not in (1, 2)
    ]


def lacks_zeros(state: State) -> bool:
    facts = state.advice.profiles.get(state.spec.outcome_name or "")
    return facts is not None and facts.whole and facts.lowest > 0


def says_no_zeros(state: State) -> bool:
    return bool(state.get("zeros_impossible"))


class TruncationField(ChoiceField):
    """Asked only of counts that have no zeros. A list of models that the analyst chose follows the answer."""

    def __init__(self) -> None:
        options = {
            False: ("Yes, but none occurred", "The usual models allow for that."),
            True: ("No, a zero is impossible", "Such as nights in hospital among those admitted."),
        }
        help = "If not, zero-truncated models join the comparison, and rates allow for the missing zeros."
        super().__init__("zeros_impossible", "No count is 0. Could one have been?", help, options)
        self.only_when(lambda state: state.get(self.key) is not None and (lacks_zeros(state) or says_no_zeros(state)))

    def change(self, value: object, also: Mapping[str, object] | None = None) -> None:
        models, truncated = self.state["models"], models_for("no_zeros", self.state["menu"])
        if models:
            models = [key for key in models if key not in truncated] + (truncated if value else [])
        super().change(value, {"models": models or None})


def usual_models(state: State) -> tuple[str, ...]:
    if state["models"] is None and state.compared:
        return tuple(key for key in state["menu"] if key in state.compared)
    if has_ceiling(state):
        return tuple(models_for("ceiling", state["menu"]))
    called = models_for("no_zeros", state["menu"]) if says_no_zeros(state) else []
    return tuple(key for key, model in state["menu"].items() if model.default or key in called)


class ModelsField(ChecksField):
    def __init__(self, menu: Mapping[str, Model]) -> None:
        # Those for a maximum are shown only when there is one, and then lead.
        models = {key: (menu[key].label, menu[key].guidance) for key in (*models_for("ceiling", menu), *menu)}
        super().__init__("models", "Models to compare", "The usual ones suit nearly every study.", models, ())

    def show_state(self, state: State) -> None:
        self._usual = usual_models(state)
        super().show_state(state)
        for key in models_for("ceiling", state["menu"]):
            self.lines[key].setVisible(has_ceiling(state) or self.boxes[key].isChecked())
