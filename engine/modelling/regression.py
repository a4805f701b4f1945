"""From a dataset and the roles of its columns to a sample that models can be fitted to."""

import itertools
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from engine.arrays import Flags, Floats, Integers, stable_order
from engine.data.dataset import Dataset
from engine.families.base import COUNT, DISPERSION, ZERO
from engine.families.binomial import Binomial
from engine.families.poisson import Poisson
from engine.fitting.design import Design
from engine.fitting.fit import Fit
from engine.fitting.fitter import FitError, Fitter
from engine.fitting.sample import Sample, Sampling
from engine.fitting.variables import Categorical, Term, Variable
from engine.jobs import Job
from engine.messages import IncompleteError, Notice, UserError
from engine.modelling.ceilings import Ceiling, ceiling_of, check_room
from engine.modelling.forms import apply_forms
from engine.modelling.limits import MOST_GROUPS
from engine.modelling.missing.imputation import Imputation
from engine.modelling.rows import Selection, count_values, refuse_values, select_rows, show_rows, weight_values
from engine.modelling.spec import RegressionSpec
from engine.modelling.survey import about_one, checked_design, design_notices, sampling_weights
from engine.modelling.terms import (
    alias_notices,
    bands_as_strata,
    categorical_of,
    check_reference,
    check_size,
    expand_terms,
    too_fine_for_zeros,
    variable_of,
)
from engine.modelling.ties import given_the_treatment, random_effects_of
from engine.modelling.time_scale import TimeScale, time_scale
from engine.report.formats import counted
from engine.report.precision import precision

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Regression:
    """A sample, with the words that go with it. `outcome` and `exposure` are titles; the latter may be empty.

    Where gaps are `imputed`, `selection` has everyone, and the sample only the complete rows, to which single models
    are fitted and checked.
    """

    fitter: Fitter
    selection: Selection
    outcome: str
    exposure: str
    variables: Mapping[str, Variable]
    group: Categorical | None
    notices: tuple[Notice, ...]
    zeros_impossible: bool
    time_scale: TimeScale | None = None
    ceiling: Ceiling | None = None
    time: Variable | None = None
    imputed: Imputation | None = None

    @property
    def sample(self) -> Sample:
        return self.fitter.sample

    @property
    def counted(self) -> str:
        """The outcome's title, with any maximum."""
        return f"{self.outcome} (out of {self.ceiling.title or self.ceiling.phrase})" if self.ceiling else self.outcome

    @cached_property
    def _remembered(self) -> dict[Hashable, Any]:
        return {}

    def remember(self, key: Hashable, work_out: Callable[[], Value]) -> Value:
        """What follows from this sample, `key` and the precision is worked out once, however often it is rerun."""
        key = (key, precision())
        if key not in self._remembered:
            self._remembered[key] = work_out()
        value: Value = self._remembered[key]
        return value

    @contextmanager
    def refusing(self) -> Iterator[None]:
        """Around a fit that the whole analysis rests on."""
        try:
            yield
        except FitError as error:
            raise UserError("not_fitted", f'"{self.outcome}" could not be modelled. {error}') from error

    @property
    def imputes_outcome(self) -> bool:
        return self.imputed is not None and self.imputed.problem.outcome in self.imputed.drawn

    def poisson(self, job: Job) -> Fit:
        return self.fitter.fit(Poisson(), job)

    def simplest(self, job: Job) -> Fit:
        """The fit with no extra spread and no extra zeros, against which both are judged."""
        return self.fitter.fit(Binomial() if self.ceiling else Poisson(), job)

    def on(self, sample: Sample) -> "Regression":
        variables = {**self.variables, **sample.variables}
        group = self.group and variables[self.group.name].categories
        time, imputed = (
            self.time and variables[self.time.name],
            self.imputed if sample.rows is self.sample.rows else None,
        )
        return replace(self, fitter=Fitter(sample), variables=variables, group=group, time=time, imputed=imputed)

    def with_terms(self, terms: tuple[Term, ...], job: Job) -> "Regression":
        """The same rows, with no other terms than these in any part."""
        kept = {
            design: tuple(term for term in design.terms if term in terms) for design in self.sample.designs.values()
        }
        rebuilt = {design: Design(own, self.sample.weights, job) for design, own in kept.items()}
        return self.on(self.sample.redesigned({part: rebuilt[design] for part, design in self.sample.designs.items()}))

    @property
    def adjusted_for(self) -> list[str]:
        """The titles of the predictors other than the group."""
        return [variable.title for variable in self.sample.count_design.variables if variable is not self.group]


def prepare_regression(
    dataset: Dataset, outcome: str | None, spec: RegressionSpec, job: Job, among: Flags | None = None
) -> Regression:
    if outcome is None:
        raise IncompleteError("Choose the outcome: the column that holds what you counted.")
    counts = count_values(dataset, outcome)
    predictors = [*([spec.group] if spec.group else []), *spec.predictors, *spec.ties.slopes]
    count_names, notices = expand_terms(dataset, predictors)
    zero_names, more = expand_terms(dataset, predictors if spec.zero_predictors is None else spec.zero_predictors)
    spread_names, added = expand_terms(dataset, spec.dispersion_predictors)
    names = list(dict.fromkeys(itertools.chain(*count_names, *zero_names, *spread_names)))
    _check_roles(dataset, outcome, names, spec)
    check_reference(dataset, spec.reference)

    time, baseline = spec.visit_roles
    before = dataset[time].holds(baseline) if time and baseline else None
    if before is not None:
        among = ~before if among is None else among & ~before
    if survey := spec.survey:
        stands_for_some = sampling_weights(dataset, survey) != 0
        among = stands_for_some if among is None else among & stands_for_some
    ceiling = ceiling_of(dataset, outcome, counts, spec)
    unwatched = ceiling.values == 0 if ceiling else _unwatched(dataset, spec.exposure, counts)
    if among is not None:
        unwatched &= among
    needed = [outcome, *names, *spec.ties.columns, *filter(None, [spec.exposure, ceiling.column if ceiling else None])]
    selection = select_rows(dataset, [*needed, *(survey.columns if survey else ())], spec.weights, unwatched, among)
    if before is not None:
        selection = replace(selection, at_baseline=np.flatnonzero(before))
    notices += [*more, *added, *selection.notices, *_unwatched_notices(dataset, spec.exposure, unwatched)]
    notices += ceiling.empty_notices(np.flatnonzero(unwatched)) if ceiling else []
    rows = selection.used[stable_order(counts[selection.used])]
    _check_varies(
        dataset[outcome].title, counts[rows], bool(spec.exposure or (ceiling and ceiling.column)), selection.n
    )
    sizes = dataset.numbers(spec.exposure)[rows] if spec.exposure else np.ones(len(rows))
    if ceiling:
        sizes = ceiling.values[rows]
        check_room(dataset[outcome].title, counts[rows], sizes)

    group = _group_of(dataset, spec.group, rows, spec.reference) if spec.group else None
    variables: dict[str, Variable] = {}
    for name in names:
        job.check()
        variables[name] = group if group and name == group.name else variable_of(dataset, name, rows, spec.reference)
    weights, drawn = weight_values(dataset, spec.weights)[rows], None
    if survey:
        weights, drawn = about_one(dataset.numbers(survey.weights)[rows]), checked_design(dataset, survey, rows)
        notices += design_notices(dataset, survey, drawn)
    if group and spec.has_totals:
        alone = [
            name for name in names if name not in spec.forms and all(t == (name,) for t in count_names if name in t)
        ]
        notices += bands_as_strata(dataset, variables, alone, group, rows)
    notices += apply_forms(dataset, variables, spec.forms, rows, weights)

    if spec.zero_predictors is None:
        zeros = float((np.ones(len(rows)) if survey else weights) @ (counts[rows] == 0))
        too_fine = too_fine_for_zeros(
            (v for v in variables.values() if v is not group), min(zeros, selection.n - zeros)
        )
        zero_names = [term for term in zero_names if not any(variable.name in term for variable in too_fine)]

    def design_of(term_names: list[tuple[str, ...]]) -> Design:
        terms = tuple(tuple(variables[name] for name in term) for term in term_names)
        check_size(terms, len(rows))
        design = Design(terms, weights, job)
        notices.extend(alias_notices(design))
        return design

    count_design = design_of(count_names)
    # Poisson gives the chance variation of totals, so they need no rows to spare.
    if count_design.size >= selection.n + (spec.has_totals and spec.kind == "counts"):
        raise UserError(
            "too_few_rows",
            f"These predictors need {counted(len(count_design.names), 'coefficient')}, and there must be more rows "
            f"than that; there are {selection.n:,}. Remove some predictors, or merge some categories.",
        )
    random = clusters = None
    if spec.subject:
        random, needless = random_effects_of(dataset, spec.ties, rows, weights, variables)
        clusters = given_the_treatment(random, group, bool(time)).levels
        notices += needless
    sample = Sample(
        rows,
        _without_rounding_error(counts[rows]),
        np.log(sizes),
        Sampling(
            weights,
            clusters,
            dataset[time].values[rows].astype(float) if time in variables else None,
            are_totals=spec.has_totals,
            survey=drawn,
        ),
        {COUNT: count_design, ZERO: count_design if zero_names == count_names else design_of(zero_names)}
        | ({DISPERSION: design_of(spread_names)} if spread_names else {}),
        random,
    )
    exposure = dataset[spec.exposure].title if spec.exposure else ""
    scale = None
    if spec.exposure:
        mean_time = float(weights @ np.exp(sample.offset)) / sample.n
        scale = time_scale(
            dataset[spec.exposure], spec.exposure_recorded_in, spec.exposure_unit, mean_time, sample.mean
        )
    distinct = tuple({notice.in_full: notice for notice in notices}.values())
    return Regression(
        Fitter(sample),
        selection,
        dataset[outcome].title,
        exposure,
        variables,
        group,
        distinct,
        spec.zeros_impossible,
        scale,
        ceiling=ceiling,
        time=variables.get(time or ""),
    )


def _without_rounding_error(counts: Floats) -> Floats:
    """A spreadsheet formula may give 2.9999999999999996 for 3."""
    nearest = np.rint(counts)
    return nearest if np.abs(counts - nearest).max() < 1e-9 and nearest.any() else counts


def _check_roles(dataset: Dataset, outcome: str, predictors: list[str], spec: RegressionSpec) -> None:
    roles: list[tuple[object, str]] = [
        *((name, "the group" if name == spec.group else "a predictor") for name in predictors),
        (spec.exposure, "the time at risk"),
        (spec.out_of, "its own maximum"),
        (spec.weights, "the weights"),
        *((name, "part of the survey's design") for name in (spec.survey.columns if spec.survey else ())),
        *((name, "a column that ties rows together") for name in spec.ties.columns),
    ]
    for name, role in roles:
        if name == outcome:
            text = f'"{dataset[outcome].title}" is the outcome, so it cannot also be {role}. Choose another column.'
            raise UserError("role_clash", text)


def _unwatched(dataset: Dataset, exposure: str | None, counts: Floats) -> Flags:
    """Rows with no time at risk and no events, which say nothing about a rate."""
    if exposure is None:
        return np.zeros(len(dataset), bool)
    times = dataset.numbers(exposure)
    refuse_values(
        dataset, exposure, (times < 0) | np.isinf(times), "negative_exposure", "a time at risk cannot be that"
    )
    impossible = np.flatnonzero((times == 0) & (counts > 0))
    if len(impossible):
        raise UserError(
            "events_without_exposure",
            f'"{dataset[exposure].title}" is 0 on {dataset.place(impossible[0])}, yet events were counted there. '
            "Events need some time at risk: correct the row, or exclude it.",
            show_rows(impossible, exposure),
        )
    return (times == 0) & (counts == 0)


def _unwatched_notices(dataset: Dataset, exposure: str | None, unwatched: Flags) -> list[Notice]:
    if exposure is None or not unwatched.any():
        return []
    rows = np.flatnonzero(unwatched)
    text = (
        f'{counted(len(rows), "row")} left out because "{dataset[exposure].title}" is 0: with no time at risk and no '
        "events, a row says nothing about a rate."
    )
    return [Notice("zero_exposure", text, "info", (show_rows(rows, exposure),))]


def _check_varies(title: str, ascending: Floats, has_exposure: bool, n: int) -> None:
    if n < 2:
        raise UserError("too_few_rows", "Only one row can be used, which is too few to analyse. Check the data.")
    if ascending[-1] == 0:
        text = f'"{title}" is 0 in every row used, so there are no events to model. Choose another outcome.'
        raise UserError("all_zero_outcome", text)
    if ascending[0] == ascending[-1] and not has_exposure:
        text = (
            f'"{title}" is {ascending[0]:g} in every row used, so there is nothing to explain. Choose another outcome.'
        )
        raise UserError("constant_outcome", text)


def _group_of(dataset: Dataset, name: str, rows: Integers, reference: Mapping[str, str]) -> Categorical:
    group = categorical_of(dataset, name, rows, reference, MOST_GROUPS)
    if len(group.levels) < 2:
        raise UserError(
            "one_group",
            f'Every row used has "{group.levels[0]}" in "{group.title}", so there is no other group to compare it '
            "with. Choose another column, or check for filters and missing values.",
        )
    return group
