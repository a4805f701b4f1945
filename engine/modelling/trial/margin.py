"""Non-inferiority: whether a ratio's interval lies on the acceptable side of a margin."""

import math
from dataclasses import dataclass
from typing import Literal

from scipy import special

from engine.inference.estimates import Estimate


@dataclass(frozen=True)
class MarginTest:
    """`limit` is the end of the interval that faces the margin, and `p` is one-sided. Both need a ratio."""

    verdict: Literal["non_inferior", "inconclusive", "inferior", "no_ratio"]
    limit: float | None = None
    p: float | None = None


def against_margin(log_ratio: Estimate | None, margin: float) -> MarginTest:
    """A margin above 1 means that more events are worse; one below 1, that fewer are."""
    if log_ratio is None:
        return MarginTest("no_ratio")
    worse, edge = 1 if margin > 1 else -1, math.log(margin)
    best, worst = log_ratio.interval[::worse]
    limit = log_ratio.exponentiated[1:][::worse][1]
    p = float(special.stdtr(log_ratio.df, worse * (log_ratio.value - edge) / log_ratio.se))
    if worse * worst < worse * edge:
        return MarginTest("non_inferior", limit, p)
    return MarginTest("inferior" if worse * best > worse * edge else "inconclusive", limit, p)
