"""Semilandmarks that slide along their curves, as in geomorph's `gpagen`."""

import numpy as np

from featurex.errors import check_choice
from featurex.shape.procrustes import rotations, unit_size
from featurex.shape.splines import spline_system


def slide(
    landmarks: np.ndarray, sliders: np.ndarray, criterion: str = "bending", passes: int = 1
) -> np.ndarray:
    """Align specimens, and slide their semilandmarks along their curves.

    A point slides along the chord between its neighbours, and is not put back on the curve.

    Parameters
    ----------
    landmarks : ndarray of shape (n, points, dims)
    sliders : ndarray of shape (semilandmarks, 3)
        The point before, the point that slides and the point after, counted from 0.
    criterion : {"bending", "distance"}
        What to minimise: the bending energy or the Procrustes distance from the mean.
    passes : int
        Each further pass starts again from the original points, with the last pass's mean, so that they
        cannot drift.

    Returns
    -------
    ndarray of shape (n, points, dims)
        Aligned, and projected on the tangent space.

    References
    ----------
    Bookstein (1997). Landmark methods for forms without landmarks: morphometrics of group differences in
    outline shape. Medical Image Analysis 1, 225–243.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> landmarks = rng.normal(size=(8, 2)) + rng.normal(0, 0.05, (30, 8, 2))
    >>> slide(landmarks, np.array([[0, 1, 2], [1, 2, 3]])).shape
    (30, 8, 2)
    """
    shapes = _slid(landmarks, sliders, criterion, passes)[0]
    pole = unit_size(shapes.mean(axis=0)[None])[0][0]
    return shapes + (1 - np.einsum("npd,pd->n", shapes, pole))[:, None, None] * pole


def slid_in_place(landmarks: np.ndarray, sliders: np.ndarray, criterion: str) -> np.ndarray:
    """Slide the semilandmarks as `slide` does, but keep each specimen's pose, centroid and centroid size."""
    shapes, original = _slid(landmarks, sliders, criterion, 1)
    centres = landmarks.mean(axis=1, keepdims=True)
    back = rotations(original.mT @ (landmarks - centres))
    return unit_size(shapes)[0] @ back * unit_size(landmarks)[1][:, None, None] + centres


def _slid(
    landmarks: np.ndarray, sliders: np.ndarray, criterion: str, passes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the aligned specimens after sliding, and the original specimens in the same poses."""
    check_choice("criterion", criterion, ("bending", "distance"))
    before, moving, after = np.transpose(sliders)
    original = unit_size(landmarks)[0]
    original = original @ rotations(original.mT @ original[0])
    shapes = original
    for _ in range(passes):
        mean, shapes = shapes.mean(axis=0), original.copy()
        cost = (bending_energy(mean) if criterion == "bending" else np.eye(len(mean)))[moving]
        for shape in shapes:
            chords = shape[after] - shape[before]
            chords /= np.maximum(np.linalg.norm(chords, axis=1, keepdims=True), 1e-300)
            gradient = (chords * (cost @ (mean - shape))).sum(axis=1)
            steps = np.linalg.lstsq(cost[:, moving] * (chords @ chords.T), gradient)[0]
            shape[moving] += steps[:, None] * chords
        rotation = rotations(shapes.mT @ mean)
        shapes, original = shapes @ rotation, original @ rotation
    return shapes, original


def bending_energy(reference: np.ndarray) -> np.ndarray:
    """Return the (points, points) bending energy matrix of thin-plate splines from a 2D or 3D reference."""
    return np.linalg.pinv(spline_system(reference), hermitian=True)[: len(reference), : len(reference)]
