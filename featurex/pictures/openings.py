"""The mouth and the eyes, which a warp can stretch but cannot open or close.

A photo of closed lips has no teeth to show, and the teeth in a smile cannot go behind the lips.
"""

import cv2
import numpy as np

from featurex.pictures.masks import faded_mask
from featurex.schemes import Scheme

EYES = ("right_eye", "left_eye")
OPENINGS = ("inner_lips", *EYES)
# The least and the most of its own height that each may have after a transform.
_GAP, _LIP, _EYE = (0.75, 1.15), (0.75, 1.35), (0.7, 1.3)
# In pupil distances: how far around the lips and lids other points follow them, and the blur of a mask's edge.
_REACH, _FEATHER = 0.12, 0.012


def gap(points: np.ndarray, scheme: Scheme) -> float:
    """Give the mean height of the opening between the lips, as a share of its width."""
    outline = scheme.outline(points, "inner_lips")
    width = np.linalg.norm(outline[0] - outline[len(outline) // 2])
    return cv2.contourArea(outline.astype(np.float32)) / max(float(width) ** 2, 1e-9)


def outline_patch(
    outline: np.ndarray, size: tuple[int, int], unit: float, grow: float = 0
) -> tuple[tuple[slice, slice], np.ndarray]:
    """Give the rows and columns near an (n, 2) outline, and its soft mask there.

    The mask is grown by `grow` pupil distances, each of `unit` pixels.
    """
    sigma = (_FEATHER + grow / 3) * unit
    margin = 2 + grow * unit + 3 * sigma
    left, top = (outline.min(axis=0) - margin).clip(0, np.subtract(size, 1)).astype(int)
    right, bottom = (outline.max(axis=0) + margin + 1).clip(1, size).astype(int)
    mask = faded_mask(outline - [left, top], (right - left, bottom - top), grow=grow * unit)
    return np.s_[top:bottom, left:right], cv2.GaussianBlur(mask, (0, 0), sigma)


def outline_mask(outline: np.ndarray, size: tuple[int, int], unit: float, grow: float = 0) -> np.ndarray:
    """Give the mask of `outline_patch` in a whole picture of `size` (width, height)."""
    mask, (near, patch) = np.zeros(size[::-1], np.float32), outline_patch(outline, size, unit, grow)
    mask[near] = patch
    return mask


def kept_natural(source: np.ndarray, target: np.ndarray, scheme: Scheme) -> np.ndarray:
    """Limit how far the (k, 2) levelled `target` of a transform parts or presses the lips and the lids.

    The line between the lips still moves and bends in full, so a closed mouth can smile.
    """
    shifts: dict[int, float] = {}
    for eye in EYES:
        upper, lower = _halves(scheme.outlines[eye])
        excess = _excess(source, target, upper, lower, _EYE)
        shifts.update(zip([*upper, *lower], [*excess / 2, *-excess / 2], strict=True))

    inner, outer = _halves(scheme.outlines["inner_lips"]), _halves(scheme.outlines["mouth"])
    excess = _excess(source, target, *inner, _GAP)
    for sign, inside, outside in zip((1, -1), inner, outer, strict=True):
        # A template may have fewer points on the inner edge of a lip than on its outer edge.
        nearest = abs(source[outside, 0][:, None] - source[inside, 0]).argmin(axis=1)
        top, bottom = (outside, inside[nearest])[::sign]
        thickening = _excess(source, target, top, bottom, _LIP)
        shifts.update(zip(inside, sign * excess / 2, strict=True))
        shifts.update(zip(outside, sign * (excess[nearest] / 2 + thickening), strict=True))

    # Points of a second template lie on the same lips. Each follows the point that lies and moves as it does.
    limited, paths = list(shifts), np.hstack([source, target])
    distances = np.linalg.norm(paths[:, None] - paths[limited], axis=2)
    down = np.array(list(shifts.values()))[distances.argmin(axis=1)]
    down *= np.exp(-((distances.min(axis=1) / _REACH) ** 2))
    down[[point for name in (*OPENINGS, "mouth") for point in _ends(scheme.outlines[name])]] = 0
    down[[point for name in ("right_pupil", "left_pupil") for point in scheme.names[name]]] = 0
    down[limited] = list(shifts.values())
    return target + down[:, None] * [0, 1]


def _ends(outline: tuple[int, ...]) -> tuple[int, int]:
    return outline[0], outline[len(outline) // 2]


def _halves(outline: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Split an outline that starts at a corner into its upper points and the lower ones that face them."""
    middle = len(outline) // 2
    return np.array(outline[1:middle]), np.array(outline[:middle:-1])


def _excess(
    source: np.ndarray, target: np.ndarray, upper: np.ndarray, lower: np.ndarray, limits: tuple[float, float]
) -> np.ndarray:
    """Give how much further each pair of points lies apart in the target than the limits allow."""
    own, asked = (points[lower, 1] - points[upper, 1] for points in (source, target))
    return asked - asked.clip(*np.sort(np.multiply.outer(limits, own), axis=0))
