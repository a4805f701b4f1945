"""The preparation steps in order, each with what it has to say and a button that removes it."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame, QWidget

from engine.data.steps.base import Step
from engine.data.steps.registry import passed_over
from engine.messages import Notice
from engine.project import Project
from gui.data_panel.fields import icon_button
from gui.labels import Label
from gui.layouts import AtTop, Grow, column, discard, frame, row, scrolling


class StepRow(QFrame):
    removed = Signal(object)

    def __init__(self, step: Step, outcome: Notice | None) -> None:
        super().__init__()
        self.step, self.outcome = step, outcome
        self.number = Label(role="muted", wrap=False)
        self.number.setMinimumWidth(14)
        self.remove = icon_button("ph.x", "Remove this step")
        self.remove.setAccessibleDescription(step.sentence)
        self.remove.setFixedSize(22, 20)
        self.remove.setStyleSheet("QToolButton { padding: 3px; }")
        self.remove.clicked.connect(self._announce)
        self.own = Label("Not shared", "note")
        self.own.hide()
        text = column(self.own, Label(step.sentence), spacing=2)
        if outcome:
            self.setProperty("role", {"problem": "trouble", "caution": "caution"}.get(outcome.level, ""))
            text.addWidget(Label("Not applied. " * passed_over(outcome) + outcome.in_full, "note"))
        self.setLayout(row(AtTop(self.number), Grow(text), AtTop(self.remove), spacing=6, margins=(7, 5, 2, 5)))

    def _announce(self) -> None:
        self.removed.emit(self.step)


class StepList(QWidget):
    removed = Signal(object)  # the Step

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[StepRow] = []
        self._empty = Label(
            "Each change to the data is listed here, and can be removed. Your file itself is never changed.", "note"
        )
        self._empty.setContentsMargins(7, 5, 7, 5)
        self._layout = column(spacing=2)
        self._area = scrolling(column(self._empty, self._layout, None, spacing=0, margins=4))
        self._settling = QTimer(self, singleShot=True, interval=30)
        self._settling.timeout.connect(self._reveal)
        # On a busy machine, the list may grow only after the timer has run out.
        self._area.verticalScrollBar().rangeChanged.connect(lambda: self._settling.start())
        self._newest: StepRow | None = None
        card = frame("card", column(self._area, margins=1))
        self.setLayout(column(Label("Steps", "strong"), card, spacing=6))

    def show_steps(self, project: Project) -> None:
        """Rows that are unchanged are kept, so that a long list costs nothing to add to."""
        spare = {(id(each.step), each.outcome and each.outcome.in_full): each for each in self.rows}
        unused = set(self.rows)
        self.rows = []
        for position, (step, outcome) in enumerate(zip(project.steps, project.outcomes, strict=True)):
            shown = spare.pop((id(step), outcome and outcome.in_full), None)
            if shown is None:
                shown = self._newest = StepRow(step, outcome)
                shown.removed.connect(self.removed)
                self._settling.start()
            unused.discard(shown)
            shown.number.setText(str(position + 1))
            shown.own.setVisible(project.shared is not None and position >= project.shared)
            self._layout.insertWidget(position, shown)
            self.rows.append(shown)
        for each in unused:
            self._layout.removeWidget(each)
            discard(each)
        self._empty.setVisible(not self.rows)

    def _reveal(self) -> None:
        if self._newest is not None and self._newest in self.rows:
            self._area.ensureWidgetVisible(self._newest, 0, 4)
