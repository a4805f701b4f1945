"""The Trial step, for any kind of analysis whose spec is a TrialSpec."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from engine.modelling.spec import TrialSpec
from gui.wizard.column_fields import ColumnField, TermsField
from gui.wizard.fields import ListField, SentencesField, SwitchField
from gui.wizard.form import Field, State, Step

_UNUSED = "Protocol, subgroups"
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


def trial_step(models: Labels = _models_of_kind) -> Step:
    """`models` gives the label of each model that a protocol could name."""

    def fields() -> list[Field]:
        asked = [
            ProtocolField(models),
            ColumnField(
                "subgroup",
                "Could the effect differ between subgroups?",
                "An amount, such as age, is split at its median.",
                "predictor",
                rivals=("outcome", "group", "weights", "subject"),
                nothing="No subgroups",
            ),
            BaselineField(),
            SwitchField("screen", "Screen them for imbalance", "Which of them predict the group? Exploratory."),
        ]
        first = SentencesField("For trials", lambda _: ["Choose the groups first, and this step has more to offer."])
        return [first.only_when(lambda state: not state["group"]), *(each.only_when(_has_group) for each in asked)]

    def summary(state: State) -> str:
        protocol = [models(state).get(state["protocol_model"], "Protocol")] if state["protocol_model"] else []
        subgroup = [f"By {state.title(state['subgroup'])}"] if state["subgroup"] else []
        return ", ".join([*protocol, *subgroup]) or _UNUSED

    return Step("Trial", fields, summary, optional=True, in_use=lambda state: summary(state) != _UNUSED)


def _has_group(state: State) -> bool:
    return bool(state["group"])
