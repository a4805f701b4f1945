"""The Subjects page: how much subjects differ, and a few of them one by one."""

import numpy as np

from engine.analyses.repeated.analysis import RepeatedAnalysis
from engine.analyses.repeated.layout import Visits
from engine.analyses.repeated.levels_page import QUARTILE_GAP, level_nodes
from engine.analyses.repeated.time_page import time_axis
from engine.arrays import Floats, Integers
from engine.families.base import COUNT
from engine.families.mixed import given_subject
from engine.fitting.laplace import LaplaceLikelihood
from engine.fitting.mixed_likelihood import MixedLikelihood
from engine.fitting.variables import level_name
from engine.inference.estimates import critical_z
from engine.jobs import Job
from engine.modelling.fitted import Fitted, group_numbers
from engine.presenting.ties import several
from engine.presenting.wording import P_HEADER, interval_headers
from engine.report.formats import Format, format_value, sentence_case
from engine.report.plot import Axis, Bars, Intervals, Line, Plot, Points, Rule, Series
from engine.report.precision import level_text
from engine.report.tree import Deferred, Header, Node, Row, Section, Table, Text

MOST_PATHS, MOST_INTERVALS, BARS = 16, 40, 25


def subjects_page(analysis: RepeatedAnalysis) -> Section | None:
    best, visits = analysis.described_by, analysis.layout.visits
    nodes: list[Node] = []
    random = analysis.regression.sample.random
    if best and random and random.size > 1:
        nodes += level_nodes(analysis, best, random)
    elif best:
        nodes += [Text(_spread_sentence(best)), _spread_table(analysis)]
    if visits:
        nodes.append(_paths_plot(analysis, visits))
    if best:

        def compute(job: Job) -> tuple[Node, ...]:
            return analysis.regression.remember(("intercepts", best), lambda: _intercept_plots(analysis, best, job))

        nodes.append(Deferred("intercepts", compute))
    return Section("subjects", "Levels" if analysis.spec.clusters else "Subjects", tuple(nodes)) if nodes else None


def _spread_sentence(best: Fitted) -> str:
    if not best.subject_sd:
        return f"In the {best.model.phrase} model, subjects differ no more than chance and their predictors explain."
    times = format_value(float(np.exp(QUARTILE_GAP * best.subject_sd)), Format.RATIO)
    measure = f"odds {times} times those" if best.fit.family.has_ceiling else f"a rate {times} times that"
    return (
        f"In the {best.model.phrase} model, a subject a quarter of the way from the top has {measure} "
        "of one a quarter of the way from the bottom, with the same predictors."
    )


def _spread_table(analysis: RepeatedAnalysis) -> Table:
    rows = []
    for fitted in analysis.mixed:
        test = analysis.variance_test(fitted)
        sd = fitted.components[0]
        cells = (fitted.model.label, sd.value, sd.low, sd.high, *((test.statistic, test.p) if test else (None, None)))
        rows.append(Row(cells, "strong" if fitted is analysis.recommended else "body"))
    headers = (
        Header("Model"),
        *interval_headers("Subject SD", Format.ESTIMATE, "subject_sd"),
        Header("Statistic", Format.STATISTIC, term="lr"),
        P_HEADER,
    )
    note = "The likelihood-ratio test is against no differences between subjects, and allows for that being a boundary."
    return Table("subject_sd", "How much subjects differ", headers, tuple(rows), (note,))


def _paths_plot(analysis: RepeatedAnalysis, visits: Visits) -> Plot:
    regression, subjects, group = analysis.regression, analysis.layout.subjects, analysis.regression.group
    sample, random = regression.sample, np.random.default_rng(analysis.spec.seed)
    chosen = random.permutation(sample.subjects.count)[:MOST_PATHS]
    times = visits.variable.values if visits.is_trend else visits.positions[visits.of_row]
    levels = group_numbers(regression)
    marks = []
    for subject in chosen:
        rows = np.flatnonzero(subjects == subject)
        x, at = np.unique(times[rows], return_inverse=True)
        y = np.bincount(at, sample.weights[rows] * sample.outcome[rows]) / np.bincount(at, sample.weights[rows])
        level = int(levels[rows[at == 0]].min())
        series = Series(level_name(group, group.levels[level]), level) if group else Series()
        marks.append(Line(series, x, y, markers=True))
    marks.sort(key=lambda mark: mark.series.style or 0)
    caption = (
        f"{len(chosen)} of the {sample.subjects.count:,} subjects, drawn at random and coloured by their first group. "
        "It shows individuals, so reports leave it out."
    )
    y_axis = Axis(regression.outcome)
    return Plot("paths", "Individual paths", time_axis(visits), y_axis, tuple(marks), caption, row_level=True)


def _intercept_plots(analysis: RepeatedAnalysis, best: Fitted, job: Job) -> tuple[Node, ...]:
    fit, subjects = best.fit, analysis.layout.subjects
    if isinstance(fit.likelihood, LaplaceLikelihood):
        by_level, shifts = fit.likelihood.intercepts(fit.parameters, job)
        plots = [
            _ranked_plot(*by_level[number], fit.family.has_ceiling, several(level), f"ranked_intercepts_{number}")
            for number, level in enumerate(fit.likelihood.random.groupings)
            if by_level[number][0].any()
        ]
        return *plots, _fitted_plot(analysis, best, shifts)
    if not isinstance(fit.likelihood, MixedLikelihood):
        return (_fitted_plot(analysis, best, np.zeros(len(subjects))),)
    means, deviations, _ = fit.likelihood.by_subject(fit.parameters, job)
    return (
        _histogram(means),
        _ranked_plot(means, deviations, fit.family.has_ceiling),
        _fitted_plot(analysis, best, means[subjects]),
    )


def _histogram(means: Floats) -> Plot:
    counts, edges = np.histogram(means, min(BARS, 2 + int(np.sqrt(len(means)))))
    bars = Bars(Series(), (edges[1:] + edges[:-1]) / 2, counts.astype(float), width=0.9 * (edges[1] - edges[0]))
    caption = (
        "The model takes these to be bell-shaped. Each is drawn towards 0 where a subject has few events, so look "
        "only for far outliers or separate humps."
    )
    x = Axis("Random intercept (log of a subject's rate over the typical one)", Format.ESTIMATE)
    return Plot("intercepts", "The random effects", x, Axis("Subjects", Format.WHOLE), (bars, Rule(0, True)), caption)


def _ranked_plot(
    means: Floats, deviations: Floats, as_odds: bool, units: str = "subjects", key: str = "ranked_intercepts"
) -> Plot:
    ranks: Integers = np.unique(np.linspace(0, len(means) - 1, MOST_INTERVALS).round().astype(int))
    shown = np.argsort(means)[ranks]
    centre, margin = means[shown], critical_z() * deviations[shown]
    intervals = Intervals(Series(), ranks + 1.0, np.exp(centre), np.exp(centre - margin), np.exp(centre + margin))
    some = f"{len(ranks)} {units}, evenly spaced by rank" if len(ranks) < len(means) else f"All {len(ranks)} {units}"
    return Plot(
        key,
        f"{sentence_case(units)} from lowest to highest",
        Axis("Rank", Format.WHOLE),
        Axis(f"{'Odds' if as_odds else 'Rate'} over the typical one", Format.RATIO, log=True),
        (Rule(1), intervals),
        f"{some}, with approximate {level_text()} intervals.",
        row_level=True,
    )


def _fitted_plot(analysis: RepeatedAnalysis, best: Fitted, intercepts: Floats) -> Plot:
    sample, linear = best.fit.sample, best.fit.linear()
    fitted = given_subject(best.fit.family).mean({**linear, COUNT: linear[COUNT] + intercepts})
    ends = np.array([0, fitted.max()])
    return Plot(
        "observed_against_fitted",
        "Observed against fitted counts",
        Axis("Fitted for that subject"),
        Axis(analysis.regression.outcome),
        (Points(Series(), fitted, sample.outcome, sample.rows), Line(Series(), ends, ends, dashed=True)),
        "Each point is a row, and should scatter around the dashed line.",
        row_level=True,
    )
