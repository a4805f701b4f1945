"""The answer of a `repeated` analysis."""

from engine.analyses.counts.answer import statements_of
from engine.analyses.repeated.analysis import HEADLINE, RepeatedAnalysis
from engine.analyses.repeated.layout import baseline_name
from engine.jobs import Job
from engine.messages import Statement
from engine.presenting.nouns import cluster_word
from engine.presenting.ties import structure
from engine.report.formats import p_phrase
from engine.report.precision import clear_below
from engine.report.unit_words import counted_as


def repeated_statements(analysis: RepeatedAnalysis, job: Job) -> list[Statement]:
    visits, change, pointer = analysis.layout.visits, ("", ""), ""
    sample = analysis.regression.sample
    groupings = sample.random.groupings if sample.random else ()
    subjects = counted_as(sample.subjects.count, cluster_word(analysis.regression, "subjects"))
    whom = structure(groupings) if len(groupings) > 1 else subjects
    over = f"population average over {whom}"
    if visits:
        over += " and all times" if visits.is_trend else f" and {len(visits.labels)} visits"
    if analysis.layout.baseline:
        over += f"{'' if visits else ' at the visit'} after {baseline_name(analysis.layout)}"
    if visits and (test := analysis.courses[HEADLINE].tests.get("count")):
        when = f"over time ({p_phrase(test.p)})."
        change = f" There was no clear change in the effect {when}", f" No clear change in the effect {when}"
        if test.p < clear_below():
            change, pointer = (f" The effect changed {when}", f" The effect changes {when}"), "See Over time."
    scope = Statement(f"That is a {over}.{change[0]}", pointer=pointer, brief=f"A {over}.{change[1]}", on_card=True)
    return [*statements_of(analysis, job), scope]
