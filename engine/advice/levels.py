"""What the wizard says about the columns that tie rows together, before anything is fitted."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.data.dataset import Dataset, Kind, unused_name
from engine.fitting.random_effects import Grouping, renumbered
from engine.messages import AddStep, Notice
from engine.modelling.spec import RegressionSpec


def levels_in(dataset: Dataset, names: Sequence[str]) -> list[Grouping]:
    """In the rows that have a value in all of them. There are none if a column is gone or empty."""
    if not names or not all(name in dataset for name in names):
        return []
    rows = np.flatnonzero(~np.logical_or.reduce([dataset[name].missing for name in names]))
    columns = [dataset[name] for name in names] if len(rows) else []
    return [Grouping(column.name, column.title, renumbered(column.values[rows])) for column in columns]


def changes_within(dataset: Dataset, subject: str, name: str) -> bool:
    pair = levels_in(dataset, [subject, name])
    return bool(pair) and not pair[0].lies_within(pair[1])


def within_subjects(dataset: Dataset, spec: RegressionSpec) -> tuple[str, ...]:
    """The time and the numeric predictors, if they change within a subject and so could have a slope for each."""
    numbers = [n for n in spec.predictor_columns(dataset) if n in dataset and dataset[n].kind is Kind.NUMBER]
    candidates = dict.fromkeys(filter(None, [spec.ties.time, *numbers]))
    return tuple(name for name in candidates if changes_within(dataset, spec.subject or "", name))


def restart_notices(dataset: Dataset, levels: Sequence[Grouping]) -> Iterator[Notice]:
    """Plots numbered 1, 2, 3 in every block look crossed with the blocks, and only the analyst knows if they are."""
    names = [level.name for level in levels]
    for inner in levels:
        crossed = [o for o in levels if not (inner.lies_within(o) or o.lies_within(inner)) and o.count < len(o.levels)]
        # A table is sorted by its wider units, so the one that is numbered afresh changes more often down the rows.
        crossed = [other for other in crossed if _changes(other) < _changes(inner)]
        if not crossed or not _is_numbering(dataset, inner):
            continue
        outer = min(crossed, key=lambda level: level.count)
        name = unused_name(f"{inner.name} in {outer.name}", dataset)
        subject, *clusters = (name if other == inner.name else other for other in names)
        step = {"step": "combine", "name": name, "first": outer.name, "second": inner.name}
        yield Notice(
            "levels_may_restart",
            f'Does the numbering of "{inner.title}" start again in each "{outer.title}"?',
            "info",
            (AddStep("Yes, it does", step, {"subject": subject, "clusters": clusters}),),
        )


def _changes(level: Grouping) -> int:
    return int(np.count_nonzero(np.diff(level.levels)))


def _is_numbering(dataset: Dataset, level: Grouping) -> bool:
    """Small numbers or short codes, where a name such as a species' would mean the same everywhere."""
    column = dataset[level.name]
    if column.kind is Kind.CATEGORY:
        return all(len(label) == 1 or any(map(str.isdigit, label)) for label in column.levels)
    return column.kind is Kind.NUMBER and bool(np.nanmin(column.values) <= 1)
