"""The Methods and Results of a `repeated` analysis."""

from collections.abc import Sequence

from engine.analyses.counts.manuscript import manuscript_of, subject_title
from engine.analyses.repeated.analysis import HEADLINE, RepeatedAnalysis
from engine.analyses.repeated.models import CORRECTED_GEE, GEE
from engine.jobs import Job
from engine.presenting.manuscript.prose import Sentences, quoted
from engine.presenting.wording import interval_phrase
from engine.report.formats import Format, p_phrase
from engine.report.manuscript import Manuscript
from engine.report.precision import clear_below
from engine.report.tree import Node

_CORRELATIONS = {"independent": "an independent", "exchangeable": "an exchangeable", "ar1": "an AR(1)"}


def write(analysis: RepeatedAnalysis, answer: Sequence[Node], job: Job) -> Manuscript:
    return manuscript_of(analysis, answer, _visits(analysis), _repeated_models(analysis), _between(analysis), job)


def _visits(analysis: RepeatedAnalysis) -> Sentences:
    if visits := analysis.layout.visits:
        form = "as a trend" if visits.is_trend else f"as the visits {quoted(visits.labels)}"
        yield (
            f'Time was "{visits.variable.title}", entered {form}, and change was measured from '
            f"{visits.name(visits.first)}."
        )
        if analysis.regression.group:
            yield "The overall effect averages over all times, including any at baseline."
        if analysis.courses[HEADLINE].tests:
            yield "Group by time was tested by the generalised score test (Boos 1992), in its F form."
    # Its last sentence is advice to the analyst.
    missing = (notice.text for notice in analysis.layout.notices if notice.code == "visits_missing")
    yield from (text.rpartition(". ")[0] + "." for text in missing)


def _repeated_models(analysis: RepeatedAnalysis) -> Sentences:
    if any(key.startswith("mixed_") for key in analysis.keys):
        yield (
            f'Mixed models had a normal random intercept in the count part for each "{subject_title(analysis)}", '
            "and were fitted by maximum likelihood with adaptive Gauss–Hermite quadrature (Pinheiro and Bates 1995). "
            "Their coefficients are subject-specific, with standard errors from the observed information."
        )
    if GEE in analysis.keys:
        yield (
            f"The generalised estimating equations (GEE; Liang and Zeger 1986) had "
            f"{_CORRELATIONS[analysis.spec.correlation]} working correlation and sandwich standard errors."
        )
    if CORRECTED_GEE in analysis.keys:
        yield "The corrected GEE widened those errors for few subjects (Mancl and DeRouen 2001)."


def _between(analysis: RepeatedAnalysis) -> Sentences:
    if analysis.courses and (test := analysis.courses[HEADLINE].tests.get("count")):
        verb = "changed" if test.p < clear_below() else "did not clearly change"
        yield f"The ratio between the groups {verb} over time (group by time, {p_phrase(test.p)})."
    if (best := analysis.described_by) and best.log_subject_sd:
        spread = interval_phrase(*best.log_subject_sd.exponentiated, Format.RATIO)
        yield f"The standard deviation between subjects, on the log scale, was {spread}."
