"""The steps of a `repeated` analysis. Most are those of `counts`."""

from dataclasses import replace

from engine.analyses.repeated.models import REPEATED_MODELS
from engine.data.dataset import Kind
from engine.report.formats import listed
from gui.wizard import counts
from gui.wizard.column_fields import ROLE_KEYS, ColumnField, LevelField, OpenColumnField
from gui.wizard.fields import ChoiceField, ListField, MoreOptions, SentencesField, SwitchField
from gui.wizard.form import Field, State
from gui.wizard.kind_fields import OtherOutcomeField
from gui.wizard.ties import SlopesField

_CORRELATIONS = {
    "exchangeable": ("Exchangeable", "Any two rows of a subject are equally alike."),
    "ar1": ("AR(1)", "Visits further apart are less alike. It needs the time."),
    "independent": ("Independent", "Every row has the same weight."),
}


def _has_named_visits(state: State) -> bool:
    return state.data is not None and state.has(state["time"]) and state.data[state["time"]].kind is Kind.CATEGORY


class _BaselineField(ListField):
    def __init__(self) -> None:
        help = "The groups are then compared over the later visits, adjusted for it."
        super().__init__("baseline_visits", "Did a visit come before treatment?", help)
        self.only_with("time", "group")

    def show_state(self, state: State) -> None:
        levels = state.advice.levels(state["time"])
        chosen = state.advice.baseline_visits if state[self.key] is None else state[self.key]
        firsts = (levels[:count] for count in range(1, min(len(levels), 4)))
        # Names may be out of order, so any one of them could be the first.
        singles = ((level,) for level in levels if _has_named_visits(state))
        labels = {visits: listed(visits) or "No, all came after it" for visits in ((), *firsts, *singles, chosen)}
        self.list.offer_values(labels, chosen)


def _outcome() -> list[Field]:
    by_visit = SwitchField("by_visit", "The effect may differ between visits", "This gives the test of group by time.")
    shared = SwitchField("shared_visits", "Several rows share a visit", "As the patients of a clinic do.")
    how_many = "If so, choose the column that says how many rows of that subject."
    weights = ColumnField("weights", "Does a row stand for several?", how_many, "weights", ROLE_KEYS, "No, one each")
    any_visit, visit = "With a column for each visit, choose any of them.", "Such as the visit or the month."
    return [
        OpenColumnField("outcome", "What did you count?", any_visit, "count", ROLE_KEYS),
        ColumnField("subject", "Which column ties rows together?", "The person, clinic or site.", "subject", ROLE_KEYS),
        ColumnField("time", "Which column, if any, is time?", visit, "time", ROLE_KEYS, "None"),
        LevelField("time", "Which visit is the first?", "Change is measured from it.").only_when(_has_named_visits),
        *counts.exposure_fields(),
        MoreOptions(by_visit.only_with("time"), shared.only_with("time"), weights),
        OtherOutcomeField(),
    ]


def _review() -> list[Field]:
    gee = ChoiceField("correlation", "Working correlation of the GEE", "Its errors hold with any.", _CORRELATIONS)
    return [SentencesField("Your analysis", _sentences), *counts.model_fields(REPEATED_MODELS, gee)]


def _sentences(state: State) -> list[str]:
    if not (state["outcome"] and state["time"]):
        return counts.sentences(state)
    differs = ", and the groups' effect may differ between them" if state["group"] and state["by_visit"] else ""
    found = [*counts.sentences(state), f'Visits are told apart by "{state.title(state["time"])}"{differs}.']
    if before := state.advice.baseline_visits:
        found.append(f"The count before treatment ({listed(before)}) is adjusted for.")
    return found


STEPS = (
    replace(counts.COUNT, build=_outcome, advised=("outcome", "time", "out_of", "exposure")),
    counts.COMPARE.asking_also(_BaselineField, advised=("baseline_visits",)),
    counts.ADJUST.asking_also(SlopesField),
    counts.TRIAL,
    counts.ZEROS,
    replace(counts.REVIEW, build=_review),
)
