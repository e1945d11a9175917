"""Axes that separate two groups: the difference of their means, and the canonical variate."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Axis:
    vector: np.ndarray  # (columns,), rising towards the positive group
    midpoint: np.ndarray  # (columns,), between the two groups' means
    spread: float  # the scores' standard deviation, had the groups been of one size
    # How much of a noise in the means' difference the vector takes up: the trace of its derivative times the
    # covariance within the groups (Stein, 1981).
    optimism: float

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """Return the z scores of (n, columns) rows. Zero is midway between the groups, whatever their sizes."""
        return (rows - self.midpoint) @ self.vector / self.spread


def regression_axis(rows: np.ndarray, positive: np.ndarray) -> Axis:
    """Return the axis along the difference of the means. Its vector has unit length."""
    within, difference = _within(rows, positive), mean_difference(rows, positive)
    length = np.linalg.norm(difference)
    vector = difference / length
    across = ((within**2).sum() - ((within @ vector) ** 2).sum()) / (len(rows) - 2)
    return _axis(rows, positive, vector, across / length)


def canonical_axis(rows: np.ndarray, positive: np.ndarray) -> Axis:
    """Return Fisher's discriminant axis. Along its vector, the pooled variance within the groups is 1."""
    within, difference = _within(rows, positive), mean_difference(rows, positive)
    scatter = within.T @ within / (len(rows) - 2)
    # The slight ridge keeps a direction in which only the groups differ, where a pseudo-inverse would drop it.
    scatter += np.eye(len(scatter)) * 1e-14 * (np.trace(scatter) + difference @ difference)
    vector = np.linalg.solve(scatter, difference)
    length = np.sqrt(vector @ difference)
    # The inverse of a covariance matrix that is estimated from few rows is too large by this factor.
    inflation = (len(rows) - 2) / max(len(rows) - len(scatter) - 3, 1)
    return _axis(rows, positive, vector / length, (len(scatter) - 1) * inflation / length)


def mean_difference(rows: np.ndarray, positive: np.ndarray) -> np.ndarray:
    return rows[positive].mean(axis=0) - rows[~positive].mean(axis=0)


def _within(rows: np.ndarray, positive: np.ndarray) -> np.ndarray:
    return rows - np.where(positive[:, None], rows[positive].mean(axis=0), rows[~positive].mean(axis=0))


def _axis(rows: np.ndarray, positive: np.ndarray, vector: np.ndarray, optimism: float) -> Axis:
    half = mean_difference(rows, positive) / 2
    variance = ((_within(rows, positive) @ vector) ** 2).sum() / (len(rows) - 2) + (half @ vector) ** 2
    return Axis(vector, rows[~positive].mean(axis=0) + half, float(np.sqrt(variance)), float(optimism))
