"""How numbers are written, on the screen and in every export."""

import math
from collections.abc import Callable, Collection, Sequence
from enum import Enum

from engine.report.precision import Decimals, precision

MISSING = "–"
# The share of the last digit within which a value counts as lying halfway between two.
HALF_WITHIN = 1e-6


class Format(Enum):
    TEXT = "text"
    WHOLE = "whole"  # 1,234
    STATISTIC = "statistic"  # 3,512.26
    AMOUNT = "amount"  # 54.3
    ESTIMATE = "estimate"  # −0.191; small values keep two significant digits
    RATIO = "ratio"  # 0.83; values near 0 or 1 keep enough digits to differ from them
    P = "p"  # 0.049, < 0.001
    PERCENT = "percent"  # the share 0.163 as 16.3%
    CHANGE = "change"  # the share -0.17 as −17.0%, with a sign


def decimals(value: float, style: Format, chosen: Decimals | None = None) -> int:
    """How many digits follow the point. Unless they are `chosen`, they are those of the analysis in hand."""
    chosen = chosen or precision().decimals
    if chosen != "auto" and style in (Format.ESTIMATE, Format.RATIO, Format.STATISTIC):
        return chosen
    usual = {
        Format.WHOLE: 0,
        Format.AMOUNT: 1,
        Format.PERCENT: 1,
        Format.CHANGE: 1,
        Format.P: 3,
        Format.ESTIMATE: 3,
    }.get(style, 2)
    if style is Format.ESTIMATE and abs(value) > 1e-9:
        return max(usual, 1 - math.floor(math.log10(abs(value))))
    if style is Format.RATIO:
        distance = min(abs(value), abs(value - 1))
        if distance > 1e-9:
            return max(usual, min(6, -math.floor(math.log10(distance * 1.05))))
    return usual


def format_value(value: float | str | None, style: Format, chosen: Decimals | None = None) -> str:
    if isinstance(value, str):
        return value
    if value is None or math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if style is Format.P and value < 0.001:
        return "< 0.001"
    digits = decimals(value, style, chosen)
    is_share = style in (Format.PERCENT, Format.CHANGE)
    shown = value * 100 if is_share else value
    # Halves go away from zero, as in Excel, so that a mean of 3.445 reads the same whether it was added up or fitted.
    shown += math.copysign(10.0**-digits * HALF_WITHIN, shown)
    sign = "+" if style is Format.CHANGE else ""
    text = f"{shown:{sign}.2e}" if abs(shown) >= 1e12 else f"{shown:{sign}z,.{digits}f}"
    return text.replace("-", "−") + ("%" if is_share else "")


def whole_percent(share: float) -> str:
    return f"{format_value(100 * share, Format.WHOLE)}%"


def p_phrase(p: float) -> str:
    """Such as "p = 0.021" or "p < 0.001"."""
    return "p < 0.001" if p < 0.001 else f"p = {format_value(p, Format.P)}"


def listed(items: Sequence[str], most: int = 6) -> str:
    """Such as "a, b and c"; a long list ends in how many more there are."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return "".join(items) if len(items) < 2 else f"{', '.join(items[:-1])} and {items[-1]}"


def every(items: Sequence[str]) -> str:
    """A list from which nothing is left out."""
    return listed(items, len(items))


def counted(count: float, singular: str, plural: str = "") -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{count:,.0f} {singular if count == 1 else plural or singular + 's'}"


def ranged(values: Collection[float], spell: Callable[[float], str] = "{:,}".format) -> str:
    """Such as "3 to 8", or just "3" if the lowest and the highest are spelt alike."""
    return " to ".join(dict.fromkeys([spell(min(values)), spell(max(values))]))


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]
