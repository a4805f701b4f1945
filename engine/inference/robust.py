"""Leave-one-out errors for any likelihood, with or without random terms."""

from functools import partial

import numpy as np

from engine.arrays import Floats, Integers, totals_by
from engine.families.base import COUNT, SUBJECT, Counts
from engine.families.mixed import given_subject
from engine.fitting.fit import Fit
from engine.fitting.laplace import LaplaceLikelihood
from engine.fitting.mixed_likelihood import MixedLikelihood
from engine.inference.by_design import by_design, design_errors
from engine.inference.covariance import SMALLEST_VARIANCE, Covariance
from engine.inference.leave_one_out import LeaveOneOut, Vectors, whitened_deletions
from engine.inference.linearised import linearised
from engine.inference.robust_laplace import leave_one_unit_out
from engine.jobs import Job


def robust_covariance(fit: Fit, job: Job) -> Covariance:
    if fit.sample.survey:
        return linearised(fit, job)
    if isinstance(fit.likelihood, MixedLikelihood):
        return _leave_one_subject_out(fit, fit.likelihood, job)
    if isinstance(fit.likelihood, LaplaceLikelihood):
        expansion = fit.likelihood.expansion(fit.parameters, job)
        return by_design(fit, partial(leave_one_unit_out, fit, fit.likelihood, expansion), job)
    return design_errors(fit, job)


def _leave_one_subject_out(fit: Fit, likelihood: MixedLikelihood, job: Job) -> LeaveOneOut:
    """The scores are exact. The leverages are those of a linear mixed model at each subject's predicted intercept."""
    sample, subjects = fit.sample, fit.sample.clusters
    assert subjects is not None
    linear = fit.linear()
    linear[COUNT] += likelihood.by_subject(fit.parameters, job).means[subjects]
    _, slopes, second = given_subject(fit.family).derivatives(Counts(sample.outcome), linear)
    scores, bases, parts = likelihood.cluster_scores(fit.parameters, subjects), likelihood.bases(slice(None)), []
    for part, place in likelihood.places.items():
        if part is SUBJECT:
            ones, owners = np.ones((1, sample.cluster_count)), np.arange(sample.cluster_count)
            whitened, noise = Vectors(place, ones, ones[0], owners), Vectors(place, ones, 0 * ones[0], owners)
        else:
            curves, squares = sample.weights * np.maximum(-second[part, part], 0), sample.weights * slopes[part] ** 2
            variance = float(linear[SUBJECT][0]) ** 2 if part is COUNT else 0.0
            kept, centres = _shrinkage(bases[part], curves, subjects, variance)
            whitened = Vectors(place, bases[part] - (1 - np.sqrt(kept)) * centres, np.sqrt(curves), subjects)
            own = np.minimum(curves, squares) if part is COUNT else squares
            noise = Vectors(place, bases[part] - (1 - kept) * centres, np.sqrt(own), subjects)
        parts.append(whitened_deletions(whitened, scores[place], noise, job))
    return LeaveOneOut.of(fit.covariance, parts, np.ones(sample.cluster_count), sample.cluster_count - 1)


def _shrinkage(basis: Floats, curves: Floats, subjects: Integers, variance: float) -> tuple[Floats, Floats]:
    """For each row, the share of its subject's information that a random intercept leaves, and its mean basis."""
    totals = np.maximum(totals_by(subjects, curves), SMALLEST_VARIANCE)
    centres = np.array([totals_by(subjects, row * curves) for row in basis]) / totals
    return 1 / (1 + variance * totals[subjects]), centres[:, subjects]
