"""Fields that describe true distributions."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from engine.analyses.simulation.spec import MOST_TRUTHS
from engine.analyses.simulation.truth import TrueDistribution, Truth
from engine.messages import Notice
from engine.modelling.menu import MODELS
from engine.modelling.spec import Spec
from gui.labels import ElidedLabel, Label
from gui.layouts import Flow, Grow, column, discard, frame, row
from gui.notices import NoticeList
from gui.widgets import button
from gui.wizard.form import Field, State
from gui.wizard.typed_fields import TypedBox, typed_number, typed_share

_PARTS = {"mean": ("Mean", ""), "variance": ("Variance", "= mean"), "zero_share": ("Always zero", "0%")}
_STARTERS = {
    "poisson": Truth(mean=5),
    "nb": Truth(mean=5, variance=13.3),
    "zip": Truth(mean=5, zero_share=0.2),
    "zinb": Truth(mean=5, variance=17.5, zero_share=0.2),
}


class DistributionEditor(QWidget):
    """A mean, a variance and a share of always-zeros. The last two may be left empty."""

    edited = Signal(object)  # the keys to set
    unreadable = Signal(str)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.boxes = {
            key: TypedBox(f"{name}: {title.lower()}", hint, partial(self._read, key))
            for key, (title, hint) in _PARTS.items()
        }
        parts = (column(Label(_PARTS[key][0], "note", wrap=False), box, spacing=1) for key, box in self.boxes.items())
        self.setLayout(row(*parts, spacing=6))

    def show_distribution(self, shown: TrueDistribution, spec: Spec) -> None:
        texts = {
            "mean": f"{shown.mean:.6g}",
            "variance": f"{shown.count_variance:.6g}" if shown.alpha or shown.variance is not None else "",
            "zero_share": f"{100 * shown.zero_share:.6g}%" if shown.zero_share else "",
        }
        for key, box in self.boxes.items():
            box.show_text(texts[key], spec)

    def _read(self, key: str, text: str) -> None:
        read = typed_share if key == "zero_share" else typed_number
        try:
            value = read(text) if text.strip() or key == "mean" else None
        except ValueError as error:
            self.unreadable.emit(str(error))
        else:
            self.edited.emit({"variance": value, "alpha": 0} if key == "variance" else {key: value or 0})


class DistributionField(Field):
    def __init__(self, key: str, question: str, help: str) -> None:
        super().__init__(key, question, help)
        self.editor = DistributionEditor(question)
        self.editor.edited.connect(lambda changes: self.change(self.state[key].changed(**changes)))
        self.editor.unreadable.connect(self.complain)
        self.body.addWidget(self.editor)

    def show_state(self, state: State) -> None:
        self.editor.show_distribution(state[self.key], state.spec)


class TruthCard(QWidget):
    """One truth, with what is wrong with it right below."""

    def __init__(self, number: int, replace: Callable[[Truth | None], None]) -> None:
        super().__init__()
        self._number, self._truth = number, _STARTERS["poisson"]
        self._title = ElidedLabel(role="strong")
        self.remove_button = button("Remove", lambda: replace(None), "link")
        self.remove_button.setAccessibleName(f"Remove truth {number}")
        self.first = DistributionEditor(f"Truth {number}")
        self.second = DistributionEditor(f"Truth {number}, second group")
        self.differs = QCheckBox("The second group has its own")
        self.notices = NoticeList()
        self.first.edited.connect(lambda changes: replace(self._truth.changed(**changes)))
        self.second.edited.connect(lambda changes: replace(self._with_second(changes)))
        self.differs.clicked.connect(
            lambda on: replace(self._with_second({}) if on else self._truth.changed(second=None))
        )
        for editor in (self.first, self.second):
            editor.unreadable.connect(self._complain)
        heading = row(Grow(self._title), self.remove_button)
        inside = column(heading, self.first, self.differs, self.second, self.notices, spacing=5, margins=(10, 4, 10, 8))
        self.setLayout(column(frame("card", inside)))

    def show_truth(self, truth: Truth, spec: Spec, removable: bool) -> None:
        self._truth, problem = truth, truth.problem()
        self._title.setText(f"{self._number}. {'Check this one' if problem else MODELS[truth.model].label}")
        self.remove_button.setEnabled(removable)
        self.first.show_distribution(truth, spec)
        self.differs.setChecked(truth.second is not None)
        self.second.setVisible(truth.second is not None)
        self.second.show_distribution(truth.second or truth, spec)
        self._complain(problem)

    def _with_second(self, changes: dict[str, object]) -> Truth:
        second = (self._truth.second or self._truth).model_dump(exclude={"second"})
        return self._truth.changed(second=second | changes)

    def _complain(self, text: str) -> None:
        self.notices.show_notices([Notice("bad_truths", text, "problem")] if text else [])


class TruthsField(Field):
    def __init__(self, question: str, help: str) -> None:
        super().__init__("truths", question, help)
        self.cards: list[TruthCard] = []
        self._cards = column(spacing=6)
        adders = [
            button(f"+ {MODELS[key].short}", partial(self._add, truth), "small") for key, truth in _STARTERS.items()
        ]
        self._adders = Flow(adders, spacing=4)
        self.body.addLayout(self._cards)
        self.body.addWidget(self._adders)

    def show_state(self, state: State) -> None:
        truths = state["truths"][:MOST_TRUTHS]
        while len(self.cards) > len(truths):
            discard(self.cards.pop())
        while len(self.cards) < len(truths):
            self.cards.append(TruthCard(len(self.cards) + 1, partial(self._replace, len(self.cards))))
            self._cards.addWidget(self.cards[-1])
        for card, truth in zip(self.cards, truths, strict=True):
            card.show_truth(truth, state.spec, removable=len(truths) > 1)
        self._adders.setEnabled(len(truths) < MOST_TRUTHS)

    def notices_in(self, state: State) -> tuple[Notice, ...]:
        return () if any(card.notices.notices for card in self.cards) else super().notices_in(state)

    def _add(self, truth: Truth) -> None:
        self.change((*self.state["truths"], truth))

    def _replace(self, position: int, truth: Truth | None) -> None:
        truths = self.state["truths"]
        self.change((*truths[:position], *([truth] if truth else []), *truths[position + 1 :]))
