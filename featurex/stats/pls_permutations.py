"""The statistic of the permutation test of PLS, and a quick way to count the permutations that reach it."""

import numpy as np

from featurex.stats.pls import KFold, LeaveOneOut
from featurex.stats.scores import reaches

# Single precision moves a statistic by far less than this. A closer one is worked out again in double precision.
_CLOSE = 1e-4
# A random order's r² is seldom more than this many times 1 / n.
_BY_CHANCE = 12
_MOST_SCREENED = 0.8  # Beyond this share of the rows, a first look at some of them saves nothing.


def pls_statistics(folds: LeaveOneOut, values: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Return r at the number of components with the best R², for each row of (orders, n) values.

    An order with no positive R² gets that R² instead, and so ranks below the others.
    """
    r2, r = folds.accuracy(values, errors)
    best = np.arange(len(r2)), r2.argmax(axis=1)
    return np.where(r2[best] > 0, r[best], r2[best])


def count_reaching(folds: LeaveOneOut, values: np.ndarray, components: int, observed: float) -> int:
    """Count the rows of (orders, n) values whose statistic is at least the observed one."""
    above = 0
    # With few columns, the last components fit what is nearly rounding, and need double precision.
    if not isinstance(folds, KFold) and folds.scores.shape[1] > 2 * components:
        values = values[_may_reach(folds, values, components, observed)]
        rough = pls_statistics(folds, values, folds.left_out_errors(values, components, precision=np.float32))
        above, values = (rough > observed + _CLOSE).sum(), values[~(abs(rough - observed) > _CLOSE)]
    exact = pls_statistics(folds, values, folds.pls_errors(values, components))
    return int(above + reaches(exact, observed).sum())


def _may_reach(folds: LeaveOneOut, values: np.ndarray, components: int, observed: float) -> np.ndarray:
    """Tell which orders could reach an observed r, from the predictions of their most extreme values alone.

    1 − r² is the share of the variance that the best line through the predictions leaves. The best line through
    some of them leaves no more than that, which gives an upper limit for r.
    """
    targets = folds.targets(values)
    squares = (targets - targets.mean(axis=1, keepdims=True)) ** 2
    totals, order = squares.sum(axis=1, keepdims=True), np.argsort(-squares, axis=1)
    wanted = (1 - observed**2 + _BY_CHANCE / values.shape[1]) * totals
    count = 1 + (np.take_along_axis(squares, order, axis=1).cumsum(axis=1) < wanted).sum(axis=1).max()
    if observed <= 0 or count > _MOST_SCREENED * values.shape[1]:
        return np.ones(len(values), bool)
    some = np.take_along_axis(targets, order[:, :count], axis=1)[..., None]
    predicted = some - folds.left_out_errors(values, components, order[:, :count], np.float32)
    some, predicted = (each - each.mean(axis=1, keepdims=True) for each in (some, predicted))
    rising = np.maximum((some * predicted).sum(axis=1), 0)
    left = (some**2).sum(axis=1) - rising**2 / np.maximum((predicted**2).sum(axis=1), 1e-300)
    return ~(1 - left / np.maximum(totals, 1e-300) < observed**2 - _CLOSE).all(axis=1)
