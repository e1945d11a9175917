"""The widths of a face, from the scan itself: an atlas may end before the face is widest."""

from collections.abc import Mapping

import numpy as np

from featurex.scans.guides import TYPICAL
from featurex.scans.pose import Pose
from featurex.scans.render import Camera, height_map

# The widths are taken in the plane this far behind the inner eye corners, in millimetres of the standard frame. It
# crosses the cheekbones' arches, and lies before the ears and most sideburns.
_DEPTH = 40
# The range of y in which each is sought: from the eyes to the nose's wings, and just below the mouth.
_LEVELS = {"cheek": (-35, -5), "jaw": (-78, -72)}
# Nearer the midline than this, a surface is the inside of the mouth or of an eye.
_INSIDE = 35
# The points that set the frame. A bare surface does not show where brows and lips end.
_FRAME = [name for name in TYPICAL if "brow" not in name and "lip" not in name]


def face_widths(
    vertices: np.ndarray, triangles: np.ndarray, points: Mapping[str, np.ndarray]
) -> dict[str, float]:
    """Measure a mesh's widths at the `cheek` and the `jaw`. A width is left out if the mesh lacks a side there."""
    pose = Pose.between(*(np.array([each[name] for name in _FRAME], float) for each in (points, TYPICAL)))
    vertices = pose(vertices)
    triangles = triangles[np.ptp(np.sign(vertices[:, 2] + _DEPTH)[triangles], axis=1) > 0]
    found = {}
    for name, levels in _LEVELS.items():
        widths = sum(_half_widths(vertices, triangles, outwards, *levels) for outwards in (-1, 1))
        if np.isfinite(widths).mean() > 0.5:
            # Not the very greatest, which a spike would give.
            found[name] = float(np.nanquantile(widths, 0.9 if name == "cheek" else 0.5)) / pose.scale
    return found


def _half_widths(
    vertices: np.ndarray, triangles: np.ndarray, outwards: int, low: int, high: int
) -> np.ndarray:
    """Measure one side's distance from the midline, at each millimetre of height.

    The side is seen from inside the head, so hair that hangs beside it is hidden.
    """
    rotation = np.array([[0, 0, -outwards], [0, 1, 0], [outwards, 0, 0]], float)
    camera = Camera(rotation, np.array([0, (low + high) / 2, -_DEPTH]), 1.0, (1, high - low))
    beside = (outwards * vertices[triangles, 0] > _INSIDE).all(axis=1)
    return -height_map(vertices, triangles[beside], camera)[:, 0]
