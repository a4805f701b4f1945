"""The dialog that reshapes from wide to long."""

from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox

from engine.data.dataset import Dataset
from engine.data.identifiers import identifier
from engine.data.steps.base import Step
from engine.data.steps.reshape import measure_and_time
from engine.messages import IncompleteError, UserError
from gui.data_panel.dialogs.base import StepContext, StepDialog, StepForm, answered
from gui.data_panel.dialogs.levels import add_line, editable_grid, lines_of
from gui.data_panel.fields import Checklist, described
from gui.labels import Label
from gui.layouts import Grow, column, row
from gui.widgets import text_box


class ReshapeDialog(StepDialog):
    def __init__(self, context: StepContext) -> None:
        help_text = (
            "Tick the columns that hold the same thing at different times. Each person then gets a row for each time. "
            "Double-click to change what was guessed from the names."
        )
        super().__init__(context, "Reshape wide to long", help_text, "Reshape")
        self.columns = Checklist("Repeated columns", described(context.data.columns))
        self.columns.changed.connect(self._list_ticked)
        self.grid = editable_grid("Measure and time of each column", ["Column", "Measure", "Time"])
        self.grid.itemChanged.connect(self.edited)
        self.time = text_box("Name of the time column", "time")
        self.number_people = QCheckBox('Add a "person" number, for data with no ID')
        self._id = identifier(self.data)
        self.number_people.setChecked(self._id is None and "person" not in self.data)
        choices = row(Grow(self.columns, 2), Grow(self.grid, 3), spacing=12)
        names = row(Label("Call the time column", wrap=False), self.time, None, self.number_people)
        self.lay_out(column(choices, names), 780, 590, preview=True)

    def forms(self) -> list[StepForm]:
        measures: dict[str, dict[str, str]] = {}
        times: dict[str, None] = {}
        for name, *typed in lines_of(self.grid):
            measure, time = (answered(text, "Each column needs a measure and a time.") for text in typed)
            if (other := measures.setdefault(measure, {}).setdefault(time, name)) != name:
                raise UserError("same_cell", f'"{other}" and "{name}" have the same measure and time. Change one.')
            times[time] = None
        if len(times) < 2:
            raise IncompleteError("Tick columns for at least two times.")
        order = sorted(times, key=int) if all(time.isdecimal() for time in times) else list(times)
        return [
            {
                "step": "reshape_long",
                "time": answered(self.time.text(), "Name the time column."),
                "times": order,
                "measures": [{"name": name, "columns": list(map(at.get, order))} for name, at in measures.items()],
                "subject": "person" if self.number_people.isChecked() else None,
            }
        ]

    def previewed(self, step: Step, result: Dataset) -> Sequence[str]:
        return (self._id or self.data.columns[0].name, *step.creates)

    def _list_ticked(self) -> None:
        typed = {name: rest for name, *rest in lines_of(self.grid)}
        self.grid.setRowCount(0)
        for name in self.columns.ticked():
            add_line(self.grid, [name], typed.get(name) or list(measure_and_time(name)))
