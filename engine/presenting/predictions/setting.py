"""What the parts of the Predictions page share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.fitting.variables import Variable
from engine.inference.measures import Chance, Mean, Measure
from engine.modelling.fitted import Fitted
from engine.modelling.prediction_spec import PredictionSpec
from engine.modelling.regression import Regression
from engine.report.controls import Control, Dial, Picker
from engine.report.formats import Format


@dataclass(frozen=True)
class Predicted:
    """A measure in the analyst's words. `scale` turns a mean into a rate."""

    key: str
    tab: str
    title: str
    measure: Measure
    scale: float = 1.0

    @property
    def format(self) -> Format:
        return Format.RATIO if isinstance(self.measure, Mean) else Format.PERCENT


@dataclass(frozen=True, eq=False)
class Predicting:
    """`sources` has the protocol's model first, or else the recommended one. An unranked one gives means alone."""

    regression: Regression
    spec: PredictionSpec
    sources: Sequence[Fitted]

    @cached_property
    def source(self) -> Fitted:
        return next((each for each in self.sources if each.key == self.spec.predict_model), self.sources[0])

    @cached_property
    def variables(self) -> list[Variable]:
        """Those that the model uses, the group first."""
        designs = self.source.fit.likelihood.used_designs
        used = {variable for design in designs for variable in design.variables}
        return [each for each in self.regression.variables.values() if each in used and np.ptp(each.values) > 0]

    @cached_property
    def variable(self) -> Variable | None:
        chosen = [each for each in self.variables if each.name == self.spec.predict_by]
        return next(iter(chosen or self.variables), None)

    @cached_property
    def least(self) -> int:
        """By default, the count that about a quarter of the sample reaches."""
        sample = self.regression.sample
        upper_quartile = sample.outcome[np.searchsorted(sample.weights.cumsum(), 0.75 * sample.n)]
        return self.spec.at_least or max(2, math.ceil(upper_quartile))

    @property
    def chances(self) -> list[Predicted]:
        if not self.source.is_ranked:
            return []
        zero = Predicted("zero", "Chance of none", "Chance of none", Chance())
        least = Predicted("at_least", "Chance of at least…", f"Chance of {self.least:,} or more", Chance(self.least))
        return [zero, least] if self.source.fit.family.allows_zeros else [least]

    @property
    def model_controls(self) -> list[Control]:
        """The first choice follows the recommendation, should that change."""
        first, *others = self.sources
        role = "protocol" if first.key == dict(self.spec).get("protocol_model") else "recommended"
        options = (("", f"{first.model.short} ({role})"), *((each.key, each.model.short) for each in others))
        chosen = "" if self.source is first else self.source.key
        return [Picker("predict_model", "Model", chosen, options)] if others else []

    @property
    def least_control(self) -> Dial:
        highest = max(10 * math.ceil(self.regression.sample.outcome[-1]), self.least)
        return Dial("at_least", "At least how many?", self.least, 1, min(highest, 10**12), slider=False)
