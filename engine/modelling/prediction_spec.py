"""The keys that the Predictions page's controls set. None of them changes a fit."""

from typing import ClassVar

from pydantic import Field

from engine.modelling.limits import LARGEST_COUNT
from engine.modelling.spec import Spec


class PredictionSpec(Spec):
    """A choice that no longer applies, such as a predictor that was taken out, gives way to the default."""

    column_fields: ClassVar[tuple[str, ...]] = ("predict_by", "what_if")

    predict_by: str | None = None
    predict_model: str = ""
    at_least: int | None = Field(None, ge=1, le=int(LARGEST_COUNT))
    what_if: dict[str, float | str] = Field(default_factory=dict)


PREDICTION_KEYS = PredictionSpec.model_fields.keys() - Spec.model_fields.keys()
