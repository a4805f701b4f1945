"""Newton's method with the exact Hessian, climbing from many points at once.

The points may be several starts on one likelihood or one start on each of many. Sharing each NumPy call among them
is what makes a thorough search affordable on small samples.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv

from engine.arrays import Flags, Floats, Integers

# Twice the gain that the next step promises (the Newton decrement), below which a climb has arrived.
TOLERANCE = 1e-10
MOST_PASSES = 150
FIRST_RADIUS = 2.0
# How many steps are taken at once on the way to infinity, and once the decrement is below FAR_TAIL.
TAIL_STRIDE, FAR_STRIDE = 4, 10
FAR_TAIL = 1e-3

# Given points (k, size) and which k of the starts they descend from: values, gradients and Hessians.
Objective = Callable[[Floats, Integers], tuple[Floats, Floats, Floats]]
# Given the same points, their values and their decrements: which of them are not worth following further.
StopRule = Callable[[Floats, Floats, Floats], Flags]


@dataclass(frozen=True, eq=False)
class Optima:
    """Where each climb ended, by start, and how many passes over the data it took."""

    points: Floats
    values: Floats
    hessians: Floats
    converged: Flags
    passes: Integers


def maximise(objective: Objective, starts: Floats, noise: float = 1e-12, stop: StopRule | None = None) -> Optima:
    """`noise` is the rounding error in a value. A climb towards a limit at infinity converges like any other."""
    count, size = starts.shape
    points, steps = starts.astype(float), np.zeros((count, size))
    values, decrements = np.full(count, -np.inf), np.full(count, np.inf)
    hessians, radii = np.zeros((count, size, size)), np.full(count, FIRST_RADIUS / 2)
    converged, passes = np.zeros(count, bool), np.zeros(count, int)
    active = np.arange(count)
    with np.errstate(all="ignore"):
        for _ in range(MOST_PASSES):
            trials = points[active] + steps[active]
            value, gradient, hessian = objective(trials, active)
            passes[active] += 1
            better = (value >= values[active] - noise) & np.isfinite(value + hessian.sum(axis=(1, 2)))
            going = np.ones(len(active), bool)
            if not better.all():
                back = active[~better]
                radii[back] = np.abs(steps[back]).max(axis=1) / 4
                steps[back] /= 4
                stuck = radii[back] < 1e-12
                converged[back] = stuck & (decrements[back] < 1e-6 + 100 * noise)
                going[~better] = ~stuck
                trials, value, gradient, hessian = trials[better], value[better], gradient[better], hessian[better]
            moved = active[better]
            last_step, last_decrement = steps[moved], decrements[moved]
            radii[moved] = radius = np.maximum(
                radii[moved], 2 * np.abs(last_step).max(axis=1, initial=FIRST_RADIUS / 2)
            )
            step = _ascent(gradient, hessian, radius)
            decrement = (step * gradient).sum(axis=1)
            # On the way to infinity each step has the same length and gains 1/e of the last; stride out instead.
            if (tail := (decrement < 0.1) & (decrement > 0.2 * last_decrement)).any():
                tail &= ((step * last_step).sum(axis=1) > 0) & (np.abs(step).max(axis=1) > 0.2)
                step[tail] *= np.where(decrement[tail] < FAR_TAIL, FAR_STRIDE, TAIL_STRIDE)[:, np.newaxis]
            # With huge counts the decrement stops falling at the rounding error instead.
            arrived = (decrement < TOLERANCE) | ((decrement < noise) & (decrement > 0.9 * last_decrement))
            points[moved], values[moved], hessians[moved] = trials, value, hessian
            steps[moved], decrements[moved], converged[moved] = step, decrement, arrived
            going[better] = ~(arrived | stop(trials, value, decrement) if stop else arrived)
            active = active[going]
            if not len(active):
                break
    # The last step is free accuracy, unless it is a long one along a flat direction.
    polish = converged & (np.abs(steps).max(axis=1) < 1e-3)
    points[polish] += steps[polish]
    return Optima(points, values, hessians, converged, passes)


def _ascent(gradient: Floats, hessian: Floats, radii: Floats) -> Floats:
    """Newton's own step where it is uphill and within the radius, as most are. The others cost ten times as much."""
    steps, failed = np.empty(gradient.shape), np.empty(len(gradient), bool)
    for climb, information in enumerate(-hessian):
        _, steps[climb], failed[climb] = dposv(information, gradient[climb])
    failed |= ~(np.abs(steps).max(axis=1) <= radii)
    if failed.any():
        steps[failed] = _guarded_ascent(gradient[failed], hessian[failed], radii[failed])
    return steps


def _guarded_ascent(gradient: Floats, hessian: Floats, radii: Floats) -> Floats:
    """Newton's step with the wrong curvatures flipped, and capped along each principal direction on its own."""
    scale = 1 / np.sqrt(np.maximum(np.abs(np.einsum("kii->ki", hessian)), 1))
    curvatures, directions = np.linalg.eigh(hessian * scale[:, np.newaxis] * scale[..., np.newaxis])
    directions *= scale[..., np.newaxis]
    lengths = (gradient[:, np.newaxis] @ directions)[:, 0] / np.maximum(np.abs(curvatures), 1e-15)
    longest = radii[:, np.newaxis] / np.abs(directions).max(axis=1)
    return (directions @ np.minimum(np.maximum(lengths, -longest), longest)[..., np.newaxis])[..., 0]
