"""How often a method rejected, how sure that figure is, and whether the method keeps its promise."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.presenting.values import Values

CONFIDENCE = 0.99
# A false-positive rate within this share of the level is near enough, however many replicates can tell them apart.
TOLERANCE = 0.25

Verdict = Literal["holds", "too_many", "too_few", "unclear"]


@dataclass(frozen=True)
class Rate:
    """A study in which the method `failed` to give a p-value stays among the `replicates`, and is no rejection."""

    replicates: int = 0
    rejected: int = 0
    failed: int = 0

    @classmethod
    def of(cls, p: Floats, level: float) -> "Rate":
        return cls(len(p), int((p <= level).sum()), int(np.isnan(p).sum()))

    @classmethod
    def from_values(cls, values: Values) -> "Rate":
        return cls(values["replicates"], values["rejected"], values["failed"])

    def __add__(self, other: "Rate") -> "Rate":
        return Rate(self.replicates + other.replicates, self.rejected + other.rejected, self.failed + other.failed)

    @property
    def share(self) -> float:
        return self.rejected / self.replicates if self.replicates else np.nan

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's."""
        kept, tail = self.replicates - self.rejected, (1 - CONFIDENCE) / 2
        low = float(special.betaincinv(self.rejected, kept + 1, tail)) if self.rejected else 0.0
        return low, float(special.betaincinv(self.rejected + 1, kept, 1 - tail)) if kept else 1.0

    def verdict(self, level: float) -> Verdict:
        """Taking this as a rate of false positives."""
        low, high = self.interval
        if low > level and self.share > (1 + TOLERANCE) * level:
            return "too_many"
        if high < level and self.share < (1 - TOLERANCE) * level:
            return "too_few"
        return "holds" if high < 2 * level else "unclear"

    def values(self) -> Values:
        low, high = self.interval
        return {"rate": self.share, "ci_low": low, "ci_high": high, **vars(self)}
