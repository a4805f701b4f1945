"""Words, cells and plots that the lab's results share."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from engine.analyses.simulation.rates import CONFIDENCE, TOLERANCE, Rate, Verdict
from engine.analyses.simulation.tables import family_at, upper_end
from engine.analyses.simulation.truth import TrueDistribution, short_number
from engine.analyses.two_groups.methods import Method
from engine.arrays import Floats
from engine.jobs import Job, Pacer
from engine.messages import Notice
from engine.modelling.menu import MODELS
from engine.report.formats import Format, format_value, listed
from engine.report.plot import Axis, Intervals, Line, Mark, Plot, Points, Rule, Series
from engine.report.tree import Cell, Header, Result

REDRAW_EVERY = 0.25
VERDICTS: dict[Verdict, str] = {
    "holds": "Holds",
    "too_many": "Too many",
    "too_few": "Too few",
    "unclear": "Too few replicates",
}
VERDICT_NOTE = (
    f'"Too many" and "too few": the rate is more than {TOLERANCE:.0%} of the level away from it, and its '
    f"{CONFIDENCE:.0%} interval leaves the level out."
)
VERDICT_HEADER = Header("False positives", term="false_positive")
FAILED_HEADER = Header("Failed", Format.WHOLE, term="failed_replicates")
_MOST_POINTS, _MOST_ACROSS = 60, 6
UNCLEAR = "Some rates need more replicates before they can be judged."


class Live:
    """Shows a run's unfinished result, but not so often that drawing slows the run."""

    def __init__(self, job: Job, build: Callable[[], Result]) -> None:
        self._job, self._build, self._pacer = job, build, Pacer(job, REDRAW_EVERY, first_at_once=True)

    def advance(self, text: str, done: float, total: float) -> None:
        self._job.progress(text, done, total)
        self._pacer.publish(self._build)


def percent(share: float) -> str:
    """Such as "58%" or "5.2%"."""
    return f"{share:.0%}" if 0.1 <= share < 0.995 else format_value(share, Format.PERCENT)


def stated_percent(share: float) -> str:
    """For a figure that the analyst gave: "5%", and not "5.0%"."""
    return f"{short_number(100 * share)}%"


def phrases(methods: Sequence[Method]) -> str:
    return listed([method.phrase for method in methods], most=5)


def excess_sentence(highest: Mapping[Method, float], several: bool) -> str:
    """Names the methods with too many false positives, worst first and with their rates: 7% is no 50%."""
    ranked = sorted(highest, key=highest.__getitem__, reverse=True)
    named = listed([f"{method.phrase} {percent(highest[method])}" for method in ranked], most=len(ranked))
    return f"Too many false positives{', at worst' * several}: {named}."


def rate_headers(title: str, term: str) -> tuple[Header, ...]:
    limits = (
        Header(side, Format.PERCENT, f"{CONFIDENCE:.0%} interval", "simulation_error") for side in ("Lower", "Upper")
    )
    return (Header(title, Format.PERCENT, term=term), *limits)


def rate_cells(rate: Rate) -> tuple[Cell, ...]:
    return (rate.share, *rate.interval) if rate.replicates else (None,) * 3


def failure_notices(worst: Mapping[Method, Rate]) -> list[Notice]:
    """Given each method's rate where it failed most."""
    shares = {method: rate.failed / rate.replicates for method, rate in worst.items() if rate.failed}
    if not shares:
        return []
    most = max(shares.values())
    some = f"up to {percent(most)}" if most >= 0.001 else "a few"
    text = (
        f"In {some} of the simulated studies, {phrases(list(shares))} "
        "gave no p-value, as when a group has no events. Those studies count as finding nothing."
    )
    return [Notice("failed_replicates", text, "caution" if most > 0.01 else "info")]


def rates_plot(
    title: str,
    methods: Sequence[Method],
    rates: Mapping[str, Sequence[Rate]],
    level: float,
    published: Sequence[tuple[int, int, float]] = (),
) -> Plot:
    """`rates` has, for each series, one for each method. Each of `published` is a series, a method and a rate.

    The names of many methods would not fit along the bottom, so then they go down the side.
    """
    sideways = len(methods) > _MOST_ACROSS
    direction, gap = -1 if sideways else 1, min(0.7 / len(rates), 0.25)

    def placed(series: Floats | int, method: Floats) -> Floats:
        return direction * (method + (series - (len(rates) - 1) / 2) * gap)

    marks: list[Mark] = [Rule(level, vertical=sideways)]
    if published:
        series, method, shares = np.array(published).T
        point = (placed(series + 0.4, method), shares)
        marks.append(Points(Series("Horton 2007"), point[sideways], point[not sideways]))
    highest = 2 * level
    for style, (label, some) in enumerate(rates.items()):
        done = [position for position, rate in enumerate(some) if rate.replicates]
        shares, low, high = np.array([rate_cells(some[position]) for position in done], float).reshape(-1, 3).T
        marks.append(Intervals(Series(label, style), placed(style, np.array(done)), shares, low, high, sideways))
        highest = high.max(initial=highest)
    ticks: list[tuple[float, str]] = [
        (direction * position, method.label if sideways else method.short) for position, method in enumerate(methods)
    ]
    # Each tick is given a line's height, so blank ones make room for many series.
    ticks += [(position - 0.5, "") for position, _ in ticks[:-1] if sideways and len(rates) > 2]
    ends = (-0.5 * direction, (len(methods) - 0.5) * direction)
    axes = (
        Axis("", ticks=tuple(sorted(ticks)), limits=(min(ends), max(ends))),
        Axis("Studies that find a difference", Format.PERCENT, limits=(0, min(1.06 * highest, 1.02))),
    )
    caption = (
        f"Bars are {CONFIDENCE:.0%} intervals. The dashed line is the significance level, {stated_percent(level)}."
    )
    return Plot("rates", title, axes[sideways], axes[not sideways], tuple(marks), caption)


def distribution_name(distribution: TrueDistribution) -> str:
    return f"{MODELS[distribution.model].short}, {distribution.description}"


def distributions_plot(distributions: Mapping[Series, TrueDistribution]) -> Plot:
    """As in Horton's Figure 2. Wide distributions are drawn in bands of counts."""
    end = max(10, *(upper_end(distribution, 0.02) for distribution in distributions.values()))
    step = -(-end // _MOST_POINTS)
    firsts = np.arange(0, end + 1, step, dtype=float)
    lines = []
    for series, distribution in distributions.items():
        family, linear = family_at(distribution)
        shares = np.diff(family.cumulative(firsts + step - 1, linear), prepend=0)
        lines.append(Line(series, firsts, shares, markers=True))
    x = Axis("Count" if step == 1 else f"Count, in bands of {step:,}", Format.WHOLE)
    return Plot("distributions", "The true distributions", x, Axis("Share of people", Format.PERCENT), tuple(lines))
