"""Gabor magnitudes, with the filter bank of Haghighat's `gaborFeatures`."""

from functools import lru_cache

import cv2
import numpy as np

from featurex.descriptors.intensity import unit_range

_SCALES, _ORIENTATIONS, _RADIUS = 5, 8, 19
# Orientations θ and π − θ have one sine, so they share their pass along the rows.
_SINES = _ORIENTATIONS // 2 + 1


def gabor(image: np.ndarray, step: int = 8) -> np.ndarray:
    """Compute the magnitudes of the responses to 40 Gabor filters of 39 × 39 pixels.

    Parameters
    ----------
    image : ndarray of shape (height, width)
        Grey levels: integers of 8, 12 or 16 bits, or floats from 0 to 1 or to 255.
    step : int
        The pixels from one sample of a response to the next.

    Returns
    -------
    ndarray of shape (5, 8, rows, columns)
        By scale, finest first, and by orientation. Each map is z-scored.

    References
    ----------
    Haghighat, Zonouz and Abdel-Mottaleb (2015). CloudID: trustworthy cloud-based and cross-enterprise
    biometric identification. Expert Systems with Applications 42, 7905–7916.

    Examples
    --------
    >>> image = np.random.default_rng(0).random((64, 64))
    >>> gabor(image).shape
    (5, 8, 8, 8)
    """
    grey = unit_range(image)
    along_rows, down_columns = _filters(len(grey), step)
    # The kernel is separable, so the kept samples are two matrix products and no others are computed.
    padded = cv2.copyMakeBorder(cv2.transpose(grey), _RADIUS, _RADIUS, 0, 0, cv2.BORDER_CONSTANT)
    windows = padded[np.arange(2 * _RADIUS + 1)[:, None] + np.arange(0, grey.shape[1], step)]
    columns = windows.shape[1]
    passed = (along_rows @ windows.reshape(len(windows), -1)).reshape(_SCALES, _SINES, -1, len(grey))
    products = (passed @ down_columns).view(np.complex64)
    # The real and imaginary parts of the first pass. For π − θ the second pass is the conjugate.
    real, imaginary = products[:, :, :columns], 1j * products[:, :, columns:]
    maps = np.abs(np.concatenate([real + imaginary, (real - imaginary)[:, -2:0:-1]], axis=1))
    maps = maps.mT.reshape(_SCALES, _ORIENTATIONS, -1)
    maps -= maps.mean(axis=2, keepdims=True)
    spread = np.sqrt(np.vecdot(maps, maps)[..., None] / maps.shape[2])
    return (maps / np.maximum(spread, np.finfo(np.float32).tiny)).reshape(_SCALES, _ORIENTATIONS, -1, columns)


@lru_cache(16)
def _filters(height: int, step: int) -> tuple[np.ndarray, np.ndarray]:
    """Return, as real numbers, the kernels' taps along a row and their weights down the image for each sampled row."""
    frequency = (0.25 / np.sqrt(2) ** np.arange(_SCALES))[:, None, None, None]
    theta = (np.arange(_SINES) * np.pi / _ORIENTATIONS)[:, None, None]

    def factor(offset: np.ndarray, direction: np.ndarray) -> np.ndarray:
        wave = np.exp(-((frequency * offset) ** 2) / 2 + 2j * np.pi * frequency * offset * direction)
        return (wave * (abs(offset) <= _RADIUS)).astype(np.complex64)

    taps = factor(np.arange(-_RADIUS, _RADIUS + 1), np.sin(theta))
    weights = factor(np.arange(height)[:, None] - np.arange(0, height, step), np.cos(theta))
    return np.concatenate([taps.real, taps.imag], axis=2).reshape(-1, taps.shape[3]), weights.view(np.float32)
