"""The tests that need no model, against SciPy and brute force."""

import itertools

import numpy as np
import pytest
from scipy import stats

from engine.inference import permutation
from engine.inference.distribution_free import frequency_table, linear, welch, wilcoxon
from engine.inference.permutation import permutation_tests
from engine.jobs import Job


def table_of(first, second):
    groups = np.repeat([0, 1], [len(first), len(second)])
    return frequency_table(np.concatenate([first, second]).astype(float), groups, np.ones(len(groups)))


def test_batches_of_tables_match_scipy():
    random = np.random.default_rng(1)
    first, second = random.negative_binomial(1, 0.2, (3, 4, 25)), random.negative_binomial(2, 0.2, (3, 4, 40))
    values = np.arange(max(first.max(), second.max()) + 1.0)
    tables = np.stack([(each[..., np.newaxis] == values).sum(axis=-2) for each in (first, second)], axis=-2)
    unequal = stats.ttest_ind(second, first, axis=-1, equal_var=False)
    assert welch(values, tables).statistic == pytest.approx(unequal.statistic)
    assert welch(values, tables).p == pytest.approx(unequal.pvalue)
    assert linear(values, tables).p == pytest.approx(stats.ttest_ind(second, first, axis=-1).pvalue)
    ranks = stats.mannwhitneyu(second, first, axis=-1, method="asymptotic")
    assert wilcoxon(tables).p == pytest.approx(ranks.pvalue)
    assert wilcoxon(tables).superiority == pytest.approx(ranks.statistic / 1000)


def test_a_table_without_variation_has_no_test():
    values, table = table_of([2, 2, 2], [2, 2])
    assert np.isnan([welch(values, table).p, linear(values, table).p, wilcoxon(table).p]).all()
    assert permutation_tests(values, table, 1, Job())[0].p == 1


@pytest.mark.parametrize("scale", [1, 0.1])
def test_small_samples_are_exact(scale):
    first, second = np.array([0, 0, 1, 5, 2]) * scale, np.array([3, 0, 9, 14, 2, 2, 7]) * scale
    both = np.concatenate([first, second])
    chosen = np.array([np.isin(range(12), some) for some in itertools.combinations(range(12), 5)])
    left, right = (np.array([both[row] for row in side]) for side in (chosen, ~chosen))
    gaps = np.abs(left.mean(axis=1) - right.mean(axis=1))
    welchs = gaps / np.sqrt(left.var(axis=1, ddof=1) / 5 + right.var(axis=1, ddof=1) / 7)
    for found, statistics in zip(permutation_tests(*table_of(first, second), 1, Job()), (gaps, welchs), strict=True):
        assert found.shuffles is None
        assert found.p == pytest.approx(np.mean(statistics >= statistics[0] - 1e-9))


def test_convolution_and_shuffling_agree_with_enumeration(monkeypatch):
    random = np.random.default_rng(3)
    table = table_of(random.poisson(1, 40) + 2, random.poisson(1.3, 25) + 2)
    plain, studentised = permutation_tests(*table, 1, Job())
    assert studentised.shuffles is None
    monkeypatch.setattr(permutation, "MOST_TABLES", 1)
    convolved, shuffled = permutation_tests(*table, 1, Job())
    assert convolved.shuffles is None and convolved.p == pytest.approx(plain.p)
    assert shuffled.shuffles >= 20_000 and shuffled.p == pytest.approx(studentised.p, abs=0.012)
    monkeypatch.setattr(permutation, "MOST_CONVOLUTION_STEPS", 1)
    assert permutation_tests(*table, 1, Job())[0].p == pytest.approx(plain.p, abs=0.012)


def test_pooling_close_values_agrees_with_shuffling_each(monkeypatch):
    random = np.random.default_rng(4)
    table = table_of(random.lognormal(0, 2, 60), random.lognormal(0, 2, 900))
    each = permutation_tests(*table, 1, Job())
    monkeypatch.setattr(permutation, "MOST_COST", 500)
    for pooled, plain in zip(permutation_tests(*table, 1, Job()), each, strict=True):
        assert pooled.pooled and not plain.pooled
        assert pooled.p == pytest.approx(plain.p, abs=0.02)
