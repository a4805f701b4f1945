"""Ratios with their intervals, one below another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.inference.estimates import Estimate
from engine.presenting.wording import interval_name
from engine.report.formats import Format
from engine.report.plot import Axis, Intervals, Mark, Plot, Rule, Series

_PLAIN = Series(style=1)


@dataclass(frozen=True)
class Branch:
    """One line of the plot. Without an estimate only its label shows, as for a heading."""

    label: str
    log_ratio: Estimate | None = None
    series: Series = _PLAIN


def forest_plot(key: str, title: str, ratio: str, branches: Sequence[Branch], caption: str = "") -> Plot | None:
    """`ratio` says what is divided by what. There is no plot without an estimate."""
    by_series: dict[Series, list[tuple[float, ...]]] = {}
    for line, branch in enumerate(branches):
        if branch.log_ratio:
            by_series.setdefault(branch.series, []).append((-line, *branch.log_ratio.exponentiated))
    if not by_series:
        return None
    marks: list[Mark] = [Rule(1, vertical=True)]
    for series, lines in by_series.items():
        position, estimate, low, high = np.array(lines).T
        marks.append(Intervals(series, position, estimate, low, high, horizontal=True))
    ticks = tuple((-line, branch.label) for line, branch in enumerate(branches))
    return Plot(
        key,
        title,
        Axis(f"{ratio}, with {interval_name()}", Format.RATIO, log=True),
        Axis("", ticks=ticks, limits=(0.4 - len(branches), 0.6)),
        tuple(marks),
        f"An interval that crosses the dashed line leaves room for no difference. {caption}".strip(),
    )
