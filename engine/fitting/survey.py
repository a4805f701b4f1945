"""A survey's strata and clusters, and the variance of a weighted total under them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Integers, totals_by


@dataclass(frozen=True, eq=False)
class SurveyDesign:
    """Of some rows of a survey, whose clusters are taken as drawn with replacement within strata.

    `clusters` numbers each row's cluster from 0 without gaps; in a survey that has none, each respondent is one.
    `strata` has the stratum of each of those clusters. `drawn` has, by stratum, how many clusters the whole survey
    holds: those with none of these rows still count, with a total of 0.
    """

    clusters: Integers
    strata: Integers
    drawn: Integers

    def take(self, positions: Integers) -> "SurveyDesign":
        kept, clusters = np.unique(self.clusters[positions], return_inverse=True)
        return replace(self, clusters=clusters, strata=self.strata[kept])

    @cached_property
    def present(self) -> Integers:
        """By stratum, the clusters that hold any of these rows."""
        return np.bincount(self.strata, minlength=len(self.drawn))

    @property
    def df(self) -> int:
        """Clusters minus strata, of those that hold any of these rows (Korn and Graubard 1999)."""
        return max(len(self.strata) - int(np.count_nonzero(self.present)), 1)

    @property
    def lone_strata(self) -> int:
        """How many of the strata of these rows have one cluster in the whole survey."""
        return int(np.count_nonzero((self.drawn == 1) & (self.present > 0)))

    @property
    def factors(self) -> Floats:
        """By stratum, m/(m - 1) for its m clusters; 1 if it has only one."""
        return self.drawn / np.maximum(self.drawn - 1, 1)

    def departures(self, totals: Floats) -> Floats:
        """The clusters' totals, shape (k, clusters), about their stratum's mean. Their products add up to a covariance.

        After the clusters' own columns comes one a stratum, for all its clusters without rows. The totals must add up
        to 0, which is therefore the overall mean against which a stratum's only cluster is set.
        """
        sums = np.array([totals_by(self.strata, row, len(self.drawn)) for row in totals])
        means = sums * (self.drawn > 1) / self.drawn
        scales = np.sqrt(self.factors)
        own = (totals - means[:, self.strata]) * scales[self.strata]
        return np.hstack([own, -means * scales * np.sqrt(self.drawn - self.present)])

    def covariance(self, totals: Floats) -> Floats:
        departures = self.departures(totals)
        return np.asarray(departures @ departures.T)
