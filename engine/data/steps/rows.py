"""Steps that choose rows, or concern a single row."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from engine.arrays import Flags
from engine.data.dataset import UNKNOWN, Kind
from engine.data.steps.base import Step, StepPart, StepTable, absent_levels
from engine.data.steps.cells import holding, required_value, versus
from engine.messages import UserError

Test = Literal["is", "is_not", "below", "at_most", "at_least", "above", "missing", "present"]
TEST_NAMES: dict[Test, str] = {
    "is": "is",
    "is_not": "is not",
    "below": "is below",
    "at_most": "is at most",
    "at_least": "is at least",
    "above": "is above",
    "missing": "is missing",
    "present": "is not missing",
}
COMPARISONS = {"below": np.less, "at_most": np.less_equal, "at_least": np.greater_equal, "above": np.greater}
WITHOUT_VALUE = ("missing", "present")


class Condition(StepPart):
    """A missing cell passes no test but "missing"."""

    column_fields = ("column",)
    level_fields = ("value",)

    column: str
    test: Test
    value: str = ""

    @model_validator(mode="after")
    def _has_value(self) -> Self:
        if not self.value and self.test not in WITHOUT_VALUE:
            raise ValueError(f'Give a value to compare "{self.column}" with')
        return self

    @property
    def phrase(self) -> str:
        value = "" if self.test in WITHOUT_VALUE else f" {self.value}"
        return f'"{self.column}" {TEST_NAMES[self.test]}{value}'

    @property
    def in_print(self) -> str:
        """As a manuscript puts it: in the past, and with no quotes."""
        value = "" if self.test in WITHOUT_VALUE else f" {self.value}"
        return f"{self.column} was{TEST_NAMES[self.test].removeprefix('is')}{value}"

    def holds(self, table: StepTable) -> Flags:
        column = table.data.usable(table.column(self.column).name)
        if self.test in WITHOUT_VALUE:
            return column.missing == (self.test == "missing")
        if self.test in COMPARISONS:
            if column.kind is Kind.CATEGORY:
                raise UserError("wrong_type", f'"{column.name}" holds categories, which cannot be compared by size.')
            return COMPARISONS[self.test](versus(column, required_value(self.value, column.kind)), 0)
        if column.kind is Kind.CATEGORY:
            found = holding(column, [self.value])
        else:
            found = versus(column, required_value(self.value, column.kind)) == 0
        return found if self.test == "is" else ~found & ~column.missing

    def remark(self, table: StepTable) -> str:
        column = table.column(self.column)
        names_level = column.kind is Kind.CATEGORY and self.test not in WITHOUT_VALUE
        return absent_levels(column, [self.value]) if names_level else ""


class FilterRows(Step):
    column_fields = ("conditions",)
    row_effect = "excludes"

    step: Literal["filter_rows"] = "filter_rows"
    conditions: tuple[Condition, ...] = Field(min_length=1)
    match: Literal["all", "any"] = "all"
    action: Literal["keep", "drop"] = "keep"
    name: str = ""  # of those who remain, such as "Per protocol"

    @property
    def rule(self) -> str:
        return (" and " if self.match == "all" else " or ").join(condition.phrase for condition in self.conditions)

    @property
    def rule_in_print(self) -> str:
        return (" and " if self.match == "all" else " or ").join(condition.in_print for condition in self.conditions)

    @property
    def sentence(self) -> str:
        name = f" ({self.name})" if self.name else ""
        return f"{'Keep' if self.action == 'keep' else 'Leave out'} rows where {self.rule}{name}"

    def kept(self, table: StepTable) -> Flags:
        combine = np.logical_and if self.match == "all" else np.logical_or
        return combine.reduce([condition.holds(table) for condition in self.conditions]) == (self.action == "keep")

    def apply(self, table: StepTable) -> StepTable:
        kept = self.kept(table)
        remark = " ".join(filter(None, (condition.remark(table) for condition in self.conditions)))
        return replace(table.keeping(kept), remark=remark)


class DropHidden(Step):
    """The rows that were hidden or filtered out in the sheet."""

    row_effect = "excludes"

    step: Literal["drop_hidden"] = "drop_hidden"

    @property
    def sentence(self) -> str:
        return "Leave out the rows that were hidden in the sheet"

    def kept(self, table: StepTable) -> Flags:
        return ~np.isin(table.data.lines, table.data.hidden_lines)

    def apply(self, table: StepTable) -> StepTable:
        return table.keeping(self.kept(table))


class RowStep(Step):
    """A step about the row that came from `line` of the file, which no sorting or filtering alters.

    `occasion` says which of the line's rows is meant after reshaping, and `origin` which file if it was appended.
    `lost` describes the row if it could not be recognised for certain in a newer export; `line` is then its place in
    the older one.
    """

    line: int
    occasion: str = ""
    origin: str = ""
    lost: str = ""

    @property
    def place(self) -> str:
        occasion = f" ({self.occasion})" if self.occasion else ""
        return f"{'former row' if self.lost else 'row'} {self.line}{occasion}" + (
            f" of {self.origin}" if self.origin else ""
        )

    def relocated(self, origin: str, locate: Callable[[int], int | str]) -> Self:
        if origin != self.origin:
            return self
        found = self.lost or locate(self.line)
        return self.model_copy(update={"lost" if isinstance(found, str) else "line": found})

    def find(self, table: StepTable) -> int:
        if self.lost:
            raise UserError(
                "row_not_found",
                f"That row ({self.lost}) has changed, has gone, or cannot be told from others in the new file. "
                "Remove this step, and make it again if it is still needed.",
            )
        rows = [
            int(row)
            for row in np.flatnonzero(table.data.lines == self.line)
            if (table.occasion(int(row)), table.origin(int(row))) == (self.occasion, self.origin)
        ]
        if len(rows) != 1:
            raise UserError("row_not_found", "That row is not in the table that the earlier steps leave.")
        return rows[0]


class ExcludeRow(RowStep):
    row_effect = "excludes"

    step: Literal["exclude_row"] = "exclude_row"

    @property
    def sentence(self) -> str:
        return f"Exclude {self.place}"

    def kept(self, table: StepTable) -> Flags:
        return np.arange(len(table.data)) != self.find(table)

    def apply(self, table: StepTable) -> StepTable:
        return table.keeping(self.kept(table))


class CorrectCell(RowStep):
    """It applies only while the cell holds `old`. An empty `value` makes the cell missing."""

    column_fields = ("column",)
    level_fields = ("old", "value")
    only_alters = True

    step: Literal["correct_cell"] = "correct_cell"
    column: str
    old: str
    value: str

    @property
    def sentence(self) -> str:
        old, new = (f'"{text}"' if text else "missing" for text in (self.old, self.value))
        return f'Correct "{self.column}" in {self.place} from {old} to {new}'

    def apply(self, table: StepTable) -> StepTable:
        row, column = self.find(table), table.column(self.column)
        if column.text(row) != self.old:
            now = f'holds "{column.text(row)}"' if column.text(row) else "is empty"
            raise UserError("cell_changed", f"That cell now {now}. Correct it again if it is still wrong.")
        values, levels = column.values.copy(), column.levels
        if column.kind is not Kind.CATEGORY:
            values[row] = required_value(self.value, column.kind) if self.value else UNKNOWN
        elif self.value:
            levels = levels if self.value in levels else (*levels, self.value)
            values[row] = levels.index(self.value)
        else:
            values[row] = -1
        strays = {other: text for other, text in column.strays.items() if other != row}
        remark = f'"{self.value}" is a new level. Check its spelling.' if levels != column.levels else ""
        return table.with_column(self.column, replace(column, values=values, levels=levels, strays=strays), remark)
