"""The size at which a simulated power curve reaches its target."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.analyses.simulation.rates import CONFIDENCE, Rate

# Sizes whose power is this near the target, as probits, lie on a line with it.
NEARBY = 0.7


@dataclass(frozen=True)
class Size:
    """With the limits of its simulation error."""

    n: int
    low: int
    high: int


def probit(rate: Rate) -> float:
    return float(special.ndtri((rate.rejected + 0.5) / (rate.replicates + 1)))


def size_for(power: float, curve: Mapping[int, Rate]) -> Size | None:
    """The probit of power is nearly straight in the root of n. None if the curve does not cross the target."""
    sizes = np.array(sorted(curve))
    gaps = np.array([probit(curve[n]) for n in sizes]) - special.ndtri(power)
    crossings = np.flatnonzero((gaps[:-1] < 0) & (gaps[1:] >= 0))
    if not len(crossings):
        return None
    below, above = sizes[crossings[-1] : crossings[-1] + 2].tolist()
    near = (np.abs(gaps) < NEARBY) | (sizes == below) | (sizes == above)
    probits, replicates = gaps[near] + special.ndtri(power), np.array([curve[n].replicates for n in sizes[near]])
    information = replicates * np.exp(-(probits**2)) / (2 * np.pi * special.ndtr(probits) * special.ndtr(-probits))
    (slope, intercept), covariance = np.polyfit(np.sqrt(sizes[near]), gaps[near], 1, w=information**0.5, cov="unscaled")
    if slope <= 0:
        return None
    root = float(np.clip(-intercept / slope, math.sqrt(sizes[0]), math.sqrt(sizes[-1])))
    margin = special.ndtri((1 + CONFIDENCE) / 2) * math.sqrt([root, 1] @ covariance @ [root, 1]) / slope
    return Size(*(math.ceil(max(end, 1) ** 2) for end in (root, root - margin, root + margin)))
