"""Which values are missing together, and how the rows that lack one differ from the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, Integers, totals_by
from engine.data.dataset import Column, Dataset, Kind
from engine.modelling.rows import Selection, weight_values

# A mean of fewer would come close to telling a single person's value.
FEWEST_DESCRIBED = 5
MOST_LEVELS_DESCRIBED = 8


@dataclass(frozen=True)
class Contrasted:
    """A mean, or a level's share, among complete rows and incomplete. `gap` is in standard deviations."""

    title: str
    is_share: bool
    complete: float
    incomplete: float
    gap: float | None


@dataclass(frozen=True, eq=False)
class Gaps:
    """Of the `columns` that an analysis needs, at its `rows` of the Dataset."""

    columns: tuple[Column, ...]
    rows: Integers
    weights: Floats

    @classmethod
    def of(cls, dataset: Dataset, names: Sequence[str], weights: str | None, selection: Selection) -> "Gaps | None":
        rows = np.union1d(selection.used, selection.dropped)
        columns = tuple(dataset[name].take(rows) for name in dict.fromkeys([*names, *filter(None, [weights])]))
        gaps = cls(columns, rows, np.nan_to_num(weight_values(dataset, weights)[rows], nan=1))
        return gaps if gaps.incomplete.any() else None

    @property
    def incomplete(self) -> Flags:
        return np.any([column.missing for column in self.columns], axis=0)

    @property
    def share(self) -> float:
        return float(np.average(self.incomplete, weights=self.weights))

    @property
    def by_column(self) -> dict[Column, float]:
        return {column: float(self.weights @ column.missing) for column in self.columns if column.missing.any()}

    def patterns(self) -> list[tuple[tuple[str, ...], float]]:
        """The columns that some rows lack, and how many those rows are. The commonest come first."""
        columns = list(self.by_column)
        distinct, members = np.unique([column.missing for column in columns], axis=1, return_inverse=True)
        sizes = totals_by(members.ravel(), self.weights)
        lacking = [tuple(columns[place].name for place in np.flatnonzero(flags)) for flags in distinct.T]
        return sorted(zip(lacking, sizes.tolist(), strict=True), key=lambda pattern: -pattern[1])

    def contrasted(self, columns: Sequence[Column]) -> Iterator[Contrasted]:
        """`columns` are of the whole Dataset."""
        incomplete = self.incomplete
        for column in (column.take(self.rows) for column in columns):
            sides = [side & ~column.missing for side in (~incomplete, incomplete)]
            if min(self.weights @ side for side in sides) < FEWEST_DESCRIBED:
                continue
            for title, values in _measures(column):
                means = [float(np.average(values[side], weights=self.weights[side])) for side in sides]
                squares = [
                    np.average((values[side] - mean) ** 2, weights=self.weights[side])
                    for side, mean in zip(sides, means, strict=True)
                ]
                gap = (means[1] - means[0]) / float(np.mean(squares)) ** 0.5 if any(squares) else None
                yield Contrasted(title, column.kind is Kind.CATEGORY, means[0], means[1], gap)


def _measures(column: Column) -> Iterator[tuple[str, Floats]]:
    if column.kind is Kind.NUMBER:
        yield f"{column.title}, mean", column.values
    elif (
        column.kind is Kind.CATEGORY
        and len(codes := np.unique(column.values[~column.missing])) <= MOST_LEVELS_DESCRIBED
    ):
        for code in codes[int(len(codes) == 2) :]:
            yield f"{column.title}: {column.levels[code]}", 1.0 * (column.values == code)
