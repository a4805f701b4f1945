"""Plain summaries of a count, and whether its values heap at round numbers."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, totals_by

# A heap must stand this many standard errors above its neighbours, and be this many times as frequent.
HEAP_Z, HEAP_RATIO = 3.3, 1.5
_HIGHEST_HEAP = 1000


@dataclass(frozen=True)
class Summary:
    """Quartiles interpolate as in R and Excel. The variance divides by n - 1."""

    n: float
    events: float
    mean: float
    variance: float
    median: float
    lower_quartile: float
    upper_quartile: float
    maximum: float
    zero_share: float


def summary_of(ascending: Floats, weights: Floats) -> Summary:
    n, events = float(weights.sum()), float(weights @ ascending)
    variance = float(weights @ (ascending - events / n) ** 2) / (n - 1) if n > 1 else np.nan
    places = np.array([0.5, 0.25, 0.75]) * (n - 1)
    below, above = ascending[np.searchsorted(weights.cumsum(), [np.floor(places), np.ceil(places)], side="right")]
    median, lower, upper = (below + places % 1 * (above - below)).tolist()
    zero_share = float(weights[ascending == 0].sum()) / n
    return Summary(n, events, events / n, variance, median, lower, upper, float(ascending[-1]), zero_share)


def heaps_in(outcome: Floats, weights: Floats) -> list[int]:
    """Those of 2, 5, 7 and 10 whose multiples are far more frequent than the whole numbers around them."""
    kept = (outcome == np.floor(outcome)) & (outcome <= _HIGHEST_HEAP + 2)
    seen = totals_by(outcome[kept].astype(int), weights[kept], _HIGHEST_HEAP + 3)
    # From 4, because the peak of a smooth distribution can be sharp below that. No base takes credit for another's.
    k = np.arange(4, _HIGHEST_HEAP + 1)
    candidates = {
        2: (k % 2 == 0) & (k % 5 > 0) & (k % 7 > 0),
        5: k % 10 == 5,
        7: (k % 7 == 0) & (k % 5 > 0),
        10: k % 10 == 0,
    }
    found = [
        base
        for base, chosen in candidates.items()
        if all(_stands_out(seen, k[chosen], gap) for gap in ((1,) if base == 2 else (1, 2)))
    ]
    return [base for base in found if base != 10 or 5 not in found]


def _stands_out(seen: Floats, heaps: np.ndarray, gap: int) -> bool:
    """Against the counts `gap` to either side. One peak alone may simply be the mode."""
    around = np.zeros(len(seen))
    around[heaps - gap] += 0.5
    around[heaps + gap] += 0.5
    on, beside = seen[heaps].sum(), around @ seen
    peaks = seen[heaps] > np.maximum(seen[heaps - gap], seen[heaps + gap])
    return bool(peaks.sum() > 1 and on >= HEAP_RATIO * beside and on - beside > HEAP_Z * np.sqrt(on + around**2 @ seen))
