"""Symmetric faces and morphs. Each warps a face straight from its photo."""

import numpy as np

from featurex.faces.alignment import levelled
from featurex.faces.transforms import invert, transform
from featurex.pictures.average import average
from featurex.pictures.framing import levelling
from featurex.pictures.portrait import Portrait
from featurex.schemes import Scheme


def symmetric_shape(points: np.ndarray, scheme: Scheme) -> np.ndarray:
    """Average (k, 2) points with their mirror image. The pupils stay in place."""
    level = levelled(points, scheme)
    return unlevelled((level + level[scheme.mirror] * [-1, 1]) / 2, points, scheme)


def symmetric_face(
    face: Portrait, shape: np.ndarray, size: tuple[int, int], texture: bool = True
) -> Portrait:
    """Average a face with its mirror image, at a symmetric shape."""
    return average([face, face.mirrored()], [1, 1], shape, face.scheme, size, texture)


def morphed(
    ends: tuple[Portrait, Portrait],
    shapes: tuple[np.ndarray, np.ndarray],
    size: tuple[int, int],
    share: float,
    texture: bool = True,
) -> Portrait:
    """Make the face that is this share of the way from one end to the other. `shapes` are the ends' points."""
    if share in (0, 1):
        return ends[int(share)].warped(shapes[int(share)], size)
    shape = (1 - share) * shapes[0] + share * shapes[1]
    return average(ends, [1 - share, share], shape, ends[0].scheme, size, texture, dissolves=True)


def unlevelled(level: np.ndarray, points: np.ndarray, scheme: Scheme) -> np.ndarray:
    """Take levelled points back to the place, size and tilt of the face that has `points`."""
    return transform(invert(levelling(points, scheme)), level)
