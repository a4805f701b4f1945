"""The table of a series as one row a period, in order, with the change placed in it."""

from dataclasses import dataclass, replace

import numpy as np

from engine.analyses.series.spec import SeriesSpec
from engine.arrays import Flags, Integers
from engine.data.dataset import Column, Dataset, Kind, unused_name
from engine.fitting.variables import level_in_words
from engine.messages import ChangeSpec, IncompleteError, Notice, OfferStep, UserError
from engine.modelling.rows import count_values, select_rows, show_rows
from engine.modelling.terms import categorical_of
from engine.modelling.timeline import Timeline, timeline_of
from engine.report.formats import counted

MOST_PERIODS = 100_000
_TOTAL = OfferStep("Total it by period...", "collapse", {})


@dataclass(frozen=True)
class Counted:
    """A count and its population, as names of columns."""

    outcome: str
    exposure: str | None


@dataclass(frozen=True, eq=False)
class Periods:
    """`dataset` has the analysis's rows, with any control's counts put beside those of the same period.

    `own` marks the rows of the series itself, and `control_rows` has the row of each one's control. `start` is the
    position in the timeline of the first period after the change.
    """

    dataset: Dataset
    timeline: Timeline
    own: Flags
    series: Counted
    control: Counted | None
    control_rows: Integers | None
    names: tuple[str, str]
    start: int | None
    transition: int
    notices: tuple[Notice, ...]

    @property
    def since_change(self) -> Integers:
        """For each row, the periods since the first one after the change. Negative before it, or without one."""
        places = self.timeline.places
        return places[self.timeline.of_row] - (places[-1] + 1 if self.start is None else places[self.start])

    @property
    def in_transition(self) -> Flags:
        return self.own & (self.since_change >= 0) & (self.since_change < self.transition)


def periods_of(dataset: Dataset, spec: SeriesSpec) -> Periods:
    if spec.outcome is None:
        raise IncompleteError("Choose the outcome: the column that holds what you counted.")
    if spec.time is None:
        raise IncompleteError("Choose the column that holds the date of each period.")
    if spec.outcome in (spec.time, spec.time_part, spec.series_by):
        text = f'"{dataset[spec.outcome].title}" is the outcome, so it cannot also place the periods. Choose another.'
        raise UserError("role_clash", text)
    count_values(dataset, spec.outcome)
    timeline = timeline_of(dataset, spec.time, spec.time_part, spec.every)
    if len(timeline.places) > MOST_PERIODS:
        text = f"A series can have at most {MOST_PERIODS:,} periods. Total the counts by week or by month."
        raise UserError("too_many_periods", text, _TOTAL)
    placed = select_rows(dataset, filter(None, [spec.time, spec.time_part, spec.series_by]))
    own, control_rows = np.isin(np.arange(len(dataset)), placed.used), None
    control = Counted(spec.control, spec.control_exposure) if spec.control else None
    names = dataset[spec.outcome].title, dataset[spec.control].title if spec.control else ""
    if spec.series_by:
        own, controls, names = _two_series(dataset, spec, spec.series_by, placed.used)
        _refuse_repeats(dataset, spec, timeline, controls)
        by_period = np.full(len(timeline.places) + 1, -1)
        by_period[timeline.of_row[controls]] = np.flatnonzero(controls)
        control_rows = by_period[timeline.of_row]
        dataset, control = _beside(dataset, Counted(spec.outcome, spec.exposure), control_rows, names[1])
    _refuse_repeats(dataset, spec, timeline, own)
    start = None if spec.change_at is None else position_of(timeline, spec.change_at, "change_at")
    series = Counted(spec.outcome, spec.exposure)
    return Periods(dataset, timeline, own, series, control, control_rows, names, start, spec.transition, placed.notices)


def position_of(timeline: Timeline, text: str, key: str) -> int:
    """Of the period that the spec's `key` names."""
    position, last = timeline.first_from(text), len(timeline.places) - 1
    what = {"change_at": "The moment of change", "ratio_at": "The time for the ratio"}[key]
    clear = ChangeSpec("Choose it again", {key: None})
    if position is None:
        example = timeline.key(last // 2)
        raise UserError(f"bad_{key}", f'{what}, "{text}", names no {timeline.unit}. Write it like {example}.', clear)
    if position > last:
        text = f"{what}, {text}, is after the series ends in {timeline.label(last)}. Choose an earlier one."
        raise UserError(f"bad_{key}", text, clear)
    return position


def _two_series(dataset: Dataset, spec: SeriesSpec, name: str, rows: Integers) -> tuple[Flags, Flags, tuple[str, str]]:
    """The rows of the series and of its control, and their names."""
    sets = categorical_of(dataset, name, rows, spec.reference)
    if len(sets.levels) != 2:
        text = (
            f'"{sets.title}" has {counted(len(sets.levels), "value")}, and there must be two: the series and its '
            "control. Keep the rows of two, or merge the others."
        )
        raise UserError("bad_series_by", text, OfferStep("Choose the rows...", "filter_rows", {}))
    own, controls = (np.isin(np.arange(len(dataset)), rows[sets.values == level]) for level in (1, 0))
    return own, controls, (sets.levels[1], sets.levels[0])


def _beside(dataset: Dataset, counts: Counted, rows: Integers, control: str) -> tuple[Dataset, Counted]:
    """With the count and population of those `rows` as two more columns."""

    def moved(name: str) -> Column:
        values = np.where(rows < 0, np.nan, dataset.numbers(name)[rows])
        title = f"{dataset[name].title} in {control}"
        return Column(unused_name(f"{name}_control", dataset), Kind.NUMBER, values, label=title)

    added = [moved(name) for name in (counts.outcome, counts.exposure) if name]
    found = Counted(added[0].name, added[1].name if counts.exposure else None)
    return replace(dataset, columns=(*dataset.columns, *added)), found


def _refuse_repeats(dataset: Dataset, spec: SeriesSpec, timeline: Timeline, among: Flags) -> None:
    uses = np.bincount(timeline.of_row[among], minlength=1)
    if uses.max() <= 1:
        return
    first = int((uses > 1).argmax())
    rows = np.flatnonzero(among & (timeline.of_row == first))
    text = (
        f"A series has one row for each {timeline.unit}, but {dataset.place(rows[0])} and {dataset.place(rows[1])} "
        "are in the same one. Total the rows by period, keep one series, or say which column tells them apart."
    )
    ways = _ways_to_tell_apart(dataset, spec, timeline)
    raise UserError("repeated_period", text, *ways, _TOTAL, show_rows(rows, spec.time))


def _ways_to_tell_apart(dataset: Dataset, spec: SeriesSpec, timeline: Timeline) -> list[ChangeSpec]:
    ways = []
    for column in (column for column in dataset.columns[:50] if column.name != spec.outcome):
        distinct, codes = np.unique(column.values, return_inverse=True)
        if len(np.unique(timeline.of_row * len(distinct) + codes)) < len(dataset):
            continue
        if len(distinct) == 2 and not (spec.series_by or spec.control):
            # The order of the two names says nothing, and the wrong one turns a fall into a rise.
            sets = column.as_category()
            for level in (level for level in sets.levels if sets.holds([level]).any()):
                keys = {"series_by": column.name, "reference": {**spec.reference, column.name: level}}
                ways.append(ChangeSpec(f'"{level_in_words(column.title, level)}" is a control series', keys))
        elif len(distinct) in (4, 12, 52, 53) and timeline.unit == "year" and not spec.time_part:
            ways.append(ChangeSpec(f'"{column.title}" is the part of the year', {"time_part": column.name}))
        if ways:
            break
    return ways
