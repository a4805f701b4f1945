"""What each check of a model's distribution found, in words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from engine.fitting.variables import level_name
from engine.messages import Action, Notice, ShowRows, Statement
from engine.modelling.checks.group_spread import GroupSpread
from engine.modelling.checks.largest import Largest
from engine.modelling.checks.residuals import Residuals
from engine.modelling.checks.simulated import Simulated, Statistic, Trend, WorstClass
from engine.presenting.values import Values, text_values
from engine.presenting.wording import P_HEADER
from engine.report.formats import Format, counted, format_value, listed
from engine.report.tree import Header, Row, Table

# Stricter than 5%, because about ten checks are read together.
ALARM = 0.01
# Short of an alarm, but not to be called chance.
BORDERLINE = 0.05

Grade = Literal["good", "caution", "problem"]
# By check: its title, and how a sentence names it.
CHECKS = {
    "frequencies": ("Frequencies", "the frequencies of the counts"),
    "zeros": ("Zeros", "the number of zeros"),
    "spread": ("Spread", "the spread"),
    "spread_trend": ("Spread against mean", "how the spread grows with the mean"),
    "spread_groups": ("Spread between groups", "the spread in each group"),
    "largest": ("Largest count", "the largest count"),
    "residuals": ("Residuals", "the residuals"),
    "curvature": ("Curved relations", "curved relations"),
    "exposure": ("Time at risk", "proportion to the time at risk"),
    "influence": ("Influence", "influential rows"),
    "collinearity": ("Collinearity", "overlap among predictors"),
    "events": ("Enough events", "the number of events for the terms"),
    "correlation": ("Left-over correlation", "left-over correlation"),
    "season": ("Left-over season", "the season"),
    "trend": ("Shape of the trend", "the shape of the trend"),
    "table_fit": ("Fit of the table", "the fit of the table"),
}
_WORDS = {"good": "Passed", "caution": "Caution", "problem": "Problem"}


@dataclass(frozen=True)
class Verdict:
    """`check` is a key of CHECKS. `p` is None for a rule of thumb."""

    check: str
    level: Grade
    statement: Statement
    p: float | None = None
    actions: tuple[Action, ...] = ()

    @property
    def phrase(self) -> str:
        return CHECKS[self.check][1]

    @property
    def is_borderline(self) -> bool:
        return self.level == "good" and self.p is not None and ALARM < self.p < BORDERLINE

    @property
    def notice(self) -> Notice:
        return self.statement.notice(f"check_{self.check}", "info" if self.is_borderline else self.level, self.actions)

    @property
    def values(self) -> Values:
        return {"check": self.check, "name": self.phrase, "level": self.level, "p": self.p, **text_values(self.notice)}


def level_of(p: float, size: float, matters: float, grave: float) -> Grade:
    """An alarm needs a misfit that is both beyond chance and large enough to matter."""
    if p > ALARM or size < matters:
        return "good"
    return "problem" if size >= grave else "caution"


def _passed(p: float) -> str:
    if p <= ALARM:
        return "a gap too small to matter"
    return "which is borderline: more than chance usually gives" if p < BORDERLINE else "which is within chance"


def _times(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 10 else format_value(ratio, Format.RATIO)


def _factor(ratio: float) -> float:
    return max(ratio, 1 / max(ratio, 1e-9))


def distribution_verdicts(
    simulated: Simulated, largest: Largest | None, residuals: Residuals, total: float
) -> list[Verdict]:
    """`total` is the number of observations, of which `simulated` and `residuals` may have seen a subset."""
    among = f"Among {simulated.n:,} of the observations the" if simulated.n < total else "The"
    return [
        _frequencies(simulated.shape, among),
        *([_zeros(simulated.zeros, simulated.n, among)] if simulated.zeros.observed + simulated.zeros.expected else []),
        _spread(simulated.spread),
        *([_trend(simulated.trend)] if simulated.trend else []),
        *([_largest(largest)] if largest else []),
        _residuals(residuals),
    ]


def _frequencies(shape: WorstClass, among: str) -> Verdict:
    level = level_of(shape.p, shape.misplaced, 0.02, 0.1)
    if level == "good":
        return Verdict(
            "frequencies", level, Statement("Each count occurs about as often as the model expects."), shape.p
        )
    span = f"{shape.low:,.0f}"
    if shape.high > shape.low:
        span += " or more" if shape.high == float("inf") else f" to {shape.high:,.0f}"
    expected = counted(round(shape.expected), "count")
    text = f"{among} model expects {expected} of {span}; the data have {shape.observed:,.0f}."
    return Verdict("frequencies", level, Statement(text), shape.p)


def _zeros(zeros: Statistic, n: int, among: str) -> Verdict:
    gap, rarer = abs(zeros.observed - zeros.expected), max(min(zeros.expected, n - zeros.expected), 1)
    level = level_of(zeros.p, gap / rarer if gap > 2 else 0, 0.05, 0.3)
    text = f"{among} model expects {counted(round(zeros.expected), 'zero')} and the data have {zeros.observed:,.0f}"
    if level != "good":
        text += ": too many for it." if zeros.observed > zeros.expected else ": too few for it."
    elif zeros.simulated.var() < 0.05 * rarer and zeros.expected > 5:
        text += ". It is fitted to the zeros, so this says little."
    else:
        text += f", {_passed(zeros.p)}."
    return Verdict("zeros", level, Statement(text), zeros.p)


def _spread(spread: Statistic) -> Verdict:
    ratio = spread.observed / max(spread.expected, 1e-9)
    level = level_of(spread.p, _factor(ratio), 1.1, 1.5)
    text = f"The counts vary {_times(ratio)} times as much as the model expects"
    ending = f"so the range that it predicts is too {'narrow' if ratio > 1 else 'wide'}"
    return Verdict("spread", level, Statement(f"{text}, {_passed(spread.p) if level == 'good' else ending}."), spread.p)


def _trend(trend: Trend) -> Verdict:
    level = level_of(trend.p, _factor(trend.upper / max(trend.lower, 1e-9)), 1.25, 2.5)
    figures = f"{_times(trend.lower)} times the model's at low means, and {_times(trend.upper)} times at high ones"
    if level == "good":
        return Verdict("spread_trend", level, Statement(f"The variance is {figures}, {_passed(trend.p)}."), trend.p)
    pace = "faster" if trend.upper > trend.lower else "more slowly"
    text = f"The variance grows {pace} with the mean than the model expects: it is {figures}."
    return Verdict("spread_trend", level, Statement(text), trend.p)


def group_spread_verdict(spread: GroupSpread, remedies: tuple[Action, ...]) -> Verdict:
    level = level_of(spread.p, spread.wide / max(spread.narrow, 1e-9), 1.5, 6)
    wide, narrow = (level_name(spread.variable, spread.variable.levels[at]) for at in (spread.widest, spread.narrowest))
    figures = f"{_times(spread.wide)} times the model's with {wide}, and {_times(spread.narrow)} times with {narrow}"
    if level == "good":
        return Verdict("spread_groups", level, Statement(f"The variance is {figures}, {_passed(spread.p)}."), spread.p)
    text = f'The spread differs between the groups of "{spread.variable.title}": the variance is {figures}.'
    return Verdict("spread_groups", level, Statement(text), spread.p, remedies)


def _largest(largest: Largest) -> Verdict:
    low, high = largest.usual
    level = level_of(largest.p, max(largest.observed / max(high, 1), low / largest.observed), 1.1, 3)
    usual = f"{low:,.0f}" if low == high else f"{low:,.0f} to {high:,.0f}"
    place = "above" if largest.observed > high else "below" if largest.observed < low else "within"
    is_suspect = level != "good" and place == "above"
    statement = Statement(
        f"The largest count is {place} what is usual in data from the model, which is {usual}.",
        "Check that it is not a slip or a code." * is_suspect,
        quoting=f"The largest count is {largest.observed:,.0f}; in data from the model it is usually {usual}.",
    )
    return Verdict(
        "largest", level, statement, largest.p, (ShowRows("Show the largest count", (largest.row,)),) * is_suspect
    )


def _residuals(residuals: Residuals) -> Verdict:
    level = level_of(residuals.p, residuals.distance, 0.025, 0.1)
    text = "The residuals do not follow the bell curve that a suitable model gives."
    if level == "good":
        text = "The residuals are close to the bell curve that a suitable model gives."
    return Verdict("residuals", level, Statement(text), residuals.p)


def worst_level(verdicts: Iterable[Verdict]) -> Grade:
    levels = {verdict.level for verdict in verdicts}
    return "problem" if "problem" in levels else "caution" if "caution" in levels else "good"


def fit_notice(label: str, verdicts: Sequence[Verdict], advice: str, remedies: tuple[Action, ...]) -> Notice:
    """The `distribution_verdicts` as one notice, since a misfit usually shows in several of them at once."""
    level = worst_level(verdicts)
    if level == "good":
        has_largest = any(verdict.check == "largest" for verdict in verdicts)
        last = "extremes" if has_largest else "residuals"
        text = f"{label} describes the counts well: the frequencies, spread and {last}."
        if borderline := [verdict.phrase for verdict in verdicts if verdict.is_borderline]:
            text = f"{label} shows no clear misfit, though it is borderline in {listed(borderline)}."
        return Notice("check_fit", text, level)
    failed = [verdict for verdict in verdicts if verdict.level != "good"]
    first, *others = sorted(failed, key=lambda verdict: verdict.level != level)
    lead = f"{label} {'fits badly' if level == 'problem' else 'does not fit in every respect'}."
    also = f"The misfit shows too in {listed([verdict.phrase for verdict in others])}." if others else ""
    actions = (*remedies, *(action for verdict in failed for action in verdict.actions))
    notice = replace(first.statement, advice=" ".join(filter(None, [first.statement.advice, also, advice]))).notice(
        "check_fit", level, actions
    )
    return notice.prefixed(f"{lead} ")


def verdict_table(title: str, verdicts: Iterable[Verdict], notes: Iterable[str]) -> Table:
    rows = tuple(
        Row(
            (
                CHECKS[verdict.check][0],
                "Borderline" if verdict.is_borderline else _WORDS[verdict.level],
                "" if verdict.p is None else verdict.p,
            ),
            "body" if verdict.level == "good" else "strong",
            term=f"check_{verdict.check}",
        )
        for verdict in verdicts
    )
    return Table("verdicts", title, (Header("Check"), Header("Verdict"), P_HEADER), rows, tuple(notes))
