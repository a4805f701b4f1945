"""Adding and removing steps, and taking in a newer export. Each gives a new Project whose analyses have followed."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from engine.data.dataset import Dataset
from engine.data.steps.base import Step, StepTable, quoted
from engine.data.steps.columns import DeclareMissing, RenameColumn, RenameLevels
from engine.data.steps.registry import passed_over, replay
from engine.data.steps.reshape import ReshapeLong
from engine.data.steps.rows import CorrectCell
from engine.jobs import Job
from engine.messages import Notice, UserError
from engine.modelling.spec import Spec
from engine.project.matching import RowMatcher
from engine.project.project import Project, Source
from engine.project.renaming import columns_named, following_column, following_levels
from engine.report.formats import counted


def add_steps(project: Project, steps: Sequence[Step], job: Job) -> Project:
    """Raises UserError, and adds none of them, if one does not apply."""
    for done, step in enumerate(steps):
        job.progress("Preparing the data", done, len(steps))
        project = _add_step(project, step, job)
    return project


def _add_step(project: Project, step: Step, job: Job) -> Project:
    data = _data(project)
    if isinstance(step, DeclareMissing | CorrectCell) and (earlier := _repaired_earlier(project, step, job)):
        return earlier
    table, (outcome,) = replay(StepTable(data, project.occasions), [step], job.quiet())
    if outcome and passed_over(outcome):
        raise UserError(outcome.code, outcome.text, *outcome.actions, quoting=outcome.quoting)
    steps, outcomes = (*project.steps, step), (*project.outcomes, outcome)
    project = replace(project, data=table.data, occasions=table.occasions, steps=steps, outcomes=outcomes)
    if isinstance(step, RenameColumn):
        return _with_specs(project, lambda spec: following_column(spec, step.column, step.name, data))
    if isinstance(step, RenameLevels):
        return _with_specs(project, lambda spec: following_levels(spec, step.column, step.names))
    return project


def _repaired_earlier(project: Project, repair: DeclareMissing | CorrectCell, job: Job) -> Project | None:
    """Put a repair before the steps that draw on its column, or a 999 would live on in a sum made from it.

    Returns None if no step does.
    """
    found = None
    for position in reversed(range(len(project.steps))):
        step, applied = project.steps[position], not passed_over(project.outcomes[position])
        if applied and isinstance(step, RenameColumn) and step.name == repair.column:
            repair = following_column(repair, step.name, step.column)
        elif applied and _is_made_by(step, repair):
            break
        elif repair.column in step.draws_on:
            found = position, repair
        elif applied and isinstance(step, RenameLevels) and step.column == repair.column:
            if (unrenamed := _before_levels_renamed(repair, step, project, position, job)) is None:
                break
            repair = unrenamed
    if found is None:
        return None
    position, repair = found
    moved = replace(project, steps=(*project.steps[:position], repair, *project.steps[position:])).replayed(job)
    return None if passed_over(moved.outcomes[position]) else moved


def _is_made_by(step: Step, repair: DeclareMissing | CorrectCell) -> bool:
    """Whether the column or row to be repaired exists only from this step on."""
    return repair.column in step.creates or (isinstance(step, ReshapeLong) and isinstance(repair, CorrectCell))


def _before_levels_renamed(
    repair: DeclareMissing | CorrectCell, rename: RenameLevels, project: Project, position: int, job: Job
) -> DeclareMissing | CorrectCell | None:
    """The repair in the words that held before `rename`; None if a merge leaves no such words."""
    before = _data(_up_to(project, position, job))[rename.column].levels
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
            restored = _restored_levels(step, _data(_up_to(project, position, job))[step.column].levels)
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
    return _with_specs(project, lambda spec: following_column(spec, new, old, _data(project))), later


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
    return _with_specs(project, lambda spec: following_levels(spec, column, restored)), later


def reload(project: Project, source: Source, job: Job) -> tuple[Project, list[Notice]]:
    """Replay the steps on another reading of the file. The notices add to those of the project itself."""
    steps, changed = project.steps, 0
    if project.source is not None:
        source = replace(source, dataset=source.dataset.spelt_as(each.name for each in project.source.dataset.columns))
        matcher = RowMatcher(project.source.dataset, source.dataset, job)
        steps = tuple(step.relocated("", matcher.locate) for step in steps)
        changed = len(matcher.changed_lines)
    reloaded = replace(project, source=source, steps=steps).replayed(job)
    before = f" (there were {len(project.source.dataset):,})" if project.source else ""
    text = f'Read {counted(len(source.dataset), "row")} from "{source.name}"{before}.'
    if steps:
        text += f" Steps applied: {len(steps) - len(reloaded.notices)} of {len(steps)}."
    if changed:
        text += f" {counted(changed, 'row')} that you corrected or excluded had changed, but had the same ID."
    return reloaded, [Notice("reloaded", text, "info" if reloaded.notices else "good"), *stranded_analyses(reloaded)]


def stranded_analyses(project: Project) -> list[Notice]:
    """A notice for each analysis that uses a column which the data no longer have."""
    notices, data = [], _data(project)
    for number, analysis in enumerate(project.analyses, 1):
        if gone := [name for name in columns_named(analysis.spec, data) if name not in data]:
            title = f'"{analysis.name}"' if analysis.name else f"Analysis {number}"
            text = f"{title} uses {quoted(gone)}, which the data no longer have. Open it and choose again."
            notices.append(Notice("analysis_column_gone", text, "caution"))
    return notices


def _up_to(project: Project, position: int, job: Job) -> Project:
    return replace(project, steps=project.steps[:position]).replayed(job)


def _with_specs(project: Project, follow: Callable[[Spec], Spec]) -> Project:
    return replace(project, analyses=tuple(replace(each, spec=follow(each.spec)) for each in project.analyses))


def _data(project: Project) -> Dataset:
    if project.data is None:
        raise UserError("no_data", "There are no data to prepare. Open a data file first.")
    return project.data
