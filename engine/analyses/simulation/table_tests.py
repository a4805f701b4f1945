"""Each method's p-value for every study of a batch. NaN is a method that gave no answer."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from engine.analyses.simulation.methods import TWO_GROUP_METHODS
from engine.analyses.simulation.table_fits import NB, ZINB, ZIP, Fits, TableFitter
from engine.analyses.simulation.tables import Tables
from engine.arrays import Floats
from engine.families.links import Logit
from engine.fitting.design import blocks
from engine.inference import distribution_free
from engine.inference.leave_one_out import poisson_leave_one_out
from engine.inference.permutation import TIED
from engine.jobs import Job
from engine.modelling.headline import no_events_p
from engine.modelling.menu import MODELS

FEWEST_SHUFFLES = 999
_BLOCK_CELLS = 500_000


def p_values(tables: Tables, methods: Sequence[str], level: float, random: np.random.Generator, job: Job) -> Floats:
    """Shape (methods, studies). `level` only sets how many shuffles a permutation test needs."""
    with np.errstate(all="ignore"):
        tests = _Tests(tables, max(FEWEST_SHUFFLES, round(10 / level) - 1), random, job)
        return np.array([tests.p(key) for key in methods])


class _Tests:
    def __init__(self, tables: Tables, shuffles: int, random: np.random.Generator, job: Job) -> None:
        self._tables, self._shuffles, self._random, self._job = tables, shuffles, random, job
        self._fitter = TableFitter(tables, job)

    def p(self, key: str) -> Floats:
        """With a margin, it is 1 wherever the estimate lies on the harmful side."""
        tables, fitter = self._tables, self._fitter
        without_model: dict[str, Callable[[], Floats]] = {
            "welch": lambda: distribution_free.welch(tables.values, tables.counts).p,
            "linear": lambda: distribution_free.linear(tables.values, tables.counts).p,
            "wilcoxon": lambda: distribution_free.wilcoxon(tables.counts).p,
            "permutation": lambda: self._permuted[0],
            "permutation_studentised": lambda: self._permuted[1],
        }
        if key in without_model:
            return without_model[key]()
        fits = fitter.poisson if key == "headline" else self._fits(key)
        p = self._headline() if key == "headline" else fits.p
        return np.where(fits.log_ratio * np.log(tables.margin or 1) > 0, 1, p)

    def _fits(self, key: str) -> Fits:
        method = TWO_GROUP_METHODS[key]
        if method.model is None:
            return self._picked()
        fits = self._fitter.fits(MODELS[method.model].family(Logit()), method.zero_part == "by_group")
        return replace(fits, variance=fits.sandwich) if method.is_robust else fits

    def _headline(self) -> Floats:
        """The answer's own test, on a row for each count in each group, whose parameters are the two log rates."""
        tables, fitter, (studies, _, width) = self._tables, self._fitter, self._tables.counts.shape
        n, events = fitter.n.astype(int), fitter.events
        covariance = poisson_leave_one_out(
            np.repeat(np.eye(2), width, axis=1),
            np.eye(2) / events[:, np.newaxis],
            np.tile(tables.values, 2),
            fitter.means.reshape(studies, -1),
            tables.counts.reshape(studies, -1),
            n[0].sum() - 2,
        )
        p = covariance.wald_test(fitter.poisson.log_ratio[:, np.newaxis], np.array([[-1.0, 1.0]]))[1]
        p[(events == 0).any(axis=1)] = np.nan
        # The exact test is for equal times and no margin.
        for study in np.flatnonzero((events > 0).sum(axis=1) == 1) if not np.ptp(tables.times) else ():
            empty, other = np.argsort(events[study])
            p[study] = no_events_p(n[study, empty], n[study, other], int(n[study, other] - fitter.zeros[study, other]))
        return p

    def _picked(self) -> Fits:
        """The lowest AIC among the four families, with the group in both parts."""
        best = self._fitter.poisson
        score = best.loglik
        for family, more in ((NB, 1), (ZIP, 2), (ZINB, 3)):
            fits = self._fitter.fits(family, by_group=True)
            best, score = fits.where(fits.loglik - more > score, best), np.maximum(score, fits.loglik - more)
        return best

    @cached_property
    def _permuted(self) -> Floats:
        """Of the difference in means, and of Welch's t.

        With each study's people in a random order, the same shuffles serve them all, and are one matrix product.
        """
        tables, random = self._tables, self._random
        first, second = self._fitter.n[0].astype(int)
        people = first + second
        centred = tables.values - self._fitter.events.sum(axis=1, keepdims=True) / people
        total = (tables.pooled * centred**2).sum(axis=1, keepdims=True)

        def statistics(sums: Floats, squares: Floats, total: Floats) -> Floats:
            spread = (squares - sums**2 / first) / (first * (first - 1))
            spread += (total - squares - sums**2 / second) / (second * (second - 1))
            return np.array(
                [np.abs(sums), np.abs(sums) / np.sqrt(np.maximum(spread, 1e-12 * total / people**2 + 1e-300))]
            )

        own = [(tables.counts[:, 0] * centred**power).sum(axis=1, keepdims=True) for power in (1, 2)]
        seen = statistics(own[0], own[1], total) * (1 - TIED) - TIED
        as_far = np.zeros((2, len(tables)))
        for some in blocks(len(tables), max(64, _BLOCK_CELLS // max(people, FEWEST_SHUFFLES))):
            rows = np.repeat(centred[some].ravel(), tables.pooled[some].ravel().astype(int)).reshape(-1, people)
            rows = random.permuted(rows, axis=1)
            for shuffles in blocks(self._shuffles, min(FEWEST_SHUFFLES, _BLOCK_CELLS // people)):
                self._job.check()
                members = np.tile(np.arange(people) < first, (shuffles.stop - shuffles.start, 1)).astype(float)
                members = random.permuted(members, axis=1).T
                shuffled = statistics(rows @ members, rows**2 @ members, total[some])
                as_far[:, some] += (shuffled >= seen[:, some]).sum(axis=2)
        return (1 + as_far) / (1 + self._shuffles)
