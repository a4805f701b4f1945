"""An analysis in the words of a manuscript."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.report.plot import Plot

if TYPE_CHECKING:
    from engine.report.tree import Table

# The keys of the two sections of a report that a manuscript leads.
MANUSCRIPT, SUPPLEMENT = "manuscript", "supplement"


@dataclass(frozen=True)
class MainEstimate:
    """A line of the table in which a project sets its analyses side by side. `limits` has the estimate first."""

    outcome: str
    comparison: str
    measure: str
    method: str
    n: str
    limits: tuple[float, float, float] | None
    p: float | None


@dataclass(frozen=True)
class Manuscript:
    """What a journal prints: paragraphs of Methods and of Results, their tables and figures, and the works cited.

    The `supplement` has the Methods in full and any further Results. One without it, as of a simulation, is not set
    apart from the rest of its report. `limitations` are sentences.
    """

    methods: tuple[str, ...]
    results: tuple[str, ...]
    references: tuple[str, ...]
    tables: tuple["Table", ...] = ()
    figures: tuple[Plot, ...] = ()
    limitations: tuple[str, ...] = ()
    estimates: tuple[MainEstimate, ...] = ()
    supplement: "Manuscript | None" = None
