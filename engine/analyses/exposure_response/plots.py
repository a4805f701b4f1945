"""The plots of an `exposure_response` result (Ren's Figures 1, 3, 4 and 5), and calibration."""

import numpy as np
from scipy.special import betaincinv

from engine.analyses.exposure_response.analysis import RiskAnalysis
from engine.analyses.exposure_response.cohort import Cohort, Tally
from engine.analyses.exposure_response.models import RiskModel
from engine.analyses.exposure_response.spec import MOST_BANDS, SHAPES
from engine.arrays import Floats, Integers, all_whole, totals_by
from engine.families.base import COUNT
from engine.families.negative_binomial import NegativeBinomial
from engine.fitting.design import Design
from engine.fitting.fitter import Fitter
from engine.fitting.forms import Banded
from engine.fitting.frequencies import binned_frequencies, choose_bins, expected_frequencies, observed_frequencies
from engine.fitting.logistic import Tallies
from engine.fitting.sample import Sample, Sampling
from engine.fitting.variables import Numeric
from engine.inference.estimates import critical_z
from engine.inference.validation import Validation
from engine.jobs import Job
from engine.presenting.frequency_plots import fit_plot
from engine.presenting.wording import interval_name
from engine.report.formats import Format, format_value
from engine.report.plot import Axis, Band, Cuts, Intervals, Line, Mark, Plot, Series
from engine.report.precision import precision
from engine.report.tree import Node, Text

OBSERVED = Series("Observed")
_MOST_POINTS = 60


def pooled(tally: Tally) -> Integers:
    """The point that each distinct count belongs to. Neighbours are pooled until there are enough people to show."""
    below = np.concatenate([[0], tally.people.cumsum()])
    enough = max(10, below[-1] ** 0.5, below[-1] / _MOST_POINTS if len(tally.counts) > 4 * _MOST_POINTS else 0)
    firsts = [0]
    while (following := int(np.searchsorted(below, below[firsts[-1]] + enough))) < len(tally.counts):
        if below[-1] - below[following] < enough / 2:
            break
        firsts.append(following)
    return np.searchsorted(firsts, np.arange(len(tally.counts)), side="right") - 1


def _points(tally: Tally, x: Floats) -> tuple[Floats, Floats, Floats]:
    """For each pooled point: the mean of `x`, the events and the people."""
    groups = pooled(tally)
    people = totals_by(groups, tally.people)
    return totals_by(groups, x * tally.people) / people, totals_by(groups, tally.events), people


def proportions(series: Series, position: Floats, events: Floats, people: Floats, design_effect: float) -> Intervals:
    """With Jeffreys intervals, as for so many times fewer people."""
    events, people = events / design_effect, people / design_effect
    low, high = (
        betaincinv(events + 0.5, people - events + 0.5, (1 + side * precision().level) / 2) for side in (-1, 1)
    )
    share = events / people
    return Intervals(series, position, share, np.minimum(low, share), np.maximum(high, share), light=True)


def risk_plot(analysis: RiskAnalysis) -> Plot:
    cohort, answering, tally = analysis.cohort, analysis.answering, analysis.cohort.tally
    position, events, people = _points(tally, tally.counts)
    bands = next((model.count for model in analysis.models.values() if isinstance(model.count, Banded)), None)
    usual = max(tally.usual_top, tally.counts[1])
    reach = max(usual, min(position[-1], 3 * usual), bands.cuts[-1] if bands else 0)
    curves = [model.shown.curve for model in analysis.models.values()]
    reach = max(float(curve.x[min(curve.index(reach), len(curve.x) - 1)]) for curve in curves)
    near = position <= reach
    areas, lines = [], []
    for model, curve in zip(analysis.models.values(), curves, strict=True):
        shown, series = curve.x <= reach, Series(model.label, model.shape.style)
        interval = series if model is answering else Series(f"Other {interval_name()}s", series.style, shown=False)
        areas.append(Band(interval, curve.x[shown], curve.low[shown], curve.high[shown]))
        lines.append(Line(series, curve.x[shown], curve.risk[shown], dashed=model is not answering))
    marks: tuple[Mark, ...] = (
        proportions(OBSERVED, position[near], events[near], people[near], cohort.design_effect),
        *lines,
        *areas,
    )
    caption = (
        f"The answer is read from the solid curve. Shading and whiskers are {interval_name()}s; rare counts are pooled."
    )
    if cohort.covariates:
        caption += " Curves are averaged over all the covariates and the points are not, so they need not meet."
    if reach < tally.counts[-1]:
        caption += f" Counts above {round(reach, 2):,.12g} are in the fits, but not shown."
    cuts = Cuts("cuts", "Bands", bands.cuts, tally.counts, MOST_BANDS, SHAPES["categories"].style) if bands else None
    x = Axis(cohort.count.title, _count_format(tally))
    return Plot("risk", f"Risk of {cohort.risk_of}", x, Axis("Risk", Format.PERCENT), marks, caption, cuts=cuts)


def _count_format(tally: Tally) -> Format:
    return Format.WHOLE if all_whole(tally.counts) else Format.STATISTIC


def log_odds_plot(cohort: Cohort, key: str, job: Job) -> Plot:
    """The line is fitted without covariates, as the points are."""
    tally, title = cohort.tally, cohort.count.title
    x, axis = tally.counts, Axis(title, _count_format(tally))
    if key == "log1p":
        x, axis = np.log1p(x), Axis(f"ln({title} + 1)")
    position, events, people = _points(tally, x)
    # Half a person is added to the events and to the non-events, so that a share of 0 or 1 can be drawn.
    cases, others = events + 0.5, people - events + 0.5
    log_odds = np.log(cases / others)
    margin = critical_z() * np.sqrt(cohort.design_effect / cases + cohort.design_effect / others)
    points = Intervals(OBSERVED, position, log_odds, log_odds - margin, log_odds + margin, light=True)
    design = Design(((Numeric("x", "", x),),), tally.people, job)
    line = Tallies(design.basis, tally.events[np.newaxis], tally.people[np.newaxis]).maximise(job, firth=True).points[0]
    fitted = np.interp(position, x, line @ design.basis)
    marks = (points, Line(Series(SHAPES[key].label, SHAPES[key].style), position, fitted))
    return Plot(f"log_odds_{key}", f"Log-odds against {axis.title}", axis, Axis("Log-odds"), marks)


def distribution_nodes(cohort: Cohort, job: Job) -> tuple[Node, ...]:
    tally, title = cohort.tally, cohort.count.title
    design, everyone = Design((), tally.people, job), np.zeros(len(tally.counts), int)
    sample = Sample(everyone, tally.counts, np.zeros(len(everyone)), Sampling(tally.people), {COUNT: design})
    bins, fitted = choose_bins(tally.counts, tally.people), {}
    variance = float(tally.people @ (tally.counts - sample.mean) ** 2) / (sample.n - 1)
    text = f"Mean {format_value(sample.mean, Format.STATISTIC)}, variance {format_value(variance, Format.STATISTIC)}. "
    if sample.whole:
        fit = Fitter(sample).fit(NegativeBinomial(), job)
        singles = expected_frequencies(fit, bins.count, everyone, job)
        fitted[Series("Negative binomial", 1)] = binned_frequencies(fit, bins, singles, everyone, job)[0]
        alpha = 0.0 if fit.log_alpha_place is None else float(np.exp(fit.parameters[fit.log_alpha_place]))
        text += f"The fitted negative binomial has alpha {format_value(alpha, Format.ESTIMATE)}. "
    else:
        text += "Some values are fractions, so no negative binomial is fitted. "
    observed = observed_frequencies(sample, bins, everyone)[0]
    plot = fit_plot("distribution", f"Distribution of {title}", title, bins, observed, fitted)
    return plot, Text(text + "The risk models assume nothing about this distribution.", "note")


def calibration_plot(model: RiskModel, validation: Validation, design_effect: float) -> Plot:
    points = proportions(
        Series("", model.shape.style), validation.predicted, validation.events, validation.totals, design_effect
    )
    ends = np.array([0, max(validation.predicted.max(), points.estimate.max())])
    marks = (Line(Series(), ends, ends, dashed=True), points)
    axes = Axis("Predicted risk", Format.PERCENT), Axis("Observed share", Format.PERCENT)
    return Plot(f"calibration_{model.key}", f"Calibration of {model.label}", *axes, marks)
