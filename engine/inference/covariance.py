"""Covariances of the parameters on the orthonormal designs, and the tests that go with them."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Flags, Floats
from engine.fitting.design import blocks
from engine.fitting.fit import Fit

# An extreme predictor can make a fitted variance underflow.
SMALLEST_VARIANCE = 1e-100
# A contrast with more than this share of its squared gradient along uncovered directions has no estimate.
MOST_UNCOVERED = 0.1


@dataclass(frozen=True, eq=False)
class Covariance:
    """Tests and intervals use t on `df` degrees of freedom; infinity gives z. `method` names it in an Estimate.

    Simulations give `matrix`, and the arguments of the tests, leading axes for their data sets.
    """

    matrix: Floats
    df: float = np.inf
    method: str = "likelihood"

    @property
    def uncovered(self) -> Floats:
        """Directions in which it cannot say how far the parameters vary: orthonormal columns."""
        return self.matrix[:, :0]

    def covers(self, gradients: Floats) -> Flags:
        return np.asarray(
            ((gradients @ self.uncovered) ** 2).sum(axis=1) <= MOST_UNCOVERED * (gradients**2).sum(axis=1)
        )

    def variances(self, gradients: Floats) -> Floats:
        """Of each of k quantities, whose gradients have shape (k, parameters); 0 for those that it does not cover."""
        return np.where(self.covers(gradients), ((gradients @ self.matrix) * gradients).sum(axis=1), 0)

    def of_contrasts(self, gradients: Floats) -> Floats:
        """The covariance of k quantities, whose gradients have shape (..., k, parameters)."""
        return np.asarray(gradients @ self.matrix @ gradients.swapaxes(-1, -2))

    def df_of(self, gradients: Floats) -> Floats:
        """For each of several quantities, whose gradients have shape (..., k, parameters)."""
        return np.full(gradients.shape[:-1], self.df)

    def wald_test(self, values: Floats, gradients: Floats) -> tuple[Floats, Floats]:
        """The statistic and p for k quantities together, shape (..., k). p is NaN where their errors are singular."""
        whitening, regular = whitener(self.of_contrasts(gradients))
        statistic = ((whitening @ values[..., np.newaxis]) ** 2).sum(axis=(-1, -2))
        return statistic, np.where(regular, self._tail(statistic, whitening @ gradients), np.nan)

    def _tail(self, statistic: Floats, whitened: Floats) -> Floats:
        k = whitened.shape[-2]
        return special.chdtrc(k, statistic) if np.isinf(self.df) else special.fdtrc(k, self.df, statistic / k)


def hotelling_tail(statistic: Floats, k: int, df: Floats | float) -> Floats:
    return np.asarray(special.fdtrc(k, df - k + 1, statistic * (df - k + 1) / (k * df)))


def whitener(covariance: Floats) -> tuple[Floats, Floats]:
    """W with W covariance W' = I, shape (..., k, k), and whether there is one."""
    covariance = np.nan_to_num(covariance, posinf=0, neginf=0)
    scale = 1 / np.sqrt(np.maximum(np.einsum("...kk->...k", covariance), SMALLEST_VARIANCE))[..., np.newaxis]
    sizes, directions = np.linalg.eigh(covariance * scale * scale.swapaxes(-1, -2))
    whitening = (directions * scale).swapaxes(-1, -2) / np.sqrt(np.maximum(sizes, 1e-9))[..., np.newaxis]
    return whitening, (sizes[..., 0] > 1e-9) & (scale.max(axis=(-1, -2)) < SMALLEST_VARIANCE**-0.5)


def model_covariance(fit: Fit, errors: str) -> Covariance:
    """The covariance that a model reports, by its kind of `errors`. Clusters call for the sandwich,
    unless the likelihood itself allows for them."""
    if errors == "sandwich" or fit.ignores_clusters:
        return sandwich(fit)
    if errors == "scaled":
        return Covariance(fit.covariance * pearson_dispersion(fit), fit.sample.n - fit.n_params, "scaled")
    return Covariance(fit.covariance)


def pearson_dispersion(fit: Fit) -> float:
    """Pearson's chi-square over its degrees of freedom."""
    sample = fit.sample
    variances = np.maximum(fit.family.variance(fit.linear()), SMALLEST_VARIANCE)
    return float(sample.weights @ ((sample.outcome - fit.means()) ** 2 / variances)) / (sample.n - fit.n_params)


def sandwich(fit: Fit) -> Covariance:
    """HC0 times n/(n-1), or with clusters its analogue times G/(G-1), as in Stata."""
    sample, meat = fit.sample, np.zeros_like(fit.covariance)
    units = sample.cluster_count or sample.n
    if sample.clusters is None:
        for block in blocks(len(sample)):
            scores = fit.likelihood.row_scores(fit.parameters, block)
            meat += (scores * sample.weights[block]) @ scores.T
    else:
        totals = fit.likelihood.cluster_scores(fit.parameters, sample.clusters)
        meat = totals @ totals.T
    return Covariance(fit.covariance @ meat @ fit.covariance * units / (units - 1), method="sandwich")
