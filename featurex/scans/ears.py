"""Tragion, on the scans that show an ear."""

from dataclasses import replace

import cv2
import numpy as np

from featurex.formats.meshes import Mesh
from featurex.scans.homing import VIEW, detail, learnt, relief_picture, stepped
from featurex.scans.relief import back_projected, filled
from featurex.scans.render import height_map, turn

# It looks at the left side of the head, with a typical tragion in the middle of its picture.
SIDE = replace(VIEW, rotation=turn(-90), centre=np.array([70.0, -18.0, -77.0]))
# The learnt picture of an ear has this width and height, and its tragion at this pixel.
EAR_SIZE, TRAGION = (60, 84), np.array([18, 36])
# An ear is sought this many pixels from the typical place.
_REACH = 44
# The least correlation with the learnt picture. Hair, bare cheeks and cut edges stay below it.
_LEAST_LIKENESS = 0.68


def side_heights(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Return the height map of the left side of a head, with NaN where that side has no surface."""
    return height_map(vertices, triangles[vertices[triangles[:, 0], 0] > 35], SIDE)


def ear_forms(heights: np.ndarray) -> np.ndarray:
    """Return the hollows and ridges of a filled height map, between −1 and 1."""
    return np.tanh(detail(cv2.GaussianBlur(heights, (0, 0), SIDE.scale), 5) / 2)


def tragion(mesh: Mesh, outwards: int) -> np.ndarray | None:
    """Find the notch above the tragus of the left (1) or right (−1) ear. Return None if the mesh has no such ear."""
    flip = np.array([outwards, 1, 1])
    raw = side_heights(mesh.vertices * flip, mesh.triangles)
    heights, corner = filled(raw), SIDE.size[0] // 2 - TRAGION - _REACH
    (left, top), (right, bottom) = corner, corner + EAR_SIZE + 2 * _REACH
    likeness = cv2.matchTemplate(
        ear_forms(heights)[top:bottom, left:right], learnt("ear"), cv2.TM_CCOEFF_NORMED
    )
    _, best, _, place = cv2.minMaxLoc(likeness)
    if best < _LEAST_LIKENESS:
        return None
    pixels = stepped(relief_picture(heights), (corner + place + TRAGION)[None], learnt("ear_steps"))
    column, row = np.rint(pixels[0]).astype(int)
    return back_projected(pixels, heights, SIDE)[0] * flip if np.isfinite(raw[row, column]) else None
