"""The answers from which the kind of analysis follows. The wizard carries over what both kinds ask for."""

from functools import partial

from PySide6.QtWidgets import QPushButton

from engine.analyses.registry import KINDS
from engine.messages import OfferStep
from gui.labels import tooltip
from gui.layouts import column, row
from gui.widgets import button
from gui.wizard.fields import SwitchField
from gui.wizard.form import Field, State

_OUTCOMES = {
    "counts": "One count, in one column",
    "study": "Several outcomes, each with its columns",
    "repeated": "One count, with a column for each visit",
    "exposure_response": "Yes or no, whose risk a count may change",
}
_EVENTS_ELSEWHERE = OfferStep("Events listed in another sheet or file", "count_events")


class OtherOutcomeField(Field):
    """The way to each other shape of outcome."""

    def __init__(self) -> None:
        super().__init__("kind", help="Or is your outcome something else?")
        self.links: dict[str, QPushButton] = {}
        lines = column(spacing=0)
        for kind, label in _OUTCOMES.items():
            link = self.links[kind] = button(label, partial(self.change, kind), "link")
            link.setToolTip(tooltip(KINDS[kind].help))
            lines.addLayout(row(link, None))
        self.events = button(_EVENTS_ELSEWHERE.label, lambda: self.triggered.emit(_EVENTS_ELSEWHERE), "link")
        lines.addLayout(row(self.events, None))
        self.body.addLayout(lines)
        self.only_when(
            lambda state: not (KINDS[state.spec.kind].waits or (state["survey"] and state.spec.kind == "counts"))
        )

    def show_state(self, state: State) -> None:
        kind, is_long = state.spec.kind, bool(state.get("subject"))
        present = "counts" if kind == "two_groups" or (kind == "repeated" and is_long) else kind
        self.events.setVisible(kind == "counts" and not state.spec.outcome_name)
        for other, link in self.links.items():
            is_possible = other == "counts" or not state["survey"]
            link.setVisible(is_possible and other != present and not (other == "repeated" and is_long))


def _compares_plain_groups(state: State) -> bool:
    return state.spec.kind == "counts" and bool(state["group"]) and not (state["has_totals"] or state["survey"])


class EveryMethodField(SwitchField):
    def __init__(self) -> None:
        help = "The t test, Wilcoxon and the count models for two groups, and which of them to trust."
        super().__init__("kind", "Compare by every usual method", help, lambda _: "two_groups", "counts")
        self.only_when(lambda state: state.spec.kind == "two_groups" or _compares_plain_groups(state))

    def show_state(self, state: State) -> None:
        self.box.setChecked(state.spec.kind == "two_groups")
