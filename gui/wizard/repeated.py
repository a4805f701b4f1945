"""The steps of a `repeated` analysis. Most are those of `counts`."""

from dataclasses import replace

from engine.advice.roles import Role
from engine.analyses.repeated.models import REPEATED_MODELS
from engine.data.dataset import Kind
from engine.modelling.spec import DEFAULT_SEED
from engine.report.formats import listed
from gui.wizard import counts
from gui.wizard.ceiling import CeilingField
from gui.wizard.column_fields import ColumnField, LevelField, OpenColumnField
from gui.wizard.fields import ChoiceField, ListField, MoreOptions, SeedField, SentencesField, SwitchField
from gui.wizard.form import Field, State, Step
from gui.wizard.kind_fields import OtherOutcomeField
from gui.wizard.model_fields import ModelsField
from gui.wizard.ties import SlopesField

_CORRELATIONS = {
    "exchangeable": ("Exchangeable", "Any two rows of a subject are equally alike."),
    "ar1": ("AR(1)", "Visits further apart are less alike. It needs the time."),
    "independent": ("Independent", "Every row has the same weight."),
}
_ROLES = ("outcome", "group", "exposure", "weights", "subject", "time")


def _column_field(key: str, question: str, help: str, role: Role, nothing: str = "") -> Field:
    return ColumnField(key, question, help, role, [other for other in _ROLES if other != key], nothing)


def _has_time(state: State) -> bool:
    return bool(state["time"])


def _has_named_visits(state: State) -> bool:
    return state.data is not None and state.has(state["time"]) and state.data[state["time"]].kind is Kind.CATEGORY


class _BaselineField(ListField):
    def __init__(self) -> None:
        help = "The groups are then compared over the later visits, adjusted for it."
        super().__init__("baseline_visits", "Did a visit come before treatment?", help)
        self.only_when(lambda state: bool(state["time"] and state["group"]))

    def show_state(self, state: State) -> None:
        levels = state.advice.levels(state["time"])
        chosen = state.advice.baseline_visits if state[self.key] is None else state[self.key]
        firsts = (levels[:count] for count in range(1, min(len(levels), 4)))
        # Names may be out of order, so any one of them could be the first.
        singles = ((level,) for level in levels if _has_named_visits(state))
        self.offer(
            {visits: listed(visits) or "No, all came after it" for visits in ((), *firsts, *singles, chosen)}, chosen
        )


def _groups() -> list[Field]:
    return [*counts.step_called("Compare").build(), _BaselineField()]


def _predictors() -> list[Field]:
    return [*counts.step_called("Adjust for").build(), SlopesField()]


def _outcome() -> list[Field]:
    return [
        OpenColumnField(
            "outcome", "What did you count?", "With a column for each visit, choose any of them.", "count", _ROLES[1:]
        ),
        _column_field("subject", "Which column ties rows together?", "The person, clinic or site.", "subject"),
        _column_field("time", "Which column, if any, is time?", "Such as the visit or the month.", "time", "None"),
        LevelField("time", "Which visit is the first?", "Change is measured from it.").only_when(_has_named_visits),
        *counts.exposure_fields(),
        MoreOptions(
            SwitchField(
                "by_visit", "The effect may differ between visits", "This gives the test of group by time."
            ).only_when(_has_time),
            SwitchField("shared_visits", "Several rows share a visit", "As the patients of a clinic do.").only_when(
                _has_time
            ),
            _column_field(
                "weights",
                "Does a row stand for several?",
                "If so, choose the column that says how many rows of that subject.",
                "weights",
                "No, one each",
            ),
            in_use=lambda state: state["weights"] or state["shared_visits"] or not state["by_visit"],
        ),
        OtherOutcomeField(),
    ]


def _review() -> list[Field]:
    return [
        SentencesField("Your analysis", _sentences),
        CeilingField(),
        ModelsField(REPEATED_MODELS),
        MoreOptions(
            ChoiceField("correlation", "Working correlation of the GEE", "Its errors hold with any.", _CORRELATIONS),
            counts.dispersion_field(),
            SeedField(),
            in_use=lambda state: (
                state["seed"] != DEFAULT_SEED
                or state["correlation"] != "exchangeable"
                or state["dispersion_predictors"]
            ),
        ),
    ]


def _sentences(state: State) -> list[str]:
    if not (state["outcome"] and state["time"]):
        return counts.sentences(state)
    differs = ", and the groups' effect may differ between them" if state["group"] and state["by_visit"] else ""
    found = [*counts.sentences(state), f'Visits are told apart by "{state.title(state["time"])}"{differs}.']
    if before := state.advice.baseline_visits:
        found.append(f"The count before treatment ({listed(before)}) is adjusted for.")
    return found


STEPS = (
    Step("The count", _outcome, counts.STEPS[0].summary, advised=("outcome", "time", "out_of", "exposure")),
    replace(counts.step_called("Compare"), build=_groups, advised=("group", "baseline_visits")),
    replace(counts.step_called("Adjust for"), build=_predictors),
    *map(counts.step_called, ("Trial", "Zeros")),
    replace(counts.STEPS[-1], build=_review),
)
