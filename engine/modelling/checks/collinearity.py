"""How nearly each predictor can be worked out from the others: Fox and Monette's (1992) variance inflation."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.fitting.design import Design, blocks
from engine.fitting.sample import Sample
from engine.fitting.variables import Variable
from engine.jobs import Job


@dataclass(frozen=True)
class Overlap:
    """`inflation` is of the variance, for each coefficient. `partner` is the predictor most like this one."""

    variable: Variable
    inflation: float
    partner: Variable


def overlaps(sample: Sample, job: Job) -> list[Overlap]:
    """The worst first. Interactions are left out, as they overlap their own predictors by construction."""
    designs = dict.fromkeys([sample.count_design, sample.zero_design])
    found = sorted(
        (overlap for d in designs for overlap in _overlaps(d, sample.weights, job)), key=lambda e: e.inflation
    )
    return sorted({overlap.variable: overlap for overlap in found}.values(), key=lambda overlap: -overlap.inflation)


def _overlaps(design: Design, weights: Floats, job: Job) -> list[Overlap]:
    columns = [column for column, term in enumerate(design.term_of) if len(term) == 1 and column not in design.aliased]
    places: dict[Variable, list[int]] = {}
    for place, column in enumerate(columns):
        places.setdefault(design.term_of[column][0], []).append(place)
    if len(places) < 2:
        return []
    # The columns' coordinates on the orthonormal basis, less the intercept's, give their covariance.
    coordinates, origin = np.zeros((len(columns), design.size)), design.columns(slice(0, 1))[columns]
    for block in blocks(design.rows):
        job.check()
        coordinates += ((design.columns(block)[columns] - origin) * weights[block]) @ design.basis[:, block].T
    units = coordinates[:, 1:] / np.linalg.norm(coordinates[:, 1:], axis=1, keepdims=True)
    correlation = units @ units.T
    inverse = np.linalg.inv(correlation)

    def log_size(matrix: Floats, chosen: list[int]) -> float:
        return float(np.linalg.slogdet(matrix[np.ix_(chosen, chosen)])[1])

    found = []
    for variable, own in places.items():
        job.check()
        apart = {
            other: log_size(correlation, own + theirs) - log_size(correlation, theirs)
            for other, theirs in places.items()
            if other is not variable
        }
        inflation = np.exp((log_size(correlation, own) + log_size(inverse, own)) / len(own))
        found.append(Overlap(variable, float(inflation), min(apart, key=apart.__getitem__)))
    return found
