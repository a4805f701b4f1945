"""results.json for a `series` analysis."""

from collections.abc import Sequence

from engine.analyses.series.analysis import SeriesAnalysis
from engine.analyses.series.season import Cycle, weekly_pattern, yearly_pattern
from engine.inference.estimates import Estimate
from engine.messages import Notice
from engine.modelling.findings import Finding
from engine.modelling.terms import term_key
from engine.presenting.checks.verdicts import Verdict
from engine.presenting.values import Values, notice_values, ratio_values, row_values


def series_values(analysis: SeriesAnalysis, verdicts: Sequence[Verdict], notices: Sequence[Notice]) -> Values:
    periods, timeline, averted = analysis.periods, analysis.periods.timeline, analysis.averted
    after, at = int(analysis.after.sum()), analysis.ratio_at
    subject = "level" if analysis.level else "slope" if analysis.slope else "trend"
    values = {
        **row_values(analysis.selection),
        "period": timeline.unit,
        "change_at": None if periods.start is None else timeline.key(periods.start),
        "n_before": len(analysis.rows) - after,
        "n_after": after,
        "headline": analysis.headline and {"of": subject, **_ratio(analysis.headline)},
        "trend_per": analysis.terms.trend_unit,
        "trend": analysis.trend and _ratio(analysis.trend),
        "slope_change": analysis.slope and _ratio(analysis.slope),
        "trend_after": analysis.trend_after and _ratio(analysis.trend_after),
        "ratio_at": at and {"time": timeline.key(at[0]), **_ratio(at[1])},
        "averted": averted and dict(zip(("events", "ci_low", "ci_high"), averted.events, strict=True)),
        "season": _pattern(yearly_pattern(analysis)),
        "weekdays": _pattern(weekly_pattern(analysis)),
        "terms": {term_key(found.term): _predictor(found) for found in analysis.predictors},
        "serial_correlation": analysis.fit.neighbour_correlation,
        "dispersion": analysis.fit.dispersion,
        "checks": {"verdicts": [verdict.values for verdict in verdicts]},
        "notices": notice_values(notices),
    }
    return {key: value for key, value in values.items() if value is not None}


def _ratio(log_ratio: Estimate) -> Values:
    return {**ratio_values(log_ratio), "p": log_ratio.p, "df": log_ratio.df}


def _predictor(found: Finding) -> Values:
    return {"p": found.p, "ratios": [{"of": title, **_ratio(own)} for title, own in found.finite.items()]}


def _pattern(pattern: Cycle | None) -> Values | None:
    if pattern is None:
        return None
    parts = [{"part": name, **ratio_values(log_ratio)} for name, log_ratio in pattern.log_ratios.items()]
    return {"p": pattern.test.p, "peak": pattern.peak, "trough": pattern.trough, "parts": parts}
