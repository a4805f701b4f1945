"""Which century a year of two digits is in."""

import numpy as np

from engine.arrays import Flags, Floats
from engine.data.reading.interpreting.cells import Cells
from engine.data.reading.interpreting.dates import has_short_year, spelled, today
from engine.data.reading.interpreting.findings import ColumnFindings
from engine.data.reading.wording import quoted
from engine.messages import Notice

_YEAR, _CENTURY, _START_OF_2000 = 365, 36_525, 10_957  # in days


def settle_century(days: Floats, cells: Cells, findings: ColumnFindings) -> Floats:
    """`days` has each text as Excel reads it, from 1930 to 2029. That puts the oldest births in the future."""
    if not any(map(has_short_year, cells.texts[:500])):
        return days
    short = np.fromiter(map(has_short_year, cells.texts), bool, len(days)) & ~np.isnan(days)
    if not short.any():
        return days
    moved, choice = _a_century_too_late(days, short), findings.choices.short_years
    # Dates of this century alone, some still to come, could be appointments or the births of the very old.
    if moved.any() and not (days < _START_OF_2000).any():
        example = int(moved.argmax())
        text = f"{findings.cite(cells.texts[example], cells.first_row(example))}. Which date is that?"
        labels = {"past": spelled(days[example] - _CENTURY), "excel": spelled(days[example])}
        return np.where(short & (findings.ask("short_years", text, labels) == "past"), days - _CENTURY, days)
    days = np.where(moved & (choice != "excel"), days - _CENTURY, days)
    lead = f"{quoted(findings.name)} has two-digit years"
    if moved.any() and choice != "excel":
        rule = ". Going by its other dates, some from 00 to 29 were read as 1900 to 1929."
        other = "excel", "Read as 1930 to 2029"
    else:
        rule, other = ". They were read as 1930 to 2029.", ("past", "Read as in the past")
    text = f"{lead}, as in {quoted(cells.texts[(moved if moved.any() else short).argmax()])}{rule}"
    findings.notices.append(Notice("short_years", lead + rule, "caution", quoting=text))
    if moved.any():
        findings.offer("short_years", *other, text)
    return days


def _a_century_too_late(days: Floats, short: Flags) -> Flags:
    """Dates in the future; or all since 2000, if they stand far after the rest and would fit just before them."""
    recent, earlier = short & (days >= _START_OF_2000), days[days < _START_OF_2000]
    if recent.any() and len(earlier):
        gap, gap_if_moved = days[recent].min() - earlier.max(), earlier.min() - (days[recent].max() - _CENTURY)
        if gap > max(25 * _YEAR, 3 * gap_if_moved):
            return recent
        # A run of years that merely goes on past today has its end in the future.
        if earlier.min() > today() - 45 * _YEAR:
            return np.zeros(len(days), bool)
    return short & (days > today())
