"""Leave-one-out errors for a model with several random terms.

As in Henderson's equations, each random effect counts as one more observation, of 0. An effect that lies within a
cluster belongs to it, which makes the scores of nested clusters exact. Any other is a unit of its own. The clusters
of each contrast are chosen as the answer's are.
"""

import numpy as np

from engine.arrays import Floats, Integers, totals_by
from engine.families.base import COUNT, SUBJECT
from engine.fitting.fit import Fit
from engine.fitting.laplace import LaplaceLikelihood
from engine.fitting.laplace_derivatives import Expansion
from engine.inference.leave_one_out import EXACT_FIT, LeaveOneOut, Vectors, whitened_deletions
from engine.jobs import Job


def leave_one_unit_out(
    fit: Fit, likelihood: LaplaceLikelihood, expansion: Expansion, clusters: Integers, job: Job
) -> LeaveOneOut:
    modes, effects, (owners, apart) = expansion.modes, likelihood.random.effects, _owners(clusters, likelihood)
    # A mode is drawn towards 0. That is made good where its rows, which hold the rest of it, are in other units.
    known = 1 - expansion.width.factor.inverse[effects.pattern.identity > 0]
    residuals = modes.u / np.sqrt(np.where(apart, np.maximum(known, EXACT_FIT), 1))
    by_row = np.vstack([expansion.row_scores(), -expansion.drift * residuals[:, np.newaxis]])
    scores = np.array([totals_by(owners, column) for column in by_row.T])
    weights, parts = fit.sample.weights[effects.order], []
    for part, place in likelihood.places.items():
        directions, curves, noise = np.zeros((place.stop - place.start, len(owners))), *np.zeros((2, len(owners)))
        if part is not SUBJECT:
            rows = slice(len(weights))
            directions[:, rows] = expansion.bases[part]
            curves[rows] = np.maximum(-modes.per_row.second[part, part], 0)
            noise[rows] = modes.per_row.first[part] ** 2 / weights
        if part is COUNT:
            directions = np.vstack([expansion.moves[:, place], expansion.drift[:, place]]).T
            noise, curves[len(weights) :] = np.minimum(noise, curves), 1
        whitened, poisson = (Vectors(place, directions, np.sqrt(by), owners) for by in (curves, noise))
        parts.append(whitened_deletions(whitened, scores[place], poisson, job))
    copies: Floats = np.ones(scores.shape[1])
    return LeaveOneOut.of(fit.covariance, parts, copies, int(clusters.max()))


def _owners(clusters: Integers, likelihood: LaplaceLikelihood) -> tuple[Integers, np.ndarray]:
    """The unit of each row and then of each effect, and which effects stand apart from the clusters."""
    effects = likelihood.random.effects
    owners = np.full(effects.pattern.size, -1)
    for place, grouping in zip(effects.places, likelihood.random.kinds, strict=True):
        if grouping.fixes(clusters):
            owners[place] = grouping.values_of(clusters)
    apart = owners < 0
    owners[apart] = clusters.max() + 1 + np.arange(apart.sum())
    return np.append(clusters[effects.order], owners), apart
