"""The Trial step, for any kind of analysis whose spec is a TrialSpec."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

from engine.data.dataset import number_text
from engine.data.numbers import lone_number
from engine.modelling.spec import TrialSpec
from engine.report.glossary import explain
from gui.widgets import tooltip
from gui.wizard.column_fields import TermsField
from gui.wizard.fields import ListField, SentencesField, SwitchField
from gui.wizard.form import Field, State, Step
from gui.wizard.missing import follow_up_field
from gui.wizard.typed_fields import TypedBox

_UNUSED = "Protocol, margin, subgroups"
Labels = Callable[[State], Mapping[str, str]]


def _models_of_kind(state: State) -> dict[str, str]:
    return {key: model.label for key, model in state["menu"].items()}


class ProtocolField(ListField):
    def __init__(self, labels: Labels) -> None:
        question = "Did your protocol fix a model beforehand?"
        super().__init__("protocol_model", question, "It then leads, and the rest are sensitivity analyses.")
        self._labels = labels

    def show_state(self, state: State) -> None:
        self.offer({None: "No", **self._labels(state)}, state[self.key])


class BaselineField(TermsField):
    """Until the analyst chooses otherwise, it shows what the baseline table describes by default."""

    def __init__(self) -> None:
        question, help = "What goes in the baseline table?", "Things known before the groups were formed."
        super().__init__("baseline_variables", question, help, rivals=("outcome", "group", "weights", "subject"))

    def refresh(self, state: State) -> None:
        assert isinstance(state.spec, TrialSpec)
        super().refresh(replace(state, spec=state.spec.changed({self.key: state.spec.described(state.data or ())})))


class SubgroupsField(TermsField):
    """The key holds one column or several, and the list always several."""

    def __init__(self) -> None:
        question, help = "Could the effect differ between subgroups?", "An amount, such as age, is split at its median."
        super().__init__("subgroup", question, help, rivals=("outcome", "group", "exposure", "weights", "subject"))

    def refresh(self, state: State) -> None:
        super().refresh(replace(state, spec=state.spec.changed({self.key: state["subgroups"]})))

    def change(self, value: object, also: Mapping[str, object] | None = None) -> None:
        assert isinstance(value, tuple)
        super().change(value if len(value) > 1 else next(iter(value), None), also)


class MarginField(Field):
    _HOW = "Type a ratio: 1.25 if up to 25% more events is acceptable, or 0.8 if up to 20% fewer is."

    def __init__(self) -> None:
        super().__init__("margin", "Is there a non-inferiority margin?", self._HOW)
        self.box = TypedBox(self.question, "No")
        self.box.setToolTip(tooltip(explain("margin")))
        self.box.typed.connect(self._read)
        self.body.addWidget(self.box)

    def show_state(self, state: State) -> None:
        self.box.show_text(number_text(state["margin"]) if state["margin"] else "", state.spec)

    def _read(self, text: str) -> None:
        # A percentage does not say which way is worse.
        margin = math.nan if "%" in text else lone_number(text)
        if not text.strip():
            self.change(None)
        elif 0 < margin < math.inf and margin != 1:
            self.change(margin)
        else:
            self.complain("The margin must be a ratio to the control, above 0 and other than 1, such as 1.25.")


def trial_step(models: Labels = _models_of_kind) -> Step:
    """`models` gives the label of each model that a protocol could name."""

    def fields() -> list[Field]:
        asked = [
            ProtocolField(models),
            MarginField(),
            SubgroupsField(),
            BaselineField(),
            SwitchField(
                "screen", "Screen them for imbalance", "Which of them predict the group? Exploratory."
            ).only_when(lambda state: not state["survey"]),
        ]
        first = SentencesField("For trials", lambda _: ["Choose the groups first, and this step has more to offer."])
        return [
            first.only_when(lambda state: not state["group"]),
            *(each.only_when(_has_group) for each in asked),
            follow_up_field(),
        ]

    def summary(state: State) -> str:
        protocol = [models(state).get(state["protocol_model"], "Protocol")] if state["protocol_model"] else []
        subgroup = [f"By {state.title(name)}" for name in state["subgroups"]]
        margin = [f"Margin {number_text(state['margin'])}"] if state["margin"] else []
        return ", ".join([*protocol, *margin, *subgroup]) or _UNUSED

    return Step("Trial", fields, summary, optional=True, in_use=lambda state: summary(state) != _UNUSED)


def _has_group(state: State) -> bool:
    return bool(state["group"])
