"""Tells a spike from honest separation.

A zero part can often fence off a few zeros exactly, with coefficients running to infinity. That scores well and
predicts badly. A category that holds only zeros also has no finite estimate, but that is a finding,
and so is a large block of zeros at one end of a numeric predictor.
"""

import numpy as np

from engine.arrays import Flags
from engine.families.base import ZERO
from engine.families.two_part import Inflated
from engine.fitting.fit import Fit
from engine.fitting.information import LOADING_NOISE
from engine.fitting.sample import Sample
from engine.fitting.variables import Variable

CERTAIN_ABOVE = 1 - 1e-6
# A block is no lucky fence with this many observations, and this far below 0 in log chance of all being zeros.
LEAST_BLOCK, BLOCK_SURPRISE = 20, 10


def is_spike(fit: Fit, gain: float) -> bool:
    """`gain` is how far the fit scores above the same family without inflation."""
    family, sample = fit.family, fit.sample
    if fit.information.is_regular or not isinstance(family, Inflated):
        return False
    place, basis = fit.likelihood.places[ZERO], sample.zero_design.basis[:, : sample.zero_rows]
    is_certain = (family.link.chance(fit.parameters[place] @ basis) > CERTAIN_ABOVE) & ~_in_all_zero_category(sample)
    certain, weights = basis[:, is_certain], sample.weights[: sample.zero_rows] * is_certain
    # A fence around a block always takes in a few lucky zeros beside it.
    if 2 * weights @ _in_large_block(fit, family) > weights.sum():
        return False
    if gain < max(3 * sample.zero_design.size, 15):
        return certain.shape[1] > 0
    # A zero part that gains that much may be steep, and flat elsewhere for an honest reason: a site with no zeros.
    moves = np.linalg.norm(fit.information.flat[place].T @ certain, axis=0)
    return bool((moves > LOADING_NOISE * np.linalg.norm(certain, axis=0)).any())


def beyond_chance(sample: Sample) -> float:
    """A gain in log-likelihood that luck cannot give a fence: q coefficients can draw fewer than n^q of them."""
    return sample.zero_design.size * float(np.log(sample.n)) + 5


def zero_blocks(sample: Sample, variable: Variable) -> list[float]:
    """Those of a variable's lowest and highest values at which many observations have only zeros."""
    of_zeros, of_rest = np.split(variable.values, [sample.zero_rows])
    return [
        float(end)
        for end in (variable.values.min(), variable.values.max())
        if end not in of_rest and sample.weights[: sample.zero_rows] @ (of_zeros == end) >= LEAST_BLOCK
    ]


def _in_large_block(fit: Fit, family: Inflated) -> Flags:
    """For each zero, whether it is in a block that the count part cannot explain."""
    sample, found = fit.sample, np.zeros(fit.sample.zero_rows, bool)
    for variable in sample.zero_design.variables:
        for end in [] if variable.categories else zero_blocks(sample, variable):
            rows = np.flatnonzero(variable.values == end)
            found[rows] |= sample.weights[rows] @ family.base.log_probability(0.0, fit.linear(rows)) < -BLOCK_SURPRISE
    return found


def _in_all_zero_category(sample: Sample) -> Flags:
    """For each zero, whether some category (or cell of an interaction) that it belongs to holds only zeros."""
    found = np.zeros(sample.zero_rows, bool)
    for term in sample.zero_design.terms:
        cells = np.zeros(len(sample), int)
        for variable in term:
            if categories := variable.categories:
                cells = cells * len(categories.levels) + categories.values
        has_events = np.bincount(cells[sample.zero_rows :], minlength=cells.max() + 1) > 0
        found |= ~has_events[cells[: sample.zero_rows]]
    return found
