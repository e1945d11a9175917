"""The shape-normalised square crops from which descriptors are computed, and their pyramids."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from featurex.errors import check_choice
from featurex.faces.alignment import AlignedFace, to_frame
from featurex.faces.masks import face_outline, polygon_mask
from featurex.faces.warp import Warp
from featurex.schemes import REFERENCE_SHAPE, SALIENT


@dataclass(frozen=True)
class Square:
    """A crop's side, and its centre's distance below the pupils, in pupil distances."""

    side: float
    drop: float
    masked: bool

    def place(self, points: np.ndarray, size: int) -> np.ndarray:
        """Convert levelled points to pixels of this square."""
        return ((points - [0, self.drop]) / self.side + 0.5) * size - 0.5


VARIANTS = {"segmented": Square(3, 0.7, masked=True), "cropped": Square(2, 0.5, masked=False)}


def crop(
    face: AlignedFace, variant: str = "segmented", size: int = 128, mean: np.ndarray = REFERENCE_SHAPE
) -> np.ndarray:
    """Cut the grey square that descriptors see, with the face's 21 salient points warped to a mean shape.

    Parameters
    ----------
    face : AlignedFace
        From `align`.
    variant : {"segmented", "cropped"}
        The whole face on black, 3 pupil distances wide, or an unmasked square of 2.
    size : int
        The side, in pixels.
    mean : ndarray of shape (21, 2)
        Where the salient points go, in pupil distances from the midpoint of the pupils.

    Returns
    -------
    ndarray of shape (size, size)
        8-bit grey levels.

    Examples
    --------
    >>> from featurex.faces import align
    >>> from featurex.landmarks import find_face
    >>> face = find_face("photos/f01.jpg")
    >>> aligned = align("photos/f01.jpg", face.landmarks, face.scheme)
    >>> crop(aligned).shape
    (128, 128)
    """
    check_choice("variant", variant, VARIANTS)
    square = VARIANTS[variant]
    pupil_distance = size / square.side
    scale = pupil_distance / face.pupil_distance

    def scaled(points: np.ndarray) -> np.ndarray:
        return (points + 0.5) * scale - 0.5

    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    grey = cv2.resize(face.grey, None, fx=scale, fy=scale, interpolation=method)
    if square.masked:
        grey = cv2.convertScaleAbs(grey * polygon_mask(scaled(face_outline(face)), grey.shape[::-1]))
    origin = to_frame(np.zeros(2), pupil_distance) - square.place(np.zeros(2), size)
    warp = _warp_to(tuple(square.place(mean, size).ravel()), size)
    return warp(grey, scaled(face.scheme.points(face.landmarks, SALIENT)), origin)


def pyramid(image: np.ndarray, levels: int = 4, factor: float = 1.5) -> list[np.ndarray]:
    """Return the image, followed by copies that are each `factor` times smaller."""
    sizes = [[round(side / factor**level) for side in image.shape[1::-1]] for level in range(1, levels)]
    return [image, *(cv2.resize(image, size, interpolation=cv2.INTER_AREA) for size in sizes)]


@lru_cache(4)
def _warp_to(target: tuple[float, ...], size: int) -> Warp:
    return Warp(np.reshape(target, (-1, 2)), (size, size))
