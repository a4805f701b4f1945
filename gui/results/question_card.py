"""An open question, in the answer's place."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from engine.advice.question import HeldError
from gui.labels import IconLabel, Label
from gui.layouts import Flow, Grow, clear, column, frame, row
from gui.notices import action_buttons

_WIDEST = 640


class QuestionCard(QWidget):
    """No reply is the default, and none says what it would give."""

    triggered = Signal(object)  # the Action

    def __init__(self) -> None:
        super().__init__()
        self.held: HeldError | None = None
        self._body = column(spacing=10, margins=(24, 20, 24, 20))
        card = frame("card", self._body)
        card.setMaximumWidth(_WIDEST)
        self.setLayout(column(row(Grow(card, 100), None), None, margins=24))
        self.hide()

    def show_question(self, held: HeldError | None) -> None:
        self.held = held
        clear(self._body)
        self.setVisible(held is not None)
        if held is None:
            return
        question, more = held.questions[0], len(held.questions) > 1
        lead = Label("Before the answer, a question" + ". Others may follow." * more, "note")
        self._body.addLayout(row(IconLabel("ph.question-fill", "accent", 18), Grow(lead), spacing=6))
        for label in (Label(question.ask, "answer"), Label(question.evidence)):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self._body.addWidget(label)
        replies = action_buttons(held.notice.actions[: len(question.replies)], self.triggered.emit, "")
        for reply in replies:
            reply.setAccessibleDescription(question.ask)
        self._body.addSpacing(2)
        self._body.addWidget(Flow([*replies, *action_buttons(question.aids, self.triggered.emit, "link")], spacing=8))
        self._body.addWidget(Label("Your reply is saved with this analysis. Edit > Undo takes it back.", "note"))
