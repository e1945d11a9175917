"""Where the faces of a set go in their pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from featurex.errors import InputError
from featurex.faces.alignment import levelled
from featurex.faces.transforms import invert, similarity, transform
from featurex.pictures.flow import pupil_distance
from featurex.pictures.portrait import Portrait, as_bytes
from featurex.schemes import PUPILS, Scheme

# In pupil distances from between the pupils: how far a head reaches to each side and upwards, at least and at most.
_LEAST_REACH, _MOST_REACH = np.array([1.4, 1.8]), np.array([2.5, 3.6])
# In pupil distances: the neck that is kept below the chin, and the room that is left around the heads.
_NECK, _ROOM = 0.3, 0.15
_SEARCH_SCALE = 25  # pixels to a pupil distance, in the search for hair
_UNLIKE = 60  # levels by which smooth hair differs from the backdrop
_MOST_PIXELS, _LEAST_EYE_DISTANCE = 50_000_000, 4
_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


@dataclass(frozen=True)
class Head:
    """A face's (k, 2) points, and (n, 2) points around its whole head, in a photo of `size` (width, height)."""

    points: np.ndarray
    outline: np.ndarray
    size: tuple[int, int]


def head_outline(face: Portrait) -> np.ndarray:
    """(n, 2) points around the head, with its hair: all above the mouth that joins the face and is not backdrop.

    Against a backdrop that is not plain, that gives the most that a head can reach.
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
    """The median colour of the rim, above the shoulders."""
    upper = pixels[: 1 + len(pixels) // 2]
    return np.median(np.concatenate([upper[0], upper[:, 0], upper[:, -1]]), axis=0)


def levelling(points: np.ndarray, scheme: Scheme) -> np.ndarray:
    """The (2, 3) map to pupil distances from between the level pupils."""
    return similarity(scheme.points(points, PUPILS), [[-0.5, 0], [0.5, 0]])


@dataclass(frozen=True)
class Frame:
    """A picture of `size` (width, height), in which the set's mean face has the (k, 2) points `shape`."""

    size: tuple[int, int]
    align: str
    scheme: Scheme
    shape: np.ndarray

    def matrix(self, head: Head) -> np.ndarray:
        """The (2, 3) similarity from a photo to the frame."""
        if self.align == "none":
            scale = np.divide(self.size, head.size).min()
            shift = (np.subtract(self.size, 1) - scale * np.subtract(head.size, 1)) / 2
            return np.column_stack([scale * np.eye(2), shift])
        if self.align == "pupils":
            return similarity(*(self.scheme.points(each, PUPILS) for each in (head.points, self.shape)))
        return similarity(head.points[self.scheme.on_face], self.shape[self.scheme.on_face])

    def points(self, head: Head) -> np.ndarray:
        return transform(self.matrix(head), head.points)


def frame_for(
    heads: Sequence[Head],
    scheme: Scheme,
    align: str = "pupils",
    size: tuple[int, int] | None = None,
    eye_distance: float | None = None,
    eye_level: float | None = None,
) -> Frame:
    """The frame of a set. What is not given is chosen to hold every head, at the photos' median resolution.

    `eye_distance` is between the mean face's pupils, and `eye_level` is their y. Both are in pixels.
    """
    mean = levelled(np.array([head.points for head in heads]), scheme).mean(axis=0)
    if align == "none":
        frame = Frame(size or max(head.size for head in heads), align, scheme, mean)
        return Frame(frame.size, align, scheme, np.mean([frame.points(head) for head in heads], axis=0))
    side, above, below = _reach(heads, Frame((1, 1), align, scheme, mean))
    if size is None:
        own = round(np.median([pupil_distance(head.points, scheme) for head in heads]))
        largest = int(np.sqrt(_MOST_PIXELS / (2 * side * (above + below)))) - 1
        unit = eye_distance or min(own, largest)
        level = round(above * unit) if eye_level is None else eye_level
        size = 2 * round(side * unit), round(level + below * unit)
    else:
        room = size[1] / (above + below)
        if eye_level is not None:
            room = min(eye_level / above, (size[1] - eye_level) / below)
        unit = eye_distance or min(size[0] / (2 * side), room)
        level = size[1] * above / (above + below) if eye_level is None else eye_level
    _check(size, unit, level)
    return Frame(size, align, scheme, mean * unit + [(size[0] - 1) / 2, level])


def _reach(heads: Sequence[Head], level: Frame) -> np.ndarray:
    """To each side, up and down from between the pupils. Room is left only as far as every photo goes."""
    needed, covered = [], []
    for head in heads:
        matrix, last = level.matrix(head), np.subtract(head.size, 1)
        x, y = transform(matrix, head.outline.clip(0, last)).T
        needed.append([abs(x).max(), -y.min(), y.max()])
        x, y = np.sort(transform(matrix, _CORNERS * last), axis=0).T
        covered.append([min(-x[1], x[2]), -y[1], y[2]])
    least = np.max(needed, axis=0)
    return np.clip(np.min(covered, axis=0), least, least + _ROOM)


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
