"""The analyst's table: typed columns with labels, and where each row came from."""

import hashlib
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import chain, count

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.messages import AddStep, ShowRows, UserError


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"


def number_text(value: float) -> str:
    """A number as a cell or a level shows it: 1, not 1.0."""
    return f"{value:.15g}"


def unused_name(stem: str, taken: Container[str]) -> str:
    """The first of stem, stem_2, stem_3 ... that is not taken."""
    return next(name for name in chain([stem], (f"{stem}_{number}" for number in count(2))) if name not in taken)


@dataclass(frozen=True, eq=False)
class Column:
    """One variable. Its arrays are never written to.

    `values` holds floats with NaN for missing (dates as days since 1970-01-01), or for a category int32 positions
    in `levels` with -1 for missing. `strays` holds, by row, the text of cells that are not numbers or dates in a
    column that otherwise is; their `values` are NaN. `doubt` is an open question about how the column was read.
    A column with strays or a doubt cannot be analysed until the analyst has settled them.
    """

    name: str
    kind: Kind
    values: np.ndarray
    levels: tuple[str, ...] = ()
    label: str = ""
    strays: Mapping[int, str] = field(default_factory=dict)
    doubt: str = ""

    @property
    def title(self) -> str:
        """What the wizard, tables and plots call this column."""
        return self.label or self.name

    @property
    def missing(self) -> Flags:
        return self.values < 0 if self.kind is Kind.CATEGORY else np.isnan(self.values)

    def text(self, row: int) -> str:
        """The cell as the analyst would write it; empty if it is missing."""
        value = self.values[row]
        if self.kind is Kind.CATEGORY:
            return self.levels[value] if value >= 0 else ""
        if np.isnan(value):
            return self.strays.get(row, "")
        return str(np.datetime64(int(np.floor(value)), "D")) if self.kind is Kind.DATE else number_text(value)

    def as_category(self) -> "Column":
        """This column with each distinct value as a level, in ascending order."""
        if self.kind is Kind.CATEGORY:
            return self
        present = np.flatnonzero(~self.missing)
        _, first, positions = np.unique(self.values[present], return_index=True, return_inverse=True)
        codes = np.full(len(self.values), -1, np.int32)
        codes[present] = positions
        return replace(self, kind=Kind.CATEGORY, values=codes, levels=tuple(self.text(row) for row in present[first]))

    def take(self, rows: Integers) -> "Column":
        strays = {}
        if self.strays:
            kept = np.flatnonzero(np.isin(rows, list(self.strays)))
            strays = {int(position): self.strays[int(rows[position])] for position in kept}
        return replace(self, values=self.values[rows], strays=strays)

    @cached_property
    def fingerprint(self) -> str:
        described = (self.name, self.kind.value, self.levels, self.label, sorted(self.strays.items()), self.doubt)
        digest = hashlib.sha256(repr(described).encode())
        digest.update(np.ascontiguousarray(self.values).data)
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Dataset:
    """Columns of equal length. `lines[i]` is where row i stands in its file, numbered as an editor would.

    `line_word` is what that file's own program calls such a place: "line" in text, "row" in a workbook.
    """

    columns: tuple[Column, ...]
    lines: Integers
    line_word: str = "line"

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Column:
        if name not in self._by_name:
            raise UserError("unknown_column", f'The data have no column called "{name}". Choose another.')
        return self._by_name[name]

    def spelt_as(self, wanted: Iterable[str]) -> "Dataset":
        """With each absent name given to the column, if there is just one, whose name differs only in letter case."""
        wanted = set(wanted)
        absent = {name.casefold(): name for name in wanted if name not in self}
        uses = Counter(name.casefold() for name in wanted.union(self._by_name))
        columns = tuple(
            replace(column, name=absent[key])
            if (key := column.name.casefold()) in absent and uses[key] == 2 and column.name not in wanted
            else column
            for column in self.columns
        )
        return self if columns == self.columns else replace(self, columns=columns)

    def place(self, row: int) -> str:
        """Such as "line 24"."""
        return f"{self.line_word} {self.lines[row]}"

    def usable(self, name: str) -> Column:
        """The column, provided that nothing about it is unsettled. Analyses get their columns here."""
        column = self[name]
        if column.doubt:
            text = f'A question about how "{column.title}" was read is still open. Answer it in the import settings.'
            raise UserError("column_in_doubt", text, quoting=column.doubt)
        if column.strays:
            row = min(column.strays)
            text = column.strays[row]
            rows = tuple(sorted(row for row, stray in column.strays.items() if stray == text))
            fault = f"on {self.place(row)}, which is not a {column.kind}. Correct it, or treat it as missing."
            raise UserError(
                "stray_text",
                f'"{column.title}" has text {fault}',
                ShowRows("Show", rows, name),
                AddStep("Treat as missing", {"step": "declare_missing", "column": name, "values": [text]}),
                quoting=f'"{column.title}" has "{text}" {fault}',
            )
        return column

    def numbers(self, name: str) -> Floats:
        """The values of a usable column that must be numeric."""
        column = self.usable(name)
        if column.kind is not Kind.NUMBER:
            present = np.flatnonzero(~column.missing)
            example = f', such as "{column.text(present[0])}" on {self.place(present[0])}' if len(present) else ""
            holds = f'"{column.title}" holds {"dates" if column.kind is Kind.DATE else "text"}'
            remedy = ", where numbers are needed. Choose another column, or change its type."
            raise UserError(
                "not_numeric",
                holds + remedy,
                ShowRows("Show", tuple(present[:1].tolist()), name),
                quoting=holds + example + remedy,
            )
        return column.values

    def take(self, rows: Integers) -> "Dataset":
        return replace(self, columns=tuple(column.take(rows) for column in self.columns), lines=self.lines[rows])

    @cached_property
    def fingerprint(self) -> str:
        """Equal for equal data. With a spec it keys caches."""
        digest = hashlib.sha256("".join(column.fingerprint for column in self.columns).encode())
        digest.update(np.ascontiguousarray(self.lines, np.int64).data)
        return digest.hexdigest()
