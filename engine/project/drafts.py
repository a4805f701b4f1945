"""All that could be exported from an item, an analysis or a project, before the analyst chooses among it."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from engine.analyses.registry import KINDS, reads_data, run_analysis
from engine.data.steps.saved import SavedValues
from engine.jobs import Job
from engine.messages import Notice, UserError
from engine.modelling.spec import Spec
from engine.presenting.first_tab import FIRST_TAB
from engine.presenting.r.syntax import whole_script
from engine.project.flow import rows_line
from engine.project.project import Analysis, Project
from engine.project.renaming import columns_named
from engine.project.report_page import PAGE, manuscript_section, written_parts
from engine.project.side_by_side import Written, primary_of, project_manuscript
from engine.project.stored_runs import recall
from engine.report.export.registry import Content
from engine.report.export.report import Look, Report, is_item
from engine.report.export.selection import EVERYTHING, Ticks, relabelled, resolved, selected, without_items
from engine.report.manuscript import MANUSCRIPT, SUPPLEMENT, Manuscript
from engine.report.plot import Plot
from engine.report.tree import Deferred, Node, Place, Result, Section, Table, walk


@dataclass(frozen=True, eq=False)
class Chapter:
    """An analysis with its result, or with the reason why it has none."""

    title: str
    analysis: Analysis
    outcome: Result | Notice


@dataclass(frozen=True, eq=False)
class Draft:
    """A project's manuscript is made from those of its `written` that are kept."""

    tree: Section
    content: Content
    script: Callable[[Job], str] | None = None
    analysis: Mapping[str, Any] | None = None
    written: Sequence[Written] = ()

    def worked_out(self, ticks: Ticks, job: Job) -> "Draft":
        """What these ticks leave out may stay deferred."""
        return replace(self, tree=resolved(self.tree, ticks, job))

    def report(self, look: Look, ticks: Ticks = EVERYTHING, row_level: bool = False) -> Report:
        """Of a draft that is `worked_out` for these ticks."""
        assert not ticks.awaited(self.tree)
        if self.content in ("analysis", "project"):
            left_out = ticks.left_out(self.tree)
            tree = selected(self._without(left_out), left_out, row_level, self.content == "project")
            return Report(tree, look, self.script, self.analysis)
        report = Report(selected(self.tree, (), row_level), look)
        if report.item is None:
            text = f'This {self.content} shows single rows of the data. Tick "Include row-level data" to export it.'
            raise UserError("row_level", text)
        return report

    def _without(self, left_out: Container[Place]) -> Section:
        kept = [written for written in self.written if (SUPPLEMENT, written.id) not in left_out]
        if len(kept) == len(self.written):
            return self.tree
        others = tuple(node for node in self.tree.children if getattr(node, "key", "") != MANUSCRIPT)
        return replace(self.tree, children=(*_leading(kept), *others))

    def worded(self, wording: Mapping[str, str]) -> "Draft":
        return replace(self, tree=relabelled(self.tree, wording))


def chapter_of(
    project: Project, analysis: Analysis, title: str, job: Job, may_run: bool = False, as_written: bool = False
) -> Chapter:
    """An analysis that waits for Run is run here only if it `may_run`."""
    try:
        data = project.rows_for(analysis.spec, job)
        result = recall(data, analysis.spec, analysis.results, job, as_written)
        if result is None and KINDS[analysis.spec.kind].waits and not may_run:
            raise UserError("not_run", "This has not been run with its present settings. Open it and press Run.")
        return Chapter(title, analysis, result or run_analysis(data, analysis.spec, job, as_written))
    except UserError as error:
        return Chapter(title, analysis, error.reported)


def analysis_draft(project: Project, part: Chapter, job: Job, data: Mapping[str, Any] | None = None) -> Draft:
    """`data` has the keys by which its analysis file names its data."""
    spec = part.analysis.spec
    _result_of(part)
    keys = dict(data or {}) if reads_data(spec) else {}
    # The keys come first, and may respell the files that the steps name.
    document = keys | _without_unused_values(spec, project, job).document | keys
    tree, manuscript = _section(project, part, job)
    if manuscript:
        lead = relabelled(manuscript_section(manuscript), spec.figure_text)
        rest = _without_exhibits(tree, manuscript)
        supplement = Section(
            SUPPLEMENT, "Supplement", tuple(node for node in rest.children if node not in project.warnings)
        )
        tree = replace(tree, children=(*project.warnings, lead, supplement))
    return Draft(tree, "analysis", partial(_script, [part]), document)


def _without_exhibits(section: Section, manuscript: Manuscript) -> Section:
    return without_items(
        section, {table.key for table in manuscript.tables} | {plot.key for plot in manuscript.figures}
    )


def _without_unused_values(spec: Spec, project: Project, job: Job) -> Spec:
    """Saved residuals are row-level data, so an analysis file has them only if it cannot run without."""
    names = project.rows_for(spec, job) or ()
    used = {name for part in (spec, *spec.steps) for name in columns_named(part, names)}
    steps = (step for step in spec.steps if not isinstance(step, SavedValues) or used.intersection(step.creates))
    return spec.model_copy(update={"steps": tuple(steps)})


def project_draft(project: Project, title: str, parts: Sequence[Chapter], job: Job) -> Draft:
    """An analysis whose questions are still unanswered is left out."""
    parts = [part for part in parts if not (isinstance(part.outcome, Notice) and part.outcome.code == "incomplete")]
    found = [(part, *_section(project, part, job)) for part in parts]
    sections: tuple[Node, ...] = tuple(section for _, section, _ in found)
    written = [Written(part.analysis.id, part.title, part.analysis.spec, short) for part, _, short in found if short]
    if written:
        primary = primary_of(written)
        sections = tuple(
            _without_exhibits(section, primary.manuscript) if section.key == primary.id else section
            for _, section, _ in found
        )
        sections = (*_leading(written), *project.warnings, Section(SUPPLEMENT, "Supplement", sections))
    return Draft(Section("project", title, sections), "project", partial(_script, parts), written=written)


def _leading(written: Sequence[Written]) -> list[Section]:
    if not written:
        return []
    wording = {usual: own for analysis in written for usual, own in analysis.spec.figure_text.items()}
    return [relabelled(manuscript_section(project_manuscript(written)), wording)]


def item_draft(project: Project, part: Chapter, place: Place, job: Job) -> Draft:
    """The table or figure at a place among the results, in its own words: `worded` gives it the analyst's."""
    node: Node | None = _result_of(part).section("")
    for key in place:
        children = node.compute(job) if isinstance(node, Deferred) else getattr(node, "children", ())
        node = next((child for child in children if getattr(child, "key", None) == key), None)
    if node is None or not is_item(node):
        raise UserError("item_gone", "That item is no longer among the results. Close this, and choose it again.")
    tree = Section("item", node.title or part.title, (node, *project.warnings))
    return Draft(tree, "table" if isinstance(node, Table) else "figure")


def _result_of(part: Chapter) -> Result:
    if isinstance(part.outcome, Notice):
        raise UserError(part.outcome.code, part.outcome.text, quoting=part.outcome.quoting)
    return part.outcome


def _section(project: Project, part: Chapter, job: Job) -> tuple[Section, Manuscript | None]:
    """All of an analysis but the manuscript that leads it."""
    spec, outcome = part.analysis.spec, part.outcome
    warnings = project.warnings if reads_data(spec) else ()
    if isinstance(outcome, Notice):
        return Section(part.analysis.id, part.title, (*warnings, outcome)), None
    job.progress(f"Working out the report of {part.title}", 0, 0)
    outcome = replace(outcome, rows=rows_line(project.seen_with(spec.steps, job), spec, outcome))
    answer = outcome.section("").children[0]
    written = written_parts(project, spec, outcome, job)
    pages = [replace(page, title=page.heading or page.title) for page in outcome.pages if page.key != PAGE]
    pages = _without_previews(pages)
    whole = Section(part.analysis.id, part.title, (*warnings, answer, *written.opening, *pages, *written.closing))
    return relabelled(whole, spec.figure_text), written.manuscript


def _without_previews(pages: Sequence[Section]) -> list[Section]:
    """The first tab shows in small some figures that a later page has in full."""
    plots = {page.key: [node for node in walk(page) if isinstance(node, Plot)] for page in pages}
    later = {plot.title for key, own in plots.items() if key != FIRST_TAB for plot in own}
    repeated = {plot.key for plot in plots.get(FIRST_TAB, ()) if plot.title in later}
    return [without_items(page, repeated) if page.key == FIRST_TAB else page for page in pages]


def _script(parts: Sequence[Chapter], job: Job) -> str:
    def code(outcome: Result | Notice) -> str:
        return outcome.script(job) if isinstance(outcome, Result) and outcome.script else ""

    return whole_script([(part.title, part.analysis.spec, code(part.outcome)) for part in parts])
