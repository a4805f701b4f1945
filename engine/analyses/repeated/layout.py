"""How the rows fall into subjects and visits, with a message or a question where that looks wrong."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.analyses.repeated.baseline import MOST_NUMBERED_VISITS, MOST_VISITS, Baseline, baseline_of, baseline_visits
from engine.analyses.repeated.models import REPEATED_MODELS
from engine.analyses.repeated.spec import RepeatedSpec
from engine.analyses.repeated.visit_order import as_visits, visit_name
from engine.analyses.repeated.wide import reshaping
from engine.arrays import Floats, Integers, totals_by, weighted_quantiles
from engine.data.dataset import Dataset, Kind, number_text
from engine.fitting.variables import Categorical, Variable, level_name
from engine.jobs import Job
from engine.messages import ChangeSpec, IncompleteError, Notice, QuestionError, UserError
from engine.modelling.answer_method import MISSED_VISITS, default_method
from engine.modelling.cache import cached_regression
from engine.modelling.fitted import group_numbers
from engine.modelling.missing.imputing import with_imputations
from engine.modelling.regression import Regression
from engine.modelling.rows import show_rows
from engine.report.formats import Format, counted, format_value, listed

# A trend is reported at so many times.
TREND_POINTS = 5
# From this share of the subjects, a lack of baselines stands beside the answer.
MANY_LACKING = 0.15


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
        return visit_name(self.variable.title, self.labels[visit])


@dataclass(frozen=True, eq=False)
class Panel:
    """`dataset` has time as categories where it is used so, and `spec` has it among the predictors.

    Both also have the terms of any `baseline`, whose visits are no part of the sample. `subjects` numbers its rows.
    With only one visit after the baseline there are no `visits`.
    """

    dataset: Dataset
    spec: RepeatedSpec
    regression: Regression
    subjects: Integers
    visits: Visits | None
    baseline: Baseline | None
    notices: tuple[Notice, ...]

    def cells(self, visits: Visits) -> Integers:
        """Each row's group and visit, as one number."""
        return group_numbers(self.regression) * len(visits.labels) + visits.of_row

    def subjects_by_cell(self, visits: Visits) -> Integers:
        """Shape (groups, visits)."""
        count, groups = self.regression.sample.subjects.count, group_numbers(self.regression).max() + 1
        present = np.unique(self.cells(visits).astype(np.int64) * count + self.subjects) // count
        return np.bincount(present, minlength=groups * len(visits.labels)).reshape(groups, -1)


def lay_out(dataset: Dataset, spec: RepeatedSpec, job: Job) -> Panel:
    _check_answers(dataset, spec)
    before = baseline_visits(dataset, spec)
    baseline = baseline_of(dataset, spec, before) if before else None
    layout = _prepared(dataset, spec, baseline, job)
    if baseline is None:
        _check_repeats(dataset, spec, layout)
    # Without visits, a study that names several levels may well give its treatment to the narrowest.
    is_within = bool(spec.clusters or spec.slopes) and not spec.time
    notices = [*(() if is_within else _crossover(layout)), *_about_baseline(layout)]
    if visits := layout.visits:
        _check_visits(dataset, spec, layout, visits)
        notices += _about_visits(layout, visits)
        if spec.by_visit and (thin := _thin_cell(layout, visits)):
            layout = _prepared(dataset, spec.changed({"by_visit": False}), baseline, job)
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
    if spec.group in spec.clusters:
        text = f'"{dataset[spec.group or ""].title}" is the group, so it cannot also tie rows together.'
        kept = [name for name in spec.clusters if name != spec.group]
        raise UserError("role_clash", text, ChangeSpec("Use it as the group", {"clusters": kept}))
    if spec.correlation == "ar1" and not spec.time:
        text = "The AR(1) correlation needs to know the order of the visits. Choose the column that holds the time."
        raise UserError("ar1_without_time", text, ChangeSpec("Use exchangeable", {"correlation": "exchangeable"}))


def _prepared(dataset: Dataset, spec: RepeatedSpec, baseline: Baseline | None, job: Job) -> Panel:
    modelled = _with_visits_as_categories(dataset, spec.time, spec.reference.get(spec.time)) if spec.time else dataset
    terms = spec.changed({"predictors": (*spec.time_terms, *spec.predictors), "baseline_visits": ()})
    if baseline:
        modelled = replace(modelled, columns=(*modelled.columns, *baseline.terms, baseline.counts))
        terms = _adjusted(modelled, spec, baseline)
    regression = with_imputations(modelled, terms, cached_regression(modelled, spec.outcome, terms, job), job)
    visits = _visits_of(dataset, regression, regression.time.name) if regression.time else None
    return Panel(modelled, terms, regression, regression.sample.subjects.levels, visits, baseline, ())


def _adjusted(dataset: Dataset, spec: RepeatedSpec, baseline: Baseline) -> RepeatedSpec:
    time, added = dataset[spec.time or ""], [column.name for column in baseline.terms]
    later = ~(time.holds(baseline.visits) | time.missing | dataset[spec.outcome or ""].missing)
    has_visits = len(np.unique(time.values[later])) > 1
    reference = {
        name: level for name, level in spec.reference.items() if name != time.name or level not in baseline.visits
    }
    changes = {
        "predictors": (*(spec.time_terms if has_visits else ()), *spec.predictors, *added),
        "reference": reference,
    }
    forms = dict.fromkeys(added[:1], "log1p") | spec.forms
    return spec.changed({**changes, "forms": forms, "baseline_visits": baseline.visits})


def _with_visits_as_categories(dataset: Dataset, name: str, first: str | None) -> Dataset:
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
        dataset, columns=tuple(as_visits(column, first) if column is time else column for column in dataset.columns)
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
    order = np.lexsort((times, regression.sample.subjects.levels))
    gaps = np.diff(times[order])[np.diff(regression.sample.subjects.levels[order]) == 0]
    step = np.median(gaps[gaps > 0]) if (gaps > 0).any() else 1.0
    labels = tuple(number_text(float(f"{point:.6g}")) for point in points)
    return Visits(variable, labels, points, points, 0, nearest, times / step)


def _check_repeats(dataset: Dataset, spec: RepeatedSpec, layout: Panel) -> None:
    sample = layout.regression.sample
    if (
        sample.wider_levels
        or max(totals_by(tie, sample.weights).max() for tie in (layout.subjects, np.asarray(sample.clusters))) > 1
    ):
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
            # Where most change, that is the design and not a slip.
            "info" if changing.mean() > 0.5 else "caution",
            (show_rows(np.sort(regression.sample.rows[changing[layout.subjects]]), group.name),),
        )


def _about_visits(layout: Panel, visits: Visits) -> Iterator[Notice]:
    if visits.is_trend:
        yield Notice(
            "time_as_trend",
            f'"{visits.variable.title}" has too many values to be taken as visits, so it is fitted as a trend and '
            f"reported at {len(visits.labels)} times. Plots gather each row to the nearest of them.",
        )
        return
    subjects = layout.regression.sample.subjects.count
    attended = len(np.unique(layout.subjects * len(visits.labels) + visits.of_row)) / (subjects * len(visits.labels))
    if attended < 1:
        yield _missed(layout, max(1 - attended, 0.001))


def _missed(layout: Panel, share: float) -> Notice:
    """How the loss falls on the groups is among the answer's cautions."""
    protocol = REPEATED_MODELS.get(layout.spec.protocol_model or "")
    holds = "holds if missing a visit depends on those, but not if it depends on the count that was missed."
    assumed = "The answer assumes that missing a visit has nothing to do with the counts."
    if protocol and protocol.has_likelihood:
        assumed = f"Provided that it fits, the answer's model draws on each subject's other counts, so it {holds}"
    elif not protocol and default_method(layout.regression) is MISSED_VISITS:
        assumed = f"The answer predicts them from each subject's earlier counts, so it {holds}"
    return Notice(
        "visits_missing",
        f"Of the visits due from those analysed, {format_value(share, Format.PERCENT)} are missing. {assumed}",
    )


def baseline_name(layout: Panel) -> str:
    """Such as "Baseline" or "Month 0"."""
    assert layout.baseline is not None
    return listed([visit_name(layout.dataset[layout.spec.time or ""].title, visit) for visit in layout.baseline.visits])


def _about_baseline(layout: Panel) -> Iterator[Notice]:
    if (baseline := layout.baseline) is None:
        return
    name, subjects = baseline_name(layout), layout.regression.sample.subjects.count
    if baseline.lacking:
        how = "were analysed with the average in its place" if baseline.terms else "were analysed without it"
        text = f"Those with no count at {name} ({counted(baseline.lacking, 'subject')}) {how}."
        yield Notice("baseline_missing", text, "caution" if baseline.lacking > MANY_LACKING * subjects else "info")
    if baseline.only:
        text = f"Those with no count after {name} ({counted(baseline.only, 'subject')}) could not be analysed."
        yield Notice("only_baseline", text)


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
