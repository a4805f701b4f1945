"""The Methods and Results of a `repeated` analysis."""

from engine.analyses.counts.manuscript import manuscript_of, subject_title
from engine.analyses.repeated.analysis import HEADLINE, RepeatedAnalysis
from engine.analyses.repeated.answer import repeated_statements
from engine.jobs import Job
from engine.presenting.manuscript.prose import Sentences, quoted
from engine.presenting.manuscript.regression import estimation
from engine.presenting.wording import interval_phrase
from engine.report.formats import Format, p_phrase
from engine.report.manuscript import Manuscript
from engine.report.precision import clear_below
from engine.report.references import Citations, Reference

_CORRELATIONS = {"independent": "an independent", "exchangeable": "an exchangeable", "ar1": "an AR(1)"}


def write(analysis: RepeatedAnalysis, job: Job) -> Manuscript:
    cite, models = Citations(), [fitted.model for fitted in analysis.models.values()]
    errors = estimation(models, cite, subject=subject_title(analysis), working=_CORRELATIONS[analysis.spec.correlation])
    answer = repeated_statements(analysis, job)
    return manuscript_of(analysis, answer, _visits(analysis, cite), errors, _between(analysis), cite, job)


def _visits(analysis: RepeatedAnalysis, cite: Citations) -> Sentences:
    if visits := analysis.layout.visits:
        form = "as a trend" if visits.is_trend else f"as the visits {quoted(visits.labels)}"
        yield (
            f'Time was "{visits.variable.title}", entered {form}, and change was measured from '
            f"{visits.name(visits.first)}."
        )
        if analysis.regression.group:
            yield "The overall effect averages over all times, including any at baseline."
        if analysis.courses[HEADLINE].tests:
            yield f"Group by time was tested by the generalised score test ({cite(Reference.BOOS)}), in its F form."
    yield from (notice.finding for notice in analysis.layout.notices if notice.code == "visits_missing")


def _between(analysis: RepeatedAnalysis) -> Sentences:
    if analysis.courses and (test := analysis.courses[HEADLINE].tests.get("count")):
        verb = "changed" if test.p < clear_below() else "did not clearly change"
        yield f"The ratio between the groups {verb} over time (group by time, {p_phrase(test.p)})."
    if (best := analysis.described_by) and best.log_subject_sd:
        spread = interval_phrase(*best.log_subject_sd.exponentiated, Format.RATIO)
        yield f"The standard deviation between subjects, on the log scale, was {spread}."
