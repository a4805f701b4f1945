"""The Trial step, for any kind of analysis whose spec is a TrialSpec."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

from engine.data.dataset import number_text
from engine.data.numbers import lone_number
from engine.modelling.spec import TrialSpec
from engine.report.glossary import explain
from gui.labels import tooltip
from gui.wizard.column_fields import TermsField
from gui.wizard.fields import ListField, SentencesField, SwitchField
from gui.wizard.form import Field, State, WizardStep
from gui.wizard.missing import follow_up_field
from gui.wizard.typed_fields import TypedField

_UNUSED = "Protocol, margin, subgroups"
Labels = Callable[[State], Mapping[str, str]]


def _models_of_kind(state: State) -> dict[str, str]:
    return {key: model.label for key, model in state["menu"].items()}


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


class MarginField(TypedField):
    def __init__(self) -> None:
        help = "Type a ratio: 1.25 if up to 25% more events is acceptable, or 0.8 if up to 20% fewer is."
        super().__init__("margin", "Is there a non-inferiority margin?", help, hint="No")
        self.box.setToolTip(tooltip(explain("margin")))

    def read(self, text: str) -> float:
        # A percentage does not say which way is worse.
        if "%" in text or not 0 < (margin := lone_number(text)) < math.inf or margin == 1:
            raise ValueError("The margin must be a ratio to the control, above 0 and other than 1, such as 1.25.")
        return margin


def trial_step(models: Labels = _models_of_kind) -> WizardStep:
    """`models` gives the label of each model that a protocol could name."""

    def fields() -> list[Field]:
        question = "Did your protocol fix a model beforehand?"
        help = "It then leads, and the rest are sensitivity analyses."
        asked = [
            ListField("protocol_model", question, help, lambda state: {None: "No", **models(state)}),
            MarginField(),
            SubgroupsField(),
            BaselineField(),
        ]
        screen = SwitchField("screen", "Screen them for imbalance", "Which of them predict the group? Exploratory.")
        first = SentencesField("For trials", lambda _: ["Choose the groups first, and this step has more to offer."])
        return [
            first.only_when(lambda state: not state["group"]),
            *(field.only_with("group") for field in asked),
            screen.only_when(lambda state: state["group"] and not state["survey"]),
            follow_up_field(),
        ]

    def summary(state: State) -> str:
        protocol = [models(state).get(state["protocol_model"], "Protocol")] if state["protocol_model"] else []
        subgroup = [f"By {state.title(name)}" for name in state["subgroups"]]
        margin = [f"Margin {number_text(state['margin'])}"] if state["margin"] else []
        return ", ".join([*protocol, *margin, *subgroup]) or _UNUSED

    return WizardStep("Trial", fields, summary, optional=True, in_use=lambda state: summary(state) != _UNUSED)
