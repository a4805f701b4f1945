"""Weighted means and shares in each group of a survey, with their linearised errors."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Floats, Integers, totals_by
from engine.data.dataset import Dataset
from engine.fitting.survey import SurveyDesign
from engine.inference.estimates import Estimate
from engine.modelling.spec import Survey
from engine.modelling.survey import design_of, is_placed, sampling_weights


@dataclass(frozen=True, eq=False)
class Population:
    """`weights` are by row of the Dataset, and 0 for a row that the survey does not place.

    `design` is of the rows with a weight, which are at these `rows`.
    """

    weights: Floats
    rows: Integers
    design: SurveyDesign

    @classmethod
    def of(cls, dataset: Dataset, survey: Survey) -> "Population":
        weights = np.where(is_placed(dataset, survey), sampling_weights(dataset, survey), 0)
        rows = np.flatnonzero(weights)
        return cls(weights / weights.max(), rows, design_of(dataset, survey, rows))

    def described(self, rows: Integers, values: Floats, is_share: bool) -> tuple[float, float, float, float, float]:
        """The mean of the `values` at these rows, their SD, and the mean's error and limits, or NaN for each."""
        if len(rows) == 0:
            return (np.nan,) * 5
        shares, design = (
            self.weights[rows] / self.weights[rows].sum(),
            self.design.take(np.searchsorted(self.rows, rows)),
        )
        mean = float(shares @ values) if np.ptp(values) else float(values[0])
        sd = float(shares @ (values - mean) ** 2 * len(rows) / (len(rows) - 1)) ** 0.5 if len(rows) > 1 else np.nan
        if len(design.strata) < 2 or not sd > 0:
            return mean, sd, np.nan, np.nan, np.nan
        se = design.covariance(totals_by(design.clusters, shares * (values - mean))[np.newaxis]).item() ** 0.5
        if not se:
            return mean, sd, np.nan, np.nan, np.nan
        if is_share:
            logit = Estimate.wald(float(special.logit(mean)), se / (mean * (1 - mean)), design.df, "linearised")
            low, high = special.expit(logit.interval).tolist()
        else:
            low, high = Estimate.wald(mean, se, design.df, "linearised").interval
        return mean, sd, se, low, high
