"""OpenCV's SIFT, at a fixed number of places."""

import cv2
import numpy as np

from featurex.descriptors.intensity import as_bytes, unit_range


def sift(image: np.ndarray, keep: int = 32) -> np.ndarray:
    """Compute SIFT descriptors of the largest keypoints, which do not correspond between faces.

    Parameters
    ----------
    image : ndarray of shape (height, width)
        Grey levels: integers of 8, 12 or 16 bits, or floats from 0 to 1 or to 255.
    keep : int
        The number of keypoints.

    Returns
    -------
    ndarray of shape (keep, 128)
        The largest keypoint first. If there are too few keypoints, the last rows are zeros.

    References
    ----------
    Lowe (2004). Distinctive image features from scale-invariant keypoints. International Journal of
    Computer Vision 60, 91–110.

    Examples
    --------
    >>> image = np.random.default_rng(0).random((64, 64))
    >>> sift(image, keep=8).shape
    (8, 128)
    """
    # One call builds the scale space once, which saves more than describing the smaller keypoints costs.
    points, vectors = cv2.SIFT.create().detectAndCompute(as_bytes(unit_range(image)), None)
    ranks = [(-point.size, point.pt, point.angle) for point in points]
    largest = sorted(range(len(ranks)), key=ranks.__getitem__)[:keep]
    descriptors = np.zeros((keep, 128), np.float32)
    if largest:
        descriptors[: len(largest)] = vectors[largest]
    return descriptors


def sift_at(image: np.ndarray, points: np.ndarray, size: float) -> np.ndarray:
    """Compute upright SIFT descriptors at given points, which correspond between faces.

    Parameters
    ----------
    image : ndarray of shape (height, width)
        Grey levels: integers of 8, 12 or 16 bits, or floats from 0 to 1 or to 255.
    points : ndarray of shape (points, 2)
        x and y, in pixels.
    size : float
        The diameter of each keypoint, in pixels.

    Returns
    -------
    ndarray of shape (points, 128)

    References
    ----------
    Lowe (2004). Distinctive image features from scale-invariant keypoints. International Journal of
    Computer Vision 60, 91–110.

    Examples
    --------
    >>> image = np.random.default_rng(0).random((64, 64))
    >>> sift_at(image, np.array([[20, 24], [44, 24]]), size=4).shape
    (2, 128)
    """
    keypoints = [cv2.KeyPoint(x, y, size, 0) for x, y in np.asarray(points, float).tolist()]
    return cv2.SIFT.create().compute(as_bytes(unit_range(image)), keypoints)[1]
