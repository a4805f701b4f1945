"""Checks that fit models many times over: a bootstrap test for excess zeros, and cross-validation."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers, totals_by
from engine.families.base import SUBJECT, Family
from engine.families.two_part import Inflated
from engine.fitting.design import blocks
from engine.fitting.fit import Fit
from engine.fitting.fitter import BREAKDOWNS, TIE, Fitter
from engine.fitting.sample import Sample
from engine.jobs import Job
from engine.modelling.checks.observations import generator

MOST_BOOTSTRAPS = 199
# Besag and Clifford (1991): once so many simulated statistics reach the real one, p is known well enough.
ENOUGH_AS_LARGE = 15
LARGEST_BOOTSTRAP_SAMPLE = 50_000
FOLDS = 10
# A count that a model holds to be impossible costs this much, and not infinitely much.
LEAST_LOG_CHANCE = -50.0


@dataclass(frozen=True)
class Bootstrap:
    statistic: float
    p: float
    data_sets: int


@dataclass(frozen=True)
class Score:
    """`deviance` is -2 times the held-out log score, on AIC's scale. `gap` and its `se` are against the best."""

    deviance: float
    gap: float
    se: float


def bootstrap_excess_zeros(fitter: Fitter, inflated: Inflated, seed: int, job: Job) -> Bootstrap:
    """The likelihood ratio, against its values in data simulated without excess zeros and fitted in the same way."""

    def ratio(of: Fitter) -> float:
        return max(0.0, 2 * (of.fit(inflated, job).loglik - of.fit(inflated.base, job).loglik))

    sample, statistic, plain = fitter.sample, ratio(fitter), fitter.fit(inflated.base, job)
    if statistic < TIE:
        return Bootstrap(0.0, 1.0, 0)
    random = generator(seed, "bootstrap")
    positions = np.repeat(sample.fixed_order, sample.weights[sample.fixed_order].astype(int))
    linear, as_large = plain.linear(positions), 0
    for done in range(1, MOST_BOOTSTRAPS + 1):
        job.progress("Testing for excess zeros", done, MOST_BOOTSTRAPS)
        drawn = plain.family.sample(random, linear)
        order = np.argsort(drawn, kind="stable")
        simulated = sample.take(positions[order], drawn[order], np.ones(len(order)), job)
        try:
            as_large += int(drawn.any() and ratio(Fitter(simulated)) >= statistic)
        except BREAKDOWNS:
            # Counting a failure against the finding can only make p too large.
            as_large += 1
        if as_large == ENOUGH_AS_LARGE:
            return Bootstrap(statistic, float(as_large / done), done)
    return Bootstrap(statistic, float(as_large + 1) / (MOST_BOOTSTRAPS + 1), MOST_BOOTSTRAPS)


def fold_count(sample: Sample) -> int:
    return int(min(FOLDS, sample.cluster_count or sample.n))


def held_out_weights(sample: Sample, seed: int) -> list[Floats]:
    """For each fold, how many of each row's observations it holds. Clusters stay whole."""
    random, folds = generator(seed, "folds"), fold_count(sample)
    if sample.clusters is not None:
        of_row = (random.permutation(sample.cluster_count) % folds)[sample.clusters]
        return [sample.weights * (of_row == fold) for fold in range(folds)]
    # Observations are dealt out in turn, with the rows in a random order.
    order, ends = random.permutation(sample.fixed_order), np.empty(len(sample))
    ends[order] = np.cumsum(sample.weights[order])
    return [(ends + fold) // folds - (ends - sample.weights + fold) // folds for fold in range(folds)]


def cross_validate(sample: Sample, families: Mapping[str, Family], seed: int, job: Job) -> dict[str, Score]:
    """The best first. A model that cannot be fitted to some fold's training rows is left out."""
    totals = {key: np.zeros(len(sample)) for key in families}
    folds = held_out_weights(sample, seed)
    for done, held in enumerate(folds):
        job.progress("Cross-validating", done, len(folds))
        kept, tested = np.flatnonzero(sample.weights > held), np.flatnonzero(held)
        if not sample.outcome[kept].any():
            return {}
        fitter = Fitter(sample.take(kept, sample.outcome[kept], (sample.weights - held)[kept], job))
        for key in list(totals):
            try:
                totals[key][tested] += held[tested] * _log_scores(fitter.fit(families[key], job), sample, tested, job)
            except BREAKDOWNS:
                del totals[key]
    order = sorted(totals, key=lambda key: round(-totals[key].sum(), 4))
    return {key: _score(sample, -2 * totals[key], -2 * totals[order[0]]) for key in order}


def _log_scores(fit: Fit, whole: Sample, positions: Integers, job: Job) -> Floats:
    """log P(count) for rows that the fit has not seen."""
    designs = whole.designs_of(fit.family)
    scores = np.empty(len(positions))
    for block in blocks(len(positions)):
        job.check()
        rows, linear = positions[block], {}
        for part, place in fit.likelihood.places.items():
            linear[part] = fit.parameters[place]
            if part is SUBJECT and whole.random and whole.random.size > 1:
                linear[part] = linear[part] @ whole.random.sd_gradients(linear[part], whole.random.multipliers(rows))
            if part in designs:
                found = fit.likelihood.designs[part].to_coefficients @ linear[part]
                # A fold in which every exposure is the same has no coefficient for it.
                linear[part] = found @ designs[part].columns(rows)[: len(found)]
        linear = fit.family.with_offset(linear, whole.offset[rows])
        scores[block] = fit.family.log_probability(whole.outcome[rows], linear)
    return np.fmax(scores, LEAST_LOG_CHANCE)


def _score(sample: Sample, own: Floats, best: Floats) -> Score:
    gaps: Floats = (own - best) / sample.weights
    copies = sample.weights
    if sample.clusters is not None:
        gaps, copies = totals_by(sample.clusters, own - best), np.ones(sample.cluster_count)
    gap, units = float(copies @ gaps), float(copies.sum())
    return Score(float(own.sum()), gap, float(np.sqrt(copies @ (gaps - gap / units) ** 2 * units / (units - 1))))
