"""Means compared in pairs, with p-values adjusted for the number of pairs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from engine.inference.estimates import Estimate, holm
from engine.inference.inference import Inference
from engine.inference.quantity import Quantity


@dataclass(frozen=True)
class Pair:
    """The mean at the place `later` against that at `earlier`. `adjusted_p` is Holm's, and None without a ratio."""

    earlier: int
    later: int
    log_ratio: Estimate | None
    difference: Estimate | None
    adjusted_p: float | None


def places_in_pairs(places: Iterable[int]) -> list[tuple[int, int]]:
    return list(combinations(places, 2))


def compare_pairs(inference: Inference, means: Sequence[Quantity], places: Sequence[tuple[int, int]]) -> list[Pair]:
    """Holm's method holds under any dependence, and so for whatever covariance the `inference` has."""
    contrasts = inference.contrasts([(means[later], means[earlier]) for earlier, later in places])
    adjusted = holm(np.array([contrast.log_ratio.p if contrast.log_ratio else np.nan for contrast in contrasts]))
    return [
        Pair(*pair, contrast.log_ratio, contrast.difference, None if np.isnan(p) else p)
        for pair, contrast, p in zip(places, contrasts, adjusted.tolist(), strict=True)
    ]
