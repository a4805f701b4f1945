"""The steps of a `series` analysis."""

from engine.analyses.series.spec import CHANGES, SEASONS, TRENDS
from engine.data.dataset import Kind
from engine.data.time_units import PERIODS_A_YEAR
from gui.wizard.column_fields import ColumnField, LevelField, OpenColumnField, TermsField
from gui.wizard.fields import ChoiceField, ListField, MoreOptions
from gui.wizard.form import Field, State, Step, column_summary, predictors_summary
from gui.wizard.time_unit import TimeUnitField
from gui.wizard.typed_fields import TypedBox, TypedField

_ROLES = ("outcome", "time", "time_part", "exposure", "control", "control_exposure", "series_by", "predictors")


def _rivals(key: str) -> list[str]:
    return [role for role in _ROLES if role != key]


class _PeriodList(ListField):
    """One of the series' periods. `nothing` is the answer that names none."""

    def __init__(self, key: str, question: str, help: str, nothing: str) -> None:
        super().__init__(key, question, help)
        self._nothing = nothing

    def show_state(self, state: State) -> None:
        chosen = state[self.key] and state.advice.chosen_periods.get(self.key, "")
        self.offer({None: self._nothing, **state.advice.periods}, chosen)


class _PeriodBox(Field):
    """For a series that is too long to list."""

    def __init__(self, key: str, question: str, help: str, nothing: str) -> None:
        super().__init__(key, question, help)
        self.box = TypedBox(question, nothing)
        self.box.typed.connect(lambda text: self.change(text.strip() or None))
        self.body.addWidget(self.box)

    def show_state(self, state: State) -> None:
        self.box.show_text(state[self.key] or "", state.spec)


def _period_fields(key: str, question: str, help: str, nothing: str) -> list[Field]:
    def applies(state: State) -> bool:
        return key == "change_at" or (_has_change(state) and state["change"] != "level")

    return [
        _PeriodList(key, question, help, nothing).only_when(lambda s: applies(s) and bool(s.advice.periods)),
        _PeriodBox(key, question, help, nothing).only_when(lambda s: applies(s) and not s.advice.periods),
    ]


class _OptionField(ListField):
    def __init__(self, key: str, question: str, options: dict[str | None, str]) -> None:
        super().__init__(key, question, "")
        self._options = options

    def show_state(self, state: State) -> None:
        self.offer(self._options, state[self.key])


def _has_change(state: State) -> bool:
    return state["change_at"] is not None


def _time_is_numbers(state: State) -> bool:
    return state.data is not None and state.has(state["time"]) and state.data[state["time"]].kind is Kind.NUMBER


def _series() -> list[Field]:
    part = ColumnField(
        "time_part", "Which column is the month, quarter or week?", "", "time", _rivals("time_part"), "None"
    )
    every = _OptionField(
        "every", "How long is one period?", {None: "Not stated", **{n: f"A {n}" for n in PERIODS_A_YEAR}}
    )
    return [
        OpenColumnField("outcome", "What did you count?", "", "count", _rivals("outcome")),
        ColumnField(
            "time", "Which column is the date?", "Or the year, or the period's number.", "time", _rivals("time")
        ),
        part.only_when(lambda s: _time_is_numbers(s) and bool(s["time_part"] or s.advice.period_unit == "year")),
        every.only_when(lambda s: _time_is_numbers(s) and bool(s["every"] or s.advice.period_unit == "period")),
        ColumnField(
            "exposure",
            "Does the population change?",
            "If so, choose its column.",
            "exposure",
            _rivals("exposure"),
            "No",
        ),
        TimeUnitField().only_when(lambda state: state.has(state["exposure"])),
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
        MoreOptions(transition, in_use=lambda state: state["transition"]).only_when(_has_change),
    ]


def _control() -> list[Field]:
    help = "A like count that the change did not touch."
    rivals = [role for role in _rivals("control_exposure") if role != "exposure"]
    by = "Or does a column mark the control's rows?"
    return [
        ColumnField("control", "Is there a control series?", help, "count", _rivals("control"), "No").only_when(
            lambda state: not state["series_by"] or bool(state["control"])
        ),
        ColumnField("control_exposure", "Does its population change?", "", "exposure", rivals, "No").only_when(
            lambda state: bool(state["control"])
        ),
        ColumnField("series_by", by, "", "event", _rivals("series_by"), "No").only_when(
            lambda state: not state["control"] or bool(state["series_by"])
        ),
        LevelField("series_by", "Which is the control?", ""),
    ]


def _adjustments() -> list[Field]:
    help = "The trend and the season are allowed for already."
    return [
        TermsField("predictors", "What else should be adjusted for?", help, rivals=_rivals("predictors")),
        MoreOptions(
            _OptionField("trend", "Trend", dict(TRENDS.items())),
            _OptionField("season", "Season", dict(SEASONS.items())),
            in_use=lambda state: state["trend"] != "straight" or state["season"] != "usual",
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
    Step("The count", _series, column_summary("outcome"), ("outcome", "time", "exposure")),
    Step("The change", _change, _change_summary, ("change_at",)),
    Step("Adjust for", _adjustments, predictors_summary, ("predictors",)),
    Step("Control series", _control, _control_summary, ("control",), optional=True, in_use=_has_control),
)
