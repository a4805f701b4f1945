"""The values of a predictor at which to predict."""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, all_whole, weighted_quantiles
from engine.fitting.forms import Banded, Logged
from engine.fitting.variables import Categorical, Variable

# A curve leaves out this share of the sample at each end, where it would rest on a few rows.
TRIMMED = 0.01
CURVE_POINTS = 19
MOST_STEPS = 8


@dataclass(frozen=True)
class PredictionGrid:
    """`labels` are those of the `values` that a table lists. Without `is_curve` they are levels, and all have one."""

    values: tuple[float, ...]
    labels: dict[float, str]
    is_curve: bool = False


def levels_of(variable: Variable) -> PredictionGrid | None:
    """The levels, bands or two codes, if it has such."""
    categories = variable.categories
    if categories is None:
        return None
    if isinstance(variable, Categorical):
        values = tuple(map(float, range(len(categories.levels))))
    elif isinstance(variable, Banded):
        values = variable.cuts
    else:
        values = (float(variable.values.min()), float(variable.values.max()))
    return PredictionGrid(values, dict(zip(values, categories.levels, strict=True)))


def points_of(variable: Variable, weights: Floats) -> PredictionGrid:
    if levels := levels_of(variable):
        return levels
    low, high = weighted_quantiles(variable.values, weights, [TRIMMED, 1 - TRIMMED])
    if low == high:
        low, high = variable.values.min(), variable.values.max()
    whole = all_whole(variable.values)
    step = round_step(max((high - low) / MOST_STEPS, float(whole)))
    listed = [float(f"{count * step:.14g}") for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
    if isinstance(variable, Logged):
        curve = np.expm1(np.linspace(np.log1p(low), np.log1p(high), CURVE_POINTS))
    else:
        curve = np.linspace(low, high, CURVE_POINTS)
    values = np.union1d(curve.round() if whole else curve, listed)
    return PredictionGrid(tuple(values.tolist()), {value: f"{value:.14g}" for value in listed}, True)


def round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return power * next(multiple for multiple in (1, 2, 5, 10) if multiple * power >= least)
