"""The interaction plot, over the data. It shows no single person's value."""

from dataclasses import replace

import numpy as np

from engine.arrays import totals_by, weighted_quantiles
from engine.modelling.interactions import CellMeans, Interaction, Margin, Slopes
from engine.modelling.regression import Regression
from engine.presenting.effect_picture import are_alone, data_shapes
from engine.presenting.group_answer import rate_scale
from engine.presenting.wording import interval_name
from engine.report.formats import Format
from engine.report.plot import Axis, Band, Intervals, Line, Mark, Plot, Points, Series

_SHARED_WIDTH = 0.84
# A dot is the mean of at least this many observations, and a line has at most this many dots.
_FEWEST_IN_DOT, _MOST_DOTS = 5, 8
# More bands than this hide each other.
_MOST_BANDS = 4


def interaction_plot(regression: Regression, found: Interaction) -> Plot:
    return _of_cells(regression, found) if isinstance(found, CellMeans) else _of_slopes(regression, found)


def mean_noun(regression: Regression) -> str:
    return "Rate" if rate_scale(regression)[1] else "Mean"


def _axis_title(regression: Regression) -> str:
    unit = rate_scale(regression)[1]
    return f"Rate {unit}" if unit else regression.counted


def _series(inner: Margin) -> list[Series]:
    return [Series(f"{inner.variable.title}: {label}", style) for style, label in enumerate(inner.labels)]


def _of_cells(regression: Regression, cells: CellMeans) -> Plot:
    outer, inner, width = cells.outer, cells.inner, _SHARED_WIDTH / len(cells.inner)
    members = outer.members * len(inner) + inner.members
    means = rate_scale(regression)[0] * np.array(cells.means).T
    value, low, high = np.where(are_alone(regression, members, len(cells.means)), np.nan, means)
    x = np.add.outer(np.arange(len(outer)), width * (np.arange(len(inner)) - (len(inner) - 1) / 2)).ravel()
    highest = float(np.nanmax([0, *value, *np.minimum(high, 2 * np.nanmax([0, *value]))]))
    shapes, y, _ = data_shapes(regression, members, x, 0.92 * width, highest)
    marks: list[Mark] = [shapes]
    low, high = (np.where(np.isnan(limit), value, limit) for limit in (low, high))
    for level, series in enumerate(_series(inner)):
        own = np.flatnonzero((np.arange(len(x)) % len(inner) == level) & ~np.isnan(value))
        marks += [Line(series, x[own], value[own]), Intervals(series, x[own], value[own], low[own], high[own])]
    caption = (
        f"Each point is a {mean_noun(regression).lower()} with its {interval_name()}; a line joins those with the same "
        f"value of {inner.variable.title}. The width of a grey bar is the share of that combination's data at that "
        "height, and the top bar gathers all that are higher."
    )
    return Plot(
        "interaction",
        f"{regression.outcome} by {outer.variable.title} and {inner.variable.title}",
        Axis(outer.variable.title, ticks=tuple(enumerate(outer.labels)), limits=(-0.55, len(outer) - 0.45)),
        replace(y, title=_axis_title(regression)),
        tuple(marks),
        caption,
    )


def _of_slopes(regression: Regression, slopes: Slopes) -> Plot:
    scale, x, marks, heights = rate_scale(regression)[0], np.array(slopes.grid.values), list[Mark](), [0.0]
    has_bands = len(slopes.inner) <= _MOST_BANDS
    for level, (series, curve) in enumerate(zip(_series(slopes.inner), slopes.curves, strict=True)):
        value, low, high = scale * np.array(curve).T
        own = slopes.amount.values[slopes.inner.members == level]
        # A curve goes no further than its own group's data, give or take a step.
        step = np.diff(x).max(initial=0)
        shown = ~np.isnan(low) & (x > own.min(initial=np.inf) - step) & (x < own.max(initial=-np.inf) + step)
        dots = _dots(regression, slopes, level, series)
        marks += [
            *[Band(series, x[shown], low[shown], high[shown])] * has_bands,
            Line(series, x[shown], value[shown]),
            dots,
        ]
        heights += [*value[shown], *dots.y, *np.minimum(high, 1.5 * value)[shown] * has_bands]
    caption = (
        f"Each line is the fitted {mean_noun(regression).lower()}{f', with its {interval_name()}' * has_bands}. Each "
        f"dot is the observed {mean_noun(regression).lower()} of {_FEWEST_IN_DOT} or more with similar values."
    )
    return Plot(
        "interaction",
        f"{regression.outcome} by {slopes.amount.title} and {slopes.inner.variable.title}",
        Axis(slopes.amount.title, Format.RATIO),
        Axis(_axis_title(regression), Format.RATIO, limits=(0, 1.06 * max(heights) or 1.0)),
        tuple(marks),
        caption,
    )


def _dots(regression: Regression, slopes: Slopes, level: int, series: Series) -> Points:
    sample, own = regression.sample, slopes.inner.members == level
    x, weights, times = slopes.amount.values[own], sample.weights[own], np.exp(sample.offset)
    count = int(np.clip(weights.sum() // (2 * _FEWEST_IN_DOT), 1, _MOST_DOTS))
    if not own.any():
        return Points(series, np.empty(0), np.empty(0))
    bins = np.searchsorted(weighted_quantiles(x, weights, np.arange(1, count) / count), x)
    n, places, events, time = (totals_by(bins, weights * by) for by in (1, x, sample.outcome[own], times[own]))
    kept, scale = n >= _FEWEST_IN_DOT, rate_scale(regression)[0] * np.average(times, weights=sample.weights)
    return Points(series, places[kept] / n[kept], scale * events[kept] / time[kept])
