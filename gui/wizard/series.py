"""The steps of a `series` analysis."""

from typing import Any

from engine.analyses.series.spec import CHANGES, SEASONS, TRENDS
from engine.data.dataset import Kind
from engine.data.time_units import PERIODS_A_YEAR
from gui.wizard.column_fields import ColumnField, LevelField, OpenColumnField, TermsField
from gui.wizard.fields import ChoiceField, ListField, MoreOptions
from gui.wizard.form import Field, State, WizardStep, column_summary, predictors_summary
from gui.wizard.time_unit import TimeUnitField
from gui.wizard.typed_fields import TypedField

_ROLES = ("outcome", "time", "time_part", "exposure", "control", "control_exposure", "series_by", "predictors")


class _PeriodList(ListField):
    """One of the series' periods. `nothing` is the answer that names none."""

    def __init__(self, key: str, question: str, help: str, nothing: str) -> None:
        super().__init__(key, question, help)
        self._nothing = nothing

    def show_state(self, state: State) -> None:
        chosen = state[self.key] and state.advice.chosen_periods.get(self.key, "")
        self.list.offer_values({None: self._nothing, **state.advice.periods}, chosen)


class _PeriodBox(TypedField):
    """For a series that is too long to list."""

    def written(self, value: Any) -> str:
        return str(value)

    def read(self, text: str) -> object:
        return text.strip()


def _period_fields(key: str, question: str, help: str, nothing: str) -> list[Field]:
    def applies(state: State) -> bool:
        return key == "change_at" or (_has_change(state) and state["change"] != "level")

    return [
        _PeriodList(key, question, help, nothing).only_when(lambda s: applies(s) and s.advice.periods),
        _PeriodBox(key, question, help, hint=nothing).only_when(lambda s: applies(s) and not s.advice.periods),
    ]


def _has_change(state: State) -> bool:
    return state["change_at"] is not None


def _time_is_numbers(state: State) -> bool:
    return state.data is not None and state.has(state["time"]) and state.data[state["time"]].kind is Kind.NUMBER


def _series() -> list[Field]:
    part = ColumnField("time_part", "Which column is the month, quarter or week?", "", "time", _ROLES, "None")
    lengths = {length: f"A {length}" if length else "Not stated" for length in (None, *PERIODS_A_YEAR)}
    every = ListField("every", "How long is one period?", "", lambda _: lengths)
    return [
        OpenColumnField("outcome", "What did you count?", "", "count", _ROLES),
        ColumnField("time", "Which column is the date?", "Or the year, or the period's number.", "time", _ROLES),
        part.only_when(lambda s: _time_is_numbers(s) and (s["time_part"] or s.advice.period_unit == "year")),
        every.only_when(lambda s: _time_is_numbers(s) and (s["every"] or s.advice.period_unit == "period")),
        ColumnField("exposure", "Does the population change?", "If so, choose its column.", "exposure", _ROLES, "No"),
        TimeUnitField(),
    ]


def _change() -> list[Field]:
    help = "The first period after it. You can also click it on the plot."
    shapes = {
        "level": "The count moves at once, and stays there.",
        "slope": "The effect builds up over time.",
        "both": "Choose by what you expected, not by the plot.",
    }
    transition = TypedField("transition", "Periods of transition to leave out", "They start at the change.")
    return [
        *_period_fields("change_at", "When did something change?", help, "Nothing changed"),
        ChoiceField(
            "change", "What would it do?", "", {key: (label, shapes[key]) for key, label in CHANGES.items()}
        ).only_when(_has_change),
        *_period_fields("ratio_at", "Give the ratio by when?", "", "The end of the series"),
        MoreOptions(transition).only_when(_has_change),
    ]


def _control() -> list[Field]:
    help = "A like count that the change did not touch."
    rivals = [role for role in _ROLES if role != "exposure"]
    control = ColumnField("control", "Is there a control series?", help, "count", _ROLES, "No")
    population = ColumnField("control_exposure", "Does its population change?", "", "exposure", rivals, "No")
    by = ColumnField("series_by", "Or does a column mark the control's rows?", "", "event", _ROLES, "No")
    return [
        control.only_when(lambda state: state["control"] or not state["series_by"]),
        population.only_with("control"),
        by.only_when(lambda state: state["series_by"] or not state["control"]),
        LevelField("series_by", "Which is the control?", ""),
    ]


def _adjustments() -> list[Field]:
    help = "The trend and the season are allowed for already."
    return [
        TermsField("predictors", "What else should be adjusted for?", help, _ROLES),
        MoreOptions(
            ListField("trend", "Trend", "", lambda _: TRENDS), ListField("season", "Season", "", lambda _: SEASONS)
        ),
    ]


def _change_summary(state: State) -> str:
    chosen = state.advice.chosen_periods.get("change_at", "")
    return state.advice.periods.get(chosen, state["change_at"]) if _has_change(state) else "None"


def _has_control(state: State) -> bool:
    return bool(state["control"] or state["series_by"])


def _control_summary(state: State) -> str:
    return column_summary("series_by" if state["series_by"] else "control", "None")(state)


STEPS = (
    WizardStep("The count", _series, column_summary("outcome"), ("outcome", "time", "exposure")),
    WizardStep("The change", _change, _change_summary, ("change_at",)),
    WizardStep("Adjust for", _adjustments, predictors_summary, ("predictors",)),
    WizardStep("Control series", _control, _control_summary, ("control",), optional=True, in_use=_has_control),
)
