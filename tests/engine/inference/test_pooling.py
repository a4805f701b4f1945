import numpy as np
import pytest
from scipy import stats

from engine.inference.estimates import Estimate
from engine.inference.pooling import pool, pool_test


def test_rubins_rules_agree_with_mice():
    """mice::pool.scalar(c(.21, .35, .28, .4, .19), c(.1, .12, .11, .1, .13)^2, n = 42, k = 2)"""
    pairs = zip([0.21, 0.35, 0.28, 0.4, 0.19], [0.1, 0.12, 0.11, 0.1, 0.13], strict=True)
    found = pool([Estimate.wald(value, se, 40) for value, se in pairs])
    assert (found.value, found.se**2, found.df) == pytest.approx((0.2860000, 0.0223160, 10.7808546), rel=1e-6)
    assert found.p == pytest.approx(2 * stats.t.sf(found.statistic, found.df))


def test_one_table_without_an_estimate_leaves_none():
    assert pool([Estimate.wald(1, 1), None]) is None


def test_the_joint_test_holds_its_level():
    random, rejected = np.random.default_rng(4), 0
    for _ in range(1500):
        values = random.normal(0, 1.5**0.5, 3) + random.normal(0, 0.5**0.5, (20, 3))
        rejected += pool_test(values, np.tile(np.eye(3), (20, 1, 1)), np.inf).p < 0.05
    assert rejected / 1500 == pytest.approx(0.05, abs=0.015)
