"""Guesses to start the dialogs that total and join tables. They come from the cells first, and from names second."""

from collections.abc import Sequence
from itertools import permutations, product

import numpy as np

from engine.arrays import Integers
from engine.data.dataset import Column, Dataset, Kind, unused_name
from engine.data.identifiers import named_like_id, never_repeats
from engine.data.steps.collapse import Collapse, CoveredTime, Total
from engine.data.steps.keys import cell_codes, folded
from engine.data.time_units import stated_unit

# A guess must be ready as its dialog opens.
_MOST_ROWS, _MOST_COLUMNS = 5_000, 40
_YES = ("yes", "y", "true", "event", "ja", "wahr", "oui", "vrai", "sí", "si", "sì", "sim")


def suggested_total(
    data: Dataset, subject: str | None = None, outcome: str | None = None, exposure: str | None = None
) -> Collapse | None:
    """A total for each person, using any roles that are known. None if no column ties rows together."""
    columns = _head(data, (subject, outcome, exposure))
    exposure = exposure if exposure != outcome else None
    others = [column for column in columns if column.name not in (outcome, exposure)]
    by = next((column for column in others if column.name == subject), None) or _tying(others)
    if by is None:
        return None
    person = cell_codes(by)
    varying = [column for column in columns if column.kind is not Kind.CATEGORY and _varies(column, person)]
    numbers = [column for column in columns if column.kind is Kind.NUMBER and column is not by]
    chained = _chained(varying, person)
    duration = next((column for column in numbers if column.name == exposure), None)
    events = next((Total(name=c.name, of=c.name, how="sum") for c in numbers if c.name == outcome), None)
    if events is None:
        duration = duration or next((column for column in varying if column in numbers and stated_unit(column)), None)
        if chained or duration:
            others = [c for c in columns if c not in (*chained, duration) and _varies(c, person)]
            events = _events(others, unused_name("events", data))
        # In a list of events, a length is that of the event and not a time at risk.
        duration = duration if events or exposure else None
    totals = [events or Total(name=unused_name("events", data), how="count")]
    totals += [Total(name=duration.name, of=duration.name, how="sum")] if duration else []
    if not chained or exposure:
        return Collapse(by=(by.name,), columns=tuple(totals))
    name = unused_name("days_at_risk" if chained[0].kind is Kind.DATE else "time_at_risk", data)
    intervals = CoveredTime(name=name, start=chained[0].name, stop=chained[1].name)
    return Collapse(by=(by.name,), columns=tuple(totals[:1]), intervals=intervals)


def _head(data: Dataset, wanted: Sequence[str | None] = ()) -> list[Column]:
    rows = np.arange(min(len(data), _MOST_ROWS))
    return [column.take(rows) for at, column in enumerate(data.columns) if at < _MOST_COLUMNS or column.name in wanted]


def _is_code(column: Column) -> bool:
    return column.kind is Kind.CATEGORY or (column.kind is Kind.NUMBER and not np.nan_to_num(column.values % 1).any())


def _varies(column: Column, person: Integers) -> bool:
    order = np.flatnonzero(~column.missing & (person >= 0))
    order = order[np.argsort(person[order])]
    return bool(((np.diff(person[order]) == 0) & (np.diff(column.values[order]) != 0)).any())


def _tying(columns: Sequence[Column]) -> Column | None:
    """The repeating code within which most other columns stay the same."""

    def evidence(column: Column) -> tuple[int, bool, int]:
        person = cell_codes(column)
        # Among very few repeats, columns stay the same by chance.
        repeats = (person >= 0).sum() - len(np.unique(person[person >= 0]))
        constant = sum(not _varies(other, person) for other in columns) if repeats >= min(5, len(person) // 2) else 0
        return constant, named_like_id(column), person.max()

    repeating = [column for column in columns if _is_code(column) and not never_repeats(column)]
    filled = [column for column in repeating if column.missing.mean() < 0.5]
    return max(filled, key=evidence, default=None)


def _chained(columns: Sequence[Column], person: Integers) -> tuple[Column, ...]:
    """A start and a stop: most of a person's intervals begin where the one before ended, or a day later."""
    for start, stop in permutations(columns, 2):
        if start.kind is stop.kind and not (stop.values < start.values).any():
            order = np.lexsort((start.values, person))
            gaps = (start.values[order][1:] - stop.values[order][:-1])[np.diff(person[order]) == 0]
            if np.isin(gaps, (0, 1) if start.kind is Kind.DATE else 0).mean() > 0.5:
                return start, stop
    return ()


def _events(varying: Sequence[Column], name: str) -> Total | None:
    """From a column that says yes or no, or else from the count with zeros that has the least range."""
    for column in varying:
        if len(column.levels) == 2 and (yes := [level for level in column.levels if folded(level) in _YES]):
            return Total(name=name, of=column.name, how="count", value=yes[0])
    counts = [c for c in varying if c.kind is Kind.NUMBER and _is_code(c) and np.nanmin(c.values) == 0]
    if not counts:
        return None
    column = min(counts, key=lambda count: np.nanmax(count.values))
    if np.nanmax(column.values) > 1 and (column.code_labels or "stat" in column.name.casefold()):
        # Such as 1 for a recurrence and 2 for a death, which is not two events.
        return Total(name=name, of=column.name, how="count", value="1")
    return Total(name=column.name, of=column.name, how="sum")


def suggested_key(here: Dataset, there: Dataset) -> tuple[str, str] | None:
    """A column in each table, of which one has no repeats, and which share values."""
    ours, theirs = (
        [
            (column, never_repeats(column), {folded(text).lstrip("0") for text in column.as_category().levels})
            for column in _head(data)
            if _is_code(column) or column.kind is Kind.DATE
        ]
        for data in (here, there)
    )
    scores = {
        (first.name, second.name): (
            unique or other_unique,
            (folded(first.name) == folded(second.name)) + named_like_id(first) + named_like_id(second),
            len(values & other_values),
        )
        for (first, unique, values), (second, other_unique, other_values) in product(ours, theirs)
        if values & other_values or folded(first.name) == folded(second.name)
    }
    return max(scores, key=lambda pair: scores[pair], default=None)
