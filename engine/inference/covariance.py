"""Covariances that do not trust the family's variance. All are for the parameters on the orthonormal designs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.families.base import COUNT
from engine.fitting.design import blocks
from engine.fitting.fit import Fit
from engine.fitting.mixed_likelihood import MixedLikelihood
from engine.jobs import Job

# Where 1 - leverage is within rounding of 0, a row is fitted exactly and says nothing about other terms.
EXACT_FIT = 1e-12
# An extreme predictor can make a fitted variance underflow.
SMALLEST_VARIANCE = 1e-100


@dataclass(frozen=True, eq=False)
class Covariance:
    """Tests and intervals use t on `df` degrees of freedom; infinity gives z."""

    matrix: Floats
    df: float = np.inf


def model_covariance(fit: Fit, errors: str) -> Covariance:
    """The covariance that a model reports, by its kind of `errors`. Clusters call for the sandwich,
    unless the likelihood itself allows for them."""
    if errors == "sandwich" or fit.ignores_clusters:
        return sandwich(fit)
    return scaled(fit) if errors == "scaled" else Covariance(fit.covariance)


def pearson_dispersion(fit: Fit) -> float:
    """Pearson's chi-square over its degrees of freedom."""
    sample = fit.sample
    variances = np.maximum(fit.family.variance(fit.linear()), SMALLEST_VARIANCE)
    return float(sample.weights @ ((sample.outcome - fit.means()) ** 2 / variances)) / (sample.n - fit.n_params)


def scaled(fit: Fit) -> Covariance:
    return Covariance(fit.covariance * pearson_dispersion(fit), fit.sample.n - fit.n_params)


def sandwich(fit: Fit) -> Covariance:
    """HC0 times n/(n-1), or with clusters its analogue times G/(G-1), as in Stata."""
    sample, meat = fit.sample, np.zeros_like(fit.covariance)
    units = sample.cluster_count or sample.n
    if sample.clusters is None:
        slopes = fit.row_slopes()
        for block in blocks(len(sample)):
            scores = np.concatenate(
                [basis * slopes[part][block] for part, basis in fit.likelihood.bases(block).items()]
            )
            meat += (scores * sample.weights[block]) @ scores.T
    else:
        totals = _cluster_scores(fit, sample.clusters)
        meat = totals @ totals.T
    return Covariance(fit.covariance @ meat @ fit.covariance * units / (units - 1))


def _cluster_scores(fit: Fit, clusters: Integers) -> Floats:
    if isinstance(fit.likelihood, MixedLikelihood):
        return fit.likelihood.subject_scores(fit.parameters, Job())
    slopes, bases = fit.row_slopes(), fit.likelihood.bases(slice(None))
    return np.array(
        [np.bincount(clusters, column * slopes[part] * fit.sample.weights) for part in bases for column in bases[part]]
    )


def leave_one_out(fit: Fit, job: Job) -> Covariance:
    """HC3 for a Poisson fit, with t on n - parameters; with clusters its analogue, with t on G - 1."""
    sample = fit.sample
    matrix = np.zeros_like(fit.covariance)
    for rows, shifts in deletion_shifts(fit, job):
        copies = sample.weights[rows] if sample.clusters is None else 1.0
        matrix += (shifts.T * copies) @ shifts
    return Covariance(matrix, sample.cluster_count - 1 if sample.cluster_count else sample.n - fit.n_params)


def deletion_shifts(fit: Fit, job: Job) -> Iterator[tuple[Integers, Floats]]:
    """How far a Poisson fit's parameters fall, by one Newton step, without each observation or each cluster.

    Yields, a batch at a time, a row of the sample for each unit and the shifts, shape (units, parameters).
    """
    sample = fit.sample
    variances, directions = np.linalg.eigh(fit.covariance)
    root = directions * np.sqrt(np.maximum(variances, 0))
    deviations = np.sqrt(np.maximum(fit.means(), SMALLEST_VARIANCE))
    residuals = fit.row_slopes()[COUNT] / deviations
    if sample.clusters is not None:
        deviations, residuals = deviations * np.sqrt(sample.weights), residuals * np.sqrt(sample.weights)
    for rows in _units_by_size(sample.clusters, len(sample)):
        job.check()
        # Whitened, the whole information is I and a unit's share is U'U; the shift is (I - U'U)^-1 U'r.
        shares = (sample.count_design.basis[:, rows.ravel()].T @ root).reshape(*rows.shape, -1)
        shares *= deviations[rows][..., np.newaxis]
        transposed, errors = shares.swapaxes(1, 2), residuals[rows][..., np.newaxis]
        if rows.shape[1] < len(root):
            shifts = transposed @ without_share(shares @ transposed, errors)
        else:
            shifts = without_share(transposed @ shares, transposed @ errors)
        yield rows[:, 0], shifts[..., 0] @ root.T


def without_share(share: Floats, values: Floats) -> Floats:
    """(I - share)^-1 values, damped so that a direction that the unit alone determines gives 0 and not 0/0."""
    identity = np.eye(share.shape[-1])
    rest = identity - share
    if len(identity) == 1:
        return values * rest / (rest * rest + EXACT_FIT)
    return np.linalg.solve(rest @ rest + EXACT_FIT * identity, rest @ values)


def _units_by_size(clusters: Integers | None, rows: int) -> Iterator[Integers]:
    """Batches of equally large units, as their rows: shape (units, rows in each)."""
    if clusters is None:
        yield from (np.arange(block.start, block.stop)[:, np.newaxis] for block in blocks(rows))
        return
    order, sizes = np.argsort(clusters, kind="stable"), np.bincount(clusters)
    firsts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes):
        alike = firsts[sizes == size]
        for batch in blocks(len(alike), max(1, 4096 // size)):
            yield order[alike[batch, np.newaxis] + np.arange(size)]
