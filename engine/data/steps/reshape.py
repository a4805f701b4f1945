"""From one row a person, with a column for each visit, to one row a visit."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from engine.data.dataset import Column, Kind
from engine.data.limits import check_shape
from engine.data.steps.base import Name, Step, StepPart, StepTable, quoted, recoded
from engine.messages import UserError

_WIDE_NAMES = (
    r"(?P<time>(?:[tvwm]|visit|wave|week|month)\d+|baseline|pre|post)[_. -]+(?P<measure>.+)",
    r"(?P<measure>.+?)[_. -]+(?P<time>(?:visit|wave|week|month|day|year)[_. -]\d+|\d+[_. -][a-z]+|[^_. -]+)",
    r"(?P<measure>\D+)(?P<time>\d.*)",
)
_LINK = r"(?:[-–—]|at|in|after|by|of|on|bei|nach|à|au|après|en|a|al|los|tras|na|op)"
_OCCASION = r"(?:visit|wave|time|period|days?|weeks?|months?|years?|monaten?|wochen?|mois|mes|meses)"
# The words that differ between visits, each marked by an underscore, with those that lead up to them.
_WHEN = re.compile(rf"(?: {_LINK})*(?:(?: _)+ {_OCCASION}|(?: {_OCCASION})?(?: _)+)(?: [-–—])?(?= |$)", re.IGNORECASE)


class WideMeasure(StepPart):
    """One thing that was measured: its column at each time, or None where it was not.

    Unless a `label` is given, it has what the labels of those columns share.
    """

    column_fields = ("columns",)

    name: Name
    columns: tuple[str | None, ...]
    label: str | None = None


class ReshapeLong(Step):
    """Other columns are repeated. `subject`, if given, names a new column that numbers the wide rows."""

    column_fields = ("measures",)
    row_effect = "regroups"

    step: Literal["reshape_long"] = "reshape_long"
    time: Name
    times: tuple[Name, ...]
    measures: tuple[WideMeasure, ...]
    subject: Name | None = None

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        if len(self.times) < 2 or not self.measures or not all(any(each.columns) for each in self.measures):
            raise ValueError("Choose columns for at least two times, and at least one for each measure")
        if any(len(measure.columns) != len(self.times) for measure in self.measures):
            raise ValueError("Each measure needs one entry for each time")
        for names, what in ((self.times, "time"), (self.creates, "new column"), (self.draws_on, "chosen column")):
            if len(set(names)) < len(names):
                raise ValueError(f"Each {what} must be different from the others")
        return self

    @property
    def sentence(self) -> str:
        measures = quoted(measure.name for measure in self.measures)
        return f'Reshape to one row for each "{self.time}" ({len(self.times)} of them), making {measures}'

    @property
    def creates(self) -> tuple[str, ...]:
        return (*filter(None, [self.subject]), self.time, *(measure.name for measure in self.measures))

    def apply(self, table: StepTable) -> StepTable:
        data, width = table.data, len(self.times)
        gathered = {name: data.usable(table.column(name).name) for name in self.draws_on}
        others = replace(data, columns=tuple(column for column in data.columns if column.name not in gathered))
        for name in self.creates:
            StepTable(others).require_free(name)
        check_shape("The long table", len(data) * width, len(others.columns) + len(self.creates))
        wide_rows = np.repeat(np.arange(len(data)), width)
        long = replace(table, data=others).take(wide_rows)
        time = Column(self.time, Kind.CATEGORY, np.tile(np.arange(width, dtype=np.int32), len(data)), self.times)
        subject = [Column(self.subject, Kind.NUMBER, wide_rows + 1.0)] if self.subject else []
        measures = [
            _interleaved(measure, [None if name is None else gathered[name] for name in measure.columns])
            for measure in self.measures
        ]
        columns = (*subject, *long.data.columns, time, *measures)
        return replace(long, data=replace(long.data, columns=columns), occasions=_occasions(long.occasions, time))


def measure_and_time(name: str) -> tuple[str, str]:
    """A guess from a wide column's name: "drinks_3m" is "drinks" at "3m"."""
    for pattern in _WIDE_NAMES:
        if found := re.fullmatch(pattern, name, re.IGNORECASE):
            return found["measure"], found["time"]
    return "value", name


def _occasions(earlier: Column | None, time: Column) -> Column:
    if earlier is None:
        return time
    levels = tuple(f"{first}, {second}" for first in earlier.levels for second in time.levels)
    return replace(time, values=np.maximum(earlier.values, 0) * len(time.levels) + time.values, levels=levels)


def _interleaved(measure: WideMeasure, columns: Sequence[Column | None]) -> Column:
    given = [column for column in columns if column is not None]
    # A visit that nobody has reached yet is an empty column, whose type means nothing.
    filled = [column for column in given if not column.missing.all()] or given[:1]
    kind = filled[0].kind
    if odd := next((column for column in filled if column.kind is not kind), None):
        raise UserError(
            "wrong_type", f'"{filled[0].name}" and "{odd.name}" are of different types. Give them the same type first.'
        )
    levels = tuple(dict.fromkeys(level for column in filled for level in column.levels))
    is_category = kind is Kind.CATEGORY
    values = np.full((len(given[0].values), len(columns)), -1 if is_category else np.nan, filled[0].values.dtype)
    for position, column in enumerate(columns):
        if column is not None and column in filled:
            values[:, position] = (recoded(column, column.levels, levels) if is_category else column).values
    label = _shared_label([column.label for column in given]) if measure.label is None else measure.label
    labels = [pair for column in filled for pair in column.code_labels.items()]
    return Column(
        measure.name,
        kind,
        values.ravel(),
        levels,
        label,
        # The labels are kept only if no code means different things at different times.
        code_labels=dict(labels) if len(dict(labels)) == len(set(labels)) else {},
        unit=filled[0].unit if len({column.unit for column in filled}) == 1 else "",
        unsaved_lines=tuple(sorted({line for column in given for line in column.unsaved_lines})),
    )


def _shared_label(labels: Sequence[str]) -> str:
    """From "Drinks at baseline" and "Drinks at 3 months", "Drinks": the words in every label, less those about when."""
    distinct = list(dict.fromkeys(filter(None, labels)))
    if len(distinct) < 2:
        # A label on one visit alone may well name that visit.
        return distinct[0] if distinct and all(labels) else ""
    worded = [re.sub(r"[,:()]", " ", label).split() for label in distinct]
    shared = set.intersection(*({word.casefold() for word in words} for words in worded))
    label = _WHEN.sub("", "".join(f" {word}" if word.casefold() in shared else " _" for word in worded[0])).strip()
    return label[:1].upper() + label[1:]
