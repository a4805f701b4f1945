"""The wizard: a list of steps, any of which can be revisited, above the questions of the current one."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QFrame, QScrollArea, QStackedWidget

from engine.analyses.registry import changed_spec
from gui.tab_order import stops_in
from gui.widgets import Button, ElidedLabel, IconLabel, Label, button, clear, column, discard, frame, row, scrolling
from gui.wizard.form import Field, State, Step
from gui.wizard.registry import past_question, steps_of


class _StepButton(Button):
    def __init__(self, number: int, step: Step) -> None:
        super().__init__()
        self.setAccessibleName(f"Step {number}: {step.title}")
        self.setProperty("role", "step")
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._step = step
        self._summary = ElidedLabel(role="note", align=Qt.AlignmentFlag.AlignRight)
        self.flag = IconLabel("ph.warning-circle-fill", "caution", 15)
        digit = Label(str(number), "note", wrap=False)
        digit.setFixedWidth(10)
        line = row(digit, Label(step.title, wrap=False), self.flag, self._summary, spacing=7, margins=(10, 0, 10, 0))
        line.setStretch(3, 1)
        self.setLayout(line)

    def sizeHint(self) -> QSize:
        return QSize(200, 24)

    def refresh(self, state: State) -> None:
        self._summary.setText(self._step.summary(state))
        self.setAccessibleDescription(self._summary.text())
        self.flag.setVisible(any(state.notices(key) for key in self._step.advised))


class Wizard(QFrame):
    """It holds no answers of its own: it shows the State that it is given, and asks for another spec."""

    edited = Signal(str, object)  # what to call the change, and the new Spec
    triggered = Signal(object)  # the Action of a notice

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self.setFixedWidth(332)
        self.position = 0
        self.step_buttons: list[_StepButton] = []
        self._state: State
        self._redrawing = False
        self._steps: tuple[Step, ...] = ()
        self._pages: dict[int, tuple[QScrollArea, list[Field]]] = {}
        self._list = column(spacing=0, margins=(8, 6, 8, 6))
        self._stack = QStackedWidget()
        self.back_button = button("Back", lambda: self._turn_to(self.position - 1))
        self.next_button = button("Next", self._confirm, "primary")
        buttons = row(None, self.back_button, self.next_button, margins=(18, 8, 16, 8))
        self.setLayout(column(self._list, frame("rule"), self._stack, frame("rule"), buttons, spacing=0))

    def show_state(self, state: State, position: int | None = None) -> None:
        self._state = state
        steps = steps_of(state.spec.kind)
        # A box that is hidden in mid-typing hands in its text, which was not meant for this spec.
        self._redrawing = True
        try:
            if steps != self._steps:
                self._list_steps(steps)
            for step_button in self.step_buttons:
                step_button.refresh(state)
            self.go_to(self.position if position is None else position)
        finally:
            self._redrawing = False

    def go_to(self, position: int) -> None:
        self.position = position = min(max(position, 0), len(self._steps) - 1)
        if position not in self._pages:
            self._pages[position] = self._build(self._steps[position])
        page, fields = self._pages[position]
        for field in fields:
            field.refresh(self._state)
        self._stack.setCurrentWidget(page)
        for number, step_button in enumerate(self.step_buttons):
            step_button.setChecked(number == position)
        self.back_button.setEnabled(position > 0)
        self.next_button.setEnabled(position < len(self._steps) - 1)

    def go_past_question(self) -> None:
        self.go_to(past_question(self._state.spec.kind))

    def _confirm(self) -> None:
        if not self.next_button.hasFocus():
            self.commit()
        if proposed := self._steps[self.position].proposed(self._state):
            self._change("change of what a row is", proposed)
        self._turn_to(self.position + 1)

    def _turn_to(self, position: int) -> None:
        """These buttons have the focus only from the keyboard, whose user then wants the first question."""
        by_keyboard = any(each.hasFocus() for each in (self.back_button, self.next_button, *self.step_buttons))
        self.go_to(position)
        if by_keyboard and (first := next(stops_in(self._pages[self.position][0]), None)):
            first.setFocus(Qt.FocusReason.TabFocusReason)

    def commit(self) -> None:
        """Take in whatever is being typed."""
        if (typing := self.focusWidget()) is not None:
            typing.clearFocus()

    def _list_steps(self, steps: tuple[Step, ...]) -> None:
        self._steps = steps
        for page, _ in self._pages.values():
            self._stack.removeWidget(page)
            discard(page)
        self._pages = {}
        clear(self._list)
        self.step_buttons = [_StepButton(number, step) for number, step in enumerate(steps, 1)]
        for position, step_button in enumerate(self.step_buttons):
            step_button.clicked.connect(lambda _=False, position=position: self._turn_to(position))
            self._list.addWidget(step_button)

    def _build(self, step: Step) -> tuple[QScrollArea, list[Field]]:
        fields = step.build()
        for field in fields:
            field.changed.connect(self._change)
            field.triggered.connect(self.triggered)
        page = scrolling(column(*fields, None, spacing=16, margins=(18, 14, 16, 8)))
        self._stack.addWidget(page)
        return page, fields

    def _change(self, label: str, changes: Mapping[str, Any]) -> None:
        if self._redrawing:
            return
        spec = self._state.spec
        changed = changed_spec(spec, changes)
        if changed != spec:
            self.edited.emit(label, changed)
        self.go_to(past_question(changed.kind) if set(changes) == {"kind"} else self.position)
