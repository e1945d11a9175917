"""The smooth ways in which an atlas may deform: the modes of a Gaussian process in the standard frame."""

import numpy as np
from scipy.spatial.distance import cdist

from featurex.scans.pose import FLIP_X
from featurex.stats.clustering import spread_points

# Lengths are millimetres. Faces differ at every scale: each pair is a width and a standard deviation.
_SCALES = ((120, 4.0), (60, 2.0), (30, 1.0), (15, 1.0), (6, 0.9))
_KNOTS = 500


def leading_modes(vertices: np.ndarray, probes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the (vertices, count) leading modes by Nyström's method, and which are even (1) or odd (−1)."""
    one_side = np.column_stack([abs(probes[:, 0]), probes[:, 1:]])
    knots = one_side[spread_points(one_side, _KNOTS)]
    points = np.vstack([knots, vertices])
    same, mirrored = _covariance(points, knots), _covariance(points, knots * FLIP_X)
    modes, variances, parity = [], [], []
    for sign in (1, -1):
        covariance = (same + sign * mirrored) / 2
        values, vectors = np.linalg.eigh(covariance[:_KNOTS].astype(float))
        values, vectors = np.maximum(values[-count:], 1e-3), vectors[:, -count:]
        modes.append(covariance[_KNOTS:] @ (vectors / np.sqrt(values)).astype(np.float32))
        variances.append(values)
        parity.append(np.full(count, sign))
    leading = np.argsort(-np.concatenate(variances))[:count]
    return np.hstack(modes).take(leading, axis=1), np.concatenate(parity)[leading]


def _covariance(points: np.ndarray, knots: np.ndarray) -> np.ndarray:
    squares = cdist(points, knots, "sqeuclidean").astype(np.float32)
    total = np.zeros_like(squares)
    for width, deviation in _SCALES:
        # The floor keeps out subnormal numbers, which are slow.
        total += deviation**2 * np.exp(np.maximum(squares / (-2 * width**2), -30))
    return total
