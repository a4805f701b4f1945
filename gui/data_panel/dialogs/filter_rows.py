"""The dialog that keeps or leaves out rows by conditions."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.data.dataset import Dataset, Kind
from engine.data.steps.rows import COMPARISONS, TEST_NAMES, WITHOUT_VALUE
from engine.report.formats import counted
from gui.data_panel.dialogs.base import StepContext, StepDialog, StepForm
from gui.data_panel.fields import MOST_LEVELS_LISTED, Choice, Lines, described, text_box
from gui.widgets import Label, column, row, scrolling


class ConditionRow(QWidget):
    changed = Signal()

    def __init__(self, data: Dataset, name: str) -> None:
        super().__init__()
        self._data = data
        self.column = Choice("Variable", described(data.columns))
        self.column.choose(name)
        self.test, self.value = Choice("Condition"), Choice("Value")
        layout = row(spacing=6)
        for control, stretch in ((self.column, 3), (self.test, 2), (self.value, 3)):
            layout.addWidget(control, stretch)
        self.setLayout(layout)
        self._offer()
        self.column.currentTextChanged.connect(self._offer)
        for choice in (self.column, self.test, self.value):
            choice.currentTextChanged.connect(self._announce)

    def form(self) -> StepForm:
        return {
            "column": self.column.key(),
            "test": self.test.key(),
            "value": self.value.key() * self.value.isEnabled(),
        }

    def _offer(self) -> None:
        if self.column.key() not in self._data:
            return
        variable = self._data[self.column.key()]
        is_category = variable.kind is Kind.CATEGORY
        self.test.set_options([each for each in TEST_NAMES.items() if not (is_category and each[0] in COMPARISONS)])
        self.value.set_options(
            [(level, level) for level in variable.levels[:MOST_LEVELS_LISTED]], typed=not is_category
        )
        if box := self.value.lineEdit():
            box.setPlaceholderText({Kind.DATE: "Such as 2024-03-31", Kind.NUMBER: "A number"}.get(variable.kind, ""))

    def _announce(self) -> None:
        self.value.setEnabled(self.test.key() not in WITHOUT_VALUE)
        self.changed.emit()


class FilterDialog(StepDialog):
    def __init__(self, context: StepContext) -> None:
        help_text = 'An empty cell meets no condition but "is missing". Reports count who is left out.'
        super().__init__(context, "Who is analysed?" if context.spec else "Filter rows", help_text, "Filter")
        self.action = Choice("Keep or leave out", [("keep", "Keep"), ("drop", "Leave out")])
        self.match = Choice("All or any", [("all", "all"), ("any", "any")])
        self.conditions = Lines(lambda: ConditionRow(context.data, context.column), "condition")
        self.conditions.append(ConditionRow(context.data, context.column))
        self.name = text_box("Name of those who remain", prompt="Such as Per protocol")
        for choice in (self.action, self.match):
            choice.currentTextChanged.connect(self.edited)
        self.conditions.changed.connect(self.edited)
        self.name.textEdited.connect(self.edited)
        words = (
            Label(text, wrap=False) for text in ("rows that meet", "of these conditions:", "Call those who remain")
        )
        sentence = row(self.action, next(words), self.match, next(words), None)
        self.lay_out(column(sentence, scrolling(column(self.conditions, None)), row(next(words), self.name)), 620, 380)

    def forms(self) -> list[StepForm]:
        choices = {"match": self.match.key(), "action": self.action.key(), "name": self.name.text().strip()}
        return [{"step": "filter_rows", "conditions": [line.form() for line in self.conditions.lines], **choices}]

    def describe(self, result: Dataset) -> str:
        return f"{len(result):,} of {counted(len(self.data), 'row')} will remain."
