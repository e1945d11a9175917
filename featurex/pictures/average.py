"""Averages of faces, which keep the texture of skin.

References
----------
Tiddeman, B., Burt, M., & Perrett, D. (2001). Prototyping and transforming facial textures for perception
research. IEEE Computer Graphics and Applications, 21(5), 42-50.
"""

from collections.abc import Iterable

import cv2
import numpy as np

from featurex.faces.transforms import invert, transform
from featurex.pictures.framing import levelling
from featurex.pictures.masks import faded_mask, whole_face
from featurex.pictures.openings import gap, outline_patch
from featurex.pictures.portrait import Portrait
from featurex.schemes import Scheme

# In pupil distances: the coarsest detail that is restored, and the width over which a photo's edge fades out.
_COARSEST, _FADE = 0.03, 0.3
# The weight of pixels outside a photo. It only keeps the mean defined where no photo reaches.
_OUTSIDE = 1e-6
_SHOWN = (0.3, 0.5)  # the shares of the photos that reach a pixel, between which the mean fades in
# A mouth counts by the ratio of its opening to the mean's. These are the least opening, and the least ratio.
_SHUT, _UNLIKE = 0.02, 0.2
# A mean pattern's amplitude, as a share of one member's, below which it holds nothing but rounding.
_QUIET = 0.005
# In pupil distances: the centres of the squares where detail is measured, their reach, and the blur that hides it.
_CHEEKS, _CHEEK_REACH, _FINE = np.array([[-0.55, 0.55], [0.55, 0.55]]), 0.15, 0.01
_SHADING = 1.5  # the sigma of the blur that keeps only what is too coarse for a band, in the band's pixels
_STRENGTHS = np.linspace(0.3, 3, 10)
_AROUND_TEETH = 0.025  # in pupil distances
_ROUNDING = 12**-0.5  # the SD that saving in whole levels adds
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
        self._unit = scheme.pupil_distance(shape)
        self._levels = max(1, round(np.log2(_COARSEST * self._unit))) if texture else 0
        self._colour = np.zeros((*size[::-1], 3), np.float32)
        # Each pixel's sum of weights, and the sum of the weights of the members whose photos do not reach it.
        self._weight, self._missing = np.zeros((2, *size[::-1]), np.float32)
        self._total, self._has_edges = 0.0, False
        self._cheeks = _cheeks(shape, scheme, size) if texture else []
        # The sums of the members' weights, and of the weighted detail of their cheeks.
        self._detail = np.zeros(2)
        lips = scheme.outline(shape, "inner_lips")
        self._near_mouth, self._mouth = outline_patch(lips, size, self._unit, _AROUND_TEETH)
        # For each band, the sums of the members' patterns, and of the roots of their amplitudes.
        self._patterns, self._amplitudes = (
            [
                np.zeros([-(-side // 2 ** (level + smaller)) for side in size[::-1]], np.float32)
                for level in range(self._levels)
            ]
            for smaller in (0, 3)
        )

    def add(self, face: Portrait, weight: float, own_points: np.ndarray) -> None:
        """Add a face that has been warped to the shape from its `own_points`. Its weight must be positive."""
        weights = self._faded(face.cover, float(weight))
        if face.cover is None:
            cv2.addWeighted(self._colour, 1, face.pixels, float(weight), 0, self._colour, cv2.CV_32F)
        else:
            cv2.accumulateProduct(face.pixels.astype(np.float32), cv2.merge([weights] * 3), self._colour)
            self._missing += np.float32(weight) * (1 - face.cover)
            self._has_edges = True
        # Closed lips would colour the teeth of an open mean, and a grin would put teeth between closed lips.
        less, more = sorted(gap(points, self._scheme) + _SHUT for points in (own_points, self._shape))
        withheld = weights[self._near_mouth] * self._mouth * np.float32(1 - max(less / more, _UNLIKE) ** 3)
        self._colour[self._near_mouth] -= withheld[..., None] * face.pixels[self._near_mouth]
        weights[self._near_mouth] -= withheld
        self._weight += weights
        self._total += weight
        bands = _bands(face.pixels, self._levels)
        for pattern, total, band in zip(self._patterns, self._amplitudes, bands, strict=True):
            # The few members who have spectacles or hair here must not draw them on the mean. So amplitudes are
            # averaged as roots, and every member's pattern is brought to one amplitude.
            amplitude, own = _amplitude(band), _resized(weights, total)
            total += np.sqrt(amplitude) * own
            cv2.accumulateProduct(band, _resized(own / (amplitude + _ROUNDING), band), pattern)
        if self._cheeks:
            detail = self._cheek_detail(_greys(face.pixels[cheek]) for cheek in self._cheeks)
            self._detail += weight * np.array([1, detail])

    def merge(self, other: "Blend") -> "Blend":
        self._colour += other._colour
        self._weight += other._weight
        self._missing += other._missing
        self._has_edges |= other._has_edges
        self._total += other._total
        self._detail += other._detail
        for total, more in zip(
            self._amplitudes + self._patterns, other._amplitudes + other._patterns, strict=True
        ):
            total += more
        return self

    def mean(self, dissolves: bool = False) -> Portrait:
        """Give the mean face. If it `dissolves`, as in a morph, each pixel is as opaque as its members' mean."""
        pixels = cv2.merge([self._weight] * 3)
        np.divide(self._colour, pixels, out=pixels)
        if self._levels:
            lost = self._lost_detail(pixels)
            lost *= self._strength(pixels, lost)
            for channel in range(3):
                pixels[..., channel] += lost
        if not self._has_edges:
            return Portrait(pixels, self._shape, self._scheme)
        # Where few photos reach, the mean would have the ragged colours of those few, so it fades out before.
        low, high = (0, 1) if dissolves else _SHOWN
        cover = (((1 - low) - self._missing / np.float32(self._total)) / (high - low)).clip(0, 1)
        return Portrait(pixels, self._shape, self._scheme, None if cover.min() > 0.999 else cover)

    def _lost_detail(self, pixels: np.ndarray) -> np.ndarray:
        """Give the detail that raises each band to the members' amplitude, since their pores and hairs cancel."""
        bands = _bands(pixels, self._levels)
        # Beyond the face the members' edges do not meet, and raising their bands would draw halos.
        flat = 1 / (1 + (cv2.GaussianBlur(bands[-1] ** 2, (0, 0), 2) / _EDGE**2) ** 2)
        scale = flat.shape[1] / self._size[0]
        outline = (whole_face(self._shape, self._scheme) + 0.5) * scale - 0.5
        share = np.maximum(_HAIR * flat, faded_mask(outline, flat.shape[::-1], 0.1 * self._unit * scale))
        lost = np.zeros_like(cv2.pyrDown(bands[-1]))
        for total, pattern, band in reversed(list(zip(self._amplitudes, self._patterns, bands, strict=True))):
            weight = _resized(self._weight, total)
            missing = np.maximum((total / weight) ** 2 - _amplitude(band), 0)
            # Shading leaks into every band and does not cancel, so in a large mean it would outweigh the pores.
            np.subtract(pattern, cv2.GaussianBlur(pattern, (0, 0), _SHADING), out=band)
            gain = missing / (_amplitude(band) + _QUIET * weight)
            band *= _resized(gain * _resized(share, gain), band)
            lost = cv2.pyrUp(lost, dstsize=band.shape[::-1])
            lost += band
        return lost

    def _strength(self, pixels: np.ndarray, lost: np.ndarray) -> np.float32:
        """Find the multiple of the lost detail that gives the cheeks as much detail as the members' have.

        The bands of a pyramid overlap, so raising each one gives too much or too little, depending on the camera.
        """
        if not self._cheeks:
            return np.float32(1)
        wanted = self._detail[1] / self._detail[0]
        cheeks = [(_greys(pixels[cheek]), lost[cheek]) for cheek in self._cheeks]
        details = [
            self._cheek_detail(grey + np.float32(each) * more for grey, more in cheeks) for each in _STRENGTHS
        ]
        return np.float32(np.interp(wanted, np.hypot(details, _ROUNDING), _STRENGTHS))

    def _cheek_detail(self, greys: Iterable[np.ndarray]) -> float:
        """Give the mean SD, on the cheeks, of the greys minus their blur."""
        fine = (grey - cv2.GaussianBlur(grey, (0, 0), _FINE * self._unit) for grey in greys)
        return float(np.mean([each.std() for each in fine]))

    def _faded(self, cover: np.ndarray | None, weight: float) -> np.ndarray:
        """Give each pixel a weight that falls towards the photo's edge, which would otherwise show as a line."""
        if cover is None:
            return np.full_like(self._weight, weight)
        # The fade is wide and smooth, so it is worked out on every fourth pixel.
        width = 1 + 2 * round(_FADE * self._unit / 4)
        fade = np.maximum(2 * cv2.blur(cover[::4, ::4], (width, width)) - 1, 0.01) * np.float32(weight)
        weights = _resized(fade, cover)
        weights *= cover
        weights += np.float32(_OUTSIDE * weight)
        return weights


def average(
    faces: Iterable[Portrait],
    weights: Iterable[float],
    shape: np.ndarray,
    scheme: Scheme,
    size: tuple[int, int],
    texture: bool = True,
    dissolves: bool = False,
) -> Portrait:
    """Compute the weighted mean of faces at a shape. Only one face is held in memory at a time."""
    blend = Blend(shape, scheme, size, texture)
    for face, weight in zip(faces, weights, strict=True):
        blend.add(face.warped(shape, size), weight, face.points)
    return blend.mean(dissolves)


def _cheeks(shape: np.ndarray, scheme: Scheme, size: tuple[int, int]) -> list[tuple[slice, slice]]:
    """Give the rows and columns of a square on each cheek that lies inside the frame."""
    half = 1 + round(_CHEEK_REACH * scheme.pupil_distance(shape))
    centres = np.rint(transform(invert(levelling(shape, scheme)), _CHEEKS)).astype(int)
    inside = centres[((centres >= half) & (centres + half <= size)).all(axis=1)]
    return [np.s_[y - half : y + half, x - half : x + half] for x, y in inside]


def _greys(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels.astype(np.float32), cv2.COLOR_RGB2GRAY)


def _bands(pixels: np.ndarray, levels: int) -> list[np.ndarray]:
    """Give the finest levels of the Laplacian pyramid of a picture's greys."""
    if not levels:
        return []
    grey: np.ndarray = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32, copy=False)
    bands = []
    for _ in range(levels):
        smaller = cv2.pyrDown(grey)
        grey -= cv2.pyrUp(smaller, dstsize=grey.shape[::-1])
        bands.append(grey)
        grey = smaller
    return bands


def _amplitude(band: np.ndarray) -> np.ndarray:
    """Give a band's local root mean square, at an eighth of the band's size."""
    return np.sqrt(cv2.pyrDown(cv2.pyrDown(cv2.pyrDown(band * band))))


def _resized(image: np.ndarray, like: np.ndarray) -> np.ndarray:
    return cv2.resize(image, like.shape[1::-1])
