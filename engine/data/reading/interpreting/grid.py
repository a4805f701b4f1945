"""What a reader of text or workbooks hands on: the cells under the header, not yet interpreted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from engine.arrays import Integers
from engine.data.reading.interpreting.cells import Cells, tidy
from engine.data.reading.interpreting.header import HeaderRows
from engine.data.reading.reading import SetAside, Understood
from engine.messages import Notice


@dataclass(frozen=True, eq=False)
class Grid:
    """`uneven` has, for each row with too many or too few cells, their number and the number expected.

    A workbook may have `hidden_lines` and, by column, `unsaved_lines` whose formulas have no saved value. In text
    that leaves numbers unquoted, `quoted_na` counts the cells written as "NA" in quotation marks.
    """

    names: Sequence[str]
    labels: Sequence[str]
    columns: Sequence[Cells]
    lines: Integers
    line_word: str
    understood: Understood
    uneven: Mapping[int, tuple[int, int]] = field(default_factory=dict)
    hidden_lines: tuple[int, ...] = ()
    unsaved_lines: Mapping[int, Sequence[int]] = field(default_factory=dict)
    quoted_na: int = 0
    notices: tuple[Notice, ...] = ()

    def row_text(self, row: int) -> str:
        return joined_text([cells.text(row) for cells in self.columns])


def joined_text(cells: Sequence[str]) -> str:
    return ", ".join(text for cell in cells if (text := tidy(cell)))


def with_header(
    understood: Understood, header: HeaderRows, rows: Sequence[Sequence[str]], lines: Sequence[int]
) -> Understood:
    """With its line, and with the titles above it and the further header rows beneath it set aside."""
    found = []
    for reason, group in groupby(header.set_aside, lambda entry: entry[0]):
        positions = [position for _, position in group]
        found.append(SetAside(reason, tuple(lines[row] for row in positions), joined_text(rows[positions[0]])))
    return replace(understood, header_row=0 if header.row is None else lines[header.row], set_aside=tuple(found))
