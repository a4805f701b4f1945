"""Jump to reference and the tipping point, in words and a plot."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.fitting.variables import Categorical, level_name
from engine.modelling.missing.leavers import Sensitivity, Tipping
from engine.modelling.regression import Regression
from engine.presenting.values import Values, ratio_values, tested_ratio_values
from engine.presenting.wording import interval_name, ratio_interval
from engine.report.formats import Format, format_value
from engine.report.plot import Axis, Band, Line, Mark, Plot, Rule, Series
from engine.report.references import Citations, Reference
from engine.report.tree import Node, Text

MOST_TOLD = 4


def _times(multiplier: float) -> str:
    return f"{multiplier:.{3 if 0.9 < multiplier < 1.1 else 2}g} times the rate of those who stayed"


@dataclass(frozen=True)
class Leavers:
    found: Sensitivity
    group: Categorical
    regression: Regression
    is_planned: bool

    @property
    def _planned(self) -> str:
        scale, length = self.regression.time_scale, f"{self.found.planned:g}"
        if scale is None:
            return f"{length} ({self.regression.exposure})"
        return f"{length} {scale.recorded[:-1] if self.found.planned == 1 else scale.recorded}"

    @property
    def _reference(self) -> str:
        return level_name(self.group, self.group.levels[0])

    def tipping_sentence(self, tipping: Tipping, past: bool = False) -> str:
        who, holds = f"those who left {level_name(self.group, tipping.level)}", "held" if past else "holds"
        if tipping.at is None:
            return f"The conclusion {holds} even if {who} had {_times(tipping.multipliers[-1])}."
        if tipping.at == 1:
            return f"The conclusion {'changed' if past else 'changes'} even if {who} had the rate of those who stayed."
        if tipping.was_clear:
            return f"The conclusion {holds} unless {who} had {_times(tipping.at)}."
        clear = "There would be a clear difference" if self.found.bound == 1 else "Non-inferiority would be shown"
        return f"{clear} only if {who} had at {'most' if tipping.at < 1 else 'least'} {_times(tipping.at)}."

    def _jump_sentence(self, tipping: Tipping) -> str:
        return (
            f"If the {tipping.leavers:,} who left {level_name(self.group, tipping.level)} then did as they would have "
            f"with {self._reference} (jump to reference), the ratio is {ratio_interval(tipping.jumped)}."
            if tipping.jumped
            else ""
        )

    def nodes(self) -> Iterator[Node]:
        if not self.found.groups:
            yield Text(f"Nobody left a group that can be compared with {self._reference}, so there is nothing to vary.")
        for tipping in self.found.groups[:MOST_TOLD]:
            yield Text(self.tipping_sentence(tipping), "strong")
            yield from [Text(jumped)] if (jumped := self._jump_sentence(tipping)) else []
            yield self._plot(tipping)
        if self.found.planned:
            text = (
                f"Follow-up is taken to have been planned as {self._planned}. The rest of an early leaver's "
                "count is drawn from a negative binomial model, given their count so far."
            )
            yield Text(text, "note")

    def _plot(self, tipping: Tipping) -> Plot:
        order, name = np.argsort(tipping.multipliers), level_name(self.group, tipping.level)
        x, series = np.array(tipping.multipliers)[order], Series(f"Ratio with {interval_name()}", 1)
        ratio, low, high = np.array([found.exponentiated for found in tipping.log_ratios])[order].T
        marks: list[Mark] = [Band(series, x, low, high), Rule(self.found.bound), Line(series, x, ratio, markers=True)]
        bound = (
            "no difference" if self.found.bound == 1 else f"the margin, {format_value(self.found.bound, Format.RATIO)}"
        )
        return Plot(
            f"tipping_{tipping.level}",
            f"Tipping point for {name}",
            Axis(
                "Rate of those who left, over that of those who stayed",
                ticks=tuple((at, f"{at:.3g}") for at in x),
                log=True,
            ),
            Axis(f"{name} over {self._reference}", Format.RATIO, log=True),
            (*marks, *([Rule(tipping.at, vertical=True)] if tipping.at else [])),
            f"The level line marks {bound}{', and the upright one where the interval meets it' * bool(tipping.at)}. "
            f"Those who left {self._reference} are taken to be like those who stayed in it.",
        )

    def methods(self, cite: Citations) -> str:
        unseen = ["missing outcomes"] * self.regression.imputes_outcome
        if self.found.planned:
            # Only the analyst can say what was planned.
            length = f"the {'planned' if self.is_planned else 'usual'} {self._planned} of follow-up"
            unseen.append(f"events between early withdrawal and {length}")
        return (
            f"In sensitivity analyses, {' and '.join(unseen)} were imputed by jump to reference "
            f"({cite(Reference.KEENE)}) and with their rate varied to find a tipping point."
        )

    def results(self) -> Iterator[str]:
        for tipping in self.found.groups[:MOST_TOLD]:
            if tipping.jumped:
                who = f"the {tipping.leavers:,} who left {level_name(self.group, tipping.level)}"
                yield f"Under jump to reference for {who}, the ratio was {ratio_interval(tipping.jumped)}."
            yield self.tipping_sentence(tipping, past=True)

    @property
    def values(self) -> Values:
        groups = [
            {
                "level": tipping.level,
                "leavers": tipping.leavers,
                "jump_to_reference": tested_ratio_values(tipping.jumped),
                "tipping_point": tipping.at,
                "curve": [
                    {"multiplier": multiplier, **ratio_values(found)}
                    for multiplier, found in zip(tipping.multipliers, tipping.log_ratios, strict=True)
                ],
            }
            for tipping in self.found.groups
        ]
        return {"planned_follow_up": self.found.planned, "imputations": self.found.tables, "groups": groups}
