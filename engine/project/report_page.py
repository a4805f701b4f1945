"""The Report page of an analysis: its Methods and Results, the preparation of its data, and references."""

from dataclasses import replace
from functools import partial

from engine.analyses.registry import KINDS, reads_data
from engine.jobs import Job
from engine.messages import CopyText, Notice
from engine.modelling.spec import PLANS, Spec
from engine.project.flow import flow, flow_sentences, flow_table
from engine.project.history import history
from engine.project.project import Project
from engine.report.controls import Control, Controls, Picker
from engine.report.precision import DECIMALS, LEVELS, using
from engine.report.tree import Deferred, Node, Result, Section, Text, walk

PAGE = "report"
_OCCASIONAL = (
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


def written_sections(project: Project, spec: Spec, result: Result, job: Job) -> tuple[list[Section], list[Section]]:
    """Those that open a report, and those that close it."""
    project = project.seen_with(spec.steps, job)
    steps = history(project, job) if reads_data(spec) else []
    stages = flow(project, spec, result, job) if steps else []
    with using(spec.precision):
        preparation = Section("preparation", "Preparation of the data", (flow_table(stages), *steps) if steps else ())
    if result.manuscript is None:
        return [], [preparation]
    account = result.manuscript(job)
    results = [*filter(None, [" ".join(flow_sentences(project, stages))]), *account.results]
    methods = [*account.methods]
    if steps and project.steps:
        methods.insert(-1, 'Every exclusion and edit is listed under "Preparation of the data".')
    return (
        [
            Section("written_methods", "Methods", tuple(map(Text, methods))),
            Section("written_results", "Results", tuple(map(Text, results))),
        ],
        [
            preparation,
            Section("references", "References", tuple(Text(entry, "bullet") for entry in account.references)),
        ],
    )


def _on_screen(project: Project, spec: Spec, result: Result, job: Job) -> tuple[Node, ...]:
    opening, closing = written_sections(project, spec, result, job)
    sections = [section for section in (*opening, *closing) if section.children]
    nodes = (node for section in sections for node in walk(section))
    everything = "\n\n".join(
        node.title if isinstance(node, Section) else node.text
        for node in nodes
        if isinstance(node, Section | Text | Notice)
    )
    lead = "Written from what was run. Export gives it as a document, with the tables and figures."
    return Text(lead, "note", (CopyText("Copy the text", everything),)), *sections


def level_options(spec: Spec) -> tuple[tuple[float, str], ...]:
    return tuple((level, f"{level * 100:.6g}%") for level in sorted({*LEVELS, spec.confidence}))


def _settings(spec: Spec) -> list[Controls]:
    controls: list[Control] = [Picker("decimals", "Decimals", spec.decimals, DECIMALS)]
    # A simulation's intervals show its own error, always at one level, and its verdicts rest on them.
    if not KINDS[spec.kind].waits:
        controls.insert(0, Picker("confidence", "Confidence level", spec.confidence, level_options(spec)))
        controls.append(Picker("planned", "This analysis was", spec.planned, tuple(PLANS.items())))
    return [Controls("settings", tuple(controls))]
