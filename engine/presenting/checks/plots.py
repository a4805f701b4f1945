"""The plots of the checks."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Integers, totals_by
from engine.fitting.frequencies import Bins
from engine.fitting.variables import Categorical
from engine.jobs import Job
from engine.modelling.checks.influence import Influence
from engine.modelling.checks.largest import Largest
from engine.modelling.checks.residuals import envelope, mid_ranks, normal_scores, smooth
from engine.modelling.checks.simulated import Simulated, Statistic
from engine.presenting.frequency_plots import count_axis
from engine.report.formats import Format
from engine.report.plot import Axis, Band, Bars, Intervals, Line, Mark, Plot, Points, Rule, Series

NORMAL_95 = 1.96
MOST_MEAN_GROUPS = 12
_OBSERVED = Series()


def rootograms(outcome: str, bins: Bins, observed: Floats, fitted: Mapping[Series, Floats]) -> tuple[Plot, ...]:
    """One for each model, all on one scale. Each bar hangs from the root of its expected frequency."""
    x, roots = np.arange(bins.count, dtype=float), np.sqrt(observed)
    tops = {series: np.sqrt(expected) for series, expected in fitted.items()}
    low, high = min(-1, *((top - roots).min() for top in tops.values())), max(top.max() for top in tops.values())
    axis = Axis("√ frequency", limits=(low - 0.04 * (high - low), high + 0.05 * (high - low)))
    plots = []
    for series, top in tops.items():
        # The root of a binomial count with chance s has a standard deviation of about sqrt(1 - s) / 2.
        margin = NORMAL_95 * np.sqrt(np.maximum(1 - top**2 / observed.sum(), 0)) / 2
        marks = (
            Bars(_OBSERVED, x, top, top - roots),
            Band(Series("", series.style), x, -margin, np.minimum(margin, top)),
            Line(Series("", series.style), x, top, markers=bins.count <= 20),
            Rule(0),
        )
        plots.append(Plot(f"rootogram_{series.style}", series.label, count_axis(outcome, bins), axis, marks))
    return tuple(plots)


def quantile_plot(residuals: Floats, rows: Integers, style: int) -> Plot:
    n, order = len(residuals), np.argsort(residuals)
    x, low, high = envelope(n)
    scores = normal_scores(np.arange(1.0, n + 1), n)
    # Exports leave out the points, which are rows, so a line joins some of their quantiles as well.
    ends = np.quantile(scores, [min(5 / n, 0.25), max(1 - 5 / n, 0.75)])
    inner = np.linspace(ends[0], ends[1], 40)
    marks = (
        Band(Series("", style), x, low, high),
        Line(Series("", style), x, x, dashed=True),
        Line(_OBSERVED, inner, np.interp(inner, scores, residuals[order])),
        Points(_OBSERVED, scores, residuals[order], rows[order]),
    )
    return Plot("quantiles", "Q-Q plot", Axis("Expected residual"), Axis("Quantile residual"), marks)


def residual_plot(
    key: str, title: str, x: Axis, y: Axis, at: Floats, residuals: Floats, rows: Integers, style: int
) -> Plot:
    places, values, errors = smooth(at, residuals)
    trend = Series("", style)
    marks = (
        Points(_OBSERVED, at, residuals, rows),
        Rule(0),
        Band(trend, places, values - NORMAL_95 * errors, values + NORMAL_95 * errors),
        Line(trend, places, values, markers=len(places) < 4),
    )
    return Plot(key, title, x, y, marks)


def level_plot(
    key: str, variable: Categorical, y: Axis, at: Integers, residuals: Floats, rows: Integers, style: int
) -> Plot:
    """Residuals by category, spread sideways so that they can be seen, with each category's mean."""
    size = len(variable.levels)
    counts = np.bincount(at, minlength=size)
    seen = np.flatnonzero(counts)
    means, margins = (
        totals_by(at, residuals, size)[seen] / counts[seen],
        NORMAL_95 * residuals.std() / counts[seen] ** 0.5,
    )
    sideways = (np.arange(len(at)) * 0.618034 % 1 - 0.5) * 0.5
    marks = (
        Points(_OBSERVED, at + sideways, residuals, rows),
        Rule(0),
        Intervals(Series("", style), seen.astype(float), means, means - margins, means + margins),
    )
    ticks = tuple(enumerate(variable.levels))
    return Plot(key, f"Against {variable.title}", Axis(variable.title, ticks=ticks), y, marks)


def mean_axis(title: str, means: Floats) -> Axis:
    return Axis(title, Format.RATIO, log=bool(1e-6 < means.min() < means.max() / 20))


def variance_plot(outcome: Floats, means: Floats, models: Mapping[Series, tuple[Floats, Floats]]) -> Plot:
    """Rows are grouped by `means`. `models` has the mean and variance that each model gives every row."""
    count = int(np.clip(len(outcome) // 25, 2, MOST_MEAN_GROUPS))
    ranks = mid_ranks((means / means.max()).round(9))
    groups = np.unique((ranks * count).astype(int), return_inverse=True)[1]

    def averaged(values: Floats) -> Floats:
        return totals_by(groups, values) / np.bincount(groups)

    x, seen = averaged(means), averaged((outcome - means) ** 2)
    shown = (x > 1e-6) & (seen > 1e-9)
    marks: list[Mark] = [
        Line(series, x[shown], averaged(variances + (own - means) ** 2)[shown], markers=shown.sum() < 3)
        for series, (own, variances) in models.items()
    ]
    marks.append(Points(Series("Observed"), x[shown], seen[shown]))
    caption = "Each point is a group of rows with similar fitted means. Each line is what a model expects of them."
    axes = mean_axis("Fitted mean", x[shown] if shown.any() else x), Axis("Variance", Format.RATIO, log=True)
    return Plot("variance", "Variance against mean", *axes, tuple(marks), caption)


def simulation_plots(simulated: Simulated, largest: Largest | None, style: int, job: Job) -> tuple[Plot, ...]:
    def histogram(key: str, title: str, axis: Axis, statistic: Statistic, least_width: float) -> Plot:
        values = np.maximum(statistic.simulated.round(), 0) if least_width == 1 else statistic.simulated
        low, high = np.quantile(values, [0, 0.99])
        width = max(np.ceil((high - low) / 16 / least_width), 1) * least_width
        edges = low - least_width / 2 + width * np.arange(18)
        return bars(key, title, axis, statistic.observed, edges, np.histogram(values, edges)[0] / len(values))

    def bars(key: str, title: str, axis: Axis, observed: float, edges: Floats, shares: Floats) -> Plot:
        width, used = float(edges[1] - edges[0]), shares > 1e-4
        if used.sum() == 1 and edges[0] <= observed <= edges[1]:
            axis = replace(axis, limits=(max(observed - 5 * width, -width), observed + 5 * width))
        marks = (
            Bars(Series("Data from the model", style), edges[1:][used] - width / 2, shares[used], width=0.9 * width),
            Line(Series("Your data"), np.full(2, observed), np.array([0, 1.1 * shares.max()])),
            Points(Series("Your data"), np.array([observed]), np.array([1.1 * shares.max()])),
        )
        return Plot(key, title, axis, Axis("Data sets", Format.PERCENT), marks)

    highest = largest and bars(
        "largest", "Largest count", Axis("Count", Format.WHOLE), largest.observed, *largest.histogram(job)
    )
    return (
        histogram("zeros", "Zeros", Axis("Number of zeros", Format.WHOLE), simulated.zeros, 1),
        histogram("spread", "Spread", Axis("Variance over the model's"), simulated.spread, 1e-4),
        *([replace(highest, row_level=True)] if highest else []),
    )


def influence_plot(influence: Influence, rows: Integers, outcome: str, limit: float) -> Plot:
    marks = (Points(Series("", 1), influence.observed, influence.moves, rows), Rule(limit), Rule(-limit))
    caption = "Beyond the dashed lines, one point dominates an estimate."
    y = Axis("Change without it (SE)")
    return Plot("influence", "Pull on the answer", Axis(outcome, Format.WHOLE), y, marks, caption)
