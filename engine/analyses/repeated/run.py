"""Runs a `repeated` analysis, showing the fits as they arrive."""

from dataclasses import replace
from functools import partial

from engine.analyses.counts.run import present as present_counts
from engine.analyses.counts.run import shown_in_stages
from engine.analyses.repeated import manuscript, r_script
from engine.analyses.repeated.analysis import HEADLINE, RepeatedAnalysis, stages
from engine.analyses.repeated.spec import RepeatedSpec
from engine.analyses.repeated.subjects_page import subjects_page
from engine.analyses.repeated.time_page import TimePage
from engine.analyses.repeated.values import repeated_values
from engine.data.dataset import Dataset
from engine.families.base import ZERO
from engine.jobs import Job
from engine.report.formats import Format, counted, format_value, p_phrase
from engine.report.precision import clear_below
from engine.report.tree import Layout, Node, Result, Section, Text

_CORRELATIONS = {
    "independent": "takes a subject's rows as unrelated",
    "exchangeable": "takes any two rows of a subject to be equally alike (correlation {})",
    "ar1": "takes rows to be less alike the further apart they are (correlation {} from one visit to the next)",
}


def run(dataset: Dataset, spec: RepeatedSpec, job: Job) -> Result:
    return shown_in_stages(stages(dataset, spec, job), present, job)


def present(analysis: RepeatedAnalysis, job: Job) -> Result:
    result, visits = present_counts(analysis, job, [_design_sentence(analysis)]), analysis.layout.visits
    pages = [_explained(page, analysis) if page.key == "estimates" else page for page in result.pages]
    # A shorter title leaves room for the two tabs more on a small screen.
    pages = [replace(page, title="Compare") if page.key == "compare" else page for page in pages]
    own = [TimePage(analysis, visits).section(job) if visits else None, subjects_page(analysis)]
    position = 0 if visits else 1
    pages[position:position] = filter(None, own)
    result = replace(result, pages=tuple(pages), values={**result.values, **repeated_values(analysis)})
    return replace(
        result, manuscript=partial(manuscript.write, analysis, result.answer), script=partial(r_script.write, analysis)
    )


def _design_sentence(analysis: RepeatedAnalysis) -> Text:
    visits = analysis.layout.visits
    text = f"A population average over {counted(analysis.regression.sample.cluster_count, 'subject')}"
    if visits is None:
        return Text(f"{text}.")
    text += " and all times." if visits.is_trend else f" and {len(visits.labels)} visits."
    if test := analysis.courses[HEADLINE].tests.get("count"):
        if test.p < clear_below():
            return Text(f"{text} The effect changes over time ({p_phrase(test.p)}): see Over time.")
        text += f" No clear change in the effect over time ({p_phrase(test.p)})."
    return Text(text)


def _explained(page: Section, analysis: RepeatedAnalysis) -> Section:
    """The Estimates page, led by which question each kind of model answers."""
    lines: list[Node] = [
        Text(
            "The answer and the GEE are population-average: how would the mean of everyone differ, if all were in one "
            "group rather than the other? This is usually what a trial or a policy asks.",
            "bullet",
        ),
        Text(
            "The mixed models are subject-specific: how would the counts of one and the same person or clinic differ? "
            "They also say how much subjects differ. Their overall means and effects average over all subjects, so "
            "those can be set beside the answer.",
            "bullet",
        ),
    ]
    if any(ZERO in each.fit.requested.parts for each in analysis.mixed):
        lines.append(Text("A zero part applies afresh to each row, and not to a subject for good.", "note"))
    if analysis.courses and analysis.courses[HEADLINE].tests:
        text = (
            "In each model's coefficients, the group's is its effect at the first visit alone. For every visit, see "
            "Over time."
        )
        lines.append(Text(text, "note"))
    if analysis.correlation is not None:
        assumed = _CORRELATIONS[analysis.spec.correlation].format(format_value(analysis.correlation, Format.RATIO))
        lines.append(Text(f"To weigh the rows, the GEE {assumed}. Its errors hold even if that is wrong.", "note"))
    questions = Section("questions", "Which question does each model answer?", tuple(lines), Layout.STACK)
    return replace(page, children=(questions, *page.children))
