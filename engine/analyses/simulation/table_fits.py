"""Poisson, NB, ZIP and ZINB fitted to every study of a batch at once.

Apart from its gamma term, the log-probability of a positive count is linear in the count. So a group enters through
its zeros, its other people and their total, and a pass costs the same whatever its size. Log-likelihoods leave out
the factorials, which all four share.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from engine.analyses.simulation.tables import Tables
from engine.arrays import Flags, Floats, Integers
from engine.families.base import COUNT, DISPERSION, ZERO, Counts, Derivatives, Linear, Part
from engine.families.links import LINKS
from engine.fitting.fitter import TIE
from engine.fitting.newton import maximise
from engine.jobs import Job
from engine.modelling.menu import MODELS

# A zero in each group, and then a one in each.
_ROWS = Counts(np.array([0.0, 0.0, 1.0, 1.0]))
_GROUP_OF_ROW = np.array([0, 1, 0, 1])
# Keeps the information invertible where one group's share of always-zeros has run to 0.
_RIDGE = 1e-9


@dataclass(frozen=True, eq=False)
class Fits:
    """By study: the log ratio of overall means and its variance, both NaN where there is no estimate."""

    loglik: Floats
    log_ratio: Floats
    variance: Floats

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


class _Likelihood:
    """The parameters are each group's log mean, then log alpha, then the logit of an always-zero: one, or one each."""

    def __init__(self, tables: Tables, model: str, by_group: bool) -> None:
        self.tables, self.family = tables, MODELS[model].family(LINKS["logit"])
        shared = np.zeros(4, int)
        columns = {COUNT: _GROUP_OF_ROW, DISPERSION: shared, ZERO: _GROUP_OF_ROW if by_group else shared}
        self.places: dict[Part, Integers] = {}
        self.size = 0
        for part in self.family.parts:
            self.places[part] = self.size + columns[part]
            self.size += int(columns[part].max()) + 1
        self.designs = {part: np.eye(self.size)[place] for part, place in self.places.items()}
        others = tables.groups.n - tables.zeros
        self.people = np.concatenate([tables.zeros, others], axis=1)
        self.surplus = np.concatenate([np.zeros_like(others), tables.events / others - 1], axis=1)

    def linear(self, points: Floats) -> Linear:
        return {part: points[:, place[:1] if part is DISPERSION else place] for part, place in self.places.items()}

    def per_row(self, points: Floats, studies: Integers) -> Derivatives:
        """For a zero, and for the mean positive count without its gamma term, in each group."""
        linear, surplus = self.linear(points), self.surplus[studies]
        value, first, second = self.family.derivatives(_ROWS, linear)
        value += surplus * linear[COUNT]
        first[COUNT] += surplus
        if DISPERSION in linear:
            log_excess = linear[COUNT] + linear[DISPERSION]
            share = special.expit(log_excess)
            value -= surplus * np.logaddexp(0, log_excess)
            for part in (COUNT, DISPERSION):
                first[part] -= surplus * share
            for pair in ((COUNT, COUNT), (COUNT, DISPERSION), (DISPERSION, DISPERSION)):
                second[pair] -= surplus * share * special.expit(-log_excess)
        return Derivatives(value, first, second)

    def evaluate(self, points: Floats, studies: Integers) -> tuple[Floats, Floats, Floats]:
        per_row, people = self.per_row(points, studies), self.people[studies]
        value = (per_row.value * people).sum(axis=1)
        gradient, hessian = np.zeros(points.shape), np.zeros((*points.shape, self.size))
        for part, slopes in per_row.first.items():
            gradient += (slopes * people) @ self.designs[part]
        for (a, b), curves in per_row.second.items():
            pattern = self.designs[a][:, :, np.newaxis] * self.designs[b][:, np.newaxis]
            pattern = pattern if a is b else pattern + pattern.swapaxes(1, 2)
            hessian += ((curves * people) @ pattern.reshape(4, -1)).reshape(hessian.shape)
        if DISPERSION in self.places:
            place = self.places[DISPERSION][0]
            term, slope, curve = self.tables.gamma_terms(studies, np.exp(points[:, place, np.newaxis]))
            value += term
            gradient[:, place] += slope
            hessian[:, place, place] += curve
        return value, gradient, hessian

    def contrast(self, points: Floats) -> tuple[Floats, Floats]:
        """The log ratio of overall means, and its gradient."""
        log_mean, signs = self.family.log_mean(self.linear(points)), np.array([-1.0, 1.0, 0.0, 0.0])
        gradients = [(slopes * signs) @ self.designs[part] for part, slopes in log_mean.first.items()]
        return log_mean.value @ signs, np.sum(gradients, axis=0)

    def sandwich(self, points: Floats, studies: Integers, influence: Floats) -> Floats:
        """HC0 times n/(n-1) for a Poisson count part, whose score differs among positive counts by the count alone."""
        slopes = self.per_row(points, studies).first
        shifts = np.sum([slopes[part] * (influence @ design.T) for part, design in self.designs.items()], axis=0)
        tables, people = self.tables, self.people[studies]
        events, n = tables.events[studies], tables.groups.n[studies]
        within = tables.squares[studies] + events**2 * (1 / n - 1 / people[:, 2:])
        total = (people * shifts**2).sum(axis=1) + (within * influence[:, :2] ** 2).sum(axis=1)
        return np.asarray(total / (1 - 1 / n.sum(axis=1)))


class TableFitter:
    """A fit that does not beat its nested model is that model. Use it where NumPy's warnings are off."""

    def __init__(self, tables: Tables, job: Job) -> None:
        self._tables, self._job = tables, job
        self._n, self._mean = tables.groups.n, tables.groups.mean
        self._estimable = (tables.events > 0).all(axis=1)
        self._noise = 1e-15 * float((tables.events * np.log1p(self._mean) * 4 + 10 * self._n).sum(axis=1).max())
        self._inflated: dict[tuple[str, bool], tuple[Fits, Floats]] = {}

    @cached_property
    def poisson(self) -> Fits:
        events = self._tables.events
        log_ratio = np.where(self._estimable, np.log(self._mean[:, 1] / self._mean[:, 0]), np.nan)
        return Fits((special.xlogy(events, self._mean) - events).sum(axis=1), log_ratio, (1 / events).sum(axis=1))

    @cached_property
    def poisson_robust(self) -> Fits:
        variance = (self._tables.squares / self._tables.events**2).sum(axis=1) / (1 - 1 / self._n.sum(axis=1))
        return Fits(self.poisson.loglik, self.poisson.log_ratio, variance)

    @cached_property
    def nb(self) -> Fits:
        starts = np.column_stack([np.log(self._mean), np.log(np.clip(self._moment_alpha, 1e-4, 20))])
        # Alpha may suit one group although the two together slope away from it at 0.
        spread = (self._tables.squares > self._tables.events).any(axis=1)
        hopeful = (self._moment_alpha > 0) | (spread & (self._mean.max(axis=1) > 1.5 * self._mean.min(axis=1)))
        starts[self._moment_alpha <= 0, 2] = 0
        return self._climb(_Likelihood(self._tables, "nb", False), starts, hopeful, self.poisson)[0]

    @cached_property
    def _moment_alpha(self) -> Floats:
        surplus = (self._tables.squares - self._tables.events).sum(axis=1)
        return np.asarray(surplus / (self._n * self._mean**2).sum(axis=1))

    @property
    def zip_sandwich(self) -> Fits:
        fits, variance = self._fit_inflated("zip", False)
        return Fits(fits.loglik, fits.log_ratio, np.where(np.isnan(variance), self.poisson_robust.variance, variance))

    def inflated(self, model: str, by_group: bool) -> Fits:
        return self._fit_inflated(model, by_group)[0]

    def _fit_inflated(self, model: str, by_group: bool) -> tuple[Fits, Floats]:
        if (model, by_group) not in self._inflated:
            search = self._zip if model == "zip" else self._zinb
            self._inflated[model, by_group] = search(_Likelihood(self._tables, model, by_group), by_group)
        return self._inflated[model, by_group]

    def _zip(self, likelihood: _Likelihood, by_group: bool) -> tuple[Fits, Floats]:
        expected = np.exp(-self._mean)
        excess = (self._tables.zeros / self._n - expected) / (1 - expected)
        share = np.clip(excess if by_group else excess.mean(axis=1, keepdims=True), 0.01, 0.98)
        starts = np.column_stack([np.log(self._mean / (1 - share)), special.logit(share)])
        return self._climb(likelihood, starts, (excess > 0).any(axis=1), self.poisson)

    def _zinb(self, likelihood: _Likelihood, by_group: bool) -> tuple[Fits, Floats]:
        zip_fits, zeros = self.inflated("zip", by_group), self._tables.zeros / self._n
        limit = zip_fits.where(zip_fits.loglik > self.nb.loglik + TIE, self.nb)
        share = np.maximum(0.7 * (zeros if by_group else zeros.min(axis=1, keepdims=True)), 0.01)
        alpha = np.clip((1 + self._moment_alpha) * (1 - share.mean(axis=1)) - 1, 0.05, 5)
        starts = np.column_stack([np.log(self._mean / (1 - share)), np.log(alpha), special.logit(share)])
        return self._climb(likelihood, starts, zeros.sum(axis=1) > 0, limit)

    def _climb(self, likelihood: _Likelihood, starts: Floats, hopeful: Flags, limit: Fits) -> tuple[Fits, Floats]:
        """The better of each climb and the limit. For ZIP also the sandwich variance, which is NaN at the limit."""
        studies = np.flatnonzero(hopeful & self._estimable)
        loglik, log_ratio, variance = (array.copy() for array in vars(limit).values())
        robust = np.full(len(loglik), np.nan)
        if not len(studies):
            return limit, robust

        def objective(points: Floats, active: Integers) -> tuple[Floats, Floats, Floats]:
            self._job.check()
            return likelihood.evaluate(points, studies[active])

        optima = maximise(objective, starts[studies], self._noise)
        better = optima.values > loglik[studies] + TIE + 10 * self._noise
        log_ratio[studies[better & ~optima.converged]] = np.nan
        better &= optima.converged
        found, points = studies[better], optima.points[better]
        estimate, gradient = likelihood.contrast(points)
        information = _RIDGE * np.eye(likelihood.size) - optima.hessians[better]
        influence = np.linalg.solve(information, gradient[..., np.newaxis])[..., 0]
        loglik[found], log_ratio[found] = optima.values[better], estimate
        variance[found] = (influence * gradient).sum(axis=1)
        if DISPERSION not in likelihood.places:
            robust[found] = likelihood.sandwich(points, found, influence)
        return Fits(loglik, log_ratio, variance), robust
