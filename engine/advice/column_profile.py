"""A few facts about a column, worked out once, from which the wizard's advice is drawn."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from engine.advice.names import is_control
from engine.arrays import Floats, all_whole
from engine.data.dataset import Column, Dataset, Kind
from engine.modelling.limits import MOST_GROUPS

_GLIMPSE = 1_000


@dataclass(frozen=True)
class Profile:
    """Of the cells that are not missing. `levels` is empty for numbers or dates with more than MOST_GROUPS values."""

    present: int
    levels: tuple[str, ...] = ()
    lowest: float = 0.0
    highest: float = 0.0
    negatives: int = 0
    whole: bool = True


_known: WeakKeyDictionary[Column, Profile] = WeakKeyDictionary()


def profile(column: Column) -> Profile:
    if column not in _known:
        _known[column] = _measure(column)
    return _known[column]


def likely_control(column: Column) -> str | None:
    """The level that is named like a control group, if just one is."""
    levels = profile(column).levels if column.kind is Kind.CATEGORY else ()
    named = [level for level in levels if is_control(level)]
    return named[0] if len(named) == 1 else None


def number_column(dataset: Dataset, name: str | None) -> Column | None:
    """The column, if there is one of that name and it holds numbers."""
    return dataset[name] if name and name in dataset and dataset[name].kind is Kind.NUMBER else None


def present_values(column: Column) -> Floats:
    values: Floats = column.values[~column.missing]
    return values


def _measure(column: Column) -> Profile:
    values = present_values(column)
    if not len(values):
        return Profile(0)
    if column.kind is Kind.CATEGORY:
        used = np.flatnonzero(np.bincount(values.astype(np.intp)))
        return Profile(len(values), tuple(column.levels[code] for code in used))
    distinct = np.unique(values[:_GLIMPSE])
    if len(distinct) <= MOST_GROUPS:
        distinct = np.unique(values)
    few = Column(column.name, column.kind, distinct if len(distinct) <= MOST_GROUPS else distinct[:0])
    return Profile(
        len(values),
        tuple(few.text(row) for row in range(len(few.values))),
        float(values.min()),
        float(values.max()),
        int(np.count_nonzero(values < 0)),
        all_whole(values),
    )
