"""From a row for each event or interval to a row for each person, or for each week, month or year."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator

from engine.arrays import Flags, Floats, Integers
from engine.data.dataset import Column, Dataset, Kind
from engine.data.limits import check_shape
from engine.data.steps.base import Name, Step, StepPart, StepTable, cells_at, quoted
from engine.data.steps.cells import calendar_days, holding, interval_ends
from engine.data.steps.dates import Period, first_days, period_numbers
from engine.data.steps.keys import cell_codes, combined, key_column
from engine.data.suspicious import suspicious_codes
from engine.messages import UserError
from engine.report.formats import counted, listed

How = Literal["count", "sum", "mean", "min", "max", "first", "last"]
HOW_NAMES: dict[How, str] = {
    "count": "number",
    "sum": "sum",
    "mean": "mean",
    "min": "least",
    "max": "greatest",
    "first": "first",
    "last": "last",
}


@dataclass(frozen=True, eq=False)
class _Groups:
    """`of_row` is each row's group. A group may have no rows."""

    of_row: Integers
    size: int

    def add(self, values: Floats | Flags) -> Floats:
        return np.bincount(self.of_row, values, self.size).astype(float)

    def first(self, ordered_rows: Integers) -> Integers:
        """For each group, the earliest of these rows that belongs to it; -1 if none does."""
        places = np.full(self.size, len(ordered_rows))
        np.minimum.at(places, self.of_row[ordered_rows], np.arange(len(ordered_rows)))
        return np.append(ordered_rows, -1)[places]

    def shared_cells(self, column: Column) -> Integers | None:
        """For each group, a row with the one value that its filled cells hold; None if some group holds two."""
        cells = cell_codes(column) if column.strays else column.values
        filled = np.flatnonzero(cells >= 0 if column.strays else ~column.missing)
        rows = self.first(filled)
        return rows if (cells[filled] == cells[rows][self.of_row[filled]]).all() else None


class Total(StepPart):
    """A count is of rows, of the filled cells of `of`, or of those that hold `value`.

    A sum is missing if a part is, unless `skip_missing`.
    """

    column_fields = ("of",)
    level_fields = ("value",)
    level_column: ClassVar[str] = "of"

    name: Name
    of: str | None = None
    how: How
    value: str | None = None
    skip_missing: bool = False

    @model_validator(mode="after")
    def _has_column(self) -> Self:
        if self.of is None and self.how != "count":
            raise ValueError(f'Say which column "{self.name}" is the {HOW_NAMES[self.how]} of')
        if self.value is not None and (self.of is None or self.how != "count"):
            raise ValueError("Only a count of a column's cells can have a value")
        return self

    @property
    def phrase(self) -> str:
        if self.value is not None:
            return f'the number of rows where "{self.of}" is {self.value}'
        if self.how == "count":
            return "the number of rows" + (f' with a value in "{self.of}"' if self.of else "")
        return f'the {HOW_NAMES[self.how]} of "{self.of}"' + " skipping missing values" * self.skip_missing

    def compute(self, data: Dataset, groups: _Groups, order: Integers) -> Column:
        if self.of and self.value is not None:
            return Column(self.name, Kind.NUMBER, groups.add(holding(data.usable(self.of), [self.value])))
        if self.of is None or self.how == "count":
            filled = np.ones(len(data)) if self.of is None else cell_codes(data[self.of]) >= 0
            return Column(self.name, Kind.NUMBER, groups.add(filled))
        source = data.usable(self.of)
        column = replace(source, name=self.name, label=source.label * (self.name == self.of))
        if self.how in ("sum", "mean"):
            column = Column(self.name, Kind.NUMBER, source.values, label=column.label, unit=source.unit)
            total = groups.add(np.nan_to_num(data.numbers(self.of)))
            present, gaps = groups.add(~source.missing), groups.add(source.missing)
            if self.how == "mean":
                return replace(column, values=total / np.where(present > 0, present, np.nan))
            unknown = (gaps > 0) & ((present == 0) | (not self.skip_missing))
            return replace(column, values=np.where(unknown, np.nan, total))
        if self.how in ("min", "max"):
            order = np.argsort(source.values, kind="stable")
        rows = order[~source.missing[order]]
        return cells_at(column, groups.first(rows[::-1] if self.how in ("max", "last") else rows))


class CoveredTime(StepPart):
    """`name` is the time that a group's intervals cover: in days if they are dates."""

    column_fields = ("start", "stop")

    name: Name
    start: str
    stop: str

    def covered(self, data: Dataset, groups: _Groups) -> tuple[Column, str]:
        """With a remark if intervals overlap, since nobody is at risk twice at once."""
        start, stop = interval_ends(data, self.start, self.stop)
        known = ~np.isnan(stop - start)
        rows = np.flatnonzero(known)
        rows = rows[np.lexsort((start[rows], groups.of_row[rows]))]
        # Ranks, lifted by group, let one running maximum serve every group with no rounding.
        stops, ranks = np.unique(stop[rows], return_inverse=True)
        lift = groups.of_row[rows] * len(stops)
        earlier = np.append(-1, np.maximum.accumulate(ranks + lift))[:-1] - lift
        reached = np.where(earlier < 0, -np.inf, stops[np.maximum(earlier, 0)])
        lengths = np.where(known, 0.0, np.nan)
        lengths[rows] = np.maximum(stop[rows] - np.maximum(start[rows], reached), 0)
        overlaps = rows[start[rows] < reached]
        remark = ""
        if len(overlaps):
            remark = f"Intervals overlap (see {data.place(overlaps.min())}). Time that they share was counted once."
        return Column(self.name, Kind.NUMBER, groups.add(lengths)), remark


class ByPeriod(StepPart):
    """`name` is the first day of each period, from the earliest in `column` to the latest."""

    column_fields = ("column",)

    name: Name
    column: str
    unit: Period


class Collapse(Step):
    """Other columns come along if they are constant within each group. `order` decides the first and the last."""

    column_fields = ("by", "columns", "intervals", "periods", "order")
    row_effect = "regroups"

    step: Literal["collapse"] = "collapse"
    by: tuple[str, ...] = ()
    columns: tuple[Total, ...] = ()
    intervals: CoveredTime | None = None
    periods: ByPeriod | None = None
    order: str | None = None

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        if not self.by and not self.periods:
            raise ValueError("Choose the column to total by, such as the person's ID")
        if self.intervals and self.periods:
            raise ValueError("Intervals cannot be split into weeks, months or years. Choose one or the other")
        if len({*self.by, *self.creates}) < len(self.by) + len(self.creates):
            raise ValueError("Each column of the new table needs a name of its own")
        return self

    @property
    def unit(self) -> str:
        """What one row is afterwards."""
        period = [f'{self.periods.unit} of "{self.periods.column}"'] if self.periods else []
        return listed([*(f'"{name}"' for name in self.by), *period])

    @property
    def sentence(self) -> str:
        made = [f'"{total.name}" ({total.phrase})' for total in self.columns]
        if self.intervals:
            made.append(f'"{self.intervals.name}" (the time from "{self.intervals.start}" to "{self.intervals.stop}")')
        return f"Total by {self.unit}" + (f", making {listed(made)}" if made else "")

    @property
    def creates(self) -> tuple[str, ...]:
        return tuple(part.name for part in (self.periods, *self.columns, self.intervals) if part)

    @property
    def _timing(self) -> tuple[str, ...]:
        if self.intervals:
            return (self.intervals.start, self.intervals.stop)
        return (self.periods.column,) if self.periods else ()

    def kept(self, table: StepTable) -> Flags:
        for name in filter(None, self.draws_on):
            table.column(name)
        known = self._keys(table.data) >= 0
        return known & ~np.isnan(calendar_days(table.data, self.periods.column)) if self.periods else known

    def apply(self, table: StepTable) -> StepTable:
        kept = self.kept(table)
        if not kept.any():
            raise UserError("no_rows_left", f"No row has a value in {quoted(self._placing)}.")
        remarks = []
        if not kept.all():
            lost = np.flatnonzero(~kept)
            remarks.append(
                f"Left out, for lack of a value in {quoted(self._placing)}: {counted(len(lost), 'row')} "
                f"(see {table.data.place(lost[0])})."
            )
            table = table.keeping(kept)
        data, (_, firsts, owner_of_row) = table.data, np.unique(self._keys(table.data), True, True)
        owners = _Groups(owner_of_row, len(firsts))
        groups, starts = self._within_periods(data, owners)
        owner = np.repeat(np.arange(owners.size), groups.size // owners.size)
        order = self._order(data)
        made = [total.compute(data, groups, order) for total in self.columns]
        if self.intervals:
            time, remark = self.intervals.covered(data, groups)
            made, remarks = [*made, time], [*remarks, remark]
        remarks += self._doubts(data, made)
        carried, varying = self._carried(data, owners, groups, owner)
        result = replace(table, data=replace(data, columns=())).take(firsts[owner])
        partly_hidden = owners.add(np.isin(data.lines, data.hidden_lines)) > 0
        columns = (*carried, *([starts] if starts else []), *made)
        return replace(
            result,
            data=replace(result.data, columns=columns, hidden_lines=tuple(data.lines[firsts[partly_hidden]].tolist())),
            occasions=starts.as_category() if starts else result.occasions,
            remark=" ".join(filter(None, remarks)),
            note=f"Left behind, as they vary within {self.unit}: {quoted(varying, 12)}." if varying else "",
        )

    def _doubts(self, data: Dataset, made: list[Column]) -> Iterator[str]:
        if [total.of for total in self.columns] == [None] and not self._timing:
            yield (
                "Anyone with no event has no row, and so is not among these totals. If there are such people, open "
                "the table of people and count the events into it."
            )
        for total, column in zip_longest(self.columns, made):
            if (total is None or total.how == "sum") and (gaps := column.missing.sum()):
                yield f'"{column.name}" is missing for {gaps:,} of the {len(column.values):,}, because a part of it is.'
            if total and total.of and total.how in ("sum", "mean") and suspicious_codes(data[total.of]):
                yield (
                    f'"{total.of}" may hold a code for a missing answer, such as 999, which went into "{total.name}". '
                    'If so, set it under "Missing codes".'
                )
            if total and total.value is not None and not column.values.any():
                yield f'No cell of "{total.of}" has the value that "{total.name}" counts.'

    @property
    def _placing(self) -> tuple[str, ...]:
        return (*self.by, *([self.periods.column] if self.periods else []))

    def _keys(self, data: Dataset) -> Integers:
        codes = [cell_codes(key_column(data, name)) for name in self.by]
        return combined(codes) if codes else np.zeros(len(data), np.int64)

    def _within_periods(self, data: Dataset, owners: _Groups) -> tuple[_Groups, Column | None]:
        """Each owner gets every period, with rows or without."""
        if self.periods is None:
            return owners, None
        numbers = period_numbers(calendar_days(data, self.periods.column), self.periods.unit)
        every = np.arange(numbers.min(), numbers.max() + 1)
        check_shape("The table of totals", owners.size * len(every), len(data.columns))
        starts = Column(self.periods.name, Kind.DATE, np.tile(first_days(every, self.periods.unit), owners.size))
        return _Groups(owners.of_row * len(every) + numbers - every[0], len(starts.values)), starts

    def _order(self, data: Dataset) -> Integers:
        name = self.order or next(iter(self._timing), None)
        if name is None or not any(total.how in ("first", "last") for total in self.columns):
            return np.arange(len(data))
        column = data.usable(name)
        # A row with no place in time is neither the first nor the last.
        return (order := np.argsort(column.values, kind="stable"))[~column.missing[order]]

    def _carried(
        self, data: Dataset, owners: _Groups, groups: _Groups, owner: Integers
    ) -> tuple[list[Column], list[str]]:
        # One interval's 90 days, beside the sum of 270, would pass for the person's time at risk.
        spent = {*self.creates, *self._timing, *(total.of for total in self.columns if total.how == "sum")}
        carried, varying = [], []
        for column in data.columns:
            if column.name in spent and column.name not in self.by:
                continue
            if (rows := owners.shared_cells(column)) is not None:
                carried.append(cells_at(column, rows[owner]))
            elif groups is not owners and (rows := groups.shared_cells(column)) is not None:
                carried.append(cells_at(column, rows))
            elif column.name not in self.draws_on:
                varying.append(column.name)
        return carried, varying
