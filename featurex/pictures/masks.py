"""The outlines by which a picture of a face is masked."""

import cv2
import numpy as np

from featurex.faces.masks import polygon_mask
from featurex.faces.transforms import invert, transform
from featurex.pictures.framing import levelling
from featurex.schemes import Scheme

# How far the top of the arch lies above the brows, in pupil distances.
_ARCH = 0.62
# Keeps slivers of backdrop out, where the jaw's points are a little off.
_INSET = 0.98
# As a share of the face's greatest width.
_OVAL_WIDTH = 0.9


def whole_face(points: np.ndarray, scheme: Scheme) -> np.ndarray:
    """Give a smooth (n, 2) outline along the jaw, with an arch over the forehead that stays below most hairlines."""
    matrix = levelling(points, scheme)
    level = transform(matrix, points)
    jaw = scheme.outline(level, "jaw")
    top = min(scheme.outline(level, brow)[:, 1].min() for brow in ("right_brow", "left_brow")) - _ARCH
    middle, turns = (jaw[0] + jaw[-1]) / 2, np.linspace(0, np.pi, 14)[1:-1, None]
    arch = middle + np.cos(turns) * (jaw[-1] - middle) + np.sin(turns) ** 0.8 * [0, top - middle[1]]
    outline = np.vstack([jaw, arch]) * _INSET
    # Each round cuts the corners, which leaves a smooth curve just inside them.
    for _ in range(3):
        following = np.roll(outline, -1, axis=0)
        outline = np.hstack([3 * outline + following, outline + 3 * following]).reshape(-1, 2) / 4
    return transform(invert(matrix), outline)


def oval(points: np.ndarray, scheme: Scheme) -> np.ndarray:
    """Give an upright (n, 2) ellipse that spans a face from the chin to the forehead, inside its cheeks."""
    matrix = levelling(points, scheme)
    x, y = transform(matrix, whole_face(points, scheme)).T
    turns = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    across, down = _OVAL_WIDTH * np.ptp(x) / 2 * np.cos(turns), np.ptp(y) / 2 * (1 + np.sin(turns)) + y.min()
    return transform(invert(matrix), np.column_stack([across, down]))


def faded_mask(polygon: np.ndarray, size: tuple[int, int], fade: float = 0, grow: float = 0) -> np.ndarray:
    """Draw the mask of a polygon in a large picture. It fades in over `fade` pixels, all inside the polygon."""
    mask = np.zeros(size[::-1], np.float32)
    left, top = np.floor(polygon.min(axis=0) - fade - grow - 2).clip(0, size).astype(int)
    right, bottom = np.ceil(polygon.max(axis=0) + fade + grow + 3).clip(0, size).astype(int)
    if left < right and top < bottom:
        part = polygon_mask(polygon - [left, top], (right - left, bottom - top), grow)
        if fade:
            # Across a straight edge, a box blur rises in a straight line.
            blurred = cv2.blur(part, (1 + 2 * round(fade),) * 2)
            part *= np.sin((2 * blurred - 1).clip(0, 1) * (np.pi / 2)) ** 2
        mask[top:bottom, left:right] = part
    return mask
