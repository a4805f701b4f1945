"""Each group's own mean or rate, as the card and the picture of the effect give it."""

import math
from dataclasses import dataclass

from engine.fitting.variables import level_name
from engine.inference.inference import Prediction
from engine.presenting.group_answer import GroupAnswer, rate_scale


@dataclass(frozen=True)
class GroupLevels:
    """The reference comes first. `are_adjusted` if they are as if everyone had been in that group.

    The level of a group of one would be a single person's value, and is NaN.
    """

    names: list[str]
    levels: list[Prediction]
    unit: str
    are_adjusted: bool

    @property
    def noun(self) -> str:
        noun = "rate" if self.unit else "mean"
        return f"Adjusted {noun}" if self.are_adjusted else noun.capitalize()


def group_levels(groups: GroupAnswer) -> GroupLevels:
    """By the answer's method, so that their ratio is its ratio. If it cannot give them all, they are as observed."""
    regression, inference = groups.regression, groups.headline.inference
    scale, unit = rate_scale(regression)
    names = [level_name(groups.group, level) for level in groups.group.levels]
    is_modelled = all(effect.difference for effect in groups.comparison.effects)
    if is_modelled:
        levels = inference.predictions(inference.mean, [mean * scale for mean in groups.comparison.means])
    else:
        levels = [Prediction(scale * mean) for mean in groups.totals.observed_means.tolist()]
    told = [Prediction(math.nan) if alone else level for level, alone in zip(levels, groups.is_one_alone, strict=True)]
    return GroupLevels(names, told, unit, is_modelled and bool(regression.adjusted_for))
