"""Asks what else ties rows together, and whose effect may differ between subjects."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from engine.report.formats import listed
from gui.wizard.column_fields import ROLE_KEYS, ColumnField, column_entries
from gui.wizard.column_list import Entry
from gui.wizard.form import State

_NO = "No"


class _SeveralField(ColumnField):
    """Any number of columns. Picking one that is ticked takes it out again."""

    @property
    def chosen(self) -> tuple[str, ...]:
        return self.state.get(self.key) or ()

    def show_state(self, state: State) -> None:
        self.picker.show_choice(None, listed(list(map(state.title, self.chosen))) or _NO)

    def _pick(self, entry: Entry) -> None:
        others = tuple(name for name in self.chosen if name != entry.name)
        self.change(others if entry.checked else (*others, entry.name))


class ClustersField(_SeveralField):
    """Follows the subject. `confirmed` gives the keys that are so far only proposed, which an answer confirms."""

    def __init__(self, confirmed: Callable[[State], Mapping[str, object]]) -> None:
        question, help = "Does anything else tie rows together?", "Such as a site, an observer or a year."
        super().__init__("clusters", question, help, "subject", ROLE_KEYS)
        self._confirmed = confirmed
        self.only_when(lambda state: state.spec.kind in ("counts", "repeated") and bool(self._subject(state)))

    def _subject(self, state: State) -> object:
        return state["subject"] or self._confirmed(state).get("subject")

    def entries(self) -> list[Entry]:
        state = replace(self.state, spec=self.state.spec.changed({"subject": self._subject(self.state)}))
        return column_entries(state, self._role, self._rivals, self.chosen)

    def change(self, value: object, also: Mapping[str, object] | None = None) -> None:
        super().change(value, {**self._confirmed(self.state), "kind": "repeated"})


class SlopesField(_SeveralField):
    """Offers the time, and the numbers in the model that change within a subject."""

    def __init__(self) -> None:
        help = "As when each person changes at their own pace."
        super().__init__("slopes", "Might an effect differ from one subject to the next?", help, "time", ())
        self.only_when(lambda state: state["slopes"] or state.advice.within_subjects)

    def entries(self) -> list[Entry]:
        offered = {*self.chosen, *self.state.advice.within_subjects}
        return [entry for entry in column_entries(self.state, self._role, (), self.chosen) if entry.name in offered]
