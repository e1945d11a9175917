"""Matched pairs, the hold-out, the folds, and how the male–female axis settles as a sample grows."""

import math

import numpy as np
import pandas as pd

from featurex.stats.fdr import TAILS
from featurex.stats.folds import FOLDS
from featurex.stats.large import MOST_ROWS
from featurex.stats.scores import angle

# The paper held out 150 of its 540 pairs. With fewer pairs than these, that share is too few to judge by.
HELD_SHARE, FEWEST_PAIRS = 150 / 540, 150
# The ages of a pair differ by at most this many standard deviations.
CALLIPER = 0.5
_DRAWS, _SIZES = 100, 14


def matched_pairs(
    positive: np.ndarray, age: np.ndarray | None, rng: np.random.Generator, families: np.ndarray | None = None
) -> np.ndarray:
    """Pair the two sexes by age. Return (pairs, 2) subjects in order of age, with the negative sex first.

    With no ages they are paired at random. A family gives at most one subject of each sex.
    """
    known = np.ones(len(positive), bool) if age is None else ~np.isnan(age)
    if families is not None:
        firsts = np.unique(np.column_stack([families, positive, known]), axis=0, return_index=True)[1]
        known &= np.isin(np.arange(len(known)), firsts)
    first, second = (rng.permutation(np.flatnonzero(side & known)) for side in (~positive, positive))
    count = min(len(first), len(second))
    if age is None or not count:
        return np.column_stack([first[:count], second[:count]])
    from scipy.optimize import linear_sum_assignment

    calliper = CALLIPER * np.nanstd(age) or 1
    lots, found = math.ceil(known.sum() / MOST_ROWS), []
    # A large sample is matched within random lots, each of which has the sample's ages.
    for some, others in zip(np.array_split(first, lots), np.array_split(second, lots), strict=True):
        gaps = abs(age[some, None] - age[others]) / calliper
        rows, columns = linear_sum_assignment(np.where(gaps <= 1, gaps**2, 2))
        found.append(np.column_stack([some[rows], others[columns]])[gaps[rows, columns] <= 1])
    pairs = np.concatenate(found)
    return pairs[age[pairs].sum(axis=1).argsort(kind="stable")]


def held_pairs(count: int, rng: np.random.Generator) -> np.ndarray:
    """Choose the pairs to hold out. They are evenly spread, so that both sets have the same ages."""
    if count < FEWEST_PAIRS:
        return np.zeros(count, bool)
    return np.diff(np.floor(np.arange(count + 1) * HELD_SHARE + rng.random())) > 0


def balanced_folds(
    strata: np.ndarray, age: np.ndarray | None, rng: np.random.Generator, families: np.ndarray | None = None
) -> np.ndarray:
    """Assign each subject to a fold, so that every fold has its share of each stratum and of each age.

    A family goes where its first member does.
    """
    if families is not None:
        _, firsts, units = np.unique(families, return_index=True, return_inverse=True)
        return balanced_folds(strata[firsts], None if age is None else age[firsts], rng)[units]
    order = np.lexsort([rng.random(len(strata)), np.zeros(len(strata)) if age is None else age, strata])
    return order.argsort() % FOLDS


def angle_curve(differences: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """Measure how the sex axis of random pairs approaches the axis of all pairs as their number grows.

    `differences` is (pairs, columns), and holds the difference in shape within each pair.
    """
    count, whole, rows = len(differences), differences.sum(axis=0), []
    if count > 2:
        for size in np.unique(np.geomspace(2, count, _SIZES).round().astype(int)):
            drawn = rng.permuted(np.tile(np.arange(count) < size, (_DRAWS, 1)), axis=1)
            angles = [angle(axis, whole) for axis in drawn @ differences]
            rows.append((2 * size, *np.quantile(angles, [0.5, *TAILS])))
    return pd.DataFrame(rows, columns=["subjects", "angle", "low", "high"])
