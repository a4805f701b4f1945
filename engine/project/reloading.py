"""Taking in a newer export of the data, or of a table that the steps draw on."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from engine.data.steps.base import Step, TableKey, quoted, table_title
from engine.data.steps.other_tables import OtherTableStep
from engine.data.steps.rows import RowStep
from engine.jobs import Job
from engine.messages import Notice, UserError
from engine.project.changes import with_specs
from engine.project.matching import RowMatcher
from engine.project.project import Project, Source
from engine.project.renaming import columns_named
from engine.report.formats import counted


def reload(project: Project, sources: Mapping[TableKey | None, Source], job: Job) -> tuple[Project, list[Notice]]:
    """Replay the steps on other readings of the files; None is the main one. The notices add to the project's own."""
    said, changed = [], 0
    for key, source in sources.items():
        earlier = project.source if key is None else project.others.get(key)
        text = f'Read {counted(len(source.dataset), "row")} from "{source.name}"'
        if earlier is not None:
            source = replace(source, dataset=source.dataset.spelt_as(column.name for column in earlier.dataset.columns))
            project, moved = _relocated(project, key, RowMatcher(earlier.dataset, source.dataset, job))
            text, changed = f"{text} (there were {len(earlier.dataset):,})", changed + moved
        project = replace(project, source=source) if key is None else _with_other(project, key, source)
        said.append(f"{text}.")
    project = project.replayed(job)
    if project.steps:
        said.append(f"Steps applied: {len(project.steps) - len(project.notices)} of {len(project.steps)}.")
    if changed:
        said.append(f"{counted(changed, 'row')} that you corrected or excluded had changed, but had the same ID.")
    news = Notice("reloaded", " ".join(said), "info" if project.notices else "good")
    return project, [news, *stranded_analyses(project, job)]


def _relocated(project: Project, key: TableKey | None, matcher: RowMatcher) -> tuple[Project, int]:
    origin = table_title(key) if key else ""
    return _with_every_step(project, lambda step: step.relocated(origin, matcher.locate)), len(matcher.changed_lines)


def _with_other(project: Project, old: TableKey, source: Source) -> Project:
    """Steps name the file, so they follow a newer export's name."""
    others = {key: other for key, other in project.others.items() if key != old}
    new = source.key if source.key not in others else old

    def follow(step: Step) -> Step:
        if isinstance(step, OtherTableStep) and step.key == old:
            return step.model_copy(update={"data": new[0], "sheet": new[1]})
        if isinstance(step, RowStep) and step.origin == table_title(old):
            return step.model_copy(update={"origin": table_title(new)})
        return step

    return _with_every_step(replace(project, others={**others, new: source}), follow)


def _with_every_step(project: Project, change: Callable[[Step], Step]) -> Project:
    project = with_specs(project, lambda spec: spec.model_copy(update={"steps": tuple(map(change, spec.steps))}))
    return replace(project, steps=tuple(map(change, project.steps)))


def stranded_analyses(project: Project, job: Job) -> list[Notice]:
    """A notice for each analysis that uses a column which the data no longer have, or whose own steps fail."""
    notices = []
    for number, analysis in enumerate(project.analyses, 1):
        title = f'"{analysis.name}"' if analysis.name else f"Analysis {number}"
        try:
            data = project.rows_for(analysis.spec, job.quiet()) or ()
        except UserError:
            text = f"{title} has a step of its own that no longer applies. Open it to see which."
            notices.append(Notice("analysis_step_failed", text, "caution"))
            continue
        if gone := [name for name in columns_named(analysis.spec, data) if name not in data]:
            text = f"{title} uses {quoted(gone)}, which the data no longer have. Open it and choose again."
            notices.append(Notice("analysis_column_gone", text, "caution"))
    return notices
