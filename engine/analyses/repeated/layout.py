"""How the rows fall into subjects and visits, with a message or a question where that looks wrong."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.analyses.repeated.spec import RepeatedSpec
from engine.analyses.repeated.visit_order import as_visits, is_baseline
from engine.analyses.repeated.wide import reshaping
from engine.arrays import Floats, Integers, totals_by, weighted_quantiles
from engine.data.dataset import Dataset, Kind, number_text
from engine.fitting.variables import Categorical, Variable, level_name
from engine.jobs import Job
from engine.messages import ChangeSpec, IncompleteError, Notice, QuestionError, Statement, UserError
from engine.modelling.cache import cached_regression
from engine.modelling.fitted import group_numbers
from engine.modelling.regression import Regression
from engine.modelling.rows import show_rows
from engine.report.formats import counted

# A numeric time with more values than this is a trend, which is reported at a few times.
MOST_NUMBERED_VISITS, TREND_POINTS = 12, 5
MOST_VISITS = 30


@dataclass(frozen=True, eq=False)
class Visits:
    """In order of time. `settings` are the variable's value at each, and `positions` their places on an axis.

    Change is measured from visit number `first`. `of_row` is each row's (nearest) visit, and `clock` its time in steps.
    """

    variable: Variable
    labels: tuple[str, ...]
    settings: Floats
    positions: Floats
    first: int
    of_row: Integers
    clock: Floats

    @property
    def key(self) -> Hashable:
        """For remembering what follows from them. The same variable may have its visits in another order."""
        return self.variable, self.labels

    @property
    def is_trend(self) -> bool:
        return not isinstance(self.variable, Categorical)

    def name(self, visit: int) -> str:
        """One that can stand alone in a sentence."""
        label = self.labels[visit]
        return f"{self.variable.title} {label}" if re.fullmatch(r"[-\d.,]+|.", label) else label


@dataclass(frozen=True, eq=False)
class Panel:
    """`dataset` has time as categories where it is used so, and `spec` has it among the predictors.

    `subjects` numbers each row of the sample.
    """

    dataset: Dataset
    spec: RepeatedSpec
    regression: Regression
    subjects: Integers
    visits: Visits | None
    notices: tuple[Notice, ...]

    def cells(self, visits: Visits) -> Integers:
        """Each row's group and visit, as one number."""
        return group_numbers(self.regression) * len(visits.labels) + visits.of_row

    def subjects_by_cell(self, visits: Visits) -> Integers:
        """Shape (groups, visits)."""
        count, groups = self.regression.sample.cluster_count, group_numbers(self.regression).max() + 1
        present = np.unique(self.cells(visits).astype(np.int64) * count + self.subjects) // count
        return np.bincount(present, minlength=groups * len(visits.labels)).reshape(groups, -1)


def lay_out(dataset: Dataset, spec: RepeatedSpec, job: Job) -> Panel:
    _check_answers(dataset, spec)
    layout = _prepared(dataset, spec, job)
    _check_repeats(dataset, spec, layout)
    notices = [*_crossover(layout)]
    if visits := layout.visits:
        _check_visits(dataset, spec, layout, visits)
        notices += _about_visits(spec, layout, visits)
        if spec.by_visit and (thin := _thin_cell(layout, visits)):
            layout = _prepared(dataset, spec.changed({"by_visit": False}), job)
            notices.append(thin)
    return replace(layout, notices=tuple(notices))


def _check_answers(dataset: Dataset, spec: RepeatedSpec) -> None:
    if spec.outcome and spec.subject is None:
        if offer := reshaping(dataset, spec):
            raise QuestionError(offer.code, offer.text, *offer.actions)
        raise IncompleteError('Choose the column that ties rows together (the "subject"), such as a person or clinic.')
    for role, other in (("time", "outcome"), ("time", "group"), ("time", "subject"), ("subject", "group")):
        if (name := getattr(spec, role)) and name == getattr(spec, other):
            text = f'"{dataset[name].title}" is the {other}, so it cannot also be the {role}. Choose another column.'
            raise UserError("role_clash", text)
    if spec.correlation == "ar1" and not spec.time:
        text = "The AR(1) correlation needs to know the order of the visits. Choose the column that holds the time."
        raise UserError("ar1_without_time", text, ChangeSpec("Use exchangeable", {"correlation": "exchangeable"}))


def _prepared(dataset: Dataset, spec: RepeatedSpec, job: Job) -> Panel:
    modelled = _with_visits_as_categories(dataset, spec.time) if spec.time else dataset
    terms = spec.changed({"predictors": (*spec.time_terms, *spec.predictors)})
    regression = cached_regression(modelled, spec.outcome, terms, job)
    assert regression.sample.clusters is not None
    visits = _visits_of(dataset, regression, spec.time) if spec.time else None
    return Panel(modelled, terms, regression, regression.sample.clusters, visits, ())


def _with_visits_as_categories(dataset: Dataset, name: str) -> Dataset:
    time = dataset.usable(name)
    distinct = len(np.unique(time.values[~time.missing]))
    if time.kind is Kind.NUMBER and distinct > MOST_NUMBERED_VISITS:
        return dataset
    if distinct > MOST_VISITS:
        raise UserError(
            "too_many_visits",
            f'"{time.title}" has {distinct:,} different values, and at most {MOST_VISITS} can be compared as visits. '
            "Choose a column that numbers the visits, or one that holds the time since the start as a number.",
        )
    return replace(
        dataset, columns=tuple(as_visits(column) if column is time else column for column in dataset.columns)
    )


def _visits_of(dataset: Dataset, regression: Regression, name: str) -> Visits:
    variable, column = regression.variables[name], dataset[name]
    times = column.values[regression.sample.rows]
    if np.ptp(times) == 0:
        text = f'"{column.title}" is the same in every row used, so it cannot tell visits apart. Choose another column.'
        raise UserError("one_visit", text, ChangeSpec("There is no time", {"time": None}))
    if not isinstance(variable, Categorical):
        return _trend(variable, times, regression)
    # Names are already in order, the reference first; numbers and dates have an order of their own.
    at = np.arange(len(variable.levels), dtype=float)
    if column.kind is not Kind.CATEGORY:
        at[variable.values] = times
    order = np.argsort(at)
    ranks = np.argsort(order)
    labels, of_row = tuple(variable.levels[level] for level in order), ranks[variable.values]
    return Visits(variable, labels, order.astype(float), at[order], int(ranks[0]), of_row, of_row.astype(float))


def _trend(variable: Variable, times: Floats, regression: Regression) -> Visits:
    chances = np.linspace(0, 1, TREND_POINTS)
    points = np.unique(weighted_quantiles(times, regression.sample.weights, chances))
    nearest = np.searchsorted((points[1:] + points[:-1]) / 2, times)
    order = np.lexsort((times, np.asarray(regression.sample.clusters)))
    gaps = np.diff(times[order])[np.diff(np.asarray(regression.sample.clusters)[order]) == 0]
    step = np.median(gaps[gaps > 0]) if (gaps > 0).any() else 1.0
    labels = tuple(number_text(float(f"{point:.6g}")) for point in points)
    return Visits(variable, labels, points, points, 0, nearest, times / step)


def _check_repeats(dataset: Dataset, spec: RepeatedSpec, layout: Panel) -> None:
    if totals_by(layout.subjects, layout.regression.sample.weights).max() > 1:
        return
    offer = reshaping(dataset, spec)
    raise QuestionError(
        "one_row_each",
        f'Every value of "{dataset[spec.subject or ""].title}" has only one usable row, so nothing is repeated. '
        + (offer.text if offer else "Choose another column, or analyse the rows as they stand."),
        *(offer.actions if offer else ()),
        ChangeSpec("Analyse single rows", {"kind": "counts", "subject": None}),
    )


def _check_visits(dataset: Dataset, spec: RepeatedSpec, layout: Panel, visits: Visits) -> None:
    sample, subject = layout.regression.sample, dataset[spec.subject or ""]
    order = np.lexsort((sample.rows, visits.clock, layout.subjects))
    again = (np.diff(layout.subjects[order]) == 0) & (np.diff(visits.clock[order]) == 0)
    twice = np.append(again, False) | np.insert(again, 0, False) | (sample.weights[order] > 1)
    if not twice.any() or (spec.shared_visits and spec.correlation != "ar1"):
        return
    rows, time = sample.rows[order[twice]], dataset[visits.variable.name]
    found = (
        f'"{subject.title}" {subject.text(rows[0])} is there more than once with "{time.title}" {time.text(rows[0])} '
        f"(see {dataset.place(rows[0])})."
    )
    if spec.shared_visits:
        text = f"{found} The AR(1) correlation needs one row for each visit. Choose another correlation."
        raise UserError("ar1_shared_visits", text, ChangeSpec("Use exchangeable", {"correlation": "exchangeable"}))
    raise QuestionError(
        "same_visit_twice",
        f"{found} If a visit was entered twice, correct or exclude the row. If several rows do share a visit, as the "
        'patients of a clinic do, say so (in an analysis file, "shared_visits": true).',
        show_rows(rows, time.name),
        ChangeSpec("Several rows share a visit", {"shared_visits": True}),
    )


def _crossover(layout: Panel) -> Iterator[Notice]:
    regression, group = layout.regression, layout.regression.group
    if group is None:
        return
    pairs = np.unique(layout.subjects * len(group.levels) + group.values)
    changing = np.bincount(pairs // len(group.levels)) > 1
    if changing.any():
        yield Notice(
            "group_changes",
            f'"{group.title}" changes within {changing.sum():,} of {counted(len(changing), "subject")}. That is '
            "allowed for, as a crossover trial needs; if each should stay in one group, correct the data.",
            "caution",
            (show_rows(np.sort(regression.sample.rows[changing[layout.subjects]]), group.name),),
        )


def _about_visits(spec: RepeatedSpec, layout: Panel, visits: Visits) -> Iterator[Notice]:
    if visits.is_trend:
        yield Notice(
            "time_as_trend",
            f'"{visits.variable.title}" has too many values to be taken as visits, so it is fitted as a trend and '
            f"reported at {len(visits.labels)} times. Plots gather each row to the nearest of them.",
        )
        return
    subjects = layout.regression.sample.cluster_count
    attended = len(np.unique(layout.subjects * len(visits.labels) + visits.of_row)) / (subjects * len(visits.labels))
    if attended < 1:
        yield Statement(
            f"{max(1 - attended, 0.001):.1%} of the possible visits are missing; all the rest are used. The answer "
            "assumes that missing a visit has nothing to do with the counts. The mixed models also allow it to depend "
            "on a subject's earlier counts.",
            "Compare them if many dropped out.",
        ).notice("visits_missing")
    if spec.group and is_baseline(visits.labels[0]):
        yield Notice(
            "baseline_visit",
            f"The answer averages over every visit, {visits.name(0)} included. If that came before treatment it "
            "dilutes the effect: read the change from it under Over time, or filter its rows out.",
            "caution",
        )


def _thin_cell(layout: Panel, visits: Visits) -> Notice | None:
    group = layout.regression.group
    thin = np.argwhere(layout.subjects_by_cell(visits) < 2)
    if group is None or visits.is_trend or not len(thin):
        return None
    level, visit = thin[0]
    return Notice(
        "no_effect_by_visit",
        f"{level_name(group, group.levels[level])} has fewer than two subjects at {visits.name(visit)}, so one effect "
        "is fitted for all visits. To let it differ between them, filter out or merge such visits.",
        "caution",
    )
