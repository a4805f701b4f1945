"""Columns that follow from the others are left out, whatever the rounding."""

import numpy as np
import pytest

from engine.fitting.design import Design
from engine.fitting.variables import Categorical, Numeric
from engine.jobs import Job


@pytest.mark.parametrize("gap", [1e-2, 1e-4])
@pytest.mark.parametrize("seed", range(4))
def test_a_covariate_of_sites_adds_nothing_although_two_sites_all_but_share_its_value(seed, gap):
    random = np.random.default_rng(seed)
    site, beds = np.r_[np.arange(24), random.integers(24, size=200)], random.normal(size=24)
    beds[-1] = beds[0] + gap
    terms = ((Numeric("beds", "beds", beds[site]),), (Categorical("site", "site", site, tuple(map(str, range(24)))),))
    assert Design(terms, np.ones(len(site)), Job()).size == 24
