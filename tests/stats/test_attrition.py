import numpy as np
import pytest
from scipy import stats

from featurex.stats.attrition import category_test, holm, rank_test


def test_small_counts_get_the_exact_p_of_fisher_and_of_mann_and_whitney():
    losses = np.repeat([1.0, 0, 1, 0], [6, 9, 1, 14])
    fisher = stats.fisher_exact([[6, 9], [1, 14]]).pvalue
    assert category_test(losses, np.repeat([0, 1], 15)) == pytest.approx(fisher, rel=0.3)
    values = np.arange(30.0)
    lost = np.isin(values, [19, 25, 28, 29])
    exact = stats.mannwhitneyu(values[lost], values[~lost], method="exact").pvalue
    assert rank_test(lost * 1.0, values) == (pytest.approx(exact, rel=0.3), True)


def test_chance_gives_few_findings():
    rng, losses = np.random.default_rng(1), np.repeat([1, 0.5, 0], [3, 2, 35])
    p = [category_test(losses, rng.permutation(np.repeat([0, 1, 2], [5, 10, 25]))) for _ in range(100)]
    assert np.mean(np.array(p) <= 0.05) <= 0.08


def test_holm_as_r_adjusts():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])
