"""Poisson, NB, ZIP and ZINB fitted to every study of a batch at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from engine.analyses.simulation.tables import Tables
from engine.arrays import Flags, Floats, Integers
from engine.families.base import COUNT, DISPERSION, ZERO, Family, Part
from engine.families.links import Logit
from engine.families.negative_binomial import NegativeBinomial
from engine.families.poisson import Poisson
from engine.families.two_part import Inflated
from engine.fitting.batched import BatchedLikelihood, GammaTerms, PooledRows
from engine.fitting.fitter import TIE
from engine.jobs import Job

NB = NegativeBinomial()
ZIP, ZINB = Inflated(Poisson(), Logit()), Inflated(NB, Logit())
# Keeps the information invertible where one group's share of always-zeros has run to 0.
_RIDGE = 1e-9


@dataclass(frozen=True, eq=False)
class Fits:
    """By study: the log ratio of overall means and its variance, which give no p where there is no estimate.

    `sandwich` is the robust variance, of Poisson and ZIP only.
    """

    loglik: Floats
    log_ratio: Floats
    variance: Floats
    sandwich: Floats

    def where(self, chosen: Flags, other: "Fits") -> "Fits":
        """These fits in the chosen studies, and the other's elsewhere."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Fits(*(np.where(chosen, mine, theirs) for mine, theirs in pairs))

    @property
    def p(self) -> Floats:
        p: Floats = 2 * special.ndtr(
            -np.abs(self.log_ratio) / np.sqrt(np.where(self.variance > 0, self.variance, np.nan))
        )
        return p


class TableFitter:
    """A fit that does not beat its nested model is that model. Use it where NumPy's warnings are off.

    `n`, `events`, `zeros` and `rates` have shape (studies, 2), and `means` has a fitted count for each of the tables'.
    """

    def __init__(self, tables: Tables, job: Job) -> None:
        self._tables, self._job, values = tables, job, tables.values[..., np.newaxis, :]
        self._people, self._events, self._zeros = (
            tables.by_time(tables.counts * by) for by in (1, values, values == 0)
        )
        self.n, self.events, self.zeros = (cells.sum(axis=2) for cells in (self._people, self._events, self._zeros))
        self.rates = self.events / (self._people * tables.times).sum(axis=2)
        self._means = self.rates[..., np.newaxis] * tables.times
        self.means = tables.by_column(self._means)
        self._squares = (tables.counts * (values - self.means) ** 2).sum(axis=2)
        self._moment_alpha = (self._squares - self.events).sum(axis=1) / (self._people * self._means**2).sum(
            axis=(1, 2)
        )
        self._fits: dict[tuple[Family, bool], Fits] = {}

    def fits(self, family: Family, by_group: bool) -> Fits:
        """A zero part, which may differ `by_group`, needs equal times at risk."""
        if ZERO not in family.parts:
            return self._nb if DISPERSION in family.parts else self.poisson
        if (family, by_group) not in self._fits:
            self._fits[family, by_group] = (self._zinb if DISPERSION in family.parts else self._zip)(by_group)
        return self._fits[family, by_group]

    @cached_property
    def poisson(self) -> Fits:
        loglik = (special.xlogy(self._events, self._means) - self._events).sum(axis=(1, 2))
        sandwich = (self._squares / self.events**2).sum(axis=1) / (1 - 1 / self.n.sum(axis=1))
        return Fits(loglik, np.log(self.rates[:, 1] / self.rates[:, 0]), (1 / self.events).sum(axis=1), sandwich)

    @cached_property
    def _nb(self) -> Fits:
        starts = np.column_stack([np.log(self.rates), np.log(np.clip(self._moment_alpha, 1e-4, 20))])
        # Alpha may suit one group although the two together slope away from it at 0.
        spread = (self._squares > self.events).any(axis=1)
        hopeful = (self._moment_alpha > 0) | (spread & (self.rates.max(axis=1) > 1.5 * self.rates.min(axis=1)))
        starts[self._moment_alpha <= 0, 2] = 0
        return self._climb(NB, False, starts, hopeful, self.poisson)

    def _zip(self, by_group: bool) -> Fits:
        expected = np.exp(-self.rates)
        excess = (self.zeros / self.n - expected) / (1 - expected)
        share = np.clip(excess if by_group else excess.mean(axis=1, keepdims=True), 0.01, 0.98)
        starts = np.column_stack([np.log(self.rates / (1 - share)), special.logit(share)])
        return self._climb(ZIP, by_group, starts, (excess > 0).any(axis=1), self.poisson)

    def _zinb(self, by_group: bool) -> Fits:
        zip_fits, zeros = self.fits(ZIP, by_group), self.zeros / self.n
        limit = zip_fits.where(zip_fits.loglik > self._nb.loglik + TIE, self._nb)
        share = np.maximum(0.7 * (zeros if by_group else zeros.min(axis=1, keepdims=True)), 0.01)
        alpha = np.clip((1 + self._moment_alpha) * (1 - share.mean(axis=1)) - 1, 0.05, 5)
        starts = np.column_stack([np.log(self.rates / (1 - share)), np.log(alpha), special.logit(share)])
        return self._climb(ZINB, by_group, starts, zeros.sum(axis=1) > 0, limit)

    @cached_property
    def _batch(self) -> PooledRows:
        """A row for the zeros of each group at each time, and then one for its other people."""
        tables, others = self._tables, self._people - self._zeros
        means, people = (
            np.hstack(halves).reshape(len(tables), -1)
            for halves in ((np.zeros_like(others), self._events / np.maximum(others, 1)), (self._zeros, others))
        )
        offset, gamma_terms = np.tile(np.log(tables.times).ravel(), 2), GammaTerms(tables.values, tables.pooled)
        noise = 1e-15 * float((self.events * np.log1p(self.rates) * 4 + 10 * self.n).sum(axis=1).max())
        return PooledRows(means, people, offset, gamma_terms, noise, tables.times.size)

    def _climb(self, family: Family, by_group: bool, starts: Floats, hopeful: Flags, limit: Fits) -> Fits:
        """The better of each climb and the limit.

        The parameters are each group's log rate, then log alpha, then the logit of an always-zero: one, or one each.
        """
        studies = np.flatnonzero(hopeful & (self.events > 0).all(axis=1))
        if not len(studies):
            return limit
        loglik, log_ratio, variance, sandwich = (array.copy() for array in vars(limit).values())
        groups = np.tile(np.repeat(np.eye(2), len(self._tables.starts), axis=0), (2, 1))
        designs: dict[Part, Floats] = {COUNT: groups, ZERO: groups if by_group else np.ones((len(groups), 1))}
        likelihood = BatchedLikelihood(family, self._batch, designs)
        optima = likelihood.maximise(starts, studies, self._job)
        better = optima.values > loglik[studies] + TIE + 10 * self._batch.noise
        log_ratio[studies[better & ~optima.converged]] = np.nan
        better &= optima.converged
        found, points = studies[better], optima.points[better]
        loglik[found], (log_ratio[found], gradient) = optima.values[better], _log_ratio(likelihood, points)
        information = _RIDGE * np.eye(points.shape[1]) - optima.hessians[better]
        influence = np.linalg.solve(information, gradient[..., np.newaxis])[..., 0]
        variance[found] = (influence * gradient).sum(axis=1)
        if DISPERSION not in family.parts:
            sandwich[found] = self._sandwich(likelihood, points, found, influence)
        return Fits(loglik, log_ratio, variance, sandwich)

    def _sandwich(self, likelihood: BatchedLikelihood, points: Floats, studies: Integers, influence: Floats) -> Floats:
        """HC0 times n/(n-1) for a Poisson count part, whose score differs among positive counts by the count alone."""
        slopes, moves = (
            likelihood.per_row(points, studies, likelihood.designs).first,
            likelihood.linear(influence, likelihood.designs),
        )
        shifts = np.sum([slopes[part] * moves[part] for part in slopes], axis=0)
        people, events, n = self._batch.people[studies], self.events[studies], self.n[studies]
        within = self._squares[studies] + events**2 * (1 / n - 1 / people[:, 2:])
        total = (people * shifts**2).sum(axis=1) + (within * influence[:, :2] ** 2).sum(axis=1)
        return np.asarray(total / (1 - 1 / n.sum(axis=1)))


def _log_ratio(likelihood: BatchedLikelihood, points: Floats) -> tuple[Floats, Floats]:
    """Of the two groups' overall means, with its gradient. The first row is in one group, and the last in the other."""
    log_mean, offset = (
        likelihood.family.log_mean(likelihood.linear(points, likelihood.designs)),
        likelihood.batch.offset,
    )
    signs, gradient = np.r_[-1, np.zeros(len(offset) - 2), 1], np.zeros_like(points)
    for part, slopes in log_mean.first.items():
        gradient[:, likelihood.places[part]] = (slopes * signs) @ likelihood.designs[part]
    return (log_mean.value - offset) @ signs, gradient
