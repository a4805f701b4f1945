"""Which rows share a key, within one table or across two."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from engine.arrays import Integers
from engine.data.dataset import Column, Dataset, Kind, number_text
from engine.data.steps.columns import as_text
from engine.report.formats import listed

_WHOLE_NUMBER = re.compile(r"(-?)0*(\d+?)(?:[.,]0*)?")
_MOST_LISTED = 12


def key_column(data: Dataset, name: str) -> Column:
    """Stray text is no obstacle in a key: "A12" among numbers is an ID like the others."""
    if data[name].doubt:
        data.usable(name)
    return data[name]


def cell_codes(column: Column) -> Integers:
    """A number for each cell, equal for equal cells and rising with their order; -1 where it is empty."""
    if column.kind is Kind.CATEGORY or column.strays:
        return as_text(column).values.astype(np.int64)
    return np.where(column.missing, -1, np.unique(column.values, return_inverse=True)[1])


def combined(codes: Iterable[Integers]) -> Integers:
    """One code for several, in their order; -1 where any is."""
    keys, *others = codes
    for other in others:
        pairs = np.unique(keys * (other.max() + 1) + other, return_inverse=True)[1]
        keys = np.where((keys < 0) | (other < 0), -1, pairs)
    return keys


def shared_codes(here: Sequence[Column], there: Sequence[Column]) -> tuple[Integers, Integers]:
    """Codes for the rows of two tables, equal where their keys match; -1 where part of a key is empty."""
    codes = combined(_codes_across(*pair) for pair in zip(here, there, strict=True))
    return codes[: len(here[0].values)], codes[len(here[0].values) :]


def _codes_across(*columns: Column) -> Integers:
    if columns[0].kind is columns[1].kind is not Kind.CATEGORY and not any(column.strays for column in columns):
        values = np.concatenate([column.values for column in columns])
        return cell_codes(Column("", Kind.NUMBER, np.floor(values) if columns[0].kind is Kind.DATE else values))
    # A column of numbers has lost its leading zeros. Between two columns of text, "007" and "7" may be two people.
    numeric = any(column.kind is Kind.NUMBER for column in columns)
    known, codes = {"": -1}, []
    for column in map(as_text, columns):
        lookup = [known.setdefault(_plain(level, numeric), len(known)) for level in column.levels]
        codes.append(np.array([*lookup, -1])[column.values])
    return np.concatenate(codes)


def _plain(text: str, numeric: bool) -> str:
    text = folded(text)
    if numeric and (whole := _WHOLE_NUMBER.fullmatch(text)):
        return whole[1] + whole[2]
    return number_text(float(text)) if numeric and re.fullmatch(r"-?\d+\.\d+", text) else text


def folded(text: str) -> str:
    """Without its spaces and letter case."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def named_keys(columns: Sequence[Column], codes: Integers, rows: Integers) -> str:
    """The distinct keys of these rows, in words. It quotes the file."""
    firsts = rows[np.sort(np.unique(codes[rows], return_index=True)[1])]
    names = [" / ".join(column.text(row) or "(empty)" for column in columns) for row in firsts[:_MOST_LISTED]]
    more = [f"{len(firsts) - len(names):,} more"] if len(firsts) > len(names) else []
    return listed([*(f'"{name}"' for name in names), *more], _MOST_LISTED + 1)
