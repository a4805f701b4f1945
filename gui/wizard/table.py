"""The first step: what one row is, the column that this calls for, and the word for what was studied."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtWidgets import QLineEdit

from engine.advice.roles import Role
from engine.advice.row_meaning import ROWS, TOTAL_BY_PERSON, Proposal, changes_for, for_members, row_of
from engine.analyses.registry import KINDS, changed_spec
from engine.modelling.spec import LONGEST_UNIT, Row, Survey
from gui.labels import Label
from gui.layouts import row
from gui.widgets import button, when_typed
from gui.wizard.column_fields import ROLE_KEYS, ColumnField, tidy_references
from gui.wizard.column_list import Entry
from gui.wizard.fields import ChoiceField, MoreOptions
from gui.wizard.form import Field, State, WizardStep
from gui.wizard.survey import SurveyField
from gui.wizard.ties import ClustersField


def _proposal(state: State) -> Proposal | None:
    """It stands until the analyst answers, or goes on to choose an outcome."""
    begun = row_of(state.spec) or state.spec.outcome_name or state.get("outcomes")
    return None if begun else state.advice.proposal


def _row(state: State) -> Row:
    proposal = _proposal(state)
    return proposal.row if proposal else row_of(state.spec) or "person"


def _survey(state: State) -> Survey | None:
    proposal = _proposal(state)
    return Survey(**proposal.keys["survey"]) if proposal and "survey" in proposal.keys else state.spec.survey


def _answer(state: State, chosen: Row) -> dict[str, object]:
    """With the column and the word that were proposed for this answer."""
    changes, proposal = changes_for(chosen, state.spec), state.advice.proposal
    if chosen == "person" and state.spec.kind == "repeated" and state["subject"]:
        changes |= {"kind": "counts", "subject": None}
    if proposal and proposal.row == chosen:
        offered = {**proposal.keys, "unit": proposal.unit}
        keys = KINDS[changes.get("kind", state.spec.kind)].spec_type.model_fields
        changes |= {key: value for key, value in offered.items() if key in keys and not state.get(key)}
    return changes | _for_members(state, changes)


def _for_members(state: State, changes: Mapping[str, object]) -> dict[str, str]:
    if changes.get("row") != "member" or not (subject := str(changes.get("subject") or "")):
        return {}
    return for_members(state.spec, state.data[subject] if state.data and subject in state.data else None)


def _confirmed(state: State) -> Mapping[str, object]:
    """One row each is what an analysis assumes anyway, so confirming it leaves nothing to undo."""
    proposal = _proposal(state)
    return _answer(state, proposal.row) if proposal and (proposal.row != "person" or proposal.unit) else {}


class _RowField(ChoiceField):
    def __init__(self) -> None:
        super().__init__("row", "What is one row?", "", {value: (meaning.label, "") for value, meaning in ROWS.items()})
        self._evidence = Label(role="note")
        self._evidence.setContentsMargins(0, 4, 0, 0)
        self.body.setSpacing(1)
        self.body.addWidget(self._evidence)

    def show_state(self, state: State) -> None:
        self.buttons[_row(state)].setChecked(True)
        proposal = _proposal(state)
        self._evidence.setText(f"Proposed because {proposal.evidence}" if proposal and proposal.evidence else "")
        self._evidence.setVisible(bool(self._evidence.text()))

    def change(self, value: Any, also: object = None) -> None:
        self.changed.emit("change of what a row is", _answer(self.state, value))


class _NeededField(ColumnField):
    """The column that one answer calls for. A subject may also be there beside another answer."""

    def __init__(self, needed_by: Row, key: Role, question: str) -> None:
        super().__init__(key, question, "", key, ROLE_KEYS, "None")
        self._needed_by = needed_by
        self.only_when(self._is_asked)

    def _is_asked(self, state: State) -> bool:
        in_use = self.key == "subject" and state.get(self.key)
        return self.key in type(state.spec).model_fields and bool(_row(state) == self._needed_by or in_use)

    def show_state(self, state: State) -> None:
        proposal = _proposal(state)
        self.show_column((proposal and proposal.keys.get(self.key)) or state[self.key])

    def change(self, value: object, also: Mapping[str, object] | None = None) -> None:
        changes = {"row": _row(self.state), self.key: value, **(also or {})}
        super().change(value, changes | _for_members(self.state, changes))


class _TimeField(ColumnField):
    """Follows the subject, and confirms one that is only proposed. Any answer makes the analysis a `repeated` one."""

    def __init__(self) -> None:
        rivals = ("outcome", "group", "exposure", "subject")
        super().__init__("time", "Which column, if any, is time?", "", "time", rivals, "None")
        self.only_when(self._is_asked)

    def _is_asked(self, state: State) -> bool:
        spec = changed_spec(state.spec, _confirmed(state))
        return spec.kind in ("counts", "repeated") and bool(dict(spec)["subject"])

    def show_state(self, state: State) -> None:
        name, unsaid = state.get("time"), "None" if state.spec.kind == "repeated" else "Choose…"
        self.picker.show_choice(name, state.title(name) if name else unsaid)

    def _pick(self, entry: Entry) -> None:
        others = tuple(term for term in self.state["predictors"] if term != entry.name)
        tidied = tidy_references(self.state, {"time": entry.name}) if self.state.get("time") else {}
        self.change(entry.name, {**_confirmed(self.state), "kind": "repeated", "predictors": others, **tidied})


class _TotalField(Field):
    def __init__(self) -> None:
        super().__init__("total", help="Countwise analyses a count for each person, so add their rows up first.")
        self.only_when(lambda state: _row(state) == "event" and state.data is not None)
        self.body.addLayout(row(button(TOTAL_BY_PERSON.label, lambda: self.triggered.emit(TOTAL_BY_PERSON)), None))


class _UnitField(Field):
    def __init__(self) -> None:
        super().__init__("unit")
        self._question = Label(role="strong")
        self.body.addWidget(self._question)
        self.box = QLineEdit(placeholderText="Optional: patients, nests, streams…", maxLength=LONGEST_UNIT)
        when_typed(self.box, self._take)
        self.body.addWidget(self.box)

    def show_state(self, state: State) -> None:
        proposal = _proposal(state)
        subject = (proposal and proposal.keys.get("subject")) or state.get("subject")
        asked = f'What does "{state.title(subject)}" identify?' if subject else "What do you call those you studied?"
        self._question.setText(asked)
        self.box.setAccessibleName(asked)
        if not self.box.isModified():
            self.box.setText(state["unit"] or (proposal.unit if proposal else ""))

    def _take(self, unit: str) -> None:
        self.changed.emit("change of unit", {**_confirmed(self.state), "unit": unit.strip()})


def _may_have_weights_too(state: State) -> bool:
    own_field = _row(state) == "tally" or state.spec.kind == "repeated"
    return not own_field and bool(state.get("subject") or state.get("weights"))


def _fields() -> list[Field]:
    weights = ColumnField("weights", "Does a row stand for several?", "", "weights", ROLE_KEYS, "No, one each")
    return [
        _RowField(),
        _NeededField("member", "subject", "Which column ties rows together?"),
        ClustersField(_confirmed),
        _TimeField(),
        _TotalField(),
        _NeededField("total", "exposure", "Which column is the population or person-time?"),
        _NeededField("tally", "weights", "Which column says how many?"),
        SurveyField("weights", _survey).only_when(lambda state: _row(state) == "respondent"),
        *(SurveyField(part, _survey).only_when(_survey) for part in ("strata", "clusters")),
        _UnitField(),
        MoreOptions(weights).only_when(_may_have_weights_too),
    ]


def _summary(state: State) -> str:
    return ROWS[_row(state)].brief + "?" * bool(_proposal(state) and _row(state) != "person")


TABLE = WizardStep("The table", _fields, _summary, ("row", "clusters"), _confirmed)
