"""Fields for plain values."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QRadioButton, QVBoxLayout, QWidget

from engine.messages import Notice
from gui.labels import ElidedLabel, Label, literal
from gui.layouts import boxed, clear, column, row
from gui.widgets import Fold, QuietSpinner, ValueCombo
from gui.wizard.form import Field, State

_INDENT = (24, 0, 0, 2)  # lines up with the text of a check box


class ChoiceField(Field):
    """One of a few values, each with a label and perhaps a line of help."""

    def __init__(self, key: str, question: str, help: str, options: Mapping[Any, tuple[str, str]]) -> None:
        super().__init__(key, question, help)
        self.buttons = {value: QRadioButton(literal(label)) for value, (label, _) in options.items()}
        group = QButtonGroup(self)
        for value, (_, meaning) in options.items():
            group.addButton(self.buttons[value])
            self.buttons[value].setAccessibleDescription(f"{question} {meaning}".strip())
            self.buttons[value].clicked.connect(lambda _=False, value=value: self.change(value))
            self.body.addLayout(_explained(self.buttons[value], meaning))

    def show_state(self, state: State) -> None:
        self.buttons[state[self.key]].setChecked(True)


class SwitchField(Field):
    """A check box that sets its key to `off`, or to what `on` gives."""

    def __init__(
        self, key: str, label: str, help: str = "", on: Callable[[State], object] = lambda _: True, off: object = False
    ) -> None:
        super().__init__(key)
        self._off = off
        self.box = QCheckBox(literal(label))
        self.box.clicked.connect(lambda checked: self.change(on(self.state) if checked else off))
        self.body.addLayout(_explained(self.box, help))

    def show_state(self, state: State) -> None:
        self.box.setChecked(state[self.key] is not self._off)

    def notices_in(self, state: State) -> tuple[Notice, ...]:
        """A problem is with the value that the switch lets in, whose own field shows it."""
        return state.advice.notices.get(self.key, ())


class ChecksField(Field):
    """At least one of a few values. The key is None while they are the `usual` ones."""

    def __init__(
        self, key: str, question: str, help: str, options: Mapping[str, tuple[str, str]], usual: tuple[str, ...]
    ) -> None:
        super().__init__(key, question, help)
        self._usual = usual
        self.boxes = {value: QCheckBox(literal(label)) for value, (label, _) in options.items()}
        self.lines = {value: boxed(_explained(box, options[value][1])) for value, box in self.boxes.items()}
        for value, box in self.boxes.items():
            box.clicked.connect(self._collect)
            self.body.addWidget(self.lines[value])

    def show_state(self, state: State) -> None:
        for value, box in self.boxes.items():
            box.setChecked(value in (state[self.key] or self._usual))

    def _collect(self) -> None:
        chosen = tuple(value for value, box in self.boxes.items() if box.isChecked())
        if chosen:
            self.change(None if chosen == self._usual else chosen)
        else:
            self.show_state(self.state)


class ListField(Field):
    """One of many values, from a list that drops down. `options` gives the label of each."""

    def __init__(
        self, key: str, question: str, help: str, options: Callable[[State], Mapping[Any, str]] = lambda _: {}
    ) -> None:
        super().__init__(key, question, help)
        self._options = options
        self.list = ValueCombo(question, self.choose)
        self.body.addWidget(self.list)

    def show_state(self, state: State) -> None:
        self.list.offer_values(self._options(state), state[self.key])

    def offer_levels(self, levels: Iterable[str], chosen: object) -> None:
        self.list.offer_values({level: level for level in levels}, chosen)

    def choose(self, value: Any) -> None:
        self.change(value)


class ListsField(Field):
    """A list beside each of some columns. `what` is what one of the lists sets, such as "Form"."""

    def __init__(self, key: str, question: str, help: str, what: str, width: int) -> None:
        super().__init__(key, question, help)
        self.only_when(self.columns)
        self.lists: dict[str, ValueCombo] = {}
        self._what, self._width = what, width
        self._titles: list[tuple[str, str]] = []

    def columns(self, state: State) -> list[str]:
        raise NotImplementedError

    def options(self, name: str) -> Mapping[Any, str]:
        """By the column's entry in the spec's mapping. None stands for no entry, which otherwise shows as the first."""
        raise NotImplementedError

    def entries(self, state: State) -> Mapping[str, Any]:
        entries: Mapping[str, Any] = state[self.key]
        return entries

    def set_entries(self, entries: Mapping[str, Any]) -> None:
        self.change(entries)

    def show_state(self, state: State) -> None:
        titles = [(name, state.title(name)) for name in self.columns(state)]
        if titles != self._titles:
            self._titles = titles
            clear(self.body)
            self.lists = {name: self._add_line(name, title) for name, title in titles}
        for name, choices in self.lists.items():
            options, chosen = self.options(name), self.entries(state).get(name)
            choices.offer_values(options, next(iter(options)) if chosen is None else chosen)

    def _add_line(self, name: str, title: str) -> ValueCombo:
        choices = ValueCombo(f"{self._what} of {title}", partial(self._choose, name))
        choices.setFixedWidth(self._width)
        self.body.addLayout(row(ElidedLabel(title), choices))
        return choices

    def _choose(self, name: str, entry: object) -> None:
        others = {other: each for other, each in self.entries(self.state).items() if other != name}
        self.set_entries(others if entry is None else {**others, name: entry})


class SeedField(Field):
    def __init__(self, help: str = "The same seed repeats anything random exactly.") -> None:
        super().__init__("seed", "Random seed", help)
        self.box = QuietSpinner()
        self.box.setAccessibleName(self.question)
        self.box.setRange(0, 2**32 - 1)
        self.box.valueChanged.connect(lambda value: self.change(int(value)))
        self.body.addWidget(self.box)

    def show_state(self, state: State) -> None:
        with QSignalBlocker(self.box):
            self.box.setValue(state[self.key])


class SentencesField(Field):
    """The answers so far, put into words."""

    def __init__(self, question: str, sentences: Callable[[State], list[str]]) -> None:
        super().__init__("review", question)
        self._sentences = sentences
        self.text = Label()
        self.body.addWidget(self.text)

    def show_state(self, state: State) -> None:
        self.text.setText(" ".join(self._sentences(state)))


class MoreOptions(Field):
    """Expert choices, folded away. It opens by itself when one of them is in use, or when `in_use` says so."""

    def __init__(self, *fields: Field, in_use: Callable[[State], object] | None = None) -> None:
        super().__init__("more")
        self._fields = fields
        self._in_use = in_use or (lambda state: any(one.is_in_use(state) and one.applies(state) for one in fields))
        self._was_in_use = False
        self.fold = Fold("More options", boxed(column(*fields, spacing=16)))
        self.body.addWidget(self.fold)
        for field in fields:
            field.changed.connect(self.changed)
            field.triggered.connect(self.triggered)

    def show_state(self, state: State) -> None:
        in_use = bool(self._in_use(state))
        if in_use and not self._was_in_use:
            self.fold.toggle.setChecked(True)
        self._was_in_use = in_use
        for field in self._fields:
            field.refresh(state)


def _explained(control: QWidget, help: str) -> QVBoxLayout:
    return column(control, *([column(Label(help, "note"), margins=_INDENT)] if help else []), spacing=0)
