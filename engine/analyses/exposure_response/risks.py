"""What a logistic fit predicts at chosen counts, averaged over the covariates of the people in the data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from engine.arrays import Flags, Floats
from engine.fitting.design import blocks
from engine.fitting.fit import Fit
from engine.fitting.forms import Banded
from engine.fitting.information import LOADING_NOISE
from engine.fitting.variables import Variable
from engine.inference.estimates import Estimate
from engine.inference.inference import Inference
from engine.inference.pooling import PooledInference, pool
from engine.inference.quantity import Quantity
from engine.jobs import Job

_TINY = 1e-300


class RiskContrast(NamedTuple):
    """One count against another. The odds ratio is for people with the same covariates."""

    log_odds_ratio: Estimate | None
    difference: Estimate | None


@dataclass(frozen=True, eq=False)
class Risks:
    """By count `x`: the risk, with NaN for what the data do not fix, its interval, and its gradient.

    `shifts` is how far the design moves from its first row, shape (counts, parameters).
    """

    inference: Inference
    x: Floats
    risk: Floats
    low: Floats
    high: Floats
    gradients: Floats
    shifts: Floats
    log_odds: Sequence[Estimate | None]
    members: tuple["Risks", ...] = ()  # in each completed table, where gaps are imputed

    def index(self, count: float) -> int:
        return int(np.searchsorted(self.x, count))

    def contrast(self, count: float, versus: float) -> RiskContrast:
        here, there, inference = self.index(count), self.index(versus), self.inference
        if not (self.shifts[here] - self.shifts[there]).any() and not np.isnan(self.risk[[here, there]]).any():
            return RiskContrast(Estimate.wald(0, 0), Estimate.wald(0, 0))
        if self.members:
            found = [member.contrast(count, versus) for member in self.members]
            return RiskContrast(pool([own.log_odds_ratio for own in found]), pool([own.difference for own in found]))
        gap = Quantity(self.risk[here] - self.risk[there], self.gradients[here] - self.gradients[there])
        log_odds_ratio, difference = inference.estimates(
            [inference.combination(self.shifts[here] - self.shifts[there]), gap]
        )
        if difference is None or not inference.fit.information.is_regular:
            return RiskContrast(None, None)
        low, high = difference.interval
        return RiskContrast(log_odds_ratio, replace(difference, interval=(max(low, -1), min(high, 1))))


def averaged_risks(inference: Inference, count: Variable, x: Floats, job: Job) -> Risks:
    """`x` is ascending. The count is in no interaction, so setting it moves every row of the design alike."""
    if isinstance(inference, PooledInference):
        return _pooled_risks(inference, count, x, job)
    fit = inference.fit
    sample, design = fit.sample, fit.sample.count_design
    count = sample.variables[count.name]
    to_basis = design.to_coefficients[[term == (count,) for term in design.term_of]]
    first = count.encode(count.values[:1])
    codes, positions = np.unique((count.encode(x) - first).T, axis=0, return_inverse=True)
    distinct = codes @ to_basis
    shifts = distinct[positions]
    risk, spared, gradients = np.zeros(len(distinct)), np.zeros(len(distinct)), np.zeros(distinct.shape)
    for block in blocks(len(sample)):
        job.check()
        basis = design.basis[:, block] - to_basis.T @ (count.encode(count.values[block]) - first)
        shares = sample.weights[block] / sample.n
        odds = np.exp(np.clip((distinct @ fit.parameters)[:, np.newaxis] + fit.parameters @ basis, -300, 300))
        against = 1 / (1 + odds)
        chances = odds * against
        risk += chances @ shares
        spared += against @ shares
        slopes = chances * against * shares
        gradients += slopes @ basis.T + distinct * slopes.sum(axis=1, keepdims=True)
    risk, spared, gradients = np.minimum(risk[positions], 1), spared[positions], gradients[positions]

    # The interval is built on the log-odds of the average, so that it stays between 0 and 1.
    relative = gradients / np.maximum(risk * spared, _TINY)[:, np.newaxis]
    risk[~_known(fit, count, x, shifts, gradients)] = np.nan
    log_odds = inference.estimates(list(map(Quantity, np.log(risk / spared), relative)))
    low, high = expit([estimate.interval if estimate else (np.nan, np.nan) for estimate in log_odds]).T
    return Risks(inference, x, risk, low, high, gradients, shifts, log_odds)


def _pooled_risks(inference: PooledInference, count: Variable, x: Floats, job: Job) -> Risks:
    """On the scale of the log-odds. The gradients and shifts stay those of the complete rows."""
    members = tuple(
        averaged_risks(member, member.fit.sample.count_design.variables[0], x, job) for member in inference.members
    )
    pooled = list(map(pool, zip(*(member.log_odds for member in members), strict=True)))
    plain = np.mean([member.risk for member in members], axis=0)
    risk = np.array([expit(found.value) if found else mean for found, mean in zip(pooled, plain, strict=True)])
    low, high = expit([found.interval if found else (np.nan, np.nan) for found in pooled]).T
    complete = averaged_risks(Inference(inference.fit, inference.covariance), count, x, job)
    return replace(complete, risk=risk, low=low, high=high, log_odds=pooled, members=members)


def _known(fit: Fit, count: Variable, x: Floats, shifts: Floats, gradients: Floats) -> Flags:
    """A separated fit has a limit at the counts that were seen, but may jump anywhere between them."""
    steady = fit.information.drift(gradients) < LOADING_NOISE
    if isinstance(count, Banded):
        return steady & (x >= count.cuts[0])
    return (
        steady
        if fit.information.is_regular
        else steady & (fit.information.determines(shifts) | np.isin(x, count.values))
    )
