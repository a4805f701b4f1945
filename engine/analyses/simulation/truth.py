"""A true distribution of counts, as the analyst describes it."""

import math
from typing import Self

from pydantic import BaseModel, ConfigDict

from engine.data.dataset import number_text

SMALLEST_MEAN, LARGEST_MEAN = 0.001, 100_000
LARGEST_ALPHA = 1000


def short_number(value: float) -> str:
    """To three significant digits, or to the nearest whole number."""
    return f"{value:,.0f}" if value >= 100 else number_text(float(f"{value:.3g}"))


class TrueDistribution(BaseModel):
    """`zero_share` of people always have 0. The rest have this `mean`, and a spread given by `alpha` or `variance`."""

    model_config = ConfigDict(defer_build=True, frozen=True, extra="forbid", allow_inf_nan=False)

    mean: float
    alpha: float = 0.0
    variance: float | None = None
    zero_share: float = 0.0

    @property
    def dispersion(self) -> float:
        """Alpha, however it was given."""
        return self.alpha if self.variance is None else (self.variance - self.mean) / self.mean / self.mean

    @property
    def count_variance(self) -> float:
        return self.mean + self.alpha * self.mean * self.mean if self.variance is None else self.variance

    @property
    def overall_mean(self) -> float:
        return (1 - self.zero_share) * self.mean

    @property
    def overall_variance(self) -> float:
        return (1 - self.zero_share) * (self.count_variance + self.zero_share * self.mean**2)

    @property
    def model(self) -> str:
        """Its key in MODELS."""
        return (("poisson", "nb"), ("zip", "zinb"))[self.zero_share > 0][self.dispersion > 0]

    @property
    def description(self) -> str:
        """Such as "mean 5, variance 40, 20% always zero"."""
        spread = f", variance {short_number(self.count_variance)}" if self.dispersion > 0 else ""
        zeros = f", {short_number(100 * self.zero_share)}% always zero" if self.zero_share else ""
        return f"mean {short_number(self.mean)}{spread}{zeros}"

    def scaled(self, factor: float, zero_share: float | None = None) -> "TrueDistribution":
        """With the count part's mean multiplied, and alpha as it was."""
        share = self.zero_share if zero_share is None else zero_share
        return TrueDistribution(mean=self.mean * factor, alpha=self.dispersion, zero_share=share)

    def resembles(self, other: "TrueDistribution") -> bool:
        """Equal, but for rounding in the third digit."""
        pairs = ((self.mean, other.mean), (self.dispersion, other.dispersion), (self.zero_share, other.zero_share))
        return all(math.isclose(first, second, rel_tol=0.01) for first, second in pairs)

    def changed(self, **changes: object) -> Self:
        return self.model_validate({**self.model_dump(), **changes})

    def problem(self) -> str:
        if not SMALLEST_MEAN <= self.mean <= LARGEST_MEAN:
            return f"The mean is {self.mean:g}. Give one from {SMALLEST_MEAN} to {LARGEST_MEAN:,}."
        if self.variance is not None and self.alpha:
            return "The spread is given twice. Give the variance or alpha, not both."
        if self.variance is not None and self.variance < self.mean:
            return (
                f"The variance ({self.variance:g}) is below the mean ({self.mean:g}), which these distributions "
                "cannot be. Raise it, or leave it out for Poisson counts."
            )
        if self.alpha < 0:
            return "A negative alpha would put the variance below the mean. Give 0 or more."
        if self.dispersion > LARGEST_ALPHA:
            return f"The variance can be at most the mean plus {LARGEST_ALPHA:,} times its square. Lower it."
        return share_problem("The share who are always zero", self.zero_share)


class Truth(TrueDistribution):
    """That of both groups, unless the `second` has its own."""

    second: TrueDistribution | None = None

    def groups(self, ratio: float) -> tuple[TrueDistribution, TrueDistribution]:
        return self.scaled(1), (self.second or self).scaled(ratio)

    def problem(self) -> str:
        second = self.second.problem() if self.second else ""
        return super().problem() or (second and f"{second} That is in the second group.")


def share_problem(name: str, share: float) -> str:
    if 0 <= share < 1:
        return ""
    return f"{name} is {share:g}, but a share lies from 0 to below 1. For one in five, give 0.2 or 20%."
