"""The list of steps: a few with numbers, and the optional ones behind "More"."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QWidget

from gui.labels import ElidedLabel, IconLabel, Label
from gui.layouts import Grow, clear, column, row
from gui.widgets import Button
from gui.wizard.form import State, WizardStep

_MORE = "More"


class StepButton(Button):
    """An optional step has no `number`."""

    def __init__(self, title: str, number: int | None = None, indent: int = 0) -> None:
        super().__init__()
        self.setAccessibleName(f"Step {number}: {title}" if number else f"Optional: {title}")
        self.setProperty("role", "step")
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.summary = ElidedLabel(role="note", align=Qt.AlignmentFlag.AlignRight)
        self.flag = IconLabel("ph.warning-circle-fill", "caution", 15)
        lead: QWidget = Label(str(number or ""), "note", wrap=False)
        if title == _MORE:
            lead = IconLabel("ph.plus-bold", "muted", 10)
        lead.setFixedWidth(10 + indent)
        parts = (lead, Label(title, wrap=False), self.flag, Grow(self.summary))
        self.setLayout(row(*parts, spacing=7, margins=(10, 0, 10, 0)))

    def sizeHint(self) -> QSize:
        return QSize(200, 25)

    def show_summary(self, summary: str, is_flagged: bool) -> None:
        self.summary.setText(summary)
        self.setAccessibleDescription(summary)
        self.flag.setVisible(is_flagged)


class WizardStepList(QWidget):
    """The optional steps are listed only while one of them is open."""

    chosen = Signal(int)  # a step's position

    def __init__(self) -> None:
        super().__init__()
        self._steps: tuple[WizardStep, ...] = ()
        self.buttons: list[StepButton] = []
        self.more: StepButton | None = None
        self._list = column(spacing=0, margins=(8, 6, 8, 6))
        self.setLayout(self._list)

    def list_steps(self, steps: tuple[WizardStep, ...]) -> None:
        clear(self._list)
        self._steps, self.buttons, self.more = steps, [], None
        for position, step in enumerate(steps):
            if step.optional and self.more is None:
                self.more = self._add(StepButton(_MORE), position)
            listed = StepButton(step.title, indent=12) if step.optional else StepButton(step.title, position + 1)
            self.buttons.append(self._add(listed, position))

    def _add(self, step_button: StepButton, position: int) -> StepButton:
        step_button.clicked.connect(lambda: self.chosen.emit(position))
        self._list.addWidget(step_button)
        return step_button

    def show_state(self, state: State, position: int) -> None:
        is_open, in_use, flagged = self._steps[position].optional, [], False
        for at, (step, step_button) in enumerate(zip(self._steps, self.buttons, strict=True)):
            has_notices = any(state.notices(key) for key in step.advised)
            step_button.show_summary(step.summary(state), has_notices)
            step_button.setChecked(at == position)
            step_button.setVisible(is_open or not step.optional)
            flagged |= step.optional and has_notices
            in_use += [step.summary(state)] * (step.optional and bool(step.in_use(state)))
        if self.more:
            self.more.setChecked(False)
            self.more.show_summary("" if is_open else "; ".join(in_use) or "Optional", flagged and not is_open)
