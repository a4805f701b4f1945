"""Who is in which group, and each group's characteristics with standardised differences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Flags, Floats, Integers, totals_by, weighted_quantiles
from engine.data.dataset import Column, Dataset, Kind, number_text
from engine.data.time_units import years_of
from engine.fitting.random_effects import Grouping
from engine.jobs import Job
from engine.messages import UserError
from engine.modelling.limits import MOST_LEVELS
from engine.modelling.rows import weight_values
from engine.modelling.spec import RegressionSpec
from engine.modelling.trial.population import Population

SKEWED = 1.0
# The quartiles of fewer would come close to listing their values.
FEWEST_FOR_QUARTILES = 8


@dataclass(frozen=True, eq=False)
class Allocation:
    """For every row of the Dataset: its position in `levels` (-1 if in none), its weight, and perhaps its cluster."""

    title: str
    levels: tuple[str, ...]
    groups: Integers
    weights: Floats
    clusters: Floats | None

    def totals(self, rows: Integers | slice = slice(None)) -> Floats:
        """How many observations these rows stand for, in each group."""
        return totals_by(self.groups[rows] + 1, self.weights[rows], len(self.levels) + 1)[1:]

    def after(self, baseline: Integers) -> "Allocation":
        """Without these rows, which are neither analysed nor missing."""
        return self.without(np.isin(np.arange(len(self.groups)), baseline))

    def without(self, rows: Flags) -> "Allocation":
        return replace(self, groups=np.where(rows, -1, self.groups))

    def by_finest(self, dataset: Dataset, groupings: Sequence[Grouping]) -> "Allocation":
        """Of broods within locations it is the broods that are described, whichever was named first."""
        finest = max(groupings, key=lambda grouping: grouping.count)
        return replace(self, clusters=_cluster_codes(dataset[finest.name])) if groupings[1:] else self


def _cluster_codes(column: Column) -> Floats:
    return np.where(column.missing, np.nan, column.values)


def allocation_of(dataset: Dataset, spec: RegressionSpec, levels: Sequence[str]) -> Allocation:
    """`levels` are those of the spec's group that are compared, the reference first."""
    column = dataset.usable(spec.group or "").as_category()
    positions = np.array([*(levels.index(level) if level in levels else -1 for level in column.levels), -1])
    weights = np.nan_to_num(weight_values(dataset, spec.weights), nan=0)
    if spec.survey:
        weights = weights * (dataset.numbers(spec.survey.weights) != 0)
    clusters = _cluster_codes(dataset[spec.subject]) if spec.subject else None
    return Allocation(
        column.title, tuple(levels), np.where(weights > 0, positions[column.values], -1), weights, clusters
    )


@dataclass(frozen=True, eq=False)
class Characteristic:
    """A number, or one `level` of a category, in each group. For a level, `mean` is its share and `sd` is None.

    A skewed amount has `quartiles` too, with shape (groups, 3). In a survey `mean` and `sd` are weighted, and `errors`
    has the mean's standard error and limits, with the same shape.
    """

    name: str
    title: str
    level: str | None
    n: Floats
    missing: Floats
    mean: Floats
    sd: Floats | None
    per_cluster: bool
    quartiles: Floats | None = None
    errors: Floats | None = None

    @property
    def differences(self) -> Floats:
        """Each other group against the reference, over the root of their mean variance."""
        variance = self.mean * (1 - self.mean) if self.sd is None else self.sd**2
        gap = self.mean[1:] - self.mean[0]
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(gap == 0, 0, gap / np.sqrt((variance[1:] + variance[0]) / 2))


def characteristics(
    dataset: Dataset, names: Sequence[str], spec: RegressionSpec, allocation: Allocation, job: Job
) -> list[Characteristic]:
    """Of everyone in a group, analysed or not."""
    found: list[Characteristic] = []
    population = spec.survey and Population.of(dataset, spec.survey)
    if population:
        allocation = allocation.without(population.weights == 0)
    for name in names:
        job.check()
        column = dataset.usable(name)
        if column.kind is Kind.DATE:
            column = replace(column, kind=Kind.NUMBER, values=years_of(column.values), label=f"{column.title} (year)")
        column = column.as_category() if name in spec.reference else column
        for trait in _describe(column, allocation):
            found.append(_weighted(trait, column, allocation, population) if population else trait)
    return found


def _weighted(trait: Characteristic, column: Column, allocation: Allocation, population: Population) -> Characteristic:
    values = column.values if trait.level is None else column.holds([trait.level]).astype(float)
    members = (np.flatnonzero((allocation.groups == group) & ~column.missing) for group in range(len(trait.n)))
    figures = np.array([population.described(rows, values[rows], trait.sd is None) for rows in members])
    sd = None if trait.sd is None else figures[:, 1]
    return replace(trait, mean=figures[:, 0], sd=sd, quartiles=None, errors=figures[:, 2:])


def units_of(column: Column, allocation: Allocation) -> tuple[Integers, Floats, bool]:
    """The rows to count, their weights, and whether they are one for each cluster, as the column is constant in it."""
    rows = np.flatnonzero(allocation.groups >= 0)
    if allocation.clusters is not None:
        tied = rows[~np.isnan(allocation.clusters[rows])]
        tied = tied[np.argsort(column.missing[tied], kind="stable")]
        units = np.unique(allocation.clusters[tied], return_inverse=True)[1] * len(allocation.levels)
        _, first, members = np.unique(units + allocation.groups[tied], return_index=True, return_inverse=True)
        if (column.missing[tied] | (column.values[tied] == column.values[tied[first]][members])).all():
            return tied[first], np.ones(len(first)), True
    return rows, allocation.weights[rows], False


def _describe(column: Column, allocation: Allocation) -> Iterator[Characteristic]:
    rows, weights, per_cluster = units_of(column, allocation)
    size, absent = len(allocation.levels), column.missing[rows]
    missing = totals_by(allocation.groups[rows[absent]], weights[absent], size)
    values, groups, weights = column.values[rows[~absent]], allocation.groups[rows[~absent]], weights[~absent]
    n = totals_by(groups, weights, size)

    def mean_of(some: np.ndarray, spent: int = 0) -> Floats:
        return totals_by(groups, weights * some, size) / np.where(n > spent, n - spent, np.nan)

    def line(level: str | None, mean: Floats, sd: Floats | None = None) -> Characteristic:
        return Characteristic(column.name, column.title, level, n, missing, mean, sd, per_cluster)

    if column.kind is Kind.CATEGORY and len(values):
        codes = np.flatnonzero(np.bincount(values))
        if len(codes) > MOST_LEVELS:
            text = f'"{column.title}" has {len(codes):,} different values, too many for a baseline table.'
            raise UserError("too_many_levels", f"{text} Merge some, or leave it out.")
        counts = totals_by(values * size + groups, weights, len(column.levels) * size).reshape(-1, size)
        yield from (line(column.levels[code], counts[code] / np.where(n > 0, n, np.nan)) for code in codes)
    elif len(values) and ((values == 0) | (values == 1)).all():
        yield line(number_text(1), mean_of(values))
    else:
        mean = mean_of(values)
        deviations = values - mean[groups]
        found = line(None, mean, np.sqrt(mean_of(deviations**2, 1)))
        if n.min() >= FEWEST_FOR_QUARTILES and _is_skewed(deviations, weights):
            by_group = [_quartiles(values[groups == group], weights[groups == group]) for group in range(size)]
            # "0 (0 to 0)" in every group would say less than the means do.
            found = replace(found, quartiles=np.array(by_group)) if np.ptp(by_group) > 0 else found
        yield found


def _is_skewed(deviations: Floats, weights: Floats) -> bool:
    """Markedly, and by more than twice the standard error that a normal sample's skewness has."""
    second, third = (np.average(deviations**power, weights=weights) for power in (2, 3))
    return bool(abs(third) > max(SKEWED, 2 * np.sqrt(6 / weights.sum())) * second**1.5)


def _quartiles(values: Floats, weights: Floats) -> Floats:
    """A quartile that falls between two values is their mean, as in SAS and Stata."""
    shares = np.array([0.25, 0.5, 0.75])
    return (weighted_quantiles(values, weights, shares) - weighted_quantiles(-values, weights, 1 - shares)) / 2
