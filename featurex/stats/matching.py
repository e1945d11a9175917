"""Two sets of equal size that differ in one variable and are alike in others.

References
----------
Zubizarreta, J. R. (2012). Using mixed integer programming for matching in an observational study of kidney failure
after surgery. Journal of the American Statistical Association, 107(500), 1360-1371.
"""

import numpy as np
from scipy.optimize import LinearConstraint, milp

ALIKE = 0.1  # the largest Cohen's d between sets that count as alike
_SPREAD = (
    0.25  # the largest difference in the sets' mean squares, as a share of the variance of all candidates
)
_ROUNDS = 4
# The search ends within this share of the best contrast, or after so many nodes. A time limit would not repeat.
_SEARCH = {"mip_rel_gap": 0.05, "node_limit": 300}


def matched_extremes(
    values: np.ndarray, is_high: np.ndarray, others: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Choose the low and the high rows whose `values` differ most, among the sets that are alike in `others`.

    `is_high` says which rows may join the high set, and the rest may join the low set. `others` has a column for
    each number or category. The result is None if no such sets are found.
    """
    signs, others = np.where(is_high, 1.0, -1.0), others[:, np.ptp(others, axis=0) > 0]
    scores = (others - others.mean(axis=0)) / others.std(axis=0)
    has_spread = [len(np.unique(column)) > 2 for column in others.T]
    sizes = LinearConstraint(np.array([is_high, ~is_high], float), count, count)
    contrast = signs * (values - values.mean()) / values.std()
    differences = (signs[:, None] * np.hstack([scores, scores[:, has_spread] ** 2])).T / count
    limits, found = np.repeat([0.9 * ALIKE, _SPREAD], [len(has_spread), sum(has_spread)]), None
    for _ in range(_ROUNDS):
        balance = [LinearConstraint(differences, -limits, limits)] if len(limits) else []
        result = milp(-contrast, constraints=[sizes, *balance], integrality=1, bounds=(0, 1), options=_SEARCH)
        if result.x is None:
            break
        found = low, high = (
            np.flatnonzero((result.x > 0.5) & ~is_high),
            np.flatnonzero((result.x > 0.5) & is_high),
        )
        if not (unlike := abs(cohens_d(scores[low], scores[high])) > ALIKE).any():
            break
        # Sets that vary less than the candidates need closer means for the same d.
        closer = np.minimum(limits[: len(unlike)], ALIKE * _pooled_sd(scores[low], scores[high]))
        limits[np.flatnonzero(unlike)] = 0.8 * closer[unlike]
    return found


def cohens_d(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Give the difference between the means of each column in two sets, in their pooled SD."""
    difference = high.mean(axis=0) - low.mean(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.isclose(difference, 0, atol=1e-12), 0, difference / _pooled_sd(low, high))


def _pooled_sd(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return np.sqrt((low.var(axis=0, ddof=1) + high.var(axis=0, ddof=1)) / 2)
