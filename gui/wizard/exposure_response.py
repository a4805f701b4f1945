"""The steps of an `exposure_response` analysis."""

from dataclasses import replace

from engine.analyses.exposure_response.spec import PAPER_CUTS, ExposureResponseSpec
from gui.wizard.column_fields import InteractionsField, OpenColumnField, ReferencesField, TermsField
from gui.wizard.column_list import Entry
from gui.wizard.counts import ADJUST
from gui.wizard.fields import ChoiceField, ListField, MoreOptions, SeedField, SwitchField
from gui.wizard.form import Field, State, WizardStep, column_summary
from gui.wizard.kind_fields import OtherOutcomeField
from gui.wizard.missing import gaps_question, missing_fields
from gui.wizard.typed_fields import TypedField

_BANDS = {
    "quantile": ("Bands of about equal size", "Cut at the quantiles of your counts."),
    "paper": ("The bands of Ren 2014", "0 to 2, 3 to 5, then fives up to 41 or more."),
    "own": ("My own", "Type the cuts, or drag them on the Risk plot."),
}


class _OutcomeField(OpenColumnField):
    """The event is a value of the outcome, so it is forgotten with it."""

    def _pick(self, entry: Entry) -> None:
        if entry.name != self.state[self.key]:
            self.change(entry.name, {"event": None})


class _EventField(ListField):
    def __init__(self) -> None:
        super().__init__("event", "Which value is the event?", "The curves show the risk of this value.")
        self.only_when(lambda state: len(state.advice.levels(state["outcome"])) > 1)

    def show_state(self, state: State) -> None:
        levels, event = state.advice.levels(state["outcome"]), state["event"]
        if event is None and len(levels) == 2 and isinstance(state.spec, ExposureResponseSpec):
            event = state.spec.event_among(levels)
        self.offer_levels(levels, event)


def _bands_of(state: State) -> str:
    return str(state["bands"]) if state["cuts"] is None else "own"


class _BandsField(ChoiceField):
    def __init__(self) -> None:
        super().__init__("bands", "How should model B group the counts?", "", _BANDS)

    def show_state(self, state: State) -> None:
        self.buttons[_bands_of(state)].setChecked(True)

    def change(self, value: object, also: object = None) -> None:
        own = self.state["cuts"] or (self.state["bands"] == "quantile" and self.state.advice.cuts) or PAPER_CUTS
        self.changed.emit("change of bands", {"cuts": own} if value == "own" else {"bands": value, "cuts": None})


def _outcome() -> list[Field]:
    question, help = "Which column says yes or no?", "Such as infected or not. It must have two values."
    return [
        _OutcomeField("outcome", question, help, "event", rivals=("count", "weights", "subject", "predictors")),
        _EventField(),
        OtherOutcomeField(),
    ]


def _count() -> list[Field]:
    return [
        OpenColumnField(
            "count",
            "Which count may change the risk?",
            "Such as partners, drinks or visits.",
            "count",
            rivals=("outcome", "weights", "subject", "predictors"),
        ),
    ]


def _covariates() -> list[Field]:
    return [
        gaps_question(),
        TermsField(
            "predictors",
            "What should be adjusted for?",
            "Anything else that could affect the risk.",
            rivals=("outcome", "count", "weights", "subject"),
        ),
        *missing_fields(),
        MoreOptions(
            ReferencesField(),
            InteractionsField("predictors"),
            in_use=lambda state: state["reference"] or any(len(state.columns_in(t)) > 1 for t in state["predictors"]),
        ),
    ]


def _curves() -> list[Field]:
    return [
        _BandsField(),
        TypedField("cuts", "Lowest count of each band", several=True).only_when(
            lambda state: state["cuts"] is not None
        ),
        SwitchField("zero_step", "Let the spline step at zero", "For when those with none are a different kind."),
        MoreOptions(
            TypedField("at", "Counts to give the risk at", "Leave it empty for round numbers.", several=True),
            SeedField("It deals the folds of the cross-validation."),
        ),
    ]


STEPS = (
    WizardStep("The outcome", _outcome, column_summary("outcome"), ("outcome",)),
    WizardStep("The count", _count, column_summary("count"), ("count",)),
    replace(ADJUST, build=_covariates),
    WizardStep("Curves", _curves, lambda state: _BANDS[_bands_of(state)][0], ("cuts", "at"), optional=True),
)
