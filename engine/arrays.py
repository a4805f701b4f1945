"""The array types that signatures name, and small summaries of arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def totals_by(groups: Integers, values: Floats, size: int = 0) -> Floats:
    """The sum of the values in each group, for groups numbered from 0."""
    return np.bincount(groups, values, size).astype(float, copy=False)


def weighted_quantiles(values: Floats, weights: Floats, shares: ArrayLike) -> Floats:
    """For each share, the lowest of the values at or below which that share of the weight lies."""
    return np.asarray(np.quantile(values, np.asarray(shares, float), weights=weights, method="inverted_cdf"))


def stable_order(values: Floats) -> Integers:
    """NumPy sorts 16-bit integers by their digits, many times as fast, and most counts fit in them."""
    with np.errstate(invalid="ignore"):
        short = values.astype(np.uint16)
    return np.argsort(short if np.array_equal(short, values) else values, kind="stable")


def all_whole(values: np.ndarray) -> bool:
    return bool((values == np.floor(values)).all())
