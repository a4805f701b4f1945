"""Values that an analysis worked out for each row, such as fitted values, kept as columns.

They follow from the row's own cells, so they are filed under a digest of those cells and not under the row's place.
No sorting, filter or newer export can then hand a row a value that is not its own.
"""

import base64
import hashlib
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from engine.arrays import Floats, Integers
from engine.data.dataset import Column, Dataset, Kind
from engine.data.steps.base import Name, Step, StepPart, StepTable, quoted

Digests = NDArray[np.uint64]


class SavedColumn(StepPart):
    """`values` are little-endian 64-bit floats in base 64, one for each of the step's digests."""

    name: Name
    label: str
    values: str = Field(repr=False)


class SavedValues(Step):
    """`digests` are ascending 64-bit integers in base 64. `table` is a digest of all the rows there were."""

    column_fields = ("inputs",)

    step: Literal["saved_values"] = "saved_values"
    inputs: tuple[str, ...] = Field(min_length=1)
    digests: str = Field(min_length=1, repr=False)
    table: str
    columns: tuple[SavedColumn, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        size = len(_unpacked(self.digests, "<u8"))
        if not size or any(len(_unpacked(column.values, "<f8")) != size for column in self.columns):
            raise ValueError("The saved values are incomplete")
        return self

    @classmethod
    def of(
        cls, data: Dataset, inputs: tuple[str, ...], rows: Integers, columns: Sequence[tuple[str, str, Floats]]
    ) -> Self:
        """`columns` have a name, a label, and a value for each of `rows` that follows from its `inputs` alone."""
        every = _digests([data[name] for name in inputs])
        digests, firsts = np.unique(every[rows], return_index=True)
        saved = tuple(
            SavedColumn(name=name, label=label, values=_packed(values[firsts], "<f8"))
            for name, label, values in columns
        )
        return cls(inputs=inputs, digests=_packed(digests, "<u8"), table=f"{every.sum():x}", columns=saved)

    @property
    def sentence(self) -> str:
        return f"Save {quoted(self.creates)} from a model"

    @property
    def creates(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def apply(self, table: StepTable) -> StepTable:
        every, known = _digests([table.column(name) for name in self.inputs]), _unpacked(self.digests, "<u8")
        places = np.minimum(np.searchsorted(known, every), len(known) - 1)
        found = known[places] == every
        remark = (
            "The data have changed since these values were saved. They are still those of the earlier fit, and new "
            "or altered rows may have none. Remove this step and save them again."
        ) * (f"{every.sum():x}" != self.table)
        for saved in self.columns:
            table.require_free(saved.name)
            values = np.where(found, _unpacked(saved.values, "<f8")[places], np.nan)
            table = table.with_column(saved.name, Column(saved.name, Kind.NUMBER, values, label=saved.label), remark)
        return table


def _digests(columns: Sequence[Column]) -> Digests:
    """One for each row. Levels count by their text, since another export may number them otherwise."""
    digests = np.zeros(len(columns[0].values), np.uint64)
    for column in columns:
        if column.kind is Kind.CATEGORY:
            texts = b"".join(hashlib.sha256(level.encode()).digest()[:8] for level in column.levels)
            cells = np.frombuffer(texts + bytes(8), "<u8")[column.values]
        else:
            # Adding 0 turns -0 into 0, and every NaN gets the same bits.
            cells = np.where(column.missing, np.inf, column.values + 0.0).view(np.uint64)
        digests = _scrambled(digests + _scrambled(cells))
    return digests


def _scrambled(bits: Digests) -> Digests:
    """The mixing function of SplitMix64 (Steele, Lea and Flood 2014)."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def _packed(values: np.ndarray, kind: str) -> str:
    return base64.b64encode(values.astype(kind).tobytes()).decode()


def _unpacked(text: str, kind: str) -> np.ndarray:
    return np.frombuffer(base64.b64decode(text), kind)
