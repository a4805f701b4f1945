"""What every preparation step has in common, and the table that steps pass along."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict

from engine.arrays import Integers
from engine.data.dataset import Column, Dataset
from engine.messages import UserError
from engine.report.formats import listed


def _named(text: str) -> str:
    if not text.strip():
        raise ValueError("A name cannot be empty")
    return text


Name = Annotated[str, AfterValidator(_named)]


@dataclass(frozen=True, eq=False)
class StepTable:
    """A Dataset part of the way through its steps.

    Reshaping makes several rows from one line of the file; `occasions` then tells them apart.
    `remark` is what the last step has to say about a result that is usable but may be a surprise.
    """

    data: Dataset
    occasions: Column | None = None
    remark: str = ""

    def occasion(self, row: int) -> str:
        return self.occasions.text(row) if self.occasions else ""

    def take(self, rows: Integers) -> "StepTable":
        return StepTable(self.data.take(rows), self.occasions.take(rows) if self.occasions else None)

    def with_column(self, name: str, column: Column, remark: str = "") -> "StepTable":
        """Put `column` in the place of the one called `name`, or at the end if there is none."""
        columns = tuple(column if other.name == name else other for other in self.data.columns)
        data = replace(self.data, columns=columns if name in self.data else (*columns, column))
        return StepTable(data, self.occasions, remark)

    def column(self, name: str) -> Column:
        if name not in self.data:
            raise UserError("unknown_column", f'There is no column called "{name}".')
        return self.data[name]

    def require_free(self, name: str) -> None:
        if name in self.data:
            raise UserError("name_taken", f'There is already a column called "{name}". Choose another name.')


class StepPart(BaseModel):
    """A step, or a piece of one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    # Fields that name existing columns, and fields that name levels of `column`. Both follow a renaming.
    column_fields: ClassVar[tuple[str, ...]] = ()
    level_fields: ClassVar[tuple[str, ...]] = ()


class Step(StepPart, ABC):
    step: str

    @property
    @abstractmethod
    def sentence(self) -> str:
        """What the list of steps and the Undo menu call this step."""

    @abstractmethod
    def apply(self, table: StepTable) -> StepTable:
        """Raises UserError if the step does not apply to this table."""

    @property
    def creates(self) -> tuple[str, ...]:
        """The column names that this step brings into being."""
        return ()

    @property
    def draws_on(self) -> tuple[str, ...]:
        """The columns whose values decide what this step makes or keeps."""
        return ()

    def relocated(self, locate: Callable[[int], int | str]) -> Self:
        """This step for another export of the file. `locate` gives a line's new number or, in doubt, what it held."""
        return self


class ColumnStep(Step):
    """A step that alters one column."""

    column_fields = ("column",)

    column: str

    @abstractmethod
    def alter(self, column: Column) -> Column: ...

    def remark(self, column: Column) -> str:
        return ""

    def apply(self, table: StepTable) -> StepTable:
        column = table.column(self.column)
        return table.with_column(self.column, self.alter(column), self.remark(column))


def recoded(column: Column, new_names: Iterable[str | None], levels: Iterable[str]) -> Column:
    """A category whose levels have become `new_names` (None for missing), listed in the order of `levels`."""
    codes: dict[str | None, int] = {level: code for code, level in enumerate(levels)}
    # The last entry is the one that -1, a missing value, looks up.
    lookup = np.array([*(codes.get(name, -1) for name in new_names), -1], np.int32)
    return replace(column, values=lookup[column.values], levels=tuple(map(str, codes)))


def quoted(texts: Iterable[str]) -> str:
    return listed([f'"{text}"' for text in texts], 4)


def absent_levels(column: Column, levels: Iterable[str]) -> str:
    """A remark about those of `levels` that the column lacks; empty if it has them all."""
    known = set(column.levels)
    absent = [level for level in levels if level not in known]
    return f'"{column.name}" does not hold {quoted(absent)}.' if absent else ""
