"""The answer in words when groups are compared, and the tables behind it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.advice.names import POPULATION
from engine.arrays import Flags
from engine.fitting.variables import Categorical, level_name
from engine.inference.effects import Effect, GroupEffects
from engine.inference.estimates import Estimate
from engine.inference.inference import Prediction
from engine.messages import Statement
from engine.modelling.findings import Finding
from engine.modelling.headline import GroupTotals, Headline
from engine.modelling.regression import Regression
from engine.presenting.nouns import count_phrase, size_phrase
from engine.presenting.trial.margin import margin_statement
from engine.presenting.wording import (
    bullet,
    change_phrase,
    interval_phrase,
    lead,
    no_clear,
    ratio_phrase,
)
from engine.report.formats import Format, every, format_value, listed, p_phrase, sentence_case
from engine.report.precision import clear_below, level_text
from engine.report.tree import Figures

MOST_SENTENCES = MOST_NAMED = 4


def headline_method(headline: Headline) -> str:
    if headline.method.is_protocol:
        return f"By {headline.method.phrase}, as the protocol fixed."
    return f"By {headline.method.phrase}."


def method_note(headline: Headline) -> Statement:
    """For the screen alone, since a manuscript has its Methods."""
    return Statement("", brief=headline_method(headline), style="note")


def rate_scale(regression: Regression) -> tuple[float, str]:
    """What turns a mean count into a rate of readable size, and that rate's unit. Without exposure, 1 and nothing."""
    if regression.ceiling and regression.ceiling.column:
        sample = regression.sample
        return 100 * sample.n / float(sample.weights @ np.exp(sample.offset)), f"per 100 of {regression.ceiling.title}"
    if not regression.exposure:
        return 1.0, ""
    sample, scale = regression.sample, regression.time_scale
    exposure = float(sample.weights @ np.exp(sample.offset)) / sample.n * (scale.factor if scale else 1)
    units = 10.0 ** max(0, math.ceil(-math.log10(sample.mean / exposure) - 1e-9))
    if sample.sampling.are_totals:
        # The usual units of public health, large enough for the rarest stratum too.
        units = next((usual for usual in (1e2, 1e3, 1e5) if usual >= 10 * units), max(1e6, units)) if units > 1 else 1
        if scale and units > 1:
            return units / exposure, f"per {units:,.0f} person-{scale.reported}"
    if scale is None:
        return units / exposure, _per_amount(units, regression.exposure)
    # A rate of 0.4 a year reads better than 4 in 10 years.
    units = 1 if units == 10 else units
    one = "an hour" if scale.reported == "hours" else f"a {scale.reported[:-1]}"
    return units / exposure, one if units == 1 else f"per {units:,.0f} {scale.reported} at risk"


def _per_amount(amount: float, title: str) -> str:
    """Of a denominator that is in no known unit of time."""
    if amount == 1:
        return f"per unit of {title}"
    is_plural = POPULATION.is_in(title) or (title.endswith("s") and " " not in title)
    return f"per {amount:,.0f} {title}" if is_plural else f"per {amount:,.0f} units of {title}"


def difference_style(difference: Estimate) -> Format:
    return Format.STATISTIC if np.ptp(difference.interval) > 0.2 else Format.ESTIMATE


def difference_figures(regression: Regression, difference: Estimate | None) -> Figures | None:
    if difference is None:
        return None
    scaled = difference.scaled(rate_scale(regression)[0])
    return Figures.of((scaled.value, *scaled.interval), difference_style(scaled))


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
    def is_one_alone(self) -> Flags:
        return self.totals.are_of_one(self.regression.sample)

    @cached_property
    def names(self) -> list[str]:
        """The reference comes first."""
        return [level_name(self.group, level) for level in self.group.levels]

    @property
    def _are_modelled(self) -> bool:
        return all(effect.difference for effect in self.comparison.effects)

    @property
    def are_adjusted(self) -> bool:
        """Whether the `levels` are as if everyone had been in that group."""
        return self._are_modelled and bool(self.regression.adjusted_for)

    @cached_property
    def levels(self) -> list[Prediction]:
        """Each group's mean or rate by the answer's method, so that their ratio is its ratio, or else as observed.

        That of a group of one would be a single person's value, and is NaN.
        """
        inference, scale = self.headline.inference, rate_scale(self.regression)[0]
        if self._are_modelled:
            levels = inference.predictions(inference.mean, [mean * scale for mean in self.comparison.means])
        else:
            levels = [Prediction(scale * mean) for mean in self.totals.observed_means.tolist()]
        return [Prediction(math.nan) if alone else own for own, alone in zip(levels, self.is_one_alone, strict=True)]

    @property
    def unit(self) -> str:
        return rate_scale(self.regression)[1]

    @property
    def noun(self) -> str:
        noun = "rate" if self.unit else "mean"
        return f"Adjusted {noun}" if self.are_adjusted else noun.capitalize()

    @property
    def _subject(self) -> str:
        return f"the rate of {self.regression.outcome}" if self.regression.exposure else self.regression.counted

    @property
    def _measure(self) -> str:
        """It takes a verb in the singular, which a title such as "Falls" does not."""
        if self.regression.exposure:
            return self._subject
        return f"the {count_phrase(self.regression) or f'mean of {self.regression.counted}'}"

    def statements(
        self, randomised: bool, modifiers: Iterable[Finding], margin: float | None = None
    ) -> list[Statement]:
        """`modifiers` are interactions with the group. With a `margin`, non-inferiority leads."""
        (first, *others), verdicts = self._overall(randomised), self.verdicts(margin)
        if len(verdicts) == 1:
            others = [replace(first, brief=f"{first.text}.", style="body"), *others]
            first = replace(verdicts[0], style="answer")
        elif verdicts:
            others += [Statement("", brief=f"{verdict.brief}.", on_card=True) for verdict in verdicts]
        return [first, *others, *map(self._variation, modifiers)]

    def verdicts(self, margin: float | None) -> list[Statement]:
        return [
            margin_statement(effect.log_ratio, level_name(self.group, effect.level), self.names[0], margin)
            for effect in self.comparison.effects
            if margin
        ]

    def _variation(self, finding: Finding) -> Statement:
        others = listed([variable.title for variable in finding.term if variable is not self.group])
        if finding.p is None:
            return Statement(
                f"The effect is an average over {others}; the data could not show whether it varied with that.",
                on_card=True,
            )
        verb = "varied" if finding.p < clear_below() else "did not clearly vary"
        return Statement(
            f"The effect is an average over {others}, with which it {verb} (interaction {p_phrase(finding.p)}).",
            on_card=True,
        )

    def _overall(self, randomised: bool) -> list[Statement]:
        others, effects, joint = self.regression.adjusted_for, self.comparison.effects, self.comparison.joint
        n = size_phrase(self.regression)
        context = [n, f"adjusted for {every(others)}"] if others else [n]
        written = [n, "adjusted as described"] if len(others) > MOST_NAMED else context
        if len(effects) == 1:
            figures = self._figures(effects[0])
            line = Statement(
                "", brief=sentence_case("; ".join([*figures, *context])) + "." if figures else f"{'; '.join(context)}."
            )
            return [self._finding(effects[0], randomised, "; ".join([*figures, *written])), line]
        if joint is None:
            first = lead(f"{self.regression.outcome}: each group against {self.names[0]}")
        elif joint.p >= clear_below():
            first = no_clear(f"difference in {self._subject} between the {len(self.group.levels)} groups")
        else:
            first = lead(f"{sentence_case(self._measure)} differed between the {len(self.group.levels)} groups")
        test = [f"All groups together: {p_phrase(joint.p)}"] if joint else []
        finding, brief = ("; ".join([*test, *parts]) + "." for parts in (written, context))
        rest = "The other groups are in the table." * (len(effects) > MOST_SENTENCES)
        return [
            first,
            Statement(finding, pointer=rest, brief=brief),
            *(bullet(self._line(effect)) for effect in effects[:MOST_SENTENCES]),
        ]

    def _finding(self, effect: Effect, randomised: bool, figures: str) -> Statement:
        level, outcome = level_name(self.group, effect.level), self.regression.outcome
        if no_events := self.headline.no_events.get(effect.level):
            return lead(
                f"{outcome}: none at all with {no_events.empty}, against some with {no_events.other}", f"; {figures}"
            )
        if effect.log_ratio is None:
            return lead(f"{level} cannot be compared with {self.names[0]}", f"; {figures}")
        if effect.log_ratio.p >= clear_below():
            return no_clear(f"difference in {self._subject} between {level} and {self.names[0]}", f": {figures}")
        against = change_phrase(effect.log_ratio.exponentiated[0], self.names[0])
        if randomised:
            return lead(f"With {level}, {self._measure} was {against}", f": {figures}")
        way = "higher" if effect.log_ratio.value > 0 else "lower"
        measure = f"rate of {outcome}" if self.regression.exposure else count_phrase(self.regression)
        amount = f"a {way} {measure}" if measure else f"{way} {self.regression.counted}"
        return lead(f"{level} is associated with {amount}: {against}", f"; {figures}")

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
            value, low, high = (scale * figure for figure in (effect.difference.value, *effect.difference.interval))
            style = difference_style(effect.difference.scaled(scale))
            figures.append(f"difference {interval_phrase(value, low, high, style)} {unit}".strip())
            if effect.log_ratio and (effect.log_ratio.p < clear_below()) != (low * high > 0):
                figures[-1] += ", whose interval is worked out separately and can disagree in so close a case"
        return figures

    def _line(self, effect: Effect) -> str:
        pair = f"{level_name(self.group, effect.level)} against {self.names[0]}"
        if effect.log_ratio:
            return f"{pair}: {change_phrase(effect.log_ratio.exponentiated[0])}; {ratio_phrase(effect.log_ratio)}"
        return f"{pair}: {'; '.join(self._figures(effect)) or 'cannot be compared'}"
