"""The analyst's choices about how a file is read. Whatever is left unset is worked out from the file."""

import codecs
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from engine.data.numbers import DecimalMark

Separator = Literal[",", ";", "\t", "|", " "]
OptionalReason = Literal["second_header", "totals", "note", "preview"]


class ColumnChoices(BaseModel):
    """Answers to the questions about one column."""

    model_config = ConfigDict(defer_build=True, frozen=True, extra="forbid")

    decimal: DecimalMark | None = None
    date_order: Literal["day_first", "month_first"] | None = None
    short_years: Literal["past", "excel"] | None = None
    spellings: Literal["merge", "keep"] | None = None
    duplicate: Literal["first", "last"] | None = None
    merged_cells: Literal["repeat", "first"] | None = None
    na: Literal["missing", "level"] | None = None
    kind: Literal["number", "category", "date"] | None = None
    missing: tuple[str, ...] = ()


class ReadOptions(BaseModel):
    """Nothing here names a row of data, so the same choices serve for a newer export of the file.

    `header_row` is numbered as an editor would, and 0 means that there is none. `missing` replaces the customary
    marks. `keep_rows` lists the kinds of row that are not to be set aside; `skip_last` sets aside further rows.
    """

    model_config = ConfigDict(defer_build=True, frozen=True, extra="forbid")

    sheet: str | None = None
    encoding: str | None = None
    separator: Separator | None = None
    decimal: DecimalMark | None = None
    header_row: int | None = Field(None, ge=0)
    missing: tuple[str, ...] | None = None
    keep_rows: tuple[OptionalReason, ...] = ()
    skip_last: int = Field(0, ge=0)
    allow_uneven_rows: bool = False
    columns: dict[str, ColumnChoices] = {}

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str | None) -> str | None:
        if encoding is None:
            return None
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError(f'"{encoding}" is not a text encoding; try "utf-8" or "cp1252"') from None
        return codecs.lookup(encoding).name

    def changed(self, **changes: Any) -> "ReadOptions":
        return ReadOptions.model_validate(self.model_dump() | changes)

    def for_column(self, name: str) -> ColumnChoices:
        return self.columns.get(name) or ColumnChoices()

    def answered(self, name: str, **answers: Any) -> "ReadOptions":
        return self.changed(columns=self.columns | {name: self.for_column(name).model_dump() | answers})
