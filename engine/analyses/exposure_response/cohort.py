"""From a dataset to the people whose risk is modelled."""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.analyses.exposure_response.spec import ExposureResponseSpec
from engine.arrays import Flags, Floats, Integers, totals_by, weighted_quantiles
from engine.data.dataset import Dataset
from engine.families.base import COUNT
from engine.fitting.design import Design
from engine.fitting.sample import Sample, Sampling
from engine.fitting.variables import Numeric, Term, Variable
from engine.jobs import Job
from engine.messages import ChangeSpec, IncompleteError, Notice, UserError
from engine.modelling.missing.imputation import Imputation
from engine.modelling.rows import Selection, count_values, select_rows, show_rows, weight_values
from engine.modelling.terms import check_reference, check_size, expand_terms, position_of, variable_of
from engine.modelling.ties import grouping_of
from engine.report.formats import counted, listed
from engine.report.unit_words import counted_as, members, units

FEWEST_ABOVE = 3


@dataclass(frozen=True, eq=False)
class Tally:
    """People and events at each distinct count, in ascending order."""

    counts: Floats
    people: Floats
    events: Floats

    def quantile(self, share: float) -> float:
        return float(weighted_quantiles(self.counts, self.people, share))

    @property
    def usual_top(self) -> float:
        """The 99th centile, or lower where that would be the count of one of the few people at the top."""
        return self.quantile(np.clip(1 - FEWEST_ABOVE / self.people.sum(), 0.5, 0.99))


@dataclass(frozen=True, eq=False)
class Cohort:
    """People who are alike in every column used share a row, and the rows have a fixed order, non-events first.

    So a table with weights, the same table expanded, and either of them shuffled all give the same results.
    `risk_of` names the event, such as "HIV = Positive". `subject` is the title of the column that ties rows together,
    if there is one; `subjects` then numbers the rows, and each "person" is one observation.
    """

    selection: Selection
    rows: Integers
    outcome: Floats
    weights: Floats
    count: Numeric
    covariates: tuple[Term, ...]
    event: str
    risk_of: str
    notices: tuple[Notice, ...]
    subject: str = ""
    subjects: Integers | None = None
    # Where gaps are imputed, all the above is of the complete rows, and each of the `tables` has everyone.
    imputed: Imputation | None = None
    tables: tuple["Cohort", ...] = ()

    @property
    def analysed(self) -> Selection:
        return self.tables[0].selection if self.tables else self.selection

    @property
    def events_analysed(self) -> int:
        return round(float(np.mean([table.events for table in self.tables or [self]])))

    @property
    def n(self) -> int:
        return self.selection.n

    @cached_property
    def events(self) -> int:
        return int(self.weights @ self.outcome)

    @property
    def rarer(self) -> int:
        """The events or the non-events, whichever are fewer. They limit how much can be estimated."""
        return min(self.events, self.n - self.events)

    @property
    def subject_count(self) -> int:
        if self.tables:
            return self.tables[0].subject_count
        return 0 if self.subjects is None else int(self.subjects.max()) + 1

    @cached_property
    def design_effect(self) -> float:
        """How many rows are worth one independent row, for the overall risk. It is at least 1."""
        if self.subjects is None:
            return 1.0
        residuals = self.outcome - self.events / self.n
        together = totals_by(self.subjects, self.weights * residuals)
        return max(float(together @ together / (self.weights @ residuals**2)), 1.0)

    def counted(self, n: float) -> str:
        return counted_as(n, members() if self.subject else units("observations"))

    @cached_property
    def tally(self) -> Tally:
        counts, positions = np.unique(self.count.values, return_inverse=True)
        return Tally(counts, totals_by(positions, self.weights), totals_by(positions, self.weights * self.outcome))

    def sample(self, count: Variable | None, job: Job) -> Sample:
        """The count comes first, so that a covariate that repeats it is the one left out."""
        terms = ((count,), *self.covariates) if count else self.covariates
        check_size(terms, len(self.rows))
        design = Design(terms, self.weights, job)
        if design.size >= self.n:
            raise UserError(
                "too_few_rows",
                f"This needs {counted(design.size, 'coefficient')}, and there must be more rows than that; there "
                f"are {self.n:,}. Remove some covariates, or merge some categories.",
            )
        return Sample(
            self.rows, self.outcome, np.zeros(len(self.rows)), Sampling(self.weights, self.subjects), {COUNT: design}
        )


def prepare_cohort(dataset: Dataset, spec: ExposureResponseSpec, job: Job) -> Cohort:
    if spec.outcome is None:
        raise IncompleteError("Choose the outcome: the column that says yes or no for each row.")
    if spec.count is None:
        raise IncompleteError("Choose the count whose risk you want to see, such as the number of partners.")
    term_names, notices = expand_terms(dataset, spec.predictors)
    names = list(dict.fromkeys(itertools.chain(*term_names)))
    _check_roles(dataset, [spec.outcome, spec.count, *filter(None, [spec.weights, spec.subject]), *names])
    check_reference(dataset, spec.reference)
    counts = count_values(dataset, spec.count)
    selection = select_rows(dataset, [spec.outcome, spec.count, *names, *filter(None, [spec.subject])], spec.weights)
    used, title = selection.used, dataset[spec.count].title
    event, happened = events_of(dataset, spec.outcome, used, spec)
    if counts[used].min() == counts[used].max():
        text = (
            f'"{title}" is {counts[used[0]]:g} in every row used, so there is no curve to draw. Choose another count.'
        )
        raise UserError("constant_count", text)

    variables = [variable_of(dataset, name, used, spec.reference) for name in names]
    subjects = [grouping_of(dataset[spec.subject], used).levels] if spec.subject else []
    firsts, patterns = _patterns([happened, counts[used], *(variable.values for variable in variables), *subjects], job)
    shared = {variable.name: replace(variable, values=variable.values[firsts]) for variable in variables}
    return Cohort(
        selection,
        used[firsts],
        happened[firsts].astype(float),
        totals_by(patterns, weight_values(dataset, spec.weights)[used]),
        Numeric(spec.count, title, counts[used[firsts]]),
        tuple(tuple(shared[name] for name in term) for term in term_names),
        event,
        f"{dataset[spec.outcome].title} = {event}",
        (*notices, *selection.notices),
        dataset[spec.subject].title if spec.subject else "",
        subjects[0][firsts] if subjects else None,
    )


def _check_roles(dataset: Dataset, names: list[str]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise UserError(
                "role_clash",
                f'"{dataset[name].title}" can be only one of the outcome, the count, the weights, the covariates '
                "and the column that ties rows together. Take it out of one of them.",
            )


def events_of(dataset: Dataset, name: str, rows: Integers, spec: ExposureResponseSpec) -> tuple[str, Flags]:
    """The level that is the event, and which of the rows have it."""
    column = dataset.usable(name).take(rows)
    values, firsts, sizes = np.unique(column.values, return_index=True, return_counts=True)
    levels = [column.text(first) for first in firsts[:20]]
    if len(values) == 1:
        raise UserError(
            "constant_outcome",
            f'"{column.title}" is {levels[0]} in every row used. A risk needs some with the event and some '
            "without: choose another outcome, or check for filters and missing values.",
        )
    if len(values) > 2:
        raise UserError(
            "outcome_not_binary",
            f'"{column.title}" has {len(values):,} different values ({", ".join(levels[:5])}'
            f"{', …' if len(values) > 5 else ''}), but a yes/no outcome has two. Merge them into two under Data, "
            "treat the extra ones as missing, or choose another column.",
            show_rows(rows[column.values == values[sizes.argmin()]], name),
        )
    position = position_of(spec.event_among(levels) if spec.event is None else spec.event, levels)
    if position is None:
        raise UserError(
            "unknown_level",
            f'The event is given as "{spec.event}", but "{column.title}" has {listed(levels)}. Choose one of those.',
            *(ChangeSpec(f"Use {level}", {"event": level}) for level in levels),
        )
    return levels[position], column.values == values[position]


def _patterns(columns: list[np.ndarray], job: Job) -> tuple[Integers, Integers]:
    """The first row of each distinct combination of values, in sorted order, and each row's combination."""
    firsts, patterns = np.zeros(1, np.intp), np.zeros(len(columns[0]), np.intp)
    for values in columns:
        job.check()
        distinct, positions = np.unique(values, return_inverse=True)
        _, firsts, patterns = np.unique(patterns * len(distinct) + positions, return_index=True, return_inverse=True)
    return firsts, patterns
