"""Gives a regression of counts its imputations."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Floats, Integers
from engine.data.dataset import Dataset
from engine.fitting.fitter import BREAKDOWNS
from engine.fitting.forms import Banded, Logged, Spline
from engine.fitting.variables import Categorical, Variable
from engine.inference.estimates import Estimate
from engine.jobs import Job
from engine.modelling.checks.influence import answer_estimates
from engine.modelling.headline import headline_of
from engine.modelling.missing.chained import Problem, SourceColumn
from engine.modelling.missing.imputation import (
    FEWEST_SEEN,
    Imputation,
    Roles,
    drawn_enough,
    gather,
    too_little,
    unsupported,
)
from engine.modelling.regression import Regression, prepare_regression
from engine.modelling.spec import TrialSpec

MOST_PERIODS = 30
# A count with this share of its values, and so many, at its highest is taken not to pass it.
_PILE_SHARE, _FEWEST_IN_PILE = 0.02, 3


def obstacle_to(spec: TrialSpec) -> str:
    """Completes "cannot impute missing values". Empty if the design is supported."""
    if spec.survey:
        return "in a survey, whose weights and strata the imputation would have to follow"
    if spec.row == "total":
        return "in a table of totals, where a row is a whole group of people"
    if len(spec.ties.columns) > 1 or spec.ties.slopes:
        return "with more than one random effect"
    if spec.protocol_model and getattr(spec, "correlation", "") == "ar1":
        return "for a protocol's model with the AR(1) correlation"
    return ""


def with_imputations(dataset: Dataset, spec: TrialSpec, regression: Regression, job: Job) -> Regression:
    """As it was, unless the spec asks for imputation and there are gaps. `dataset` and `spec` are as modelled."""
    if spec.missing != "impute" or not regression.selection.n_dropped:
        return regression
    if design := obstacle_to(spec):
        raise unsupported(design)
    helpers = list(spec.subgroups)
    key = ("imputed", spec.randomised, spec.auxiliary, spec.imputations, spec.seed, *helpers)
    return regression.remember(key, partial(_imputed, dataset, spec, regression, helpers, job))


def _imputed(dataset: Dataset, spec: TrialSpec, regression: Regression, helpers: list[str], job: Job) -> Regression:
    start = gathered(dataset, spec, regression, helpers)
    if start is None:
        return regression

    def attached(imputation: Imputation) -> Regression:
        return attach(regression, imputation, spec, job)

    def answer(imputation: Imputation) -> Iterable[Estimate | None]:
        pilot = attached(imputation)
        try:
            return answer_estimates(pilot, headline_of(pilot, job), job).values()
        except BREAKDOWNS:
            return ()

    return attached(drawn_enough(start, spec, answer, job))


def without_gaps(dataset: Dataset, spec: TrialSpec, regression: Regression, job: Job) -> Regression:
    """The complete rows as an imputation that fills in nothing, so that their outcomes can be replaced."""
    whole = replace(regression, selection=replace(regression.selection, dropped=np.empty(0, int), n_dropped=0))
    start = gathered(dataset, spec.model_copy(update={"auxiliary": ()}), whole, [])
    assert start is not None
    return attach(whole, start, spec, job)


def attach(regression: Regression, imputation: Imputation, spec: TrialSpec, job: Job) -> Regression:
    layout = prepare_regression(imputation.completed(0), imputation.problem.outcome, spec, job).sample
    return replace(
        regression,
        selection=imputation.everyone,
        notices=imputation.restated(regression.notices),
        imputed=replace(imputation, layout=replace(layout, designs={})),
    )


def gathered(dataset: Dataset, spec: TrialSpec, regression: Regression, helpers: list[str]) -> Imputation | None:
    outcome, ceiling, time = spec.outcome_name or "", regression.ceiling, regression.time
    size = spec.exposure or (ceiling and ceiling.column) or None
    needed = [*filter(None, [spec.subject, time and time.name, ceiling and ceiling.column])]
    if group := regression.group:
        # Somebody without a group may never have been randomised, or may belong to one that is not compared.
        column = dataset[group.name]
        if spec.randomised or len(np.unique(column.values[~column.missing])) > len(group.levels):
            needed.append(group.name)
    modelled = list(dict.fromkeys([outcome, *regression.variables, *filter(None, [size])]))
    categories = [name for name, variable in regression.variables.items() if isinstance(variable, Categorical)]
    usable = dataset.numbers(size) != 0 if size else np.ones(len(dataset), bool)
    roles = Roles(modelled, [str(name) for name in needed], categories, spec.weights)
    if (start := gather(dataset, spec, roles, regression.selection, usable, helpers)) is None:
        return None
    sources, table = dict(start.problem.sources), start.table
    for variable in regression.variables.values():
        if isinstance(variable, Spline | Banded | Logged):
            sources[variable.name] = replace(sources[variable.name], form=variable.encode)
        elif not isinstance(variable, Categorical):
            sources[variable.name] = replace(sources[variable.name], is_line=True)
        if variable in (regression.group, time):
            _check_levels(variable, sources[variable.name])
    counts = sources[outcome].values
    counts = np.where(np.abs(counts - np.rint(counts)) < 1e-9, np.rint(counts), counts)
    if group:
        _check_events(sources[group.name], counts)
    clusters = subjects_of(table, spec.subject)
    terms = (term for design in regression.sample.designs.values() for term in design.terms if len(term) > 1)
    problem = Problem(
        sources | {outcome: SourceColumn(counts)},
        outcome,
        size,
        group.name if group else None,
        list(dict.fromkeys(tuple(variable.name for variable in term) for term in terms)),
        clusters,
        _periods(clusters, table[time.name].values, counts) if time and clusters is not None else None,
        float(spec.zeros_impossible and np.nanmin(counts) >= 1),
        ceiling.values[start.rows] if ceiling else np.inf if size else _top(counts),
    )
    return replace(start, problem=problem)


def subjects_of(table: Dataset, name: str | None) -> Integers | None:
    """None unless some rows share one."""
    subjects = np.unique(table[name].values, return_inverse=True)[1] if name else None
    return subjects if subjects is not None and subjects.max() + 1 < len(table) else None


def _check_levels(variable: Variable, source: SourceColumn) -> None:
    if isinstance(variable, Categorical):
        for code in np.unique(source.values[~source.gaps]).astype(int):
            if (level := source.levels[code]) not in variable.levels:
                raise too_little(f'No row with "{level}" in "{variable.title}" is complete. Leave those rows out.')


def _check_events(group: SourceColumn, counts: Floats) -> None:
    for code in np.unique(group.values[~group.gaps]):
        if not np.nansum(counts[group.values == code]):
            raise too_little(f'No event was seen with "{group.levels[int(code)]}". Use the complete rows.')


def _top(counts: Floats) -> float:
    seen = counts[~np.isnan(counts)]
    return float(seen.max()) if (seen == seen.max()).sum() >= max(_FEWEST_IN_PILE, _PILE_SHARE * len(seen)) else np.inf


def _periods(subjects: Integers, times: Floats, counts: Floats) -> Integers | None:
    """None where subjects share no schedule, or a visit has too few counts. Their rows are then alike in any order."""
    distinct, periods = np.unique(times, return_inverse=True)
    if len(distinct) > MOST_PERIODS or len(np.unique(subjects * len(distinct) + periods)) < len(subjects):
        return None
    return periods if np.bincount(periods, ~np.isnan(counts)).min() >= FEWEST_SEEN else None
