"""The independent units of a two-group sample as frequency tables, for the tests that need no model."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, totals_by
from engine.inference.distribution_free import frequency_table
from engine.inference.permutation import MOST_OBSERVATIONS, Permuted, permutation_tests
from engine.jobs import Job
from engine.modelling.regression import Regression


@dataclass(frozen=True, eq=False)
class Units:
    """A unit is an observation or a cluster. Both fields are a frequency table's values and counts.

    `rates` has each unit's events over its time at risk (or its number of rows), scaled to the mean row's time.
    `excesses` has its events minus those expected at the pooled rate; shuffling these compares the pooled rates, as
    the headline does. Where all units were watched alike, the two give the same tests.
    """

    rates: tuple[Floats, Floats]
    excesses: tuple[Floats, Floats]


def permutation_tests_of(units: Units | None, seed: int, job: Job) -> tuple[Permuted, Permuted] | None:
    """The plain and the studentised test, unless a group has one unit or there are too many to shuffle."""
    if units is None or (sizes := units.excesses[1].sum(axis=1)).min() < 2 or sizes.sum() > MOST_OBSERVATIONS:
        return None
    return permutation_tests(*units.excesses, seed, job)


def units_of(regression: Regression) -> Units | None:
    """None if some cluster has rows in both groups, which makes the groups depend on each other, or in a survey."""
    sample = regression.sample
    assert regression.group is not None
    if sample.survey:
        return None
    groups, events, copies = regression.group.values, sample.outcome, sample.weights
    times = np.exp(sample.offset)
    usual = np.average(times, weights=copies)
    if sample.clusters is not None:
        cluster_groups = groups[np.unique(sample.clusters, return_index=True)[1]]
        if (cluster_groups[sample.clusters] != groups).any():
            return None
        events, times = (totals_by(sample.clusters, copies * each) for each in (events, times))
        groups, copies = cluster_groups, np.ones(len(events))
    if np.ptp(times) <= 1e-12 * usual:
        values, table = frequency_table(events, groups, copies)
        return Units((values * (usual / times[0]), table), (values, table))
    excesses = events - times * (copies @ events) / (copies @ times)
    return Units(
        frequency_table(_tied(events / times * usual), groups, copies), frequency_table(_tied(excesses), groups, copies)
    )


def _tied(values: Floats) -> Floats:
    """Values that differ only by rounding error become equal, so that ties do not depend on the unit of time."""
    distinct, positions = np.unique(values, return_inverse=True)
    starts = np.concatenate([[True], np.diff(distinct) > 1e-12 * np.abs(distinct[1:])])
    return distinct[starts][starts.cumsum() - 1][positions]
