"""Values that look like undeclared codes for "missing". They are pointed out, never changed."""

import numpy as np

from engine.arrays import Floats, all_whole
from engine.data.dataset import Column, Kind, number_text
from engine.messages import AddStep, Notice, ShowRows
from engine.report.formats import counted

_SHORT_CODES = (77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 7777, 8888, 9997, 9998, 9999, 99.9, 999.9)
_HIGH_CODES = (*_SHORT_CODES, *(10**digits - 1 for digits in range(5, 10)))
_LOW_CODES = (-1, -2, -3, -7, -8, -9, -66, *(-code for code in _HIGH_CODES))
_CODES = np.array([*_HIGH_CODES, *_LOW_CODES], float)
_MOST_ANSWERS = 12


def codes_apart(column: Column) -> list[str]:
    """The customary codes (99, 999, -9 ...) that stand well apart from the column's other values."""
    if column.kind is Kind.CATEGORY and len(column.levels) <= _MOST_ANSWERS and all(map(_is_whole, column.levels)):
        values = np.append(np.array(column.levels, float), np.nan)[column.values]
    elif column.kind is Kind.NUMBER:
        values = column.values
    else:
        return []
    extremes = (np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf))
    if extremes[0] in (0, 1) and extremes[1] == 9:
        return _after_short_scale(values[~np.isnan(values)])
    if not np.isin(extremes, _CODES).any():
        return []
    present = values[~np.isnan(values)]
    coded = np.isin(present, _CODES)
    if coded.all():
        return []
    others, found = present[~coded], np.unique(present[coded])
    return [number_text(code) for code in found if _stands_apart(code, others, found)]


def _is_whole(text: str) -> bool:
    return text.isascii() and text.removeprefix("-").isdigit()


def _after_short_scale(present: Floats) -> list[str]:
    """A 9, with any 7 or 8, after answers such as 1 and 2. After a longer run, one or two may be a count's tail."""
    if not all_whole(present):
        return []
    sizes = np.bincount(present.astype(np.intp))
    answers = np.flatnonzero(sizes[:7])
    unbroken = len(answers) == answers[-1] - answers[0] + 1 >= 2
    frequent = sizes[9] >= 3 and sizes[9] > sizes[7:9].max() and answers[-1] <= 5
    return [str(code) for code in (7, 8, 9) if sizes[code]] if unbroken and (answers[-1] <= 2 or frequent) else []


def suspicious_codes(column: Column) -> tuple[Notice, ...]:
    """For the Data page, where they are pointed out before any analysis uses the column."""
    codes = [float(code) for code in codes_apart(column)] if column.kind is Kind.NUMBER else []
    others = column.values[~column.missing & ~np.isin(column.values, codes)] if codes else column.values
    return tuple(_notice(column, code, others) for code in codes)


def _stands_apart(code: float, others: Floats, found: Floats) -> bool:
    low, high = others.min(), others.max()
    if code > 0:
        return bool(code > 1.25 * high and code - high > 0.25 * (high - low))
    if low < 0:
        return bool(code < 3 * low and code <= -9)
    # A scale that runs from -2 to 2 mirrors its negative values; a code does not.
    return not (code >= -3 and high <= -found.min())


def _notice(column: Column, code: float, others: Floats) -> Notice:
    rows = np.flatnonzero(column.values == code)
    text = number_text(code)
    return Notice(
        "suspicious_code",
        f'"{column.title}" has, in {counted(len(rows), "row")}, a customary code for "no answer" that stands far from '
        "its other values. If that is what it means, treat it as missing.",
        "caution",
        (
            ShowRows("Show", tuple(rows.tolist()), column.name),
            AddStep("Treat as missing", {"step": "declare_missing", "column": column.name, "values": [text]}),
        ),
        f"{text} in {column.name}",
        f'"{column.title}" has {text} in {counted(len(rows), "row")}, while its other values '
        f'run from {others.min():g} to {others.max():g}. If {text} stands for "no answer", treat it as missing.',
    )
