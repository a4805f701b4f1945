"""Which two groups are compared, with a message where there are not two that can be."""

import numpy as np

from engine.analyses.two_groups.spec import TwoGroupsSpec
from engine.arrays import totals_by
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.messages import ChangeSpec, IncompleteError, OpenAnalysis, UserError
from engine.modelling.limits import MOST_GROUPS
from engine.modelling.missing.imputing import with_imputations
from engine.modelling.regression import Regression, prepare_regression
from engine.modelling.rows import count_values, select_rows, show_rows
from engine.modelling.terms import categorical_of
from engine.modelling.trial.baseline import Allocation, allocation_of
from engine.report.formats import listed

MOST_OFFERS = 3


def prepare_pair(dataset: Dataset, spec: TwoGroupsSpec, job: Job) -> tuple[Regression, Allocation]:
    """The regression has the group and the predictors in both of its parts."""
    if spec.outcome is None:
        raise IncompleteError("Choose the outcome: the column that holds what you counted.")
    counts = count_values(dataset, spec.outcome)
    if spec.group is None:
        raise IncompleteError("Choose the column that says which group each row is in.")
    grouped = select_rows(dataset, [spec.group], spec.weights).used
    levels = categorical_of(dataset, spec.group, grouped, spec.reference, MOST_GROUPS).levels
    groups = allocation_of(dataset, spec, _pair_of(dataset[spec.group].title, levels, spec))
    for position, level in enumerate(groups.levels):
        members = np.flatnonzero(groups.groups == position)
        if np.isnan(counts[members]).all():
            raise UserError(
                "empty_group",
                f'Nobody with "{level}" in "{groups.title}" has a value of "{dataset[spec.outcome].title}", so that '
                "group is empty. Choose another outcome or group, or check how the missing values arose.",
                show_rows(members, spec.outcome),
            )
    among = (groups.groups >= 0) | dataset[spec.group].missing if len(levels) > 2 else None
    regression = prepare_regression(dataset, spec.outcome, spec.changed({"zero_predictors": None}), job, among)
    regression = with_imputations(dataset, spec, regression, job)
    return regression if regression.imputed else _tallied(regression, job), groups


def _pair_of(title: str, levels: tuple[str, ...], spec: TwoGroupsSpec) -> tuple[str, ...]:
    reference, *others = levels
    if not others:
        text = f'Every row has "{reference}" in "{title}", so there is no other group to compare it with.'
        raise UserError("one_group", f"{text} Choose another column, or check for filters and missing values.")
    chosen = spec.compared.get(spec.group or "")
    if chosen in others or (len(others) == 1 and chosen in (None, reference)):
        return reference, chosen if chosen in others else others[0]
    offers = [
        ChangeSpec(f"{level} against {reference}", {"compared": {spec.group: level}}) for level in others[:MOST_OFFERS]
    ]
    if chosen not in (None, reference):
        text = f'No row has "{chosen}" in "{title}". Choose another group to compare: it has {listed(levels)}.'
        raise UserError("unknown_level", text, *offers)
    raise UserError(
        "many_groups",
        f'"{title}" has {len(levels)} groups: {listed(levels)}. Pick the one to compare with {reference} '
        '(in an analysis file, as "compared"), or compare them all in a regression.',
        *offers,
        OpenAnalysis("Compare them all", "", spec.as_regression().model_dump(mode="json")),
    )


def _tallied(regression: Regression, job: Job) -> Regression:
    """With nothing but the group to tell rows apart, one weighted row for each count in each group says it all."""
    sample, group = regression.sample, regression.group
    if group is None or len(regression.variables) > 1 or regression.exposure or sample.clusters is not None:
        return regression
    cells = 2 * np.unique(sample.outcome, return_inverse=True)[1] + group.values
    _, first, members = np.unique(cells, return_index=True, return_inverse=True)
    return regression.on(sample.take(first, sample.outcome[first], totals_by(members, sample.weights), job))
