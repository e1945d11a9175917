"""Face detection with MediaPipe's detector networks."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from featurex.faces.photo import Photo
from featurex.faces.transforms import invert, transform
from featurex.landmarks.networks import network
from featurex.landmarks.regions import Region

NEAR, FAR = "face_detection_short_range", "face_detection_full_range_sparse"
# Each network's anchors, as (cells a side, anchors a cell).
_GRIDS = {NEAR: ((16, 2), (8, 6)), FAR: ((48, 1),)}
_MARGIN = 1.5
# A view with nothing brighter than this is brightened.
_DARK = 110


class Candidate(NamedTuple):
    """A possible face, with the detector's log odds that it is a face."""

    region: Region
    odds: float
    eye_gap: float  # the distance between the eyes, as a share of the face's side


def brightening(view: np.ndarray) -> float:
    """Return the gain that brings a dark view to an ordinary exposure."""
    brightest = np.sort(view[::4, ::4], axis=None)[-5]
    return 1 if brightest >= _DARK else 200 / max(float(brightest), 8)


def region_brightening(photo: Photo, region: Region) -> float:
    """Return the gain that brings the middle of a face's region to an ordinary exposure."""
    return brightening(photo.view(region.grown(0.5).to_view(48), (48, 48)))


def detect(photo: Photo, window: Region, name: str) -> list[Candidate]:
    """Find the possible faces in a window, the most likely first."""
    detector = network(name, low=-1.0)
    matrix = window.to_view(detector.side)
    view = photo.view(matrix, (detector.side,) * 2, cv2.BORDER_CONSTANT)
    boxes, logits = detector(view, brightening(view))
    likely = np.flatnonzero(logits[:, 0] > 0)
    weights = 1 / (1 + np.exp(-logits[likely, 0]))
    # Each row is a box's centre and size, then the right eye, the left eye and four other points.
    rows = boxes[likely].reshape(-1, 8, 2)
    places = rows[:, [0, 2, 3]] + _anchors(name)[likely, None] * detector.side - 0.5
    sides = rows[:, 1].max(axis=1)
    faces = []
    while weights.any():
        best = weights.argmax()
        same = weights * (np.linalg.norm(places[:, 0] - places[best, 0], axis=1) <= abs(sides[best]) / 2)
        centre, right, left = transform(invert(matrix), np.average(places, axis=0, weights=same))
        side = _MARGIN * np.average(sides, weights=same) * window.side / detector.side
        if side > 0 and (apart := np.linalg.norm(left - right)) > 0:
            region = Region(centre, float(side), (left - right) / apart)
            faces.append(Candidate(region, float(logits[likely[best], 0]), float(_MARGIN * apart / side)))
        weights = weights - same
    return faces


@cache
def _anchors(name: str) -> np.ndarray:
    grids = []
    for cells, count in _GRIDS[name]:
        centres = (np.arange(cells) + 0.5) / cells
        grids.append(np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2).repeat(count, axis=0))
    return np.concatenate(grids)
