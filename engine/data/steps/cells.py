"""Text that the analyst types, as the value of a cell. Only spellings with a single meaning are accepted."""

import math
import re
from collections.abc import Iterable, Sequence
from datetime import date

import numpy as np

from engine.arrays import Flags, Floats
from engine.data.dataset import Column, Dataset, Kind
from engine.data.numbers import lone_number, read_number, why_no_number
from engine.messages import UserError

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_EPOCH = date(1970, 1, 1)
DATE_SPELLING = "Write dates like 2024-03-31, with the year first."


def value_of(text: str, kind: Kind) -> float:
    """The number or date that `text` spells; NaN if it spells none."""
    if kind is not Kind.DATE:
        return lone_number(text)
    try:
        return (date.fromisoformat(text.strip()) - _EPOCH).days if _DATE.fullmatch(text.strip()) else math.nan
    except ValueError:
        return math.nan


def values_of(texts: Sequence[str], kind: Kind) -> Floats:
    """For the texts of one column, which has one decimal mark."""
    readings = np.array([read_number(text) for text in texts if kind is Kind.NUMBER]).reshape(-1, 2)
    point, comma = np.isfinite(readings).sum(axis=0)
    return np.array([value_of(text, kind) for text in texts]) if point == comma else readings[:, int(comma > point)]


def required_value(text: str, kind: Kind) -> float:
    if math.isnan(value := value_of(text, kind)):
        why = f'"{text}" is not a date. {DATE_SPELLING}' if kind is Kind.DATE else why_no_number(text)
        raise UserError("bad_value", why)
    return value


def calendar_days(data: Dataset, name: str) -> Floats:
    """Days as the table shows them, whatever the time of day."""
    if data.usable(name).kind is not Kind.DATE:
        raise UserError("wrong_type", f'"{name}" does not hold dates. Choose another column, or change its type.')
    return np.floor(data[name].values)


def times(data: Dataset, *names: str) -> list[Floats]:
    """Columns that are all dates, or all numbers."""
    if any(data[name].kind is Kind.DATE for name in names):
        return [calendar_days(data, name) for name in names]
    return [data.numbers(name) for name in names]


def interval_ends(data: Dataset, first: str, second: str) -> tuple[Floats, Floats]:
    start, stop = times(data, first, second)
    if (backwards := np.flatnonzero(stop < start)).size:
        text = f'"{second}" is before "{first}" on {data.place(backwards[0])}. Correct it, or swap the two.'
        raise UserError("interval_backwards", text)
    return start, stop


def versus(column: Column, value: float) -> Floats:
    """-1, 0 or 1 as each cell is below, at or above `value`; NaN if missing. What looks equal in the table is equal."""
    values = np.floor(column.values) if column.kind is Kind.DATE else column.values
    with np.errstate(over="ignore"):
        gap = values - value
    # A whole number is exact, and long IDs differ only in their last digit.
    return np.where((np.abs(gap) <= 5e-15 * abs(value)) & (np.abs(gap) < 0.5), 0.0, np.sign(gap))


def holding(column: Column, texts: Iterable[str]) -> Flags:
    """Which rows hold any of these levels, numbers, dates or stray texts."""
    wanted = set(texts)
    if column.kind is Kind.CATEGORY:
        return np.array([*(level in wanted for level in column.levels), False])[column.values]
    found = np.zeros(len(column.values), bool)
    # Cells are shown without commas, so "1,5" names a stray and must not take the cells that hold 1.5 with it.
    for value in (value_of(text, column.kind) for text in wanted if "," not in text):
        if not math.isnan(value):
            found |= versus(column, value) == 0
    found[[row for row, stray in column.strays.items() if stray in wanted]] = True
    return found
