"""The columns of a survey's design, which follow the answer "A respondent in a weighted survey"."""

from collections.abc import Callable

from engine.advice.roles import Role
from engine.advice.row_meaning import changes_for
from engine.modelling.spec import Survey
from gui.wizard.column_fields import column_entries
from gui.wizard.column_list import ColumnPicker, Entry
from gui.wizard.form import Field, State

# By key: the question, the answer that needs no column, and what a column with that role is said to be.
_PARTS = {
    "weights": ("Which column is the sampling weight?", "", "is the weight"),
    "strata": ("Which column is the stratum?", "There were no strata", "is the stratum"),
    "clusters": ("Which column is the cluster (PSU)?", "There were no clusters", "is the cluster"),
}


class SurveyField(Field):
    """One `part` of the key `survey`. `shown` gives the survey as it is set or, failing that, proposed."""

    def __init__(self, part: str, shown: Callable[[State], Survey | None]) -> None:
        question, self._nothing, _ = _PARTS[part]
        super().__init__(f"survey_{part}", question)
        self._part, self._shown = part, shown
        self.picker = ColumnPicker(question, self._offered)
        self.picker.picked.connect(self._pick)
        self.body.addWidget(self.picker)

    def show_state(self, state: State) -> None:
        name = getattr(self._shown(state), self._part, None)
        self.picker.show_choice(name, state.title(name) if name else self._nothing or "Choose a column…")

    def _offered(self) -> list[Entry]:
        survey = self._shown(self.state)
        taken = {getattr(survey, part, None): words for part, (*_, words) in _PARTS.items() if part != self._part}
        role: Role = "weights" if self._part == "weights" else "subject"
        entries = [
            Entry(entry.name, entry.title, entry.kind, taken[entry.name]) if entry.name in taken else entry
            for entry in column_entries(self.state, role, ("outcome",))
        ]
        return [*[Entry(None, self._nothing)] * bool(self._nothing), *entries]

    def _pick(self, entry: Entry) -> None:
        survey = self._shown(self.state)
        chosen = survey.changed(**{self._part: entry.name}) if survey else {"survey": {"weights": entry.name}}
        self.changed.emit(f"change of the survey's {self._part}", changes_for("respondent", self.state.spec) | chosen)
