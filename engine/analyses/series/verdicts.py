"""What the checks of a series found, and what else its analyst should know, in words."""

from collections.abc import Iterator

import numpy as np

from engine.analyses.series.analysis import SeriesAnalysis
from engine.analyses.series.checks import LeftOver, Richer, SeriesChecks
from engine.messages import ChangeSpec, Notice, Statement
from engine.modelling.rows import show_rows
from engine.presenting.checks.verdicts import ALARM, BORDERLINE, Verdict, level_of
from engine.presenting.wording import ratio_interval
from engine.report.formats import Format, counted, format_value, p_phrase
from engine.report.precision import clear_below

# In a long series, smaller correlations are clear long before they matter.
MATTERING_CORRELATION = 0.15
# A richer model matters if it moves a limit of the answer by this many standard errors.
MATTERING_SHIFT = 0.5
# With fewer independent periods' worth than this, simulations reject 7% to 11% of true nulls.
FEW_EFFECTIVE_PERIODS = 20
# Below this mean, a table without zeros has probably lost its empty periods.
_SMALL_MEAN = 5


def verdicts_of(analysis: SeriesAnalysis, checks: SeriesChecks) -> list[Verdict]:
    has_season, has_trend = analysis.spec.season != "none", analysis.spec.trend != "none"
    season = ("The season has more detail than the model gives it", "Use a finer season")
    trend = ("The trend is not steady", "Use a curved trend")
    found = [
        _correlation(checks.left_over, analysis.periods.timeline.unit),
        _richer(analysis, "season", checks.season, *(season if has_season else ("There is a season", "Allow for it"))),
        _richer(analysis, "trend", checks.curvature, *(trend if has_trend else ("There is a trend", "Allow for it"))),
    ]
    if 2 * analysis.terms.wave_count == analysis.periods.timeline.per_year:
        said = (
            f"Each {analysis.periods.timeline.unit} of the year had its own level, so no steady season was left over."
        )
        found.insert(1, Verdict("season", "good", Statement(said)))
    return list(filter(None, found))


def _correlation(left_over: LeftOver, unit: str) -> Verdict | None:
    if left_over.test is None:
        return None
    p, lag = left_over.test.p, int(np.abs(left_over.correlations).argmax())
    level = level_of(p, abs(left_over.correlations[lag]), MATTERING_CORRELATION, np.inf)
    if level == "good":
        return Verdict("correlation", level, Statement(f"Little correlation was left over ({p_phrase(p)})."), p)
    finding = (
        f"Counts {counted(lag + 1, unit)} apart were related in a way that the model lacks (correlation "
        f"{format_value(left_over.correlations[lag], Format.STATISTIC)}, {p_phrase(p)}), so the interval may be "
        "inexact."
    )
    advice = "Look for a cycle, an outbreak or a second change, or total the counts over longer periods."
    return Verdict("correlation", level, Statement(finding, advice), p)


def _richer(analysis: SeriesAnalysis, check: str, richer: Richer | None, misfit: str, remedy: str) -> Verdict | None:
    if richer is None:
        return None
    p, own, other = richer.test.p, analysis.headline, richer.headline
    remedies = (ChangeSpec(remedy, richer.changes),)
    gives = f" Allowing for that gave a ratio of {ratio_interval(other)}." if other else ""
    shift = np.inf if check == "trend" else 0.0
    if own and other:
        shift = float(np.abs(np.subtract(other.interval, own.interval)).max()) / own.se
    if level_of(p, shift, MATTERING_SHIFT, np.inf) != "good":
        return Verdict(check, "caution", Statement(f"{misfit} ({p_phrase(p)}).{gives}"), p, remedies)
    if p < BORDERLINE:
        said = f"{misfit} ({p_phrase(p)}), but the answer hardly depends on it."
        hinted = f"There was a hint of a {'finer season' if check == 'season' else 'curve'} ({p_phrase(p)}).{gives}"
        return Verdict(check, "good", Statement(said if p <= ALARM else hinted), p, remedies)
    finding = f"A {'finer season' if check == 'season' else 'more flexible trend'} did not clearly fit better"
    return Verdict(check, "good", Statement(f"{finding} ({p_phrase(p)}).{gives}"), p)


def notices_of(analysis: SeriesAnalysis) -> list[Notice]:
    observed = filter(None, (analysis.series, analysis.control))
    of_rows = [*analysis.periods.notices, *(notice for one in observed for notice in one.regression.notices)]
    return list(dict.fromkeys([*_without_season(analysis), *_gaps(analysis), *_close_call(analysis), *of_rows]))


def _without_season(analysis: SeriesAnalysis) -> Iterator[Notice]:
    timeline = analysis.periods.timeline
    if analysis.terms.waves or analysis.spec.season == "none" or (timeline.per_year or 2) < 2:
        return
    if timeline.per_year is None:
        months = ChangeSpec("They are months", {"every": "month"}), ChangeSpec("They are weeks", {"every": "week"})
        finding = "The length of a period was not given, so no season was allowed for."
        yield Statement(finding, "Say how long each one is.").notice("season_unknown", "caution", months)
    else:
        finding = "The series is too short to tell a yearly season from a trend or a change, so none was allowed for."
        yield Statement(finding, "It needs a year and a half.").notice("season_too_short", "caution")


def _gaps(analysis: SeriesAnalysis) -> Iterator[Notice]:
    periods, counts = analysis.periods, analysis.series.counts
    unit, places = periods.timeline.unit, periods.timeline.places
    if absent := int(np.ptp(places)) + 1 - len(places):
        finding = f"The series has no record of {counted(absent, unit)}, whose counts were taken as unknown."
        is_doubtful = counts.min() > 0 and counts.mean() < _SMALL_MEAN
        advice = f"No {unit} has a count of 0: if those had no events, add them with a 0." * bool(is_doubtful)
        yield Statement(finding, advice).notice("series_gaps", "caution" if is_doubtful else "info")
    if periods.in_transition.any():
        rows = np.flatnonzero(periods.in_transition)
        text = f"The {counted(len(rows), unit)} of transition were left out."
        yield Notice("transition", text, "info", (show_rows(rows),))
    empty = np.setdiff1d(analysis.regression.selection.used, analysis.rows)
    if len(empty):
        text = (
            f"{counted(len(empty), unit)} were left out, because the control lacks them or because no {unit} of "
            "their kind had any event."
        )
        yield Notice("empty_periods", text, "info", (show_rows(empty),))


def _close_call(analysis: SeriesAnalysis) -> Iterator[Notice]:
    headline, correlation = analysis.headline, max(analysis.fit.neighbour_correlation, 0)
    is_short = len(analysis.rows) * (1 - correlation) / (1 + correlation) < FEW_EFFECTIVE_PERIODS
    if headline and is_short and clear_below() / 5 < headline.p < clear_below():
        finding = (
            "The series is short for how closely each period follows the last, so the interval may be somewhat too "
            "narrow, and this result is a close call."
        )
        yield Statement(finding).notice("short_series", "caution")
