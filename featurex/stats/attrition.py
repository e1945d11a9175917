"""Permutation tests of whether the subjects who lose data differ from the rest. They are exact for any counts."""

from collections.abc import Callable

import numpy as np

DRAWS = 9999
# Once so many draws have reached the data, p cannot be small, and drawing stops (Besag and Clifford, 1991).
_ENOUGH_REACHED = 50


def rank_test(losses: np.ndarray, values: np.ndarray) -> tuple[float, bool]:
    """Test whether loss goes with a number. Return the two-sided p, and whether it goes with higher numbers.

    `losses` holds the share of each subject's data that was lost. If all are 0 or 1, this is the Mann–Whitney test.
    """
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - (counts - 1) / 2)[places] - (len(values) + 1) / 2
    return _p(losses, lambda shares, owners: abs(shares @ ranks[owners])), bool(losses @ ranks > 0)


def category_test(losses: np.ndarray, levels: np.ndarray) -> float:
    """Return the p of Pearson's χ² for whether loss differs between levels, which are numbered from 0."""
    sizes = np.bincount(levels)
    expected = sizes * losses.mean()

    def chi_squared(shares: np.ndarray, owners: np.ndarray) -> float:
        return float(((np.bincount(levels[owners], shares, len(sizes)) - expected) ** 2 / sizes).sum())

    return _p(losses, chi_squared)


def holm(p: np.ndarray) -> np.ndarray:
    """Return Holm's adjusted p values, which hold the chance of any false finding at the level of the test."""
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return adjusted.clip(max=1)


def _p(losses: np.ndarray, statistic: Callable[[np.ndarray, np.ndarray], float]) -> float:
    """Deal the losses to random subjects, and return how often the statistic reaches that of the data."""
    rng, owners = np.random.default_rng(0), np.flatnonzero(losses)
    shares, reached = losses[owners], 0
    least = statistic(shares, owners) * (1 - 1e-9)  # Ties count against the data.
    for draws in range(1, DRAWS + 1):
        reached += statistic(shares, rng.choice(len(losses), len(owners), replace=False)) >= least
        if reached == _ENOUGH_REACHED:
            return reached / draws
    return (1 + reached) / (1 + DRAWS)
