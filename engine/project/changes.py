"""Adding and removing steps. Each gives a new Project whose analyses have followed."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from engine.data.steps.base import Step
from engine.data.steps.cells import holding
from engine.data.steps.collapse import Collapse
from engine.data.steps.columns import DeclareMissing, FillEmpty, RenameColumn, RenameLevels
from engine.data.steps.other_tables import Append
from engine.data.steps.registry import passed_over, replay
from engine.data.steps.rows import CorrectCell, DropHidden
from engine.jobs import Job
from engine.messages import UserError
from engine.modelling.spec import Spec
from engine.project.project import Project
from engine.project.renaming import following_column, following_levels


def add_steps(project: Project, steps: Sequence[Step], job: Job) -> Project:
    """Raises UserError, and adds none of them, if one does not apply."""
    for done, step in enumerate(steps):
        job.progress("Preparing the data", done, len(steps))
        project = _add_step(project, step, job)
    return project


def _add_step(project: Project, step: Step, job: Job) -> Project:
    data = project.table.data
    if isinstance(step, DeclareMissing | CorrectCell) and (earlier := _repaired_earlier(project, step, job)):
        return earlier
    if (moved := ahead_of_totals(project, step)) and (earlier := _inserted(project, *moved, job)):
        return earlier
    table, (outcome,) = replay(project.table, [step], job.quiet())
    if outcome and passed_over(outcome):
        raise UserError(outcome.code, outcome.text, *outcome.actions, quoting=outcome.quoting)
    steps, outcomes = (*project.steps, step), (*project.outcomes, outcome)
    project = replace(project, data=table.data, prepared=table, steps=steps, outcomes=outcomes)
    if isinstance(step, RenameColumn):
        return with_specs(project, lambda spec: following_column(spec, step.column, step.name, data))
    if isinstance(step, RenameLevels):
        return with_specs(project, lambda spec: following_levels(spec, step.column, step.names))
    return project


def ahead_of_totals(project: Project, step: Step) -> tuple[int, Step] | None:
    """Where a step about the file's own rows or cells belongs, and its form there, if they have been added up."""
    for position, (earlier, outcome) in enumerate(zip(project.steps, project.outcomes, strict=True)):
        if passed_over(outcome):
            continue
        if isinstance(step, DropHidden) and isinstance(earlier, Collapse | Append):
            return position, step
        if isinstance(step, FillEmpty) and isinstance(earlier, Collapse):
            for total in earlier.columns:
                if total.name == step.column and total.how == "sum":
                    return position, step.model_copy(update={"column": total.of})
    return None


def _repaired_earlier(project: Project, repair: DeclareMissing | CorrectCell, job: Job) -> Project | None:
    """Put a repair before the steps that draw on its column, or a 999 would live on in a sum made from it.

    Returns None if no step does.
    """
    found: tuple[int, Step] | None = None
    for position in reversed(range(project.shared or 0, len(project.steps))):
        step, applied = project.steps[position], not passed_over(project.outcomes[position])
        if applied and isinstance(step, RenameColumn) and step.name == repair.column:
            repair = following_column(repair, step.name, step.column)
        elif applied and _is_made_by(step, repair) and not _was_added_in(project, position, repair, job):
            break
        elif applied and isinstance(step, Append) and isinstance(repair, DeclareMissing):
            return _repaired_on_both_sides(project, position, repair, found, job)
        elif repair.column in step.draws_on:
            found = position, repair
        elif applied and isinstance(step, RenameLevels) and step.column == repair.column:
            if (unrenamed := _before_levels_renamed(repair, step, project, position, job)) is None:
                break
            repair = unrenamed
    return None if found is None else _inserted(project, *found, job)


def _repaired_on_both_sides(
    project: Project, append: int, repair: DeclareMissing, later: tuple[int, Step] | None, job: Job
) -> Project | None:
    """Ahead of an append, a repair would miss the new rows. Behind it, it would miss what was made from the old."""
    head = _up_to(project, append, job)
    repaired = _repaired_earlier(head, repair, job)
    if repaired is None:
        return None if later is None else _inserted(project, *later, job)
    steps = (*repaired.steps, project.steps[append], repair, *project.steps[append + 1 :])
    return replace(project, steps=steps).replayed(job)


def _inserted(project: Project, position: int, repair: Step, job: Job) -> Project | None:
    moved = replace(project, steps=(*project.steps[:position], repair, *project.steps[position:])).replayed(job)
    return None if passed_over(moved.outcomes[position]) else moved


def _is_made_by(step: Step, repair: DeclareMissing | CorrectCell) -> bool:
    """Whether the column or row to be repaired exists only from this step on."""
    appends_it = isinstance(step, Append) and isinstance(repair, CorrectCell) and repair.origin == step.title
    return (
        repair.column in step.creates
        or appends_it
        or (step.row_effect == "regroups" and isinstance(repair, CorrectCell))
    )


def _was_added_in(project: Project, position: int, repair: DeclareMissing | CorrectCell, job: Job) -> bool:
    """Whether a missing code is among the parts of a total that took its column's name."""
    step = project.steps[position]
    if not isinstance(step, Collapse) or not isinstance(repair, DeclareMissing):
        return False
    replaces = any(total.name == total.of == repair.column for total in step.columns)
    return replaces and bool(holding(_up_to(project, position, job).table.data[repair.column], repair.values).any())


def _before_levels_renamed(
    repair: DeclareMissing | CorrectCell, rename: RenameLevels, project: Project, position: int, job: Job
) -> DeclareMissing | CorrectCell | None:
    """The repair in the words that held before `rename`; None if a merge leaves no such words."""
    before = _up_to(project, position, job).table.data[rename.column].levels
    if isinstance(repair, DeclareMissing):
        values = tuple(level for level in before if rename.names.get(level, level) in repair.values)
        return repair.model_copy(update={"values": values}) if values else None
    restored = _restored_levels(rename, before)
    if any(text in rename.names and text not in restored for text in (repair.old, repair.value)):
        return None
    return following_levels(repair, rename.column, restored)


def remove_step(project: Project, position: int, job: Job) -> Project:
    """If the step renamed something, later steps and the analyses go back to the earlier name."""
    step, later = project.steps[position], list(project.steps[position + 1 :])
    applied = [not passed_over(outcome) for outcome in project.outcomes[position + 1 :]]
    if not passed_over(project.outcomes[position]):
        if isinstance(step, RenameColumn):
            project, later = _unrename_column(project, step, later, applied)
        elif isinstance(step, RenameLevels):
            restored = _restored_levels(step, _up_to(project, position, job).table.data[step.column].levels)
            project, later = _unrename_levels(project, step.column, restored, later, applied)
    return replace(project, steps=(*project.steps[:position], *later)).replayed(job)


def _unrename_column(
    project: Project, removed: RenameColumn, later: list[Step], applied: list[bool]
) -> tuple[Project, list[Step]]:
    old, new = removed.column, removed.name
    for position, step in enumerate(later):
        later[position] = following_column(step, new, old)
        if applied[position] and isinstance(step, RenameColumn) and step.column == new:
            if step.name == old:
                del later[position]
            return project, later
        if old in step.creates:
            raise UserError(
                "step_needed", f'A later step uses the name "{old}" again. Remove it first: {step.sentence}.'
            )
        if applied[position] and new in step.creates:
            return project, later
    return with_specs(project, lambda spec: following_column(spec, new, old, project.table.data)), later


def _restored_levels(rename: RenameLevels, before: Sequence[str]) -> dict[str, str]:
    """From new name to old, for the levels that were not merged."""
    uses = Counter(rename.names.get(level, level) for level in before)
    return {rename.names[old]: old for old in before if old in rename.names and uses[rename.names[old]] == 1}


def _unrename_levels(
    project: Project, column: str, restored: dict[str, str], later: list[Step], applied: list[bool]
) -> tuple[Project, list[Step]]:
    for position, step in enumerate(later):
        later[position] = following_levels(step, column, restored)
        if applied[position] and isinstance(step, RenameColumn) and step.column == column:
            column = step.name
        elif applied[position] and isinstance(step, RenameLevels) and step.column == column:
            # A level that others were merged into keeps the name that they were given.
            targets = {
                old: new for new, old in restored.items() if new in step.names.values() and new not in step.names
            }
            names = {restored.get(level, level): name for level, name in step.names.items()}
            later[position] = step.model_copy(update={"names": names | targets})
            restored = {new: old for new, old in restored.items() if new not in step.names and old not in targets}
    return with_specs(project, lambda spec: following_levels(spec, column, restored)), later


def _up_to(project: Project, position: int, job: Job) -> Project:
    return replace(project, steps=project.steps[:position]).replayed(job)


def with_specs(project: Project, follow: Callable[[Spec], Spec]) -> Project:
    """The steps that new analyses start with follow too."""
    analyses = tuple(replace(analysis, spec=follow(analysis.spec)) for analysis in project.analyses)
    return replace(project, analyses=analyses, starting_steps=follow(Spec(kind="", steps=project.starting_steps)).steps)
