"""Splitting text into cells.

The `csv` module is exact about lines and uneven rows, but slow. pandas is fast, but hides both. So the text is taken
in blocks, and a block goes to pandas only once it has been shown to be perfectly regular.
"""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice
from typing import TextIO

import numpy as np
import pandas as pd

from engine.arrays import Flags, Integers
from engine.data import limits
from engine.data.numbers import NAMES_AN_IDENTIFIER
from engine.data.reading.data_file import DataFile
from engine.data.reading.interpreting.cells import Cells
from engine.data.reading.interpreting.missing import AMONG_NUMBERS
from engine.data.reading.options import ReadOptions
from engine.data.reading.wording import quoted
from engine.jobs import Job

BLOCK_CHARACTERS = 8_000_000
_CHARACTERS_PER_COLUMN = 5000  # pandas has a fixed cost for each column of each block
_SPLITTERS = 2
_CAREFUL_CELLS = 100_000
_NEWLINE, _QUOTE = ord("\n"), ord('"')
_PLAIN_NUMBER = {mark: re.compile(rf" *-?(?:0|[1-9]\d{{0,14}})([{mark}]\d+)?(?:[eE][+-]?\d+)? *") for mark in ".,"}
_COULD_BE_THOUSANDS = re.compile(r" *-?[1-9]\d{0,2}[.,]\d{3} *")


class MalformedError(Exception):
    """The text continues a sentence that starts with the file's name."""

    def __init__(self, code: str, text: str) -> None:
        super().__init__(text)
        self.code = code


class Records:
    """A stream of rows, which knows the line that it has reached."""

    def __init__(self, stream: TextIO, separator: str) -> None:
        self.separator = separator
        self.line = 0
        self._stream = stream
        self._after_quote = re.compile(rf'(?<=") +(?={re.escape(separator)})| +$' if separator != " " else " +$")

    @property
    def position(self) -> int:
        return self._stream.buffer.tell()

    def skip_line(self) -> None:
        self._stream.readline()
        self.line += 1

    def block(self, size: int) -> str:
        text = self._stream.read(size) + self._stream.readline()
        return text if not text or text.endswith("\n") else text + "\n"

    def take(self, count: int, name: str, job: Job) -> tuple[list[list[str]], list[int]]:
        rows, lines = [], []
        for row, line in islice(self._parse(self._stream), count):
            job.check()
            limits.check_shape(name, 1, len(row))
            rows.append(row)
            lines.append(line)
        return rows, lines

    def parse_block(self, text: str) -> Iterator[tuple[list[str], int]]:
        """The block's rows, the last of which may run on into the stream."""
        end = self.line + text.count("\n")
        for record in self._parse(chain(io.StringIO(text), self._stream)):
            yield record
            if self.line >= end:
                return

    def _parse(self, lines: Iterable[str]) -> Iterator[tuple[list[str], int]]:
        before = self.line
        reader = csv.reader(map(self._prepare, lines), delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                first, self.line = self.line + 1, before + reader.line_num
                yield row, first
        except csv.Error as error:
            raise MalformedError(
                "stray_quote",
                f'has a quotation mark (") on line {self.line + 1} that is not closed at the end of its cell. '
                "Remove the mark, or check that the separator is right.",
            ) from error

    def _prepare(self, line: str) -> str:
        if '" ' in line or self.separator == " ":
            line = self._after_quote.sub("", line)
        return line.replace("\0", " ")


class Body:
    """Collects the rows under the header, given the first of them."""

    def __init__(
        self, names: list[str], rows: list[list[str]], lines: list[int], separator: str, options: ReadOptions
    ) -> None:
        lengths = Counter(len(row) for row in rows if any(row[1:]) or len(names) == 1)
        commonest = lengths.most_common(1)[0][0] if lengths else len(names) or 1
        self._named = max((index + 1 for index, name in enumerate(names) if name), default=commonest)
        self._usual = max(commonest, self._named) if names and lengths[len(names)] < lengths[commonest] else 0
        self._usual = self._usual or len(names) or commonest
        self.width = min(len(names) or commonest, self._usual)
        self.length = 0
        self.uneven: dict[int, tuple[int, int]] = {}
        self._separator = separator
        self._pieces: list[list[Cells]] = [[] for _ in range(self.width)]
        self._lines: list[Integers] = []
        head = self._add_rows(rows, lines)
        self._plan = _Plan(head, names, options)

    def read_rest(self, records: Records, source: DataFile, job: Job) -> None:
        """pandas splits text without holding Python's lock, so it does that while the next block is checked."""
        waiting: deque[tuple[Future[list[Cells]], Integers]] = deque()

        def collect(leaving: int) -> None:
            while len(waiting) > leaving:
                split, lines = waiting.popleft()
                self._add(split.result(), lines)
            limits.check_shape(source.name, self.length, self.width)

        # Once glibc has seen an allocation this large freed, it reuses the blocks' memory instead of mapping it anew.
        np.empty(30 << 20, np.uint8)
        with ThreadPoolExecutor(_SPLITTERS, "countwise-splitter") as pool:
            while text := records.block(max(BLOCK_CHARACTERS, _CHARACTERS_PER_COLUMN * self.width)):
                job.progress("Reading the file", records.position, source.size)
                block = _regular_block(text.encode(), self._separator, self._usual, self.width)
                if block is None:
                    collect(0)
                    self._add_carefully(records.parse_block(text), job)
                else:
                    lines = records.line + 1 + np.append(0, block.ends[:-1])
                    records.line += int(block.ends[-1])
                    waiting.append((pool.submit(self._plan.split, block, self._separator, job), lines))
                    collect(_SPLITTERS)
            collect(0)

    def _add_carefully(self, rows: Iterator[tuple[list[str], int]], job: Job) -> None:
        while batch := list(islice(rows, max(500, _CAREFUL_CELLS // self.width))):
            job.check()
            self._add_rows([row for row, _ in batch], [line for _, line in batch])

    def columns(self, job: Job) -> list[Cells]:
        columns = []
        while self._pieces:
            job.check()
            columns.append(Cells.joined(self._pieces.pop(0), job))
        return columns

    def lines(self) -> Integers:
        return np.concatenate(self._lines)

    def _add(self, columns: list[Cells], lines: Integers) -> None:
        for pieces, cells in zip(self._pieces, columns, strict=True):
            pieces.append(cells)
        self._lines.append(lines)
        self.length += len(lines)

    def _add_rows(self, rows: list[list[str]], lines: list[int]) -> list[Cells]:
        grid = np.empty((len(rows), self.width), object)
        for index, row in enumerate(rows):
            is_regular = len(row) == self._usual == self.width
            grid[index] = row if is_regular else self._fitted(row, self.length + index, lines[index])
        columns = [Cells.of_texts(texts) for texts in grid.T]
        self._add(columns, np.array(lines, np.int64))
        return columns

    def _fitted(self, row: list[str], index: int, line: int) -> list[str]:
        surplus = [cell for cell in row[self.width :] if cell.strip()]
        if surplus and not row[0].startswith("# "):
            raise MalformedError(
                "surplus_cells",
                f"has {len(row)} cells on line {line}, but {self.width} columns, which leaves {quoted(surplus[0])} "
                "over. A value there may contain the separator: put it in quotation marks. If most lines are like "
                "this one, check the separator and the header.",
            )
        lacks_only_padding = self._named <= len(row) < self._usual and row[self._named - 1].strip()
        if row and len(row) != self._usual and not lacks_only_padding:
            self.uneven[index] = len(row), self._usual
        return row[: self.width] + [""] * (self.width - len(row))


@dataclass(frozen=True)
class _Block:
    """Each row ends on line `ends` of the block, at byte `stops`."""

    data: bytes
    ends: Integers
    stops: Integers
    is_separator: Flags

    def has_leading_zero(self, column: int) -> bool:
        characters = np.frombuffer(self.data, np.uint8)
        if column:
            starts = 1 + np.flatnonzero(self.is_separator).reshape(len(self.stops), -1)[:, column - 1]
        else:
            starts = 1 + np.append(-1, self.stops[:-1])
        starts += np.isin(characters[starts], [_QUOTE, ord(" ")])
        following = characters[starts[characters[starts] == ord("0")] + 1]
        return bool(((following >= ord("0")) & (following <= ord("9"))).any())


def _regular_block(data: bytes, separator: str, cells: int, width: int) -> _Block | None:
    """The block, provided that every row has `cells` cells, and that those beyond the first `width` are empty."""
    if b"\0" in data or data.startswith(b"\xef\xbb\xbf") or (separator == " " and b"  " in data):
        return None
    characters = np.frombuffer(data, np.uint8)
    newlines = np.flatnonzero(characters == _NEWLINE)
    is_separator = characters == ord(separator)
    ends = np.arange(len(newlines))
    if b'"' in data:
        is_quote = characters == _QUOTE
        quotes = np.flatnonzero(is_quote)
        # Index -1 is the block's last newline, which serves for the one before its start.
        neighbours = np.concatenate([characters[quotes[::2] - 1], characters[quotes[1::2] + 1]])
        if len(quotes) % 2 or not np.isin(neighbours, [ord(separator), _NEWLINE, _QUOTE]).all():
            return None
        outside = ~np.logical_xor.accumulate(is_quote)
        is_separator &= outside
        ends = np.flatnonzero(outside[newlines])
    stops = newlines[ends]
    if not np.array_equal(_count_before(is_separator, stops), (cells - 1) * np.arange(1, len(stops) + 1)):
        return None
    if not all(is_separator[stops - back].all() for back in range(1, cells - width + 1)):
        return None
    return _Block(data, ends + 1, stops, is_separator)


def _count_before(flags: Flags, positions: Integers) -> Integers:
    """How many flags are set before each position. Counting 64 at a time is far quicker than listing them."""
    packed = np.packbits(flags, bitorder="little")
    words = np.pad(packed, (0, -len(packed) % 8)).view("<u8")
    from_there_on = np.bitwise_count(words[positions >> 6] >> (positions & 63).astype(np.uint64))
    counts: Integers = np.bitwise_count(words).cumsum(dtype=np.int64)[positions >> 6] - from_there_on
    return counts


class _Plan:
    """Which columns pandas may read straight into numbers, because their first rows leave no doubt how."""

    def __init__(self, head: list[Cells], names: list[str], options: ReadOptions) -> None:
        marks = AMONG_NUMBERS if options.missing is None else frozenset()
        texts = [[text for text in cells.texts if text and text not in marks] for cells in head]
        forms = {mark: [_plain_form(column, mark) for column in texts] for mark in options.decimal or ".,"}
        self._decimal = max(forms, key=lambda mark: forms[mark].count("fractional"))
        chosen = {index for index, name in enumerate(names) if name in options.columns}
        self._spelled = {index for index, name in enumerate(names) if NAMES_AN_IDENTIFIER.search(name)}
        chosen |= {index for index, form in enumerate(forms[self._decimal]) if form == "fractional"} & self._spelled
        self._forms = {index: form for index, form in enumerate(forms[self._decimal]) if form and index not in chosen}
        self._marks = {index: ["", *marks.intersection(head[index].texts)] for index in self._forms}
        self._width = len(head)
        self._identifiers = {index for index, cells in enumerate(head) if len(cells.texts) > 0.9 * len(cells)}

    def split(self, block: _Block, separator: str, job: Job) -> list[Cells]:
        data, every = block.data, list(range(self._width))
        plain = {index for index in self._forms if not (index in self._spelled and block.has_leading_zero(index))}
        frame = self._read(data, separator, every, as_text=[index for index in every if index not in plain])
        columns = {}
        for index, series in frame.items():
            job.check()
            columns[index] = self._numbers(index, series) if index in plain else self._texts(index, series)
        if failed := [index for index in every if columns[index] is None]:
            again = self._read(data, separator, failed, as_text=failed)
            columns |= {index: self._texts(index, series) for index, series in again.items()}
        return [cells for cells in columns.values() if cells is not None]

    def _read(self, data: bytes, separator: str, wanted: list[int], as_text: list[int]) -> pd.DataFrame:
        # Not "category", whose levels pandas turns into numbers.
        types = dict.fromkeys(as_text, object)
        return pd.read_csv(
            io.BytesIO(data),
            sep=separator,
            header=None,
            usecols=wanted,
            dtype=types,
            decimal=self._decimal,
            na_values={index: marks for index, marks in self._marks.items() if index not in types},
            keep_default_na=False,
            skip_blank_lines=False,
            low_memory=False,
        )

    def _texts(self, index: int, series: pd.Series) -> Cells:
        texts = series.to_numpy()
        # Identifiers seldom repeat, so looking for repeats can wait until the pieces are joined.
        return (
            Cells(np.arange(len(texts), dtype=np.int32), texts) if index in self._identifiers else Cells.of_texts(texts)
        )

    def _numbers(self, index: int, series: pd.Series) -> Cells | None:
        if series.dtype.kind not in "if":
            return None
        values = series.to_numpy(float)
        if np.fmax.reduce(np.abs(values), initial=0) >= 1e15:
            return None
        if self._forms[index] == "whole" and series.dtype.kind == "f":
            # Without gaps to explain it, a float means that some cell has a mark, which may group thousands.
            gaps = np.isnan(values)
            if not gaps.any() or not (gaps | (values == np.floor(values))).all():
                return None
        return Cells.of_numbers(values)


def _plain_form(texts: list[str], decimal: str) -> str | None:
    if not texts or not all(matches := [_PLAIN_NUMBER[decimal].fullmatch(text) for text in texts]):
        return None
    fractions = [match[0] for match in matches if match and match[1]]
    if not fractions:
        return "whole"
    return None if all(map(_COULD_BE_THOUSANDS.fullmatch, fractions)) else "fractional"
