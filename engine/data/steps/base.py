"""What every preparation step has in common, and the table that steps pass along."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict

from engine.arrays import Flags, Integers
from engine.data.dataset import Column, Dataset, Kind
from engine.messages import Notice, UserError
from engine.report.formats import listed


def _named(text: str) -> str:
    if not text.strip():
        raise ValueError("A name cannot be empty")
    return text


Name = Annotated[str, AfterValidator(_named)]


# Another sheet or file, by the name that steps know it by, and its sheet.
TableKey = tuple[str, str | None]


def table_title(key: TableKey) -> str:
    return f'"{key[0]}"' + (f' (sheet "{key[1]}")' if key[1] else "")


@dataclass(frozen=True, eq=False)
class StepTable:
    """A Dataset part of the way through its steps, and the `others` that they may draw on.

    Reshaping makes several rows from one line of the file; `occasions` then tells them apart. `origins` has the title
    of the table that an appended row came from. The last step may leave a `note` on what it did, and a `remark` about
    a result that is usable but may be a surprise. Only `quoting`, which adds to them, may quote cells.
    """

    data: Dataset
    occasions: Column | None = None
    origins: Column | None = None
    others: Mapping[TableKey, Dataset] = field(default_factory=dict)
    excluded: int = 0  # rows, by all the steps so far
    note: str = ""
    remark: str = ""
    quoting: str = ""

    def occasion(self, row: int) -> str:
        return self.occasions.text(row) if self.occasions else ""

    def origin(self, row: int) -> str:
        return self.origins.text(row) if self.origins else ""

    @property
    def outcome(self) -> Notice | None:
        """What the last step has to say."""
        if not (text := f"{self.note} {self.remark}".strip()):
            return None
        notice = Notice("step_remark", text, "caution") if self.remark else Notice("step_note", text)
        return replace(notice, quoting=f"{text}\n{self.quoting}") if self.quoting else notice

    def take(self, rows: Integers) -> "StepTable":
        occasions, origins = (column.take(rows) if column else None for column in (self.occasions, self.origins))
        return replace(self, data=self.data.take(rows), occasions=occasions, origins=origins)

    def keeping(self, kept: Flags) -> "StepTable":
        if not kept.any():
            raise UserError("no_rows_left", "That would leave no rows at all.")
        rows = np.flatnonzero(kept)
        return self if kept.all() else replace(self.take(rows), excluded=self.excluded + len(kept) - len(rows))

    def with_column(self, name: str, column: Column, remark: str = "") -> "StepTable":
        """Put `column` in the place of the one called `name`, or at the end if there is none."""
        columns = tuple(column if other.name == name else other for other in self.data.columns)
        data = replace(self.data, columns=columns if name in self.data else (*columns, column))
        return replace(self, data=data, remark=remark)

    def column(self, name: str) -> Column:
        if name not in self.data:
            raise UserError("unknown_column", f'There is no column called "{name}".')
        return self.data[name]

    def require_free(self, name: str) -> None:
        if name in self.data:
            raise UserError("name_taken", f'There is already a column called "{name}". Choose another name.')


class StepPart(BaseModel):
    """A step, or a piece of one."""

    model_config = ConfigDict(
        defer_build=True, frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    # Fields that name existing columns, and fields that name levels of `column`. Both follow a renaming.
    column_fields: ClassVar[tuple[str, ...]] = ()
    level_fields: ClassVar[tuple[str, ...]] = ()


def _columns_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, StepPart):
        yield from _columns_in(tuple(getattr(value, name) for name in value.column_fields))
    elif isinstance(value, tuple | dict):
        for item in value:
            yield from _columns_in(item)


RowEffect = Literal["none", "excludes", "regroups", "adds"]


class Step(StepPart, ABC):
    row_effect: ClassVar[RowEffect] = "none"
    only_alters: ClassVar[bool] = False  # the column that it names, and so makes nothing from it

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
        return () if self.only_alters else tuple(_columns_in(self))

    def kept(self, table: StepTable) -> Flags:
        """Which rows play any part in the result."""
        return np.ones(len(table.data), bool)

    def relocated(self, origin: str, locate: Callable[[int], int | str]) -> Self:
        """This step for another export of a file. `locate` gives a line's new number or, in doubt, what it held."""
        return self


class ColumnStep(Step):
    """A step that alters one column."""

    column_fields = ("column",)
    only_alters = True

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


def cells_at(column: Column, rows: Integers) -> Column:
    """The cells of these rows, and an empty one for each -1."""
    empty = np.array([-1 if column.kind is Kind.CATEGORY else np.nan], column.values.dtype)
    return replace(column, values=np.append(column.values, empty)).take(rows)


def quoted(texts: Iterable[str], most: int = 4) -> str:
    return listed([f'"{text}"' for text in texts], most)


def absent_levels(column: Column, levels: Iterable[str]) -> str:
    """A remark about those of `levels` that the column lacks; empty if it has them all."""
    known = set(column.levels)
    absent = [level for level in levels if level not in known]
    return f'"{column.name}" does not hold {quoted(absent)}.' if absent else ""
