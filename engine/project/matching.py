"""Recognises a row of one export in another, or declines to.

If the two tables are the same throughout, each row is where it was. Otherwise a row must be unchanged and have no
twin in either. Even then, it could be someone else who has come to look the same, so we also ask that a column
identifies people or, failing that, that every earlier row is still there unchanged.

A row that has changed is known by an ID that no other row has in either table. An ID that runs 1, 2, 3 ... may be
dealt out afresh with each export, so then the rest of the row must bear it out.
"""

from functools import cached_property

import numpy as np

from engine.arrays import Flags, Integers
from engine.data.dataset import Column, Dataset, Kind
from engine.data.identifiers import ID_NAME, named_like_id, never_repeats
from engine.data.steps.cells import value_of
from engine.jobs import Job

# In fewer rows, a count or an age may well differ for everyone by chance.
_FEWEST_ROWS_FOR_UNNAMED_ID = 30


class RowMatcher:
    def __init__(self, old: Dataset, new: Dataset, job: Job) -> None:
        self._old, self._new, self._job = old, new, job
        self._shared = [(column, new[column.name]) for column in old.columns if column.name in new]
        self.changed_lines: set[int] = set()  # of the new table, located by their ID alone

    def locate(self, line: int) -> int | str:
        """The line's number in the new table or, if that is in doubt, its first cells, for the analyst to go by."""
        self._job.check()
        rows = np.flatnonzero(self._old.lines == line).tolist()
        if len(rows) != 1:
            return "not in the earlier file either"
        if self._shared and (found := self._new_line(rows[0])) is not None:
            return found
        telling = sorted(self._old.columns, key=lambda column: not named_like_id(column))[:3]
        return "; ".join(f"{column.name}: {column.text(rows[0]) or 'missing'}" for column in telling)

    def _new_line(self, row: int) -> int | None:
        if self._same_throughout:
            return int(self._new.lines[row])
        old_keys, new_keys = self._keys
        matches = np.flatnonzero(new_keys == old_keys[row])
        if not len(matches):
            return self._line_by_id(row)
        if len(matches) != 1 or np.count_nonzero(old_keys == old_keys[row]) != 1:
            return None
        return int(self._new.lines[matches[0]]) if self._only_added or self._identified[row] else None

    def _line_by_id(self, row: int) -> int | None:
        if not self._unique_ids or any(old.missing[row] for old, _ in self._unique_ids):
            return None
        old_ids, new_ids = self._id_keys
        matches = np.flatnonzero(new_ids == old_ids[row])
        if len(matches) != 1:
            return None
        match = int(matches[0])
        if self._ids_are_serial and (self._renumbered or not self._bears_out(row, match)):
            return None
        self.changed_lines.add(line := int(self._new.lines[match]))
        return line

    def _bears_out(self, row: int, match: int) -> bool:
        """Whether most of the row's filled cells are the same in `match`, and more than in any other changed row."""
        old_rows, new_rows, codes = self._changed
        position, filled, alike = np.searchsorted(old_rows, row), 0, np.zeros(len(new_rows), int)
        for column, old_codes, new_codes in codes:
            if column.text(row):
                filled += 1
                alike += new_codes == old_codes[position]
        own = alike[np.searchsorted(new_rows, match)]
        return bool(2 * own > filled and np.count_nonzero(alike >= own) == 1)

    @cached_property
    def _changed(self) -> tuple[Integers, Integers, list[tuple[Column, Integers, Integers]]]:
        """The rows of each table that the other lacks, and codes for their cells outside the ID columns."""
        old_keys, new_keys = self._keys
        old_rows, new_rows = np.flatnonzero(~np.isin(old_keys, new_keys)), np.flatnonzero(~np.isin(new_keys, old_keys))
        cells = []
        for old, new in self._shared:
            self._job.check()
            if not named_like_id(old):
                codes = _common_codes(old, new)
                cells.append((old, codes[old_rows], codes[len(self._old) + new_rows]))
        return old_rows, new_rows, cells

    @cached_property
    def _ids(self) -> list[tuple[Column, Column]]:
        return [(old, new) for old, new in self._shared if named_like_id(old)]

    @cached_property
    def _unique_ids(self) -> list[tuple[Column, Column]]:
        return [pair for pair in self._ids if all(map(never_repeats, pair))]

    @cached_property
    def _ids_are_serial(self) -> bool:
        return all(_is_serial(old) and _is_serial(new) for old, new in self._unique_ids)

    @cached_property
    def _id_keys(self) -> tuple[Integers, Integers]:
        return self._keys_from(self._ids)

    @cached_property
    def _keys(self) -> tuple[Integers, Integers]:
        return self._keys_from(self._shared)

    def _keys_from(self, columns: list[tuple[Column, Column]]) -> tuple[Integers, Integers]:
        """A number for each row of each table, equal exactly when the rows agree in all of these columns."""
        size = len(self._old) + len(self._new)
        keys, kinds = np.zeros(size, np.int64), 1
        for done, (old, new) in enumerate(columns):
            self._job.progress("Matching rows", done, len(columns))
            codes = _common_codes(old, new)
            span = int(codes.max()) + 1
            if kinds * span >= 2**62:
                keys, kinds = np.unique(keys, return_inverse=True)[1], size
            keys, kinds = keys * span + codes, kinds * span
        keys = np.unique(keys, return_inverse=True)[1]
        return keys[: len(self._old)], keys[len(self._old) :]

    @cached_property
    def _same_throughout(self) -> bool:
        same_columns = len(self._shared) == len(self._old.columns) == len(self._new.columns)
        return same_columns and len(self._old) == len(self._new) and np.array_equal(*self._keys)

    @cached_property
    def _only_added(self) -> bool:
        if len(self._shared) < len(self._old.columns):
            return False
        old_counts, new_counts = (np.bincount(keys, minlength=len(self._old) + len(self._new)) for keys in self._keys)
        return bool((old_counts <= new_counts).all())

    @cached_property
    def _identified(self) -> Flags:
        """Which of the old rows carry an identifier."""
        identified = np.zeros(len(self._old), bool)
        for old, new in self._shared:
            self._job.check()
            named = bool(ID_NAME.fullmatch(old.name)) or (old, new) in self._unique_ids
            if _counts_rows(old, new):
                trusted = named and not self._renumbered
            else:
                trusted = named or (_tells_apart(old) and _tells_apart(new))
            if trusted:
                identified |= ~old.missing
            if identified.all():
                break
        return identified

    @cached_property
    def _renumbered(self) -> bool:
        """Whether some row has turned up under another number, as happens when an "id" is only a row number."""
        old_keys, new_keys = self._keys
        old_rest, new_rest = self._keys_from([pair for pair in self._shared if not _counts_rows(*pair)])
        return bool(np.isin(old_rest[~np.isin(old_keys, new_keys)], new_rest[~np.isin(new_keys, old_keys)]).any())


def _is_serial(column: Column) -> bool:
    return column.kind is Kind.NUMBER and bool((np.diff(np.sort(column.values[~column.missing])) == 1).all())


def _tells_apart(column: Column) -> bool:
    return len(np.unique(column.values)) == len(column.values) >= _FEWEST_ROWS_FOR_UNNAMED_ID


def _counts_rows(old: Column, new: Column) -> bool:
    """Row numbers, as R and pandas write them, are dealt out afresh with each export."""
    return all(column.kind is Kind.NUMBER and (np.diff(column.values) == 1).all() for column in (old, new))


def _common_codes(old: Column, new: Column) -> Integers:
    """Codes for the old cells followed by the new. A cell keeps its code if only its column's type has changed."""
    kind = Kind.DATE if Kind.DATE in (old.kind, new.kind) else Kind.NUMBER
    texts: dict[str, int] = {}
    numbers, words = [], []
    for column in (old, new):
        if column.kind is Kind.CATEGORY:
            words_only = old.kind is new.kind
            spelt = np.array([*(np.nan if words_only else value_of(level, kind) for level in column.levels), np.nan])
            word = np.array([*(texts.setdefault(level, len(texts) + 1) for level in column.levels), 0])
            numbers.append(spelt[column.values])
            words.append(np.where(np.isnan(spelt), word, 0)[column.values])
        else:
            word = np.zeros(len(column.values), int)
            word[list(column.strays)] = [texts.setdefault(text, len(texts) + 1) for text in column.strays.values()]
            numbers.append(column.values)
            words.append(word)
    distinct, codes = np.unique(np.concatenate(numbers), return_inverse=True)
    said = np.concatenate(words)
    return np.where(said > 0, len(distinct) + said, codes)
