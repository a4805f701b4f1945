"""Where climbs begin. On an orthonormal design a regression is a single product, so good starts are cheap."""

import numpy as np

from engine.arrays import Floats
from engine.families.base import COUNT, DISPERSION, SUBJECT, ZERO, Boundary
from engine.families.two_part import Inflated, TwoPart
from engine.fitting.fit import Fit
from engine.fitting.likelihood import Likelihood
from engine.fitting.sample import Sample

# Fixed, and apart from the analysis's seed, so that estimates depend on the data alone.
SEARCH_SEED = 1992
# The standard deviation of the zero part's logits over the rows.
SHARP_FROM = 1.5
FIRST_SUBJECT_SD = 0.6
MOMENT_ROWS = 8000


def first_start(likelihood: Likelihood, limits: dict[Boundary, Fit]) -> Floats:
    """From the fit of the family's first limit, with a guess at the part that it lacks."""
    sample, family, places = likelihood.sample, likelihood.family, likelihood.places
    if limits:
        source = next(iter(limits.values()))
        start, known = likelihood.carried_over(source.likelihood, source.parameters), set(source.family.parts)
        if not source.information.is_regular:
            start = _pulled_back(likelihood, start)
    else:
        start, known = np.zeros(likelihood.size), {COUNT}
        start[places[COUNT]] = _count_start(sample, positive_only=not family.allows_zeros or ZERO in places)
        if family.has_ceiling:
            # From the log of the share to its logit.
            start[0] -= np.log1p(-min(np.exp(start[0]), 0.99))
    if isinstance(family, TwoPart) and ZERO not in known:
        start[places[ZERO]] = _zero_start(likelihood, family, sample.zero_share)
    if DISPERSION in places and DISPERSION not in known:
        start[places[DISPERSION].start] = family.starting_log_alpha(_excess_variance(source), sample.mean)
    return with_subject_sd(likelihood, start)


def with_subject_sd(likelihood: Likelihood, start: Floats) -> Floats:
    """At an SD of 0 the slope is 0 too, and a climb would stay there."""
    if (place := likelihood.places.get(SUBJECT)) and (random := likelihood.sample.random):
        stuck = (start[place] == 0) & np.equal(*random.entries)
        start[place][stuck] = FIRST_SUBJECT_SD / np.sqrt(len(random.kinds))
    return start


def _pulled_back(likelihood: Likelihood, parameters: Floats) -> Floats:
    """A point near one at infinity, from which a climb can still feel the slope."""
    pulled = parameters.copy()
    if (place := likelihood.places.get(ZERO)) is not None:
        pulled[place] *= min(1, 4 / max(float(np.linalg.norm(pulled[place])), 1e-9))
    return pulled


def _count_start(sample: Sample, positive_only: bool) -> Floats:
    weights = sample.weights.copy()
    if positive_only:
        weights[: sample.zero_rows] = 0
    expected = np.exp(sample.offset - sample.offset.max())
    level = (weights @ sample.outcome) / (weights @ expected)
    expected *= level
    start = sample.count_design.basis @ (weights * (sample.outcome - expected)) / (weights @ sample.outcome)
    start /= max(1, float(np.linalg.norm(start)))
    start[0] = np.log(level) - sample.offset.max() - start[1:] @ start[1:] / 2
    return start


def _zero_start(likelihood: Likelihood, family: TwoPart, share: float) -> Floats:
    """The linear discriminant between zeros and the rest, placed to give about this share of zeros."""
    sample, basis = likelihood.sample, likelihood.designs[ZERO].basis
    observed = float(np.clip(sample.zero_share, 0.01, 0.99))
    pull = basis[:, : sample.zero_rows] @ sample.weights[: sample.zero_rows] / sample.n
    start = pull * _logit_unit(family) / (observed * (1 - observed))
    start[0] = family.link.inverse(float(np.clip(share, 0.01, 0.99)))
    return start


def _excess_variance(fit: Fit) -> float:
    """A moment estimate of alpha from a fit without it, kept where a climb can go either way."""
    rows = fit.sample.evenly_spaced(MOMENT_ROWS)
    weights, linear = fit.sample.weights[rows], fit.linear(rows)
    mean = fit.family.mean(linear)
    surplus = (fit.sample.outcome[rows] - mean) ** 2 - fit.family.variance(linear)
    return float(np.clip((weights @ surplus) / (weights @ mean**2), 0.05, 5))


def steeper_starts(likelihood: Likelihood, family: Inflated, peak: Floats) -> Floats:
    """If a zero part already sorts the rows sharply, a higher peak may lie where it is nearly a step."""
    place = likelihood.places[ZERO]
    if np.linalg.norm(peak[place][1:]) < SHARP_FROM * _logit_unit(family):
        return np.empty((0, len(peak)))
    starts = np.array([peak, peak])
    starts[:, place] *= [[3], [8]]
    return starts


def scattered_starts(likelihood: Likelihood, family: Inflated, anchors: list[Floats], count: int) -> Floats:
    """Starts that differ in the zero part, from gentle to steep, with their other parts taken from the anchors."""
    sample, random = likelihood.sample, np.random.default_rng(SEARCH_SEED)
    steepness = np.resize([0.5, 1.5, 3, 1.5, 6, 3, 1], count)
    zero_parts = random.standard_normal((count, sample.zero_design.size))
    zero_parts[:, 0] = 0
    zero_parts *= (steepness / np.maximum(np.linalg.norm(zero_parts, axis=1), 1e-12))[:, np.newaxis]
    zero_parts[:, 0] = -(1 + steepness) * random.uniform(0.3, 1.6, count)
    zero_parts *= _logit_unit(family)
    guided = [
        _zero_start(likelihood, family, sample.zero_share / 4),
        4 * _zero_start(likelihood, family, sample.zero_share),
    ]
    zero_parts[:2] = guided[:count]
    starts = np.array([anchors[index % len(anchors)] for index in range(count)])
    starts[:, likelihood.places[ZERO]] = zero_parts
    return starts


def _logit_unit(family: TwoPart) -> float:
    """What a logit of 1 is on this family's link."""
    return family.link.inverse(1 / (1 + np.exp(-1)))
