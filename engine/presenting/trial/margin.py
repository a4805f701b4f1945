"""The verdict on non-inferiority, in words and values."""

from collections.abc import Sequence
from dataclasses import asdict

from engine.inference.effects import Effect
from engine.inference.estimates import Estimate
from engine.messages import Statement
from engine.modelling.trial.margin import against_margin
from engine.presenting.values import Values
from engine.report.formats import Format, format_value, p_phrase
from engine.report.precision import clear_below, level_text

VERDICTS = {
    "non_inferior": "was non-inferior to",
    "inconclusive": "was not shown to be non-inferior to",
    "inferior": "was inferior to",
    "no_ratio": "could not be tested for non-inferiority to",
}


def margin_text(margin: float) -> str:
    """As the analyst gave it."""
    return f"{margin:.6g}"


def margin_statement(log_ratio: Estimate | None, level: str, reference: str, margin: float) -> Statement:
    test, stated = against_margin(log_ratio, margin), margin_text(margin)
    claim = f"{level} {VERDICTS[test.verdict]} {reference}"
    brief = f"{claim}, at a margin of {stated}"
    if test.limit is None or test.p is None:
        return Statement(f"{claim}, as there was no finite ratio.", brief=brief)
    limit, side = format_value(test.limit, Format.RATIO), "above" if test.limit >= margin else "below"
    reason = f"the {'upper' if margin > 1 else 'lower'} {level_text()} confidence limit of the ratio, {limit}, was"
    if test.verdict == "inferior":
        reason = f"the whole {level_text()} CI of the ratio lay"
    return Statement(f"{claim}: {reason} {side} the margin of {stated} (one-sided {p_phrase(test.p)}).", brief=brief)


def margin_method(margin: float) -> str:
    end, side = ("upper", "below") if margin > 1 else ("lower", "above")
    return (
        f"Non-inferiority was concluded if the {end} {level_text()} confidence limit of the ratio was {side} a margin "
        f"of {margin_text(margin)}, which is a one-sided test at the {clear_below() * 50:.6g}% level."
    )


def margin_values(contrasts: Sequence[Effect], margin: float) -> Values:
    """As `headline`: the first group's, and with more than two groups all of them under `levels`."""
    levels = [{"level": c.level, **asdict(against_margin(c.log_ratio, margin))} for c in contrasts]
    return {"margin": margin, **levels[0], **({"levels": levels} if len(levels) > 1 else {})}
