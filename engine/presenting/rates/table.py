"""A table of totals, with all that is worked out from it besides the answer."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.fitting.variables import Categorical
from engine.inference.estimates import JointTest
from engine.inference.totals import pearson_test
from engine.jobs import Job
from engine.modelling.headline import Headline
from engine.modelling.rates import (
    Limits,
    RateCells,
    Standardisation,
    StratumRatios,
    cells_of,
    standardisation_of,
    stratifiers,
    stratum_ratios,
)
from engine.modelling.regression import Regression
from engine.modelling.spec import RegressionSpec
from engine.presenting.group_answer import rate_scale

# Each takes a model of its own, and a table.
MOST_STRATIFIERS = 4


@dataclass(frozen=True, eq=False)
class RateTable:
    spec: RegressionSpec
    regression: Regression
    headline: Headline
    strata: tuple[StratumRatios, ...]
    standardisation: Standardisation | None
    misfit: JointTest | None

    @classmethod
    def of(
        cls, spec: RegressionSpec, regression: Regression, headline: Headline, standard: str | None, job: Job
    ) -> "RateTable":
        def by_stratum() -> tuple[StratumRatios, ...]:
            variables = stratifiers(regression)[:MOST_STRATIFIERS] if regression.group else []
            return tuple(stratum_ratios(regression, variable, job) for variable in variables)

        strata = regression.remember("strata", by_stratum)
        return cls(
            spec,
            regression,
            headline,
            strata,
            standardisation_of(regression, standard),
            pearson_test(regression.poisson(job)),
        )

    @cached_property
    def divisions(self) -> list[Categorical]:
        """What rates are given by: the group or, without one, each predictor that has a few levels."""
        group = self.regression.group
        return [group] if group else [v.categories for v in stratifiers(self.regression) if v.categories]

    def cells(self, division: Categorical | None) -> RateCells:
        return cells_of(self.regression, division)

    @cached_property
    def _scale(self) -> tuple[float, str]:
        scale, unit = rate_scale(self.regression)
        sample = self.regression.sample
        return scale * float(np.average(np.exp(sample.offset), weights=sample.weights)), unit or "a row"

    @property
    def per(self) -> str:
        """Such as "per 1,000 person-years"."""
        return self._scale[1]

    def scaled(self, rate: Limits | None) -> Limits | None:
        factor = self._scale[0]
        return rate and (rate[0] * factor, rate[1] * factor, rate[2] * factor)
