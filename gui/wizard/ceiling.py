"""The most that the count could be: a column, or a number."""

from pydantic import ValidationError

from gui.layouts import Grow, row
from gui.wizard.column_fields import column_entries
from gui.wizard.column_list import ColumnPicker, Entry
from gui.wizard.form import Field, State
from gui.wizard.typed_fields import TypedBox, typed_number

_NONE = "No maximum"


def has_ceiling(state: State) -> bool:
    return state.get("out_of") is not None


def is_in_question(state: State) -> bool:
    """Beside the count, the field waits until the data or the analyst call for it."""
    return has_ceiling(state) or bool(state.advice.notices.get("out_of"))


def ceiling_title(state: State) -> str:
    most = state["out_of"]
    return f'"{state.title(most)}"' if isinstance(most, str) else f"{most:,}"


class CeilingField(Field):
    def __init__(self) -> None:
        super().__init__("out_of", "Is the count out of a maximum?", "Such as days out of 30, or the size of a litter.")
        rivals = ("outcome", "group", "weights", "subject")
        self.picker = ColumnPicker(
            "The column with the maximum", lambda: [Entry(None, _NONE), *column_entries(self.state, "exposure", rivals)]
        )
        self.box = TypedBox("The maximum as a number", "a number", self._read)
        self.box.setFixedWidth(90)
        self.picker.picked.connect(lambda entry: self._set(entry.name))
        self.body.addLayout(row(Grow(self.picker), "or", self.box, spacing=6))

    def show_state(self, state: State) -> None:
        most = state["out_of"]
        name = most if isinstance(most, str) else None
        self.picker.show_choice(name, state.title(name) if name else "The same for all" if most else _NONE)
        self.box.show_text(str(most) if isinstance(most, int) else "", state.spec)

    def _read(self, text: str) -> None:
        try:
            most = self.state.spec.changed({"out_of": typed_number(text) if text.strip() else None})
        except ValidationError:
            self.complain("Type a whole number, 1 or more.")
        except ValueError as error:
            self.complain(str(error))
        else:
            self._set(dict(most)["out_of"])

    def _set(self, most: int | str | None) -> None:
        """Other models suit a count with a maximum, which has no time at risk."""
        also: dict[str, object] = {} if most is None else {"exposure": None}
        if (most is not None) != has_ceiling(self.state):
            also["models"] = None
        self.changed.emit("change of the maximum", {"out_of": most, **also})
