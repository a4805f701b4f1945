"""The analyst's table: typed columns with labels, and where each row came from."""

import hashlib
import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import chain, count

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.messages import AddStep, ShowRows, UserError

# A missing number that was given as such, by a code like 999, where plain NaN is a cell left empty. As with R's NA,
# the difference is in the NaN's own bits, so it follows the value through filters, reshapes, joins and saving.
_UNKNOWN_BITS = np.uint64(0x7FF8_0000_0000_0001)
UNKNOWN = float(_UNKNOWN_BITS.view(np.float64))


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

    The rest is what the file declared. `code_labels` names codes, whether the column now shows the codes or the
    labels. `unit` is "hours" for a length of time. `is_weight` marks SPSS's "Weight cases" variable, and
    `unsaved_lines` are the lines whose cell was a formula with no saved value.
    """

    name: str
    kind: Kind
    values: np.ndarray
    levels: tuple[str, ...] = ()
    label: str = ""
    strays: Mapping[int, str] = field(default_factory=dict)
    doubt: str = ""
    code_labels: Mapping[float, str] = field(default_factory=dict)
    unit: str = ""
    is_weight: bool = False
    unsaved_lines: tuple[int, ...] = ()

    @property
    def title(self) -> str:
        """What the wizard, tables and plots call this column."""
        return self.label or self.name

    @property
    def missing(self) -> Flags:
        return self.values < 0 if self.kind is Kind.CATEGORY else np.isnan(self.values)

    @property
    def unknown(self) -> Flags:
        """The missing numbers that were said to be missing."""
        if self.values.dtype != np.float64:
            return np.zeros(len(self.values), bool)
        return self.values.view(np.uint64) == _UNKNOWN_BITS

    @property
    def empty(self) -> Flags:
        """The cells in which nothing was written."""
        empty = self.missing & ~self.unknown
        empty[list(self.strays)] = False
        return empty

    def text(self, row: int) -> str:
        """The cell as the analyst would write it; empty if it is missing."""
        value = self.values[row]
        if self.kind is Kind.CATEGORY:
            return self.levels[value] if value >= 0 else ""
        if np.isnan(value):
            return self.strays.get(row, "")
        return str(np.datetime64(int(np.floor(value)), "D")) if self.kind is Kind.DATE else number_text(value)

    def holds(self, texts: Iterable[str]) -> Flags:
        """Which cells read as one of these."""
        if self.kind is Kind.CATEGORY:
            return np.isin(self.values, [self.levels.index(text) for text in texts if text in self.levels])
        distinct, firsts = np.unique(self.values, return_index=True)
        wanted = set(texts)
        return np.isin(self.values, distinct[[self.text(row) in wanted for row in firsts]])

    def as_category(self) -> "Column":
        """This column with each distinct value as a level, in ascending order."""
        if self.kind is Kind.CATEGORY:
            return self
        present = np.flatnonzero(~self.missing)
        _, first, positions = np.unique(self.values[present], return_index=True, return_inverse=True)
        codes = np.full(len(self.values), -1, np.int32)
        codes[present] = positions
        return replace(self, kind=Kind.CATEGORY, values=codes, levels=tuple(self.text(row) for row in present[first]))

    def as_labels(self) -> "Column":
        """This column as a category, with each code's label in its place."""
        category = self.as_category()
        names = {number_text(code): label for code, label in self.code_labels.items()}
        if self.kind is not Kind.NUMBER or not names:
            return category
        shown = [names.get(level, level) for level in category.levels]
        positions = {level: position for position, level in enumerate(dict.fromkeys(shown))}
        lookup = np.array([*map(positions.__getitem__, shown), -1], np.int32)
        return replace(category, values=lookup[category.values], levels=tuple(positions))

    @property
    def codes(self) -> dict[str, float]:
        """The code under each label. Levels that were merged have none."""
        uses = Counter(self.code_labels.values())
        return {label: code for code, label in self.code_labels.items() if uses[label] == 1}

    @property
    def labels_amounts(self) -> bool:
        """Whether the codes under its levels read as a count: from 0, and with no label such as "3-5" on a 2."""
        if not (codes := self.codes):
            return False
        shown = [(codes[level], re.findall(r"\d+", level)) for level in self.levels if level in codes]
        agree = all(digits in ([], [number_text(code)]) for code, digits in shown)
        from_zero = min(self.code_labels, key=abs) == 0 or all(digits for _, digits in shown)
        return bool(self.unit) or (agree and from_zero)

    def take(self, rows: Integers) -> "Column":
        strays = {}
        if self.strays:
            kept = np.flatnonzero(np.isin(rows, list(self.strays)))
            strays = {int(position): self.strays[int(rows[position])] for position in kept}
        return replace(self, values=self.values[rows], strays=strays)

    @cached_property
    def fingerprint(self) -> str:
        described = (self.name, self.kind.value, self.levels, self.label, sorted(self.strays.items()), self.doubt)
        declared = (sorted(self.code_labels.items()), self.unit, self.is_weight, self.unsaved_lines)
        # Saved results are stamped with this, so a column that declares nothing keeps the fingerprint of format 1.
        digest = hashlib.sha256(repr(described + declared if any(declared) else described).encode())
        values = np.where(unknown, np.nan, self.values) if (unknown := self.unknown).any() else self.values
        digest.update(np.ascontiguousarray(values).data)
        return digest.hexdigest()


class LabelledCodesError(UserError):
    """Numbers were needed from a column that shows labels."""

    def __init__(self, column: Column) -> None:
        text = (
            f'"{column.title}" holds labels, where numbers are needed. If the codes under its labels are the amounts '
            "themselves, change its type to numbers. Otherwise choose another column."
        )
        step = {"step": "set_type", "column": column.name, "kind": "number"}
        super().__init__("labelled_codes", text, AddStep("Use the numbers", step))
        self.column = column.name


class LabelledAmountsError(LabelledCodesError):
    """The same, of a column whose codes are plainly the amounts."""


@dataclass(frozen=True, eq=False)
class Declared:
    """What the file itself says about a Dataset, by the present names of its columns and positions of its rows.

    `code_labels` has the labelled codes that occur in each column of numbers. `unsaved_formulas` has the rows of each
    column that are missing because a formula had no saved value.
    """

    code_labels: Mapping[str, Mapping[float, str]]
    weight: str | None
    hidden_rows: Integers
    unsaved_formulas: Mapping[str, Integers]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Columns of equal length. `lines[i]` is where row i stands in its file, numbered as an editor would.

    `line_word` is what that file's own program calls such a place: "line" in text, "row" in a workbook.
    `hidden_lines` were hidden or filtered out in the sheet. For a survey whose steps excluded some rows, `unfiltered`
    is the table as it would be with them.
    """

    columns: tuple[Column, ...]
    lines: Integers
    line_word: str = "line"
    hidden_lines: tuple[int, ...] = ()
    unfiltered: "Dataset | None" = None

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

    @cached_property
    def declared(self) -> Declared:
        labels, unsaved = {}, {}
        for column in self.columns:
            if column.kind is Kind.NUMBER and column.code_labels and not column.unit:
                codes = np.intersect1d(list(column.code_labels), column.values).tolist()
                labels[column.name] = {code: column.code_labels[code] for code in codes}
            if column.unsaved_lines:
                unsaved[column.name] = np.flatnonzero(np.isin(self.lines, column.unsaved_lines) & column.missing)
        return Declared(
            {name: found for name, found in labels.items() if found},
            next((column.name for column in self.columns if column.is_weight), None),
            np.flatnonzero(np.isin(self.lines, self.hidden_lines)),
            {name: rows for name, rows in unsaved.items() if len(rows)},
        )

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
            if column.kind is Kind.CATEGORY and column.code_labels:
                raise (LabelledAmountsError if column.labels_amounts else LabelledCodesError)(column)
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
        digest.update(np.array(self.hidden_lines, np.int64).data)
        return digest.hexdigest()
