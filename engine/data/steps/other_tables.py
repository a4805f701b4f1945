"""Steps that draw on another sheet or file: joining its columns, counting its rows, or appending them."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from pydantic import Field, JsonValue, model_validator

from engine.arrays import Flags, Integers
from engine.data.dataset import Column, Dataset, Kind, unused_name
from engine.data.limits import check_shape
from engine.data.steps.base import Name, Step, StepPart, StepTable, TableKey, cells_at, quoted, recoded, table_title
from engine.data.steps.cells import interval_ends, times
from engine.data.steps.columns import SetType, as_text
from engine.data.steps.keys import folded, key_column, named_keys, shared_codes
from engine.data.steps.rows import Condition
from engine.messages import UserError
from engine.report.formats import counted


class OtherTableStep(Step):
    """`data` and `sheet` name one of the table's `others`. `read` has an analysis file's settings for reading it."""

    data: Name
    sheet: str | None = None
    read: dict[str, JsonValue] | None = None

    @property
    def key(self) -> TableKey:
        return self.data, self.sheet

    @property
    def title(self) -> str:
        return table_title(self.key)

    def other(self, table: StepTable) -> Dataset:
        if self.key not in table.others:
            raise UserError("table_absent", f"{self.title} is not in this project. Remove the step, and make it again.")
        return table.others[self.key]

    @abstractmethod
    def combined(self, table: StepTable) -> StepTable: ...

    def apply(self, table: StepTable) -> StepTable:
        result = self.combined(table)
        if hidden := len(self.other(table).declared.hidden_rows):
            remark = f"Used too, though hidden in that sheet: {counted(hidden, 'row')}."
            return replace(result, remark=f"{result.remark} {remark}".strip())
        return result

    @contextmanager
    def _about_the_other(self) -> Iterator[None]:
        """A refusal's remedies would act on the wrong table, and it may quote a cell."""
        try:
            yield
        except UserError as error:
            text = f"A column of {self.title} cannot be used. See the steps under Data."
            raise UserError(error.code, text, quoting=f"In {self.title}: {error.notice.in_full}") from error


@dataclass(frozen=True, eq=False)
class _Side:
    """One table's keys. `matched` says which of its rows have a partner in the other."""

    columns: list[Column]
    codes: Integers
    matched: Flags

    def unmatched(self, where: str) -> str:
        rows = np.flatnonzero(~self.matched)
        return f"With no match, {where}: {named_keys(self.columns, self.codes, rows)}." if len(rows) else ""

    @property
    def repeats(self) -> Integers:
        """The rows whose key another row has too."""
        return np.flatnonzero((np.bincount(self.codes + 1)[self.codes + 1] > 1) & (self.codes >= 0))


class KeyedStep(OtherTableStep):
    """`on` pairs each column here with one there."""

    on: dict[str, str] = Field(min_length=1)

    def _sides(self, table: StepTable) -> tuple[_Side, _Side]:
        other = self.other(table)
        here = [key_column(table.data, table.column(name).name) for name in self.on]
        with self._about_the_other():
            there = [key_column(other, name) for name in self.on.values()]
        ours, theirs = shared_codes(here, there)
        matched = np.isin(ours, theirs) & (ours >= 0)
        if not matched.any():
            text = f"No {quoted(self.on)} here matches any {quoted(self.on.values())} in {self.title}. "
            text += "Choose the columns that hold the same codes in both."
            examples = f' The first are "{here[0].text(0)}" and "{there[0].text(0)}".'
            raise UserError("no_match", text, quoting=text + examples)
        return _Side(here, ours, matched), _Side(there, theirs, np.isin(theirs, ours) & (theirs >= 0))


class Join(KeyedStep):
    """Brings `columns`, or all but the keys. The rows here stay as they are."""

    column_fields = ("on",)

    step: Literal["join"] = "join"
    columns: tuple[str, ...] | None = Field(None, min_length=1)

    @property
    def sentence(self) -> str:
        return f"Join {quoted(self.columns) if self.columns else 'the columns'} from {self.title}, by {quoted(self.on)}"

    def combined(self, table: StepTable) -> StepTable:
        other, (here, there) = self.other(table), self._sides(table)
        if len(repeats := there.repeats):
            self._refuse_repeats(other, there, repeats)
        names = self.columns or [column.name for column in other.columns if column.name not in self.on.values()]
        check_shape("The joined table", len(table.data), len(table.data.columns) + len(names))
        row_of_key = np.full(max(here.codes.max(), there.codes.max()) + 1, -1)
        row_of_key[there.codes[there.matched]] = np.flatnonzero(there.matched)
        rows = np.where(here.matched, row_of_key[here.codes], -1)
        taken, brought, renamed = {column.name for column in table.data.columns}, [], []
        for name in dict.fromkeys(names):
            with self._about_the_other():
                column = other[name]
            if name in taken:
                column = replace(column, name=unused_name(name, taken.union(names)))
                renamed.append(f'"{name}" was here already, so the new one is "{column.name}".')
            taken.add(column.name)
            brought.append(cells_at(column, rows))
        absent = (~here.matched).sum()
        notes = [
            f"Matched: {here.matched.sum():,} of {counted(len(rows), 'row')} here, "
            f"and {there.matched.sum():,} of {len(other):,} there.",
            *renamed,
        ]
        return replace(
            table,
            data=replace(table.data, columns=(*table.data.columns, *brought)),
            note=" ".join(notes),
            remark=f"The new columns are missing in the {counted(absent, 'row')} with no match." if absent else "",
            quoting="\n".join(filter(None, [here.unmatched("here"), there.unmatched("there")])),
        )

    def _refuse_repeats(self, other: Dataset, there: _Side, repeats: Integers) -> None:
        first, second = repeats[there.codes[repeats] == there.codes[repeats[0]]][:2]
        lead = f"{self.title} has more than one row for the same {quoted(self.on.values())}"
        rest = (
            f" (see {other.place(first)} and {other.place(second)}), and a join must not multiply rows. "
            "Remove the repeats, match by a further column too, or count those rows as events."
        )
        raise UserError(
            "key_repeated", lead + rest, quoting=f"{lead}: {named_keys(there.columns, there.codes, repeats)}{rest}"
        )


class Between(StepPart):
    """An event counts if its `date` lies from `start` to `stop`, columns here, with both ends included."""

    column_fields = ("start", "stop")

    date: str
    start: str
    stop: str


class CountEvents(KeyedStep):
    """Only the rows there that meet every condition in `where` are counted."""

    column_fields = ("on", "between")

    step: Literal["count_events"] = "count_events"
    name: Name
    where: tuple[Condition, ...] = ()
    between: Between | None = None

    @property
    def sentence(self) -> str:
        text = f'Count "{self.name}": the rows of {self.title} for each {quoted(self.on)}'
        if self.where:
            text += " where " + " and ".join(condition.phrase for condition in self.where)
        if self.between:
            text += f', with "{self.between.date}" from "{self.between.start}" to "{self.between.stop}"'
        return text

    @property
    def creates(self) -> tuple[str, ...]:
        return (self.name,)

    def combined(self, table: StepTable) -> StepTable:
        table.require_free(self.name)
        other, (here, there) = StepTable(self.other(table)), self._sides(table)
        with self._about_the_other():
            wanted = np.logical_and.reduce([np.ones(len(other.data), bool), *(c.holds(other) for c in self.where)])
            remarks = [condition.remark(other) for condition in self.where]
        counts, counted_once, undated = self._count(table, here, there, np.flatnonzero(wanted & there.matched))
        counts[here.codes < 0] = np.nan
        for size, remark in (
            ((wanted & ~there.matched).sum(), "Not counted, as they match nobody here: {} there."),
            (undated, "Not counted, as they have no date: {} there."),
            (np.isnan(counts).sum(), "The count is missing, for lack of a key or a date, in {} here."),
            (np.nansum(counts) > counted_once, "Rows here share a key, so some events are counted more than once."),
        ):
            remarks += [remark.format(counted(size, "row"))] if size else []
        note = (
            f"Counted: {counted_once:,} of {counted(len(other.data), 'row')} there. "
            f"With none, and so 0: {(counts == 0).sum():,} of {counted(len(counts), 'row')} here."
        )
        result = table.with_column(self.name, Column(self.name, Kind.NUMBER, counts), " ".join(filter(None, remarks)))
        return replace(
            result, note=note, quoting="\n".join(filter(None, [there.unmatched("there"), here.unmatched("here")]))
        )

    def _count(self, table: StepTable, here: _Side, there: _Side, events: Integers) -> tuple[np.ndarray, int, int]:
        """Each row's count, how many events went into any, and how many could not for lack of a date."""
        if self.between is None:
            by_key = np.bincount(there.codes[events], minlength=here.codes.max() + 1)
            return by_key[here.codes].astype(float), len(events), 0
        start, stop = interval_ends(table.data, self.between.start, self.between.stop)
        with self._about_the_other():
            when = times(self.other(table), self.between.date)[0][events]
        if self.other(table)[self.between.date].kind is not table.data[self.between.start].kind:
            text = f'"{self.between.date}" and "{self.between.start}" must both be dates, or both numbers.'
            raise UserError("wrong_type", text)
        dated, known = ~np.isnan(when), ~np.isnan(stop - start) & (here.codes >= 0)
        # One sortable whole number for a key and a time: the time's rank, lifted by the key.
        moments, ranks = np.unique(np.concatenate([start[known], stop[known], when[dated]]), return_inverse=True)
        keys = np.concatenate([here.codes[known], here.codes[known], there.codes[events][dated]])
        opens, closes, happens = np.split(keys * len(moments) + ranks, [known.sum(), 2 * known.sum()])
        happens.sort()
        # Where one of a person's intervals ends as the next begins, that day's events belong to the earlier.
        opens = opens + (np.isin(opens, closes[closes > opens]))
        low, high = np.searchsorted(happens, opens), np.searchsorted(happens, closes, "right")
        counts = np.full(len(start), np.nan)
        counts[known] = high - low
        depth = np.cumsum(np.bincount(low, minlength=len(happens) + 1) - np.bincount(high, minlength=len(happens) + 1))
        return counts, int(np.count_nonzero(depth)), int((~dated).sum())


class Append(OtherTableStep):
    """The new column `origin` holds `here` for the rows so far and `there` for the new. Later appends may share it."""

    row_effect = "adds"

    step: Literal["append"] = "append"
    origin: Name = "origin"
    here: Name = "First file"
    there: Name = "Second file"

    @model_validator(mode="after")
    def _tells_apart(self) -> Self:
        if self.here == self.there:
            raise ValueError("Give the two sets of rows different names")
        return self

    @property
    def sentence(self) -> str:
        return f'Append the rows of {self.title}, with "{self.origin}" to tell them apart'

    @property
    def creates(self) -> tuple[str, ...]:
        return (self.origin,)

    def combined(self, table: StepTable) -> StepTable:
        data, other = table.data, self.other(table)
        sizes = len(data), len(other)
        if table.origins and self.title in table.origins.levels:
            raise UserError("appended_twice", f"{self.title} has been appended already. Choose another sheet or file.")
        if table.origins is None or (self.origin in data and data[self.origin].kind is not Kind.CATEGORY):
            table.require_free(self.origin)
        StepTable(other).require_free(self.origin)
        partners = _partners(data, other)
        if not partners:
            text = f"{self.title} has no column with the same name as one here. Check that it is the right table."
            raise UserError("no_match", text)
        only_here = [column.name for column in data.columns if column.name not in (*partners, self.origin)]
        only_there = [column for column in other.columns if column not in partners.values()]
        check_shape("The appended table", sum(sizes), len(data.columns) + len(only_there) + 1)
        earlier = data[self.origin] if self.origin in data else _constant(self.origin, self.here, len(data))
        pairs = [
            *((column, partners.get(column.name)) for column in data.columns if column.name != self.origin),
            *((None, column) for column in only_there),
            (earlier, _constant(self.origin, self.there, len(other))),
        ]
        columns = [_stacked(pair, sizes) for pair in pairs]
        retyped = [
            column.name
            for column, pair in zip(columns, pairs, strict=True)
            if len({part.kind for part in pair if part and not part.missing.all()}) > 1
        ]
        new_levels = [
            upper.name
            for upper, lower in pairs[:-1]
            if upper and lower and upper.levels and lower.levels and len(upper.levels) * 2 <= len(data)
            if not set(lower.levels) <= set(upper.levels)
        ]
        hidden = tuple(data.lines[data.declared.hidden_rows].tolist())
        remarks = {
            "Only here, so missing in the new rows": only_here,
            "Only there, so missing in the earlier rows": [column.name for column in only_there],
            "Of different types in the two": retyped,
            "With values there that do not occur here": new_levels,
        }
        return replace(
            table,
            data=replace(
                data, columns=tuple(columns), lines=np.concatenate([data.lines, other.lines]), hidden_lines=hidden
            ),
            occasions=table.occasions and _stacked((table.occasions, None), sizes),
            origins=_stacked((table.origins, _constant("", self.title, len(other))), sizes),
            note=f"Matched by name: {counted(len(partners), 'column')}.",
            remark=" ".join(f"{lead}: {quoted(names, 12)}." for lead, names in remarks.items() if names),
        )


def _partners(data: Dataset, other: Dataset) -> dict[str, Column]:
    """By the name of each column here, the one there with that name, or else with it in other case and spacing."""
    partners = {column.name: other[column.name] for column in data.columns if column.name in other}
    spare = {folded(column.name): column for column in other.columns if column.name not in partners}
    for column in data.columns:
        if column.name not in partners and folded(column.name) in spare:
            partners[column.name] = spare.pop(folded(column.name))
    return partners


def _constant(name: str, level: str, size: int) -> Column:
    return Column(name, Kind.CATEGORY, np.zeros(size, np.int32), (level,))


def _stacked(pair: Sequence[Column | None], sizes: Sequence[int]) -> Column:
    """One above the other, with no cell lost. A part that is absent or empty takes the type of the other."""
    given = [part for part in pair if part]
    filled = [part for part in given if part.strays or not part.missing.all()] or given[:1]
    model = filled[0]
    parts = [
        part if part in filled else cells_at(model, np.full(size, -1)) for part, size in zip(pair, sizes, strict=True)
    ]
    if parts[0].kind is not parts[1].kind:
        try:
            parts = [SetType(column=part.name, kind=model.kind).alter(part) for part in parts]
        except UserError:
            parts = list(map(as_text, parts))
    upper, lower = parts
    if upper.kind is Kind.CATEGORY:
        levels = dict.fromkeys((*upper.levels, *lower.levels))
        upper, lower = (recoded(part, part.levels, levels) for part in parts)
    return replace(
        upper,
        name=given[0].name,
        label=given[0].label or given[-1].label,
        values=np.concatenate([upper.values, lower.values]),
        strays={**upper.strays, **{row + sizes[0]: text for row, text in lower.strays.items()}},
        code_labels={**lower.code_labels, **upper.code_labels},
        doubt=upper.doubt or lower.doubt,
    )
