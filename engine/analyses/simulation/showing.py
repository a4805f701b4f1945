"""Words, cells and plots that the lab's results share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.analyses.simulation.rates import CONFIDENCE, TOLERANCE, Rate, Verdict
from engine.analyses.simulation.tables import family_at, upper_end
from engine.analyses.simulation.truth import TrueDistribution, short_number
from engine.analyses.two_groups.methods import Method
from engine.arrays import Floats
from engine.jobs import Job, Pacer
from engine.messages import Notice
from engine.modelling.menu import MODELS
from engine.presenting.values import Values
from engine.report.formats import Format, every, format_value, listed, whole_percent
from engine.report.plot import Axis, Intervals, Line, Mark, Plot, Points, Rule, Series
from engine.report.tree import Cell, Header, Result, Row, Table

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
FAILED_HEADER = Header("Failed", Format.WHOLE, term="failed_replicates")
_MOST_POINTS, _MOST_ACROSS = 60, 6
UNCLEAR = "Some rates need more replicates before they can be judged."


@dataclass(frozen=True)
class RateEntry:
    """One method's rate in one scenario. Where the means truly differ that is a power, with a rate `without_effect`."""

    method: Method
    rate: Rate
    verdict: Verdict
    without_effect: Rate | None = None
    published: float | None = None

    @classmethod
    def of(cls, values: Values, methods: Mapping[str, Method]) -> "RateEntry":
        without = Rate.from_values(values["without_effect"]) if values.get("without_effect") else None
        method, rate = methods[values["method"]], Rate.from_values(values)
        return cls(method, rate, values["false_positives"], without, values.get("published"))

    @property
    def false_positives(self) -> float:
        return (self.without_effect or self.rate).share


class Live:
    """Shows a run's unfinished result, but not so often that drawing slows the run."""

    def __init__(self, job: Job, build: Callable[[], Result]) -> None:
        self._job, self._build, self._pacer = job, build, Pacer(job, REDRAW_EVERY, first_at_once=True)

    def advance(self, text: str, done: float, total: float) -> None:
        self._job.progress(text, done, total)
        self._pacer.publish(self._build)


def percent(share: float) -> str:
    """Such as "58%" or "5.2%"."""
    return whole_percent(share) if 0.1 <= share < 0.995 else format_value(share, Format.PERCENT)


def stated_percent(share: float) -> str:
    """For a figure that the analyst gave: "5%", and not "5.0%"."""
    return f"{short_number(100 * share)}%"


def phrases(methods: Sequence[Method]) -> str:
    return listed([method.phrase for method in methods], most=5)


def judged(entries: Sequence[RateEntry], verdict: Verdict) -> list[Method]:
    """The methods that have this verdict in any scenario."""
    found = {entry.method for entry in entries if entry.verdict == verdict}
    return [method for method in dict.fromkeys(entry.method for entry in entries) if method in found]


def excess_sentence(entries: Sequence[RateEntry], several: bool) -> str:
    """Names any methods with too many false positives, worst first and with their rates: 7% is no 50%."""
    highest = {
        method: max(entry.false_positives for entry in entries if entry.method == method)
        for method in judged(entries, "too_many")
    }
    named = [f"{method.phrase} {percent(highest[method])}" for method in sorted(highest, key=lambda m: -highest[m])]
    return f"Too many false positives{', at worst' * several}: {every(named)}." if named else ""


def rate_headers(title: str, term: str) -> tuple[Header, ...]:
    limits = (
        Header(side, Format.PERCENT, f"{CONFIDENCE:.0%} interval", "simulation_error") for side in ("Lower", "Upper")
    )
    return (Header(title, Format.PERCENT, term=term), *limits)


def rate_cells(rate: Rate) -> tuple[Cell, ...]:
    return (rate.share, *rate.interval) if rate.replicates else (None,) * 3


def rates_table(title: str, scenarios: Mapping[str, Sequence[RateEntry]]) -> Table:
    has_effect = any(entry.without_effect for entries in scenarios.values() for entry in entries)
    rows = []
    for heading, entries in scenarios.items():
        rows.append(Row((heading,), "heading"))
        for entry in entries:
            is_liberal, without = entry.verdict == "too_many", [entry.false_positives] * has_effect
            verdict = VERDICTS[entry.verdict] + ": do not believe its power" * bool(is_liberal and entry.without_effect)
            cells = (entry.method.label, *rate_cells(entry.rate), entry.rate.failed, *without, verdict)
            rows.append(Row(cells, "strong" if is_liberal else "body", term=entry.method.term))
    headers = (
        Header("Method"),
        *rate_headers("Rate", "power" if has_effect else "false_positive"),
        FAILED_HEADER,
        *[Header("With equal means", Format.PERCENT, term="false_positive")] * has_effect,
        Header("False positives", term="false_positive"),
    )
    return Table("rates", title, headers, tuple(rows), (VERDICT_NOTE,))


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


def rates_plot(title: str, scenarios: Mapping[str, Sequence[RateEntry]], level: float) -> Plot:
    """Each scenario has an entry for each method.

    The names of many methods would not fit along the bottom, so then they go down the side.
    """
    methods = [entry.method for entry in next(iter(scenarios.values()))]
    rates = {label: [entry.rate for entry in entries] for label, entries in scenarios.items()}
    published = [
        (series, method, entry.published)
        for series, entries in enumerate(scenarios.values())
        for method, entry in enumerate(entries)
        if entry.published
    ]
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
