"""Adding and removing the steps of one owner: an analysis, by its id, or NEW_ANALYSES."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from engine.analyses.registry import changed_spec, reads_data
from engine.data.dataset import Dataset
from engine.data.steps.base import ColumnStep, Step
from engine.data.steps.collapse import Collapse
from engine.data.steps.other_tables import CountEvents
from engine.data.steps.rows import CorrectCell
from engine.data.time_units import stated_unit
from engine.jobs import Job
from engine.modelling.spec import Spec
from engine.project.changes import add_steps, ahead_of_totals, remove_step
from engine.project.project import NEW_ANALYSES, Analysis, Project
from engine.project.renaming import columns_named


def add_own_steps(
    project: Project, owner: str, steps: Sequence[Step], job: Job, changes: Mapping[str, Any] | None = None
) -> Project:
    """`changes` are keys of the analysis to set afterwards. One that has not been begun counts as new."""
    # What must precede a total that all analyses share cannot be one analysis's alone.
    shared = [step for step in steps if ahead_of_totals(project, step)]
    project, steps = add_steps(project, shared, job), [step for step in steps if step not in shared]
    owners = [owner]
    if owner == NEW_ANALYSES:
        blank = (analysis for analysis in project.analyses if not _is_begun(project, analysis))
        owners += [analysis.id for analysis in blank if analysis.spec.steps == project.starting_steps]
    for one in owners:
        project = _edited(project, one, lambda view: add_steps(view, steps, job), job)
    if analysis := project.analysis(owner):
        spec = changed_spec(analysis.spec, changes or {})
        for step in steps:
            roles = _roles_after(step, spec, project.seen_with(spec.steps, job).table.data)
            spec = changed_spec(spec, {key: roles[key] for key in (roles.keys() & dict(spec)) - {*(changes or ())}})
        project = project.with_analysis(replace(analysis, spec=spec))
    return project


def _roles_after(step: Step, spec: Spec, data: Dataset) -> dict[str, str | None]:
    """An analysis that totals or counts means to use what that gives."""
    if isinstance(step, CountEvents):
        return {"outcome": spec.outcome_name or step.name}
    if not isinstance(step, Collapse):
        return {}
    roles = dict(spec)
    sums = {total.of: total.name for total in step.columns if total.how == "sum"}
    counts = [total.name for total in step.columns if total.how == "count"]
    counts += [name for of, name in sums.items() if of != roles.get("exposure")]
    outcome = sums.get(roles.get("outcome")) or next(iter(counts), roles.get("outcome"))
    exposure = step.intervals.name if step.intervals else sums.get(roles.get("exposure"), roles.get("exposure"))
    if exposure is None:
        exposure = next((name for name in sums.values() if name != outcome and stated_unit(data[name])), None)
    is_one_row_each = step.by == (roles.get("subject"),) and step.periods is None
    changes = {"outcome": outcome, "exposure": exposure} | ({"subject": None} if is_one_row_each else {})
    if is_one_row_each and not roles.get("clusters"):
        # Nothing is left to tie rows together, so it must not go on being asked for.
        changes |= {"row": "person"} if spec.row == "member" else {}
        changes |= {"kind": "counts"} if spec.kind == "repeated" else {}
    return changes


def add_steps_seen_by(project: Project, owner: str, steps: Sequence[Step], job: Job) -> Project:
    """For steps made while looking at an owner's table. What is put right in the file's own cells is so for all."""
    for step in steps:
        is_shared = _is_shared(step, project, project.own_steps(owner))
        project = add_steps(project, [step], job) if is_shared else add_own_steps(project, owner, [step], job)
    return project


def _is_shared(step: Step, project: Project, own: Sequence[Step]) -> bool:
    if not isinstance(step, ColumnStep | CorrectCell) or step.column not in project.table.data:
        return False
    for earlier in own:
        alters = isinstance(earlier, ColumnStep | CorrectCell) and earlier.column == step.column
        moves_rows = earlier.row_effect == "adds" or (
            earlier.row_effect == "regroups" and isinstance(step, CorrectCell)
        )
        if alters or moves_rows or step.column in earlier.creates:
            return False
    return True


def remove_own_step(project: Project, owner: str, position: int, job: Job) -> Project:
    """`position` counts the owner's steps alone."""
    return _edited(project, owner, lambda view: remove_step(view, len(project.steps) + position, job), job)


def begun_analyses(project: Project) -> list[Analysis]:
    """Those whose answer a change to the shared rows would alter."""
    return [analysis for analysis in project.analyses if reads_data(analysis.spec) and _is_begun(project, analysis)]


def _is_begun(project: Project, analysis: Analysis) -> bool:
    return bool(analysis.results or columns_named(analysis.spec, project.table.data))


def _edited(project: Project, owner: str, edit: Callable[[Project], Project], job: Job) -> Project:
    """Edit the owner's view as if it were a project with that one analysis."""
    analysis = project.analysis(owner)
    if analysis is None and owner != NEW_ANALYSES:
        return project
    bare = analysis.spec.model_copy(update={"steps": ()}) if analysis else Spec(kind="")
    shared, view = len(project.steps), project.seen_with(project.own_steps(owner), job)
    view = edit(replace(view, analyses=(Analysis(bare),), starting_steps=(), shared=shared))
    steps = view.steps[shared:]
    project.remember(steps, view.table, view.outcomes[shared:])
    if analysis is None:
        return replace(project, starting_steps=steps)
    return project.with_analysis(replace(analysis, spec=view.analyses[0].spec.model_copy(update={"steps": steps})))
