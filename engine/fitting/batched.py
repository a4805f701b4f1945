"""Poisson, NB, ZIP and ZINB likelihoods of many simulated data sets at once.

Apart from its gamma term, the log-probability of a positive count is linear in the count. So people who share their
predictors enter as one row with their mean count, and a pass costs the same however many they are. Log-likelihoods
leave out the factorials, which all four share.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Integers, all_whole, totals_by
from engine.families.base import DISPERSION, Counts, Derivatives, Family, Linear, Part
from engine.families.gamma_ratio import gamma_ratio
from engine.families.negative_binomial import NegativeBinomial, without_gamma_terms
from engine.families.two_part import Inflated
from engine.fitting.newton import Optima, maximise
from engine.jobs import Job

# A gamma function costs about as much as so many terms of its sum.
_TERMS_A_GAMMA = 8


@dataclass(frozen=True, eq=False)
class GammaTerms:
    """Of data sets in which each of `values` occurs so many times. `copies` has shape (data sets, values)."""

    values: Floats
    copies: Floats

    @cached_property
    def _above(self) -> Floats | None:
        """How many people exceed 0, 1, 2 ... if the counts are whole, and small enough for that to pay."""
        sets, width = len(self.copies), int(self.values.max()) + 1
        if width > _TERMS_A_GAMMA * self.copies.shape[1] or not all_whole(self.values):
            return None
        cells = np.arange(sets)[:, np.newaxis] * width + self.values.astype(np.intp)
        up_to = totals_by(cells.ravel(), self.copies.ravel(), sets * width).reshape(sets, width).cumsum(axis=1)
        return np.asarray(up_to[:, -1:] - up_to)

    def summed(self, sets: Integers, alpha: Floats) -> Floats:
        """`gamma_ratio` summed over the people of these data sets, shape (3, data sets). `alpha` is a column."""
        if self._above is None:
            return np.asarray(np.einsum("dsk,sk->ds", gamma_ratio(self.values[sets], alpha), self.copies[sets]))
        # A count y adds log(1 + j alpha) for each j below it, so each j counts once for everyone above it.
        above, steps = self._above[sets], np.arange(self._above.shape[1]) * alpha
        rest = 1 / (1 + steps)
        share = steps * rest
        return np.array([np.einsum("sk,sk->s", above, column) for column in (np.log1p(steps), share, share * rest)])


class _MeanCounts(Counts):
    def __init__(self, values: Floats, zero_rows: int) -> None:
        self.values, self.zeros, self.log_factorials = values, slice(0, zero_rows), np.zeros(1)


class _WithoutGammaTerms(NegativeBinomial):
    def derivatives(self, counts: Counts, linear: Linear) -> Derivatives:
        return without_gamma_terms(counts.values, linear)


def _linear_in_counts(family: Family) -> Family:
    if isinstance(family, Inflated):
        return replace(family, base=_linear_in_counts(family.base))
    return _WithoutGammaTerms() if isinstance(family, NegativeBinomial) else family


@dataclass(frozen=True, eq=False)
class PooledRows:
    """`means` and `people` have shape (data sets, rows). For a zero part, the first `zero_rows` hold all the zeros.

    `noise` is the rounding error in a log-likelihood.
    """

    means: Floats
    people: Floats
    offset: Floats
    gamma_terms: GammaTerms
    noise: float
    zero_rows: int = 0


class BatchedLikelihood:
    """A design has shape (rows, parameters), or a leading axis where the data sets differ. All rows share alpha."""

    def __init__(self, family: Family, batch: PooledRows, designs: dict[Part, Floats]) -> None:
        self.family, self.batch = _linear_in_counts(family), batch
        designs = {DISPERSION: np.ones((len(batch.offset), 1)), **designs}
        self.designs = {part: designs[part] for part in family.parts}
        ends = np.cumsum([0, *(design.shape[-1] for design in self.designs.values())])
        self.places = dict(zip(family.parts, map(slice, ends, ends[1:]), strict=False))

    def _designs_of(self, sets: Integers) -> dict[Part, Floats]:
        return {part: design[sets] if design.ndim == 3 else design for part, design in self.designs.items()}

    def linear(self, points: Floats, designs: dict[Part, Floats]) -> Linear:
        linear = {part: points[:, place] for part, place in self.places.items()}
        for part in linear.keys() - {DISPERSION}:
            linear[part] = _weighted_sums(designs[part].swapaxes(-1, -2), linear[part])
        return self.family.with_offset(linear, self.batch.offset)

    def per_row(self, points: Floats, sets: Integers, designs: dict[Part, Floats]) -> Derivatives:
        counts = _MeanCounts(self.batch.means[sets], self.batch.zero_rows)
        return self.family.derivatives(counts, self.linear(points, designs))

    def evaluate(self, points: Floats, sets: Integers) -> tuple[Floats, Floats, Floats]:
        designs, people, places = self._designs_of(sets), self.batch.people[sets], self.places
        per_row = self.per_row(points, sets, designs)
        value = (per_row.value * people).sum(axis=1)
        gradient = np.hstack([_weighted_sums(designs[part], per_row.first[part] * people) for part in places])
        hessian = np.zeros((*points.shape, points.shape[1]))
        for (a, b), curves in per_row.second.items():
            block = weighted_products(designs[a], designs[b], curves * people)
            hessian[:, places[a], places[b]], hessian[:, places[b], places[a]] = block, block.swapaxes(1, 2)
        if place := places.get(DISPERSION):
            term, slope, curve = self.batch.gamma_terms.summed(sets, np.exp(points[:, place]))
            value += term
            gradient[:, place.start] += slope
            hessian[:, place.start, place.start] += curve
        return value, gradient, hessian

    def maximise(self, starts: Floats, sets: Integers, job: Job) -> Optima:
        """`starts` has a row for every data set of the batch, and the optima one for each of `sets`."""

        def objective(points: Floats, active: Integers) -> tuple[Floats, Floats, Floats]:
            job.check()
            return self.evaluate(points, sets[active])

        return maximise(objective, starts[sets], self.batch.noise)


def _weighted_sums(design: Floats, weights: Floats) -> Floats:
    return weights @ design if design.ndim == 2 else (weights[:, np.newaxis] @ design)[:, 0]


def weighted_products(left: Floats, right: Floats, weights: Floats) -> Floats:
    """left' diag(weights) right, for each data set's weights."""
    if right.shape[-1] == 1 and right.ndim == 2:
        return _weighted_sums(left, weights * right.T)[..., np.newaxis]
    return (left * weights[..., np.newaxis]).swapaxes(1, 2) @ right
