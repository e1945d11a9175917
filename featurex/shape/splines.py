"""Thin-plate splines in 2D and 3D, which carry points from one configuration to another."""

import numpy as np

from featurex.shape.handedness import handedness
from featurex.shape.space import mean_shape
from featurex.stats.clustering import spread_points

_MOST_ANCHORS = 200
_SMOOTHING = 1e-9  # lets two anchors lie in one place, as on closed lips


def warped(points: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Move (m, dims) points by the spline that takes `source` to `target`, or to several targets side by side.

    If `source` has many points, the spline uses an evenly spread subset.
    """
    count, dims = source.shape
    chosen = spread_points(source, _MOST_ANCHORS) if count > _MOST_ANCHORS else np.arange(count)
    centre, size = source.mean(axis=0), source.std(axis=0).max()
    anchors, points = (source[chosen] - centre) / size, (points - centre) / size
    system = spline_system(anchors) + np.diag(np.r_[np.full(len(chosen), _SMOOTHING), np.zeros(dims + 1)])
    weights = np.linalg.lstsq(system, np.vstack([target[chosen], np.zeros((dims + 1, target.shape[1]))]))[0]
    return _basis(points, anchors) @ weights


def spline_system(anchors: np.ndarray) -> np.ndarray:
    """Return the square matrix whose inverse converts the anchors' targets to the spline's weights."""
    basis, dims = _basis(anchors, anchors), anchors.shape[1]
    return np.block([[basis], [basis[:, len(anchors) :].T, np.zeros((dims + 1, dims + 1))]])


def _basis(points: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    from scipy.spatial.distance import cdist

    distances = cdist(points, anchors)
    is_flat = anchors.shape[1] == 2
    kernel = distances**2 * np.log(np.where(distances > 0, distances, 1)) if is_flat else -distances
    return np.column_stack([kernel, np.ones(len(points)), points])


def estimate_missing(landmarks: np.ndarray) -> np.ndarray:
    """Fill in missing points, as geomorph's `estimate.missing` does with thin-plate splines.

    The mean of the complete specimens is warped to the points that each other specimen has.

    Parameters
    ----------
    landmarks : ndarray of shape (n, points, dims)
        With NaN for a missing point. At least one specimen must be complete.

    Returns
    -------
    ndarray of shape (n, points, dims)

    References
    ----------
    Gunz, Mitteroecker, Neubauer, Weber and Bookstein (2009). Principles for the virtual reconstruction of hominin
    crania. Journal of Human Evolution 57, 48–62.

    Examples
    --------
    >>> square = np.array([[0, 0], [1, 0], [1, 1], [0, 1.0]])
    >>> landmarks = np.array([square, 2 * square + 1])
    >>> landmarks[1, 2] = np.nan
    >>> estimate_missing(landmarks)[1, 2].round(6).tolist()
    [3.0, 3.0]
    """
    filled, missing = landmarks.copy(), np.isnan(landmarks).any(axis=2)
    is_complete = ~missing.any(axis=1)
    complete = landmarks[is_complete]
    # Mirror images would flatten the mean. A spline can still warp the mean onto a mirror image.
    mean = mean_shape(complete[~handedness(complete).mirrored])
    for row in np.flatnonzero(~is_complete):
        lacking = missing[row]
        filled[row, lacking] = warped(mean[lacking], mean[~lacking], landmarks[row, ~lacking])
    return filled
