"""A risk curve's people with their gaps filled in. Knots and bands stay those of the complete rows."""

from dataclasses import replace

import numpy as np

from engine.analyses.exposure_response.cohort import Cohort, events_of
from engine.analyses.exposure_response.shapes import FEWEST_COUNTS_FOR_SPLINE, spline_for
from engine.analyses.exposure_response.spec import ExposureResponseSpec
from engine.data.dataset import Dataset
from engine.fitting.stratified import FEWEST_LEVELS
from engine.fitting.variables import Categorical
from engine.modelling.missing.completing import refilled
from engine.modelling.missing.imputation import Imputation, Roles, gather, unsupported
from engine.modelling.missing.imputing import subjects_of

# In simulated sets of three, imputing made the log odds ratio a third too large; in sets of six it did no harm.
_FEWEST_IN_LEVEL = 4


def gathered(dataset: Dataset, spec: ExposureResponseSpec, cohort: Cohort) -> Imputation | None:
    if spec.missing != "impute" or not cohort.selection.n_dropped or spec.outcome is None:
        return None
    variables = {variable.name: variable for term in cohort.covariates for variable in term}
    for own in variables.values():
        if isinstance(own, Categorical) and len(own.levels) >= max(FEWEST_LEVELS, cohort.n / _FEWEST_IN_LEVEL):
            raise unsupported(f'within matched sets or categories as small as those of "{own.title}"')
    categories = [spec.outcome, *(name for name, own in variables.items() if isinstance(own, Categorical))]
    roles = Roles(
        [spec.outcome, cohort.count.name, *variables], [*filter(None, [spec.subject])], categories, spec.weights
    )
    if (start := gather(dataset, spec, roles, cohort.selection, np.ones(len(dataset), bool))) is None:
        return None
    sources, clusters = dict(start.problem.sources), subjects_of(start.table, spec.subject)
    sources |= {name: replace(sources[name], is_line=True) for name in variables}
    # An incomplete row may hold a third value.
    events_of(dataset, spec.outcome, start.rows[~sources[spec.outcome].gaps], spec)
    if clusters is not None and sources[spec.outcome].gaps.any():
        raise unsupported("of a yes/no outcome whose rows belong to subjects")
    if len(cohort.tally.counts) >= FEWEST_COUNTS_FOR_SPLINE:
        sources[cohort.count.name] = replace(sources[cohort.count.name], form=spline_for(cohort, logged=True).encode)
    interactions = [tuple(variable.name for variable in term) for term in cohort.covariates if len(term) > 1]
    return replace(start, problem=replace(start.problem, sources=sources, interactions=interactions, clusters=clusters))


def with_tables(cohort: Cohort, imputation: Imputation, subject: str | None) -> Cohort:
    subjects = np.unique(imputation.table[subject].values, return_inverse=True)[1] if subject else None
    outcome = imputation.problem.outcome

    def completed(number: int) -> Cohort:
        happened = imputation.values(outcome, number) == imputation.table[outcome].levels.index(cohort.event)
        order = np.argsort(happened, kind="stable")
        whole = {own: refilled(own, imputation, number) for term in cohort.covariates for own in term}
        shared = {own: replace(variable, values=variable.values[order]) for own, variable in whole.items()}
        return replace(
            cohort,
            selection=imputation.everyone,
            rows=imputation.rows[order],
            outcome=happened[order].astype(float),
            weights=np.ones(len(order)),
            count=replace(cohort.count, values=imputation.values(cohort.count.name, number)[order]),
            covariates=tuple(tuple(shared[own] for own in term) for term in cohort.covariates),
            subjects=None if subjects is None else subjects[order],
        )

    tables = tuple(map(completed, range(imputation.count)))
    return replace(cohort, notices=imputation.restated(cohort.notices), imputed=imputation, tables=tables)
