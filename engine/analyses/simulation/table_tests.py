"""Each method's p-value for every study of a batch. NaN is a method that gave no answer."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from engine.analyses.simulation.methods import TWO_GROUP_METHODS
from engine.analyses.simulation.table_fits import Fits, TableFitter
from engine.analyses.simulation.tables import Tables
from engine.arrays import Floats
from engine.fitting.design import blocks
from engine.inference import distribution_free
from engine.inference.leave_one_out import poisson_leave_one_out
from engine.inference.permutation import TIED
from engine.jobs import Job
from engine.modelling.headline import no_events_p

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
        tables, fitter, method = self._tables, self._fitter, TWO_GROUP_METHODS[key]
        tests: dict[str, Callable[[], Floats]] = {
            "headline": self._headline,
            "aic": lambda: self._picked().p,
            "poisson": lambda: fitter.poisson.p,
            "poisson_robust": lambda: fitter.poisson_robust.p,
            "nb": lambda: fitter.nb.p,
            "zip_sandwich": lambda: fitter.zip_sandwich.p,
            "welch": lambda: distribution_free.welch(tables.values, tables.counts).p,
            "linear": lambda: distribution_free.linear(tables.values, tables.counts).p,
            "wilcoxon": lambda: distribution_free.wilcoxon(tables.counts).p,
            "permutation": lambda: self._permuted[0],
            "permutation_studentised": lambda: self._permuted[1],
        }
        if method.model and key not in tests:
            return fitter.inflated(method.model, method.zero_part == "by_group").p
        return tests[key]()

    def _headline(self) -> Floats:
        """The answer's own test, on a row for each count in each group, whose parameters are the two log means."""
        tables, (studies, _, width) = self._tables, self._tables.counts.shape
        n, events = tables.groups.n.astype(int), tables.events
        covariance = poisson_leave_one_out(
            np.repeat(np.eye(2), width, axis=1),
            np.eye(2) / events[:, np.newaxis],
            np.tile(tables.values, 2),
            np.repeat(tables.groups.mean, width, axis=1),
            tables.counts.reshape(studies, -1),
            n[0].sum() - 2,
        )
        p = covariance.wald_test(self._fitter.poisson.log_ratio[:, np.newaxis], np.array([[-1.0, 1.0]]))[1]
        for study in np.flatnonzero((events > 0).sum(axis=1) == 1):
            empty, other = np.argsort(events[study])
            p[study] = no_events_p(n[study, empty], n[study, other], int(n[study, other] - tables.zeros[study, other]))
        return p

    def _picked(self) -> Fits:
        """The lowest AIC among the four families, with the group in both parts."""
        fitter = self._fitter
        best, score = fitter.poisson, fitter.poisson.loglik
        for fits, more in ((fitter.nb, 1), (fitter.inflated("zip", True), 2), (fitter.inflated("zinb", True), 3)):
            best, score = fits.where(fits.loglik - more > score, best), np.maximum(score, fits.loglik - more)
        return best

    @cached_property
    def _permuted(self) -> Floats:
        """Of the difference in means, and of Welch's t.

        With each study's people in a random order, the same shuffles serve them all, and are one matrix product.
        """
        tables, random = self._tables, self._random
        first, second = tables.groups.n[0].astype(int)
        people = first + second
        centred = tables.values - tables.events.sum(axis=1, keepdims=True) / people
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
