"""Estimates with their limits, and tests of several at once."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.report.precision import precision


def critical_z() -> float:
    """How many standard errors an interval reaches on each side, by the normal distribution."""
    return float(special.ndtri((1 + precision().level) / 2))


@dataclass(frozen=True)
class Estimate:
    """The limits and p are stored, since an exact, pooled or mixture `method` does not derive them from `se`."""

    value: float
    se: float
    interval: tuple[float, float]
    p: float
    df: float = np.inf
    method: str = "likelihood"

    @classmethod
    def wald(cls, value: float, se: float, df: float = np.inf, method: str = "likelihood") -> "Estimate":
        """By t on `df` degrees of freedom; infinity gives z."""
        margin = float(special.stdtrit(df, (1 + precision().level) / 2)) * se
        p = float(2 * special.stdtr(df, -abs(value / se))) if se > 0 else np.nan
        return cls(value, se, (value - margin, value + margin), p, df, method)

    @property
    def statistic(self) -> float:
        return self.value / self.se if self.se > 0 else np.nan

    def scaled(self, factor: float) -> "Estimate":
        """By a positive factor."""
        low, high = self.interval
        return replace(self, value=self.value * factor, se=self.se * factor, interval=(low * factor, high * factor))

    @property
    def exponentiated(self) -> tuple[float, float, float]:
        """exp of the value and of its interval's limits."""
        with np.errstate(over="ignore"):
            value, low, high = np.exp([self.value, *self.interval]).tolist()
        return value, low, high


def exponentiated(estimate: Estimate | None) -> tuple[float, float, float] | tuple[None, None, None]:
    """A ratio and its limits from its logarithm, or three blanks where there is no estimate."""
    return estimate.exponentiated if estimate else (None, None, None)


@dataclass(frozen=True)
class JointTest:
    """That several quantities are all 0: chi-square on `df`, or F = statistic / df where errors are estimated."""

    statistic: float
    df: int
    p: float

    @classmethod
    def chi_square(cls, statistic: float, df: int) -> "JointTest | None":
        return cls(statistic, df, float(special.chdtrc(df, statistic))) if df > 0 else None


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment for making all of these tests. NaN stays NaN, and is not counted."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
