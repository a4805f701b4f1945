"""The written parts of a report: the manuscript, the Methods in full, the preparation of the data, and references."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from engine.analyses.registry import KINDS, reads_data
from engine.jobs import Job
from engine.messages import CopyText, Notice
from engine.modelling.spec import PLANS, Spec
from engine.project.flow import flow, flow_sentences, flow_summary, flow_table
from engine.project.history import history
from engine.project.project import Project
from engine.report.controls import Control, Controls, Picker
from engine.report.manuscript import MANUSCRIPT, SUPPLEMENT, Manuscript
from engine.report.precision import DECIMALS, LEVELS, using
from engine.report.tree import Deferred, Layout, Node, Result, Section, Text, walk

PAGE = "report"
_OCCASIONAL = (
    "missing",
    "over_time",
    "subjects",
    "interaction",
    "sets",
    "season",
    "strata",
    "standardised",
    "balance",
    "subgroups",
    "notes",
)


def with_report_page(project: Project, spec: Spec, result: Result) -> Result:
    """For the screen. An export sets the same sections around the other pages."""
    if result.manuscript is None:
        return result
    written = Deferred("written", partial(_on_screen, project, spec, result))
    return _with_page(result, (*_settings(spec), written))


def with_report_to_come(result: Result) -> Result:
    """For an unfinished result, so that its tabs are those of the finished one."""
    return _with_page(result, (Text("The report is written once the analysis has finished.", "note"),))


def _with_page(result: Result, nodes: tuple[Node, ...]) -> Result:
    """It goes before the tabs that come and go with the answers."""
    pages = list(result.pages)
    place = next((at for at, page in enumerate(pages) if page.key in _OCCASIONAL), len(pages))
    return replace(result, pages=(*pages[:place], Section(PAGE, "Report", nodes), *pages[place:]))


@dataclass(frozen=True)
class WrittenParts:
    """A `manuscript` leads the report. The `opening` and `closing` sections stand around the pages of results."""

    manuscript: Manuscript | None
    opening: tuple[Section, ...]
    closing: tuple[Section, ...]


def written_parts(project: Project, spec: Spec, result: Result, job: Job) -> WrittenParts:
    project = project.seen_with(spec.steps, job)
    steps = history(project, job) if reads_data(spec) else []
    stages = flow(project, spec, result, job) if steps else []
    with using(spec.precision):
        preparation = Section("preparation", "Preparation of the data", (flow_table(stages), *steps) if steps else ())
    if result.manuscript is None:
        return WrittenParts(None, (), (preparation,))
    short = result.manuscript(job)
    full, in_full = short.supplement or short, " in full" * bool(short.supplement)
    methods = [*full.methods]
    if steps and project.steps:
        methods.insert(-1, 'Every exclusion and edit is listed under "Preparation of the data".')
    opening = (
        _prose("written_methods", f"Methods{in_full}", methods),
        _prose("written_results", f"Results{in_full}", [" ".join(flow_sentences(project, stages)), *full.results]),
    )
    closing = preparation, _references(full, "Further references" if short.supplement else "References")
    if short.supplement is None:
        return WrittenParts(None, opening, closing)
    first, *others = short.results or [""]
    first = " ".join([*flow_summary(project, spec, stages), first])
    return WrittenParts(replace(short, results=(first, *others)), opening, closing)


def manuscript_section(manuscript: Manuscript) -> Section:
    results = _prose("results", "Results", manuscript.results)
    parts = (
        _prose("methods", "Methods", manuscript.methods),
        replace(results, children=(*results.children, *manuscript.tables, *manuscript.figures)),
        _prose("limitations", "Limitations", [" ".join(manuscript.limitations)]),
        _references(manuscript, "References"),
    )
    return Section(MANUSCRIPT, "", tuple(part for part in parts if part.children))


def _prose(key: str, title: str, paragraphs: Iterable[str]) -> Section:
    return Section(key, title, tuple(Text(paragraph) for paragraph in paragraphs if paragraph))


def _references(manuscript: Manuscript, title: str) -> Section:
    return Section("references", title, tuple(Text(entry, "bullet") for entry in sorted(manuscript.references)))


def _on_screen(project: Project, spec: Spec, result: Result, job: Job) -> tuple[Node, ...]:
    parts = written_parts(project, spec, result, job)
    sections = tuple(section for section in (*parts.opening, *parts.closing) if section.children)
    if parts.manuscript is None:
        lead = "Written from what was run. Export gives it as a document, with the tables and figures."
        return Text(lead, "note", (CopyText("Copy the text", _text_of(sections)),)), *sections
    manuscript = manuscript_section(parts.manuscript)
    lead = "The manuscript, written from what was run. Export gives it as a document, with its Supplement."
    copy = CopyText("Copy the text", _text_of([manuscript]))
    return Text(lead, "note", (copy,)), manuscript, Section(SUPPLEMENT, "Supplement", sections, Layout.FOLDED)


def _text_of(sections: Iterable[Section]) -> str:
    nodes = (node for section in sections for node in walk(section) if isinstance(node, Section | Text | Notice))
    return "\n\n".join(filter(None, (node.title if isinstance(node, Section) else node.text for node in nodes)))


def level_options(spec: Spec) -> tuple[tuple[float, str], ...]:
    return tuple((level, f"{level * 100:.6g}%") for level in sorted({*LEVELS, spec.confidence}))


def _settings(spec: Spec) -> list[Controls]:
    controls: list[Control] = [Picker("decimals", "Decimals", spec.decimals, DECIMALS)]
    # A simulation's intervals show its own error, always at one level, and its verdicts rest on them.
    if not KINDS[spec.kind].waits:
        controls.insert(0, Picker("confidence", "Confidence level", spec.confidence, level_options(spec)))
        controls.append(Picker("planned", "This analysis was", spec.planned, tuple(PLANS.items())))
    return [Controls("settings", tuple(controls))]
