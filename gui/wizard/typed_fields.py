"""Fields into which numbers are typed freely, so that a value out of range gets a message and is never clipped."""

import math
import re
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError
from PySide6.QtCore import QEvent
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit

from engine.data.dataset import number_text
from engine.data.numbers import lone_number, why_no_number
from engine.modelling.spec import Spec
from gui.widgets import when_typed
from gui.wizard.form import Field, State

_HISTORY_KEYS = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)


def typed_number(text: str) -> float:
    """A number or a percentage. Raises ValueError with a message for the analyst."""
    plain, percent, rest = text.partition("%")
    if rest.strip() or math.isnan(number := lone_number(plain)):
        raise ValueError(why_no_number(text if rest.strip() else plain))
    return number / 100 if percent else number


def typed_share(text: str) -> float:
    """In a box that shows "80%", a bare 90 can only be a percentage too."""
    number = typed_number(text)
    return number / 100 if "%" not in text and number > 1 and number.is_integer() else number


class TypedBox(QLineEdit):
    def __init__(self, name: str, hint: str, use: Callable[[str], object]) -> None:
        super().__init__(placeholderText=hint)
        self.setAccessibleName(name)
        self._spec: Spec | None = None
        when_typed(self, use)

    def show_text(self, text: str, spec: Spec) -> None:
        """Half-typed text outlasts a redraw, but never passes to another spec, as after Undo."""
        if spec is not self._spec or not self.isModified():
            self.setText(text)
        self._spec = spec

    def event(self, event: QEvent) -> bool:
        """With nothing half typed, Undo and Redo are the project's: a text box would swallow them."""
        idle = event.type() == QEvent.Type.ShortcutOverride and not self.isModified()
        if idle and isinstance(event, QKeyEvent) and any(map(event.matches, _HISTORY_KEYS)):
            return False
        return super().event(event)


class TypedField(Field):
    """One number or, with `several`, a list of them. The spec's `problems` say which are in range.

    A `share` is shown as a percentage. A key that may be None is that when the box is left empty.
    """

    def __init__(
        self, key: str, question: str, help: str = "", several: bool = False, share: bool = False, hint: str = ""
    ) -> None:
        super().__init__(key, question, help)
        self._several, self._share = several, share
        self.box = TypedBox(question, hint, self._take)
        self.body.addWidget(self.box)

    def written(self, value: Any) -> str:
        return f"{100 * value:.10g}%" if self._share else number_text(value)

    def read(self, text: str) -> object:
        """Raises ValueError with a message for the analyst."""
        return typed_share(text) if self._share else typed_number(text)

    def show_state(self, state: State) -> None:
        values = state[self.key] if self._several else [state[self.key]] * (state[self.key] is not None)
        self.box.show_text(", ".join(map(self.written, values)), state.spec)

    def _take(self, text: str) -> None:
        try:
            is_unset = not text.strip() and type(self.state.spec).model_fields[self.key].default is None
            value = None if is_unset else tuple(map(self.read, _entries(text))) if self._several else self.read(text)
            self.state.spec.changed({self.key: value})
        except ValidationError as error:
            first = error.errors()[0]
            self.complain("Type a whole number." if first["type"] == "int_from_float" else f"{first['msg']}.")
        except ValueError as error:
            self.complain(str(error))
        else:
            self.change(value)


def _entries(text: str) -> list[str]:
    """A comma parts entries, unless spaces or semicolons already do, or it may belong to a number."""
    entries = [entry.strip(",") for entry in re.split(r"[;\s]+", text.strip()) if entry.strip(",")]
    return entries[0].split(",") if len(entries) == 1 and not re.fullmatch(r"\d+(,000)+|0,\d+", entries[0]) else entries
