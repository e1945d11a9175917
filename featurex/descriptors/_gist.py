"""Oliva and Torralba's Gist."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np

from featurex.descriptors.intensity import unit_range
from featurex.errors import InputError

_ORIENTATIONS, _BLOCKS, _PREFILTER_PAD, _PAD = 8, 4, 5, 32
# For each scale: its centre frequency in cycles per pixel, and the pixels between samples of its response.
_SCALES = ((0.3, 2.3), (0.3 / 1.85, 3.2), (0.3 / 1.85**2, 4), (0.3 / 1.85**3, 5.4))
# Width of the window of the spectrum that holds a filter, in units of its centre frequency.
_WINDOW = 1.75


def gist(image: np.ndarray) -> np.ndarray:
    """Compute the Gist of a square image: its energy by scale, orientation and block.

    Parameters
    ----------
    image : ndarray of shape (side, side)
        Grey levels: integers of 8, 12 or 16 bits, or floats from 0 to 1 or to 255.

    Returns
    -------
    ndarray of shape (4, 8, 4, 4)
        By scale, finest first, by orientation, and by the block's row and column.

    References
    ----------
    Oliva and Torralba (2001). Modeling the shape of the scene: a holistic representation of the spatial
    envelope. International Journal of Computer Vision 42, 145–175.

    Examples
    --------
    >>> image = np.random.default_rng(0).random((64, 64))
    >>> gist(image).shape
    (4, 8, 4, 4)
    """
    grey = unit_range(image)
    if grey.shape[0] != grey.shape[1]:
        raise InputError(f"Gist needs a square image, not one of shape {grey.shape}.")
    padded = _mirrored(_prefiltered(grey), _PAD)
    spectrum = cv2.dft(padded, flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64).ravel()
    scales = []
    for band in _bands(len(grey)):
        # Moving a window of the spectrum to the origin changes only the response's phase.
        filtered = spectrum.take(band.window)
        filtered *= band.gain
        response = (band.inverse @ filtered).reshape(-1, filtered.shape[2]) @ band.inverse.T
        samples = len(band.inverse) // _BLOCKS
        blocks = np.abs(response).reshape(_ORIENTATIONS, _BLOCKS, samples, _BLOCKS, samples)
        scales.append(blocks.sum(axis=2).sum(axis=3) / samples**2)
    return np.stack(scales)


def _mirrored(image: np.ndarray, pad: int) -> np.ndarray:
    return cv2.copyMakeBorder(image, pad, pad, pad, pad, cv2.BORDER_REFLECT)


def _prefiltered(grey: np.ndarray) -> np.ndarray:
    """Whiten an image, and even out its local contrast."""
    stretched = (grey - grey.min()) * (255 / max(float(np.ptp(grey)), 1e-12))
    logarithm = _mirrored(np.log(1 + stretched), _PREFILTER_PAD)
    blur = _low_pass(len(logarithm))
    residual = logarithm - blur @ logarithm @ blur
    even = residual / (0.2 + np.sqrt(np.abs(blur @ residual**2 @ blur)))
    return even[_PREFILTER_PAD:-_PREFILTER_PAD, _PREFILTER_PAD:-_PREFILTER_PAD]


@lru_cache(4)
def _low_pass(size: int) -> np.ndarray:
    """Return the symmetric matrix of a low-pass filter along one axis, with a gain of 0.5 at 4 cycles per image."""
    kernel = np.fft.ifft(np.exp(-np.log(2) * np.fft.fftfreq(size, 1 / size) ** 2 / 16)).real
    kernel[abs(kernel) < 1e-9] = 0
    return kernel[np.arange(size)[:, None] - np.arange(size)].astype(np.float32)


@dataclass(frozen=True)
class _Band:
    window: np.ndarray  # (orientations, width, width) indices into the flat spectrum
    gain: np.ndarray  # the filters at those indices
    inverse: np.ndarray  # (samples, width) inverse transform, evaluated only inside the image


@lru_cache(4)
def _bands(size: int) -> list[_Band]:
    padded = size + 2 * _PAD
    frequencies = np.fft.fftfreq(padded)
    edges = np.linspace(0, size, _BLOCKS + 1).astype(int) + _PAD - 0.5
    theta = (np.arange(_ORIENTATIONS) * np.pi / _ORIENTATIONS)[:, None, None]
    bands = []
    for centre, spacing in _SCALES:
        width = min(int(_WINDOW * centre * padded) + 6, padded)
        steps = np.arange(width) - width // 2
        rows = (np.rint(-np.sin(theta) * centre * padded).astype(int) + steps[:, None]) % padded
        columns = (np.rint(np.cos(theta) * centre * padded).astype(int) + steps) % padded
        point = frequencies[columns] + 1j * frequencies[rows]
        turn = np.angle(point * np.exp(1j * theta))
        gain = np.exp(-3.5 * (abs(point) / centre - 1) ** 2 - 2 * np.pi * turn**2)
        gain[gain < 1e-9] = 0  # Denormal numbers are slow.

        samples = max(round(size / _BLOCKS / spacing), 6)
        within = (np.arange(samples) + 0.5) / samples
        places = np.concatenate([low + within * (high - low) for low, high in pairwise(edges)])
        inverse = np.exp(2j * np.pi * np.outer(places, steps) / padded) / padded
        bands.append(_Band(rows * padded + columns, gain.astype(np.complex64), inverse.astype(np.complex64)))
    return bands
