"""The answer in words when groups are compared, and the tables behind it."""

import math
from dataclasses import dataclass

import numpy as np

from engine.fitting.variables import Categorical, level_name
from engine.inference.effects import Effect, GroupEffects
from engine.modelling.headline import GroupTotals, Headline
from engine.modelling.regression import Regression
from engine.presenting.wording import (
    change_phrase,
    interval_cells,
    interval_headers,
    interval_phrase,
    ratio_cells,
    ratio_headers,
    ratio_phrase,
)
from engine.report.formats import Format, format_value, listed, p_phrase, sentence_case
from engine.report.precision import clear_below, level_text
from engine.report.tree import Header, Node, Row, Table, Text

MOST_SENTENCES = 4


def headline_method(headline: Headline) -> str:
    errors = "HC3" if headline.fit.sample.clusters is None else "leaving out one cluster at a time"
    return (
        f"From Poisson regression with robust errors ({errors}) and t on "
        f"{headline.inference.covariance.df:,.0f} degrees of freedom, which hold whichever model describes the counts."
    )


def rate_scale(regression: Regression) -> tuple[float, str]:
    """What turns a mean count into a rate of readable size, and that rate's unit. Without exposure, 1 and nothing."""
    if not regression.exposure:
        return 1.0, ""
    sample = regression.sample
    exposure = float(sample.weights @ np.exp(sample.offset)) / sample.n
    units = 10.0 ** max(0, math.ceil(-math.log10(sample.mean / exposure) - 1e-9))
    return units / exposure, f'per {units:,.0f} of "{regression.exposure}"'


@dataclass(frozen=True)
class GroupAnswer:
    regression: Regression
    headline: Headline
    group: Categorical
    comparison: GroupEffects
    totals: GroupTotals

    @classmethod
    def of(cls, regression: Regression, headline: Headline) -> "GroupAnswer | None":
        if regression.group and headline.comparison and headline.totals:
            return cls(regression, headline, regression.group, headline.comparison, headline.totals)
        return None

    @property
    def _reference(self) -> str:
        return level_name(self.group, self.group.levels[0])

    @property
    def _subject(self) -> str:
        return f"the rate of {self.regression.outcome}" if self.regression.exposure else self.regression.outcome

    def sentences(self, randomised: bool) -> list[Node]:
        others = self.regression.adjusted_for
        context = f"n = {self.regression.selection.n:,}" + (f"; adjusted for {listed(others, 4)}" if others else "")
        effects = self.comparison.effects
        if len(effects) == 1:
            figures = sentence_case("; ".join(self._figures(effects[0])))
            line = "; ".join(filter(None, [figures, context]))
            return [Text(self._finding(effects[0], randomised), "answer"), Text(f"{line}.")]
        joint = self.comparison.joint
        if joint is None:
            lead = f"{self.regression.outcome}: each group against {self._reference}"
        elif joint.p >= clear_below():
            lead = f"No clear difference in {self._subject} between the {len(self.group.levels)} groups"
        elif randomised:
            lead = f"{self.group.title} changed {self._subject}"
        else:
            lead = f"{self.group.title} is associated with {self._subject}"
        lines = [Text(self._line(effect), "bullet") for effect in effects[:MOST_SENTENCES]]
        rest = " The other groups are under Estimates." if len(effects) > MOST_SENTENCES else ""
        test = f"All groups together: {p_phrase(joint.p)}; " if joint else ""
        return [Text(lead, "answer"), Text(f"{test}{context}.{rest}"), *lines]

    def _finding(self, effect: Effect, randomised: bool) -> str:
        level = level_name(self.group, effect.level)
        if no_events := self.headline.no_events.get(effect.level):
            return f"{self.regression.outcome}: none at all with {no_events.empty}, against some with {no_events.other}"
        if effect.log_ratio is None:
            return f"{level} cannot be compared with {self._reference}"
        if effect.log_ratio.p >= clear_below():
            return f"No clear difference in {self._subject} between {level} and {self._reference}"
        change = change_phrase(effect.log_ratio.exponentiated[0])
        against = f"{change} {'as' if change.endswith('as high') else 'than'} with {self._reference}"
        if randomised:
            return f"With {level}, {self._subject} was {against}"
        way, outcome = "higher" if effect.log_ratio.value > 0 else "lower", self.regression.outcome
        amount = f"a {way} rate of {outcome}" if self.regression.exposure else f"{way} {outcome}"
        return f"{level} is associated with {amount}: {against}"

    def _figures(self, effect: Effect) -> list[str]:
        figures = []
        if no_events := self.headline.no_events.get(effect.level):
            limit = format_value(no_events.limit, Format.RATIO)
            figures.append(
                f"ratio of {no_events.empty} to {no_events.other} at most {limit} (one-sided {level_text()} limit), "
                f"exact {p_phrase(no_events.p)}"
            )
        if effect.log_ratio:
            figures.append(ratio_phrase(effect.log_ratio))
            if effect.log_ratio.p >= clear_below():
                _, low, high = effect.log_ratio.exponentiated
                figures[0] += f", so anything from {change_phrase(low)} to {change_phrase(high)} is plausible"
        if effect.difference and not no_events:
            scale, unit = rate_scale(self.regression)
            value, low, high = (scale * each for each in (effect.difference.value, *effect.difference.interval))
            style = Format.STATISTIC if high - low > 0.2 else Format.ESTIMATE
            figures.append(f"difference {interval_phrase(value, low, high, style)} {unit}".strip())
            if effect.log_ratio and (effect.log_ratio.p < clear_below()) != (low * high > 0):
                figures[-1] += ", whose interval is worked out separately and can disagree in so close a case"
        return figures

    def _line(self, effect: Effect) -> str:
        pair = f"{level_name(self.group, effect.level)} against {self._reference}"
        if effect.log_ratio:
            return f"{pair}: {change_phrase(effect.log_ratio.exponentiated[0])}; {ratio_phrase(effect.log_ratio)}"
        return f"{pair}: {'; '.join(self._figures(effect)) or 'cannot be compared'}"

    def effect_table(self) -> Table:
        scale, unit = rate_scale(self.regression)
        rows = []
        for effect in self.comparison.effects:
            difference = effect.difference and effect.difference.scaled(scale)
            ratio = (*ratio_cells(effect.log_ratio)[:-1], self.headline.p(effect))
            rows.append(Row((f"{effect.level} vs {self.group.levels[0]}", *ratio, *interval_cells(difference))))
        notes = [headline_method(self.headline)]
        if unit:
            notes.append(f"Differences are in events {unit}.")
        if joint := self.comparison.joint:
            statistic = format_value(joint.statistic / joint.df, Format.STATISTIC)
            notes.append(f"All groups together: F on {joint.df} degrees of freedom = {statistic}, {p_phrase(joint.p)}.")
        headers = (
            Header(self.group.title),
            *ratio_headers(),
            *interval_headers("Difference", Format.ESTIMATE, "difference"),
        )
        return Table("headline", "Overall effect", headers, tuple(rows), tuple(notes))

    def groups_table(self) -> Table:
        scale, unit = rate_scale(self.regression)
        totals, measure = self.totals, "Rate" if unit else "Mean"
        crude = scale * totals.observed_means
        known = any(effect.difference for effect in self.comparison.effects)
        adjusted = [
            scale * mean.value if known and (effect is None or effect.difference) else None
            for mean, effect in zip(self.comparison.means, (None, *self.comparison.effects), strict=True)
        ]
        headers = (
            Header(self.group.title),
            Header("n", Format.WHOLE),
            Header("Events", Format.WHOLE if self.regression.sample.whole else Format.STATISTIC),
            Header("Observed", Format.ESTIMATE, measure),
            Header("Adjusted", Format.ESTIMATE, measure, "headline"),
        )
        columns = self.group.levels, totals.n.tolist(), totals.events.tolist(), crude.tolist(), adjusted
        notes = ["Adjusted: as if everyone had been in that group, with their other predictors unchanged."]
        if unit:
            notes.append(f"Rates are events {unit}.")
        return Table("groups", "The groups", headers, tuple(map(Row, zip(*columns, strict=True))), tuple(notes))
