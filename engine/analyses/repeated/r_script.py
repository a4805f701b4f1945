"""R code that repeats a `repeated` analysis."""

from engine.analyses.counts.r_script import fits_code
from engine.analyses.repeated.analysis import RepeatedAnalysis
from engine.jobs import Job
from engine.presenting.r.models import frame_of

_WORKING = {
    "independent": 'corstr = "independence"',
    "exchangeable": 'corstr = "exchangeable"',
    "ar1": 'corstr = "ar1", waves = visit',
}


def write(analysis: RepeatedAnalysis, job: Job) -> str:
    frame, visits = frame_of(analysis.regression), analysis.layout.visits
    data = frame.code(visits.clock - visits.clock.min() + 1 if visits else None)
    return "\n\n".join([data, *fits_code(analysis, frame, _WORKING[analysis.spec.correlation])])
