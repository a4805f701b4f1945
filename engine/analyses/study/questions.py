"""What the wizard offers for a study."""

from engine.advice import questions
from engine.advice.roles import Advice
from engine.analyses.study.grid import lay_out, suggest_outcomes
from engine.analyses.study.spec import StudySpec
from engine.data.dataset import Dataset
from engine.jobs import Job
from engine.messages import ChangeSpec, Notice
from engine.report.formats import listed


def advice(dataset: Dataset, spec: StudySpec, job: Job) -> Advice:
    return questions.advice(dataset, spec, job).with_notices("outcomes", _suggestion(dataset, spec))


def _suggestion(dataset: Dataset, spec: StudySpec) -> tuple[Notice, ...]:
    """Offered while the grid is empty."""
    outcomes = (
        () if spec.outcomes else suggest_outcomes(dataset, {spec.group, spec.exposure, spec.weights, spec.subject})
    )
    if not outcomes:
        return ()
    rows, visits = lay_out(outcomes, dataset)
    text = f"The column names suggest {listed([row.name for row in rows], 4)}, at {listed(visits, 4)}."
    use = ChangeSpec("Use this grid", {"outcomes": [each.model_dump() for each in outcomes]})
    return (Notice("grid_suggested", text, "info", (use,)),)
