"""The plots of an epidemic (Ren's Figures 2 to 4), from the values of its result."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logit

from engine.analyses.epidemic.spread import percent
from engine.analyses.epidemic.study import shown_reach
from engine.analyses.exposure_response.spec import SHAPES
from engine.arrays import Floats
from engine.presenting.values import Values
from engine.report.formats import Format
from engine.report.plot import Axis, Band, Line, Mark, Plot, Points, Series
from engine.report.tree import Layout, Section

_PARTNERS = Axis("Partners in a generation (x)", Format.WHOLE)
_INFECTED = Axis("Share infected", Format.PERCENT)
# Fixed, so that the curve is seen to rise while the epidemic runs.
_RISK = replace(_INFECTED, limits=(-0.04, 1.04))
# Apart from those of the shapes, which keep their colours everywhere.
_FIRST_STYLE = 4


def true_risks(snapshot: Values) -> tuple[Floats, Floats]:
    """The counts worth drawing that someone has, and the share infected at each."""
    people = np.array(snapshot["people"])
    x = np.flatnonzero(people[: shown_reach(people) + 1])
    return x.astype(float), np.array(snapshot["cases"])[x] / people[x]


def spread_plots(history: Sequence[float], snapshots: Sequence[Values], now: Values | None = None) -> Section:
    """`now` is the population as it stands, while the epidemic is still spreading."""
    named = [
        (Series(f"At {percent(snapshot['prevalence'])}", style), snapshot)
        for style, snapshot in enumerate(snapshots, _FIRST_STYLE)
    ]
    course: list[Mark] = [Line(Series(), np.arange(len(history), dtype=float), np.array(history))]
    course += [
        Points(series, np.array([snapshot["generation"]]), np.array([snapshot["prevalence"]]))
        for series, snapshot in named
    ]
    curves = [(series, *true_risks(snapshot)) for series, snapshot in named + ([(Series("Now"), now)] if now else [])]

    def log_odds(key: str, axis: Axis, logged: bool) -> Plot:
        lines = (Line(series, np.log1p(x) if logged else x, _log_odds(risk), True) for series, x, risk in curves)
        return Plot(
            key, f"True log-odds against {'ln(x + 1)' if logged else 'x'}", axis, Axis("Log-odds"), tuple(lines)
        )

    plots = (
        Plot("prevalence", "Prevalence", Axis("Generation", Format.WHOLE), _INFECTED, tuple(course)),
        Plot("true_risk", "True risk", _PARTNERS, _RISK, tuple(Line(series, x, risk) for series, x, risk in curves)),
        log_odds("log_odds_raw", _PARTNERS, logged=False),
        log_odds("log_odds_log1p", Axis("ln(x + 1)"), logged=True),
    )
    return Section("spread", "", plots, Layout.GRID)


def _log_odds(risk: Floats) -> Floats:
    return np.where((risk > 0) & (risk < 1), logit(risk), np.nan)


def predicted_plot(snapshot: Values, position: int) -> Plot:
    lines, areas = [], []
    for key, shape in SHAPES.items():
        if key in snapshot["models"]:
            x, risk, low, high = (
                np.array(snapshot["models"][key]["curve"][name]) for name in ("x", "p", "low", "high")
            )
            lines.append(Line(Series(shape.label, shape.style), x, risk))
            areas.append(Band(lines[-1].series, x, low, high))
    marks: tuple[Mark, ...] = (*areas, *lines, Line(Series("True risk"), *true_risks(snapshot), dashed=True))
    title = f"Predicted and true risk at {percent(snapshot['prevalence'])}"
    return Plot(f"predicted_{position}", title, _PARTNERS, _INFECTED, marks)
