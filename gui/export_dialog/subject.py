"""What the analyst was looking at when they chose Export."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from engine.jobs import Job
from engine.project import Analysis, Project
from engine.project.drafts import Chapter, Draft, analysis_draft, chapter_of, item_draft, project_draft
from engine.report.export.selection import with_plots
from engine.report.plot import Plot
from engine.report.tree import Place, Result
from gui.sidebar import title_of

Scope = Literal["item", "analysis", "project"]


@dataclass(frozen=True, eq=False)
class Subject:
    """`result` is on the screen, with an item at `place` if one was chosen; `shown` has its legend's switches.

    `saved_as` is the project's file, if it has one.
    """

    analysis: Analysis
    result: Result
    project_title: str
    saved_as: Path | None = None
    place: Place = ()
    shown: Mapping[str, bool] = field(default_factory=dict)

    def analyses(self, project: Project, scope: Scope) -> list[Analysis]:
        return [each for each in project.analyses if scope == "project" or each.id == self.analysis.id]

    def draft(self, project: Project, scope: Scope, job: Job) -> Draft:
        parts = []
        for analysis in self.analyses(project, scope):
            title, is_shown = title_of(analysis, project), analysis == self.analysis
            parts.append(
                Chapter(title, analysis, self.result) if is_shown else chapter_of(project, analysis, title, job)
            )
        if scope == "project":
            return project_draft(project, self.project_title or "Results", parts, job)
        if scope == "analysis":
            return analysis_draft(project, parts[0], job, self._data(project))
        draft = item_draft(project, parts[0], self.place, job)
        return replace(draft, tree=with_plots(draft.tree, self._as_shown))

    def _data(self, project: Project) -> dict[str, Any]:
        """An analysis file reads the data file if that needs no preparing, and otherwise the project."""
        source = project.source
        if source and source.path and not project.steps and not project.others_in_use:
            return {"data": source.path.name, "read": source.options}
        return {"data": self.saved_as.name if self.saved_as else "project.countwise"}

    def _as_shown(self, plot: Plot) -> Plot:
        marks = (
            replace(mark, series=replace(mark.series, shown=self.shown.get(mark.series.label, mark.series.shown)))
            for mark in plot.marks
        )
        return replace(plot, marks=tuple(marks))
