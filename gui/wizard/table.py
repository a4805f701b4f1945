"""The first step: what one row is, the column that this calls for, and the word for what was studied."""

from collections.abc import Mapping
from dataclasses import replace

from PySide6.QtWidgets import QButtonGroup, QLineEdit, QRadioButton

from engine.advice.roles import Role
from engine.advice.row_meaning import ROWS, TOTAL_BY_PERSON, Proposal, changes_for, for_members, row_of
from engine.analyses.registry import KINDS, changed_spec
from engine.modelling.spec import LONGEST_UNIT, Row, Survey
from gui.widgets import Label, button, column, literal, row
from gui.wizard.column_fields import ColumnField, VisitsField
from gui.wizard.fields import MoreOptions
from gui.wizard.form import Field, State, Step
from gui.wizard.survey import SurveyField
from gui.wizard.ties import ClustersField

_ROLES = ("outcome", "count", "group", "exposure", "weights", "subject", "time")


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
    return for_members(state.spec) if changes.get("row") == "member" and changes.get("subject") else {}


def _confirmed(state: State) -> Mapping[str, object]:
    """One row each is what an analysis assumes anyway, so confirming it leaves nothing to undo."""
    proposal = _proposal(state)
    return _answer(state, proposal.row) if proposal and (proposal.row != "person" or proposal.unit) else {}


class _RowField(Field):
    def __init__(self) -> None:
        super().__init__("row", "What is one row?")
        self.buttons = {value: QRadioButton(literal(meaning.label)) for value, meaning in ROWS.items()}
        self._evidence = Label(role="note")
        group, choices = QButtonGroup(self), column(spacing=1)
        for value, choice in self.buttons.items():
            group.addButton(choice)
            choices.addWidget(choice)
            choice.setAccessibleDescription(self.question)
            choice.clicked.connect(lambda _=False, value=value: self._choose(value))
        self.body.addLayout(choices)
        self.body.addWidget(self._evidence)

    def show_state(self, state: State) -> None:
        self.buttons[_row(state)].setChecked(True)
        proposal = _proposal(state)
        self._evidence.setText(f"Proposed because {proposal.evidence}" if proposal and proposal.evidence else "")
        self._evidence.setVisible(bool(self._evidence.text()))

    def _choose(self, value: Row) -> None:
        self.changed.emit("change of what a row is", _answer(self.state, value))


class _NeededField(ColumnField):
    """The column that one answer calls for. A subject may also be there beside another answer."""

    def __init__(self, needed_by: Row, key: Role, question: str) -> None:
        super().__init__(key, question, "", key, [other for other in _ROLES if other != key], "None")
        self._needed_by = needed_by
        self.only_when(self._is_asked)

    def _is_asked(self, state: State) -> bool:
        in_use = self.key == "subject" and state.get(self.key)
        return self.key in type(state.spec).model_fields and bool(_row(state) == self._needed_by or in_use)

    def show_state(self, state: State) -> None:
        super().show_state(state)
        if (proposal := _proposal(state)) and (name := proposal.keys.get(self.key)):
            self.picker.show_choice(name, state.title(name))

    def change(self, value: object, also: Mapping[str, object] | None = None) -> None:
        changes = {"row": _row(self.state), self.key: value, **(also or {})}
        super().change(value, changes | _for_members(self.state, changes))


class _TimeField(VisitsField):
    """It also follows a subject that is only proposed, and then confirms it."""

    def __init__(self) -> None:
        super().__init__()
        with_subject = self.applies
        self.only_when(lambda state: with_subject(replace(state, spec=changed_spec(state.spec, _confirmed(state)))))

    def change(self, value: object, also: Mapping[str, object] | None = None) -> None:
        super().change(value, {**_confirmed(self.state), **(also or {})})


class _TotalField(Field):
    def __init__(self) -> None:
        super().__init__("total", help="Countwise analyses a count for each person, so add their rows up first.")
        self.only_when(lambda state: _row(state) == "event" and state.data is not None)
        self.body.addLayout(row(button(TOTAL_BY_PERSON.label, lambda: self.triggered.emit(TOTAL_BY_PERSON)), None))

    def show_state(self, state: State) -> None:
        """It has nothing of the spec to show."""


class _UnitField(Field):
    def __init__(self) -> None:
        super().__init__("unit", "What do you call those you studied?")
        self.box = QLineEdit(placeholderText="Optional: patients, nests, streams…", maxLength=LONGEST_UNIT)
        self.box.setAccessibleName(self.question)
        self.box.editingFinished.connect(self._take)
        self.body.addWidget(self.box)

    def show_state(self, state: State) -> None:
        if not self.box.isModified():
            proposal = _proposal(state)
            self.box.setText(state["unit"] or (proposal.unit if proposal else ""))

    def _take(self) -> None:
        if self.box.isModified():
            self.box.setModified(False)
            self.change(self.box.text().strip(), _without_unit(_confirmed(self.state)))


def _without_unit(changes: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in changes.items() if key != "unit"}


def _may_have_weights_too(state: State) -> bool:
    own_field = _row(state) == "tally" or state.spec.kind == "repeated"
    return not own_field and bool(state.get("subject") or state.get("weights"))


def _fields() -> list[Field]:
    rivals = [role for role in _ROLES if role != "weights"]
    weights = ColumnField("weights", "Does a row stand for several?", "", "weights", rivals, "No, one each")
    return [
        _RowField(),
        _NeededField("member", "subject", "Which column ties rows together?"),
        ClustersField(_confirmed),
        _TimeField(),
        _TotalField(),
        _NeededField("total", "exposure", "Which column is the population or person-time?"),
        _NeededField("tally", "weights", "Which column says how many?"),
        SurveyField("weights", _survey).only_when(lambda state: _row(state) == "respondent"),
        *(SurveyField(part, _survey).only_when(lambda state: bool(_survey(state))) for part in ("strata", "clusters")),
        _UnitField(),
        MoreOptions(weights, in_use=lambda state: state["weights"]).only_when(_may_have_weights_too),
    ]


def _summary(state: State) -> str:
    return ROWS[_row(state)].brief + "?" * bool(_proposal(state) and _row(state) != "person")


TABLE = Step("The table", _fields, _summary, ("row", "clusters"), _confirmed)
