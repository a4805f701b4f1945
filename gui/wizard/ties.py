"""Asks what else ties rows together, and whose effect may differ between subjects."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from engine.report.formats import listed
from gui.wizard.column_fields import column_entries
from gui.wizard.column_list import ColumnPicker, Entry
from gui.wizard.form import Field, State

_NO = "No"


class _SeveralField(Field):
    """Any number of columns. Picking one that is ticked takes it out again."""

    def __init__(self, key: str, question: str, help: str) -> None:
        super().__init__(key, question, help)
        self.picker = ColumnPicker(question, self._entries)
        self.picker.picked.connect(self._pick)
        self.body.addWidget(self.picker)

    @property
    def chosen(self) -> tuple[str, ...]:
        return self.state.get(self.key) or ()

    def _entries(self) -> list[Entry]:
        raise NotImplementedError

    def show_state(self, state: State) -> None:
        self.picker.show_choice(None, listed(list(map(state.title, self.chosen))) or _NO)

    def _pick(self, entry: Entry) -> None:
        others = tuple(name for name in self.chosen if name != entry.name)
        self.change(others if entry.checked else (*others, entry.name))


class ClustersField(_SeveralField):
    """Follows the subject. `confirmed` gives the keys that are so far only proposed, which an answer confirms."""

    def __init__(self, confirmed: Callable[[State], Mapping[str, object]]) -> None:
        super().__init__("clusters", "Does anything else tie rows together?", "Such as a site, an observer or a year.")
        self._confirmed = confirmed
        self.only_when(lambda state: state.spec.kind in ("counts", "repeated") and bool(self._subject(state)))

    def _subject(self, state: State) -> object:
        return state["subject"] or self._confirmed(state).get("subject")

    def _entries(self) -> list[Entry]:
        state = replace(self.state, spec=self.state.spec.changed({"subject": self._subject(self.state)}))
        return column_entries(
            state, "subject", ("outcome", "group", "exposure", "weights", "subject", "time"), self.chosen
        )

    def change(self, value: object, also: Mapping[str, object] | None = None) -> None:
        super().change(value, {**self._confirmed(self.state), "kind": "repeated"})


class SlopesField(_SeveralField):
    """Offers the time, and the numbers in the model that change within a subject."""

    def __init__(self) -> None:
        help = "As when each person changes at their own pace."
        super().__init__("slopes", "Might an effect differ from one subject to the next?", help)
        self.only_when(lambda state: bool(state["slopes"] or state.advice.within_subjects))

    def _entries(self) -> list[Entry]:
        offered = {*self.chosen, *self.state.advice.within_subjects}
        return [entry for entry in column_entries(self.state, "time", (), self.chosen) if entry.name in offered]
