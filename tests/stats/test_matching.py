from itertools import combinations, product

import numpy as np
import pytest

from featurex.stats.matching import cohens_d, matched_extremes


def test_without_other_variables_the_sets_are_the_extremes():
    values = np.random.default_rng(0).permutation(40).astype(float)
    low, high = matched_extremes(values, values >= 20, np.empty((40, 0)), 5)
    assert sorted(values[low]) == [0, 1, 2, 3, 4] and sorted(values[high]) == [35, 36, 37, 38, 39]


def test_a_confound_is_matched_away_and_the_contrast_stays():
    rng = np.random.default_rng(1)
    age, sex = rng.normal(40, 10, 150), rng.integers(0, 2, 150)
    values = age / 10 + sex + rng.normal(size=150)
    low, high = matched_extremes(values, values > np.median(values), np.column_stack([age, sex]), 15)
    assert len(low) == len(high) == 15 and values[low].max() < values[high].min()
    assert abs(age[high].mean() - age[low].mean()) <= 0.1 * np.sqrt(
        np.mean([age[s].var(ddof=1) for s in (low, high)])
    )
    assert sex[low].sum() == sex[high].sum() and 0.6 < age[low].std() / age[high].std() < 1.6
    assert values[high].mean() - values[low].mean() > 2


def test_the_contrast_is_near_the_best_of_all_balanced_pairs_of_sets():
    rng = np.random.default_rng(2)
    values, sex = np.sort(rng.normal(size=12)), np.array([0, 0, 0, 1, 0, 1, 0, 1, 0, 1, 1, 1])
    pairs = product(map(list, combinations(range(6), 3)), map(list, combinations(range(6, 12), 3)))
    best = max(values[b].sum() - values[a].sum() for a, b in pairs if sex[a].sum() == sex[b].sum())
    low, high = matched_extremes(values, np.arange(12) >= 6, sex[:, None], 3)
    assert values[high].sum() - values[low].sum() == pytest.approx(best, rel=0.05)


def test_sets_that_cannot_be_alike_are_not_made():
    values = np.arange(20.0)
    assert matched_extremes(values, values >= 10, (values >= 10)[:, None] * 1.0, 4) is None


def test_cohens_d_is_zero_for_a_constant():
    assert cohens_d(np.array([[1, 5], [3, 5]]), np.array([[3, 5], [5, 5]])) == pytest.approx([2**0.5, 0])
