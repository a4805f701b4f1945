"""Overall effects: the mean with every row put in one group, against every row put in another."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats
from engine.fitting.design import Settings, blocks
from engine.fitting.fit import Fit
from engine.fitting.information import LOADING_NOISE
from engine.fitting.variables import Categorical
from engine.inference.covariance import Covariance
from engine.inference.estimates import Estimate, JointTest, delta_method, joint_test
from engine.jobs import Job


@dataclass(frozen=True, eq=False)
class Average:
    """A prediction averaged over the sample, with its gradient in the parameters."""

    value: float
    gradient: Floats


@dataclass(frozen=True)
class Effect:
    """`level` against the reference. An estimate is None where the data do not give a finite one."""

    level: str
    log_ratio: Estimate | None
    difference: Estimate | None


@dataclass(frozen=True)
class GroupEffects:
    """`means` has the overall mean for every level, the reference first; `effects` has each of the others."""

    means: tuple[float, ...]
    effects: tuple[Effect, ...]
    joint: JointTest | None


def overall_mean(fit: Fit, settings: Settings, job: Job, among: Flags | None = None) -> Average:
    """E[Y] with `settings` in place of the observed values, at the observed other predictors and exposures."""
    sample, likelihood = fit.sample, fit.likelihood
    weights = sample.weights if among is None else sample.weights * among
    n = weights.sum()
    total, gradient = 0.0, np.zeros(likelihood.size)
    for block in blocks(len(sample)):
        job.check()
        bases = likelihood.bases(block, settings)
        log_mean = fit.family.log_mean(likelihood.linear(fit.parameters, block, bases))
        means = weights[block] * np.exp(log_mean.value) / n
        total += float(means.sum())
        for part, slopes in log_mean.first.items():
            gradient[likelihood.places[part]] += bases[part] @ (means * slopes)
    return Average(total, gradient)


def group_effects(fit: Fit, covariance: Covariance, group: Categorical, job: Job) -> GroupEffects:
    settings = [{group.name: position} for position in range(len(group.levels))]
    averages = [overall_mean(fit, setting, job) for setting in settings]
    identified = [not fit.likelihood.confounded(setting) for setting in settings]
    reference = averages[0]
    effects, log_ratios, gradients = [], [], []
    for level, average, known in zip(group.levels[1:], averages[1:], identified[1:], strict=True):
        log_ratio = difference = None
        if known and identified[0]:
            # A mean that has run to 0 is known although its logarithm is not, so drift is judged on the larger.
            size = max(average.value, reference.value)
            gradient = average.gradient - reference.gradient
            if _is_steady(fit, gradient / size):
                difference = delta_method(average.value - reference.value, gradient, covariance)
            if difference and min(average.value, reference.value) > 0:
                gradient = average.gradient / average.value - reference.gradient / reference.value
                if _is_steady(fit, gradient):
                    log_ratio = delta_method(np.log(average.value / reference.value), gradient, covariance)
                    log_ratios.append(log_ratio.value)
                    gradients.append(gradient)
        effects.append(Effect(level, log_ratio, difference))
    testable = len(log_ratios) == len(effects) > 1
    joint = joint_test(np.array(log_ratios), np.array(gradients), covariance) if testable else None
    return GroupEffects(tuple(average.value for average in averages), tuple(effects), joint)


def _is_steady(fit: Fit, relative_gradient: Floats) -> bool:
    """Whether a quantity stays put as the parameters run off along the flat directions."""
    return bool(fit.information.drift(relative_gradient) < LOADING_NOISE)
