"""A picture of a face with its points, and the one resampling that turns, scales and warps it."""

from dataclasses import dataclass
from functools import partial
from itertools import product

import cv2
import numpy as np

from featurex.faces.transforms import invert, similarity, transform
from featurex.pictures.edges import Edges
from featurex.pictures.flow import flow
from featurex.schemes import Scheme

# The sigma of the blur that keeps a reduced picture from aliasing, in pixels of the result.
_ANTIALIAS = 0.4
_UNMOVED = 1e-6  # pixels
_RIM = np.array([place for place in product(range(9), repeat=2) if {0, 8} & set(place)]) / 8


@dataclass(frozen=True)
class Portrait:
    """(height, width, 3) RGB pixels from 0 to 255, as uint8 or float32, and the (k, 2) points of a scheme.

    `cover` is each pixel's share that comes from inside a photo, or from the person where the backdrop was
    removed, as float32. It is None if all do. Pixels outside repeat the photo's edge, so that filters meet no step
    there, and must not be shown.
    """

    pixels: np.ndarray
    points: np.ndarray
    scheme: Scheme
    cover: np.ndarray | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def pupil_distance(self) -> float:
        return self.scheme.pupil_distance(self.points)

    def mirrored(self) -> "Portrait":
        points = mirrored_points(self.points, self.scheme, self.size[0])
        cover = None if self.cover is None else cv2.flip(self.cover, 1)
        return Portrait(cv2.flip(self.pixels, 1), points, self.scheme, cover)

    def placed(
        self,
        matrix: np.ndarray,
        size: tuple[int, int],
        target: np.ndarray | None = None,
        slack: float = 1,
        still: Edges | None = None,
    ) -> "Portrait":
        """Turn and scale the face by a (2, 3) similarity into a frame of `size` (width, height).

        It is warped to any `target` points there, and does not move at the edges `still`.
        """
        points = transform(matrix, self.points)
        target = points if target is None else target
        if np.nanmax(abs(target - points)) < _UNMOVED:
            rim = transform(invert(matrix), _RIM * np.subtract(size, 1))
            resampled = partial(_turned, matrix, size)
        else:
            # Pins hold the photo's edges where the face is far from them, and let a near face reach its target.
            pins = None if still else transform(matrix, _RIM * np.subtract(self.size, 1))
            places = flow(points, target, self.scheme, size, slack, pins, still).places(invert(matrix))
            rim = np.concatenate([places[0], places[-1], places[:, 0], places[:, -1]])
            resampled = partial(_remapped, places)
        cover = None
        if self.cover is not None or rim.min() < -1 or (rim > self.size).any():
            whole = np.ones(self.pixels.shape[:2], np.float32) if self.cover is None else self.cover
            cover = resampled(whole, cv2.INTER_LINEAR, cv2.BORDER_CONSTANT)
        pixels = _antialiased(self.pixels, float(np.hypot(*matrix[0, :2])))
        return Portrait(resampled(pixels, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE), target, self.scheme, cover)

    def warped(self, target: np.ndarray, size: tuple[int, int] | None = None) -> "Portrait":
        """Warp the face to the `target` points. It is first turned and scaled to fit, so that the warp is small."""
        face = self.scheme.on_face
        return self.placed(similarity(self.points[face], target[face]), size or self.size, target)


def mirrored_points(points: np.ndarray, scheme: Scheme, width: int) -> np.ndarray:
    """Mirror points. Paired points swap their places, so that the left eye stays on the picture's right."""
    flipped = points * [-1, 1] + [width - 1, 0]
    return flipped[scheme.mirror] if scheme.pairs else flipped


def _turned(
    matrix: np.ndarray, size: tuple[int, int], image: np.ndarray, method: int, border: int
) -> np.ndarray:
    return cv2.warpAffine(image, matrix, size, flags=method, borderMode=border)


def _remapped(places: np.ndarray, image: np.ndarray, method: int, border: int) -> np.ndarray:
    return cv2.remap(image, places, None, method, borderMode=border)


def _antialiased(pixels: np.ndarray, scale: float) -> np.ndarray:
    if scale > 0.8:
        return pixels
    return cv2.GaussianBlur(pixels, (0, 0), _ANTIALIAS * np.sqrt(1 / scale**2 - 1))


def as_bytes(pixels: np.ndarray) -> np.ndarray:
    """Round levels to 8 bits, and clip them at black and white."""
    if pixels.dtype == np.uint8 or not pixels.size:
        return pixels.astype(np.uint8, copy=False)
    # OpenCV does this in one pass, where NumPy takes three.
    rows = pixels.reshape(len(pixels), -1)
    return cv2.addWeighted(rows, 1, rows, 0, 0, dtype=cv2.CV_8U).reshape(pixels.shape)
