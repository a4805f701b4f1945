"""The pictures of a series."""

from dataclasses import replace

import numpy as np

from engine.analyses.series.analysis import Observed, SeriesAnalysis
from engine.analyses.series.checks import LeftOver
from engine.analyses.series.season import Cycle
from engine.arrays import Flags, Floats
from engine.inference.estimates import critical_z
from engine.messages import ChangeSpec
from engine.modelling.timeline import Timeline
from engine.presenting.group_answer import rate_scale
from engine.presenting.wording import interval_name
from engine.report.formats import Format, sentence_case
from engine.report.plot import Axis, Band, Bars, Intervals, Line, Mark, Picking, Plot, Points, Rule, Series

OBSERVED, FITTED = Series("Observed"), Series("Fitted", 1)
EXPECTED = Series("Expected without the change", 0)
_MOST_TICKS = 16
# Beyond this many periods, markers would run together.
_MOST_POINTS = 400


def time_axis(timeline: Timeline) -> Axis:
    """Along the periods' places. Ticks are at round years or, in a short series, at evenly spaced periods."""
    places, years = timeline.places, timeline.years

    def name(x: float) -> str:
        return sentence_case(timeline.label(_nearest(timeline, x)))

    if years is None or np.ptp(years) < 2.5:
        positions = np.unique(np.searchsorted(places, np.linspace(places[0], places[-1], 5)))
        ticks = [(float(places[at]), name(places[at])) for at in positions.tolist()]
    else:
        step = next(step for step in (1, 2, 5, 10, 20, 50, 100, 1000) if np.ptp(years) / step <= _MOST_TICKS)
        whole = range(-int(-(years[0] - 0.01) // step) * step, int(years[-1]) + 1, step)
        ticks = [(float(np.interp(year, years, places)), str(year)) for year in whole]
    return Axis("", Format.WHOLE, tuple(ticks), names=name)


def _nearest(timeline: Timeline, x: float) -> int:
    return int(np.abs(timeline.places - x).argmin())


def change_picking(timeline: Timeline, has_change: bool) -> Picking:
    def reply(x: float) -> ChangeSpec:
        return ChangeSpec("Moment of change", {"change_at": timeline.key(_nearest(timeline, x))})

    hint = "to move the change there" if has_change else "after a change, to estimate its effect"
    return Picking(f"Click {'another' if has_change else 'the first'} {timeline.unit} {hint}.", reply)


def _as_rates(observed: Observed, counts: Floats) -> tuple[Floats, str]:
    """With the axis's title. Without a population, the counts themselves."""
    regression = observed.regression
    scale, unit = rate_scale(regression)
    usual = np.exp(regression.sample.offset).mean()
    return counts / observed.exposures * usual * scale, f"{regression.outcome} {unit}".strip()


def _observed_mark(series: Series, x: Floats, y: Floats) -> Mark:
    return Points(series, x, y) if len(x) <= _MOST_POINTS else Line(series, x, y)


def series_plot(analysis: SeriesAnalysis) -> Plot:
    timeline, after, own = analysis.periods.timeline, analysis.after, analysis.series
    x = analysis.fit.series.places.astype(float)
    counts, title = _as_rates(own, own.counts)
    fitted, expected = (_as_rates(own, means)[0] for means in (analysis.fitted, analysis.expected))
    marks, caption = [_observed_mark(OBSERVED, x, counts)], ""
    if analysis.terms.weekday and len(x) > _MOST_POINTS:
        within_week = _weekday_factors(analysis)
        fitted, expected = fitted / within_week, expected / within_week
        caption = "The lines are averaged over the days of the week."
    if analysis.periods.start is not None:
        marks += [Rule(timeline.places[analysis.periods.start] - 0.5, vertical=True)]
        marks += [Line(EXPECTED, x[after], expected[after], dashed=True)]
        caption = f"The upright line marks the change ({timeline.label(analysis.periods.start)}). {caption}".strip()
    sides: tuple[Flags, ...] = (~after, after)
    marks += [Line(FITTED, x[side], fitted[side]) for side in sides if side.any()]
    top = float(max(counts.max(), fitted.max(), expected.max()))
    return Plot(
        "series",
        sentence_case(f"{analysis.periods.names[0]} by {timeline.unit}"),
        time_axis(timeline),
        Axis(title, Format.STATISTIC, limits=(-0.02 * top, 1.05 * top)),
        tuple(marks),
        caption,
        picking=change_picking(timeline, analysis.periods.start is not None),
    )


def _weekday_factors(analysis: SeriesAnalysis) -> Floats:
    assert analysis.terms.weekday is not None
    days, means = analysis.terms.weekday.values[analysis.rows], analysis.fitted / analysis.series.exposures
    by_day = np.bincount(days, means) / np.maximum(np.bincount(days), 1)
    return np.asarray(by_day[days] / means.mean())


def control_plot(analysis: SeriesAnalysis, control: Observed) -> Plot:
    own, x = series_plot(analysis), analysis.fit.series.places.astype(float)
    (counts, title), (fitted, _) = (_as_rates(control, values) for values in (control.counts, control.means))
    rules = [mark for mark in own.marks if isinstance(mark, Rule)]
    lines = [Line(FITTED, x[side], fitted[side]) for side in (~analysis.after, analysis.after) if side.any()]
    marks = (_observed_mark(OBSERVED, x, counts), *rules, *lines)
    name, axis = f"The control series: {analysis.periods.names[1]}", Axis(title, limits=(0, 1.05 * float(counts.max())))
    return replace(own, key="control", title=name, y=axis, marks=marks, caption="", picking=None)


def pattern_plot(key: str, title: str, pattern: Cycle) -> Plot:
    names = list(pattern.log_ratios)
    value, low, high = np.array([estimate.exponentiated for estimate in pattern.log_ratios.values()]).T
    x = np.arange(len(names), dtype=float)
    ticks = tuple((at, name[:3] if name.isalpha() else name) for at, name in enumerate(names))
    marks = (Rule(1), Intervals(Series(style=1), x, value, low, high))
    ratio = Axis(f"Ratio to the average, with {interval_name()}", Format.RATIO)
    return Plot(key, title, Axis("", ticks=ticks), ratio, marks)


def residual_plot(analysis: SeriesAnalysis, left_over: LeftOver) -> Plot:
    x = analysis.fit.series.places.astype(float)
    return Plot(
        "left_over",
        "What is left over",
        time_axis(analysis.periods.timeline),
        Axis("Standard deviations"),
        (Rule(0), _observed_mark(Series(style=1), x, left_over.innovations)),
        "Each period against what the model and the periods before it predict. There should be no runs or waves.",
    )


def correlation_plot(unit: str, left_over: LeftOver) -> Plot:
    lags, reach = np.arange(1.0, len(left_over.correlations) + 1), critical_z() * left_over.errors
    edges = np.concatenate([[0.5], lags, [lags[-1] + 0.5]])
    band = Band(Series("Expected by chance"), edges, -np.pad(reach, 1, "edge"), np.pad(reach, 1, "edge"))
    return Plot(
        "autocorrelations",
        "Correlation that is left over",
        Axis(f"{sentence_case(unit)}s apart", Format.WHOLE),
        Axis("Correlation"),
        (band, Bars(Series(style=1), lags, left_over.correlations, width=0.5)),
        "A bar or two may leave the band by chance.",
    )
