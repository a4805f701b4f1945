"""Each cell of a study, run as a `counts` analysis and boiled down to what the study shows."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from engine.analyses.counts.analysis import CountsAnalysis, analyse
from engine.analyses.counts.checker import with_cautions
from engine.analyses.counts.values import counts_values
from engine.analyses.study.grid import measure_of
from engine.analyses.study.spec import Outcome, StudySpec
from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.families.base import ZERO, Part
from engine.fitting.frequencies import Bins
from engine.fitting.variables import level_in_words
from engine.inference.effects import Effect
from engine.inference.estimates import Estimate, holm
from engine.jobs import Job
from engine.messages import ChangeSpec, Notice, OpenAnalysis, UserError
from engine.modelling.answer_method import AnswerMethod
from engine.modelling.describing import Summary, summary_of
from engine.modelling.fitted import Failed, Fitted
from engine.presenting.trial.extras import Extras
from engine.presenting.values import Values, notice_values, text_values


@dataclass(frozen=True, eq=False)
class ModelGist:
    """`effects` has a two-part model's coefficients for the group, with robust errors, by part and level.

    `bars` are the plot's fitted counts.
    """

    zero_share: float
    bars: Floats
    effects: dict[tuple[Part, str], Estimate | None]


@dataclass(frozen=True, eq=False)
class CellFindings:
    """It holds nothing as long as the data. `lead` is the protocol model's effect if it gives one, else `headline`."""

    summary: Summary
    group: str
    levels: tuple[str, ...]
    bins: Bins
    observed: Floats
    recommended: str | None
    models: dict[str, ModelGist]
    headline: tuple[Effect, ...]
    lead: tuple[Effect, ...]
    method: AnswerMethod
    extras: Extras
    # With any, `summary` and `models` are still of the complete rows, and `n` counts everyone.
    imputations: int
    n: int


@dataclass(frozen=True, eq=False)
class Cell:
    """Without `findings` a cell is still waiting or, if it has `notices`, could not be fitted."""

    outcome: Outcome
    measure: str
    opening: OpenAnalysis
    findings: CellFindings | None = None
    notices: tuple[Notice, ...] = ()
    values: Values = field(default_factory=dict)

    @property
    def title(self) -> str:
        return self.opening.name

    @property
    def trouble(self) -> str:
        return self.notices[0].text if self.notices and self.findings is None else ""


def waiting_cell(dataset: Dataset, spec: StudySpec, outcome: Outcome) -> Cell:
    measure = measure_of(outcome, dataset)
    title = f"{measure}, {outcome.visit}" if outcome.visit else measure
    opening = OpenAnalysis(f"Open the full analysis of {title}", title, spec.alone(outcome).model_dump(mode="json"))
    return Cell(outcome, measure, opening)


def fit_cell(dataset: Dataset, spec: StudySpec, cell: Cell, job: Job) -> Cell:
    try:
        analysis = with_cautions(analyse(dataset, spec.alone(cell.outcome), job), job)
    except UserError as error:
        notices = (_for_study(error.reported),)
        values = {"status": "failed", **text_values(notices[0], "message"), "notices": notice_values(notices)}
        return replace(cell, notices=notices, values=values)
    failed = (fitted for fitted in analysis.models.values() if isinstance(fitted, Failed))
    failures = [notice for fitted in failed for notice in analysis.notices_of(fitted)]
    found = tuple(map(_for_study, [*analysis.notices, *failures]))
    return replace(cell, findings=_findings(analysis, job), notices=found, values=counts_values(analysis))


def _for_study(notice: Notice) -> Notice:
    """Only the remedies that the study's own spec can take. A cell's predictors include its baseline."""
    shared = StudySpec.model_fields.keys() - {"predictors"}
    kept = tuple(
        action for action in notice.actions if not isinstance(action, ChangeSpec) or action.changes.keys() <= shared
    )
    return replace(notice, actions=kept, topic="")


def _findings(analysis: CountsAnalysis, job: Job) -> CellFindings:
    sample, group = analysis.regression.sample, analysis.regression.group
    levels = group.levels if group else ()

    def gist(fitted: Fitted) -> ModelGist:
        by_key = dict(zip((name.key for name in group.names), levels[1:], strict=True)) if group else {}
        found = fitted.robust_coefficients(job) if group and ZERO in fitted.fit.requested.parts else []
        effects = {(c.part, by_key[c.name.key]): c.estimate for c in found if c.term == (group,)}
        comparable = {contrast.level for contrast in headline if contrast.log_ratio}
        effects = {place: estimate if place[1] in comparable else None for place, estimate in effects.items()}
        return ModelGist(fitted.zero_share, fitted.bars.sum(axis=0), effects)

    headline = analysis.usual.effects
    return CellFindings(
        summary_of(sample.outcome, sample.weights),
        group.title if group else "",
        levels,
        analysis.bins,
        analysis.observed,
        analysis.recommended.key if analysis.recommended else None,
        {fitted.key: gist(fitted) for fitted in analysis.distributions},
        headline,
        analysis.headline.effects,
        analysis.headline.as_observed.method,
        analysis.extras,
        analysis.regression.imputed.count if analysis.regression.imputed else 0,
        analysis.regression.selection.n,
    )


class TestedLead(NamedTuple):
    cell: Cell
    effect: Effect
    p: float
    holm: float


@dataclass(frozen=True, eq=False)
class Study:
    """`whole` has what describes the study rather than a cell: the baseline table and the screen."""

    spec: StudySpec
    cells: tuple[Cell, ...]
    rows: tuple[tuple[Cell | None, ...], ...]
    whole: Extras

    @property
    def finished(self) -> bool:
        return all(cell.values for cell in self.cells)

    @property
    def fitted(self) -> list[tuple[Cell, CellFindings]]:
        return [(cell, cell.findings) for cell in self.cells if cell.findings]

    @property
    def imputations(self) -> list[int]:
        return [found.imputations for _, found in self.fitted if found.imputations]

    @property
    def levels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(level for _, found in self.fitted for level in found.levels))

    def named(self, level: str) -> str:
        """As it can stand alone in a sentence."""
        return level_in_words(self.fitted[0][1].group, level)

    def adjusted(self, p_values: dict[tuple[Cell, str], float | None]) -> dict[tuple[Cell, str], float | None]:
        """Holm's p by cell and level; none until every cell is in."""
        adjusted = holm(np.array(list(p_values.values()), float)).tolist()
        known = zip(p_values, adjusted, strict=True) if self.finished else ()
        return {place: None if np.isnan(p) else p for place, p in known}

    @property
    def tested(self) -> list[TestedLead]:
        """The `leads` that have a p."""
        return [TestedLead(cell, own, own.p or 0.0, holm) for cell, own, holm in self.leads() if holm is not None]

    def leads(self) -> list[tuple[Cell, Effect, float | None]]:
        """Every comparison that leads a cell, with Holm's p."""
        found = [(cell, contrast) for cell, findings in self.fitted for contrast in findings.lead]
        adjusted = self.adjusted({(cell, contrast.level): contrast.p for cell, contrast in found})
        return [(cell, contrast, adjusted.get((cell, contrast.level))) for cell, contrast in found]
