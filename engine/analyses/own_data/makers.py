"""Two ways to make data like the analyst's own in which the groups do not differ."""

import numpy as np
from scipy import special

from engine.analyses.own_data.methods import lowest_aic
from engine.analyses.own_data.spec import OwnDataSpec
from engine.analyses.own_data.study import OwnStudy
from engine.arrays import Floats, Integers, totals_by
from engine.families.base import Family, Linear
from engine.families.negative_binomial import NegativeBinomial
from engine.jobs import Job
from engine.modelling.limits import LARGEST_COUNT

_TRIED_CORRELATIONS = (0, 0.15, 0.3, 0.5, 0.7, 0.85, 0.97)
_CALIBRATION_ROWS = 4000

# Each row's count and its group, in the study's order.
Made = tuple[Floats, Integers]


class Shuffler:
    """Deals the group labels again, to the units that could have had another."""

    def __init__(self, study: OwnStudy) -> None:
        self._study = study
        labels, clusters = study.group.values, study.sample.clusters
        self._units = np.arange(len(labels)) if clusters is None else clusters
        self._labels = np.zeros(self._units.max() + 1, labels.dtype)
        self._labels[self._units] = labels
        whole = (self._labels[self._units] == labels).all()
        self.unit = "rows" if clusters is None else "clusters" if whole else "within_clusters"

    def make(self, random: np.random.Generator, job: Job) -> Made:
        study = self._study
        if self.unit == "within_clusters":
            labels = np.empty_like(study.group.values)
            shuffled = np.lexsort((random.random(len(labels)), self._units))
            labels[np.argsort(self._units, kind="stable")] = study.group.values[shuffled]
        else:
            labels = random.permutation(self._labels)[self._units]
        return study.sample.outcome, labels


class ModelDrawer:
    """Draws each person's count from the best model, as though everyone were in one group.

    The rows of a cluster are tied by a Gaussian copula, which leaves each row's own distribution as fitted.
    """

    def __init__(self, study: OwnStudy, spec: OwnDataSpec, job: Job) -> None:
        self._study, regression, sample = study, study.regression, study.sample
        with regression.refusing():
            fit = lowest_aic(regression, spec, job) if sample.whole else regression.fitter.fit(NegativeBinomial(), job)
        # The reference group, unless it had no events to learn from.
        self.level = int(np.argmax(totals_by(study.group.values, sample.outcome) > 0))
        bases = fit.likelihood.bases(slice(None), {study.group.name: self.level})
        self.fit, self._linear = fit, fit.likelihood.linear(fit.parameters, slice(None), bases)
        self.correlation = 0.0
        if sample.clusters is not None:
            self.correlation = _matching_correlation(fit.family, fit.linear(), sample.outcome, sample.clusters, job)

    def make(self, random: np.random.Generator, job: Job) -> Made:
        study, family = self._study, self.fit.family
        if study.sample.clusters is None or not self.correlation:
            outcome = family.sample(random, self._linear)
        else:
            outcome = _tied_counts(family, self._linear, study.sample.clusters, self.correlation, random, job)
        return outcome, study.group.values


def _tied_counts(
    family: Family, linear: Linear, clusters: Integers, correlation: float, random: np.random.Generator, job: Job
) -> Floats:
    shared, own = random.standard_normal(clusters.max() + 1)[clusters], random.standard_normal(len(clusters))
    shares = special.ndtr(correlation**0.5 * shared + (1 - correlation) ** 0.5 * own)
    # The smallest count that reaches each share, by doubling and then halving.
    low, high = np.full(len(shares), -1.0), np.zeros(len(shares))
    unknown = np.arange(len(shares))
    bounded = np.zeros(len(shares), bool)
    while len(unknown):
        job.check()
        tried = np.where(bounded, np.ceil((low + high) / 2), 2 * low + 2)[unknown]
        some = {part: values[unknown] if len(values) > 1 else values for part, values in linear.items()}
        reached = (family.cumulative(tried, some) >= shares[unknown]) | (tried > LARGEST_COUNT)
        high[unknown[reached]], bounded[unknown[reached]], low[unknown[~reached]] = (
            tried[reached],
            True,
            tried[~reached],
        )
        unknown = np.flatnonzero(~bounded | (high - low > 1))
    return high


def _matching_correlation(family: Family, linear: Linear, outcome: Floats, clusters: Integers, job: Job) -> float:
    """The copula's correlation under which the rows of a cluster are as alike as they were seen to be."""
    sizes = np.bincount(clusters)
    pairs = float(sizes @ (sizes - 1))

    def likeness(counts: Floats) -> float:
        counts = np.ceil(counts)
        middle = family.cumulative(counts, linear) - np.exp(family.log_probability(counts, linear)) / 2
        scores = special.ndtri(np.clip(middle, 1e-6, 1 - 1e-6))
        scores -= scores.mean()
        return float((totals_by(clusters, scores) ** 2).sum() - scores @ scores) / pairs / max(scores.var(), 1e-12)

    if not pairs:
        return 0.0
    seeds, simulated = range(min(-(-_CALIBRATION_ROWS // len(sizes)), 20)), []
    for correlation in _TRIED_CORRELATIONS:
        sets = (_tied_counts(family, linear, clusters, correlation, np.random.default_rng(seed), job) for seed in seeds)
        simulated.append(np.mean([likeness(counts) for counts in sets]))
    return float(np.interp(likeness(outcome), np.maximum.accumulate(simulated), _TRIED_CORRELATIONS))
