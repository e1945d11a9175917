"""Affine maps of the plane, as (2, 3) matrices."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

_AS_COMPLEX = np.array([1, 1j])


def similarity(source: ArrayLike, target: ArrayLike) -> np.ndarray:
    """Return the rotation, scale and shift that best map (n, 2) source points to target points; exact for two."""
    start, end = np.asarray(source) @ _AS_COMPLEX, np.asarray(target) @ _AS_COMPLEX
    middle = start.sum() / len(start)
    centred = start - middle
    factor = np.vdot(centred, end) / np.vdot(centred, centred)
    shift = end.sum() / len(end) - factor * middle
    return np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])


def transform(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Map (..., 2) points."""
    return points @ matrix[:, :2].T + matrix[:, 2]


def invert(matrix: np.ndarray) -> np.ndarray:
    return cv2.invertAffineTransform(np.asarray(matrix, float))
