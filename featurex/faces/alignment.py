"""The alignment of faces, so that their pupils are level and a fixed distance apart."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from featurex.errors import InputError
from featurex.faces.photo import Photo, PhotoLike
from featurex.faces.transforms import similarity, transform
from featurex.formats.photos import decode
from featurex.schemes import PUPILS, Scheme

# The frame around an aligned head, and the midpoint of the pupils in it, in pupil distances.
_FRAME = np.array([3.2, 4.3])
_ORIGIN = np.array([1.6, 1.85])
LEVEL_PUPILS = np.array([[-0.5, 0.0], [0.5, 0.0]])


@dataclass(frozen=True)
class AlignedFace:
    """An aligned face: its RGB pixels, and the (points, 2) landmarks in those pixels."""

    pixels: np.ndarray
    landmarks: np.ndarray
    scheme: Scheme
    pupil_distance: float

    @cached_property
    def grey(self) -> np.ndarray:
        return self.pixels if self.pixels.ndim == 2 else cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)

    def outline(self, name: str) -> np.ndarray:
        return self.scheme.outline(self.landmarks, name)

    def window(self, corners: np.ndarray) -> tuple[slice, slice]:
        """Return the rows and columns between an upper left and a lower right corner, given as levelled points."""
        (left, top), (right, bottom) = np.rint(to_frame(corners, self.pupil_distance) + 0.5).astype(int)
        return slice(top, bottom), slice(left, right)


def align(
    photo: PhotoLike, landmarks: np.ndarray, scheme: Scheme, pupil_distance: float = 100
) -> AlignedFace:
    """Turn, scale and crop a photo so that its pupils are level and a fixed distance apart.

    Parameters
    ----------
    photo : path, ndarray, PIL.Image.Image or Photo
        An array is (height, width) grey levels, or (height, width, 3) colours in RGB order.
    landmarks : ndarray of shape (points, 2)
        In the photo's pixels.
    scheme : Scheme
        What the points mean.
    pupil_distance : float
        In pixels of the result.

    Returns
    -------
    AlignedFace
        RGB `pixels`, 3.2 pupil distances wide and 4.3 high, and the (points, 2) `landmarks` in them.

    Examples
    --------
    >>> from featurex.landmarks import find_face
    >>> face = find_face("photos/f01.jpg")
    >>> aligned = align("photos/f01.jpg", face.landmarks, face.scheme)
    >>> aligned.pixels.shape
    (430, 320, 3)
    """
    matrix = similarity(scheme.points(landmarks, PUPILS), to_frame(LEVEL_PUPILS, pupil_distance))
    pixels = Photo.of(photo).view(matrix, frame_size(pupil_distance))
    return AlignedFace(pixels, transform(matrix, landmarks), scheme, pupil_distance)


def aligned_from(picture: bytes, landmarks: np.ndarray, scheme: Scheme, pupil_distance: float) -> AlignedFace:
    """Read an aligned face from the bytes of its picture file. `landmarks` are in the original photo's pixels."""
    pixels = decode(picture)
    if pixels.shape[1::-1] != frame_size(pupil_distance):
        raise InputError("The picture does not have the size of an aligned face.")
    return AlignedFace(pixels, to_frame(levelled(landmarks, scheme), pupil_distance), scheme, pupil_distance)


def levelled(landmarks: np.ndarray, scheme: Scheme) -> np.ndarray:
    """Express (..., points, 2) landmarks in pupil distances from the midpoint of the pupils, with the pupils level."""
    right, left = (scheme.point(landmarks, name)[..., None, :] @ [1, 1j] for name in PUPILS)
    points = (landmarks @ [1, 1j] - (right + left) / 2) / (left - right)
    return np.stack([points.real, points.imag], axis=-1)


def to_frame(points: np.ndarray, pupil_distance: float) -> np.ndarray:
    """Convert levelled points to pixels of an aligned face."""
    return (points + _ORIGIN) * pupil_distance - 0.5


def photo_edge(landmarks: np.ndarray, aligned: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Return the (4, 2) corners of a photo of this `size` in its aligned face, from the landmarks in each."""
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size - 0.5
    return transform(similarity(landmarks, aligned), corners)


def frame_size(pupil_distance: float) -> tuple[int, int]:
    """Return the width and height of an aligned face."""
    return round(_FRAME[0] * pupil_distance), round(_FRAME[1] * pupil_distance)
