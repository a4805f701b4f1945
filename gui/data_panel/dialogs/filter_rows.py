"""The dialog that keeps or leaves out rows by conditions."""

from PySide6.QtWidgets import QWidget

from engine.data.dataset import Dataset, Kind
from engine.data.steps.rows import COMPARISONS, TEST_NAMES, WITHOUT_VALUE
from engine.report.formats import counted
from gui.data_panel.dialogs.base import StepContext, StepDialog, StepForm
from gui.data_panel.fields import MOST_LEVELS_LISTED, Choice, Lines, described
from gui.labels import Label
from gui.layouts import Grow, column, row, scrolling
from gui.widgets import text_box


class ConditionRow(QWidget):
    def __init__(self, data: Dataset, name: str) -> None:
        super().__init__()
        self._data = data
        self.column = Choice("Variable", described(data.columns))
        self.column.choose(name)
        self.test, self.value = Choice("Condition"), Choice("Value")
        self.setLayout(row(Grow(self.column, 3), Grow(self.test, 2), Grow(self.value, 3), spacing=6))
        self._offer()
        self.column.currentTextChanged.connect(self._offer)
        self.test.currentTextChanged.connect(self._enable_value)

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

    def _enable_value(self) -> None:
        self.value.setEnabled(self.test.key() not in WITHOUT_VALUE)


class FilterDialog(StepDialog):
    def __init__(self, context: StepContext) -> None:
        help_text = 'An empty cell meets no condition but "is missing". Reports count who is left out.'
        super().__init__(context, "Who is analysed?" if context.spec else "Filter rows", help_text, "Filter")
        self.action = Choice("Keep or leave out", [("keep", "Keep"), ("drop", "Leave out")])
        self.match = Choice("All or any", [("all", "all"), ("any", "any")])
        self.conditions = Lines(lambda: ConditionRow(context.data, context.column), "condition")
        self.conditions.append(ConditionRow(context.data, context.column))
        self.name = text_box("Name of those who remain", prompt="Such as Per protocol")
        meet, conditions = Label("rows that meet", wrap=False), Label("of these conditions:", wrap=False)
        sentence = row(self.action, meet, self.match, conditions, None)
        naming = row(Label("Call those who remain", wrap=False), self.name)
        self.lay_out(column(sentence, scrolling(column(self.conditions, None)), naming), 620, 380)

    def forms(self) -> list[StepForm]:
        choices = {"match": self.match.key(), "action": self.action.key(), "name": self.name.text().strip()}
        return [{"step": "filter_rows", "conditions": [line.form() for line in self.conditions.lines], **choices}]

    def describe(self, result: Dataset) -> str:
        return f"{len(result):,} of {counted(len(self.data), 'row')} will remain."
