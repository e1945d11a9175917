"""Matching the greys of faces. Grey is the luma of Rec. 601, on sRGB values from 0 to 255.

In a colour picture only CIELab's L* is changed, so skin keeps its a* and b*.

References
----------
Willenbockel, V., Sadr, J., Fiset, D., Horne, G. O., Gosselin, F., & Tanaka, J. W. (2010). Controlling low-level
image properties: The SHINE toolbox. Behavior Research Methods, 42(3), 671-684.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import fft

from featurex.colour.skin import lab
from featurex.pictures.portrait import as_bytes

_RANKS = (np.arange(2048) + 0.5) / 2048
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
# What clips at black or white spoils a match, so the rest is matched again.
_MOST_ROUNDS, _CLOSE, _HISTOGRAM_ROUNDS, _SPECTRUM_ROUNDS = 30, 0.03, 4, 6
_LEVELS_IN_L = np.float32(2.55)


@dataclass(frozen=True)
class _Colours:
    """Pixels as a `lightness` from 0 to 255, and their a* and b*. Grey pixels have no `chroma`."""

    lightness: np.ndarray
    chroma: np.ndarray | None

    @classmethod
    def of(cls, pixels: np.ndarray) -> "_Colours":
        if all(np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in (1, 2)):
            return cls(pixels[..., 0].astype(np.float32), None)
        colours = lab(as_bytes(pixels)).astype(np.float32, copy=False)
        return cls(colours[..., 0] * _LEVELS_IN_L, colours[..., 1:])

    def within(self, region: np.ndarray) -> "_Colours":
        """Give the pixels of a boolean region as a picture of one row."""
        return _Colours(
            self.lightness[region][None], None if self.chroma is None else self.chroma[region][None]
        )

    def pixels(self, lightness: np.ndarray) -> np.ndarray:
        """Give the RGB pixels that have this lightness and their own chroma, as far as sRGB holds them."""
        lightness = lightness.astype(np.float32).clip(0, 255)
        if self.chroma is None:
            return cv2.merge([lightness] * 3)
        return 255 * cv2.cvtColor(np.dstack([lightness / _LEVELS_IN_L, self.chroma]), cv2.COLOR_Lab2RGB)

    def greys(self, lightness: np.ndarray) -> np.ndarray:
        return cv2.cvtColor(self.pixels(lightness), cv2.COLOR_RGB2GRAY)


def greyed(pixels: np.ndarray) -> np.ndarray:
    """Convert RGB pixels to grey ones that still have three channels."""
    return cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def tones(pixels: np.ndarray, region: np.ndarray) -> np.ndarray:
    """Give evenly spaced quantiles of the greys in a boolean region. Those of a set are the mean of its faces'."""
    return _quantiles(pixels[region].clip(0, 255) @ LUMA)


def match_luminance(pixels: np.ndarray, region: np.ndarray, mean: float, sd: float) -> np.ndarray:
    """Apply the one gain and offset of lightness that give the region's greys this mean and SD."""
    colours, gain, offset = _Colours.of(pixels), 1.0, 0.0
    inside = colours.within(region)
    for _ in range(_MOST_ROUNDS):
        greys = inside.greys(inside.lightness * gain + offset)
        now, spread = float(greys.mean()), float(greys.std())
        if max(abs(now - mean), abs(spread - sd)) < _CLOSE:
            break
        more = sd / max(spread, 1)
        gain, offset = gain * more, (offset - now) * more + mean
    # Under a gain near 1, whole greys would all round one way. Noise of under half a level evens that out.
    dither = np.random.default_rng(0).random((*pixels.shape[:2], 1), np.float32) - 0.5
    return colours.pixels(colours.lightness * gain + offset) + 0.99 * dither


def match_histogram(pixels: np.ndarray, region: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Apply the rising curve of lightness that gives the region the `wanted` tones."""
    colours = _Colours.of(pixels)
    inside = colours.within(region)
    # Pixels of one lightness keep one lightness: the mean of those that their ranks ask for.
    levels, ranks = np.unique(_quantiles(inside.lightness[0]), return_inverse=True)
    curve = levels

    def curved(lightness: np.ndarray) -> np.ndarray:
        return np.interp(lightness, [-1e-3, *levels, 255.01], [0, *curve, 255])

    for _ in range(1 if colours.chroma is None else _HISTOGRAM_ROUNDS):
        missed = wanted - _quantiles(inside.greys(curved(inside.lightness))[0])
        curve = np.sort(curve + np.bincount(ranks, missed) / np.bincount(ranks))
    return colours.pixels(curved(colours.lightness))


def spectrum(pixels: np.ndarray, shown: np.ndarray | None, background: float) -> np.ndarray:
    """Give the Fourier amplitudes of a picture's greys, where all but the share `shown` is a `background` grey."""
    greys = cv2.cvtColor(pixels.astype(np.float32).clip(0, 255), cv2.COLOR_RGB2GRAY)
    return abs(fft.rfft2(_over(background, greys, shown)))


def match_spectrum(
    pixels: np.ndarray,
    shown: np.ndarray | None,
    background: float,
    wanted: np.ndarray,
    by_rings: bool = False,
) -> np.ndarray:
    """Give a picture the `wanted` amplitudes of `spectrum`, and keep its phases, as SHINE's specMatch does.

    With `by_rings`, only the mean over all orientations is matched at each frequency, as sfMatch does.
    The background stays plain and greys stay within black and white, so the match is repeated to come near.
    """
    colours = _Colours.of(pixels)
    lightness = colours.lightness
    rings = _rings(lightness.shape) if by_rings else None
    for _ in range(_SPECTRUM_ROUNDS):
        greys = _over(background, colours.greys(lightness), shown)
        waves = fft.rfft2(greys)
        own = np.maximum(abs(waves), 1e-6)
        if rings is None:
            gains = wanted / own
        else:
            sums = [np.bincount(rings.ravel(), each.ravel()) for each in (wanted, own)]
            gains = (sums[0] / np.maximum(sums[1], 1e-6)).astype(np.float32)[rings]
        matched = fft.irfft2(waves * gains, greys.shape)
        lightness = (lightness + matched - greys).clip(0, 255)
    return colours.pixels(lightness)


def _rings(shape: tuple[int, ...]) -> np.ndarray:
    """Give each wave of a `spectrum` its frequency, in whole cycles across the picture's longer side."""
    down, across = fft.fftfreq(shape[0])[:, None], fft.rfftfreq(shape[1])
    return np.rint(np.hypot(down, across) * max(shape)).astype(int)


def _over(background: float, greys: np.ndarray, shown: np.ndarray | None) -> np.ndarray:
    return greys if shown is None else np.float32(background) + shown * (greys - np.float32(background))


def _quantiles(values: np.ndarray) -> np.ndarray:
    return np.sort(values)[(_RANKS * len(values)).astype(int)].astype(np.float64)
