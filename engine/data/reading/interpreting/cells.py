"""A column as the file has it, before anything is made of it.

Each distinct text is held once, so the work of interpreting a column grows with its variety and not its length.
"""

import datetime
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.data.dataset import number_text
from engine.jobs import Job

BATCH = 20_000
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad"))


def tidy(text: str) -> str:
    """Without the differences that nobody can see: stray spaces, and the two ways to encode an accent."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def value_text(value: Any) -> str:
    """Any value that a workbook or a statistics package holds, as text that the readers understand."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds")
    return str(value)


def batches(texts: np.ndarray, job: Job) -> Iterator[list[str]]:
    for start in range(0, len(texts), BATCH):
        job.check()
        yield texts[start : start + BATCH].tolist()


def _factorize(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    import pandas as pd  # slow to import, and a saved project needs none of it

    codes, distinct = pd.factorize(texts)
    return codes, distinct


@dataclass(frozen=True, eq=False)
class Cells:
    """`codes` are positions in `texts`, with -1 for a cell that is empty or whose value is in `numbers`.

    `repeated` marks the cells that were filled from a merged cell above them.
    """

    codes: np.ndarray
    texts: np.ndarray
    numbers: Floats | None = None
    repeated: Flags | None = None
    tidied: bool = False

    @classmethod
    def of_texts(cls, texts: Sequence[str] | np.ndarray) -> "Cells":
        codes, distinct = _factorize(np.asarray(texts, object))
        return cls(codes.astype(np.int32), distinct)

    @classmethod
    def of_numbers(cls, numbers: Floats) -> "Cells":
        return cls(np.broadcast_to(np.int8(-1), len(numbers)), np.empty(0, object), numbers)

    @classmethod
    def of_values(cls, values: Sequence[Any]) -> "Cells":
        kinds = set(map(type, values))
        if kinds <= {float, int, type(None)}:
            return cls.of_numbers(np.array(values, float))
        if kinds == {str}:
            return cls.of_texts(values)
        cells = cls.of_texts(["" if type(value) in (float, int) else value_text(value) for value in values])
        if kinds.isdisjoint({float, int}):
            return cells
        return replace(cells, numbers=np.array([v if type(v) in (float, int) else np.nan for v in values], float))

    @classmethod
    def joined(cls, pieces: Sequence["Cells"], job: Job) -> "Cells":
        """The pieces end to end, with their texts tidied and each held once."""
        texts = np.concatenate([piece.texts for piece in pieces])
        tidied = False
        for index, batch in enumerate(batches(texts, job)):
            # One look at the whole batch spares a call for each text in a column of a million identifiers.
            whole = " ".join(batch)
            if not (whole.isascii() and whole.isprintable() and "  " not in f" {whole} "):
                clean = [tidy(text) for text in batch]
                tidied = tidied or any(text != text.strip() for text in batch)
                texts[index * BATCH : (index + 1) * BATCH] = [text or None for text in clean]
        positions, distinct = _factorize(texts)
        # Touching fresh memory is much of the cost of a large file.
        positions = positions.astype(np.int16 if len(distinct) < 30_000 else np.int32)
        ends = np.cumsum([len(piece.texts) for piece in pieces])
        codes = [
            piece.spread(positions[end - len(piece.texts) : end], -1) if len(piece.texts) else piece.codes
            for piece, end in zip(pieces, ends, strict=True)
        ]
        numbers = None
        if any(piece.numbers is not None for piece in pieces):
            numbers = np.concatenate([np.full(len(p), np.nan) if p.numbers is None else p.numbers for p in pieces])
        return cls(np.concatenate(codes), distinct, numbers, tidied=tidied)

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def counts(self) -> Integers:
        """How many cells hold each text."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.texts))

    @property
    def filled(self) -> Flags:
        return self.codes >= 0 if self.numbers is None else (self.codes >= 0) | ~np.isnan(self.numbers)

    def spread(self, by_text: np.ndarray, otherwise: Any) -> np.ndarray:
        """One value for each text becomes one for each cell."""
        return np.append(by_text, np.array(otherwise, by_text.dtype)).take(self.codes)

    def as_numbers(self, by_text: Floats, *, last_use: bool = False) -> Floats:
        """On their `last_use` the cells give up their own array, which saves a copy."""
        if self.numbers is None:
            return self.spread(by_text, np.nan)
        values = self.numbers if last_use else self.numbers.copy()
        written = np.flatnonzero(self.codes >= 0)
        values[written] = by_text[self.codes[written]]
        return values

    def text(self, row: int) -> str:
        if self.codes[row] >= 0:
            return str(self.texts[self.codes[row]])
        return "" if self.numbers is None or np.isnan(self.numbers[row]) else number_text(self.numbers[row])

    def first_row(self, position: int) -> int:
        return int(np.argmax(self.codes == position))

    def without_texts(self, unwanted: Flags) -> "Cells":
        """With the cells that hold these texts emptied."""
        if not unwanted.any():
            return self
        positions = np.where(unwanted, -1, np.cumsum(~unwanted) - 1).astype(np.int32)
        return replace(self, codes=self.spread(positions, -1), texts=self.texts[~unwanted])

    def take(self, rows: Flags | Integers) -> "Cells":
        taken = replace(
            self,
            codes=self.codes[rows],
            numbers=None if self.numbers is None else self.numbers[rows],
            repeated=None if self.repeated is None else self.repeated[rows],
        )
        return taken.without_texts(taken.counts == 0)
