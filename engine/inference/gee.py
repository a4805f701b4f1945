"""Poisson GEE (Liang and Zeger 1986), solved by statsmodels.

statsmodels loops over its groups in Python, and its AR(1) takes a missed visit for no gap. So it is given all the rows
as one group, with a block-diagonal working correlation that treats every cluster at once. The sandwich is then summed
over the real clusters.
"""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, optimize
from statsmodels.genmod import families
from statsmodels.genmod.cov_struct import CovStruct
from statsmodels.genmod.generalized_estimating_equations import GEE

from engine.arrays import Floats, Integers, all_whole, totals_by
from engine.fitting.fit import Fit
from engine.fitting.fitter import FitError
from engine.inference.covariance import Covariance
from engine.inference.leave_one_out import LeaveOneOut, Vectors, cluster_deletions
from engine.jobs import Job

# A moment estimate can leave the range in which a correlation matrix exists; it is held to this share of that range.
MOST_CORRELATION = 0.98
# Where a few huge counts make full steps overshoot, the search is made again with shorter ones.
STRIDES = (1.0, 0.2)
MOST_STEPS = 60


class Independent(CovStruct):
    """Rows come cluster by cluster, in order of time, and each stands for `weights` of its cluster's rows."""

    def __init__(self, clusters: Integers, weights: Floats, times: Floats, job: Job) -> None:
        super().__init__()
        self.clusters, self.weights, self.times, self.job = clusters, weights, times, job
        self.firsts = np.flatnonzero(np.diff(clusters, prepend=-1))
        self.dep_params, self.stride = 0.0, 1.0

    def update(self, params: Floats) -> None:
        means = self.model.cached_means[0][0]
        residuals = (self.model.endog - means) / np.sqrt(means)
        scale = float(np.average(residuals**2, weights=self.weights))
        self.dep_params = self.estimate(residuals / np.sqrt(scale)) if scale > 1e-16 else 0.0

    def covariance_matrix_solve(self, expval: Floats, index: int, stdev: Floats, rhs: Sequence[Floats]) -> list[Floats]:
        """statsmodels gives the slopes and the residuals. Its step is in proportion to the latter."""
        self.job.check()
        slopes, residuals = rhs
        return [
            (self.solve(slopes.T / stdev) / stdev).T,
            self.stride * self.solve(residuals[np.newaxis] / stdev)[0] / stdev,
        ]

    def estimate(self, residuals: Floats) -> float:
        """The correlation, from residuals of variance 1."""
        return 0.0

    def solve(self, values: Floats) -> Floats:
        """The inverse of the correlation matrix times each row of `values`, shape (k, rows)."""
        return values * self.weights

    def whiten(self, values: Floats) -> Floats:
        """Rows whose products, summed over a cluster, are those of `values` with `solve(values)`."""
        return values * np.sqrt(self.weights)


class Exchangeable(Independent):
    def estimate(self, residuals: Floats) -> float:
        sizes, sums = totals_by(self.clusters, self.weights), totals_by(self.clusters, self.weights * residuals)
        if sizes.max() <= 1:
            return 0.0
        mean_product = (sums @ sums - self.weights @ residuals**2) / (sizes @ (sizes - 1))
        return float(np.clip(mean_product, -MOST_CORRELATION / (sizes.max() - 1), MOST_CORRELATION))

    def solve(self, values: Floats) -> Floats:
        rho, sizes = self.dep_params, totals_by(self.clusters, self.weights)
        shared = np.add.reduceat(values * self.weights, self.firsts, axis=1) * rho / (1 + (sizes - 1) * rho)
        return (values - shared[:, self.clusters]) * self.weights / (1 - rho)

    def whiten(self, values: Floats) -> Floats:
        rho, sizes = self.dep_params, totals_by(self.clusters, self.weights)
        means = np.add.reduceat(values * self.weights, self.firsts, axis=1) / sizes
        shared = means * (1 - np.sqrt((1 - rho) / (1 + (sizes - 1) * rho)))
        return (values - shared[:, self.clusters]) * np.sqrt(self.weights / (1 - rho))


class Autoregressive(Independent):
    """Rows that are d apart in time have correlation rho^d. Every weight is 1."""

    @property
    def gaps(self) -> Floats:
        """From each row to the next: infinite between clusters."""
        return np.where(np.diff(self.clusters) == 0, np.diff(self.times), np.inf)

    def estimate(self, residuals: Floats) -> float:
        """The products of neighbours add up to what rho expects of them."""
        within = np.isfinite(self.gaps)
        gaps, products = self.gaps[within], (residuals[:-1] * residuals[1:])[within]
        if products.sum() <= 0:
            # A negative correlation has powers only where time moves in whole steps.
            has_steps = all_whole(gaps) and (gaps == 1).any()
            return float(np.clip(products[gaps == 1].mean(), -MOST_CORRELATION, 0)) if has_steps else 0.0
        distinct, counts = np.unique(gaps, return_counts=True)

        def surplus(rho: float) -> float:
            return float(counts @ rho**distinct - products.sum())

        if surplus(MOST_CORRELATION) <= 0:
            return MOST_CORRELATION
        return float(optimize.brentq(surplus, 0, MOST_CORRELATION, xtol=1e-14))

    def solve(self, values: Floats) -> Floats:
        links = self.dep_params**self.gaps
        news = values.copy()
        news[:, 1:] = (values[:, 1:] - links * values[:, :-1]) / (1 - links**2)
        news[:, :-1] -= links * news[:, 1:]
        return news

    def whiten(self, values: Floats) -> Floats:
        links = self.dep_params**self.gaps
        return np.hstack([values[:, :1], (values[:, 1:] - links * values[:, :-1]) / np.sqrt(1 - links**2)])


STRUCTURES = {"independent": Independent, "exchangeable": Exchangeable, "ar1": Autoregressive}


@dataclass(frozen=True, eq=False)
class GeeFit:
    """`fit` is a Poisson fit moved to the GEE's estimates, so its likelihood means nothing.

    `order` sorts the sample's rows as `working` has them. `scores` has shape (parameters, clusters).
    """

    fit: Fit
    working: Independent
    order: Integers
    inverse: Floats
    scores: Floats

    @property
    def correlation(self) -> float:
        return float(self.working.dep_params)

    @property
    def sandwich(self) -> Covariance:
        shifts = self.inverse @ self.scores
        return Covariance(shifts @ shifts.T, method="sandwich")

    def corrected(self, job: Job) -> Covariance:
        """Mancl and DeRouen's (2001), with t on G - 1."""
        found = self.leave_one_out(job)
        return Covariance(found.matrix, found.df, "sandwich")

    def leave_one_out(self, job: Job) -> LeaveOneOut:
        sample, working, place = self.fit.sample, self.working, slice(None)
        deviations = np.sqrt(self.fit.means()[self.order])
        slopes = sample.count_design.basis[:, self.order] * deviations
        whitened = Vectors(place, working.whiten(slopes), np.ones(len(sample)), working.clusters)
        spread = np.sqrt(sample.outcome[self.order] * sample.whole / working.weights) / deviations
        noise = Vectors(place, working.solve(slopes), spread, working.clusters)
        clusters = self.scores.shape[1]
        deletions = cluster_deletions(whitened, self.inverse, self.scores, noise, job)
        return LeaveOneOut.of(self.inverse, [deletions], np.ones(clusters), clusters - 1)


def fit_gee(poisson: Fit, clusters: Integers, times: Floats, structure: str, job: Job) -> GeeFit:
    sample = poisson.sample
    order = np.lexsort((times, clusters))
    working = STRUCTURES[structure](clusters[order], sample.weights[order], times[order], job)
    # Directions in which the Poisson fit ran to infinity stay there.
    free = linalg.null_space(poisson.information.flat.T)
    start = poisson.parameters @ free
    held = poisson.parameters - free @ start
    basis, outcome = sample.count_design.basis[:, order], sample.outcome[order]
    design, offset = free.T @ basis, sample.offset[order] + held @ basis
    estimates = _solve(outcome, design, offset, working, start)

    means = np.exp(estimates @ design + offset)
    slopes = design * means
    weighted = working.solve(slopes / np.sqrt(means)) / np.sqrt(means)
    variances, directions = np.linalg.eigh(weighted @ slopes.T)
    root = free @ directions / np.sqrt(variances)
    scores = free @ np.add.reduceat(weighted * (outcome - means), working.firsts, axis=1)
    return GeeFit(replace(poisson, parameters=held + free @ estimates), working, order, root @ root.T, scores)


def _solve(outcome: Floats, design: Floats, offset: Floats, working: Independent, start: Floats) -> Floats:
    events = float(working.weights @ outcome)
    tolerance = 1e-8 * np.sqrt(events) + 1e-12 * events
    # Convergence is judged here; the warnings would only reach a terminal.
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        group = np.zeros(len(outcome), int)
        model = GEE(outcome, design.T, group, None, families.Poisson(), working, offset=offset, hasconst=False)
        for stride in STRIDES:
            working.stride, working.dep_params = stride, 0.0
            with suppress(np.linalg.LinAlgError, ValueError):
                result = model.fit(round(MOST_STEPS / stride), stride * tolerance, start, ddof_scale=0)
                if result is not None and result.converged:
                    return np.asarray(result.params)
    raise FitError("Its estimates did not settle. Try the independent working correlation, or fewer predictors.")
