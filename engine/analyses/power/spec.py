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
# Those that can take times at risk, or a margin.
RATE_METHODS = ("headline", "poisson", "poisson_robust", "nb")
LARGEST_CLUSTER = 10_000


class PowerSpec(TwoGroupStudies):
    """With an `outcome`, the control group's distribution is fitted to that pilot and `control` is not used."""

    column_fields: ClassVar[tuple[str, ...]] = ("outcome", "group", "reference", "exposure", "weights")

    own_keys = (*TwoGroupStudies.own_keys, "margin")

    kind: Literal["power"] = "power"
    outcome: str | None = None
    group: str | None = None
    reference: dict[str, str] = Field(default_factory=dict)
    exposure: str | None = None
    weights: str | None = None
    control: TrueDistribution = TrueDistribution(mean=5, variance=40)
    ratio: float = 0.7
    treated_zero_share: float | None = None
    # A published figure for the spread, which replaces the control group's own: alpha (k), or its inverse.
    dispersion: float | None = None
    dispersion_is: Literal["k", "theta"] = "k"
    follow_up: float = 1.0
    # People are then followed for anything from this to `follow_up`, evenly.
    shortest_follow_up: float | None = None
    dropout: float = 0.0
    dropouts_give: Literal["time", "nothing"] = "time"
    margin: float | None = None
    cluster_size: int = 1
    # It counts only with clusters, where 0 would plan too small a trial.
    icc: float = 0.05
    power: float = 0.8
    method: str = "headline"
    methods: tuple[str, ...] | None = None
    replicates: int = 4000

    @property
    def chosen_methods(self) -> tuple[str, ...]:
        """The planned one first."""
        asked = dict.fromkeys([self.method, *(PLAN_METHODS if self.methods is None else self.methods)])
        return tuple(key for key in asked if key in RATE_METHODS or not self.compares_rates)

    @property
    def counts_dropouts(self) -> bool:
        """A test that takes no time at risk can use only those who stay."""
        return bool(self.dropout) and self.dropouts_give == "time" and self.method in RATE_METHODS

    @property
    def times_vary(self) -> bool:
        return self.counts_dropouts or self.shortest_follow_up not in (None, self.follow_up)

    @property
    def compares_rates(self) -> bool:
        return self.times_vary or self.margin is not None

    @property
    def null_level(self) -> float:
        """How often the test may succeed without the effect. A margin has one side."""
        return self.level / 2 if self.margin else self.level

    def _design_problems(self) -> dict[str, str]:
        shortest, spread = self.shortest_follow_up, self.dispersion
        is_wrong_method = self.compares_rates and self.method in TWO_GROUP_METHODS and self.method not in RATE_METHODS
        return {
            "dispersion": "" if spread is None else outside("The dispersion", spread, 0.001, 1000),
            "shortest_follow_up": "" if shortest is None else outside("The shortest time", shortest, 0, self.follow_up),
            "margin": self._margin_problem(),
            "cluster_size": outside("The size of a cluster", self.cluster_size, 1, LARGEST_CLUSTER),
            "icc": outside("The correlation within clusters", self.icc, 0, 0.99),
            "method": _NEEDS_RATES * is_wrong_method,
        }

    def _margin_problem(self) -> str:
        if self.margin == 1:
            return "A margin is a ratio above 1, such as 1.25, or below 1 if fewer events are worse."
        return "" if self.margin is None else outside("The margin", self.margin, 0.01, 100)

    def problems(self) -> dict[str, str]:
        unchanged = [None] if self.outcome else [None, self.control.zero_share]
        no_effect = self.ratio == 1 and self.margin is None and self.treated_zero_share in unchanged
        too_low = "The power must be above the significance level. Raise it." if self.power <= self.level else ""
        return (
            super().problems()
            | found(self._design_problems())
            | found(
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
        )


_NEEDS_RATES = (
    "This test cannot take unequal follow-up or a margin. Plan for the headline test, or for Poisson or negative "
    "binomial regression."
)
NO_EFFECT = "With a ratio of 1 and the same zeros there is no effect to find. Give the smallest effect that matters."
