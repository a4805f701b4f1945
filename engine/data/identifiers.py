"""Which column says who a row is."""

import re
from collections.abc import Container

import numpy as np

from engine.data.dataset import Column, Dataset, Kind

ID_NAME = re.compile(
    r"id|pid|u?subjid|(record|subject|participant|patient|person|respondent|response)[ _.-]?(id|no|number|code)?",
    re.IGNORECASE,
)
# These may also name something that many rows share, so they count only if no value repeats.
_POSSIBLE_ID_NAME = re.compile(r"(study|trial|case|sample|animal|unique)[ _.-]?id", re.IGNORECASE)


def named_like_id(column: Column) -> bool:
    return bool(ID_NAME.fullmatch(column.name) or _POSSIBLE_ID_NAME.fullmatch(column.name))


def never_repeats(column: Column) -> bool:
    present = column.values[~column.missing]
    return len(np.unique(present)) == len(present)


def identifier(data: Dataset, other_than: Container[str | None] = ()) -> str | None:
    """A column with a different code or whole number in every row: one named like an ID, or else the first."""
    for column in sorted(data.columns, key=lambda column: not named_like_id(column)):
        usable = column.name not in other_than and not column.doubt and not column.missing.any()
        is_code = column.kind is Kind.CATEGORY or (column.kind is Kind.NUMBER and not (column.values % 1).any())
        if usable and is_code and never_repeats(column):
            return column.name
    return None
