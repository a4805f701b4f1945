"""The Methods and Results of a `repeated` analysis."""

from engine.analyses.counts.manuscript import manuscript_of, subject_title
from engine.analyses.repeated.analysis import HEADLINE, RepeatedAnalysis
from engine.analyses.repeated.answer import repeated_statements
from engine.analyses.repeated.layout import baseline_name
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
    layout = analysis.layout
    if baseline := layout.baseline:
        adjusted = ", whose count was adjusted for as log(x + 1)" if baseline.terms else ""
        yield f"The effect is over the visits after {baseline_name(layout)}, which came before treatment{adjusted}."
        if baseline.lacking and baseline.terms:
            marked = ", with an indicator" if len(baseline.terms) > 1 else ""
            yield f"A missing baseline count was replaced by the mean{marked} ({cite(Reference.WHITE)})."
    if visits := layout.visits:
        form = "as a trend" if visits.is_trend else f"as the visits {quoted(visits.labels)}"
        yield f'Time was "{visits.variable.title}", entered {form}.'
        if analysis.regression.group and not baseline:
            yield "The overall effect averages over all times."
        if (course := analysis.courses[HEADLINE]).tests:
            score = f"the generalised score test ({cite(Reference.BOOS)})" if course.methods else "a robust Wald test"
            yield f"Group by time was tested by {score}, in its F form."


def _missing(analysis: RepeatedAnalysis) -> Sentences:
    codes = ("visits_missing", "baseline_missing", "only_baseline")
    return (notice.finding for notice in analysis.layout.notices if notice.code in codes)


def _between(analysis: RepeatedAnalysis) -> Sentences:
    yield from _missing(analysis)
    if analysis.courses and (test := analysis.courses[HEADLINE].tests.get("count")):
        verb = "changed" if test.p < clear_below() else "did not clearly change"
        yield f"The ratio between the groups {verb} over time (group by time, {p_phrase(test.p)})."
    if (best := analysis.described_by) and best.log_subject_sd:
        spread = interval_phrase(*best.log_subject_sd.exponentiated, Format.RATIO)
        yield f"The standard deviation between subjects, on the log scale, was {spread}."
