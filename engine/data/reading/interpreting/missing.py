"""The marks that stand for a missing value."""

from dataclasses import replace

import numpy as np

from engine.data.numbers import read_number
from engine.data.reading.interpreting.cells import Cells

_SPREADSHEET_ERRORS = ("#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#SPILL!", "#CALC!")
# Among labels the case matters, since "Na" and "Nan" are names. "None" is an answer, and a dash may mean zero.
AMONG_LABELS = frozenset({"NA", "N/A", "n/a", ".", "NaN", "nan", "NULL", "null", "<NA>", *_SPREADSHEET_ERRORS})
_ANY_CASE = (
    *AMONG_LABELS,
    "n.a.",
    "#NV",
    "#N/D",
    "\\N",
    "NaT",
    *(f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"),
)
AMONG_NUMBERS = frozenset(spell(mark) for mark in _ANY_CASE for spell in (str, str.lower, str.upper, str.title))


def without_marks(cells: Cells, marks: frozenset[str]) -> tuple[Cells, list[str]]:
    """The cells with these marks emptied, and the marks that were there."""
    if marks.isdisjoint(cells.texts):
        return cells, []
    marked = np.fromiter(map(marks.__contains__, cells.texts), bool, len(cells.texts))
    found = cells.texts[marked].tolist()
    return cells.without_texts(marked), found


def without_codes(cells: Cells, marks: frozenset[str]) -> tuple[Cells, list[str]]:
    """Likewise for marks that are numbers, however the cell spells them: -99, -99.0 or a workbook's own number."""
    codes = {value: mark for mark in marks if not np.isnan(value := np.fmax(*read_number(mark)))}
    if not codes:
        return cells, []
    values = np.array([np.fmax(*read_number(text)) for text in cells.texts], float)
    present = cells.as_numbers(values)
    cells = cells.without_texts(np.isin(values, list(codes)))
    if cells.numbers is not None:
        cells = replace(cells, numbers=np.where(np.isin(cells.numbers, list(codes)), np.nan, cells.numbers))
    return cells, [mark for value, mark in codes.items() if (present == value).any()]
