"""The spec of a `study`: a grid of outcomes that share their groups and predictors."""

from typing import ClassVar, Literal

from pydantic import BaseModel, Field

from engine.analyses.counts.spec import CountsSpec
from engine.modelling.spec import Spec, TrialSpec

MOST_OUTCOMES = 200


class Outcome(BaseModel):
    """One cell of the grid. `measure` and `visit` are labels; `baseline` joins this outcome's predictors."""

    model_config = Spec.model_config
    column_fields: ClassVar[tuple[str, ...]] = ("outcome", "baseline")

    outcome: str
    measure: str | None = None
    visit: str | None = None
    baseline: str | None = None


class StudySpec(TrialSpec):
    column_fields = ("outcomes", *TrialSpec.column_fields)

    kind: Literal["study"] = "study"
    outcomes: tuple[Outcome, ...] = Field((), max_length=MOST_OUTCOMES)

    def adjustments(self) -> tuple[str, ...]:
        return (*super().adjustments(), *(cell.baseline for cell in self.outcomes if cell.baseline))

    def alone(self, cell: Outcome) -> CountsSpec:
        """A cell as an analysis of its own. The baseline table and the screen belong to the study as a whole."""
        shared = self.model_dump(exclude={"kind", "outcomes", "baseline_variables", "screen"})
        predictors = dict.fromkeys([*self.predictors, *filter(None, [cell.baseline])])
        if self.missing == "impute" and cell.measure:
            # A measure's other visits say most about a missed one.
            visits = (other.outcome for other in self.outcomes if other.measure == cell.measure and other != cell)
            shared["auxiliary"] = tuple(dict.fromkeys([*self.auxiliary, *visits]))
        return CountsSpec.model_validate({**shared, "outcome": cell.outcome, "predictors": tuple(predictors)})
