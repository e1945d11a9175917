"""Matching the greys of faces. Grey is the luma of Rec. 601, on sRGB values from 0 to 255."""

import cv2
import numpy as np

_RANKS = (np.arange(2048) + 0.5) / 2048
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
# What clips at black or white spoils a match, so the rest is matched again.
_MOST_ROUNDS, _CLOSE = 30, 0.02
_DARK = 30  # a grey below which colour is mostly noise


def greyed(pixels: np.ndarray) -> np.ndarray:
    """Still with three channels."""
    return cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def tones(pixels: np.ndarray, region: np.ndarray) -> np.ndarray:
    """Evenly spaced quantiles of the greys in a boolean region. Those of a set are the mean of its faces'."""
    return _quantiles(pixels[region].clip(0, 255) @ _LUMA)


def match_luminance(pixels: np.ndarray, region: np.ndarray, mean: float, sd: float) -> np.ndarray:
    """The picture under the one gain and offset that give the region's greys this mean and SD."""
    inside, gain, offset = pixels[region].astype(np.float32), 1.0, 0.0
    for _ in range(_MOST_ROUNDS):
        greys = (inside * gain + offset).clip(0, 255) @ _LUMA
        now, spread = float(greys.mean()), float(greys.std())
        if max(abs(now - mean), abs(spread - sd)) < _CLOSE:
            break
        more = sd / max(spread, 1)
        gain, offset = gain * more, (offset - now) * more + mean
    # Under a gain near 1, whole greys would all round one way. Noise of under half a level evens that out.
    dither = np.random.default_rng(0).random((*pixels.shape[:2], 1), np.float32) - 0.5
    return pixels.astype(np.float32) * gain + (offset + 0.99 * dither)


def match_histogram(pixels: np.ndarray, region: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The picture under the rising curve of greys that gives the region the `wanted` tones."""
    result = pixels.astype(np.float32).clip(0, 255)
    for _ in range(3):
        greys = result @ _LUMA
        # Pixels of one grey stay one grey: the mean of those that their ranks ask for.
        levels, ranks = np.unique(_quantiles(greys[region]), return_inverse=True)
        curve = np.bincount(ranks, wanted) / np.bincount(ranks)
        matched = np.interp(greys, [-1e-3, *levels, 255.001], [0, *curve, 255]).astype(np.float32)
        # Colour is scaled with the grey, as by a change of light, or brightened skin would turn ashen.
        gain = (matched + _DARK) / (greys + _DARK)
        result = (matched[..., None] + (result - greys[..., None]) * gain[..., None]).clip(0, 255)
    return result


def _quantiles(values: np.ndarray) -> np.ndarray:
    return np.sort(values)[(_RANKS * len(values)).astype(int)].astype(np.float64)
