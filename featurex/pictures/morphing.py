"""Changes to one face: symmetry, transforms and morphs. Each warps it straight from its photo."""

from dataclasses import dataclass, replace

import numpy as np

from featurex.faces.alignment import levelled
from featurex.faces.transforms import invert, transform
from featurex.pictures.average import average
from featurex.pictures.framing import levelling
from featurex.pictures.masks import faded_mask, whole_face
from featurex.pictures.portrait import Portrait
from featurex.schemes import Scheme

# A difference of means carries the noise of each point, which would put kinks in brows and jaws.
SLACK = 5
_FADE = 0.2  # of a tint towards the edge of the face, in pupil distances


def symmetric_shape(points: np.ndarray, scheme: Scheme) -> np.ndarray:
    """The mean of (k, 2) points and their mirror image about the line between the pupils, which stay."""
    level = levelled(points, scheme)
    return _unlevelled((level + level[scheme.mirror] * [-1, 1]) / 2, points, scheme)


def symmetric_face(
    face: Portrait, shape: np.ndarray, size: tuple[int, int], texture: bool = True
) -> Portrait:
    """The mean of a face and its mirror image, at a symmetric shape."""
    return average([face, face.mirrored()], [1, 1], shape, face.scheme, size, texture)


@dataclass(frozen=True)
class Change:
    """A difference between faces: (k, 2) `moves` of levelled points, and any `tint`, a difference in colour."""

    moves: np.ndarray
    tint: Portrait | None = None

    @classmethod
    def between(cls, first: Portrait, second: Portrait, moves: np.ndarray, scale: float = 1) -> "Change":
        """From two pictures at one shape. Colours change only where both show a photo."""
        tint = (second.pixels.astype(np.float32) - first.pixels) * np.float32(scale)
        for cover in (first.cover, second.cover):
            if cover is not None:
                tint *= cover[..., None]
        return cls(moves, Portrait(tint, first.points, first.scheme))

    def within_face(self) -> "Change":
        """For a face whose hair is not the prototypes', around which the difference in theirs would be a halo."""
        if (tint := self.tint) is None:
            return self
        face = faded_mask(whole_face(tint.points, tint.scheme), tint.size, _FADE * tint.pupil_distance)
        return replace(self, tint=replace(tint, pixels=tint.pixels * face[..., None]))

    def target(self, points: np.ndarray, scheme: Scheme, amount: float) -> np.ndarray:
        return _unlevelled(levelled(points, scheme) + amount * self.moves, points, scheme)


def transformed(
    face: Portrait, matrix: np.ndarray, size: tuple[int, int], change: Change, shape: float, colour: float
) -> Portrait:
    """A face under a (2, 3) similarity, with these multiples of a change in its shape and in its colour."""
    target = change.target(transform(matrix, face.points), face.scheme, shape)
    return tinted(face.placed(matrix, size, target, SLACK), change, colour)


def tinted(face: Portrait, change: Change, amount: float) -> Portrait:
    if change.tint is None or not amount:
        return face
    return replace(
        face, pixels=face.pixels + np.float32(amount) * change.tint.warped(face.points, face.size).pixels
    )


def morphed(
    ends: tuple[Portrait, Portrait],
    shapes: tuple[np.ndarray, np.ndarray],
    size: tuple[int, int],
    share: float,
    texture: bool = True,
) -> Portrait:
    """The face that is this share of the way from one to another. `shapes` are their points in the frame."""
    if share in (0, 1):
        return ends[int(share)].warped(shapes[int(share)], size)
    shape = (1 - share) * shapes[0] + share * shapes[1]
    return average(ends, [1 - share, share], shape, ends[0].scheme, size, texture)


def _unlevelled(level: np.ndarray, points: np.ndarray, scheme: Scheme) -> np.ndarray:
    return transform(invert(levelling(points, scheme)), level)
