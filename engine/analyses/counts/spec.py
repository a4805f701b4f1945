"""The spec of a `counts` analysis."""

from typing import ClassVar, Literal

from pydantic import Field

from engine.modelling.checks.spec import CheckedSpec
from engine.modelling.prediction_spec import PredictionSpec
from engine.modelling.spec import TrialSpec


class CountsSpec(CheckedSpec, PredictionSpec, TrialSpec):
    column_fields = ("outcome", "predictor_sets", *TrialSpec.column_fields, *PredictionSpec.column_fields)
    level_fields: ClassVar[tuple[str, ...]] = ("standard",)
    level_column: ClassVar[str] = "group"

    kind: Literal["counts"] = "counts"
    outcome: str | None = None
    # The predictors that Model 2 adds, those that Model 3 adds, and so on. The rest are in Model 1.
    predictor_sets: tuple[tuple[str, ...], ...] = Field((), max_length=5)
    standard: str | None = None  # the group that a table of totals is standardised to, if not all of it
