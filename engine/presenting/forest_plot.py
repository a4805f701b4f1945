"""Ratios with their intervals, one below another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.inference.estimates import Estimate
from engine.presenting.wording import interval_name
from engine.report.formats import Format
from engine.report.plot import Axis, Intervals, Line, Mark, Plot, PrintedLine, Rule, Series

_PLAIN = Series(style=1)


@dataclass(frozen=True)
class Branch:
    """One line of the plot. Without an estimate only its label shows, as for a heading.

    `printed` has its cells in the columns beside the plot. A line with no label holds their titles.
    """

    label: str
    log_ratio: Estimate | None = None
    series: Series = _PLAIN
    printed: tuple[str, ...] = ()


def forest_plot(
    key: str, title: str, ratio: str, branches: Sequence[Branch], caption: str = "", margin: float | None = None
) -> Plot | None:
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
    if margin:
        top = -0.5 - max((line for line, branch in enumerate(branches) if not branch.label), default=-1)
        ends = np.array([0.4 - len(branches), top])
        marks.append(Line(Series(f"Margin {margin:.6g}", 0), np.full(2, margin), ends))
    printed = (
        PrintedLine(-line, branch.printed, not branch.label) for line, branch in enumerate(branches) if branch.printed
    )
    ticks = tuple((-line, branch.label) for line, branch in enumerate(branches))
    return Plot(
        key,
        title,
        Axis(f"{ratio}, with {interval_name()}", Format.RATIO, log=True),
        Axis("", ticks=ticks, limits=(0.4 - len(branches), 0.6)),
        tuple(marks),
        f"Bars are {interval_name()}s, and the dashed line marks no difference. {caption}".strip(),
        printed=tuple(printed),
    )
