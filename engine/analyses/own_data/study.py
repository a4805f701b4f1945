"""The analyst's study, whose counts or groups can be replaced."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.analyses.own_data.spec import OwnDataSpec
from engine.analyses.repeated.layout import lay_out
from engine.analyses.repeated.spec import RepeatedSpec
from engine.analyses.two_groups.pair import prepare_pair
from engine.analyses.two_groups.spec import TwoGroupsSpec
from engine.arrays import Floats, Integers
from engine.data.dataset import Dataset
from engine.fitting.sample import Sample
from engine.fitting.variables import Categorical
from engine.jobs import Job
from engine.messages import IncompleteError, UserError
from engine.modelling.cache import cached_regression
from engine.modelling.regression import Regression
from engine.modelling.rows import weight_values
from engine.modelling.spec import Spec

MOST_OBSERVATIONS = 1_000_000


@dataclass(frozen=True, eq=False)
class OwnStudy:
    """A regression with a group, and with one row for each observation. `clock` is each row's visit, in steps."""

    regression: Regression
    group: Categorical
    clock: Floats

    @property
    def sample(self) -> Sample:
        return self.regression.sample

    def with_rows(self, outcome: Floats, labels: Integers, job: Job) -> "OwnStudy":
        """The same people and predictors, with these counts and these groups."""
        sample, order = self.sample, np.argsort(outcome, kind="stable")
        made = self.regression.on(sample.take(order, outcome[order], sample.weights, job, {self.group.name: labels}))
        assert made.group is not None
        return OwnStudy(made, made.group, self.clock[order])


def study_of(dataset: Dataset, spec: OwnDataSpec, job: Job) -> OwnStudy:
    if is_pair := spec.group in spec.compared:
        regression, _ = prepare_pair(dataset, TwoGroupsSpec(**_shared_with(TwoGroupsSpec, spec)), job)
    else:
        regression, clock = _prepared(dataset, spec, job)
    selection = regression.selection
    if selection.n > MOST_OBSERVATIONS:
        text = f"Up to {MOST_OBSERVATIONS:,} observations can be simulated, not {selection.n:,}. Filter the rows."
        raise UserError("too_many_to_simulate", text)
    if is_pair or spec.weights:
        rows = np.concatenate([selection.used, selection.at_baseline])
        copies = np.nan_to_num(weight_values(dataset, spec.weights)[rows]).astype(int)
        people, clock = _prepared(dataset.take(np.repeat(rows, copies)), spec.changed({"weights": None}), job)
        regression = replace(people, selection=selection)
    if regression.group is None:
        raise IncompleteError("Choose the groups that you compare.")
    return OwnStudy(regression, regression.group, clock)


def _prepared(dataset: Dataset, spec: OwnDataSpec, job: Job) -> tuple[Regression, Floats]:
    """With a time, the rows are laid out as in a repeated analysis."""
    if spec.time:
        layout = lay_out(dataset, RepeatedSpec(**_shared_with(RepeatedSpec, spec)), job)
        return layout.regression, layout.visits.clock if layout.visits else np.zeros(len(layout.subjects))
    regression = cached_regression(dataset, spec.outcome, spec, job)
    return regression, np.zeros(len(regression.sample))


def _shared_with(spec_type: type[Spec], spec: OwnDataSpec) -> dict[str, Any]:
    return spec.model_dump(include=set(spec_type.model_fields) - {"kind"})
