"""Predictive mean matching, for many imputations at once. Arrays have a leading axis for the imputations.

Each imputation weighs the observed rows afresh (Rubin's Bayesian bootstrap), both in the regression and as donors. So
imputations differ by as much as the regression is uncertain, whatever the spread of the values.
"""

import numpy as np

from engine.arrays import Floats, Integers, totals_by

DONORS = 8
# In rows' worth of information, on standardised predictors. It only steadies small or collinear regressions.
RIDGE = 0.5
MOST_STEPS, SETTLED, LONGEST_STEP = 25, 0.02, 2.0
# A donor's count is stretched by at most this factor for the predictors, since the model is untested out there.
MOST_STRETCH = 3.0


def _solved(x: Floats, curves: Floats, slopes: Floats, start: Floats) -> Floats:
    """Newton's step. `x` has shape (imputations, predictors, rows), and its first predictor is the constant."""
    ridge = np.r_[1e-9, np.full(x.shape[1] - 1, RIDGE)]
    information = (x * curves[:, np.newaxis]) @ x.swapaxes(1, 2) + np.diag(ridge)
    return np.linalg.solve(information, x @ slopes[..., np.newaxis] - (ridge * start)[..., np.newaxis])[..., 0]


def _scores(coefficients: Floats, x: Floats) -> Floats:
    return np.asarray((coefficients[:, np.newaxis] @ x)[:, 0])


def _log_linear(x: Floats, counts: Floats, offset: Floats, weights: Floats) -> Floats:
    """Poisson's equations, which fit the mean of any count."""
    scale, coefficients = counts.mean(), np.zeros(x.shape[:2])
    coefficients[:, 0] = np.log((weights @ counts) / (weights * np.exp(offset)).sum(axis=1))
    for _ in range(MOST_STEPS):
        means = np.exp(_scores(coefficients, x) + offset)
        step = _solved(x, weights * means / scale, weights * (counts - means) / scale, coefficients)
        reach = np.abs(_scores(step, x)).max(axis=1, keepdims=True)
        coefficients += step * LONGEST_STEP / np.maximum(reach, LONGEST_STEP)
        if reach.max() < SETTLED:
            break
    return coefficients


def _donors(seen: Floats, unseen: Floats, weights: Floats, random: np.random.Generator) -> Integers:
    """For each unseen score, one of about DONORS rows with the nearest scores, or of all that tie, by its weight."""
    seen, unseen = seen.round(9), unseen.round(9)
    orders, chances = np.argsort(seen, axis=1, kind="stable"), random.random(unseen.shape)
    donors = np.empty(unseen.shape, np.intp)
    for table, order in enumerate(orders):
        scores, below = seen[table, order], np.concatenate([[0], weights[table, order].cumsum()])
        low, high = below[scores.searchsorted(unseen[table])], below[scores.searchsorted(unseen[table], "right")]
        width = np.minimum(np.maximum(high - low, DONORS), below[-1])
        start = np.minimum(np.maximum((low + high - width) / 2, 0), below[-1] - width)
        donors[table] = order[below[1:-1].searchsorted(start + width * chances[table], "right")]
    return donors


def matched(seen: Floats, unseen: Floats, values: Floats, random: np.random.Generator) -> Integers:
    """The observed row that each unseen one copies, by a linear prediction of `values`."""
    weights = random.standard_exponential((len(seen), len(values)))
    coefficients = _solved(seen, weights, weights * values, np.zeros(seen.shape[:2]))
    return _donors(_scores(coefficients, seen), _scores(coefficients, unseen), weights, random)


def matched_category(seen: Floats, unseen: Floats, codes: Integers, random: np.random.Generator) -> Integers:
    """A level at a time, the commonest first: is it this one, given that it is none of those before?"""
    levels, sizes = np.unique(codes, return_counts=True)
    *earlier, last = levels[np.argsort(-sizes, kind="stable")]
    drawn, left = np.full((len(seen), unseen.shape[2]), -1), np.ones(len(codes), bool)
    for level in earlier:
        holds = codes[left] == level
        drawn[(drawn < 0) & holds[matched(seen[..., left], unseen, holds.astype(float), random)]] = level
        left &= codes != level
    return np.where(drawn < 0, last, drawn)


def matched_count(
    seen: Floats,
    unseen: Floats,
    counts: Floats,
    offsets: tuple[Floats, Floats],
    clusters: tuple[Integers, Integers] | None,
    random: np.random.Generator,
) -> Floats:
    """A donor's count, thinned or topped up by whatever gap is left between the two expected counts.

    `offsets` and `clusters` are of the seen rows and the unseen.
    """
    if not counts.any():
        return np.zeros((len(seen), unseen.shape[2]))
    weights = random.standard_exponential((len(seen), len(counts)))
    coefficients = _log_linear(seen, counts, offsets[0], weights)
    theirs, own = _scores(coefficients, seen), _scores(coefficients, unseen)
    if clusters:
        size = max(members.max() for members in clusters) + 1
        levels = np.array(
            [_cluster_levels(counts, means, clusters[0], size, random) for means in np.exp(theirs + offsets[0])]
        )
        theirs, own = theirs + levels[:, clusters[0]], own + levels[:, clusters[1]]
    own = np.minimum(own, theirs.max(axis=1, keepdims=True) + np.log(MOST_STRETCH)) + offsets[1]
    theirs = theirs + offsets[0]
    donors = _donors(theirs, own, weights, random)
    given, ratio = counts[donors], np.exp(np.minimum(own - np.take_along_axis(theirs, donors, axis=1), 10))
    if (counts % 1).any():
        return np.asarray(given * ratio)
    kept = random.binomial(given.astype(np.int64), np.minimum(ratio, 1))
    return np.asarray(kept + random.poisson(given * np.maximum(ratio - 1, 0)), float)


def _cluster_levels(
    counts: Floats, means: Floats, clusters: Integers, size: int, random: np.random.Generator
) -> Floats:
    """The log of each cluster's own multiplier, drawn given its counts. Its gamma distribution is fitted by moments."""
    residuals = counts - means
    events, expected = totals_by(clusters, counts, size), totals_by(clusters, means, size)
    pairs = expected @ expected - means @ means
    between = (((events - expected) ** 2).sum() - residuals @ residuals) / pairs if pairs > 1e-9 else 0
    if between < 1e-6:
        return np.zeros(size)
    within = max(residuals @ residuals - between * means @ means, 0.05 * residuals @ residuals) / means.sum()
    return np.log(random.gamma(1 / between + events / within, 1 / (1 / between + expected / within)) + 1e-9)
