"""Every pair of three or more groups, by the answer's method."""

from dataclasses import replace

from engine.inference.pairs import Pair, compare_pairs, places_in_pairs
from engine.modelling.headline import Headline
from engine.modelling.regression import Regression


def group_pairs(regression: Regression, headline: Headline) -> list[Pair]:
    """A pair that the answer could not compare has no estimate, and is not counted in the adjustment."""
    group, comparison, totals = regression.group, headline.comparison, headline.totals
    if group is None or comparison is None or totals is None or len(group.levels) < 3:
        return []
    design, places = regression.sample.count_design, range(len(group.levels))
    usable = [
        place
        for place in places
        if totals.units[place] > 1 and totals.events[place] > 0 and not design.confounded({group.name: place})
    ]
    found = compare_pairs(headline.inference, comparison.means, places_in_pairs(usable))
    if headline.fit.lost_intercepts:
        found = [replace(pair, difference=None) for pair in found]
    by_places = {(pair.earlier, pair.later): pair for pair in found}
    return [by_places.get(pair) or Pair(*pair, None, None, None) for pair in places_in_pairs(places)]
