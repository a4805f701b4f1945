"""Score tests of whether a relation bends away from the form that the model gives it.

Their variance is the larger of a sandwich and the model's own, widened by Pearson's dispersion. So they hold when the
spread is misjudged, when rows come in clusters and when the outcome has fractions.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from engine.arrays import Floats, Integers, totals_by
from engine.families.base import COUNT, ZERO, Counts, Part
from engine.fitting.fit import Fit
from engine.fitting.variables import Variable
from engine.jobs import Job
from engine.modelling.checks.observations import Observations, inverse_information
from engine.modelling.checks.residuals import mid_ranks

# A statistic is at most its number of clusters, so a level with fewer units than this would hide every bend.
FEWEST_UNITS = 15


@dataclass(frozen=True)
class Bend:
    """`size` is the statistic for each count above zero. `step` is one Newton step in the first added column."""

    p: float
    size: float
    step: float


@dataclass(frozen=True, eq=False)
class Bends:
    """For each numeric predictor that can be tested, and for the exposure."""

    predictors: Mapping[Variable, Bend]
    exposure: Bend | None

    def or_clearer(self, other: "Bends") -> "Bends":
        """For each, the smaller p of two fits, doubled for the two looks."""

        def clearer(*bends: Bend | None) -> Bend:
            first, *others = sorted(filter(None, bends), key=lambda bend: bend.p)
            return replace(first, p=min(1.0, first.p * (1 + len(others))))

        predictors = {
            v: clearer(self.predictors.get(v), other.predictors.get(v)) for v in {**self.predictors, **other.predictors}
        }
        return Bends(predictors, (self.exposure or other.exposure) and clearer(self.exposure, other.exposure))


def bends_of(fit: Fit, seed: int, job: Job, skip: str = "") -> Bends:
    """`skip` names a predictor that is not to be tested."""
    numeric = [v for name, v in fit.sample.variables.items() if name != skip and not v.is_categorical]
    if not (numeric or fit.sample.exposure_varies):
        return Bends({}, None)
    curves, found = Curves(fit, Observations.of(fit).singly(seed), job), {}
    for variable in numeric:
        job.check()
        if bend := curves.of_predictor(variable):
            found[variable] = bend
    return Bends(found, curves.of_exposure())


def _robust_statistic(shares: Floats, clusters: Integers | None) -> float:
    if clusters is not None:
        shares = np.array([totals_by(clusters, share) for share in shares])
    score = shares.sum(axis=1)
    return float(score @ np.linalg.pinv(shares @ shares.T) @ score)


class Curves:
    def __init__(self, fit: Fit, single: Observations, job: Job) -> None:
        self._fit, self._single = fit, single
        _, self._slopes, self._curves = fit.family.derivatives(Counts(single.outcome), single.linear)
        self._scores = np.concatenate([basis * self._slopes[part] for part, basis in single.bases.items()])
        self._covariance = inverse_information(self._information(single.bases, single.bases))
        means, variances = single.moments(job)
        self._dispersion = max(
            float(fit.sample.whole), float(np.mean((single.outcome - means) ** 2 / variances)), 1e-12
        )

    def of_predictor(self, variable: Variable) -> Bend | None:
        """Adds a parabola in its ranks, on which no outlying value has much pull, to each part that has it."""
        ranks = mid_ranks(variable.values[self._single.positions]) - 0.5
        designs = self._fit.likelihood.designs
        parts = [part for part in (COUNT, ZERO) if part in designs and variable in designs[part].variables]
        return self._test(dict.fromkeys(parts, np.array([ranks, ranks**2]))) if parts else None

    def of_exposure(self) -> Bend | None:
        """Frees the coefficient of log exposure, which the model holds at 1."""
        if self._fit.family.has_ceiling:
            return None
        offset = self._fit.sample.offset[self._single.positions]
        return self._test({COUNT: (offset - offset.mean())[np.newaxis]}) if np.ptp(offset) > 1e-6 else None

    def _information(self, left: Mapping[Part, Floats], right: Mapping[Part, Floats]) -> Floats:
        return -np.block(
            [[(left[a] * self._curves.get((min(a, b), max(a, b)), 0)) @ right[b].T for b in right] for a in left]
        )

    def _test(self, added: Mapping[Part, Floats]) -> Bend | None:
        """None where the model's own terms already cover the added columns."""
        single = self._single
        own, cross = self._information(added, added), self._information(added, single.bases)
        loadings = cross @ self._covariance
        raw = np.concatenate([columns * self._slopes[part] for part, columns in added.items()])
        shares = raw - loadings @ self._scores
        scale = 1 / np.sqrt(np.maximum(np.abs(np.diag(own)), 1e-6))
        sizes, directions = np.linalg.eigh((own - loadings @ cross.T) * scale * scale[:, np.newaxis])
        # Far from the truth the observed information can be negative, and those directions show the misfit best.
        sizes = np.abs(sizes)
        free = sizes > 1e-5
        if not free.any():
            return None
        # In these directions the model's variance of the score is the identity.
        whitening = directions[:, free] * scale[:, np.newaxis] / np.sqrt(sizes[free])
        shares = whitening.T @ shares
        score = shares.sum(axis=1)
        wider = (level.levels for level in single.wider_levels if level.count >= FEWEST_UNITS)
        statistic = min(_robust_statistic(shares, clusters) for clusters in (single.clusters, *wider))
        statistic = min(statistic, float(score @ score) / self._dispersion)
        positive = max(1, int((single.outcome > 0).sum()))
        return Bend(float(special.chdtrc(len(score), statistic)), statistic / positive, float(whitening[0] @ score))
