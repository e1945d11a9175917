"""A photo that is decoded only as finely as its views need."""

import math
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from featurex.formats.photos import decode, photo_size

# The first decode keeps at least this many pixels on the short side, which serves a portrait.
_FIRST_SIDE = 600
# A view may enlarge decoded pixels this much before a finer decode is worth its time.
_ENLARGEMENT = 4 / 3
# Bounds a worker's memory.
_MOST_DECODED = 50_000_000


class Photo:
    """Pixels of an upright photo, addressed in full-size coordinates: x right, y down, centres whole."""

    def __init__(self, size: tuple[int, int], decoder: Callable[[int], np.ndarray]) -> None:
        self.size = size
        self._decoder = decoder
        self._finest = max(0, math.ceil(math.log(size[0] * size[1] / _MOST_DECODED, 4)))
        self._first = max(self._finest, int(math.log2(min(size) / _FIRST_SIDE)))
        self._levels: dict[int, np.ndarray] = {}
        self._level(self._first)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Photo":
        return cls(photo_size(data), partial(decode, data))

    @classmethod
    def from_array(cls, pixels: np.ndarray) -> "Photo":
        """From 8-bit pixels, (height, width, 3) in RGB order or (height, width)."""
        rgb = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels
        return cls((rgb.shape[1], rgb.shape[0]), partial(_shrunk, rgb))

    def view(
        self, matrix: np.ndarray, size: tuple[int, int], border: int = cv2.BORDER_REPLICATE
    ) -> np.ndarray:
        """RGB pixels of `size` (width, height) under a (2, 3) map from photo to view, without aliasing."""
        scale = math.sqrt(abs(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]))
        level = max(self._finest, math.floor(math.log2(_ENLARGEMENT / scale)))
        shrink = 2**level
        offset = (shrink - 1) / 2
        from_level = matrix @ np.array([[shrink, 0, offset], [0, shrink, offset], [0, 0, 1]])
        view = cv2.warpAffine(self._level(level), from_level, size, borderMode=border)
        return cv2.cvtColor(view, cv2.COLOR_RGBA2RGB)

    def _level(self, level: int) -> np.ndarray:
        """With a fourth channel, since OpenCV warps four over twice as fast as three."""
        if level not in self._levels:
            self._levels[level] = (
                cv2.cvtColor(self._decoder(2**level), cv2.COLOR_RGB2RGBA)
                if level <= self._first
                else _shrunk(self._level(level - 1), 2)
            )
        return self._levels[level]


def _shrunk(pixels: np.ndarray, shrink: int) -> np.ndarray:
    if shrink == 1:
        return pixels
    height, width = pixels.shape[:2]
    if height % shrink or width % shrink:
        pixels = cv2.copyMakeBorder(pixels, 0, -height % shrink, 0, -width % shrink, cv2.BORDER_REPLICATE)
    return cv2.resize(pixels, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
