"""Averages of faces, which keep the texture of skin.

References
----------
Tiddeman, B., Burt, M., & Perrett, D. (2001). Prototyping and transforming facial textures for perception
research. IEEE Computer Graphics and Applications, 21(5), 42-50.
"""

from collections.abc import Iterable

import cv2
import numpy as np

from featurex.pictures.flow import pupil_distance
from featurex.pictures.masks import faded_mask, whole_face
from featurex.pictures.portrait import Portrait
from featurex.schemes import Scheme

# In pupil distances: the coarsest detail that is restored, and the width over which a photo's edge fades out.
_COARSEST, _FADE = 0.03, 0.3
# The weight of pixels outside a photo. It only keeps the mean defined where no photo reaches.
_OUTSIDE = 1e-6
# A band's amplitude, in grey levels, below which it holds nothing but rounding.
_QUIET = 0.02
_HAIR = 0.6  # the share of its lost detail that is restored. More looks like wire wool.
_EDGE = 2.5  # the coarsest band's amplitude, in grey levels, above which it is an edge and not skin


class Blend:
    """The running sums of a weighted mean of faces at one (k, 2) shape, in a frame of `size` (width, height).

    Its memory does not grow with the faces, and blends of parts of a set add up to that of the whole.
    """

    def __init__(
        self, shape: np.ndarray, scheme: Scheme, size: tuple[int, int], texture: bool = True
    ) -> None:
        self._shape, self._scheme, self._size = shape, scheme, size
        self._unit = pupil_distance(shape, scheme)
        self._levels = max(1, round(np.log2(_COARSEST * self._unit))) if texture else 0
        self._colour = np.zeros((*size[::-1], 3), np.float32)
        self._weight, self._cover = np.zeros((2, *size[::-1]), np.float32)
        self._amplitudes = [_amplitude(band) for band in _bands(self._colour, self._levels)]

    def add(self, face: Portrait, weight: float) -> None:
        """The face has been warped to the shape, and its weight is positive."""
        weights = np.float32(weight) * self._faded(face.cover)
        self._colour += face.pixels * cv2.merge([weights] * 3)
        self._weight += weights
        np.maximum(self._cover, 1 if face.cover is None else face.cover, out=self._cover)
        for total, band in zip(self._amplitudes, _bands(face.pixels, self._levels), strict=True):
            total += _amplitude(band) * _resized(weights, total)

    def merge(self, other: "Blend") -> "Blend":
        self._colour += other._colour
        self._weight += other._weight
        np.maximum(self._cover, other._cover, out=self._cover)
        for total, more in zip(self._amplitudes, other._amplitudes, strict=True):
            total += more
        return self

    def mean(self) -> Portrait:
        pixels = self._colour / self._weight[..., None]
        if self._levels:
            pixels += self._lost_detail(pixels)[..., None]
        return Portrait(pixels, self._shape, self._scheme, None if self._cover.min() > 0.999 else self._cover)

    def _lost_detail(self, pixels: np.ndarray) -> np.ndarray:
        """Pores and hairs of different faces cancel, so each band is raised to the members' amplitude."""
        bands = _bands(pixels, self._levels)
        # Beyond the face the members' edges do not meet, and raising their bands would draw halos.
        flat = 1 / (1 + (cv2.GaussianBlur(bands[-1] ** 2, (0, 0), 2) / _EDGE**2) ** 2)
        face = faded_mask(whole_face(self._shape, self._scheme), self._size, 0.1 * self._unit)
        share = np.maximum(_HAIR * flat, _resized(face, flat))
        lost = np.zeros_like(cv2.pyrDown(bands[-1]))
        for total, band in zip(self._amplitudes[::-1], bands[::-1], strict=True):
            gain = (total / _resized(self._weight, total) + _QUIET) / (_amplitude(band) + _QUIET)
            more = _resized(np.maximum(gain - 1, 0), band) * _resized(share, band)
            lost = cv2.pyrUp(lost, dstsize=band.shape[::-1]) + more * band
        return lost

    def _faded(self, cover: np.ndarray | None) -> np.ndarray:
        """Falls towards the photo's edge, which would otherwise show as a line in the mean."""
        if cover is None:
            return np.ones_like(self._weight)
        width = 1 + 2 * round(_FADE * self._unit)
        return np.maximum(2 * cv2.blur(cover, (width, width)) - 1, 0.01) * cover + np.float32(_OUTSIDE)


def average(
    faces: Iterable[Portrait],
    weights: Iterable[float],
    shape: np.ndarray,
    scheme: Scheme,
    size: tuple[int, int],
    texture: bool = True,
) -> Portrait:
    """The faces' weighted mean at a shape. Only one face is held at a time."""
    blend = Blend(shape, scheme, size, texture)
    for face, weight in zip(faces, weights, strict=True):
        blend.add(face.warped(shape, size), weight)
    return blend.mean()


def _bands(pixels: np.ndarray, levels: int) -> list[np.ndarray]:
    """The finest levels of the Laplacian pyramid of the greys."""
    if not levels:
        return []
    grey, bands = cv2.cvtColor(pixels.astype(np.float32, copy=False), cv2.COLOR_RGB2GRAY), []
    for _ in range(levels):
        smaller = cv2.pyrDown(grey)
        bands.append(grey - cv2.pyrUp(smaller, dstsize=grey.shape[::-1]))
        grey = smaller
    return bands


def _amplitude(band: np.ndarray) -> np.ndarray:
    """Its local root mean square, at an eighth of its size."""
    return np.sqrt(cv2.pyrDown(cv2.pyrDown(cv2.pyrDown(band * band))))


def _resized(image: np.ndarray, like: np.ndarray) -> np.ndarray:
    return cv2.resize(image, like.shape[1::-1])
