"""The answer of a `series` analysis in words, and the table behind it."""

from collections.abc import Iterator

from engine.analyses.series.analysis import SeriesAnalysis
from engine.analyses.series.season import Cycle, yearly_pattern
from engine.fitting.variables import term_title
from engine.inference.estimates import Estimate
from engine.messages import Statement
from engine.modelling.findings import log_ratios_of
from engine.presenting.answer_card import ratio_on_card
from engine.presenting.wording import (
    P_HEADER,
    change_phrase,
    estimate_header,
    interval_name,
    lead,
    no_clear,
    ratio_figures,
    ratio_interval,
)
from engine.report.card import Card
from engine.report.formats import Format, counted, format_value, listed, p_phrase, sentence_case
from engine.report.precision import clear_below
from engine.report.tree import Header, Row, Table

METHOD = "Poisson regression, allowing for serial correlation"


def _is_clear(estimate: Estimate | None) -> bool:
    return estimate is not None and estimate.p < clear_below()


def subject_of(analysis: SeriesAnalysis) -> str:
    outcome, (own, _) = analysis.regression.outcome, analysis.periods.names
    return f"{'the rate of ' * bool(analysis.regression.exposure)}{outcome}{f' in {own}' * (own != outcome)}"


def against_phrase(analysis: SeriesAnalysis) -> str:
    return f", relative to {analysis.periods.names[1]}" * bool(analysis.control)


def pace(log_ratio: Estimate, unit: str) -> str:
    """Such as "down 2.1% a year"."""
    percent = abs(log_ratio.exponentiated[0] - 1) * 100
    return f"{'up' if log_ratio.value > 0 else 'down'} {percent:,.{0 if percent >= 9.95 else 1}f}% a {unit}"


def finding(analysis: SeriesAnalysis) -> Statement:
    """The sentence at the top."""
    subject, against, periods = subject_of(analysis), against_phrase(analysis), analysis.periods
    level, slope, trend, unit = analysis.level, analysis.slope, analysis.trend, analysis.terms.trend_unit
    if periods.start is None:
        if trend is None:
            return lead(f"{sentence_case(subject)} was modelled with no trend and no change")
        if not _is_clear(trend):
            return no_clear(f"trend in {subject}{against}")
        average = " on average" * bool(analysis.terms.curve)
        return lead(f"{sentence_case(subject)} went {pace(trend, unit)}{average}{against}")
    start = periods.timeline.label(periods.start)
    turned = f"turned {'upward' if slope.value > 0 else 'downward'}" if slope and _is_clear(slope) else ""
    if level and _is_clear(level):
        then = (" at first" + f", and its trend {turned}" * bool(turned)) * bool(slope)
        return lead(
            f"From {start}, {subject} was {change_phrase(level.exponentiated[0], 'expected', '')}{then}{against}"
        )
    if turned:
        return lead(f"From {start}, the trend in {subject} {turned}{', with no clear step' * bool(level)}{against}")
    return no_clear(f"change in {'' if level else 'the trend in '}{subject} from {start}{against}")


def _of_change(analysis: SeriesAnalysis) -> dict[str, Estimate]:
    """The log ratios that describe the change, by title."""
    at, unit = analysis.ratio_at, analysis.terms.trend_unit
    found = {"Change in level": analysis.level, f"Change in slope, a {unit}": analysis.slope}
    found |= {f"Ratio by {analysis.periods.timeline.label(at[0])}": at[1]} if at else {}
    return {title: log_ratio for title, log_ratio in found.items() if log_ratio}


def main_ratios(analysis: SeriesAnalysis) -> dict[str, Estimate]:
    """Those of the change or, without one, of the trend."""
    return _of_change(analysis) or ({f"Trend, a {analysis.terms.trend_unit}": analysis.trend} if analysis.trend else {})


def card(analysis: SeriesAnalysis) -> Card:
    season = yearly_pattern(analysis)
    adjusted = ["trend"] * bool(analysis.trend and analysis.averted) + ["season"] * bool(analysis.terms.waves)
    adjusted += [term_title(found.term) for found in analysis.predictors]
    return Card(
        finding(analysis).text,
        tuple(ratio_on_card(*named) for named in main_ratios(analysis).items()),
        extent(analysis),
        remark=averted_sentence(analysis) or (season_sentence(analysis, season) if season else ""),
        method=METHOD + f"; adjusted for {listed(adjusted, 4)}" * bool(adjusted),
    )


def _ratio_of(log_ratio: Estimate) -> str:
    return f"ratio of {ratio_interval(log_ratio)}, {p_phrase(log_ratio.p)}"


def details(analysis: SeriesAnalysis) -> Iterator[Statement]:
    """The figures, the headline's first."""
    unit, trend, after = analysis.terms.trend_unit, analysis.trend, analysis.trend_after
    if analysis.level:
        yield Statement(f"The change in level was a {_ratio_of(analysis.level)}.")
    if analysis.slope and after:
        before = f"from {pace(trend, unit)} " if trend and not analysis.terms.curve else ""
        course = "" if analysis.terms.curve else f", {before}to {pace(after, unit)}{against_phrase(analysis)},"
        yield Statement(f"The change in slope{course} was a {_ratio_of(analysis.slope)}.")
    elif trend and analysis.periods.start is None:
        yield Statement(f"Each {unit} against the one before had a {_ratio_of(trend)}.")
    if at := analysis.ratio_at:
        when = analysis.periods.timeline.label(at[0])
        yield Statement(f"By {when}, the count against that expected without the change was a {_ratio_of(at[1])}.")
    if sentence := averted_sentence(analysis):
        yield Statement(sentence)
    if analysis.periods.start is None and (season := yearly_pattern(analysis)):
        yield Statement(season_sentence(analysis, season))


def _events(count: float) -> str:
    return f"{format_value(abs(count), Format.WHOLE)} {'fewer' if count > 0 else 'more'}"


def averted_sentence(analysis: SeriesAnalysis) -> str:
    if analysis.averted is None:
        return ""
    value, low, high = analysis.averted.events
    near, far = (low, high) if value > 0 else (high, low)
    span = counted(analysis.after.sum(), analysis.periods.timeline.unit)
    return (
        f"In the {span} after the change there were {analysis.averted.observed:,.0f} events, {_events(value)} than "
        f"expected without it ({interval_name()} {_events(near)} to {_events(far)})."
    )


def season_sentence(analysis: SeriesAnalysis, pattern: Cycle, cycle: str = "season") -> str:
    if pattern.test.p >= clear_below():
        return f"There was no clear {cycle}{against_phrase(analysis)} ({p_phrase(pattern.test.p)})."
    peak, trough = (pattern.log_ratios[name].exponentiated[0] for name in (pattern.peak, pattern.trough))
    return (
        f"The {cycle}{against_phrase(analysis)}{',' * bool(analysis.control)} peaked "
        f"in {pattern.peak} ({change_phrase(peak, 'average', '')}) and was lowest in "
        f"{pattern.trough} ({change_phrase(trough)}), {p_phrase(pattern.test.p)}."
    )


def extent(analysis: SeriesAnalysis) -> str:
    """Such as "192 months (169 before the change and 23 after)"."""
    n, after = len(analysis.rows), int(analysis.after.sum())
    return counted(n, analysis.periods.timeline.unit) + f" ({n - after:,} before the change and {after:,} after)" * (
        after > 0
    )


def effects_table(analysis: SeriesAnalysis) -> Table | None:
    unit, has_slope = analysis.terms.trend_unit, analysis.slope is not None
    lines = {
        **_of_change(analysis),
        f"Trend{' before the change' * has_slope}, a {unit}": analysis.trend,
        f"Trend after the change, a {unit}": None if analysis.terms.curve else analysis.trend_after,
        **log_ratios_of(analysis.predictors),
    }
    rows = tuple(
        Row((title, ratio_figures(ratio), ratio.p), "strong" if ratio is analysis.headline else "body")
        for title, ratio in lines.items()
        if ratio
    )
    notes = [f"From {METHOD}; {extent(analysis)}."]
    if analysis.control:
        notes.append(f"Each ratio is that in {analysis.periods.names[0]} over that in {analysis.periods.names[1]}.")
    headers = (Header(""), estimate_header("Ratio", "ratio"), P_HEADER)
    return Table("series", f"Estimates for {subject_of(analysis)}", headers, rows, tuple(notes)) if rows else None
