"""Whether the counts vary more in some groups than in others, beyond what the model allows for."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Floats, totals_by
from engine.fitting.variables import Categorical, Variable
from engine.jobs import Job
from engine.modelling.checks.observations import Observations

# A level with fewer observations than this says too little of its spread.
FEWEST_IN_LEVEL = 10


@dataclass(frozen=True, eq=False)
class GroupSpread:
    """The variance over the model's at the `widest` and the `narrowest` level. `p` allows for the others tried."""

    variable: Categorical
    widest: int
    narrowest: int
    wide: float
    narrow: float
    p: float


def group_spread(single: Observations, residuals: Floats, variables: list[Variable], job: Job) -> GroupSpread | None:
    """For the factor in which it is clearest, by Brown and Forsythe's test of the quantile `residuals`."""
    (means, variances), tests = single.moments(job), []
    for factor in filter(None, (variable.categories for variable in variables)):
        levels = factor.values[single.positions]
        # Where next to no events are expected, a count cannot vary and its residual is only the random jitter.
        kept = np.flatnonzero(np.minimum(np.bincount(levels), totals_by(levels, means)) >= FEWEST_IN_LEVEL)
        if len(kept) > 1 and (p := _equal_spread(single, residuals, levels, kept)) is not None:
            tests.append((p, factor, levels, kept))
    if not tests:
        return None
    p, factor, levels, kept = min(tests, key=lambda test: test[0])
    ratios = totals_by(levels, (single.outcome - means) ** 2 / variances)[kept] / np.bincount(levels)[kept]
    widest, narrowest = kept[[ratios.argmax(), ratios.argmin()]].tolist()
    return GroupSpread(factor, widest, narrowest, float(ratios.max()), float(ratios.min()), min(1, p * len(tests)))


def _equal_spread(single: Observations, residuals: Floats, levels: np.ndarray, kept: np.ndarray) -> float | None:
    """With clusters, each gives one distance for each level that it has."""
    distances = []
    for members in (levels == level for level in kept):
        own = np.abs(residuals[members] - np.median(residuals[members]))
        if single.clusters is not None:
            owners = np.unique(single.clusters[members], return_inverse=True)[1]
            own = totals_by(owners, own) / np.bincount(owners)
        distances.append(own)
    pooled = np.concatenate(distances)
    within, spare = sum(own.var() * len(own) for own in distances), len(pooled) - len(kept)
    if spare < FEWEST_IN_LEVEL or within <= 0:
        return None
    between = max(pooled.var() * len(pooled) - within, 0)
    return float(special.fdtrc(len(kept) - 1, spare, between / (len(kept) - 1) / (within / spare)))
