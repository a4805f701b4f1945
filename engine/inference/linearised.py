"""A survey's errors, by Taylor linearisation (Binder 1983). docs/surveys.md has the rules."""

from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Floats
from engine.fitting.design import blocks
from engine.fitting.fit import Fit
from engine.inference.covariance import SMALLEST_VARIANCE, Covariance, hotelling_tail
from engine.inference.leave_one_out import CELLS, leave_one_out
from engine.jobs import Job

# Over the sum of squared shares, 3 would give G equal, normal clusters about G degrees of freedom. Linearised errors
# are also too small where a few clusters dominate, and this keeps false positives under 7% there.
SPREAD = 2.5
# Going below this widens intervals far more than their coverage needs.
FEWEST_DF = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class Linearised(Covariance):
    """`df` is the design's. A contrast has fewer if a few clusters hold most of its variance.

    `shifts`, shape (parameters, clusters), move the parameters as leaving each cluster out of its stratum would.
    `lone` has the directions that one cluster alone determines, in which linearisation would see no error at all.
    `crowding` is m/(m - 1) for each of a stratum's m clusters, which have only m - 1 degrees of freedom between them.
    """

    shifts: Floats
    lone: Floats
    crowding: Floats
    method: str = field(default="linearised", init=False)

    @property
    def uncovered(self) -> Floats:
        return self.lone

    def df_of(self, gradients: Floats) -> Floats:
        variances = np.maximum(((gradients @ self.matrix) * gradients).sum(axis=1, keepdims=True), SMALLEST_VARIANCE)
        whitened, step = gradients / np.sqrt(variances), max(1, CELLS // self.shifts.shape[1])
        found = [self._df(1, (whitened[some] @ self.shifts) ** 2) for some in blocks(len(gradients), step)]
        return np.concatenate([np.empty(0), *found])

    def _tail(self, statistic: Floats, whitened: Floats) -> Floats:
        """Korn and Graubard's adjusted Wald test, which needs a degree of freedom for each contrast."""
        k = len(whitened)
        if k > self.df:
            return np.array(np.nan)
        return hotelling_tail(statistic, k, self._df(k, ((whitened @ self.shifts) ** 2).sum(axis=0)))

    def _df(self, k: int, shares: Floats) -> Floats:
        """From each cluster's share of the variance of k contrasts."""
        concentration = np.maximum(shares**2 @ self.crowding, 1e-30)
        return np.asarray(np.clip(SPREAD * k * (k + 2) / 3 / concentration, FEWEST_DF + k - 1, self.df))


def linearised(fit: Fit, job: Job) -> Linearised:
    design = fit.sample.survey
    assert design is not None
    deletions = leave_one_out(fit, job, design.clusters)
    shifts = design.departures(deletions.shifts(np.eye(len(fit.parameters))))[:, : len(design.strata)]
    matrix = fit.covariance @ fit.survey_variation @ fit.covariance
    return Linearised(
        matrix, design.df, shifts=shifts, lone=deletions.uncovered, crowding=design.factors[design.strata]
    )
