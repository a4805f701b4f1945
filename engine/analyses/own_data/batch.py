"""The Poisson and NB tests on many made-up data sets at once.

One at a time, the work is mostly the interpreter's, which threads cannot share. Only regular fits are answered here:
where a category has no events, or a row is fitted exactly, the answer is NaN and is left to the general engine.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.analyses.own_data.study import OwnStudy
from engine.analyses.simulation.tables import tabulate
from engine.arrays import Flags, Floats, Integers
from engine.families.base import COUNT, Family
from engine.families.negative_binomial import NegativeBinomial
from engine.families.poisson import Poisson
from engine.fitting.batched import BatchedLikelihood, GammaTerms, PooledRows, weighted_products
from engine.fitting.fitter import TIE
from engine.inference.covariance import Covariance
from engine.inference.leave_one_out import poisson_leave_one_out
from engine.jobs import Job
from engine.modelling.answer_method import ROBUST_POISSON, default_method

BATCHED_METHODS = ("headline", "poisson", "poisson_robust", "nb")
BATCH_CELLS = 400_000
# The least information in any direction of a fit that is safely away from infinity, and the most leverage.
LEAST_INFORMATION, MOST_LEVERAGE = 1e-3, 0.99


def batch_size(study: OwnStudy) -> int:
    """How many data sets to fit at once; 0 if they must go one at a time."""
    sample = study.sample
    if sample.clusters is not None or sample.count_design.aliases or default_method(study.regression) != ROBUST_POISSON:
        return 0
    return BATCH_CELLS // (len(sample) * (sample.count_design.size + len(study.group.levels)))


@dataclass(frozen=True, eq=False)
class _Fits:
    """By data set. `covariance` is that of the count part's parameters."""

    parameters: Floats
    loglik: Floats
    covariance: Floats
    regular: Flags


class BatchedTests:
    """`outcomes` and `labels` have shape (data sets, rows), in the study's order. Use it with NumPy's warnings off."""

    def __init__(self, study: OwnStudy, outcomes: Floats, labels: Integers, job: Job) -> None:
        sample, group = study.sample, study.group
        settings = ({group.name: level} for level in range(len(group.levels)))
        # Shape (groups, rows, parameters): the design with everyone in each group in turn.
        self._by_group = np.array([sample.count_design.basis_at(slice(None), setting).T for setting in settings])
        self._design = self._by_group[labels, np.arange(len(sample))]
        self._outcomes, self._offset, self._job = outcomes, sample.offset, job
        tables, noise = (
            tabulate(outcomes, outcomes[:, :0]),
            1e-15 * (outcomes * np.log1p(outcomes) + 10).sum(axis=1).max(),
        )
        self._batch = PooledRows(
            outcomes, np.ones_like(outcomes), sample.offset, GammaTerms(tables.values, tables.pooled), noise
        )

    def p(self, key: str) -> Floats:
        """Tests that the groups' overall means are equal."""
        fits, (rows, size) = self._nb if key == "nb" else self._poisson, self._design.shape[1:]
        covariance, regular = Covariance(fits.covariance), fits.regular
        if key in ("headline", "poisson_robust"):
            influence, residuals = self._design @ fits.covariance, self._outcomes - self._means
            leverage = self._means * np.einsum("snp,snp->sn", influence, self._design)
            regular = regular & (leverage.max(axis=1) < MOST_LEVERAGE)
            covariance = Covariance(weighted_products(influence, influence, residuals**2 / (1 - 1 / rows)))
        if key == "headline":
            basis, outcomes = self._design.swapaxes(1, 2), self._outcomes
            covariance = poisson_leave_one_out(
                basis, fits.covariance, outcomes, self._means, np.ones(rows), rows - size
            )
        means = np.exp(fits.parameters @ self._by_group.swapaxes(1, 2) + self._offset)
        totals = means.sum(axis=2)
        gradients = means @ self._by_group / totals[..., np.newaxis]
        log_ratios, gradients = np.log(totals[1:] / totals[0]).T, (gradients[1:] - gradients[0]).swapaxes(0, 1)
        return np.where(regular, covariance.wald_test(log_ratios, gradients)[1], np.nan)

    @cached_property
    def _means(self) -> Floats:
        return np.exp(np.einsum("snp,sp->sn", self._design, self._poisson.parameters) + self._offset)

    @cached_property
    def _poisson(self) -> _Fits:
        starts = np.zeros_like(self._design[:, 0])
        starts[:, 0] = np.log(np.maximum(self._outcomes.sum(axis=1), 1e-3) / np.exp(self._offset).sum())
        return self._fitted(Poisson(), starts)

    @cached_property
    def _nb(self) -> _Fits:
        poisson = self._poisson
        excess = ((self._outcomes - self._means) ** 2 - self._means).sum(axis=1) / (self._means**2).sum(axis=1)
        fits = self._fitted(NegativeBinomial(), np.column_stack([poisson.parameters, np.log(np.clip(excess, 0.05, 5))]))
        at_limit = fits.loglik <= poisson.loglik + TIE + 10 * self._batch.noise
        fits.parameters[at_limit] = poisson.parameters[at_limit]
        fits.covariance[at_limit] = poisson.covariance[at_limit]
        fits.regular[:] = (fits.regular | at_limit) & poisson.regular
        return fits

    def _fitted(self, family: Family, starts: Floats) -> _Fits:
        likelihood, size = BatchedLikelihood(family, self._batch, {COUNT: self._design}), self._design.shape[2]
        optima = likelihood.maximise(starts, np.arange(len(starts)), self._job)
        regular = optima.converged & (np.linalg.eigvalsh(-optima.hessians)[:, 0] > LEAST_INFORMATION)
        covariance = np.zeros_like(optima.hessians)
        covariance[regular] = np.linalg.inv(-optima.hessians[regular])
        return _Fits(optima.points[:, :size], optima.values, covariance[:, :size, :size], regular)
