"""What the wizard offers for a study, and what may hold its answer."""

from engine.advice import summaries
from engine.advice.asking import questions_in
from engine.advice.baseline_counts import forms_with, logged_notices
from engine.advice.inspection import Inspection
from engine.advice.question import Question
from engine.advice.roles import Advice
from engine.analyses.study.grid import lay_out, suggest_outcomes
from engine.analyses.study.spec import StudySpec
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.messages import ChangeSpec, Notice
from engine.report.formats import listed


def advice(dataset: Dataset, spec: StudySpec, job: Job) -> Advice:
    logged = logged_notices(dataset, spec, (cell.baseline for cell in spec.outcomes))
    return summaries.advice(dataset, spec, job).with_notices("outcomes", (*_suggestion(dataset, spec), *logged))


def ask(dataset: Dataset, spec: StudySpec, job: Job) -> tuple[Question, ...]:
    in_grid = frozenset(name for cell in spec.outcomes for name in (cell.outcome, cell.baseline) if name)
    cells = [cell for cell in spec.outcomes if cell.outcome in dataset]
    return questions_in(
        [Inspection(dataset, spec, dataset[cell.outcome], job, cell.baseline, in_grid) for cell in cells]
    )


def _suggestion(dataset: Dataset, spec: StudySpec) -> tuple[Notice, ...]:
    """Offered while the grid is empty."""
    outcomes = (
        () if spec.outcomes else suggest_outcomes(dataset, {spec.group, spec.exposure, spec.weights, spec.subject})
    )
    if not outcomes:
        return ()
    rows, visits = lay_out(outcomes, dataset)
    text = f"The column names suggest {listed([row.name for row in rows], 4)}, at {listed(visits, 4)}."
    forms = forms_with(dataset, spec, (cell.baseline for cell in outcomes))
    use = ChangeSpec("Use this grid", {"outcomes": [cell.model_dump() for cell in outcomes], "forms": forms})
    return (Notice("grid_suggested", text, "info", (use,)),)
