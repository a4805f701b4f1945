"""From the columns that tie rows together to a mixed model's terms, and the level that the answer's errors follow."""

from collections.abc import Mapping

import numpy as np

from engine.arrays import Floats, Integers, totals_by
from engine.data.dataset import Column, Dataset, Kind
from engine.fitting.random_effects import Grouping, RandomEffects, Slope, renumbered
from engine.fitting.variables import Categorical, Variable
from engine.messages import ChangeSpec, Notice, UserError
from engine.modelling.limits import MOST_SLOPES, MOST_TIES
from engine.modelling.spec import Ties


def random_effects_of(
    dataset: Dataset, ties: Ties, rows: Integers, weights: Floats, variables: Mapping[str, Variable]
) -> tuple[RandomEffects, list[Notice]]:
    if len(ties.columns) > MOST_TIES or len(ties.slopes) > MOST_SLOPES:
        text = (
            f"At most {MOST_TIES} columns can tie rows together, and at most {MOST_SLOPES} effects can differ between "
            "subjects. Keep those that matter most."
        )
        raise UserError("too_many_ties", text)
    subject, *others = (grouping_of(dataset[name], rows) for name in ties.columns)
    kept, notices = [subject], []
    for grouping in others:
        if reason := _why_needless(grouping, kept, variables):
            notices.append(Notice("tie_needless", f'"{grouping.title}" {reason}, so it is allowed for already.'))
        else:
            kept.append(grouping)
    slopes = (_slope(dataset, ties, variables[name], subject, rows, weights) for name in ties.slopes)
    return RandomEffects(tuple(kept), tuple(slopes)), notices


def grouping_of(column: Column, rows: Integers) -> Grouping:
    grouping = Grouping(column.name, column.title, renumbered(column.values[rows]))
    if grouping.count < 2:
        raise UserError(
            "one_cluster",
            f'"{column.title}" is the same in every row used, so it cannot tell people or sites apart. '
            "Choose another column, or say that each row is a different person.",
        )
    return grouping


def _why_needless(grouping: Grouping, earlier: list[Grouping], variables: Mapping[str, Variable]) -> str:
    if isinstance(variables.get(grouping.name), Categorical):
        return "is among the predictors"
    twins = (other for other in earlier if other.count == grouping.count and grouping.lies_within(other))
    return next((f'divides the rows just as "{twin.title}" does' for twin in twins), "")


def _slope(
    dataset: Dataset, ties: Ties, variable: Variable, subject: Grouping, rows: Integers, weights: Floats
) -> Slope:
    column = dataset[variable.name]
    without = ChangeSpec("Use one effect for all", {"slopes": [name for name in ties.slopes if name != column.name]})
    if column.kind is not Kind.CATEGORY:
        values = column.values[rows].astype(float)
    elif column.name == ties.time or len(np.unique(column.values[rows])) == 2:
        values = _level_numbers(column)[column.values[rows]]
    else:
        text = f'"{column.title}" has several categories, and only the effect of a number can differ between subjects.'
        raise UserError("slope_not_numeric", text, without)
    if subject.fixes(values):
        text = (
            f'"{column.title}" never changes within one "{subject.title}", so the data cannot show whether its effect '
            "differs between them."
        )
        raise UserError("slope_constant", text, without)
    centre = float(np.average(values, weights=weights))
    scale = float(np.sqrt(np.average((values - centre) ** 2, weights=weights)))
    by_level = None
    if isinstance(variable, Categorical):
        by_level = totals_by(variable.values, weights * values) / totals_by(variable.values, weights)
    return Slope(column.name, column.title, values, centre, scale, by_level)


def _level_numbers(column: Column) -> Floats:
    """Numbered visits keep their numbers, and named ones are a step apart."""
    try:
        return np.array([float(level) for level in column.levels])
    except ValueError:
        return np.arange(float(len(column.levels)))


def given_the_treatment(random: RandomEffects, group: Categorical | None, over_time: bool) -> Grouping:
    """The widest level that is wholly in one group or, if there is none, the narrowest that holds several rows.

    Wider and crossed levels are allowed for contrast by contrast. A subject that is followed over time stays whole.
    """
    subject, candidates = random.subject, list(random.groupings)
    if over_time or random.slopes:
        candidates = [level for level in candidates if level is subject or not level.lies_within(subject)]
    if whole := [level for level in candidates if group and level.fixes(group.values)]:
        return min(whole, key=lambda level: level.count)
    inner = (level for level in candidates if level.lies_within(subject) and level.count < len(level.levels))
    return max(inner, key=lambda level: level.count, default=subject)
