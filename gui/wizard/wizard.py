"""The wizard: a list of steps, any of which can be revisited, above the questions of the current one."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QStackedWidget

from engine.analyses.registry import KINDS, changed_spec
from gui.layouts import Grow, column, discard, frame, row
from gui.tab_order import stops_in
from gui.widgets import button
from gui.wizard.form import State, WizardStep
from gui.wizard.registry import past_table, steps_of
from gui.wizard.step_list import WizardStepList
from gui.wizard.step_page import StepPage


class Wizard(QFrame):
    """It holds no answers of its own: it shows the State that it is given, and asks for another spec."""

    edited = Signal(str, object)  # what to call the change, and the new Spec
    triggered = Signal(object)  # the Action of a notice
    export_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self.setFixedWidth(332)
        self.position = 0
        self._state: State
        self._redrawing = False
        self._steps: tuple[WizardStep, ...] = ()
        self._pages: dict[int, StepPage] = {}
        self.step_list = WizardStepList()
        self.step_list.chosen.connect(self._turn_to)
        self._stack = QStackedWidget()
        self.back_button = button("Back", lambda: self._turn_to(self.position - 1))
        self.next_button = button("Next", self._confirm, "primary")
        self.export_button = button("Export the report…", self._export, "primary")
        self.export_button.setEnabled(False)
        buttons = row(None, self.back_button, self.next_button, self.export_button, margins=(18, 8, 16, 8))
        self.setLayout(column(self.step_list, frame("rule"), Grow(self._stack), frame("rule"), buttons, spacing=0))

    def show_state(self, state: State, position: int | None = None) -> None:
        has_other_data = bool(self._steps) and state.data is not self._state.data
        self._state = state
        steps = steps_of(state.spec.kind)
        # A box that is hidden in mid-typing hands in its text, which was not meant for this spec.
        self._redrawing = True
        try:
            if steps != self._steps:
                self._list_steps(steps)
            if has_other_data:
                for page in self._pages.values():
                    page.forget_searches()
            self.go_to(self.position if position is None else position)
        finally:
            self._redrawing = False

    def go_to(self, position: int) -> None:
        self.position = position = min(max(position, 0), len(self._steps) - 1)
        if position not in self._pages:
            self._pages[position] = self._build(self._steps[position])
        self.step_list.show_state(self._state, position)
        self._pages[position].show_state(self._state)
        self._stack.setCurrentWidget(self._pages[position])
        is_last = (
            position == len(self._steps) - 1 or self._steps[position + 1].optional > self._steps[position].optional
        )
        ends_in_export = is_last and not KINDS[self._state.spec.kind].waits
        self.back_button.setEnabled(position > 0)
        self.next_button.setEnabled(not is_last)
        self.next_button.setVisible(not ends_in_export)
        self.export_button.setVisible(ends_in_export)

    def go_past_table(self) -> None:
        self.go_to(past_table(self._state.spec.kind))

    def _export(self) -> None:
        self.commit()
        self.export_requested.emit()

    def _confirm(self) -> None:
        if not self.next_button.hasFocus():
            self.commit()
        if proposed := self._steps[self.position].proposed(self._state):
            self._change("change of what a row is", proposed)
        self._turn_to(self.position + 1)

    def _turn_to(self, position: int) -> None:
        """These buttons have the focus only from the keyboard, whose user then wants the first question."""
        by_keyboard = (
            self.back_button.hasFocus()
            or self.next_button.hasFocus()
            or self.step_list.isAncestorOf(self.window().focusWidget())
        )
        self.go_to(position)
        if by_keyboard and (first := next(stops_in(self._pages[self.position]), None)):
            first.setFocus(Qt.FocusReason.TabFocusReason)

    def commit(self) -> None:
        """Take in whatever is being typed."""
        if (typing := self.focusWidget()) is not None:
            typing.clearFocus()

    def _list_steps(self, steps: tuple[WizardStep, ...]) -> None:
        self._steps = steps
        for page in self._pages.values():
            self._stack.removeWidget(page)
            discard(page)
        self._pages = {}
        self.step_list.list_steps(steps)

    def _build(self, step: WizardStep) -> StepPage:
        fields = step.build()
        for field in fields:
            field.changed.connect(self._change)
            field.triggered.connect(self.triggered)
        page = StepPage(fields)
        self._stack.addWidget(page)
        return page

    def _change(self, label: str, changes: Mapping[str, Any]) -> None:
        if self._redrawing:
            return
        spec = self._state.spec
        changed = changed_spec(spec, changes)
        if changed != spec:
            self.edited.emit(label, changed)
        self.go_to(self.position)
