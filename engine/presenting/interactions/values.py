"""An interaction in results.json."""

import math
from collections.abc import Callable, Sequence

from engine.inference.pairs import Pair
from engine.modelling.interactions import CellMeans, Interaction
from engine.presenting.interactions.sentences import outer_of
from engine.presenting.values import Values, pair_values, tested_ratio_values


def interaction_values(found: Interaction) -> Values:
    outer, inner = outer_of(found).name, found.inner.variable.name
    marks = dict(enumerate(found.letters))
    if not isinstance(found, CellMeans):

        def level(place: int) -> Values:
            return {inner: found.inner.labels[place]}

        slopes = [
            {"at": level(place), **tested_ratio_values(slope), "letters": marks.get(place) or None}
            for place, slope in enumerate(found.log_ratios)
        ]
        return {"p": found.p, "step": found.step, "slopes": slopes, "pairs": _pairs(found.pairs, level, False)}

    def cell(place: int) -> Values:
        return dict(zip((outer, inner), found.labels(place), strict=True))

    means = [
        {
            "at": cell(place),
            "n": float(found.sizes[place]),
            **dict(zip(("mean", "ci_low", "ci_high"), map(_known, mean), strict=True)),
            "letters": marks.get(place) or None,
        }
        for place, mean in enumerate(found.means)
    ]
    within = {outer: _pairs(found.inner_within_outer, cell), inner: _pairs(found.outer_within_inner, cell)}
    return {"p": found.p, "means": means, "within": within, "pairs": _pairs(found.pairs, cell)}


def _known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _pairs(pairs: Sequence[Pair], at: Callable[[int], Values], of_means: bool = True) -> list[Values]:
    return [{"at": at(pair.later), "against": at(pair.earlier), **pair_values(pair, of_means)} for pair in pairs]
