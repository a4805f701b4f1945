"""The columns of a survey's design, which follow the answer "A respondent in a weighted survey"."""

from collections.abc import Callable
from dataclasses import replace

from engine.advice.roles import Role
from engine.advice.row_meaning import changes_for
from engine.modelling.spec import Survey
from gui.wizard.column_fields import ColumnField
from gui.wizard.column_list import Entry
from gui.wizard.form import State

# By key: the question, the answer that needs no column, and what a column with that role is said to be.
_PARTS = {
    "weights": ("Which column is the sampling weight?", "", "is the weight"),
    "strata": ("Which column is the stratum?", "There were no strata", "is the stratum"),
    "clusters": ("Which column is the cluster (PSU)?", "There were no clusters", "is the cluster"),
}


class SurveyField(ColumnField):
    """One `part` of the key `survey`. `shown` gives the survey as it is set or, failing that, proposed."""

    def __init__(self, part: str, shown: Callable[[State], Survey | None]) -> None:
        question, nothing, _ = _PARTS[part]
        role: Role = "weights" if part == "weights" else "subject"
        super().__init__(f"survey_{part}", question, "", role, ("outcome",), nothing)
        self._part, self._shown = part, shown

    def show_state(self, state: State) -> None:
        self.show_column(getattr(self._shown(state), self._part, None))

    def entries(self) -> list[Entry]:
        survey = self._shown(self.state)
        taken = {getattr(survey, part, None): words for part, (*_, words) in _PARTS.items() if part != self._part}
        return [replace(entry, reason=taken.get(entry.name, entry.reason)) for entry in super().entries()]

    def _pick(self, entry: Entry) -> None:
        survey = self._shown(self.state)
        chosen = survey.changed(**{self._part: entry.name}) if survey else {"survey": {"weights": entry.name}}
        self.changed.emit(f"change of the survey's {self._part}", changes_for("respondent", self.state.spec) | chosen)
