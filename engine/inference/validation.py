"""How well a logistic model predicts people whom it was not fitted to."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from engine.arrays import Floats, Integers, totals_by
from engine.fitting.fit import Fit
from engine.fitting.logistic import Tallies
from engine.fitting.stratified import Strata
from engine.jobs import Job

FOLDS = 10
MOST_CALIBRATION_GROUPS = 10
FEWEST_IN_CALIBRATION_GROUP = 25


@dataclass(frozen=True, eq=False)
class Validation:
    """`predicted` (a mean), `events` and `totals` describe groups of people, in ascending order of predicted risk."""

    brier: float
    auc: float | None
    predicted: Floats
    events: Floats
    totals: Floats


def deal_folds(weights: Floats, seed: int, subjects: Integers | None = None) -> Floats:
    """How many of each row's people fall in each fold, shape (FOLDS, rows). Subjects stay whole."""
    if subjects is not None:
        folds = np.random.default_rng(seed).permutation(subjects.max() + 1) % FOLDS
        return np.asarray(weights * (folds[subjects] == np.arange(FOLDS)[:, np.newaxis]))
    return np.random.default_rng(seed).multinomial(weights.astype(np.int64), np.full(FOLDS, 1 / FOLDS)).T.astype(float)


def cross_validate(fit: Fit, held_out: Floats, firth: bool, job: Job) -> Validation:
    sample = fit.sample
    basis, points = sample.count_design.basis, _fit_folds(fit, sample.weights - held_out, firth, job)
    folds, concordant, pairs = [], 0.0, 0.0
    for point, people in zip(points, held_out, strict=True):
        job.check()
        rows = np.flatnonzero(people)
        log_odds, outcome = point @ basis[:, rows], sample.outcome[rows]
        folds.append((expit(log_odds), outcome, people[rows]))
        # Pairs are compared within a fold: pooling the folds would pull the AUC of a weak model below a half.
        events, others = _by_score(log_odds, outcome, people[rows])[1:]
        concordant += float(events @ (np.cumsum(others) - others / 2))
        pairs += float(events.sum() * others.sum())
    risk, outcome, people = map(np.concatenate, zip(*folds, strict=True))
    brier = float(people @ (outcome - risk) ** 2) / sample.n
    return Validation(brier, concordant / pairs if pairs else None, *_calibration(risk, outcome, people))


def _fit_folds(fit: Fit, kept: Floats, firth: bool, job: Job) -> Floats:
    """A fold that is separated gets Firth's fit, with its intercept corrected."""
    points, waiting = np.zeros((len(kept), len(fit.parameters))), np.ones(len(kept), bool)
    by_firth = np.zeros(len(kept), bool)
    if strata := Strata.of(fit.sample):
        for fold, people in enumerate(kept):
            by_firth[fold] = firth or strata.separate(people)
            if (point := strata.maximise(people, by_firth[fold], job)) is not None:
                points[fold], waiting[fold] = point, False
    tallies = Tallies(fit.sample.count_design.basis, kept * fit.sample.outcome, kept)
    if waiting.any() and not firth:
        optima = (plain := tallies.only(waiting)).maximise(job, fit.parameters)
        points[waiting] = optima.points
        waiting[np.flatnonzero(waiting)] = plain.separated(optima)
    if waiting.any():
        # Started afresh, so that a category that only the held-out people have learns nothing from them.
        points[waiting] = tallies.only(waiting).maximise(job, firth=True).points
    if (by_firth := by_firth | waiting).any():
        points[by_firth] = tallies.only(by_firth).with_corrected_intercepts(points[by_firth], job)
    return points


def _by_score(scores: Floats, outcome: Floats, people: Floats) -> tuple[Floats, Floats, Floats]:
    """The distinct scores in ascending order, with the events and non-events at each."""
    distinct, positions = np.unique(scores.round(9), return_inverse=True)
    return distinct, totals_by(positions, people * outcome), totals_by(positions, people * (1 - outcome))


def _calibration(risk: Floats, outcome: Floats, people: Floats) -> tuple[Floats, Floats, Floats]:
    distinct, events, others = _by_score(risk, outcome, people)
    totals = events + others
    count = int(np.clip(totals.sum() // FEWEST_IN_CALIBRATION_GROUP, 2, MOST_CALIBRATION_GROUPS))
    groups = np.unique((np.cumsum(totals) - totals / 2) * count // totals.sum(), return_inverse=True)[1]
    sizes = totals_by(groups, totals)
    return totals_by(groups, distinct * totals) / sizes, totals_by(groups, events), sizes
