"""Smooth-edged masks of outlines."""

import cv2
import numpy as np

from featurex.faces.alignment import AlignedFace

_SUPERSAMPLING = 4
# How far the face reaches above the brows, in pupil distances.
_FOREHEAD = 0.4


def polygon_mask(polygon: np.ndarray, size: tuple[int, int], grow: float = 0) -> np.ndarray:
    """Return a (height, width) float32 mask of each pixel's share inside the polygon, grown by `grow` pixels."""
    fine: np.ndarray = np.zeros((size[1] * _SUPERSAMPLING, size[0] * _SUPERSAMPLING), np.uint8)
    corners = [np.rint((polygon + 0.5) * _SUPERSAMPLING - 0.5).astype(np.int32)]
    cv2.fillPoly(fine, corners, (255,))
    if grow:
        cv2.polylines(fine, corners, True, (255,), round(2 * grow * _SUPERSAMPLING))
    # OpenCV is much faster at halving than at any other factor.
    for factor in (2, 1):
        fine = cv2.resize(fine, (size[0] * factor, size[1] * factor), interpolation=cv2.INTER_AREA)
    return fine * np.float32(1 / 255)


def face_outline(face: AlignedFace) -> np.ndarray:
    """Return the jaw line, closed across the forehead. The hairline is left out, since hair hides it."""
    brows = np.concatenate([face.outline("right_brow"), face.outline("left_brow")])
    points = np.concatenate([face.outline("jaw"), brows - [0, _FOREHEAD * face.pupil_distance]])
    return cv2.convexHull(points.astype(np.float32))[:, 0]
