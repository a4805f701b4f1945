"""The spec of a `two_groups` analysis."""

from typing import Literal

from pydantic import Field

from engine.analyses.counts.spec import CountsSpec
from engine.modelling.spec import TrialSpec


class TwoGroupsSpec(TrialSpec):
    column_fields = ("outcome", "compared", *TrialSpec.column_fields)
    own_keys = ("models", "zero_predictors", "protocol_model")

    kind: Literal["two_groups"] = "two_groups"
    outcome: str | None = None
    # {group: level}, like `reference`: which of more than two groups is compared with the reference.
    compared: dict[str, str] = Field(default_factory=dict)

    def as_regression(self) -> CountsSpec:
        return CountsSpec.model_validate(self.model_dump(exclude={"kind", "compared", "protocol_model"}))
