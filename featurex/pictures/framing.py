"""Where the faces of a set go in their pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from featurex.errors import InputError
from featurex.faces.alignment import levelled
from featurex.faces.transforms import invert, similarity, transform
from featurex.pictures.edges import Edges, corners
from featurex.pictures.portrait import Portrait, as_bytes
from featurex.schemes import PUPILS, Scheme

# In pupil distances from between the pupils: how far a head reaches to each side and upwards, at least and at most.
_LEAST_REACH, _MOST_REACH = np.array([1.4, 1.8]), np.array([2.5, 3.6])
# In pupil distances: the neck that is kept below the chin, and the room that is left around the heads.
_NECK, _ROOM = 0.3, 0.15
_CROWN = 1.6  # pupil distances above the pupils, below which a frame would cut into the forehead
_SEARCH_SCALE = 25  # pixels to a pupil distance, in the search for hair
_UNLIKE = 60  # levels by which smooth hair differs from the backdrop
_MOST_PIXELS, _LEAST_EYE_DISTANCE = 50_000_000, 4
_FAR = 1e6  # pupil distances
CUT, UNFILLED = "the frame cuts the face", "the photo does not fill the frame"


@dataclass(frozen=True)
class Head:
    """A face's (k, 2) points, and (n, 2) points around its whole head, in a photo of `size` (width, height)."""

    points: np.ndarray
    outline: np.ndarray
    size: tuple[int, int]


def head_outline(face: Portrait) -> np.ndarray:
    """Find (n, 2) points around the head and hair, which is all that joins the face and is not backdrop.

    Against a backdrop that is not plain, the result is the furthest that a head can reach.
    """
    origin = _MOST_REACH * _SEARCH_SCALE
    matrix = levelling(face.points, face.scheme) * _SEARCH_SCALE + np.column_stack([np.zeros((2, 2)), origin])
    small = face.placed(matrix, (round(2 * origin[0]), round(origin[1] + _SEARCH_SCALE)))
    pixels = cv2.GaussianBlur(as_bytes(small.pixels), (0, 0), 0.7)
    found = cv2.Canny(pixels, 25, 50)
    found[abs(pixels - backdrop(pixels)).max(axis=2) > _UNLIKE] = 255
    if small.cover is not None:
        found[small.cover < 0.99] = 0
    found = cv2.morphologyEx(found, cv2.MORPH_CLOSE, np.ones((3, 3)))
    axes = np.rint(_LEAST_REACH * _SEARCH_SCALE).astype(int).tolist()
    x, y = np.rint(origin).astype(int).tolist()
    cv2.ellipse(found, (x, y), axes, 0, 0, 360, (255,), -1)
    labels = cv2.connectedComponents(found)[1]
    hull = cv2.convexHull(cv2.findNonZero((labels == labels[y, x]).astype(np.uint8))).reshape(-1, 2)
    neck = face.scheme.point(small.points, "chin") + np.array([0, _NECK * _SEARCH_SCALE])
    return transform(invert(matrix), np.vstack([hull, small.points, neck]))


def backdrop(pixels: np.ndarray) -> np.ndarray:
    """Give the median colour of a picture's rim, above the shoulders."""
    upper = pixels[: 1 + len(pixels) // 2]
    return np.median(np.concatenate([upper[0], upper[:, 0], upper[:, -1]]), axis=0)


def levelling(points: np.ndarray, scheme: Scheme) -> np.ndarray:
    """Give the (2, 3) map that levels the pupils, puts the origin between them, and makes their distance 1."""
    return similarity(scheme.points(points, PUPILS), [[-0.5, 0], [0.5, 0]])


@dataclass(frozen=True)
class Frame:
    """A picture of `size` (width, height), in which the set's mean face has the (k, 2) points `shape`."""

    size: tuple[int, int]
    align: str
    scheme: Scheme
    shape: np.ndarray

    def matrix(self, head: Head) -> np.ndarray:
        """Give the (2, 3) similarity that takes a photo into the frame."""
        if self.align == "none":
            scale = np.divide(self.size, head.size).min()
            shift = (np.subtract(self.size, 1) - scale * np.subtract(head.size, 1)) / 2
            return np.column_stack([scale * np.eye(2), shift])
        if self.align == "pupils":
            return similarity(*(self.scheme.points(each, PUPILS) for each in (head.points, self.shape)))
        return similarity(head.points[self.scheme.on_face], self.shape[self.scheme.on_face])

    def points(self, head: Head) -> np.ndarray:
        return transform(self.matrix(head), head.points)

    def misfit(self, head: Head, mask: np.ndarray | None = None) -> str:
        """Say why a photo does not fit this frame, or give an empty string if it does.

        With a `mask`, which is (n, 2) points in the frame, only what lies inside it counts.
        """
        if self.align == "none":
            return ""
        face = self.points(head)[self.scheme.on_face]
        if Edges.of(self.size).depth(face if mask is None else mask).min() < 0:
            return CUT
        shown = corners(self.size) if mask is None else mask
        return UNFILLED if Edges.of(head.size, self.matrix(head)).depth(shown).min() < -1 else ""


def frame_for(
    heads: Sequence[Head],
    scheme: Scheme,
    align: str = "pupils",
    size: tuple[int, int] | None = None,
    eye_distance: float | None = None,
    eye_level: float | None = None,
    is_masked: bool = False,
) -> Frame:
    """Choose the frame of a set: one that holds the typical heads, as far as the typical photos fill it.

    `eye_distance` is between the mean face's pupils, and `eye_level` is their y. Both are in pixels. Without
    them and `size`, the frame has the photos' median resolution. Photos need not fill a frame that `is_masked`.
    """
    mean = levelled(np.array([head.points for head in heads]), scheme).mean(axis=0)
    if align == "none":
        frame = Frame(size or max(head.size for head in heads), align, scheme, mean)
        return Frame(frame.size, align, scheme, np.mean([frame.points(head) for head in heads], axis=0))
    faces, outlines, filled = _reaches(heads, Frame((1, 1), align, scheme, mean))
    # Where tight photos cannot both fill the frame and show every chin, the median face keeps its room.
    least = np.minimum(np.median(faces, axis=0) + _ROOM, faces.max(axis=0))
    filled = np.full(3, _FAR) if is_masked else np.maximum(filled, least)
    reach = side, above, below = np.clip(outlines.max(axis=0) + _ROOM, least, filled)
    if size is None:
        own = round(np.median([scheme.pupil_distance(head.points) for head in heads]))
        largest = int(np.sqrt(_MOST_PIXELS / (2 * side * (above + below)))) - 1
        unit = eye_distance or min(own, largest)
        level = int(above * unit) if eye_level is None else eye_level
        size = 2 * int(side * unit), int(level + below * unit)
    else:
        # A frame of other proportions is cut from the photos, if that costs nothing but hair and neck.
        tight = np.minimum(reach, [least[0], _CROWN, faces[:, 2].max() + _ROOM])
        holding, filling = _units(size, eye_level, reach).min(), _units(size, eye_level, filled).max()
        can_fill = holding < filling <= _units(size, eye_level, tight).min()
        unit = eye_distance or (filling if can_fill else holding)
        level = size[1] * above / (above + below) if eye_level is None else eye_level
        for _, up, down in (filled, tight) if eye_level is None else ():
            ends = up * unit, size[1] - down * unit
            level = float(np.clip(level, min(ends), max(ends)))
    _check(size, unit, level)
    return Frame(size, align, scheme, mean * unit + [(size[0] - 1) / 2, level])


def _units(size: tuple[int, int], level: float | None, reach: np.ndarray) -> np.ndarray:
    """Give the pupil distances at which a reach just meets each edge of a frame."""
    (width, height), (side, above, below) = size, reach
    if level is None:
        return np.array([width / 2 / side, height / (above + below)])
    return np.array([width / 2 / side, level / above, (height - level) / below])


def _reaches(heads: Sequence[Head], level: Frame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give how far each typical face and its head reach from between the pupils, and all the typical photos.

    A reach is in pupil distances: to the sides, up and down.
    """
    faces, outlines, photos = [], [], []
    for head in heads:
        matrix = level.matrix(head)
        faces.append(_reach(transform(matrix, head.points[level.scheme.on_face])))
        outlines.append(_reach(transform(matrix, head.outline)))
        x, y = np.sort(transform(matrix, corners(head.size)), axis=0).T
        photos.append([min(-x[1], x[2]), -y[1], y[2]])
    # A turned face is long and wide for its pupil distance. Tall hair alone does not make a head untypical.
    is_typical = np.all(faces <= _upper_fence(np.array(faces)), axis=1)
    is_typical |= ~is_typical.any()
    is_roomy = np.negative(photos) <= _upper_fence(np.negative(photos))
    filled = np.min(photos, axis=0, where=is_roomy, initial=_FAR)
    return np.array(faces)[is_typical], np.array(outlines)[is_typical], filled


def _reach(points: np.ndarray) -> np.ndarray:
    x, y = points.T
    return np.array([abs(x).max(), -y.min(), y.max()])


def _upper_fence(values: np.ndarray) -> np.ndarray:
    """Give Tukey's fence for each column, beyond which a value is an outlier. It leaves at least `_ROOM`."""
    low, high = np.percentile(values, [25, 75], axis=0)
    return high + np.maximum(1.5 * (high - low), _ROOM)


def _check(size: tuple[int, int], unit: float, level: float) -> None:
    width, height = size
    if width * height > _MOST_PIXELS:
        raise InputError(
            f"Pictures of {width}x{height} have over {_MOST_PIXELS // 10**6} megapixels. Give a smaller `size` "
            "or `eye_distance`."
        )
    if not (0 < level < height and _LEAST_EYE_DISTANCE <= unit < width):
        raise InputError(
            f"The eyes do not fit in pictures of {width}x{height}. Give a larger `size`, or another "
            "`eye_distance` or `eye_level`."
        )
