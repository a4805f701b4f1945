"""Proposes the answer to "What is one row?" from the table alone."""

from collections.abc import Callable, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from engine.advice import names
from engine.advice.column_profile import profile
from engine.advice.detectors.events import chained_intervals
from engine.advice.detectors.series import clock_of
from engine.advice.detectors.surveys import proposed_survey
from engine.advice.detectors.ties import could_name_units
from engine.advice.detectors.weights import is_survey_weight, tally_column
from engine.advice.likeness import Partition
from engine.advice.row_meaning import Proposal
from engine.data.dataset import Column, Dataset, Kind
from engine.jobs import Job
from engine.report.formats import counted

_MOST_COLUMNS, _MOST_ROWS = 40, 20_000
_UNITS = {"patient": "patients", "participant": "participants", "child": "children", "animal": "animals"}
_UNITS |= {word: f"{word}s" for word in ("respondent", "household", "nest", "plot", "stream", "school", "student")}

_proposed: WeakKeyDictionary[Dataset, Proposal] = WeakKeyDictionary()


def propose(dataset: Dataset, job: Job) -> Proposal:
    if dataset not in _proposed:
        with np.errstate(all="ignore"):
            _proposed[dataset] = _first_that_fits(dataset, job)
    return _proposed[dataset]


def _first_that_fits(dataset: Dataset, job: Job) -> Proposal:
    head = dataset if len(dataset) <= _MOST_ROWS else dataset.take(np.arange(_MOST_ROWS))
    columns = [column for column in head.columns[:_MOST_COLUMNS] if profile(column).present]
    readings: tuple[Callable[[Sequence[Column]], Proposal | None], ...] = (_tally, _series, _survey, _members, _totals)
    for reading in readings:
        job.check()
        if proposal := reading(columns):
            return _or_intervals(proposal, head)
    for column in filter(names.is_unit, columns):
        if len(Partition.by(column.values)) == len(head):
            return Proposal(evidence=f'"{column.title}" is different in every row.', unit=_unit(column))
    return Proposal()


def _or_intervals(proposal: Proposal, dataset: Dataset) -> Proposal:
    if proposal.row == "member" and (total := chained_intervals(dataset)):
        evidence = f'rows with the same "{dataset[total.by[0]].title}" each start where the one before stopped.'
        return Proposal("event", evidence, unit=proposal.unit)
    return proposal


def _unit(column: Column) -> str:
    return next((_UNITS[word] for word in names.words_of(column.title) if word in _UNITS), "")


def _tally(columns: Sequence[Column]) -> Proposal | None:
    for count in columns:
        if frequency := tally_column(columns, count):
            evidence = f'each value of "{count.title}" is listed once, and "{frequency.title}" falls as it rises.'
            return Proposal("tally", evidence, {"weights": frequency.name})
    return None


def _series(columns: Sequence[Column]) -> Proposal | None:
    clock = clock_of(columns)
    # People may also be enrolled one a day, but they have an ID.
    if clock and clock.certain and not any(map(names.is_id, columns)):
        return Proposal("period", f'"{clock.column.title}" goes up in even steps, with one row for each.', clock.keys)
    return None


def _survey(columns: Sequence[Column]) -> Proposal | None:
    weight = next(filter(is_survey_weight, columns), None)
    if weight is None:
        return None
    evidence = f'"{weight.title}" is named like a sampling weight.'
    return Proposal("respondent", evidence, proposed_survey(weight, columns).changed())


def _members(columns: Sequence[Column]) -> Proposal | None:
    """An ID that repeats. Without such a name, its values must each bring their own traits, such as an age."""
    rows = len(columns[0].values) if columns else 0
    whole = [column for column in columns if could_name_units(column) and profile(column).present == rows]
    partitions = {column: Partition.by(column.values) for column in whole}
    ids = [column for column in whole if names.is_id(column)]
    if any(len(partitions[column]) == rows for column in ids):
        return None
    for column in (*ids, *whole):
        sets = partitions[column]
        if column in ids:
            fits = 4 <= len(sets) <= rows / 1.2
        else:
            fits = 10 <= len(sets) <= rows / 2 and sets.is_even and _has_traits(sets, column, columns)
        if fits:
            evidence = f'"{column.title}" has {counted(len(sets), "value")} in {counted(rows, "row")}.'
            return Proposal("member", evidence, {"subject": column.name}, _unit(column))
    return None


def _has_traits(sets: Partition, column: Column, columns: Sequence[Column]) -> bool:
    """Bands of an amount are fixed by it too, but rise with it."""
    traits = [other.values[sets.members] for other in columns if other is not column and sets.fixes(other.values)]
    jumbled = [trait for trait in traits if np.count_nonzero(np.diff(trait)) >= len(np.unique(trait)) > 1]
    return bool(jumbled) and (sets.is_in_runs or len(jumbled) > 1)


def _totals(columns: Sequence[Column]) -> Proposal | None:
    for column in columns:
        large = column.kind is Kind.NUMBER and profile(column).lowest > 0 and profile(column).highest >= 1000
        if large and names.POPULATION.names(column) and not any(map(names.is_id, columns)):
            return Proposal("total", f'"{column.title}" looks like a population.', {"exposure": column.name})
    return None
