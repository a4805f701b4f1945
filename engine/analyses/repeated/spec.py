"""The spec of a `repeated` analysis."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, Literal

from engine.analyses.counts.spec import CountsSpec
from engine.modelling.spec import Ties

if TYPE_CHECKING:
    from engine.modelling.menu import Model


class RepeatedSpec(CountsSpec):
    column_fields = (*CountsSpec.column_fields, "time", "clusters", "slopes")
    own_keys = ("models", "checked_model", "predict_model", "protocol_model")
    level_fields: ClassVar[tuple[str, ...]] = ("baseline_visits",)
    level_column: ClassVar[str] = "time"

    kind: Literal["repeated"] = "repeated"  # type: ignore[assignment]
    time: str | None = None
    # The visits that came before treatment. None leaves that to their names.
    baseline_visits: tuple[str, ...] | None = None
    # More columns that tie rows together, and the numbers whose effect differs between subjects.
    clusters: tuple[str, ...] = ()
    slopes: tuple[str, ...] = ()
    # Whether the groups' effect may differ between visits.
    by_visit: bool = True
    # Whether a subject may have several rows at one visit, as a clinic does.
    shared_visits: bool = False
    correlation: Literal["independent", "exchangeable", "ar1"] = "exchangeable"

    @property
    def menu(self) -> Mapping[str, "Model"]:
        from engine.analyses.repeated.models import REPEATED_MODELS

        return REPEATED_MODELS

    @property
    def visit_roles(self) -> tuple[str | None, tuple[str, ...]]:
        return self.time, self.baseline_visits or ()

    @property
    def ties(self) -> Ties:
        if not self.subject:
            return Ties(())
        return Ties(tuple(dict.fromkeys([self.subject, *self.clusters])), tuple(dict.fromkeys(self.slopes)), self.time)

    @property
    def count_terms(self) -> tuple[str, ...]:
        return (*filter(None, [self.group]), *self.time_terms, *self.predictors)

    @property
    def time_terms(self) -> tuple[str, ...]:
        """What `time` adds to the predictors."""
        if not self.time:
            return ()
        return (self.time, f"{self.group}:{self.time}") if self.group and self.by_visit else (self.time,)
