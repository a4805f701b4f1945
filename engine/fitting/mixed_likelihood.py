"""The likelihood with a normal random intercept for each subject, by adaptive Gauss-Hermite quadrature.

Given the standardised intercept z, a subject's rows have score S and Hessian H. Its own score is then E[S] and its
Hessian E[H] + Var[S], over the posterior of z (Louis 1982), so the nodes that give the value give both.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats, Integers, totals_by
from engine.families.base import COUNT, SUBJECT, Derivatives, Family, Linear, Part
from engine.families.mixed import given_subject
from engine.fitting.laplace import LaplaceLikelihood
from engine.fitting.likelihood import Likelihood
from engine.fitting.newton import Objective, Optima, StopRule, maximise
from engine.fitting.sample import Sample
from engine.fitting.subjects import MODE_CELLS, Batch, batches, hermite_rule
from engine.jobs import Job

# Every subject starts with the first number of nodes. A skewed or two-peaked posterior has them doubled until its
# integral stops changing.
FEWEST_NODES, MOST_NODES = 15, 2047
# With so many rows that have events, a posterior is all but normal, and starts with fewer.
MANY_ROWS, NODES_IF_NORMAL = 50, 7
# The error allowed in the log-likelihood, and the least that is asked of one subject among very many.
TOTAL_ERROR, SUBJECT_ERROR = 3e-6, 3e-9
# The fewest nodes lead a climb until its Newton decrement is this small.
ROUGH = 1e-2
SAME_POINT = 0.1
# Nodes that serve one point serve any this near it, in root mean square of the linear predictors.
SAME_NODES = 0.01


@dataclass(frozen=True, eq=False)
class _Posterior:
    """`z` and `shares` have shape (nodes, subjects); `per_row` is given each z."""

    z: Floats
    shares: Floats
    logliks: Floats
    per_row: Derivatives


class BySubject(NamedTuple):
    """The posterior mean and SD of each intercept, on the scale of the count predictor, and each subject's score."""

    means: Floats
    deviations: Floats
    scores: Floats


class MixedLikelihood(Likelihood):
    cost = 40

    def __init__(self, family: Family, sample: Sample, subjects: Integers) -> None:
        super().__init__(family, sample)
        self._given, self._subjects = given_subject(family), subjects
        rounding = 1e-15 * totals_by(subjects, sample.weights * (sample.outcome * np.log1p(sample.outcome) + 10))
        self._allowed = max(TOTAL_ERROR / len(rounding), SUBJECT_ERROR) + 10 * rounding
        with_events = totals_by(subjects, sample.weights * (sample.outcome > 0))
        self._fewest = np.where(with_events < MANY_ROWS, FEWEST_NODES, NODES_IF_NORMAL)
        # Both are by the bytes of a point at which a climb ended.
        self._sizes: dict[bytes, Integers] = {}
        self._by_subject: dict[bytes, BySubject] = {}

    @property
    def noise(self) -> float:
        return float(self._allowed.sum())

    def evaluate(self, points: Floats, job: Job) -> tuple[Floats, Floats, Floats]:
        """With the fewest nodes, which is enough to compare starts."""
        with np.errstate(all="ignore"):
            return self._objective(self._fewest, job)(points, np.arange(len(points)))

    def maximise(self, starts: Floats, job: Job, stop: StopRule) -> Optima:
        def near(points: Floats, values: Floats, decrements: Floats) -> Flags:
            return (decrements < ROUGH) | stop(points, values, decrements)

        rough = maximise(self._objective(self._fewest, job), starts, ROUGH + self.noise, near)
        # Starts that met each other, or a peak that is known already, need no finer nodes.
        known = stop(rough.points, np.full(len(starts), -np.inf), np.ones(len(starts)))
        met = np.tril(np.linalg.norm(rough.points - rough.points[:, np.newaxis], axis=-1) < SAME_POINT, -1)
        values, converged = np.full(len(starts), -np.inf), np.zeros(len(starts), bool)
        for index in np.flatnonzero(~known & ~met.any(axis=1)):
            end = self._finish(rough.points[index], job, stop)
            rough.points[index], rough.hessians[index] = end.points[0], end.hessians[0]
            values[index], converged[index] = end.values[0], end.converged[0]
            rough.passes[index] += end.passes[0]
        return replace(rough, values=values, converged=converged)

    def _finish(self, point: Floats, job: Job, stop: StopRule) -> Optima:
        """Climb with enough nodes for the starting point, and again if the optimum turns out to need more."""
        sizes = self.nodes_needed(point, job)
        while True:
            optimum = maximise(self._objective(sizes, job), point[np.newaxis], self.noise, stop)
            if stop(optimum.points, optimum.values, np.zeros(1))[0] and not optimum.converged[0]:
                return optimum
            start, point, before = point, optimum.points[0], sizes
            if np.linalg.norm(point - start) > SAME_NODES:
                sizes = self.nodes_needed(point, job, before)
            if (sizes == before).all():
                self._sizes[point.tobytes()] = sizes
                return replace(optimum, converged=optimum.converged & (sizes.max() < MOST_NODES))

    def nodes_needed(self, point: Floats, job: Job, at_least: Integers | None = None) -> Integers:
        """For each subject, a number of nodes whose integral agrees with that of twice as many."""
        located = self._locate(point, job)

        def integrals(sizes: Integers) -> Floats:
            found = np.zeros(len(sizes))
            for batch, posterior in self._posteriors(point, located, sizes, job):
                found[batch.subjects] = posterior.logliks
            return found

        sizes = (self._fewest if at_least is None else at_least).copy()
        logliks, doubtful = integrals(sizes), sizes < MOST_NODES
        while doubtful.any():
            finer = integrals(np.where(doubtful, 2 * sizes + 1, 0))
            doubtful &= np.abs(finer - logliks) > self._allowed
            sizes[doubtful], logliks = 2 * sizes[doubtful] + 1, finer
            doubtful &= sizes < MOST_NODES
        return sizes

    def by_subject(self, point: Floats, job: Job) -> BySubject:
        if (key := point.tobytes()) in self._by_subject:
            return self._by_subject[key]
        sizes = self._sizes[key] if key in self._sizes else self.nodes_needed(point, job)
        sigma = point[self.places[SUBJECT].start]
        (means, deviations), scores = np.zeros((2, len(sizes))), np.zeros((len(sizes), self.size))
        for batch, posterior in self._posteriors(point, self._locate(point, job), sizes, job):
            mean = (posterior.shares * posterior.z).sum(axis=0)
            means[batch.subjects] = sigma * mean
            deviations[batch.subjects] = np.sqrt((posterior.shares * (sigma * (posterior.z - mean)) ** 2).sum(axis=0))
            scores[batch.subjects] = self._derivatives(batch, self.bases(batch.rows), posterior, sigma)[0]
        return self._by_subject.setdefault(key, BySubject(means, deviations, scores))

    def cluster_scores(self, parameters: Floats, clusters: Integers) -> Floats:
        cluster_of = np.zeros(len(self._fewest), int)
        cluster_of[self._subjects] = clusters
        return np.array([totals_by(cluster_of, row) for row in self.by_subject(parameters, Job()).scores.T])

    def _objective(self, sizes: Integers, job: Job) -> Objective:
        rules = list(batches(self.sample, self._subjects, sizes))
        return lambda points, _: self._evaluate(points, rules, job)

    @cached_property
    def _mode_batches(self) -> list[Batch]:
        return list(batches(self.sample, self._subjects, np.full(len(self._fewest), MODE_CELLS)))

    def _locate(self, points: Floats, job: Job) -> Floats:
        """The centres and scales of the nodes, shape (..., 2, subjects).

        Finding modes takes many small steps, so the points share them, as do more subjects than share a rule.
        """
        located = np.empty((*points.shape[:-1], 2, len(self._fewest)))
        for batch in self._mode_batches:
            job.check()
            with np.errstate(all="ignore"):
                found = batch.locate(self._given, self.linear(points, batch.rows))
            located[..., batch.subjects] = np.stack(found, axis=-2)
        return located

    def _posteriors(
        self, point: Floats, located: Floats, sizes: Integers, job: Job
    ) -> Iterator[tuple[Batch, _Posterior]]:
        for batch in batches(self.sample, self._subjects, sizes):
            job.check()
            yield batch, self._posterior(batch, self.linear(point, batch.rows), located)

    def _posterior(self, batch: Batch, linear: Linear, located: Floats) -> _Posterior:
        nodes, log_weights = hermite_rule(batch.size)
        # Far nodes may overflow, and then have no share.
        with np.errstate(all="ignore"):
            centre, scale = located[:, batch.subjects]
            z = centre + scale * nodes
            per_row = batch.derivatives(self._given, linear, z)
            terms = batch.totals(per_row.value) - z * z / 2 + log_weights
            top = terms.max(axis=0)
            shares = np.exp(terms - top)
            total = shares.sum(axis=0)
            return _Posterior(z, shares / total, top + np.log(total * scale), per_row)

    def _evaluate(self, points: Floats, rules: list[Batch], job: Job) -> tuple[Floats, Floats, Floats]:
        values, gradients = np.zeros(len(points)), np.zeros(points.shape)
        hessians = np.zeros((*points.shape, self.size))
        places = self._locate(points, job)
        for batch in rules:
            bases = self.bases(batch.rows)
            for index, (point, located) in enumerate(zip(points, places, strict=True)):
                job.check()
                posterior = self._posterior(batch, self.linear(point, batch.rows, bases), located)
                values[index] += posterior.logliks.sum()
                scores, hessian = self._derivatives(batch, bases, posterior, point[self.places[SUBJECT].start])
                gradients[index] += scores.sum(axis=0)
                hessians[index] += hessian
        return values, gradients, hessians

    def _derivatives(
        self, batch: Batch, bases: dict[Part, Floats], posterior: _Posterior, sigma: float
    ) -> tuple[Floats, Floats]:
        """Each subject's score, and the sum of their Hessians.

        With large counts E[H] and Var[S] are huge and nearly cancel. Letting z drift with the parameters, as its mode
        does, leaves the integral alone and makes both small.
        """
        # The first column of the count design is all ones, so it stands for a subject's intercept.
        intercept, z, shares = self.places[COUNT].start, posterior.z.T, posterior.shares.T
        scores = self._scores(batch, bases, posterior)
        hessian, with_intercept = self._expected_curves(batch, bases, posterior)
        with_z = sigma * with_intercept
        with_z[:, self.places[SUBJECT].start] += (shares * scores[..., intercept]).sum(axis=1)
        in_z = sigma * with_z[:, intercept, np.newaxis] - 1
        drift = with_z / np.maximum(-in_z, 1)
        moved = drift.T @ (with_z + in_z * drift / 2)
        scores += (sigma * scores[..., intercept] - z)[..., np.newaxis] * drift[:, np.newaxis]

        means = shares[:, np.newaxis] @ scores
        scores -= means
        scores *= np.sqrt(shares)[..., np.newaxis]
        flat = scores.reshape(-1, self.size)
        return means[:, 0], hessian + moved + moved.T + flat.T @ flat

    def _scores(self, batch: Batch, bases: dict[Part, Floats], posterior: _Posterior) -> Floats:
        """S, shape (subjects, nodes, parameters). Sigma acts as a count coefficient whose predictor is z."""
        scores = np.empty((*posterior.z.T.shape, self.size))
        for part, slopes in posterior.per_row.first.items():
            weighted = np.ascontiguousarray((batch.by_row(bases[part]) * batch.weights).T)
            by_subject = np.ascontiguousarray(batch.by_row(slopes).transpose(2, 0, 1))
            scores[..., self.places[part]] = by_subject @ weighted
        scores[..., self.places[SUBJECT].start] = scores[..., self.places[COUNT].start] * posterior.z.T
        return scores

    def _expected_curves(self, batch: Batch, bases: dict[Part, Floats], posterior: _Posterior) -> tuple[Floats, Floats]:
        """E[H] summed over the subjects, and each subject's row of it for the count intercept."""
        hessian, with_intercept = np.zeros((self.size, self.size)), np.zeros((len(batch.subjects), self.size))

        def add(a: Part, b: Part, curves: Floats, shares: Floats) -> None:
            expected = np.einsum("kns,ks->ns", batch.by_row(curves), shares) * batch.weights
            weighted = bases[b] * expected.ravel()
            products = bases[a] @ weighted.T
            hessian[self.places[a], self.places[b]] = products
            hessian[self.places[b], self.places[a]] = products.T
            if a is COUNT:
                with_intercept[:, self.places[b]] = batch.by_row(weighted).sum(axis=1).T

        tilted = posterior.shares * posterior.z
        for (a, b), curves in posterior.per_row.second.items():
            add(a, b, curves, posterior.shares)
            if a is COUNT:
                add(b, SUBJECT, curves, tilted)
        add(SUBJECT, SUBJECT, posterior.per_row.second[COUNT, COUNT], tilted * posterior.z)
        return hessian, with_intercept


def likelihood_of(family: Family, sample: Sample) -> Likelihood:
    if SUBJECT not in family.parts or sample.random is None:
        return Likelihood(family, sample)
    if sample.random.size == 1:
        return MixedLikelihood(family, sample, sample.random.subject.levels)
    return LaplaceLikelihood(family, sample, sample.random)
