"""A table as one analysis would use it, with what the detectors share worked out once."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from engine.advice.column_profile import profile
from engine.advice.likeness import Partition
from engine.advice.quick_fit import Covariate, QuickFit
from engine.arrays import Flags, Integers
from engine.data.dataset import Column, Dataset, Kind
from engine.jobs import Job
from engine.messages import ShowRows
from engine.modelling.limits import LARGEST_COUNT, LARGEST_PREDICTOR, MOST_COEFFICIENTS
from engine.modelling.spec import AdjustedSpec, Spec

_FEWEST_ROWS = 4


@dataclass(frozen=True, eq=False)
class Inspection:
    """`spec` is the one that replies change. A study has an Inspection for each `outcome`, with its own `baseline`.

    `elsewhere` are columns that the analysis uses in other ways. With `binary`, the outcome is yes or no.
    """

    dataset: Dataset
    spec: Spec
    outcome: Column
    job: Job
    baseline: str | None = None
    elsewhere: frozenset[str] = frozenset()
    binary: bool = False
    _partitions: dict[str, Partition] = field(default_factory=dict)

    def afresh(self) -> "Inspection":
        return replace(self, _partitions={})

    def key(self, name: str) -> Any:
        """None if this kind has no such key."""
        return getattr(self.spec, name, None)

    def takes(self, key: str) -> bool:
        return key in type(self.spec).model_fields

    def role(self, key: str) -> Column | None:
        name = self.key(key)
        return self.dataset[name] if isinstance(name, str) and name in self.dataset else None

    @cached_property
    def predictors(self) -> list[Column]:
        """Apart from the group."""
        names = self.spec.predictor_columns(self.dataset) if isinstance(self.spec, AdjustedSpec) else ()
        kept = (name for name in dict.fromkeys([*names, self.baseline]) if name and name != self.key("group"))
        return [self.dataset[name] for name in kept if name in self.dataset]

    @cached_property
    def modelled(self) -> list[Column]:
        """The columns on the right of the model."""
        return list(dict.fromkeys([*filter(None, map(self.role, ("group", "count", "time"))), *self.predictors]))

    @cached_property
    def used(self) -> list[Column]:
        others = filter(None, map(self.role, ("exposure", "out_of", "weights", "subject")))
        design = self.spec.survey.columns if self.spec.survey else ()
        of_survey = (self.dataset[name] for name in design if name in self.dataset)
        return list(dict.fromkeys([self.outcome, *self.modelled, *others, *self.clusters, *of_survey]))

    @cached_property
    def clusters(self) -> list[Column]:
        """Those that tie rows together beside the subject."""
        return [self.dataset[name] for name in self.key("clusters") or () if name in self.dataset]

    @cached_property
    def spare(self) -> list[Column]:
        taken = {*self.elsewhere, *(column.name for column in self.used)}
        columns = (column for column in self.dataset.columns if column.name not in taken and not column.doubt)
        return [column for column in columns if profile(column).present and len(profile(column).levels) != 1]

    @cached_property
    def complete_but_outcome(self) -> Flags:
        usable = np.ones(len(self.dataset), bool)
        for column in self.used[1:]:
            usable &= ~column.missing
        for column in filter(None, map(self.role, ("exposure", "out_of", "weights"))):
            usable &= column.values > 0
        return usable

    @cached_property
    def rows(self) -> Integers:
        """Those that the analysis would use."""
        return np.flatnonzero(self.complete_but_outcome & ~self.outcome.missing)

    def values(self, column: Column) -> np.ndarray:
        """At those rows."""
        return column.values if len(self.rows) == len(self.dataset) else column.values[self.rows]

    def partition(self, column: Column) -> Partition:
        """Of those rows. Only the partitions of the columns in use are kept, as each is as long as the table."""
        self.job.check()
        found = self._partitions.get(column.name) or Partition.by(self.values(column))
        if column in self.used:
            self._partitions[column.name] = found
        return found

    def is_categorical(self, column: Column) -> bool:
        if column is self.role("time"):
            return bool(profile(column).levels)
        return column.kind is Kind.CATEGORY or column is self.role("group") or column.name in self.key("reference")

    @cached_property
    def fit(self) -> QuickFit | None:
        """None if there is something that the analysis itself will refuse."""
        if len(self.rows) < _FEWEST_ROWS or not self._is_analysable():
            return None
        terms = tuple(map(self._term, self.modelled))
        outcome = self.partition(self.outcome).codes.astype(float) if self.binary else self.values(self.outcome)
        if sum(term.width for term in terms) >= min(len(self.rows) - 1, MOST_COEFFICIENTS) or not outcome.any():
            return None
        exposure, weights, subject = map(self.role, ("exposure", "weights", "subject"))
        exposure = exposure or self.role("out_of")
        offset = np.log(self.values(exposure)) if exposure else np.zeros(len(self.rows))
        leading = self.role("group") or self.role("count")
        return QuickFit(
            outcome,
            np.clip(offset - offset.mean(), -30, 30),
            self.values(weights) if weights else np.ones(len(self.rows)),
            terms,
            (leading.name,) if leading else tuple(term.name for term in terms),
            self.partition(subject).codes if subject else None,
        )

    def _is_analysable(self) -> bool:
        amounts = [
            *filter(None, map(self.role, ("exposure", "out_of", "weights", "count"))),
            *[self.outcome] * (not self.binary),
        ]
        return (
            not any(column.strays or column.doubt for column in self.used)
            and all(max(-profile(c).lowest, profile(c).highest) <= LARGEST_PREDICTOR for c in self.modelled)
            and all(c.kind is Kind.NUMBER and profile(c).lowest >= 0 for c in amounts)
            and all(profile(column).highest <= LARGEST_COUNT for column in amounts)
        )

    def _term(self, column: Column) -> Covariate:
        if self.is_categorical(column):
            return self.as_categories(column)
        values = self.values(column)
        return Covariate.amount(column.name, np.log1p(values) if column is self.role("count") else values)

    def as_categories(self, column: Column) -> Covariate:
        sets = self.partition(column)
        return Covariate(column.name, sets.codes, len(sets))

    def key_of(self, column: Column) -> str:
        """The key at whose field the wizard speaks of this column."""
        if column is self.outcome:
            return "outcome" if self.takes("outcome") else "outcomes"
        return next((key for key in ("group", "count", "exposure", "time") if column is self.role(key)), "predictors")


def show(rows: Flags, column: Column | None = None) -> tuple[ShowRows]:
    return (ShowRows("Show the rows", tuple(np.flatnonzero(rows).tolist()), column.name if column else None),)
