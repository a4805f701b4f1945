"""A two-part model's count part in rows about which it knows nothing, such as a site that has only zeros."""

from dataclasses import replace

import numpy as np

from engine.families.base import COUNT
from engine.families.two_part import Hurdle, TwoPart
from engine.fitting.fit import Fit
from engine.jobs import Job

# Of the largest eigenvalue: below it, a direction moves no row that has an event.
_NO_MOVE = 1e-12


def with_typical_unseen_counts(fit: Fit, tie: float, job: Job) -> Fit:
    """The likelihood is level there, so rounding error can carry a climb to absurd means.

    A hurdle's are put as near as can be to the median of the rows with events. An inflated model's count part may
    be what explains those zeros, and so is only ever lowered.
    """
    if fit.information.is_regular or not isinstance(fit.family, TwoPart):
        return fit
    place, is_hurdle = fit.likelihood.places[COUNT], isinstance(fit.family, Hurdle)
    zeros, events = np.split(fit.likelihood.designs[COUNT].basis, [fit.sample.zero_rows], axis=1)
    moves, directions = np.linalg.eigh(events @ events.T)
    free, parameters = directions[:, moves < _NO_MOVE * moves[-1]], fit.parameters.copy()
    if not free.size:
        return fit
    gaps = np.median(parameters[place] @ events) - parameters[place] @ zeros
    parameters[place] += free @ np.linalg.lstsq(zeros.T @ free, gaps if is_hurdle else np.minimum(gaps, 0))[0]
    is_level = is_hurdle or fit.likelihood.evaluate(parameters[np.newaxis], job)[0][0] > fit.loglik - tie
    return replace(fit, parameters=parameters) if is_level else fit
