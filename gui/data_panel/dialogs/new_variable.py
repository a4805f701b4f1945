"""The kinds of new variable on offer, and the dialog that asks about any of them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from PySide6.QtWidgets import QFormLayout, QWidget

from engine.data.dataset import Kind, unused_name
from engine.data.steps.cells import required_value
from engine.data.steps.rows import TEST_NAMES
from gui.data_panel.dialogs.base import StepContext, StepDialog, StepForm, answered
from gui.data_panel.fields import Checklist, Choice, described
from gui.widgets import text_box

# Given its label, a field builds its control, and returns it with a way to read it.
Control = tuple[QWidget, Callable[[], Any]]
Field = Callable[[str, StepContext], Control]


def _column(kind: Kind = Kind.NUMBER, chosen: bool = True) -> Field:
    def build(label: str, context: StepContext) -> Control:
        options = described(each for each in context.data.columns if each.kind is kind)
        choice = Choice(label, options)
        choice.setCurrentIndex(-1)
        choice.choose(context.column if chosen else None)
        prompt = f'Choose a variable for "{label}".' if options else f"No variable holds {kind}s. Set a type first."
        return choice, lambda: answered(choice.key(), prompt) and choice.key()

    return build


def _columns(label: str, context: StepContext) -> Control:
    checklist = Checklist(label, described(each for each in context.data.columns if each.kind is Kind.NUMBER))
    return checklist, checklist.ticked


def _one_of(*options: tuple[Any, str], or_number: bool = False) -> Field:
    def build(label: str, context: StepContext) -> Control:
        choice = Choice(label)
        choice.set_options(options, typed=or_number)
        return choice, lambda: choice.key() if choice.key() in dict(options) else _read_number(choice.key())

    return build


def _read_number(text: str) -> float:
    return required_value(answered(text, "Give a number."), Kind.NUMBER)


def _number(label: str, context: StepContext) -> Control:
    box = text_box(label, "1")
    return box, lambda: _read_number(box.text())


def _date(label: str, context: StepContext) -> Control:
    box = text_box(label, prompt="Such as 2024-03-31")
    return box, lambda: answered(box.text(), "Give a date.")


def _numbers(label: str, context: StepContext) -> Control:
    box = text_box(label, prompt="Such as 1, 5, 10")
    # A comma with no space after it may be a decimal mark, so it is refused rather than guessed at.
    return box, lambda: [_read_number(text) for text in re.split(r",\s+|,$|[;\s]+", box.text()) if text]


@dataclass(frozen=True)
class Recipe:
    """`fields` gives the label and control for each key of the step. `name` suggests the new variable's name."""

    step: str
    title: str
    help: str
    name: str
    fields: Mapping[str, tuple[str, Field]]


RECIPES = (
    Recipe(
        "sum",
        "Sum of columns",
        "Add up several counts, such as the drinks on each day of a week.",
        "total",
        {
            "columns": ("Add up", _columns),
            "skip_missing": (
                "If some are missing",
                _one_of((False, "The sum is missing"), (True, "Add up the others")),
            ),
        },
    ),
    Recipe(
        "difference",
        "Difference",
        "One variable minus another, such as the change since baseline.",
        "difference",
        {"first": ("Start with", _column()), "second": ("Subtract", _column(chosen=False))},
    ),
    Recipe(
        "ratio",
        "Ratio",
        "One variable divided by another. It is missing where the second is zero.",
        "ratio",
        {"first": ("Divide", _column()), "second": ("By", _column(chosen=False))},
    ),
    Recipe(
        "log_plus_one",
        "Log of (x + 1)",
        "Draws in the long tail of a count that is used as a predictor. Zero stays zero.",
        "log_{column}",
        {"column": ("Variable", _column())},
    ),
    Recipe(
        "rescale",
        "Centre or rescale",
        "Choose from the lists, or type a number: divide age by 10 to get an effect for each ten years.",
        "{column}_rescaled",
        {
            "column": ("Variable", _column()),
            "centre": ("Subtract", _one_of(("mean", "Its mean"), (0, "Nothing"), or_number=True)),
            "unit": ("Then divide by", _one_of((1, "Nothing"), ("sd", "Its standard deviation"), or_number=True)),
        },
    ),
    Recipe(
        "bands",
        "Bands",
        "Group a number into categories. Each value that you give is the lowest of a new band.",
        "{column}_band",
        {"column": ("Variable", _column()), "cuts": ("Bands start at", _numbers)},
    ),
    Recipe(
        "threshold",
        "Yes or no from a threshold",
        "Such as whether there was any event at all.",
        "{column}_yes_no",
        {
            "column": ("Yes if", _column()),
            "test": (
                "Comparison",
                _one_of(*((test, TEST_NAMES[test]) for test in ("at_least", "above", "at_most", "below"))),
            ),
            "value": ("Threshold", _number),
        },
    ),
    Recipe(
        "days_between",
        "Days between two dates",
        "Such as the length of follow-up. It is negative if the second date is the earlier.",
        "days",
        {"first": ("From", _column(Kind.DATE)), "second": ("To", _column(Kind.DATE, chosen=False))},
    ),
    Recipe(
        "date_part",
        "Year, month or weekday",
        "Taken from a date. The month and the weekday are categories, in calendar order.",
        "{part}",
        {
            "column": ("Date", _column(Kind.DATE)),
            "part": ("Take its", _one_of(("year", "Year"), ("month", "Month"), ("weekday", "Weekday"))),
        },
    ),
    Recipe(
        "time_since",
        "Time since a date",
        "Such as the months since a policy began. It is negative before that date.",
        "{unit}_since",
        {
            "column": ("Date", _column(Kind.DATE)),
            "date": ("Since", _date),
            "unit": ("In", _one_of(*((unit, unit.capitalize()) for unit in ("days", "weeks", "months", "years")))),
        },
    ),
)


class NewVariableDialog(StepDialog):
    def __init__(self, context: StepContext, recipe: Recipe) -> None:
        super().__init__(context, recipe.title, recipe.help, "Add variable")
        self._recipe = recipe
        self._readers: dict[str, Callable[[], Any]] = {}
        form = QFormLayout(horizontalSpacing=12, verticalSpacing=8)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for key, (label, build) in recipe.fields.items():
            control, self._readers[key] = build(label, context)
            form.addRow(label, control)
        self.name = text_box("Name")
        form.addRow("Name", self.name)
        self.lay_out(form, 560, 580 if "columns" in recipe.fields else 0, preview=True)

    def forms(self) -> list[StepForm]:
        answers = {key: read() for key, read in self._readers.items()}
        name = unused_name(self._recipe.name.format_map(answers), self.data)
        self.name.setPlaceholderText(name)
        return [{"step": self._recipe.step, "name": self.name.text().strip() or name, **answers}]
