"""The picture of the effect, for the first tab and the manuscript. It shows no single person's value."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Flags, Floats, Integers
from engine.modelling.findings import Finding
from engine.modelling.headline import Headline
from engine.modelling.points import round_step
from engine.modelling.regression import Regression
from engine.presenting.forest_plot import Branch, forest_plot
from engine.presenting.group_answer import GroupAnswer, rate_scale
from engine.presenting.wording import interval_name
from engine.report.formats import Format, format_value
from engine.report.palette import ANSWER
from engine.report.plot import Axis, Bars, Intervals, Line, Mark, Plot, Rule, Series

MOST_BRANCHES = 12
_MOST_BINS = 12
_WIDEST_BAR = 0.8
# The axis reaches this share of the data, but stays within these multiples of the highest limit, so that neither a
# long tail nor a great many zeros can flatten the effect.
_SHARE_SHOWN, _LEAST_REACH, _MOST_REACH = 0.9, 1.15, 3.0


def effect_picture(
    regression: Regression, headline: Headline, findings: Sequence[Finding], margin: float | None = None
) -> Plot | None:
    """Each group's mean or rate over its data or, without a group, the predictors' ratios. None with neither.

    `margin` is that of non-inferiority, as a ratio to the reference.
    """
    groups = GroupAnswer.of(regression, headline)
    return _groups_over_data(groups, margin) if groups else _predictors(regression, findings)


def _predictors(regression: Regression, findings: Sequence[Finding]) -> Plot | None:
    ratios = [named for finding in findings if len(finding.term) == 1 for named in finding.finite.items()]
    clearest = sorted(ratios, key=lambda named: -abs(named[1].statistic))[:MOST_BRANCHES]
    branches = [Branch(*named, Series(style=ANSWER)) for named in ratios if named in clearest]
    title = (
        f"Associations with {regression.outcome}"
        if len(branches) == len(ratios)
        else f"The clearest {len(branches)} of {len(ratios)} ratios"
    )
    caption = "Each ratio is adjusted for the other predictors." * (len(findings) > 1)
    return forest_plot("effect", title, "Rate ratio" if regression.exposure else "Ratio of means", branches, caption)


def _groups_over_data(groups: GroupAnswer, margin: float | None) -> Plot | None:
    regression = groups.regression
    value, low, high = np.array(groups.levels).T
    x, told = np.arange(len(value), dtype=float), ~groups.is_one_alone
    if not told.any():
        return None
    limit = value[0] * margin if margin and told[0] else 0.0
    highest = float(np.nanmax([*value, *np.minimum(high, 3 * value[told].max()), limit]))
    shapes, y, is_open = data_shapes(regression, groups.group.values, x, _WIDEST_BAR, highest)
    with_limits = f" with {interval_name()}" * bool(np.isfinite(high).any())
    marks: list[Mark] = [
        shapes,
        *([Rule(value[0])] if told[0] else []),
        Intervals(Series(groups.noun + with_limits, ANSWER), x[told], value[told], low[told], high[told]),
    ]
    dashed = f", and the dashed line is that of {groups.names[0]}" if told[0] else ""
    caption = (
        f"The points are each group's {groups.noun.lower()}{with_limits}{dashed}. The width of a grey bar is the share "
        f"of the group with that {'rate' if groups.unit else 'count'}"
        + ("; the top bar gathers all that are higher." if is_open else ".")
    )
    caption += " Both are weighted." * bool(regression.sample.survey)
    caption += " A group of one is not drawn." * (not told.all())
    if margin and told[0]:
        ratio = format_value(margin, Format.RATIO)
        marks.append(Line(Series(f"Margin {ratio}", 0), np.array([-0.5, x[-1] + 0.5]), np.full(2, limit), dashed=True))
        caption += f" The margin is {ratio} times that of {groups.names[0]}; the verdict rests on the ratio's interval."
    return Plot(
        "effect",
        f"{'Rate of' if groups.unit else 'Mean'} {regression.outcome} by {groups.group.title}",
        Axis(groups.group.title, ticks=tuple(enumerate(groups.group.levels)), limits=(-0.55, len(x) - 0.45)),
        replace(y, title=f"Rate {groups.unit}" if groups.unit else regression.outcome),
        tuple(marks),
        caption,
    )


def are_alone(regression: Regression, groups: Integers, count: int) -> Flags:
    """For each group of rows, whether they are all one person's."""
    sample = regression.sample
    if sample.clusters is not None:
        sizes = np.bincount(np.unique([groups, sample.clusters], axis=1)[0], minlength=count)
    else:
        sizes = np.bincount(groups, None if sample.survey else sample.weights, count)
    return (sizes == 1) & (not sample.sampling.are_totals)


def data_shapes(
    regression: Regression, groups: Integers, x: Floats, widest: float, highest: float
) -> tuple[Bars, Axis, bool]:
    """A histogram for each group of rows, turned upright and centred on its `x`. The axis must pass `highest`.

    The flag says whether the top bar gathers all that are higher.
    """
    sample, count = regression.sample, len(x)
    scale, unit = rate_scale(regression)
    times = np.exp(sample.offset)
    values = sample.outcome * scale * np.average(times, weights=sample.weights) / times
    usual = np.quantile(values, _SHARE_SHOWN, weights=sample.weights, method="inverted_cdf")
    top = float(np.clip(usual, _LEAST_REACH * highest, _MOST_REACH * highest)) or 1.0
    is_whole = sample.whole and not unit and top >= 1
    # Bars much finer than one event in the usual time at risk would be full and empty by turns.
    step = round_step(max(top / _MOST_BINS, min(0.7 * scale, top / 6) * sample.whole))
    step = max(step, 1) if is_whole else step
    last = math.ceil(top / step - 1e-9)
    singles = is_whole and step == 1
    most = (100.0 if ceiling.column else ceiling.values[0]) if (ceiling := regression.ceiling) else np.inf
    if is_full := bool((last + 1) * step >= most):
        last = math.ceil(most / step - 1e-9) - (not singles)
    bins = np.minimum(np.floor(values / step + 1e-9), last).astype(np.intp)
    shares = np.bincount(groups * (last + 1) + bins, sample.weights, count * (last + 1)).reshape(count, -1)
    shares = shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)
    shares[are_alone(regression, groups, count)] = 0
    # A bar of single counts is centred on its count.
    start = -0.5 if singles else 0.0
    group, place = np.nonzero(shares)
    bottom: Floats = start + step * (place + 0.04)
    widths = shares[group, place] * widest / (shares.max() or 1)
    every = 1 if last < 7 else 2
    end = most if is_full else last * step
    marked = [at * step for at in range(0, last + 1, every) if (at + every) * step <= end * (1 + 1e-9)]
    ticks = (*((at, f"{at:,.10g}") for at in marked), (end, f"{end:,.10g}" + "+" * (not is_full)))
    edge = min(start + step * (last + 1), most - start)
    axis = Axis("", Format.RATIO, ticks, limits=(start, edge))
    return Bars(Series("The data"), x[group], np.minimum(bottom + 0.92 * step, edge), bottom, widths), axis, not is_full
