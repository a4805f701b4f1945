"""The spec of an `own_data` simulation, and how another analysis leads to one."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import Field

from engine.analyses.simulation.spec import found, level_problem, outside
from engine.messages import OpenAnalysis
from engine.modelling.spec import RegressionSpec, Spec

if TYPE_CHECKING:
    from engine.modelling.menu import Model

MOST_REPLICATES = 100_000
Truth = Literal["fitted", "shuffled"]
BOTH_TRUTHS: tuple[Truth, ...] = ("fitted", "shuffled")


class OwnDataSpec(RegressionSpec):
    column_fields = ("outcome", "time", "compared", *RegressionSpec.column_fields)
    own_keys = ("truths", "methods", "replicates")
    level_fields: ClassVar[tuple[str, ...]] = ("baseline_visits",)
    level_column: ClassVar[str] = "time"

    kind: Literal["own_data"] = "own_data"
    outcome: str | None = None
    # As in a two-group analysis: which of more than two groups is compared with the reference.
    compared: dict[str, str] = Field(default_factory=dict)
    # These five are those of a repeated analysis.
    time: str | None = None
    baseline_visits: tuple[str, ...] | None = None
    by_visit: bool = True
    shared_visits: bool = False
    correlation: Literal["independent", "exchangeable", "ar1"] = "exchangeable"
    truths: tuple[Truth, ...] | None = None
    methods: tuple[str, ...] | None = None
    level: float = 0.05
    replicates: int = 1000

    @property
    def menu(self) -> Mapping[str, "Model"]:
        from engine.analyses.own_data.methods import OWN_MODELS

        return OWN_MODELS

    @property
    def chosen_truths(self) -> tuple[Truth, ...]:
        return tuple(truth for truth in BOTH_TRUTHS if self.truths is None or truth in self.truths)

    def problems(self) -> dict[str, str]:
        return found(
            {
                "truths": "" if self.chosen_truths else "Choose at least one way to make the data.",
                "outcome": "Counts out of a maximum cannot be simulated." * (self.out_of is not None),
                "methods": "A dispersion with predictors cannot be simulated." * bool(self.dispersion_predictors),
                "level": level_problem(self.level),
                "replicates": outside("The number of replicates", self.replicates, 1, MOST_REPLICATES),
            }
        )


# What is tried differs with the analysis. Mixed models are slow, and so get fewer replicates to begin with.
_BY_KIND: dict[str, dict[str, object]] = {
    "two_groups": {"methods": ["headline", "poisson", "poisson_robust", "nb", "welch", "wilcoxon"]},
    "repeated": {"methods": ["headline", "gee_poisson", "mixed_poisson", "mixed_nb"], "replicates": 200},
}


def on_my_data(spec: Spec, title: str) -> OpenAnalysis | None:
    """The simulation of an analysis that compares groups on one outcome."""
    settings = {"zero_link", "baseline_visits", "by_visit", "shared_visits", "correlation", "seed"}
    settings |= {"row", "unit", "dismissed"}
    roles = spec.model_dump(mode="json", include={*OwnDataSpec.column_fields, *settings})
    if dict(spec).get("clusters") or dict(spec).get("slopes"):
        # Simulated rows are tied by the subject alone, so this would test some other analysis.
        return None
    if spec.kind in ("own_data", "power") or not (roles.get("outcome") and roles.get("group")):
        return None
    if roles.get("out_of") or roles.get("dispersion_predictors"):
        return None
    return OpenAnalysis(
        "Test on my data",
        f"False positives: {title}",
        {**roles, **_BY_KIND.get(spec.kind, {}), "kind": "own_data"},
        run=True,
    )
