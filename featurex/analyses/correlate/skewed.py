"""A p value that stays valid when two variables are both very skewed.

For such variables, the t test treats one subject who is extreme in both as strong evidence, although that often
happens by chance.
"""

import numpy as np

from featurex.stats.fdr import LEVEL
from featurex.stats.scores import Design

MOST_SKEW = 1
# The permutations stop once so many have reached the observed value, or at either limit.
_ENOUGH_REACHED, _MOST_PERMUTATIONS, _MOST_VALUES = 50, 20_000, 20_000_000
_BATCH = 500


def guarded_p(p: float, values: np.ndarray, *given: np.ndarray) -> float:
    """Return the t test's p, or a permutation test's p if the values are skewed and that p is larger.

    `values` is (subjects, 2), and each of `given` holds (subjects, columns) covariates.
    """
    if not p < LEVEL:
        return p
    residuals = Design.of(len(values), *given).residuals(values)
    first, second = (residuals / residuals.std(axis=0)).T
    if min(abs(np.mean(first**3)), abs(np.mean(second**3))) <= MOST_SKEW:
        return p
    rng, observed = np.random.default_rng(0), abs(first @ second)
    most, reached, drawn = min(_MOST_PERMUTATIONS, _MOST_VALUES // len(values)), 0.0, 0
    while reached < _ENOUGH_REACHED and drawn < most:
        products = abs(rng.permuted(np.tile(first, (_BATCH, 1)), axis=1) @ second)
        # Variables with two values tie often, and a tie counts as half.
        reached += np.where(np.isclose(products, observed), 0.5, products > observed).sum()
        drawn += _BATCH
    return max(p, float(reached / drawn))
