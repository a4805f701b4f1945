"""Tests between two fits of the same sample. All assume independent rows and whole counts."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.fitting.fit import Fit
from engine.fitting.fitter import TIE
from engine.inference.estimates import JointTest


@dataclass(frozen=True)
class Evidence:
    statistic: float
    p: float


def likelihood_ratio(larger: Fit, smaller: Fit) -> Evidence:
    """The smaller family lies on an edge of the larger, so p is from an even mixture of two chi-squares.

    With k extra parameters they have k - 1 and k degrees of freedom. A special case inside the larger family's range
    takes the ordinary chi-square on k.
    """
    statistic, extra = max(0.0, 2 * (larger.loglik - smaller.loglik)), larger.n_params - smaller.n_params
    if statistic < TIE:
        return Evidence(0.0, 1.0)
    if smaller.requested in larger.requested.special_cases.values():
        return Evidence(statistic, float(special.chdtrc(extra, statistic)))
    fewer = special.chdtrc(extra - 1, statistic) if extra > 1 else 0.0
    return Evidence(statistic, float(fewer + special.chdtrc(extra, statistic)) / 2)


def nested_test(larger: Fit, smaller: Fit) -> JointTest:
    """The likelihood-ratio test of the terms that the smaller fit lacks."""
    statistic, df = max(0.0, 2 * (larger.loglik - smaller.loglik)), larger.n_params - smaller.n_params
    return JointTest(statistic, df, float(special.chdtrc(df, statistic)))


def lagrange_multiplier(poisson: Fit) -> Evidence:
    """Greene's test of the Poisson variance: (e'e - n ybar)^2 / (2 mu'mu), chi-square on 1 degree of freedom."""
    sample = poisson.sample
    statistic = (sample.n * (poisson.mse - sample.mean)) ** 2 / (2 * float(sample.weights @ poisson.means() ** 2))
    return Evidence(statistic, float(special.chdtrc(1, statistic)))


def vuong(first: Fit, second: Fit) -> tuple[Evidence, Evidence, Evidence] | None:
    """Raw, AIC-corrected and BIC-corrected (Xia 2012, equation 8); None where the fits coincide and it is 0/0.

    Positive values favour the first fit. p is one-sided, in the direction of the statistic.
    """
    sample = first.sample
    gaps = first.row_logliks() - second.row_logliks()
    total = float(sample.weights @ gaps)
    deviation = np.sqrt(sample.weights @ (gaps - total / sample.n) ** 2 / (sample.n - 1))
    if deviation < 1e-7:
        return None
    extra = first.n_params - second.n_params
    statistics = (total - extra * np.array([0, 1, np.log(sample.n) / 2])) / (deviation * np.sqrt(sample.n))
    raw, by_aic, by_bic = (Evidence(float(value), float(special.ndtr(-abs(value)))) for value in statistics)
    return raw, by_aic, by_bic


# Tests of a model's assumptions are made at this level, whatever the confidence level.
SIGNIFICANT = 0.05
# Models within this much AIC of the best are about equal.
CLOSE = 2
