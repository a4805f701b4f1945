"""Runs a `repeated` analysis, showing the fits as they arrive."""

from dataclasses import replace
from functools import partial

from engine.analyses.counts.run import result_of, shown_in_stages
from engine.analyses.repeated import manuscript, r_script
from engine.analyses.repeated.analysis import HEADLINE, RepeatedAnalysis, stages
from engine.analyses.repeated.answer import repeated_statements
from engine.analyses.repeated.spec import RepeatedSpec
from engine.analyses.repeated.subjects_page import subjects_page
from engine.analyses.repeated.time_page import course_picture, time_page
from engine.analyses.repeated.values import repeated_values
from engine.data.dataset import Dataset
from engine.families.base import ZERO
from engine.jobs import Job
from engine.report.formats import Format, format_value
from engine.report.tree import Layout, Node, Result, Section, Text

_CORRELATIONS = {
    "independent": "takes a subject's rows as unrelated",
    "exchangeable": "takes any two rows of a subject to be equally alike (correlation {})",
    "ar1": "takes rows to be less alike the further apart they are (correlation {} from one visit to the next)",
}


def run(dataset: Dataset, spec: RepeatedSpec, job: Job) -> Result:
    return shown_in_stages(stages(dataset, spec, job), present, job)


def present(analysis: RepeatedAnalysis, job: Job) -> Result:
    statements, values = repeated_statements(analysis, job), repeated_values(analysis)
    picture, pages = course_picture(analysis), (time_page(analysis, job), subjects_page(analysis))
    result = result_of(analysis, statements, values, job, picture, [_questions(analysis)], pages, cluster="subject")
    return replace(result, manuscript=partial(manuscript.write, analysis), script=partial(r_script.write, analysis))


def _questions(analysis: RepeatedAnalysis) -> Section:
    """Which question each kind of model answers."""
    lines: list[Node] = [
        Text(
            "The answer and the GEE are population-average: how would the overall mean differ, if all were in one "
            "group rather than the other? This is usually what a trial or a policy asks.",
            "bullet",
        ),
        Text(
            "The mixed models are subject-specific: how would the counts of one and the same subject differ? "
            "They also say how much subjects differ. Their overall means and effects average over all subjects, so "
            "those can be set beside the answer.",
            "bullet",
        ),
    ]
    if any(ZERO in fitted.fit.requested.parts for fitted in analysis.mixed):
        lines.append(Text("A zero part applies afresh to each row, and not to a subject for good.", "note"))
    if (visits := analysis.layout.visits) and analysis.courses[HEADLINE].tests:
        text = (
            f"In each model's coefficients, the group's is its effect at {visits.name(visits.first)} alone. For every "
            "visit, see Over time."
        )
        lines.append(Text(text, "note"))
    if analysis.correlation is not None:
        assumed = _CORRELATIONS[analysis.spec.correlation].format(format_value(analysis.correlation, Format.RATIO))
        lines.append(Text(f"To weigh the rows, the GEE {assumed}. Its errors hold even if that is wrong.", "note"))
    return Section("questions", "Which question does each model answer?", tuple(lines), Layout.FOLDED, reported=True)
