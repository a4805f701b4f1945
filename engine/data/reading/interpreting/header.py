"""Finding the row of column names among a table's first rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import median

from engine.data.numbers import is_number
from engine.data.reading.interpreting.cells import tidy
from engine.data.reading.interpreting.dates import is_date
from engine.data.reading.interpreting.missing import AMONG_NUMBERS
from engine.data.reading.options import ReadOptions
from engine.data.reading.reading import Reason

SAMPLE_ROWS = 100
_SAMPLE_COLUMNS = 200
RULE = re.compile(r"[-=_*─:+ ]{3,}")  # a line drawn with dashes or the like


@dataclass(frozen=True)
class HeaderRows:
    """Positions count from the top: the names are at `row` (None if there are none), the data at `start`."""

    names: list[str]
    labels: list[str]
    row: int | None
    start: int
    set_aside: list[tuple[Reason, int]]


class _Sample:
    """The first rows, and which columns hold numbers or dates in them."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        columns = [column for column in zip_longest(*rows, fillvalue="") if any(column)][:_SAMPLE_COLUMNS]
        self.columns = [["" if RULE.fullmatch(cell) else tidy(cell) for cell in column] for column in columns]
        self.rows = list(zip(*self.columns, strict=True))
        self.filled = [sum(map(bool, row)) for row in self.rows]
        self.values = {text for column in self.columns for text in set(column) if is_number(text) or is_date(text)}
        self.used = [row for row, count in enumerate(self.filled) if count]
        self.numeric = [index for index, column in enumerate(self.columns) if self._mostly_values(column)]

    def _mostly_values(self, column: list[str]) -> bool:
        cells = [cell for cell in column if cell and cell not in AMONG_NUMBERS]
        cells = cells[len(cells) // 2 :]  # well below any title and header
        return 2 * sum(cell in self.values for cell in cells) > len(cells)

    def wide_rows(self) -> list[int]:
        """The rows that span the table, as a title does not."""
        several = [count for count in self.filled if count > 1]
        is_table = len(several) > len(self.used) / 4 or self.filled[self.used[0]] > 1
        least = max(2, 0.6 * median(several)) if is_table else 1
        wide = [row for row in self.used if self.filled[row] >= least]
        return [row for row in wide if not self._is_key_and_value(row)] or wide

    def _is_key_and_value(self, row: int) -> bool:
        """Such as "Exported:" beside a date."""
        return [cell.endswith(":") for cell in self.rows[row] if cell] == [True, False]

    def numeric_cells(self, row: int) -> list[str]:
        return [cell for index in self.numeric if (cell := self.rows[row][index])]

    def has_values(self, row: int) -> bool:
        return any(cell in self.values or cell in AMONG_NUMBERS for cell in self.numeric_cells(row))

    def resembles_data(self, row: int, index: int) -> bool:
        """Whether a cell is like the cells below it, apart from its digits."""
        shape = re.sub(r"\d+", "0", self.rows[row][index])
        return any(re.sub(r"\d+", "0", cell) == shape for cell in self.columns[index][row + 1 :])

    def is_wording(self, row: int) -> bool:
        """Whether the row has words where the data have numbers, and none of the data's labels."""
        cells = self.numeric_cells(row)
        if not cells or self.has_values(row) or any(re.match(r"[<>≤≥~]? ?\d+\W*\d*$", cell) for cell in cells):
            return False
        return not any(cell and self.resembles_data(row, index) for index, cell in enumerate(self.rows[row]))

    def is_data(self, row: int) -> bool:
        if not self.has_values(row):
            return False
        return all(
            not cell or cell in self.values or cell in AMONG_NUMBERS or self.resembles_data(row, index)
            for index, cell in enumerate(self.rows[row])
        )


def find_header(rows: Sequence[Sequence[str]], chosen: int | None, options: ReadOptions) -> HeaderRows:
    """`chosen` is the position that the analyst gave, with -1 for no header."""
    sample = _Sample(rows[: SAMPLE_ROWS + (chosen or 0)])
    if not sample.used:
        return HeaderRows([], [], None, 0, [])
    if chosen is None:
        row = _likely_header(sample)
        if sample.is_data(row):
            return HeaderRows([], [], None, row, _above(sample, row))
    elif chosen < 0:
        return HeaderRows([], [], None, 0, [])
    else:
        row = chosen
    names = [tidy(cell) for cell in rows[row]]
    if row and sample.filled[row - 1] > 1 and sample.filled[row] < len(sample.columns):
        # In a header of two rows, a name that spans both is written in the upper one.
        names = [name or tidy(upper) for name, upper in zip_longest(names, rows[row - 1][: len(names)], fillvalue="")]
    extra, labels = _further_header_rows(rows, sample, row, options)
    further: list[tuple[Reason, int]] = [("second_header", row + 1 + step) for step in range(extra)]
    return HeaderRows(names, labels, row, row + 1 + extra, _above(sample, row) + further)


def _above(sample: _Sample, row: int) -> list[tuple[Reason, int]]:
    return [("title", above) for above in sample.used if above < row]


def _likely_header(sample: _Sample) -> int:
    wide = sample.wide_rows()
    first = wide[0]
    # A first row of data that is beneath a sparse header must not be taken for the header.
    if sample.is_data(first) and first and sample.filled[first - 1] > 1 and sample.is_wording(first - 1):
        return first - 1
    if _is_qualtrics(sample.rows, first):
        return first
    best = first
    for row in wide[1:20]:
        if sample.is_data(row) and sample.filled[row] >= sample.filled[best]:
            break
        if sample.is_wording(row) and _is_better(sample, row, best):
            best = row
    return best


def _is_better(sample: _Sample, row: int, best: int) -> bool:
    """Whether `row` holds the names, and `best` only a title, notes, or headings for groups of columns."""
    names, earlier = (len(set(sample.rows[position]) - {""}) for position in (row, best))
    if sum(sample.is_data(between) and sample.filled[between] >= names for between in range(best, row)):
        return False
    is_apart = not sample.filled[row - 1]
    return names > earlier or (names == earlier and (is_apart or sample.has_values(best)))


def _is_qualtrics(rows: Sequence[Sequence[str]], row: int) -> bool:
    return row + 2 < len(rows) and any(cell.startswith(('{"ImportId"', "{'ImportId'")) for cell in rows[row + 2])


def _further_header_rows(
    rows: Sequence[Sequence[str]], sample: _Sample, row: int, options: ReadOptions
) -> tuple[int, list[str]]:
    """How many rows under the names belong to the header, and the variable labels that they give."""
    below = row + 1
    if "second_header" in options.keep_rows or below + 1 >= len(sample.rows):
        return 0, []
    wording = [tidy(cell) for cell in rows[below]]
    if _is_qualtrics(rows, row):
        return 2, wording
    if not sample.is_wording(below):
        return 0, []
    cells = sample.numeric_cells(below)
    # One word in one number column could be a stray answer, unless nothing else in the row is filled.
    if len(cells) < 2 and sample.filled[below] > 1 and not cells[0].startswith(("(", "[")):
        return 0, []
    are_questions = "Response Type" in wording or (
        all(sample.rows[below]) and any(cell.endswith("?") for cell in wording)
    )
    return 1, wording if are_questions else []
