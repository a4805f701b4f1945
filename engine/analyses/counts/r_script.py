"""R code that repeats a `counts` analysis."""

from collections.abc import Iterator

from engine.analyses.counts.analysis import CountsAnalysis
from engine.jobs import Job
from engine.presenting.r.frame import RFrame
from engine.presenting.r.models import frame_of, headline_code, imputation_comment, model_code
from engine.presenting.r.survey import survey_code


def write(analysis: CountsAnalysis, job: Job) -> str:
    frame = frame_of(analysis.regression)
    if analysis.spec.survey:
        fits = survey_code(frame, analysis.regression, analysis.usual, analysis.fitted.values(), analysis.spec)
        return "\n\n".join([frame.code(), *fits])
    return "\n\n".join([frame.code(), *fits_code(analysis, frame, "")])


def fits_code(analysis: CountsAnalysis, frame: RFrame, working: str) -> Iterator[str]:
    yield from imputation_comment(analysis.regression.imputed)
    yield headline_code(frame, analysis.regression, analysis.usual.as_observed)
    for fitted in analysis.fitted.values():
        yield model_code(frame, fitted, fitted.model.label, analysis.spec, working)
