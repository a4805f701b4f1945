"""Means compared in pairs, with Holm's allowance for making them all, and the letters that sum the pairs up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, count, product
from string import ascii_lowercase

import numpy as np

from engine.inference.estimates import Estimate, holm
from engine.inference.inference import Inference
from engine.inference.quantity import Quantity

# With more levels than this, each is compared with the reference alone.
MOST_LEVELS_IN_PAIRS = 10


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


def places_to_compare(places: Sequence[int]) -> list[tuple[int, int]]:
    return [pair for pair in places_in_pairs(places) if len(places) <= MOST_LEVELS_IN_PAIRS or pair[0] == places[0]]


def compare_pairs(inference: Inference, means: Sequence[Quantity], places: Sequence[tuple[int, int]]) -> list[Pair]:
    """Holm's method holds under any dependence, and so for whatever covariance the `inference` has."""
    contrasts = inference.contrasts([(means[later], means[earlier]) for earlier, later in places])
    adjusted = holm(np.array([contrast.log_ratio.p if contrast.log_ratio else np.nan for contrast in contrasts]))
    return [
        Pair(*pair, contrast.log_ratio, contrast.difference, None if np.isnan(p) else p)
        for pair, contrast, p in zip(places, contrasts, adjusted.tolist(), strict=True)
    ]


def letters(values: Sequence[float], pairs: Sequence[Pair], level: float) -> list[str]:
    """Two means share a letter just if their adjusted p is `level` or more (Piepho 2004). "a" is the lowest's.

    A mean that could be compared with no other has none.
    """
    compared = frozenset(place for pair in pairs if pair.log_ratio for place in (pair.earlier, pair.later))
    sets = {compared}
    for pair in (pair for pair in pairs if pair.adjusted_p is not None and pair.adjusted_p < level):
        ends = {pair.earlier, pair.later}
        whole = {members for members in sets if not ends <= members}
        split = {members - {end} for members in sets - whole for end in ends}
        sets = whole | {members for members in split if not any(members <= other for other in whole)}
    needed = sorted(sets, key=lambda members: sorted((values[place], place) for place in members))
    # Sets overlap, and one whose every pair lies in another says nothing more.
    for members in sorted(needed, key=len):
        others = [other for other in needed if other is not members]
        if all(any({a, b} <= other for other in others) for a in members for b in members):
            needed = others
    names = ("".join(name) for size in count(1) for name in product(ascii_lowercase, repeat=size))
    named, joint = list(zip(needed, names, strict=False)), " " * (len(needed) > len(ascii_lowercase))
    return [joint.join(name for members, name in named if place in members) for place in range(len(values))]
