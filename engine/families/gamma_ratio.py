"""A(y, alpha) = log Gamma(y + r) - log Gamma(r) - y log r with r = 1/alpha: the negative binomial's hard term."""

import numpy as np
from scipy.special import digamma, gammaln, zeta

from engine.arrays import Floats
from engine.families.base import Counts

# Above this r, differences of gammaln lose more digits than Stirling's series does.
STIRLING_FROM = 50.0
LONGEST_SUM = 400
SERIES_FROM_LENGTH = 300


def gamma_ratio_by_row(counts: Counts, alpha: Floats) -> Floats:
    """A and its first two derivatives in log alpha, shape (3, ..., rows), computed once for each distinct count.

    An `alpha` whose last axis is longer than 1 has a value for each row, so nothing can be shared.
    """
    if alpha.shape[-1] > 1:
        return gamma_ratio(counts.values, alpha)
    if counts.whole and counts.distinct[-1] <= LONGEST_SUM:
        # For whole y, A is the sum of log(1 + j alpha) over j < y.
        steps = np.maximum(np.arange(-1, counts.distinct[-1]), 0) * alpha
        share = steps / (1 + steps)
        table = np.array([np.log1p(steps), share, share / (1 + steps)]).cumsum(axis=-1)
        return table.take(counts.whole_values, axis=-1)
    return gamma_ratio(counts.distinct, alpha).take(counts.positions, axis=-1)


def gamma_ratio(values: Floats | float, alpha: Floats) -> Floats:
    """A and its first two derivatives in log alpha, stacked on a new first axis."""
    size = 1 / alpha
    large = size > STIRLING_FROM
    if np.all(large):
        return _by_stirling(values, size)
    direct = _directly(values, size)
    return np.where(large, _by_stirling(values, np.maximum(size, STIRLING_FROM)), direct) if np.any(large) else direct


def gamma_ratio_alone(values: Floats | float, size: Floats) -> Floats:
    """A without its derivatives, which cost far more, given r."""
    large = np.maximum(size, STIRLING_FROM)
    total = values + large
    by_stirling = (total - 0.5) * np.log1p(values / large) - values + (_rest(total) - _rest(large))
    return np.where(size > STIRLING_FROM, by_stirling, gammaln(values + size) - gammaln(size) - values * np.log(size))


def _directly(values: Floats | float, size: Floats) -> Floats:
    total = values + size
    slope = size * (digamma(total) - digamma(size))
    value = gammaln(total) - gammaln(size) - values * np.log(size)
    return np.array([value, values - slope, slope + size**2 * (_trigamma(total) - zeta(2, size))])


def _trigamma(x: Floats) -> Floats:
    """SciPy's is slow on the long arrays that fractional counts give, so those go up by recurrence to its series."""
    if np.size(x) < SERIES_FROM_LENGTH:
        exact: Floats = zeta(2, x)
        return exact
    inverse = 1 / (x + 12)
    square = inverse * inverse
    tail = 1 / 6 - square * (1 / 30 - square * (1 / 42 - square * (1 / 30 - square * (5 / 66 - square * 691 / 2730))))
    return inverse + square / 2 + inverse * square * tail + sum(1 / (x + step) ** 2 for step in range(12))


def _by_stirling(values: Floats | float, size: Floats) -> Floats:
    total = values + size
    growth = np.log1p(values / size)
    share = values / total
    rest, slope, curve = (high - low for high, low in zip(_remainder(total), _remainder(size), strict=True))
    value = (total - 0.5) * growth - values + rest
    first = values - size * growth - share / 2 - size * slope
    second = size * (growth - share - share / (2 * total) + slope + size * curve)
    return np.array([value, first, second])


def _rest(x: Floats) -> Floats:
    """What Stirling's formula leaves of log Gamma(x)."""
    inverse = 1 / x
    square = inverse * inverse
    return inverse * (1 / 12 - square * (1 / 360 - square / 1260))


def _remainder(x: Floats) -> tuple[Floats, Floats, Floats]:
    """That rest, and its two derivatives."""
    inverse = 1 / x
    square = inverse * inverse
    return (
        _rest(x),
        -square * (1 / 12 - square * (1 / 120 - square / 252)),
        inverse * square * (1 / 6 - square * (1 / 30 - square / 42)),
    )
