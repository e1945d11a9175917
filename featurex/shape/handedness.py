"""Specimens that are mirror images of the rest of their sample, which a Procrustes fit cannot turn back."""

from dataclasses import dataclass

import numpy as np

from featurex.schemes import PUPILS, Scheme

_MOST_POINTS, _CANDIDATES = 64, 15
# A mirror image fits the mean this many times worse than its reflection does, and than the usual specimen.
_WORSE_THAN_REFLECTED, _WORSE_THAN_USUAL = 2, 3
# Past this Procrustes distance, the usual specimen has too little in common with the mean to have a side.
_UNLIKE = 0.25
_IN_POSE = np.cos(np.radians(35))


@dataclass(frozen=True)
class Handedness:
    mirrored: np.ndarray  # (n,): whether each is a mirror image of most
    axes: np.ndarray  # (n,): the axis whose reversal gives a mirror image the others' pose, or else -1


def handedness(landmarks: np.ndarray) -> Handedness:
    """Find the mirror images among (n, points, dims) specimens. Of two equal groups, the first's is the right one."""
    count, points, dims = landmarks.shape
    shapes = _unit(landmarks[:, :: 1 + points // _MOST_POINTS].astype(float))
    # With reflections allowed, both groups lie around one mean.
    some = shapes[:: 1 + count // _CANDIDATES]
    mean = min(some, key=lambda shape: float(np.median(_fits(some, shape)[1])))
    mean = _unit((shapes @ _fits(shapes, mean)[0]).mean(axis=0))
    turns, best, other = _fits(shapes, mean)

    mirrored, axes = np.zeros(count, bool), np.full(count, -1)
    usual = np.median(best)
    has_side = other > np.maximum(_WORSE_THAN_REFLECTED * best, max(_WORSE_THAN_USUAL * usual, 0.01))
    if usual > _UNLIKE or 2 * has_side.sum() <= count:
        return Handedness(mirrored, axes)
    sides = np.sign(np.linalg.det(turns)) * has_side
    right_side = np.sign(sides.sum()) or sides[has_side][0]
    mirrored = sides == -right_side

    pose = shapes[sides == right_side].mean(axis=0)
    to_pose = _fits(shapes[mirrored], pose)[0]
    for axis in range(dims):
        reversal = np.where(np.arange(dims) == axis, -1, 1)
        is_reversed = (np.diagonal(to_pose, axis1=1, axis2=2) * reversal > _IN_POSE).all(axis=1)
        axes[np.flatnonzero(mirrored)[is_reversed]] = axis
    return Handedness(mirrored, axes)


def is_mirrored_face(landmarks: np.ndarray, scheme: Scheme) -> np.ndarray:
    """Tell which of (..., points, 2) faces with y down are mirrored.

    In a face that is not mirrored, the right eye, the left eye and the chin run clockwise at any rotation.
    """
    corners = scheme.points(landmarks, (*PUPILS, "chin"))
    return np.linalg.det(corners[..., 1:, :] - corners[..., :1, :]) < 0


def _unit(shapes: np.ndarray) -> np.ndarray:
    centred = shapes - shapes.mean(axis=-2, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=(-2, -1), keepdims=True), 1e-300)


def _fits(shapes: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit each shape to the target by its best rotation or reflection.

    Return that transform, the distance that it leaves, and the distance that the other kind of transform leaves.
    """
    left, singular, right = np.linalg.svd(shapes.mT @ target)
    squared = np.maximum(2 - 2 * singular.sum(axis=1), 0)
    return left @ right, np.sqrt(squared), np.sqrt(squared + 4 * singular[:, -1])
