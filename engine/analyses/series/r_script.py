"""R code that repeats a `series` analysis."""

import numpy as np

from engine.analyses.series.analysis import Observed, SeriesAnalysis
from engine.jobs import Job
from engine.presenting.r.frame import RFrame
from engine.presenting.r.models import ours
from engine.presenting.r.syntax import comment, number, numbers, string, vector


def write(analysis: SeriesAnalysis, job: Job) -> str:
    own, regression, terms = analysis.series, analysis.regression, analysis.terms
    sample = regression.sample.take(own.order, own.counts, np.ones(len(own.order)), job)
    frame = RFrame(sample, sample.variables.values(), regression.outcome, regression.exposure)
    right = frame.formula(sample.count_design, offset=False)
    code = [frame.code(), f"d$.period <- {numbers(analysis.fit.series.places.tolist())}"]
    fits = [_poisson("y", right, "exposure" if regression.exposure else "")]
    if control := analysis.control:
        code += _control_columns(control)
        fits.append(_poisson("d$.control", right, "d$.control_exposure" if control.regression.exposure else ""))
    wanted = zip((terms.level, terms.slope, terms.trend), (analysis.level, analysis.slope, analysis.trend), strict=True)
    found = {column: estimate for column, estimate in wanted if column and estimate}
    if not found:
        return "\n".join([*code, comment("With no trend and no change, there is no ratio to compare.")])
    correlations, shares = (
        numbers(np.unique(axis).tolist()) for axis in (analysis.fit.correlations, analysis.fit.shares)
    )
    names = vector(string(frame.names[column.name]) for column in found)
    return "\n".join(
        [
            *code,
            "",
            f"averaged <- averaged_reml(list({', '.join(fits)}),\n  d$.period, {names},",
            f"  {correlations},\n  {shares})",
            f'compare("Series: averaged REML",\n  averaged,\n{ours([c.title for c in found], list(found.values()))})',
            f'compare_p("Series: p of the answer", averaged$p[1], {number(next(iter(found.values())).p, 12)})',
        ]
    )


def _poisson(counts: str, right: str, exposure: str) -> str:
    offset = f" + offset(log({exposure}))" if exposure else ""
    return f"glm({counts} ~ {right}{offset}, quasipoisson, d, control = exact)"


def _control_columns(control: Observed) -> list[str]:
    exposure = [f"d$.control_exposure <- {numbers(control.exposures.tolist(), 14)}"] * bool(control.regression.exposure)
    return [f"d$.control <- {numbers(control.counts.tolist())}", *exposure]
