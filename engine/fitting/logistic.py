"""Logistic regression on many weightings of one design at once, by maximum likelihood or with Firth's penalty.

A weighting is a fold of a cross-validation, or one sample of a Monte Carlo study.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.special import expit, log_expit, logit

from engine.arrays import Flags, Floats, Integers
from engine.families.bernoulli import Bernoulli
from engine.fitting.design import BLOCK_ROWS, blocks
from engine.fitting.fit import Fit
from engine.fitting.fitter import FitError, Fitter
from engine.fitting.information import FLAT_BELOW, Information, information_at
from engine.fitting.likelihood import Likelihood
from engine.fitting.newton import Optima, maximise
from engine.fitting.sample import Sample
from engine.fitting.stratified import Strata
from engine.jobs import Job

# Weightings times parameters times rows in one NumPy call.
_CELLS = 500_000
# Information for each person, just above rounding error. It stands in where a weighting lacks some category.
_LEAST_INFORMATION = 1e-13
_MOST_FOR_EXACT_HESSIAN = 50
# A climb leaves a separated row with far less information than this.
_IN_DOUBT = 1e-6
# Of the smallest root of the information to the largest. Below it, rounding spoils the standard errors.
_LEAST_ROOT = 2e-7
# A direction in which the usual people differ less than this belongs to the outliers alone.
_LEAST_SCALE = 1e-11
# One person's leverage in the design, above which Firth's likelihood may have a second peak.
_OUTLYING = 0.25


@dataclass(frozen=True, eq=False)
class Tallies:
    """`basis` is an orthonormal design, shape (parameters, rows). `events` and `totals` are (weightings, rows)."""

    basis: Floats
    events: Floats
    totals: Floats

    @cached_property
    def people(self) -> float:
        return float(self.totals.sum(axis=1).max())

    @property
    def _noise(self) -> float:
        return 1e-14 * self.people + 1e-11

    def only(self, weightings: Flags) -> "Tallies":
        return Tallies(self.basis, self.events[weightings], self.totals[weightings])

    def maximise(self, job: Job, start: Floats | None = None, firth: bool = False) -> Optima:
        """From `start`, or else from each weighting's overall risk."""
        starts = np.zeros((len(self.totals), len(self.basis)))
        if start is None:
            starts[:, 0] = logit((self.events.sum(axis=1) + 0.5) / (self.totals.sum(axis=1) + 1))
        else:
            starts[:] = start
        optima = maximise(partial(self.penalised if firth else self.likelihood, job=job), starts, self._noise)
        if firth and not optima.converged.all() and len(self.basis) <= _MOST_FOR_EXACT_HESSIAN:
            return maximise(partial(self.penalised, job=job, exact=True), optima.points, self._noise)
        return optima

    def separated(self, optima: Optima) -> Flags:
        """Which climbs by maximum likelihood ran off towards infinity, by the rule of `information_at`."""
        information, directions = np.linalg.eigh(-optima.hessians)
        furthest = np.zeros(information.shape)
        for block in self._blocks(len(information)):
            furthest = np.maximum(furthest, np.abs(directions.swapaxes(1, 2) @ self.basis[:, block]).max(axis=2))
        flat = np.asarray((information < FLAT_BELOW * furthest**2).any(axis=1))
        for each in np.flatnonzero(flat & optima.converged):
            flat[each] = _covariance_if_finite(self.basis, optima.points[each], self.totals[each]) is None
        return flat | ~optima.converged

    def with_corrected_intercepts(self, points: Floats, job: Job) -> Floats:
        """Each weighting's point, moved so that it predicts as many events as there were (Puhr et al. 2017).

        Firth's penalty adds half an event for each coefficient, which with many sites can double every risk.
        """
        log_odds = points @ self.basis

        def objective(shifts: Floats, which: Integers) -> tuple[Floats, Floats, Floats]:
            job.check()
            events, totals, shifted = self.events[which], self.totals[which], log_odds[which] + shifts
            risks = expit(shifted)
            value = (events * log_expit(shifted) + (totals - events) * log_expit(-shifted)).sum(axis=1)
            slope, curve = (events - totals * risks).sum(axis=1), (totals * risks * (1 - risks)).sum(axis=1)
            return value, slope[:, np.newaxis], -curve[:, np.newaxis, np.newaxis]

        corrected = points.copy()
        corrected[:, :1] += maximise(objective, np.zeros((len(points), 1)), self._noise).points
        return corrected

    def likelihood(self, points: Floats, which: Integers, job: Job) -> tuple[Floats, Floats, Floats]:
        value, gradient = np.zeros(len(points)), np.zeros(points.shape)
        hessian = np.zeros((*points.shape, len(self.basis)))
        for block in self._blocks(len(points)):
            job.check()
            basis, events, totals = self.basis[:, block], self.events[which, block], self.totals[which, block]
            log_odds = points @ basis
            # Written in the smaller of the odds for and against, so that nothing cancels near a risk of 1.
            odds, likely = np.exp(-np.abs(log_odds)), log_odds > 0
            rare_risk, rare_events = odds / (1 + odds), np.where(likely, totals - events, events)
            value -= (rare_events * np.abs(log_odds) + totals * np.log1p(odds)).sum(axis=1)
            gradient += (np.where(likely, -1, 1) * (rare_events - totals * rare_risk)) @ basis.T
            hessian -= (basis * (totals * rare_risk * (1 - rare_risk))[:, np.newaxis]) @ basis.T
        return value, gradient, hessian

    def penalised(
        self, points: Floats, which: Integers, job: Job, exact: bool = False
    ) -> tuple[Floats, Floats, Floats]:
        """The log-likelihood plus half the log-determinant of the information (Firth 1993).

        The gradient is that of the data with half of each row's leverage added to its events and to its non-events.
        So is the Hessian, unless it is `exact`, which costs a further factor of the parameters. Only climbs under
        complete separation need that.
        """
        value, gradient, hessian = self.likelihood(points, which, job)
        information, directions = np.linalg.eigh(-hessian)
        least = _LEAST_INFORMATION * self.people
        information = np.maximum(information, least)
        hessian -= least * np.eye(len(self.basis))
        whitening = (directions / np.sqrt(information)[:, np.newaxis]).swapaxes(1, 2)
        size = len(self.basis)
        # The whitened information's derivative in each parameter.
        changes = np.zeros((len(points), size, size * size if exact else 0))
        for block in self._blocks(len(points) * (size if exact else 1)):
            job.check()
            basis = self.basis[:, block]
            risk = expit(points @ basis)
            variance, whitened = risk * (1 - risk), whitening @ basis
            weights = self.totals[which, block] * variance
            leverage = weights * (whitened**2).sum(axis=1)
            gradient += (leverage * (0.5 - risk)) @ basis.T
            hessian += (basis * (leverage * (0.5 - 3 * variance if exact else -variance))[:, np.newaxis]) @ basis.T
            if exact:
                squares = (whitened[:, :, np.newaxis] * whitened[:, np.newaxis]).reshape(len(points), size * size, -1)
                changes += (basis * (weights * (1 - 2 * risk))[:, np.newaxis]) @ squares.swapaxes(1, 2)
        hessian -= changes @ changes.swapaxes(1, 2) / 2
        return value + np.log(information).sum(axis=1) / 2, gradient, hessian

    def _blocks(self, weightings: int) -> Iterator[slice]:
        size, rows = self.basis.shape
        return blocks(rows, int(np.clip(_CELLS // (weightings * size), 128, BLOCK_ROWS)))


def _covariance_if_finite(basis: Floats, point: Floats, people: Floats) -> Floats | None:
    """At an optimum that looks flat. It is finite if the rows whose outcome is in doubt fix every coefficient.

    A top looks flat when one value is a million times the rest, since a tiny step then moves that row a long way.
    """
    log_odds = point @ basis
    information = people * expit(log_odds) * expit(-log_odds)
    doubtful = information > _IN_DOUBT
    if doubtful.sum() < len(basis):
        return None
    directions, roots, _ = np.linalg.svd(basis[:, doubtful] * np.sqrt(information[doubtful]), full_matrices=False)
    return (directions / roots**2) @ directions.T if roots[-1] > _LEAST_ROOT * roots[0] else None


def logistic_fit(sample: Sample, job: Job) -> Fit:
    """By maximum likelihood."""
    strata = Strata.of(sample)
    if strata is None or (point := strata.maximise(sample.weights, False, job)) is None:
        try:
            return _allowing_for_outliers(Fitter(sample).fit(Bernoulli(), job))
        except FitError:
            others = _without_outliers(sample, strata)
            start = _peak(sample, others, None, False, others, job)
            if (point := _peak(sample, sample.weights, start, False, others, job)) is None:
                raise
    likelihood = Likelihood(Bernoulli(), sample)
    value, _, hessian = likelihood.evaluate(point[np.newaxis], job)
    fit = Fit(likelihood.family, likelihood, point, float(value[0]), information_at(likelihood, hessian[0]))
    return fit if strata and strata.separate(sample.weights) else _allowing_for_outliers(fit)


def _allowing_for_outliers(fit: Fit) -> Fit:
    """Not taken for separated on account of an extreme value alone."""
    if fit.information.is_regular:
        return fit
    covariance = _covariance_if_finite(fit.sample.count_design.basis, fit.parameters, fit.sample.weights)
    return fit if covariance is None else replace(fit, information=Information(covariance, covariance[:, :0], True))


def firth_fit(plain: Fit, job: Job) -> Fit:
    """Firth's version of a Bernoulli fit. Its `loglik` and covariance are the ordinary ones, at Firth's estimates."""
    sample, peaks = plain.sample, np.array([peak for peak in _firth_peaks(plain, job) if peak is not None])
    if not len(peaks):
        raise FitError("Firth's method found no stable estimates. Try fewer predictors, or look for extreme values.")
    if len(peaks) > 1:
        values, _, hessians = _tallies(sample, sample.weights).likelihood(peaks, np.zeros(len(peaks), int), job)
        peaks = peaks[[np.argmax(values + np.linalg.slogdet(-hessians)[1] / 2)]]
    return _moved(plain, peaks, job)


def with_corrected_intercept(firth: Fit, job: Job) -> Fit:
    tallies = _tallies(firth.sample, firth.sample.weights)
    return _moved(firth, tallies.with_corrected_intercepts(firth.parameters[np.newaxis], job), job)


def _moved(fit: Fit, point: Floats, job: Job) -> Fit:
    """`point` has shape (1, parameters)."""
    (value,), _, (hessian,) = _tallies(fit.sample, fit.sample.weights).likelihood(point, np.zeros(1, int), job)
    information = Information(np.linalg.pinv(-hessian, hermitian=True), np.zeros((len(hessian), 0)), True)
    return replace(fit, parameters=point[0], loglik=float(value), information=information)


def _firth_peaks(plain: Fit, job: Job) -> list[Floats | None]:
    """None for a climb that failed. An outlying value can make two peaks, and then both are climbed.

    At one the curve follows the other people, and the outlier's outcome is certain. At the other it is flat enough to
    leave that outcome in doubt, which adds much to the information and so to the penalised likelihood.
    """
    sample, strata = plain.sample, Strata.of(plain.sample)
    everyone, others = sample.weights, _without_outliers(sample, strata)

    def climb(start: Floats | None, people: Floats, usual: Floats) -> Floats | None:
        if strata and (point := strata.maximise(people, True, job, start)) is not None:
            return point
        return _peak(sample, people, start, True, usual, job)

    start = plain.parameters if plain.information.is_regular else None
    if others is everyone:
        return [climb(None if strata else start, everyone, everyone)]
    start = climb(None, others, others) if start is None else start
    return [climb(None, everyone, everyone), climb(start, everyone, others)]


def _without_outliers(sample: Sample, strata: Strata | None) -> Floats:
    """The people in each row, with none in those of outlying values unless all are such."""
    columns, rows = (strata.columns, strata.order) if strata else (sample.count_design.basis, np.arange(len(sample)))
    outliers = rows[np.einsum("pn,pn->n", columns, columns) > _OUTLYING * sample.n]
    if len(outliers) in (0, len(rows)):
        return sample.weights
    others = sample.weights.copy()
    others[outliers] = 0
    return others


def _peak(sample: Sample, people: Floats, start: Floats | None, firth: bool, usual: Floats, job: Job) -> Floats | None:
    """Climbed on a design that is orthonormal among the `usual` people in each row.

    Beside a value a million times the rest, rounding would otherwise hide their differences and stall the climb.
    """
    tallies, rescaling = _tallies(sample, people), np.eye(sample.count_design.size)
    if usual is not sample.weights:
        directions, roots, _ = np.linalg.svd(tallies.basis * np.sqrt(usual / usual.sum()), full_matrices=False)
        rescaling += directions * (1 / np.where(roots > _LEAST_SCALE, roots, 1) - 1) @ directions.T
        tallies = replace(tallies, basis=rescaling @ tallies.basis)
    optima = tallies.maximise(job, None if start is None else np.linalg.solve(rescaling, start), firth)
    return rescaling @ optima.points[0] if optima.converged[0] else None


def _tallies(sample: Sample, people: Floats) -> Tallies:
    return Tallies(sample.count_design.basis, (people * sample.outcome)[np.newaxis], people[np.newaxis])
