"""Plots of how often each count occurs, observed and fitted (Xia's Figures 1 and 2, Horton's 3 and 4)."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.arrays import Floats
from engine.fitting.frequencies import Bins
from engine.report.formats import Format
from engine.report.plot import Axis, Bars, Line, Mark, Plot, Rule, Series

# In a small plot, more markers on a line would hide the bars.
MOST_MARKERS = 16


def count_axis(title: str, bins: Bins) -> Axis:
    return Axis(title, Format.WHOLE, tuple(enumerate(bins.labels)))


def _shares(frequencies: Floats) -> Floats:
    return frequencies / frequencies.sum()


def _lines(x: Floats, shares: Mapping[Series, Floats], markers: bool = True) -> list[Line]:
    """A line that would hide an earlier one is dashed, so that both show."""
    lines: list[Line] = []
    for series, y in shares.items():
        hides = any(np.abs(y - line.y).max() < 0.004 for line in lines)
        lines.append(Line(series, x, y, markers=markers and not hides, dashed=hides))
    return lines


def distribution_plot(key: str, title: str, outcome: str, bins: Bins, observed: Floats, groups: Sequence[str]) -> Plot:
    """`observed` has a row for each of `groups`, whose bars stand side by side; without groups it has one."""
    width = 0.84 / len(observed)
    series = [Series(name, style) for style, name in enumerate(groups)] or [Series("Observed")]
    marks = tuple(
        Bars(
            entry, np.arange(bins.count) + (position - (len(series) - 1) / 2) * width, _shares(frequencies), width=width
        )
        for position, (entry, frequencies) in enumerate(zip(series, observed, strict=True))
    )
    return Plot(key, title, count_axis(outcome, bins), Axis("Share of observations", Format.PERCENT), marks)


def fit_plot(
    key: str,
    title: str,
    outcome: str,
    bins: Bins,
    observed: Floats,
    fitted: Mapping[Series, Floats],
    is_small: bool = False,
) -> Plot:
    x, markers = np.arange(bins.count, dtype=float), not is_small or bins.count <= MOST_MARKERS
    lines = _lines(x, {series: _shares(frequencies) for series, frequencies in fitted.items()}, markers)
    marks: tuple[Mark, ...] = (Bars(Series("Observed"), x, _shares(observed)), *lines)
    caption = "A model fits where its line meets the tops of the bars. The last bar gathers all larger counts."
    caption = "" if is_small else caption
    return Plot(key, title, count_axis(outcome, bins), Axis("Share of observations", Format.PERCENT), marks, caption)


def gap_plot(key: str, title: str, outcome: str, bins: Bins, observed: Floats, fitted: Mapping[Series, Floats]) -> Plot:
    x = np.arange(bins.count, dtype=float)
    lines = _lines(x, {series: _shares(observed) - _shares(expected) for series, expected in fitted.items()})
    caption = "Above 0 a model expects too few of that count; below 0, too many."
    return Plot(
        key,
        title,
        count_axis(outcome, bins),
        Axis("Observed minus expected", Format.PERCENT),
        (Rule(0), *lines),
        caption,
    )
