"""The SDs and correlations of a mixed model's random effects, in the predictors' own units."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from engine.arrays import Floats
from engine.families.base import SUBJECT
from engine.fitting.fit import Fit
from engine.fitting.random_effects import Grouping, RandomEffects, Slope
from engine.inference.inference import Inference
from engine.inference.quantity import Quantity

# A correlation nearer than this to 1 or -1 is that.
PERFECT = 1e-9


@dataclass(frozen=True)
class Component:
    """The SD of one of a grouping's `effects`, or the correlation of two. An effect of None is the intercept.

    There are no limits at a boundary, and no correlation with an effect that does not vary.
    """

    grouping: Grouping
    effects: tuple[Slope | None, ...]
    value: float | None
    low: float | None = None
    high: float | None = None
    se: float | None = None

    @property
    def is_sd(self) -> bool:
        return len(self.effects) == 1


def roots_of(fit: Fit, random: RandomEffects) -> tuple[Floats, Floats]:
    """R, with R R' the covariance of the effects, and its derivatives, shape (kinds, kinds, parameters)."""
    natural, slopes = np.eye(len(random.kinds)), np.zeros((len(random.kinds),) * 2 + (fit.likelihood.size,))
    for kind, slope in enumerate(random.slopes, 1):
        natural[kind, kind], natural[0, kind] = 1 / slope.scale, (slope.origin - slope.centre) / slope.scale
    if place := fit.likelihood.places.get(SUBJECT):
        slopes[(*random.entries, np.arange(place.start, place.stop))] = 1
    slopes = np.tensordot(natural, slopes, 1)
    return slopes @ fit.parameters, slopes


def variance_components(inference: Inference) -> list[Component]:
    """The subject's intercept first. Limits are found on the log scale, or by Fisher's z."""
    fit, random = inference.fit, inference.fit.sample.random
    if random is None or SUBJECT not in fit.requested.parts:
        return []
    root, slopes = roots_of(fit, random)
    covariance, halves = root @ root.T, np.einsum("akp,bk->abp", slopes, root)
    sds, effects = np.sqrt(np.diag(covariance)), [None, *random.slopes, *[None] * (len(random.groupings) - 1)]

    def sd(kind: int) -> Component:
        value = float(sds[kind])
        found = inference.estimate(Quantity(np.log(value), halves[kind, kind] / value**2, 1.0)) if value else None
        limits = (*found.exponentiated[1:], value * found.se) if found else ()
        return Component(random.kinds[kind], (effects[kind],), value, *limits)

    def correlation(a: int, b: int) -> Component:
        pair = effects[a], effects[b]
        if not sds[a] * sds[b]:
            return Component(random.subject, pair, None)
        value = float(covariance[a, b] / sds[a] / sds[b])
        if 1 - abs(value) < PERFECT:
            return Component(random.subject, pair, float(np.sign(value)))
        of_sds = halves[a, a] / sds[a] ** 2 + halves[b, b] / sds[b] ** 2
        gradient = (halves[a, b] + halves[b, a]) / sds[a] / sds[b] - value * of_sds
        found = inference.estimate(Quantity(np.arctanh(value), gradient / (1 - value**2), 1.0))
        limits = (*np.tanh(found.interval).tolist(), found.se * (1 - value**2)) if found else ()
        return Component(random.subject, pair, value, *limits)

    own = range(1 + len(random.slopes))
    return [*map(sd, own), *(correlation(*pair) for pair in combinations(own, 2)), *map(sd, range(len(own), len(sds)))]
