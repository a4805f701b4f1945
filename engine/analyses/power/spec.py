"""The spec of a search for a sample size."""

from typing import ClassVar, Literal

from pydantic import Field

from engine.analyses.simulation.methods import TWO_GROUP_METHODS
from engine.analyses.simulation.spec import (
    TwoGroupStudies,
    found,
    methods_problem,
    outside,
    share_outside,
)
from engine.analyses.simulation.truth import TrueDistribution, share_problem

PLAN_REPLICATES = (500, 100_000)
PLAN_METHODS = ("headline", "poisson", "nb", "wilcoxon")


class PowerSpec(TwoGroupStudies):
    """With an `outcome`, the control group's distribution is fitted to that pilot and `control` is not used."""

    column_fields: ClassVar[tuple[str, ...]] = ("outcome", "group", "reference", "exposure", "weights")

    kind: Literal["power"] = "power"
    outcome: str | None = None
    group: str | None = None
    reference: dict[str, str] = Field(default_factory=dict)
    exposure: str | None = None
    weights: str | None = None
    control: TrueDistribution = TrueDistribution(mean=5, variance=40)
    ratio: float = 0.7
    treated_zero_share: float | None = None
    follow_up: float = 1.0
    dropout: float = 0.0
    power: float = 0.8
    method: str = "headline"
    methods: tuple[str, ...] | None = None
    replicates: int = 4000

    @property
    def chosen_methods(self) -> tuple[str, ...]:
        """The planned one first."""
        return tuple(dict.fromkeys([self.method, *(PLAN_METHODS if self.methods is None else self.methods)]))

    def problems(self) -> dict[str, str]:
        unchanged = [None] if self.outcome else [None, self.control.zero_share]
        no_effect = self.ratio == 1 and self.treated_zero_share in unchanged
        too_low = "The power must be above the significance level. Raise it." if self.power <= self.level else ""
        return super().problems() | found(
            {
                "control": "" if self.outcome else self.control.problem(),
                "ratio": NO_EFFECT if no_effect else "",
                "treated_zero_share": share_problem("The share who are always zero", self.treated_zero_share or 0),
                "follow_up": outside("The follow-up time", self.follow_up, 0.001, 100_000),
                "dropout": share_problem("The share who drop out", self.dropout),
                "power": share_outside("The power", self.power, 0.5, 0.99) or too_low,
                "method": methods_problem([self.method], TWO_GROUP_METHODS),
                "methods": methods_problem([*(self.methods or ()), "headline"], TWO_GROUP_METHODS),
                "replicates": outside("The number of replicates", self.replicates, *PLAN_REPLICATES),
            }
        )


NO_EFFECT = "With a ratio of 1 and the same zeros there is no effect to find. Give the smallest effect that matters."
