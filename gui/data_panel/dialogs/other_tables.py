"""The dialogs that count events in another table, join its columns, or append its rows."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLayout, QSizePolicy, QWidget

from engine.advice.tables import suggested_key
from engine.data.dataset import Dataset, Kind, unused_name
from engine.data.steps.base import Step
from engine.data.steps.other_tables import Append
from engine.messages import IncompleteError, Notice, UserError
from engine.report.formats import counted
from gui.data_panel.dialogs.base import StepContext, StepDialog, StepForm
from gui.data_panel.dialogs.filter_rows import ConditionRow
from gui.data_panel.dialogs.table_chooser import TableChooser
from gui.data_panel.fields import Checklist, Choice, Lines, connect_edits, described
from gui.labels import Label
from gui.layouts import Grow, boxed, clear, column, row, scrolling
from gui.widgets import text_box


class OtherTableDialog(StepDialog):
    """Its questions are built afresh for each table that is chosen."""

    usual_height = 640

    def __init__(self, context: StepContext, title: str, help_text: str, verb: str) -> None:
        super().__init__(context, title, help_text, verb)
        self.project = context.project
        self.chooser = TableChooser(context.project, context.bridge)
        self.chooser.changed.connect(self._ask_afresh)
        self.finished.connect(self.chooser.stop)
        self._questions = column()
        body = column(self.chooser, Grow(scrolling(self._questions)), spacing=14)
        self.lay_out(body, 820, self.usual_height, preview=True)

    def questions(self, other: Dataset) -> QLayout:
        raise NotImplementedError

    def answers(self) -> StepForm:
        raise NotImplementedError

    def forms(self) -> list[StepForm]:
        if self.chooser.source is None:
            for notice in self.chooser.notices:
                raise UserError(notice.code, notice.in_full)
            raise IncompleteError("Choose the file that holds the other table.")
        ((name, sheet),) = self.tables
        return [{**self.answers(), "data": name, "sheet": sheet}]

    def cautions(self) -> list[Notice]:
        return self.chooser.notices

    def _ask_afresh(self) -> None:
        clear(self._questions)
        self.tables = {}
        if source := self.chooser.source:
            self.tables = {self.project.key_for(source): source}
            page = boxed(self.questions(source.dataset))
            connect_edits(page, self.edited)
            self._questions.addWidget(page)
        self.edited()


class KeyLine(QWidget):
    def __init__(self, here: Dataset, there: Dataset, guess: tuple[str, str] | None = None) -> None:
        super().__init__()
        self.here = Choice("Key here", described(here.columns))
        self.there = Choice("Key there", described(there.columns))
        if guess:
            self.here.choose(guess[0])
            self.there.choose(guess[1])
        self.setLayout(row(Grow(self.here), "here with", Grow(self.there), "there", spacing=6))


class KeyedDialog(OtherTableDialog):
    def key_questions(self, other: Dataset) -> QLayout:
        self.keys = Lines(lambda: KeyLine(self.data, other), "column to match")
        self.keys.append(KeyLine(self.data, other, suggested_key(self.data, other)))
        return column(Label("Match", "strong"), self.keys, spacing=6)

    @property
    def on(self) -> dict[str, str]:
        return {line.here.key(): line.there.key() for line in self.keys.lines}

    def previewed(self, step: Step, result: Dataset) -> Sequence[str]:
        return (*step.draws_on, *(c.name for c in result.columns[len(self.data.columns) :][:30]))

    def describe(self, result: Dataset) -> str:
        return f"All {counted(len(result), 'row')} here will stay."


class JoinDialog(KeyedDialog):
    def __init__(self, context: StepContext) -> None:
        help_text = "Bring in columns from a table with one row for each person, such as the baseline form."
        super().__init__(context, "Join columns", help_text, "Join")

    def questions(self, other: Dataset) -> QLayout:
        keys = self.key_questions(other)
        self.columns = Checklist("Columns to bring", described(other.columns))
        self.columns.tick([c.name for c in other.columns if c.name not in self.data and c.name not in self.on.values()])
        self.columns.list.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        bring = column(Label("Bring", "strong"), Grow(self.columns), spacing=6)
        return row(Grow(column(keys, None), 3), Grow(bring, 2), spacing=18)

    def answers(self) -> StepForm:
        if not (columns := self.columns.ticked()):
            raise IncompleteError("Tick the columns to bring.")
        return {"step": "join", "on": self.on, "columns": columns}


class CountEventsDialog(KeyedDialog):
    def __init__(self, context: StepContext) -> None:
        help_text = "Count each person's rows in a list of events. Someone who is not in the list gets 0, and stays."
        super().__init__(context, "Count events", help_text, "Count")

    def questions(self, other: Dataset) -> QLayout:
        self.name = text_box("Name", prompt=unused_name("events", self.data))
        kind = min(other.columns, key=lambda c: len(c.levels) or len(other) + 1).name
        self.conditions = Lines(lambda: ConditionRow(other, kind), "condition", fewest=0)
        self.between = QCheckBox("Only when")
        self.date = Choice("Date of the event", _times(other))
        self.start, self.stop = Choice("From", _times(self.data)), Choice("To", _times(self.data))
        self.stop.setCurrentIndex(min(1, self.stop.count() - 1))
        self.between.setEnabled(bool(self.date.count()) and self.start.count() > 1)
        for choice in (self.date, self.start, self.stop):
            choice.setEnabled(False)
            self.between.toggled.connect(choice.setEnabled)
        dates = row(
            self.between, Grow(self.date), "is from", Grow(self.start), "to", Grow(self.stop), "inclusive", spacing=6
        )
        which = column(Label("Which events", "strong"), dates, self.conditions, spacing=6)
        naming = column(Label("Call the count", "strong"), self.name, None, spacing=6)
        return column(row(Grow(self.key_questions(other), 3), Grow(naming), spacing=18), which, None, spacing=10)

    def answers(self) -> StepForm:
        between = {"date": self.date.key(), "start": self.start.key(), "stop": self.stop.key()}
        return {
            "step": "count_events",
            "on": self.on,
            "name": self.name.text().strip() or self.name.placeholderText(),
            "where": [condition.form() for condition in self.conditions.lines],
            "between": between if self.between.isChecked() else None,
        }


def _times(data: Dataset) -> list[tuple[str, str]]:
    """Dates, and then numbers, such as the day of the study."""
    return described(c for kind in (Kind.DATE, Kind.NUMBER) for c in data.columns if c.kind is kind)


class AppendDialog(OtherTableDialog):
    usual_height = 520

    def __init__(self, context: StepContext) -> None:
        help_text = "Add the rows of a table with the same columns, such as another site's or another year's."
        super().__init__(context, "Append rows", help_text, "Append")

    def questions(self, other: Dataset) -> QLayout:
        assert self.project.source and self.chooser.source
        earlier = [step.origin for step in self.project.steps if isinstance(step, Append) and step.origin in self.data]
        here, there = (sheet or Path(name).stem for name, sheet in (self.project.source.key, self.chooser.source.key))
        self.origin = text_box("Column for the origin", earlier[-1] if earlier else unused_name("origin", self.data))
        self.here = text_box("Origin of the rows here", here)
        self.there = text_box("Origin of the new rows", unused_name(there, [here]))
        form = QFormLayout(horizontalSpacing=12, verticalSpacing=8)
        form.setContentsMargins(0, 0, 0, 0)
        for box in (self.origin, self.here, self.there):
            form.addRow(box.accessibleName(), box)
        form.setRowVisible(self.here, not earlier)
        return form

    def answers(self) -> StepForm:
        boxes = {"origin": self.origin, "here": self.here, "there": self.there}
        return {"step": "append", **{key: box.text().strip() for key, box in boxes.items()}}

    def previewed(self, step: Step, result: Dataset) -> Sequence[str]:
        return (*step.creates, *(c.name for c in result.columns[:30]))
