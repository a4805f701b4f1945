"""The questions and notices beside the preview."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.data.reading.options import ReadOptions
from engine.data.reading.reading import ImportQuestion, Reading
from engine.messages import Action, AddStep, ChangeSpec, Notice, ShowRows
from gui.notices import NoticeView
from gui.widgets import Label, clear, column

_MOST_CARDS = 12


@dataclass(frozen=True)
class Card:
    """A notice whose ChangeSpec actions, by label, lead to other options for reading."""

    notice: Notice
    outcomes: dict[str, ReadOptions] = field(default_factory=dict)


def card(notice: Notice, outcomes: dict[str, ReadOptions], *shows: Action) -> Card:
    actions = (*(ChangeSpec(label, {}) for label in outcomes), *shows)
    return Card(replace(notice, actions=actions, topic=""), outcomes)


def cards_for(reading: Reading, suspicions: Iterable[Notice]) -> tuple[list[Card], list[Card]]:
    """Those that call for a look, and those that only report."""
    offers = {question.text for question in reading.questions if question.optional}
    levels = {notice.in_full: notice for notice in reading.notices}
    cards = [
        *(_question_card(question, reading, levels.get(question.text)) for question in reading.questions),
        *(_suspicion_card(notice, reading.options) for notice in suspicions),
        *(Card(notice) for notice in reading.notices if notice.in_full not in offers),
    ]
    urgent = [each for each in cards if each.notice.level == "caution"]
    return urgent, [each for each in cards if each.notice.level != "caution"]


def _question_card(question: ImportQuestion, reading: Reading, notice: Notice | None) -> Card:
    others = [answer for answer in question.answers if answer != question.chosen]
    if question.chosen:
        notice = Notice(question.code, f"{question.text} You answered: {question.chosen.label}.", "good")
        return card(
            notice, {f"Change to: {answer.label}": question.apply(answer, reading.options) for answer in others}
        )
    notice = notice or Notice(question.code, question.text, "good" if question.optional else "caution")
    outcomes = {answer.label: question.apply(answer, reading.options) for answer in others}
    if question.column is None or question.optional:
        return card(notice, outcomes)
    if question.code == "stray_text":
        return card(
            notice, outcomes, ShowRows("Show", (min(reading.dataset[question.column].strays),), question.column)
        )
    return card(notice, outcomes, ShowRows("Show column", (0,), question.column))


def _suspicion_card(notice: Notice, options: ReadOptions) -> Card:
    """There are no steps yet, so a step that declares a code missing becomes a choice about reading."""
    outcomes = {}
    for action in notice.actions:
        if isinstance(action, AddStep):
            name = action.step["column"]
            marks = (*options.for_column(name).missing, *action.step["values"])
            outcomes[action.label] = options.answered(name, missing=marks)
    return card(notice, outcomes, *(action for action in notice.actions if isinstance(action, ShowRows)))


class CardList(QWidget):
    """Cards under a heading. It takes no room when there are none."""

    answered = Signal(object)  # the new ReadOptions
    pointed = Signal(object)  # a ShowRows

    def __init__(self, heading: str) -> None:
        super().__init__()
        self.cards: list[Card] = []
        self._list = column(spacing=6)
        self.setLayout(column(Label(heading, "heading"), self._list))
        self.hide()

    def show_cards(self, cards: list[Card]) -> None:
        self.cards = cards
        clear(self._list)
        for each in cards[:_MOST_CARDS]:
            view = NoticeView(each.notice)
            view.triggered.connect(partial(self._perform, each))
            self._list.addWidget(view)
        if len(cards) > _MOST_CARDS:
            self._list.addWidget(Label(f"And {len(cards) - _MOST_CARDS:,} more.", "note"))
        self.setVisible(bool(cards))

    def _perform(self, pressed: Card, action: Action) -> None:
        if isinstance(action, ShowRows):
            self.pointed.emit(action)
        else:
            self.answered.emit(pressed.outcomes[action.label])
