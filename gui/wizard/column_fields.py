"""Fields that give columns their roles."""

from collections.abc import Iterable, Mapping
from typing import Any

from PySide6.QtWidgets import QHBoxLayout

from engine.advice.baseline_counts import forms_on_adding
from engine.advice.column_profile import likely_control
from engine.advice.roles import Role
from engine.data.dataset import Kind
from engine.modelling.spec import RegressionSpec
from gui.labels import ElidedLabel
from gui.layouts import Grow, clear, column, row
from gui.widgets import button
from gui.wizard.column_list import ColumnList, ColumnPicker, Entry
from gui.wizard.fields import ListField, ListsField
from gui.wizard.form import Field, State

ROLE_KEYS = ("outcome", "count", "group", "exposure", "weights", "subject", "time")
# A column with one of these roles cannot take another that lists it as a rival.
_ROLE_WORDS = {
    "outcome": "is the outcome",
    "count": "is the count",
    "group": "is the group",
    "exposure": "is the exposure",
    "weights": "is the weight",
    "subject": "ties rows together",
    "clusters": "ties rows together",
    "time": "is the time",
    "time_part": "is the time",
    "control": "is the control",
    "control_exposure": "is the control's exposure",
    "series_by": "marks the control",
    "predictors": "is a predictor",
    "zero_predictors": "is in the zero part",
}


def _names(state: State, keys: Iterable[str]) -> dict[str, str]:
    """The columns that these keys use, each with the first key that does."""
    used: dict[str, str] = {}
    for key in keys:
        value = state.get(key) or ()
        if key == "outcome":
            used = {cell.outcome: key for cell in state.get("outcomes") or ()} | used
        terms = [(value,)] if isinstance(value, str) else map(state.columns_in, value)
        used = {name: key for names in terms for name in names} | used
    return used


def column_entries(
    state: State, role: Role, rivals: Iterable[str], checked: Iterable[str] | None = None
) -> list[Entry]:
    taken, ticked = _names(state, rivals), set(checked or ())
    gone = [Entry(name, name, None, state.misfit(name, role), True) for name in sorted(ticked) if not state.has(name)]
    return gone + [
        Entry(
            each.name,
            each.title,
            each.kind,
            _ROLE_WORDS[taken[each.name]] if each.name in taken else state.misfit(each.name, role),
            None if checked is None else each.name in ticked,
        )
        for each in (state.data.columns if state.data else ())
    ]


def tidy_references(state: State, changes: Mapping[str, object]) -> dict[str, dict[str, str]]:
    """Forget the reference level and the form of a column that the changes take out of the model."""
    keys = [key for key in ("reference", "forms") if state.get(key)]
    if not keys:
        return {}
    after = State(state.spec.changed(changes), state.data, state.advice)
    used = {*_names(after, ("group", "time", "series_by", "predictors")), *after.adjusted_for}
    return {key: {name: entry for name, entry in state[key].items() if name in used} for key in keys}


class ColumnField(Field):
    """One column. `nothing` is the answer that needs none, if there is one. A key is no rival of its own."""

    def __init__(
        self, key: str, question: str, help: str, role: Role, rivals: Iterable[str], nothing: str = ""
    ) -> None:
        super().__init__(key, question, help)
        self._role, self._rivals, self._nothing = role, [rival for rival in rivals if rival != key], nothing
        first = [Entry(None, nothing)] if nothing else []
        self.picker = ColumnPicker(question, lambda: first + self.entries())
        self.picker.picked.connect(self._pick)
        self.body.addWidget(self.picker)

    def entries(self) -> list[Entry]:
        return column_entries(self.state, self._role, self._rivals)

    def show_state(self, state: State) -> None:
        self.show_column(state[self.key])

    def show_column(self, name: str | None) -> None:
        self.picker.show_choice(name, self.state.title(name) if name else self._nothing or "Choose a column…")

    def _pick(self, entry: Entry) -> None:
        data = self.state.data
        also: dict[str, Any] = tidy_references(self.state, {self.key: entry.name})
        if self.key in ("group", "series_by") and data and entry.name and (control := likely_control(data[entry.name])):
            also["reference"] = {entry.name: control, **also.get("reference", {})}
        if self.key == "time" and self.state.get("baseline_visits") and entry.name != self.state["time"]:
            also["baseline_visits"] = None
        self.change(entry.name, also)


class OpenColumnField(ColumnField):
    """A step's main question. Until it is answered the columns lie open, a single click away."""

    def __init__(
        self, key: str, question: str, help: str, role: Role, rivals: Iterable[str], nothing: str = ""
    ) -> None:
        super().__init__(key, question, help, role, rivals, nothing)
        self.list = ColumnList(question, most_rows=5)
        self.list.picked.connect(self._pick)
        self.body.addWidget(self.list)

    def show_state(self, state: State) -> None:
        super().show_state(state)
        is_open, had_focus = not state[self.key], self.list.isAncestorOf(self.window().focusWidget())
        if is_open:
            self.list.show_entries(sorted(self.entries(), key=lambda entry: not entry.enabled))
        else:
            self.list.search.clear()
        self.picker.setVisible(not is_open)
        if had_focus and not is_open:
            self.picker.setFocus()
        self.list.setVisible(is_open)


class LevelField(ListField):
    """The reference level of the column that `of` names."""

    def __init__(self, of: str, question: str, help: str) -> None:
        super().__init__("reference", question, help)
        self._of = of
        self.only_with(of)

    def show_state(self, state: State) -> None:
        levels = state.advice.levels(state[self._of])
        name = state[self._of]
        named = likely_control(state.data[name]) if self._of == "group" and state.data and levels else None
        self.offer_levels(levels, state["reference"].get(name, named or next(iter(levels), None)))

    def choose(self, value: str) -> None:
        self.change({**self.state["reference"], self.state[self._of]: value})


class TermsField(Field):
    """Ticked columns. Unticking one takes its interactions with it."""

    def __init__(self, key: str, question: str, help: str, rivals: Iterable[str]) -> None:
        super().__init__(key, question, help)
        self._rivals = [rival for rival in rivals if rival != key]
        self.list = ColumnList(question or help, most_rows=7)
        self.list.picked.connect(self._toggle)
        self.body.addWidget(self.list)

    def show_state(self, state: State) -> None:
        alone = [term for term in state[self.key] if len(state.columns_in(term)) == 1]
        self.list.show_entries(column_entries(state, "predictor", self._rivals, alone))

    def _toggle(self, entry: Entry) -> None:
        terms = self.state[self.key]
        kept = tuple(term for term in terms if entry.name not in self.state.columns_in(term))
        terms = kept if entry.checked else (*terms, entry.name)
        data, spec = self.state.data, self.state.spec
        also: dict[str, Any] = tidy_references(self.state, {self.key: terms})
        if self.key == "predictors" and not entry.checked and entry.name and data and isinstance(spec, RegressionSpec):
            also["forms"] = forms_on_adding(data, spec, entry.name)
        self.change(terms, also)


class InteractionsField(Field):
    """Products of the terms that `terms_key` already holds, and the group."""

    def __init__(self, terms_key: str) -> None:
        super().__init__("interactions", "Interactions", "Does the effect of one thing depend on another?")
        self._terms_key = terms_key
        self._shown: list[tuple[str, str]] = []
        self._lines = column(spacing=0)
        self.pickers = [ColumnPicker(f"{side} term of an interaction", self._offered) for side in ("First", "Second")]
        for picker in self.pickers:
            picker.picked.connect(lambda entry, picker=picker: self._pick(picker, entry))
        self.body.addLayout(self._lines)
        self.body.addLayout(row(Grow(self.pickers[0]), "×", Grow(self.pickers[1]), spacing=6))
        self._reset()

    def show_state(self, state: State) -> None:
        shown = [(term, state.title(term)) for term in state[self._terms_key] if len(state.columns_in(term)) > 1]
        if shown != self._shown:
            self._shown = shown
            clear(self._lines)
            for term, title in shown:
                self._lines.addLayout(self._line(term, title))
        offered = [entry.name for entry in self._offered()]
        if any(picker.chosen and picker.chosen not in offered for picker in self.pickers):
            self._reset()
        for picker in self.pickers:
            picker.setEnabled(len(offered) > 1)

    def _line(self, term: str, title: str) -> QHBoxLayout:
        remove = button("Remove", lambda: self._set(t for t in self.state[self._terms_key] if t != term), "quiet")
        remove.setAccessibleName(f"Remove {title}")
        return row(Grow(ElidedLabel(title)), remove)

    def _offered(self) -> list[Entry]:
        group = list(_names(self.state, ("group",))) if self._terms_key == "predictors" else []
        return [Entry(term, self.state.title(term)) for term in dict.fromkeys([*group, *self.state[self._terms_key]])]

    def _reset(self) -> None:
        for picker in self.pickers:
            picker.show_choice(None, "Choose…")

    def _pick(self, picker: ColumnPicker, entry: Entry) -> None:
        picker.show_choice(entry.name, entry.title)
        first, second = (each.chosen for each in self.pickers)
        if first and second and first != second:
            self._reset()
            names = dict.fromkeys(self.state.columns_in(first) + self.state.columns_in(second))
            terms = self.state[self._terms_key]
            if all(set(self.state.columns_in(term)) != set(names) for term in terms):
                self._set([*terms, ":".join(names)])

    def _set(self, terms: Iterable[str]) -> None:
        self.changed.emit("change of interactions", {self._terms_key: tuple(terms)})


class ReferencesField(ListsField):
    """For each predictor with few values: whether it is an amount or categories, and which is the reference."""

    def __init__(self) -> None:
        help = "Other categories are compared with this one."
        super().__init__("reference", "Reference levels", help, "Reference level", 176)

    def columns(self, state: State) -> list[str]:
        names = set(_names(state, ("predictors", "zero_predictors", "dispersion_predictors"))) - {state.get("group")}
        return sorted(name for name in names if state.has(name) and state.advice.levels(name))

    def options(self, name: str) -> dict[str | None, str]:
        data, levels = self.state.data, self.state.advice.levels(name)
        if data is not None and data[name].kind is Kind.NUMBER:
            return {None: "An amount", **{level: f"Categories, against {level}" for level in levels}}
        return {level: level for level in levels}
