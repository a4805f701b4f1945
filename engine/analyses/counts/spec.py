"""The spec of a `counts` analysis."""

from typing import Literal

from engine.modelling.checks.spec import CheckedSpec
from engine.modelling.prediction_spec import PredictionSpec
from engine.modelling.spec import TrialSpec


class CountsSpec(CheckedSpec, PredictionSpec, TrialSpec):
    column_fields = ("outcome", *TrialSpec.column_fields, *PredictionSpec.column_fields)

    kind: Literal["counts"] = "counts"
    outcome: str | None = None
