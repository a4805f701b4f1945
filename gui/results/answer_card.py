"""The answer at a glance. It has one height whatever it says, so that the tabs below it never move."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QPushButton

from engine.report.card import Card
from engine.report.formats import counted
from gui import theme
from gui.labels import tooltip
from gui.layouts import Grow, clear, column, row
from gui.notices import action_buttons
from gui.results.clamped_label import ClampedLabel
from gui.results.estimates import EstimatesView
from gui.widgets import button

HEIGHT, SIDE = 178, 24
_TOP, _FOOT, _WIDEST_SPACING = 12, 32, 9


class AnswerCard(QFrame):
    triggered = Signal(object)  # an Action

    def __init__(self) -> None:
        super().__init__()
        self.card = Card("")
        self.setProperty("role", "answer_card")
        self.setFixedHeight(HEIGHT)
        self.sentence, self.estimates = ClampedLabel("answer"), EstimatesView()
        self.figures, self.remark, self.method = ClampedLabel(), ClampedLabel(), ClampedLabel("note")
        self.caution = ClampedLabel("warning")
        self.full_button = button("In full", role="link")
        self.full_button.setAccessibleName("The answer in full")
        # A problem has a button of its own, since a style sheet does not follow a change of role.
        self.counts = {"caution": button("", role="caution"), "problem": button("", role="trouble")}
        for level, icon in (("caution", "ph.warning-fill"), ("problem", "ph.warning-circle-fill")):
            self.counts[level].setIcon(theme.icon(icon, level))
            self.counts[level].setIconSize(QSize(15, 15))
            self.counts[level].setCursor(Qt.CursorShape.PointingHandCursor)
        self._actions = row(spacing=4)
        foot = row(self._actions, Grow(self.method), self.full_button, *self.counts.values())
        self._lines = column(self.sentence, self.estimates, self.figures, self.remark, self.caution)
        self.setLayout(column(self._lines, None, foot, spacing=0, margins=(SIDE, _TOP, SIDE, 6)))
        self.show_card(self.card)

    @property
    def cautions_button(self) -> QPushButton:
        return self.counts[self.card.cautions[0].level if self.card.cautions else "caution"]

    def show_card(self, card: Card) -> None:
        if card.actions != self.card.actions:
            clear(self._actions)
            for link in action_buttons(card.actions, self.triggered.emit, "link"):
                self._actions.addWidget(link)
        self.card = card
        self.estimates.show_estimates(card.estimates)
        for label, text in (
            (self.sentence, card.sentence),
            (self.figures, card.figures),
            (self.remark, card.remark),
            (self.method, card.method),
            (self.caution, card.cautions[0].in_full if card.cautions else ""),
        ):
            label.setText(text)
        for count in self.counts.values():
            count.setVisible(bool(card.cautions) and count is self.cautions_button)
        self.cautions_button.setText(_count_of_cautions(card))
        self.cautions_button.setToolTip(tooltip("\n\n".join(notice.in_full for notice in card.cautions)))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        """Lines are dealt out in order of importance, and what is left over spaces them."""
        room = HEIGHT - _TOP - _FOOT - self.estimates.height() * bool(self.card.estimates)
        given = dict.fromkeys([self.sentence, self.figures, self.remark, self.caution], 0)
        claims = (
            (self.sentence, 2),
            (self.figures, 1),
            (self.remark, 1),
            (self.caution, 1),
            (self.remark, 6),
            (self.figures, 3),
        )
        for label, most in claims:
            needed = len(label.lines(self.width() - 2 * SIDE)) if label.text() else 0
            more = min(min(needed, most) - given[label], room // label.height_of(1))
            given[label] += more
            room -= label.height_of(more)
        for label, lines in given.items():
            label.setFixedHeight(label.height_of(lines))
            label.setVisible(lines > 0)
        self.method.setFixedHeight(self.method.height_of(1))
        parts = sum(map(bool, [*given.values(), self.card.estimates]))
        self._lines.setSpacing(min(room // max(parts, 1), _WIDEST_SPACING))


def _count_of_cautions(card: Card) -> str:
    levels = [notice.level for notice in card.cautions]
    return ", ".join(counted(levels.count(level), level) for level in dict.fromkeys(levels))
