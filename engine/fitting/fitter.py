"""Finds the best fit of each family to one sample, sharing the work among nested families."""

from dataclasses import replace

import numpy as np

from engine.arrays import Flags, Floats
from engine.families.base import DISPERSION, SUBJECT, Boundary, Family
from engine.families.two_part import Inflated
from engine.fitting.elimination import LARGEST_CORE, TooEntangledError
from engine.fitting.fit import Fit, Record
from engine.fitting.information import information_at
from engine.fitting.likelihood import Likelihood
from engine.fitting.mixed_likelihood import likelihood_of
from engine.fitting.newton import Optima, StopRule
from engine.fitting.sample import Sample
from engine.fitting.spikes import beyond_chance, is_spike
from engine.fitting.starts import first_start, scattered_starts, steeper_starts, with_subject_sd
from engine.fitting.trails import Trails
from engine.fitting.unseen import with_typical_unseen_counts
from engine.jobs import Job

# A larger family must beat its limit by this much in log-likelihood to count as different from it.
TIE = 1e-6
# A weakly supported zero part gets this many more starts, and fewer once they would cover SEARCH_ROWS observations.
MOST_STARTS = 32
FEW_STARTS = 8
SEARCH_ROWS = 100_000
# A climb that comes this near a regular peak, in root mean square of the linear predictors, would end on it.
SAME_PEAK = 0.3
# A flaw in a fit is looked for in about this many rows, evenly spaced.
FLAW_ROWS = 5000
NO_SUBJECT_SD = 1e-4


class FitError(Exception):
    """A model could not be fitted. The text says why, in the analyst's terms."""


# Every way in which fitting one model can fail on hard data.
BREAKDOWNS = (FitError, np.linalg.LinAlgError, ArithmeticError)


class Fitter:
    """A family's fit depends on the sample alone, never on which other families were asked for."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self._fits: dict[Family, Fit] = {}

    def fit(self, family: Family, job: Job) -> Fit:
        if family not in self._fits:
            try:
                self._fits[family] = self._search(family, job)
            except TooEntangledError as error:
                raise FitError(
                    f"The columns that tie rows together cross in too many ways: all but the largest may have about "
                    f"{LARGEST_CORE:,} values in all. Leave one out, or merge its values."
                ) from error
        return self._fits[family]

    def _search(self, family: Family, job: Job) -> Fit:
        likelihood = likelihood_of(family, self.sample)
        limits = {boundary: self.fit(limit, job) for boundary, limit in family.limits.items()}
        search = _Search(likelihood, limits, job)
        if not isinstance(family, Inflated):
            nested = {boundary: self.fit(simpler, job) for boundary, simpler in family.nested.items()}
            search.maximise(first_start(likelihood, nested)[np.newaxis])
        elif self.sample.zero_rows:
            self._explore(search, family, limits)
        if (best := search.best) and Boundary.NO_SUBJECT_VARIANCE in best.boundaries and len(limits) > 1:
            # No climb so far need have passed near this limit, so see that nothing higher lies beside it.
            beside = likelihood.carried_over(best.likelihood, best.parameters, first_start(likelihood, limits))
            search.maximise(with_subject_sd(likelihood, beside)[np.newaxis])
        fit = with_typical_unseen_counts(search.result(), search.tie, job)
        some = self.sample.evenly_spaced(FLAW_ROWS)
        if flaw := fit.family.flaw(fit.linear(some), self.sample.weights[some]):
            raise FitError(flaw)
        return fit

    def _explore(self, search: "_Search", family: Inflated, limits: dict[Boundary, Fit]) -> None:
        """Inflated likelihoods have several peaks: many where the zero part is weak, and at times a steeper one."""
        likelihood, plain = search.likelihood, limits[Boundary.NO_EXCESS_ZEROS]
        size = self.sample.zero_design.size
        count = min(MOST_STARTS, 4 * size, 1 + int(SEARCH_ROWS / self.sample.n / likelihood.cost))
        # Twice what AIC charges for the zero part, and more than a handful of zeros could give.
        ample_gain = max(2 * size, 15)
        weak_below = plain.loglik + ample_gain / 2
        # With random terms a climb is rough at first and then repeated, so its heights cannot be set beside another's.
        takes_shortcuts = SUBJECT not in likelihood.places
        may_pause = takes_shortcuts and count > FEW_STARTS

        def levels_off(_points: Floats, values: Floats, decrements: Floats) -> Flags:
            """Such a climb goes on among the many that will follow, with which it can share its passes."""
            return may_pause & (decrements < 1) & (values + 3 * decrements < weak_below)

        start = first_start(likelihood, limits)
        first = search.maximise(start[np.newaxis], levels_off)
        paused = first.points[may_pause & ~first.converged & (first.values < weak_below)]
        best = search.best if search.best and search.best.family == family else None
        if best and best.information.is_regular and best.loglik - plain.loglik > ample_gain:
            steeper = steeper_starts(likelihood, family, best.parameters)
            # A step that scores below no inflation at all is not where the zeros are.
            if len(steeper := steeper[likelihood.evaluate(steeper, search.job)[0] > plain.loglik]):
                search.maximise(steeper)
            return
        anchors = [
            likelihood.carried_over(plain.likelihood, plain.parameters, start),
            best.parameters if best else start,
        ]
        starts = scattered_starts(likelihood, family, anchors, count)
        follow_another = Trails(likelihood, family, plain, search.tie).follow_another if takes_shortcuts else None
        if best and best.loglik - plain.loglik > ample_gain * (0.5 if best.information.is_regular else 1):
            # A peak with this much support seldom has rivals, and a few starts show whether it has.
            search.maximise(starts[:FEW_STARTS], follow_another)
            if count <= FEW_STARTS or (search.best is best and search.spike is None):
                return
            starts = starts[FEW_STARTS:]
        search.maximise(np.concatenate([paused, starts]), follow_another)


class _Search:
    """The best fit so far. The family's limits are candidates from the outset, so it never scores below them."""

    def __init__(self, likelihood: Likelihood, limits: dict[Boundary, Fit], job: Job) -> None:
        self.likelihood, self.job = likelihood, job
        self.tie = TIE + 10 * likelihood.noise
        self.starts = self.passes = 0
        self.highest = -np.inf
        self.best: Fit | None = None
        self.spike: Fit | None = None
        self.without_inflation = (
            limits[Boundary.NO_EXCESS_ZEROS].loglik if Boundary.NO_EXCESS_ZEROS in limits else -np.inf
        )
        # Where limits tie, the last is the simplest.
        for boundary, fit in reversed(limits.items()):
            if self._beats(fit.loglik, self.best):
                self.best = replace(fit, requested=likelihood.family, boundaries=(*fit.boundaries, boundary))

    def _beats(self, loglik: float, other: Fit | None) -> bool:
        return other is None or loglik > other.loglik + self.tie

    def maximise(
        self,
        starts: Floats,
        also_stop: StopRule | None = None,
        limit: Likelihood | None = None,
        boundaries: tuple[Boundary, ...] = (),
    ) -> Optima:
        def stop(points: Floats, values: Floats, decrements: Floats) -> Flags:
            hopeless = self._stop(points, values, decrements)
            return hopeless | also_stop(points, values, decrements) if also_stop else hopeless

        likelihood = limit or self.likelihood
        optima = likelihood.maximise(starts, self.job, stop)
        self.highest = max(self.highest, optima.values.max())
        self.starts += len(starts)
        self.passes += int(optima.passes.sum())
        for index in np.argsort(-optima.values):
            loglik = float(optima.values[index])
            if optima.converged[index] and self._beats(loglik, self.best):
                information = information_at(likelihood, optima.hessians[index])
                settled, point, within = likelihood.settled(optima.points[index])
                self._consider(Fit(self.likelihood.family, settled, point, loglik, information, (*boundaries, *within)))
        return optima

    def _stop(self, points: Floats, values: Floats, decrements: Floats) -> Flags:
        best = self.best
        if best is None:
            return np.zeros(len(points), bool)
        stalled = (decrements < 1e-2) & (values + 30 * decrements < best.loglik)
        if (
            not best.information.is_regular
            or best.family != self.likelihood.family
            or points.shape[1] != len(best.parameters)
        ):
            return stalled
        return stalled | ((values <= best.loglik) & (((points - best.parameters) ** 2).sum(axis=1) < SAME_PEAK**2))

    def _consider(self, fit: Fit) -> None:
        dispersion, subject = (fit.likelihood.places.get(part) for part in (DISPERSION, SUBJECT))
        if is_spike(fit, fit.loglik - self.without_inflation):
            self.spike = fit if self._beats(fit.loglik, self.spike) else self.spike
        elif dispersion and fit.family.limits and fit.log_alpha_place is None and fit.linear()[DISPERSION].max() < -10:
            # Alpha ran to 0, at a peak of the zero part that the simpler family's own search had not found.
            self._maximise_at(fit, Boundary.NO_OVERDISPERSION)
        elif subject and np.abs(fit.parameters[subject]).max() < NO_SUBJECT_SD:
            self._maximise_at(fit, Boundary.NO_SUBJECT_VARIANCE)
        elif fit.information.is_peak:
            self.best = fit

    def _maximise_at(self, fit: Fit, boundary: Boundary) -> None:
        simpler = likelihood_of(fit.family.limits[boundary], fit.sample)
        limits = [edge for edge in fit.boundaries if edge in self.likelihood.family.limits]
        start = simpler.carried_over(fit.likelihood, fit.parameters)
        self.maximise(start[np.newaxis], limit=simpler, boundaries=(*limits, boundary))

    def _left_a_higher_slope(self, best: Fit) -> bool:
        """Quadrature can fail on extreme data, and a limit must not then pass for the best fit."""
        accounted_for = max(best.loglik, self.spike.loglik if self.spike else -np.inf)
        margin = beyond_chance(best.sample) if isinstance(self.likelihood.family, Inflated) else 0.01
        return SUBJECT in self.likelihood.places and self.highest > accounted_for + margin + self.tie

    def result(self) -> Fit:
        if self.best is None or self._left_a_higher_slope(self.best):
            raise FitError("No stable estimates were found. Try fewer predictors, or look for extreme values.")
        gain = max(0.0, self.spike.loglik - self.best.loglik) if self.spike else 0.0
        if self.spike and gain > beyond_chance(self.likelihood.sample):
            return replace(self.spike, record=Record(self.starts, self.passes))
        return replace(self.best, record=Record(self.starts, self.passes, gain))
