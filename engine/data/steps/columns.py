"""Steps that alter one variable: its name, label, type, missing codes and levels."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from engine.data.dataset import UNKNOWN, Column, Kind
from engine.data.steps.base import ColumnStep, Name, StepTable, absent_levels, quoted, recoded
from engine.data.steps.cells import DATE_SPELLING, holding, values_of
from engine.messages import UserError
from engine.report.formats import listed

KIND_NAMES = {Kind.NUMBER: "numbers", Kind.CATEGORY: "categories", Kind.DATE: "dates"}


class RenameColumn(ColumnStep):
    step: Literal["rename_column"] = "rename_column"
    name: Name

    @property
    def sentence(self) -> str:
        return f'Rename "{self.column}" to "{self.name}"'

    @property
    def creates(self) -> tuple[str, ...]:
        return (self.name,)

    def alter(self, column: Column) -> Column:
        return replace(column, name=self.name)

    def apply(self, table: StepTable) -> StepTable:
        table.require_free(self.name)
        return super().apply(table)


class LabelColumn(ColumnStep):
    step: Literal["label_column"] = "label_column"
    label: str

    @property
    def sentence(self) -> str:
        return f'Label "{self.column}" as "{self.label}"' if self.label else f'Clear the label of "{self.column}"'

    def alter(self, column: Column) -> Column:
        return replace(column, label=self.label)


class SetType(ColumnStep):
    """No cell is lost: text that does not fit the new type becomes a stray, and strays become levels."""

    step: Literal["set_type"] = "set_type"
    kind: Kind

    @property
    def sentence(self) -> str:
        return f'Treat "{self.column}" as {KIND_NAMES[self.kind]}'

    def alter(self, column: Column) -> Column:
        if column.kind is self.kind:
            return column
        text = as_text(column)
        if self.kind is Kind.CATEGORY:
            return text
        codes = column.codes if self.kind is Kind.NUMBER else {}
        spelt = values_of(text.levels, self.kind)
        lookup = np.array([*map(codes.get, text.levels, spelt), np.nan])
        if text.levels and np.isnan(lookup).all():
            raise UserError(
                "wrong_type",
                f'"{column.name}" holds no {KIND_NAMES[self.kind]}, only values such as "{text.levels[0]}".'
                + f" {DATE_SPELLING}" * (self.kind is Kind.DATE),
            )
        values = lookup[text.values]
        strays = {row: text.text(row) for row in np.flatnonzero(np.isnan(values) & ~text.missing).tolist()}
        return replace(column, kind=self.kind, values=values, levels=(), strays=strays)


def as_text(column: Column) -> Column:
    category = column.as_labels()
    if not column.strays:
        return category
    levels = dict.fromkeys((*category.levels, *sorted(column.strays.values())))
    codes = {level: code for code, level in enumerate(levels)}
    values = category.values.copy()
    values[list(column.strays)] = [codes[text] for text in column.strays.values()]
    return replace(category, values=values, levels=tuple(levels), strays={})


class DeclareMissing(ColumnStep):
    """`values` are levels, stray texts, or numbers and dates written as text."""

    level_fields = ("values",)

    step: Literal["declare_missing"] = "declare_missing"
    values: tuple[str, ...] = Field(min_length=1)

    @property
    def sentence(self) -> str:
        return f'Treat {quoted(self.values)} in "{self.column}" as missing'

    def alter(self, column: Column) -> Column:
        if column.kind is Kind.CATEGORY:
            dropped = set(self.values)
            return recoded(column, column.levels, (level for level in column.levels if level not in dropped))
        found = holding(column, self.values)
        strays = {row: text for row, text in column.strays.items() if not found[row]}
        return replace(column, values=np.where(found, UNKNOWN, column.values), strays=strays)

    def remark(self, column: Column) -> str:
        return "" if holding(column, self.values).any() else f'No cell of "{column.name}" matches.'


class FillEmpty(ColumnStep):
    """For a tally sheet, where nothing is written if there was nothing to count."""

    step: Literal["fill_empty"] = "fill_empty"

    @property
    def sentence(self) -> str:
        return f'Count empty cells in "{self.column}" as 0'

    def alter(self, column: Column) -> Column:
        if column.kind is not Kind.NUMBER:
            raise UserError("wrong_type", f'"{column.name}" does not hold numbers. Change its type first.')
        return replace(column, values=np.where(column.empty, 0.0, column.values))


class RenameLevels(ColumnStep):
    """All of `names` take effect at once. Levels that end up with the same name are merged."""

    level_fields = ("names",)

    step: Literal["rename_levels"] = "rename_levels"
    names: dict[str, Name] = Field(min_length=1)

    @property
    def sentence(self) -> str:
        sources: dict[str, list[str]] = {}
        for old, new in self.names.items():
            sources.setdefault(new, []).append(old)
        changes = [
            f'{quoted(olds)} {"becomes" if len(olds) == 1 else "become"} "{new}"' for new, olds in sources.items()
        ]
        return f'In "{self.column}", {listed(changes, 3)}'

    def alter(self, column: Column) -> Column:
        names = [self.names.get(level, level) for level in _levels(column)]
        labels = {code: self.names.get(label, label) for code, label in column.code_labels.items()}
        return replace(recoded(column, names, dict.fromkeys(names)), code_labels=labels)

    def remark(self, column: Column) -> str:
        return absent_levels(column, self.names)


class OrderLevels(ColumnStep):
    """Levels that are not listed come last."""

    level_fields = ("levels",)

    step: Literal["order_levels"] = "order_levels"
    levels: tuple[str, ...] = Field(min_length=1)

    @property
    def sentence(self) -> str:
        return f'Order "{self.column}" as {quoted(self.levels)}'

    def alter(self, column: Column) -> Column:
        known = set(_levels(column))
        first = (level for level in self.levels if level in known)
        return recoded(column, column.levels, dict.fromkeys((*first, *column.levels)))

    def remark(self, column: Column) -> str:
        return absent_levels(column, self.levels)


def _levels(column: Column) -> tuple[str, ...]:
    if column.kind is not Kind.CATEGORY:
        raise UserError(
            "wrong_type",
            f'"{column.name}" holds {KIND_NAMES[column.kind]}, so it has no levels. Change its type first.',
        )
    return column.levels
