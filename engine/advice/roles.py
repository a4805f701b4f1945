"""What the wizard needs to know about the data: which columns fit which role, and what deserves a question."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from engine.advice.column_profile import Profile, present_values
from engine.advice.row_meaning import Proposal
from engine.data.dataset import Column, Kind
from engine.messages import Notice
from engine.modelling.limits import MOST_GROUPS
from engine.report.formats import Format, format_value, whole_percent

Role = Literal["count", "group", "predictor", "exposure", "weights", "subject", "time", "event"]


@dataclass(frozen=True)
class Advice:
    """`summaries` and `notices` are keyed by the spec's key that they concern; `profiles` by column name."""

    profiles: Mapping[str, Profile] = field(default_factory=dict)
    summaries: Mapping[str, str] = field(default_factory=dict)
    notices: Mapping[str, tuple[Notice, ...]] = field(default_factory=dict)
    proposal: Proposal | None = None
    cuts: tuple[float, ...] = ()  # to start from, for bands of the spec's `count`
    baseline_visits: tuple[str, ...] = ()  # those that are taken to precede treatment, said or not
    within_subjects: tuple[str, ...] = ()  # the columns whose effect could differ between subjects
    # Of a series: its periods' labels by their keys, unless they are too many; the key of the period that each key
    # of the spec names; and the word for one period.
    periods: Mapping[str, str] = field(default_factory=dict)
    chosen_periods: Mapping[str, str] = field(default_factory=dict)
    period_unit: str = ""

    def levels(self, name: str) -> tuple[str, ...]:
        return self.profiles[name].levels if name in self.profiles else ()

    def with_notices(self, key: str, notices: Iterable[Notice]) -> "Advice":
        return replace(self, notices={**self.notices, key: tuple(notices)})

    def misfit(self, column: Column, role: Role) -> str:
        """Why the column cannot play the role, such as "holds text"; empty if it can.

        A fault in a few cells is no reason: running the analysis names those cells and offers a remedy.
        """
        if role in ("count", "exposure", "weights") and column.kind is not Kind.NUMBER:
            return "" if column.labels_amounts else "holds dates" if column.kind is Kind.DATE else "holds text"
        facts = self.profiles.get(column.name)
        return "" if facts is None or column.strays or column.doubt else _misfit(facts, role)


def _misfit(facts: Profile, role: Role) -> str:
    if not facts.present:
        return "is empty"
    if role in ("count", "exposure", "weights"):
        # One negative value, however frequent, is likely a code for "missing".
        coded = sum(level.startswith("-") for level in facts.levels) == 1
        return "has many negative values" if facts.negatives > max(3, facts.present / 4) and not coded else ""
    if len(facts.levels) == 1:
        return "has only one value"
    if role == "event" and len(facts.levels) != 2:
        return "has over two values"
    if role == "group" and not 0 < len(facts.levels) <= MOST_GROUPS:
        return "has too many values"
    if role == "subject" and not facts.whole:
        return "has fractions"
    return ""


def describe_counts(outcome: Column, weights: Column | None = None, is_survey: bool = False) -> str:
    """Such as "Mean 4.20; 38% zeros; the variance is 14 times the mean."."""
    if weights is None:
        values = present_values(outcome)
        repeats = np.ones(len(values))
    else:
        kept = ~outcome.missing & (weights.values > 0)
        values, repeats = outcome.values[kept], weights.values[kept]
        if is_survey and len(repeats) and np.isfinite(repeats.sum()):
            repeats = repeats / repeats.mean()
    total = repeats.sum()
    if not 1 < total < 1e100 or values.min() < 0 or values.max() > 1e100:
        return ""
    mean = float(repeats @ values / total)
    if mean == 0:
        return "Every value is zero."
    share = repeats[values == 0].sum() / total
    zeros = "no" if share == 0 else "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else whole_percent(share)
    spread = float(repeats @ (values - mean) ** 2 / (total - 1) / mean)
    times = f"{spread:,.0f}" if spread >= 10 else f"{spread:.1f}"
    level = f"{'Weighted mean' if is_survey else 'Mean'} {format_value(mean, Format.STATISTIC)}"
    return f"{level}; {zeros} zeros; the variance is {times} times the mean."
