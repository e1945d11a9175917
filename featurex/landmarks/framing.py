"""The check for parts of a face that are cut off by the edge of the picture."""

import cv2
import numpy as np

from featurex.faces.photo import Photo
from featurex.schemes import Scheme

_OUTLINES = {
    "eyebrow": ("right_brow", "left_brow"),
    "eye": ("right_eye", "left_eye"),
    "nose": ("nose",),
    "mouth": ("mouth",),
    "chin": ("jaw",),
}
# In pupil distances. A detector may put a chin that is just off the picture on its edge, or this far inside.
_LEAST_MARGIN = 0.04
# Blank bands are looked for this far around the face, in a view with this many pixels a pupil distance.
_REACH, _VIEW_PUPIL_DISTANCE = 0.3, 24
_BLANK_TOLERANCE = 2  # of 255, in each channel


def cut_off_parts(photo: Photo, landmarks: np.ndarray, scheme: Scheme) -> list[str]:
    """List the parts that pass the photo's edge, or reach a blank band such as the grey end of a damaged JPEG."""
    parts, pupil_distance = _parts(landmarks, scheme)
    first, last = _between_bands(photo, np.concatenate(list(parts.values())), pupil_distance)
    margin = _LEAST_MARGIN * pupil_distance
    return _outside(parts, np.maximum(first + margin, 0), np.minimum(last - margin, photo.size))


def parts_at_edge(size: tuple[int, int], landmarks: np.ndarray, scheme: Scheme) -> list[str]:
    """List the parts that come so near to the edge of a photo of this size that a little of them may be missing."""
    parts, pupil_distance = _parts(landmarks, scheme)
    margin = np.full(2, _LEAST_MARGIN * pupil_distance)
    return _outside(parts, margin, size - margin)


def parts_past_edge(size: tuple[int, int], landmarks: np.ndarray, scheme: Scheme) -> list[str]:
    """List the parts that have a point outside a photo of this size."""
    return _outside(_parts(landmarks, scheme)[0], np.zeros(2), np.array(size))


def _parts(landmarks: np.ndarray, scheme: Scheme) -> tuple[dict[str, np.ndarray], float]:
    """Return the points of each part, and the pupil distance."""
    parts = {
        part: np.concatenate([scheme.outline(landmarks, name) for name in names])
        for part, names in _OUTLINES.items()
    }
    return parts, scheme.pupil_distance(landmarks)


def _outside(parts: dict[str, np.ndarray], first: np.ndarray, last: np.ndarray) -> list[str]:
    return [part for part, points in parts.items() if ((points < first) | (points > last)).any()]


def _between_bands(photo: Photo, points: np.ndarray, pupil_distance: float) -> tuple[np.ndarray, np.ndarray]:
    """Find the top left and bottom right corners of the area around some points, without any blank bands."""
    start, end = points.min(axis=0) - _REACH * pupil_distance, points.max(axis=0) + _REACH * pupil_distance
    # Points from a file can have their pupils much too close for their face.
    scale = min(_VIEW_PUPIL_DISTANCE / pupil_distance, 8 * _VIEW_PUPIL_DISTANCE / (end - start).max())
    width, height = np.ceil((end - start) * scale).astype(int) + 1
    view = photo.view(scale * np.column_stack([np.eye(2), -start]), (width, height))
    turned = cv2.transpose(view)
    before = np.array([_blank_rows(turned), _blank_rows(view)])
    after = np.array([_blank_rows(turned[::-1]), _blank_rows(view[::-1])])
    return start + before / scale, end - after / scale


def _blank_rows(view: np.ndarray) -> int:
    """Count the first rows that form a band of one colour. A plain background around a cut-out head is not a band."""
    colour = view[0, 0].astype(float)
    shown = 1 - cv2.inRange(view, colour - _BLANK_TOLERANCE, colour + _BLANK_TOLERANCE).mean(axis=1) / 255
    blank = int((shown > 0).argmax())
    within_face = blank > (_REACH + 0.1) * _VIEW_PUPIL_DISTANCE
    # A JPEG breaks off within a row of blocks, so the edge of its band has a step.
    ends_straight = shown[blank : blank + _VIEW_PUPIL_DISTANCE // 4].max() > 0.9
    return blank + 1 if within_face or (blank and ends_straight) else 0
