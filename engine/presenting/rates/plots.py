"""Pictures of a table's rates."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.fitting.variables import Categorical, level_name
from engine.modelling.rates import Limits, StratumRatios, cells_of
from engine.presenting.forest_plot import Branch, forest_plot
from engine.presenting.rates.table import RateTable
from engine.presenting.wording import interval_name
from engine.report.formats import Format, p_phrase
from engine.report.plot import Axis, Intervals, Plot, Points, Rule, Series

# Rates that span more than this factor are drawn on a logarithmic axis, unless one is 0.
_LOG_FROM = 10
_MOST_GROUPS_DRAWN = 12


def _intervals(series: Series, positions: Floats, rates: Sequence[Limits | None]) -> Intervals:
    known = [rate is not None for rate in rates]
    value, low, high = np.reshape([rate for rate in rates if rate], (-1, 3)).T
    return Intervals(series, positions[known], value, low, high)


def _plot(table: RateTable, title: str, along: Categorical, marks: Sequence[Intervals]) -> Plot:
    values = np.concatenate([mark.estimate for mark in marks])
    is_log = bool(values.min() > 0 and values.max() > _LOG_FROM * values.min())
    top = max(float(mark.high.max()) for mark in marks if len(mark.high))
    x = Axis(along.title, ticks=tuple(enumerate(along.levels)), limits=(-0.6, len(along.levels) - 0.4))
    y = Axis(f"Rate {table.per}", Format.RATIO, log=is_log, limits=None if is_log else (-0.02 * top, 1.05 * top))
    caption = f"Observed rates with exact {interval_name()}{', on a logarithmic scale' * is_log}."
    return Plot("rates", title, x, y, tuple(marks), caption)


def rates_plot(table: RateTable) -> Plot | None:
    """Each group's rates across the first strata or, with nothing to divide by twice, one rate for each level."""
    if not table.divisions:
        return None
    (first, *others), outcome = table.divisions, table.regression.outcome
    groups, along = (
        (first, table.strata[0].variable) if table.strata else (others[0], first) if others else (None, first)
    )
    if groups is None or len(groups.levels) > _MOST_GROUPS_DRAWN:
        cells, positions = table.cells(first), np.arange(len(first.levels), dtype=float)
        rates = [table.scaled(cells.rate(level)) for level in range(len(positions))]
        return _plot(table, f"{outcome} by {first.title}", first, [_intervals(Series(style=1), positions, rates)])
    cells, places, marks = cells_of(table.regression, groups, along.values), np.arange(len(along.levels)), []
    for at, level in enumerate(groups.levels):
        shift = (at - (len(groups.levels) - 1) / 2) * min(0.18, 0.7 / len(groups.levels))
        rates = [table.scaled(cells.rate(at, place)) for place in places.tolist()]
        marks.append(_intervals(Series(level_name(groups, level), at), places + shift, rates))
    return _plot(table, f"{outcome} by {groups.title} and {along.title}", along, marks)


def strata_plot(table: RateTable, strata: StratumRatios) -> Plot | None:
    group, comparison = table.regression.group, table.headline.comparison
    assert group is not None and comparison is not None
    branches = []
    for at, effect in enumerate(comparison.effects):
        own, several = Series(style=at + 1), len(comparison.effects) > 1
        branches += [Branch(f"{level_name(group, effect.level)}:")] * several
        for level, log_ratios in zip(strata.variable.levels, strata.log_ratios, strict=True):
            found = log_ratios[at]
            branches.append(Branch(level, found if found and np.isfinite(found.value) else None, own))
        branches.append(Branch("Overall", effect.log_ratio, Series(style=0)))
    reference, *others = (level_name(group, level) for level in group.levels)
    ratio = f"{'Each group' if others[1:] else others[0]} against {reference}"
    caption = f"Test that the ratios differ: {p_phrase(strata.differ.p)}." if strata.differ else ""
    return forest_plot(f"ratios_{strata.variable.name}", f"Ratio by {strata.variable.title}", ratio, branches, caption)


def residual_plot(table: RateTable) -> Plot:
    sample, means = table.regression.sample, table.headline.fit.means()
    kept = means > 1e-7
    residuals = (sample.outcome - means)[kept] / np.sqrt(means[kept])
    return Plot(
        "table_residuals",
        "Each row against what the model expects",
        Axis("Expected events", log=True),
        Axis("Observed minus expected, in Poisson SDs"),
        (Rule(-2), Rule(2), Points(Series(style=1), means[kept], residuals, sample.rows[kept])),
        "If chance is all that is left, about 19 rows in 20 lie between the lines.",
    )
