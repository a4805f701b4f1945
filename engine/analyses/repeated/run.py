"""Runs a `repeated` analysis, showing the fits as they arrive."""

from functools import partial

from engine.analyses.counts.pages import answer_page, models_page
from engine.analyses.counts.run import answer_nodes, closing_pages, shown_in_stages
from engine.analyses.counts.values import slow_values
from engine.analyses.repeated import manuscript, r_script
from engine.analyses.repeated.analysis import HEADLINE, RepeatedAnalysis, stages
from engine.analyses.repeated.answer import repeated_statements
from engine.analyses.repeated.spec import RepeatedSpec
from engine.analyses.repeated.subjects_page import subjects_page
from engine.analyses.repeated.time_page import TimePage, time_page
from engine.analyses.repeated.values import repeated_values
from engine.data.dataset import Dataset
from engine.families.base import ZERO
from engine.jobs import Job
from engine.presenting.answer_card import answer_card
from engine.presenting.effect_picture import effect_picture
from engine.presenting.nouns import own_row_word
from engine.presenting.wording import rows_used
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
    visits, statements = analysis.layout.visits, repeated_statements(analysis, job)
    modelled = analysis.regression, analysis.headline, analysis.findings
    margin = analysis.spec.margin
    effect = (
        TimePage(analysis, visits).means_plot(HEADLINE, "")
        if visits and not margin
        else effect_picture(*modelled, margin)
    )
    closing = closing_pages(analysis, time_page(analysis, job), subjects_page(analysis))
    return Result(
        answer_nodes(analysis, statements),
        (answer_page(analysis, effect, job), models_page(analysis, [_questions(analysis)]), *closing),
        repeated_values(analysis),
        rows_used(analysis.regression.selection, own_row_word(analysis.regression)),
        partial(slow_values, analysis),
        partial(manuscript.write, analysis),
        partial(r_script.write, analysis),
        answer_card(statements, *modelled, job, margin, cluster="subject"),
    )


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
