"""The significance level, and control of the false discovery rate."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

# The significance level of every test, and one less the coverage of every interval.
LEVEL = 0.05
TAILS = (LEVEL / 2, 1 - LEVEL / 2)
CRITICAL_Z = NormalDist().inv_cdf(TAILS[1])


def benjamini_hochberg(p: ArrayLike) -> np.ndarray:
    """Return Benjamini and Hochberg's q values.

    A NaN does not count as a test, and stays NaN. SciPy's function would take half a second to import.
    """
    values = np.asarray(p, dtype=float)
    count, q = np.count_nonzero(~np.isnan(values)), np.full(len(values), np.nan)
    falling = np.argsort(values)[:count][::-1]
    q[falling] = np.minimum.accumulate(values[falling] * (count / np.arange(count, 0, -1)))
    return q
