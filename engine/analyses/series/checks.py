"""What the model of a series may have left over: correlation, season and curvature."""

from dataclasses import dataclass

from engine.analyses.series.analysis import SeriesAnalysis, analyse
from engine.analyses.series.terms import time_terms
from engine.arrays import Floats
from engine.inference.estimates import Estimate, JointTest
from engine.inference.serial import autocorrelations, ljung_box
from engine.jobs import Job
from engine.messages import UserError

_MOST_LAGS = 24


@dataclass(frozen=True, eq=False)
class LeftOver:
    """What the past does not predict, and its autocorrelations from lag 1 with their errors by chance."""

    innovations: Floats
    correlations: Floats
    errors: Floats
    test: JointTest | None


@dataclass(frozen=True)
class Richer:
    """The model with `changes` to its keys: the `test` of what they add, and the headline that it gives."""

    changes: dict[str, str]
    test: JointTest
    headline: Estimate | None


@dataclass(frozen=True)
class SeriesChecks:
    """A richer model is None where there is none to try."""

    left_over: LeftOver
    season: Richer | None
    curvature: Richer | None


def checks_of(analysis: SeriesAnalysis, job: Job) -> SeriesChecks:
    spec, innovations = analysis.spec, analysis.fit.innovations(job)
    correlations, errors = autocorrelations(innovations, min(len(analysis.rows) // 4, _MOST_LAGS))
    season = {"season": "usual" if spec.season == "none" else "detailed"}
    curve = {"trend": "straight" if spec.trend == "none" else "curved"}
    return SeriesChecks(
        LeftOver(innovations.response, correlations, errors, ljung_box(correlations, errors)),
        _richer(analysis, season, job),
        _richer(analysis, curve, job),
    )


def _richer(analysis: SeriesAnalysis, changes: dict[str, str], job: Job) -> Richer | None:
    spec, present = analysis.spec.model_copy(update=changes), {column.name for column in analysis.terms.columns}
    added = [column.name for column in time_terms(analysis.periods, spec).columns if column.name not in present]
    try:
        larger = analyse(analysis.dataset, spec, job) if added else None
    except UserError:  # too few periods for it
        return None
    test = larger and larger.test_of(added)
    return Richer(changes, test, larger.headline if analysis.after.any() else None) if larger and test else None
