"""The keys of an analysis that its checks read."""

from typing import Literal

from engine.modelling.spec import RegressionSpec

Extra = Literal["excess_zeros", "cross_validation"]


class CheckedSpec(RegressionSpec):
    # The model whose checks are shown; without one, the protocol's or the recommended model.
    checked_model: str = ""
    extra_checks: tuple[Extra, ...] = ()
    # The answer is given again without the row, or the cluster, on this line of the data file.
    without_line: int | None = None
