"""The questions and notices beside the preview."""

from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from engine.data.reading.options import ReadOptions
from engine.data.reading.reading import ImportQuestion, Reading
from engine.messages import Action, AddStep, ChangeSpec, Notice, ShowRows
from gui.labels import Label
from gui.layouts import column
from gui.notices import NoticeList

_MOST_CARDS = 12


def card(notice: Notice, outcomes: dict[str, ReadOptions], *shows: Action) -> Notice:
    """With a button for each of the `outcomes`, whose changes are the whole of those options for reading."""
    changes = (ChangeSpec(label, options.model_dump()) for label, options in outcomes.items())
    return replace(notice, actions=(*changes, *shows), topic="")


def cards_for(reading: Reading, suspicions: Iterable[Notice]) -> tuple[list[Notice], list[Notice]]:
    """Those that call for a look, and those that only report."""
    offers = {question.text for question in reading.questions if question.optional}
    levels = {notice.in_full: notice for notice in reading.notices}
    cards = [
        *(_question_card(question, reading, levels.get(question.text)) for question in reading.questions),
        *(_suspicion_card(notice, reading.options) for notice in suspicions),
        *(notice for notice in reading.notices if notice.in_full not in offers),
    ]
    urgent = [notice for notice in cards if notice.level == "caution"]
    return urgent, [notice for notice in cards if notice.level != "caution"]


def _question_card(question: ImportQuestion, reading: Reading, notice: Notice | None) -> Notice:
    others = (answer for answer in question.answers if answer != question.chosen)
    outcomes = {answer.label: question.apply(answer, reading.options) for answer in others}
    if question.chosen:
        notice = Notice(question.code, f"{question.text} You answered: {question.chosen.label}.", "good")
        return card(notice, {f"Change to: {label}": options for label, options in outcomes.items()})
    notice = notice or Notice(question.code, question.text, "good" if question.optional else "caution")
    if question.optional:
        return card(notice, outcomes)
    if question.code == "stray_text":
        first = min(reading.dataset[question.column].strays)
        return card(notice, outcomes, ShowRows("Show", (first,), question.column))
    return card(notice, outcomes, ShowRows("Show column", (0,), question.column))


def _suspicion_card(notice: Notice, options: ReadOptions) -> Notice:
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

    def __init__(self, heading: str) -> None:
        super().__init__()
        self.list, self._rest = NoticeList(), Label(role="note")
        self.setLayout(column(Label(heading, "heading"), column(self.list, self._rest, spacing=6)))
        self.hide()

    def show_cards(self, cards: list[Notice]) -> None:
        self.list.show_notices(cards[:_MOST_CARDS])
        self._rest.setText(f"And {len(cards) - _MOST_CARDS:,} more.")
        self._rest.setVisible(len(cards) > _MOST_CARDS)
        self.setVisible(bool(cards))
