"""The manuscript of a `series` analysis."""

from collections.abc import Sequence
from dataclasses import replace

from engine.analyses.series import answer, plots
from engine.analyses.series.analysis import SeriesAnalysis
from engine.analyses.series.season import yearly_pattern
from engine.jobs import Job
from engine.messages import Notice
from engine.presenting.checks.verdicts import Verdict
from engine.presenting.manuscript import prose
from engine.presenting.manuscript.limitations import limitations
from engine.presenting.manuscript.prose import Sentences
from engine.presenting.wording import ratio_phrase
from engine.report.formats import Format, counted, every, format_value
from engine.report.manuscript import MainEstimate, Manuscript
from engine.report.references import Citations, Reference


def write(analysis: SeriesAnalysis, verdicts: Sequence[Verdict], cautions: Sequence[Notice], job: Job) -> Manuscript:
    cite, more, spec = Citations(), Citations(), analysis.spec
    methods = [_design(analysis, cite), (*_model(analysis, cite), *prose.closing(spec))]
    in_full = [_errors(analysis, more), (*prose.plan(spec), *prose.closing_in_full(spec))]
    further = [[*_dependence(analysis), *prose.findings(verdict.statement for verdict in verdicts)]]
    control = [plots.control_plot(analysis, analysis.control)] if analysis.control else []
    return replace(
        prose.assembled(methods, [_findings(analysis), _background(analysis)], cite),
        tables=tuple(filter(None, [answer.effects_table(analysis)])),
        figures=(plots.series_plot(analysis), *control),
        limitations=limitations(cautions),
        estimates=_main_estimates(analysis),
        supplement=prose.assembled(in_full, further, more),
    )


def _main_estimates(analysis: SeriesAnalysis) -> tuple[MainEstimate, ...]:
    n, outcome = counted(len(analysis.rows), analysis.periods.timeline.unit), analysis.regression.outcome
    return tuple(
        MainEstimate(outcome, title, "Ratio", answer.METHOD, n, log_ratio.exponentiated, log_ratio.p)
        for title, log_ratio in answer.main_ratios(analysis).items()
        if log_ratio is analysis.headline
    )


def _design(analysis: SeriesAnalysis, cite: Citations) -> Sentences:
    periods, timeline, regression = analysis.periods, analysis.periods.timeline, analysis.regression
    first, last = (timeline.label(int(position)) for position in analysis.positions[[0, -1]])
    yield f"We analysed {answer.subject_of(analysis)} by {timeline.unit}, from {first} to {last}."
    if periods.start is not None:
        yield (
            f"The design was an interrupted time series ({cite(Reference.BERNAL)}), with "
            f"{timeline.label(periods.start)} as the first {timeline.unit} after the change."
        )
    if left_out := int(periods.in_transition.sum()):
        yield f"From then, {counted(left_out, timeline.unit)} {prose.were(left_out)} left out as a transition."
    if analysis.control:
        yield (
            f"The control series was {periods.names[1]}. Both were given the same model, and effects are ratios of "
            "the one's to the other's."
        )
    places = analysis.fit.series.places
    if (absent := int(places[-1] - places[0]) + 1 - len(places) - periods.transition) > 0:
        yield f"{counted(absent, timeline.unit)} had no usable count; nothing was imputed."
    if regression.exposure:
        yield f"The logarithm of {regression.exposure} was the offset."


def _model(analysis: SeriesAnalysis, cite: Citations) -> Sentences:
    terms, timeline = analysis.terms, analysis.periods.timeline
    season = f"season ({counted(terms.wave_count, 'pair')} of Fourier terms)"
    if 2 * terms.wave_count == timeline.per_year:
        season = f"{timeline.unit} of the year"
    parts = {
        "a change in level": terms.level,
        "a change in slope": terms.slope,
        f"a {'quadratic' if terms.curve else 'linear'} trend": terms.trend,
        season: terms.waves,
        "day of the week": terms.weekday,
        **{" × ".join(variable.title for variable in found.term): True for found in analysis.predictors},
    }
    present = [name for name, is_there in parts.items() if is_there]
    yield f"A Poisson regression had {f'terms for {every(present)}' if present else 'an intercept alone'}."
    yield (
        "Overdispersion and first-order serial correlation were allowed for by restricted maximum likelihood "
        f"({cite(Reference.PATTERSON)}), averaged over the uncertain correlation."
    )


def _errors(analysis: SeriesAnalysis, cite: Citations) -> Sentences:
    yield (
        "The Poisson fit's working response was refitted by generalised least squares, with errors that were partly "
        "first-order autoregressive and partly independent, at each point of a grid of the correlation ρ and its "
        "share of the variance. Estimates, limits and p-values are those of the mixture of the resulting t "
        f"distributions, weighted by 1 + ρ times the restricted likelihood ({cite(Reference.PATTERSON)})."
    )
    if analysis.averted:
        yield (
            "The events expected without the change are those observed after it, divided by the ratio of the fitted "
            "totals with and without it; their limits follow from that ratio's."
        )
    yield (
        "Left-over correlation was checked by the Ljung–Box test of the one-step prediction errors, and the season "
        "and the trend by adding terms to them."
    )


def _findings(analysis: SeriesAnalysis) -> Sentences:
    events = format_value(float(analysis.series.counts.sum()), Format.WHOLE)
    yield f"There were {events} events in {answer.extent(analysis)}."
    yield prose.pointing(answer.finding(analysis).finding, "Table 1" * bool(analysis.headline), "Figure 1")
    yield from prose.findings(answer.details(analysis))


def _background(analysis: SeriesAnalysis) -> Sentences:
    if analysis.level and analysis.trend and not analysis.slope:
        pace = answer.pace(analysis.trend, analysis.terms.trend_unit)
        yield f"The underlying trend was {pace}{answer.against_phrase(analysis)}: {ratio_phrase(analysis.trend)}."
    if analysis.periods.start is not None and not analysis.control and (season := yearly_pattern(analysis)):
        yield answer.season_sentence(analysis, season)
    for found in analysis.predictors:
        yield from (f"{title}: {ratio_phrase(log_ratio)}." for title, log_ratio in found.finite.items())


def _dependence(analysis: SeriesAnalysis) -> Sentences:
    fit, unit = analysis.fit, analysis.periods.timeline.unit
    correlation, dispersion = (format_value(x, Format.STATISTIC) for x in (fit.neighbour_correlation, fit.dispersion))
    yield f"Neighbouring {unit}s had a correlation of {correlation}, and the variance was {dispersion} times Poisson's."
