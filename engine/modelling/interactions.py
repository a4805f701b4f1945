"""What an interaction of two predictors means, by the answer's method: means by both, or slopes by group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.arrays import Floats, Integers, totals_by, weighted_quantiles
from engine.fitting.variables import Term, Variable
from engine.inference.estimates import Estimate
from engine.inference.inference import Inference, Prediction
from engine.inference.pairs import Pair, compare_pairs, letters, places_in_pairs, places_to_compare
from engine.inference.quantity import Quantity
from engine.jobs import Job
from engine.modelling.findings import Finding, steps_of
from engine.modelling.points import PredictionGrid, levels_of, points_of
from engine.modelling.regression import Regression
from engine.report.precision import clear_below

MOST_CELLS = 240
MOST_CELLS_IN_PAIRS = 40


@dataclass(frozen=True, eq=False)
class Margin:
    """A predictor at a few values: its levels or, for an amount, its quartiles. `members` is each row's nearest."""

    variable: Variable
    values: tuple[float, ...]
    labels: tuple[str, ...]
    members: Integers

    @classmethod
    def of(cls, variable: Variable, weights: Floats) -> "Margin":
        if (grid := levels_of(variable)) and (categories := variable.categories):
            return cls(variable, grid.values, categories.levels, categories.values)
        quartiles = weighted_quantiles(variable.values, weights, [0.25, 0.5, 0.75])
        if quartiles[0] == quartiles[-1]:
            quartiles = np.array([quartiles[0], np.average(variable.values, weights=weights)])
        values = np.unique([float(f"{value:.3g}") for value in quartiles])
        values = values if len(values) > 1 else np.unique(quartiles)
        members = np.searchsorted((values[1:] + values[:-1]) / 2, variable.values)
        return cls(variable, tuple(values.tolist()), tuple(f"{value:.10g}" for value in values), members)

    def __len__(self) -> int:
        return len(self.values)


@dataclass(frozen=True, eq=False)
class CellMeans:
    """Two factors. Cell `i * len(inner) + j` has level i of `outer` and j of `inner`; pairs are of cells.

    `pairs` and `letters` are empty where there are too many cells to compare them all.
    """

    outer: Margin
    inner: Margin
    p: float | None
    sizes: Floats
    means: list[Prediction]
    inner_within_outer: list[Pair]
    outer_within_inner: list[Pair]
    pairs: list[Pair]
    letters: list[str]

    def labels(self, cell: int) -> tuple[str, str]:
        outer, inner = divmod(cell, len(self.inner))
        return self.outer.labels[outer], self.inner.labels[inner]


@dataclass(frozen=True, eq=False)
class Slopes:
    """The log ratio for one `step` of an `amount` at each value of `inner`, and the mean along `grid` at each."""

    amount: Variable
    inner: Margin
    p: float | None
    step: str
    log_ratios: list[Estimate | None]
    pairs: list[Pair]
    letters: list[str]
    grid: PredictionGrid
    curves: list[list[Prediction]]


Interaction = CellMeans | Slopes


def can_be_unfolded(finding: Finding) -> bool:
    sizes = [len(variable.categories.levels) if variable.categories else 3 for variable in finding.term]
    return len(sizes) == 2 and min(sizes) > 1 and sizes[0] * sizes[1] <= MOST_CELLS


def interaction_of(regression: Regression, inference: Inference, finding: Finding, job: Job) -> Interaction:
    return regression.remember(
        ("interaction", inference, finding), partial(_work_out, regression, inference, finding, job)
    )


def _work_out(regression: Regression, inference: Inference, finding: Finding, job: Job) -> Interaction:
    first, second = _outer_first(finding.term, regression)
    inner = Margin.of(second, regression.sample.weights)
    if first.is_categorical:
        return _cells(inference, Margin.of(first, regression.sample.weights), inner, finding.p, job)
    return _slopes(inference, first, inner, finding.p, job)


def _outer_first(term: Term, regression: Regression) -> list[Variable]:
    """An amount, or the factor with more levels, goes along the axis. Of equals, the group gives the lines."""
    return sorted(term, key=lambda v: (-len(v.categories.levels) if v.categories else -np.inf, v is regression.group))


def _means(inference: Inference, name: str, values: Sequence[float], inner: Margin, job: Job) -> list[Quantity]:
    means: list[Quantity] = []
    for value in values:
        job.progress("Working out the means", len(means), len(values) * len(inner))
        means += [inference.average({name: value, inner.variable.name: level}, job) for level in inner.values]
    return means


def _compared(inference: Inference, means: list[Quantity], places: list[tuple[int, int]]) -> list[Pair]:
    """A difference is given only beside a ratio."""
    return [
        pair if pair.log_ratio else replace(pair, difference=None) for pair in compare_pairs(inference, means, places)
    ]


def _cells(inference: Inference, outer: Margin, inner: Margin, p: float | None, job: Job) -> CellMeans:
    means = _means(inference, outer.variable.name, outer.values, inner, job)
    cells = np.arange(len(means)).reshape(len(outer), len(inner))
    by_outer, by_inner = (
        _compared(inference, means, [pair for line in lines.tolist() for pair in places_to_compare(line)])
        for lines in (cells, cells.T)
    )
    job.check()
    pairs = _compared(inference, means, places_in_pairs(range(len(means)) if len(means) <= MOST_CELLS_IN_PAIRS else ()))
    return CellMeans(
        outer,
        inner,
        p,
        totals_by(outer.members * len(inner) + inner.members, inference.fit.sample.copies, len(means)),
        inference.predictions(inference.mean, means),
        by_outer,
        by_inner,
        pairs,
        letters([mean.value for mean in means], pairs, clear_below()) if pairs else [],
    )


def _slopes(inference: Inference, amount: Variable, inner: Margin, p: float | None, job: Job) -> Slopes:
    sample, size = inference.fit.sample, len(inner)
    *_, (step, ends) = steps_of(amount, sample).items()
    at_ends = _means(inference, amount.name, ends, inner, job)
    slopes = [high.log() - low.log() for high, low in zip(at_ends[:size], at_ends[size:], strict=True)]
    places = places_in_pairs(range(size) if size <= MOST_CELLS_IN_PAIRS else ())
    pairs = compare_pairs(inference, [slope.exp() for slope in slopes], places)
    grid = points_of(amount, sample.weights)
    along = inference.predictions(inference.mean, _means(inference, amount.name, grid.values, inner, job))
    return Slopes(
        amount,
        inner,
        p,
        step,
        inference.estimates(slopes),
        pairs,
        letters([slope.value for slope in slopes], pairs, clear_below()) if pairs else [],
        grid,
        [along[level::size] for level in range(size)],
    )
