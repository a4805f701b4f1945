"""The steps of a `two_groups` analysis."""

from dataclasses import replace

from engine.analyses.two_groups.methods import METHODS
from gui.wizard import counts
from gui.wizard.column_fields import LevelField, OpenColumnField, ReferencesField, TermsField
from gui.wizard.fields import ListField, MoreOptions, SeedField
from gui.wizard.form import Field, State, column_summary
from gui.wizard.kind_fields import EveryMethodField
from gui.wizard.missing import gaps_question, missing_fields
from gui.wizard.trial import trial_step


class ComparedField(ListField):
    """Which of more than two groups is compared with the control."""

    def __init__(self) -> None:
        question = "Which group is compared with it?"
        super().__init__("compared", question, "The other groups are left out.")
        self.only_when(lambda state: len(self._others(state)) > 1)
        self.list.setPlaceholderText("Choose a group…")

    @staticmethod
    def _others(state: State) -> list[str]:
        levels = state.advice.levels(state["group"])
        control = state["reference"].get(state["group"])
        return [level for level in levels if level != control] if control else list(levels[1:])

    def show_state(self, state: State) -> None:
        self.offer_levels(self._others(state), state[self.key].get(state["group"]))

    def choose(self, value: str) -> None:
        self.change({self.state["group"]: value})


def _groups() -> list[Field]:
    return [
        OpenColumnField(
            "group",
            "Which groups do you compare?",
            "Such as treatment arm.",
            "group",
            ("outcome", "weights", "subject"),
        ),
        LevelField("group", "Which is the control?", ""),
        ComparedField(),
        counts.randomised_field(),
        EveryMethodField(),
    ]


def _adjustments() -> list[Field]:
    help = "The answer and the models are then adjusted. The other tests cannot be."
    return [
        gaps_question(),
        TermsField("predictors", "Adjust for anything?", help, rivals=("outcome", "group", "weights")),
        *missing_fields(),
        MoreOptions(ReferencesField(), SeedField(), in_use=lambda _: False),
    ]


STEPS = (
    counts.COUNT,
    replace(counts.COMPARE, build=_groups, summary=column_summary("group")),
    replace(counts.ADJUST, build=_adjustments),
    trial_step(lambda _: {key: method.label for key, method in METHODS.items()}),
)
