"""The answer's errors: how far the estimates move without each observation, or each cluster (HC3), by one Newton step.

Each contrast has its own degrees of freedom, by our variant of Satterthwaite's approximation. They are few where a few
units hold most of its variance, either as observed or by the design. docs/methods.md has the equations.

A family with several parts has its leverages worked out a part at a time, which for Poisson is exact.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import linalg

from engine.arrays import Floats, Integers
from engine.families.base import COUNT
from engine.fitting.design import blocks
from engine.fitting.fit import Fit
from engine.inference.covariance import SMALLEST_VARIANCE, Covariance, hotelling_tail, whitener
from engine.jobs import Job

# Where 1 - leverage is below this, a unit is fitted exactly and says nothing about chance variation.
EXACT_FIT = 1e-6
# Contrasts times rows in one NumPy call.
CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Vectors:
    """Vectors among the parameters at `place`: `directions`, shape (..., parameters, m), times `scales`, (..., m).

    Each is a unit of its own, unless `owners` gives its cluster. Rows share the design's basis, which is not copied.
    """

    place: slice
    directions: Floats
    scales: Floats
    owners: Integers | None = None


class _Projection:
    """Of vectors on some gradients. Those that share their directions share the product, which is most of the work."""

    def __init__(self, gradients: Floats) -> None:
        self._gradients = gradients
        self._products: dict[tuple[int, int | None], Floats] = {}

    def of(self, vectors: Vectors) -> Floats:
        if (key := (id(vectors.directions), vectors.place.start)) not in self._products:
            self._products[key] = self._gradients[..., vectors.place] @ vectors.directions
        return self._products[key] * vectors.scales[..., np.newaxis, :]

    def squares_by_unit(self, vectors: Vectors) -> Floats:
        squares = self.of(vectors) ** 2
        return squares if vectors.owners is None else np.array([np.bincount(vectors.owners, row) for row in squares])


@dataclass(frozen=True, eq=False)
class Deletions:
    """What leaving out each unit does in one part, before multiplying by the inverse information B.

    `shifts` move the parameters. The squares of `pulls` are what B gains, and those of `noise` the variance of the
    score that follows from the means alone. `lone` has the directions, as columns, that one unit alone determines.
    """

    shifts: Vectors
    pulls: Vectors
    noise: Vectors
    lone: Floats


def row_deletions(
    place: slice, basis: Floats, inverse: Floats, curves: Floats, slopes: Floats, noise: Floats, power: float = 1
) -> Deletions:
    """`curves` and `slopes` are minus the second and the first derivative of each row's log-likelihood."""
    reach = [np.einsum("...pn,...pn->...n", inverse @ basis[..., b], basis[..., b]) for b in blocks(basis.shape[-1])]
    rest = 1 - curves * np.concatenate(reach, axis=-1)
    inflation = (rest > EXACT_FIT) / np.maximum(rest, EXACT_FIT)
    scales = slopes * inflation**power, np.sqrt(curves * inflation), np.sqrt(noise)
    shifts, pulls, poisson = (Vectors(place, basis, scale) for scale in scales)
    return Deletions(shifts, pulls, poisson, basis[:, rest <= EXACT_FIT] if rest.ndim == 1 else np.empty((0, 0)))


def cluster_deletions(whitened: Vectors, inverse: Floats, scores: Floats, noise: Vectors, job: Job) -> Deletions:
    """The outer products of a cluster's `whitened` rows add up to its information. `scores` is (parameters, clusters).

    Rotated so that their hat matrix is diagonal, those rows can be treated one at a time.
    """
    assert whitened.owners is not None
    shifts, pulls, owners, lone = scores.copy(), [], [], []
    for rows in _clusters_by_size(whitened.owners):
        job.check()
        own = np.moveaxis(whitened.directions[:, rows] * whitened.scales[rows], 0, -1)
        if rows.shape[1] > len(inverse):
            own = np.asarray(np.linalg.qr(own, "r"))
        leverages, rotation = np.linalg.eigh(own @ inverse @ own.swapaxes(1, 2))
        own, rest, clusters = rotation.swapaxes(1, 2) @ own, 1 - leverages, whitened.owners[rows[:, 0]]
        lone.append(own[rest <= EXACT_FIT])
        own *= np.sqrt((rest > EXACT_FIT) / np.maximum(rest, EXACT_FIT))[..., np.newaxis]
        shifts[:, clusters] += np.einsum("gkp,gk->pg", own, np.einsum("gkp,pg->gk", own, inverse @ scores[:, clusters]))
        pulls.append(own.reshape(-1, len(inverse)))
        owners.append(np.repeat(clusters, own.shape[1]))
    place, owner = whitened.place, np.concatenate(owners)
    return Deletions(
        Vectors(place, shifts, np.ones(shifts.shape[1])),
        Vectors(place, np.concatenate(pulls).T, np.ones(len(owner)), owner),
        noise,
        np.concatenate(lone).T,
    )


def whitened_deletions(whitened: Vectors, scores: Floats, noise: Vectors, job: Job) -> Deletions:
    """With leverages from the information that the whitened rows themselves add up to."""
    rows = whitened.directions * whitened.scales
    return cluster_deletions(whitened, np.linalg.pinv(rows @ rows.T, 1e-10, hermitian=True), scores, noise, job)


def _clusters_by_size(clusters: Integers) -> Iterator[Integers]:
    """Batches of equally large clusters, as their rows: shape (clusters, rows in each)."""
    order, sizes = np.argsort(clusters, kind="stable"), np.bincount(clusters)
    firsts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes):
        alike = firsts[sizes == size]
        for batch in blocks(len(alike), max(1, 4096 // size)):
            yield order[alike[batch, np.newaxis] + np.arange(size)]


@dataclass(frozen=True, eq=False, kw_only=True)
class LeaveOneOut(Covariance):
    """`df` is the most that any contrast has. Each unit stands for `copies` of itself, shape (..., units)."""

    inverse: Floats
    parts: Sequence[Deletions]
    copies: Floats
    method: str = field(default="leave_one_out", init=False)

    @classmethod
    def of(cls, inverse: Floats, parts: Sequence[Deletions], copies: Floats, df: float) -> "LeaveOneOut":
        meat = np.zeros(inverse.shape)
        for block in blocks(copies.shape[-1]):
            shifts = np.concatenate([_some(part.shifts, block) for part in parts], axis=-2)
            meat += (shifts * copies[..., np.newaxis, block]) @ shifts.swapaxes(-1, -2)
        return cls(inverse @ meat @ inverse, df, inverse=inverse, parts=parts, copies=copies)

    @cached_property
    def uncovered(self) -> Floats:
        lone = linalg.block_diag(*(part.lone / np.linalg.norm(part.lone, axis=0) for part in self.parts))
        return np.asarray(linalg.orth(lone, 1e-6)) if lone.size else lone

    def shifts(self, gradients: Floats) -> Floats:
        """How far each quantity falls without each unit, shape (..., k, units)."""
        return self._shifts(_Projection(gradients @ self.inverse))

    def _shifts(self, projection: _Projection) -> Floats:
        return np.asarray(sum(projection.of(part.shifts) for part in self.parts))

    def _observed(self, projection: _Projection) -> Floats:
        """Poisson's part of the variance follows from the means, and so costs no degrees of freedom."""
        return self._shifts(projection) ** 2 - sum(projection.squares_by_unit(part.noise) for part in self.parts)

    def _designed(self, projection: _Projection) -> Floats:
        return np.asarray(sum(projection.squares_by_unit(part.pulls) for part in self.parts))

    def _in_turn(self, gradients: Floats) -> Iterator[tuple[Floats, _Projection]]:
        step = max(1, CELLS // self.parts[0].noise.scales.size)
        for some in (gradients[..., block, :] for block in blocks(gradients.shape[-2], step)):
            yield some, _Projection(some @ self.inverse)

    def _total(self, by_unit: Floats) -> Floats:
        return np.asarray((by_unit @ self.copies[..., np.newaxis])[..., 0])

    def _df(self, k: int, observed: Floats, designed: Floats) -> Floats:
        """From each unit's shares of the variance of k contrasts, which add up to at most k."""
        concentration = np.maximum(self._total(np.maximum(observed, 0) ** 2), self._total(designed**2))
        return np.maximum(np.minimum(2 * k * (k + 2) / 3 / np.maximum(concentration, 1e-30), self.df), k)

    def df_of(self, gradients: Floats) -> Floats:
        found: list[Floats] = [np.empty((*gradients.shape[:-2], 0))]
        for some, projection in self._in_turn(gradients):
            variances = ((some @ self.matrix) * some).sum(axis=-1, keepdims=True)
            observed, designed = self._observed(projection), self._designed(projection)
            found.append(self._df(1, observed / variances, designed / self._total(designed)[..., np.newaxis]))
        return np.concatenate(found, axis=-1)

    def _tail(self, statistic: Floats, whitened: Floats) -> Floats:
        return hotelling_tail(statistic, whitened.shape[-2], self._whitened_df(whitened))

    def joint_df(self, gradients: Floats) -> float:
        """Of k contrasts together, shape (k, parameters)."""
        return float(self._whitened_df(whitener(self.of_contrasts(gradients))[0] @ gradients))

    def _whitened_df(self, whitened: Floats) -> Floats:
        """Shares are traces against the inverse of their own total."""
        k = whitened.shape[-2]
        by_design = whitener(whitened @ self._design_total @ whitened.swapaxes(-1, -2))[0] @ whitened
        observed = sum(self._observed(some).sum(axis=-2, keepdims=True) for _, some in self._in_turn(whitened))
        designed = sum(self._designed(some).sum(axis=-2, keepdims=True) for _, some in self._in_turn(by_design))
        return self._df(k, np.asarray(observed), np.asarray(designed))[..., 0]

    @cached_property
    def _design_total(self) -> Floats:
        total = np.zeros(self.inverse.shape)
        for pulls in (part.pulls for part in self.parts):
            for block in blocks(pulls.scales.shape[-1]):
                some, copies = _some(pulls, block), self.copies[..., np.newaxis, block] if pulls.owners is None else 1
                total[..., pulls.place, pulls.place] += (some * copies) @ some.swapaxes(-1, -2)
        return self.inverse @ total @ self.inverse


def _some(vectors: Vectors, block: slice) -> Floats:
    return vectors.directions[..., block] * vectors.scales[..., np.newaxis, block]


def leave_one_out(fit: Fit, job: Job, clusters: Integers | None = None, power: float = 1) -> LeaveOneOut:
    """For a fit without random terms, by the sample's clusters unless others are given.

    At most n - parameters degrees of freedom or, with clusters, G - 1. A row's residual is divided by this `power` of
    1 - leverage: 1 for HC3, and a half for HC2.
    """
    sample, bases, parts = fit.sample, fit.likelihood.bases(slice(None)), []
    weights, clusters = sample.weights, sample.clusters if clusters is None else clusters
    slopes, curves = fit.row_slopes_and_curves()
    scores = None if clusters is None else fit.likelihood.cluster_scores(fit.parameters, clusters)
    for part, place in fit.likelihood.places.items():
        job.check()
        basis, curve = bases[part], np.maximum(curves[part], 0)
        # The fit's own inverse is a step old, which would hide a leverage of 1.
        inverse = _inverse_information(basis, curve * weights)
        noise = _poisson_noise(fit) if part is COUNT else slopes[part] ** 2
        if scores is None:
            parts.append(row_deletions(place, basis, inverse, curve, slopes[part], noise, power))
        else:
            whitened, poisson = (Vectors(place, basis, np.sqrt(weights * by), clusters) for by in (curve, noise))
            parts.append(cluster_deletions(whitened, inverse, scores[place], poisson, job))
    if clusters is None:
        return LeaveOneOut.of(fit.covariance, parts, weights, sample.n - sample.count_design.size)
    return LeaveOneOut.of(fit.covariance, parts, np.ones(clusters.max() + 1), int(clusters.max()))


def poisson_leave_one_out(
    basis: Floats, inverse: Floats, outcome: Floats, means: Floats, copies: Floats, df: float
) -> LeaveOneOut:
    """The same for many Poisson fits to independent rows at once. Any argument may have a leading axis for them."""
    noise = outcome * (outcome == np.rint(outcome)).all(axis=-1, keepdims=True)
    return LeaveOneOut.of(
        inverse, [row_deletions(slice(None), basis, inverse, means, outcome - means, noise)], copies, df
    )


def _inverse_information(basis: Floats, curves: Floats) -> Floats:
    information = sum((basis[:, block] * curves[block]) @ basis[:, block].T for block in blocks(len(curves)))
    return np.linalg.pinv(information, 1e-10, hermitian=True)


def _poisson_noise(fit: Fit) -> Floats:
    """The count, damped as the family damps its residual. Fractions need not vary as much as Poisson's counts."""
    if fit.family.has_ceiling:
        outcome, most = fit.sample.outcome, np.rint(np.exp(fit.sample.offset))
        return outcome * (most - outcome) / np.maximum(most - 1, 1) * fit.sample.whole
    damping = np.minimum(fit.means() / np.maximum(fit.family.variance(fit.linear()), SMALLEST_VARIANCE), 1)
    return fit.sample.outcome * damping**2 * fit.sample.whole
