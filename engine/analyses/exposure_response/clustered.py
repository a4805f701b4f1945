"""Errors and tests for a risk curve whose rows belong to subjects."""

import numpy as np

from engine.families.base import COUNT
from engine.fitting.fit import Fit
from engine.inference.coefficients import coefficient_gradients
from engine.inference.covariance import Covariance
from engine.inference.estimates import JointTest
from engine.inference.inference import Inference
from engine.inference.leave_one_out import LeaveOneOut, Vectors, cluster_deletions
from engine.jobs import Job


def leave_one_subject_out(fit: Fit, job: Job) -> LeaveOneOut:
    """The variance that rows would have alone costs no degrees of freedom, whichever value is called the event."""
    sample, subjects, risks = fit.sample, fit.sample.clusters, fit.means()
    assert subjects is not None
    whitened, noise = (
        Vectors(slice(None), sample.count_design.basis, np.sqrt(sample.weights * variances), subjects)
        for variances in (risks * (1 - risks), (sample.outcome - risks) ** 2)
    )
    scores = fit.likelihood.cluster_scores(fit.parameters, subjects)
    deletions = cluster_deletions(whitened, fit.covariance, scores, noise, job)
    return LeaveOneOut.of(fit.covariance, [deletions], np.ones(sample.cluster_count), sample.cluster_count - 1)


def subject_errors(fit: Fit, separated: bool, design_effect: float, job: Job) -> Covariance:
    """Leave-one-subject-out, unless that would claim certainty or say nothing of the risks.

    Where no one has the event the residuals are all near 0, and sites that lie within subjects leave with them.
    In no direction is the variance then less than the fit's own times the design effect.
    """
    found = leave_one_subject_out(fit, job)
    if not separated and found.covers(np.eye(1, len(fit.parameters)))[0]:
        return found
    variances, directions = np.linalg.eigh(fit.covariance)
    root = directions * np.sqrt(np.maximum(variances, 0))
    whitening = np.linalg.pinv(root)
    inflations, axes = np.linalg.eigh(whitening @ found.matrix @ whitening.T)
    spread = root @ axes * np.sqrt(np.maximum(inflations, design_effect))
    return Covariance(spread @ spread.T, found.df, found.method)


def count_test(inference: Inference, beyond_line: bool) -> JointTest | None:
    """Wald's, of the count's columns, which follow the intercept. The first of them is the straight line."""
    design = inference.fit.sample.count_design
    own = [
        column for column, term in enumerate(design.term_of) if term == design.terms[0] and column not in design.aliased
    ]
    tested = coefficient_gradients(inference.fit.likelihood, COUNT)[own[beyond_line:]]
    return inference.test_estimable(tested) if len(tested) else None
