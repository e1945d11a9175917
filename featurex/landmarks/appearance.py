"""The features that describe how the parts of a face look, from which the check for covered parts learns.

Most of the numbers come from inner layers of MediaPipe's mesh network. That network has learnt what real
eyes, noses and mouths look like, from far more photos than the check is trained on. The rest are colours.
"""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from featurex.faces.alignment import AlignedFace
from featurex.faces.photo import Photo
from featurex.faces.transforms import similarity, transform
from featurex.landmarks.networks import network
from featurex.schemes import REFERENCE_SHAPE, SALIENT


class Patch(NamedTuple):
    """A rectangle around the mean of some points, and the grid of cells that each layer is averaged in."""

    points: tuple[str, ...]
    size: tuple[float, float]  # width and height, in pupil distances
    grids: tuple[tuple[int, int], ...]  # columns and rows: for the colours, then for each of `_LAYERS`


# The left eye is the right eye of the mirror image.
PATCHES = {
    "eye": Patch(("right_eye_outer", "right_eye_inner"), (0.9, 0.6), ((9, 6), (6, 4), (4, 3), (2, 2))),
    "eyes": Patch(("right_eye_inner", "left_eye_inner"), (2.0, 1.0), ((14, 7), (10, 6), (6, 3), (3, 1))),
    "nose": Patch(("right_nose_wing", "left_nose_wing"), (0.9, 0.7), ((7, 6), (3, 3), (4, 3), (3, 2))),
    "mouth": Patch(("right_mouth_corner", "left_mouth_corner"), (1.2, 0.8), ((9, 7), (4, 3), (4, 4), (3, 2))),
    "chin": Patch(("chin",), (1.5, 1.5), ((8, 8), (4, 5), (4, 4), (3, 3))),
}
# These layers have 48, 24 and 12 cells a side.
_LAYERS = ("p_re_lu_6", "p_re_lu_9", "p_re_lu_12")
# The network's view: its side and pupil distance in pixels, and where the midpoint of the pupils lies in it.
_SIDE, _UNIT, _ORIGIN = 192, 48, (95.5, 68)
# The rows and columns of the view that hold the nose and the cheeks, and little else.
_MIDDLE = np.s_[62:116:2, 64:128:2]
# On a log scale, a difference is the same for any skin tone and exposure. The offset tames the noise of black.
_LOG = np.log(np.arange(256, dtype=np.float32) + 10)
_HIGHLIGHT = 215
# The jaw is left out of the fit, since beards and masks move its points.
_INNER = [row for row, name in enumerate(SALIENT) if not name.endswith(("jaw", "chin"))]
_OTHER_SIDE = {"right": "left", "left": "right"}


def appearance(face: AlignedFace) -> dict[str, np.ndarray]:
    """Describe each of `PATCHES` by two rows of features: one for the face, and one for its mirror image."""
    points = face.scheme.points(face.landmarks, SALIENT)
    # All the inner points set the scale, because the pupils of a turned head are closer together.
    matrix = similarity(points[_INNER], REFERENCE_SHAPE[_INNER] * _UNIT + _ORIGIN)
    view = Photo.from_array(face.pixels).view(matrix, (_SIDE, _SIDE))
    levels = np.sort(view[_MIDDLE], axis=None)
    view = cv2.convertScaleAbs(view, alpha=_HIGHLIGHT / max(levels[int(0.97 * len(levels))], 20))

    places = transform(matrix, points) + 0.5
    mirrored = {
        _mirror_name(name): (_SIDE - x, y) for name, (x, y) in zip(SALIENT, places.tolist(), strict=True)
    }
    own = _describe(view, dict(zip(SALIENT, places.tolist(), strict=True)))
    other = _describe(cv2.flip(view, 1), mirrored)
    return {name: np.stack([own[name], other[name]]) for name in PATCHES}


def _describe(view: np.ndarray, places: dict[str, tuple[float, float]]) -> dict[str, np.ndarray]:
    """Average the colours and the network's layers in the cells of each patch."""
    colours = cv2.LUT(cv2.resize(view, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), _LOG)
    colours -= _LOG[view[_MIDDLE]].mean(axis=(0, 1))
    layers = [colours, *network("face_landmark", layers=_LAYERS)(view)]
    rows = {}
    for name, patch in PATCHES.items():
        chosen = [places[point] for point in patch.points]
        x, y = (round(sum(axis) / len(axis)) for axis in zip(*chosen, strict=True))
        width, height = patch.size
        cells = []
        for layer, (across, down) in zip(layers, patch.grids, strict=True):
            side = len(layer)
            bands = _cell_weights(y, height, down, side) @ layer.reshape(side, -1)
            cells.append(_cell_weights(x, width, across, side) @ bands.reshape(down, side, -1))
        rows[name] = np.concatenate(cells, axis=None)
    return rows


@lru_cache(4096)
def _cell_weights(centre: int, length: float, cells: int, side: int) -> np.ndarray:
    """Return the weight of each of a layer's `side` rows or columns in each cell of a patch."""
    step = length * _UNIT / _SIDE * side / cells
    edges = np.arange(cells + 1, dtype=np.float32) * step + (centre / _SIDE * side - step * cells / 2)
    before = np.minimum(np.maximum(edges[:, None] - np.arange(side, dtype=np.float32), 0), 1)
    return (before[1:] - before[:-1]) / step


def _mirror_name(name: str) -> str:
    side, separator, rest = name.partition("_")
    return _OTHER_SIDE.get(side, side) + separator + rest
