"""Histograms of oriented gradients, in VLFeat's UoCTTI variant."""

import cv2
import numpy as np

from featurex.descriptors.cells import vote
from featurex.descriptors.intensity import unit_range

_DIRECTIONS = 18
_CLIP = np.float32(0.2)


def hog(image: np.ndarray, cell: int = 8) -> np.ndarray:
    """Compute histograms of oriented gradients, in the UoCTTI variant that VLFeat computes.

    Parameters
    ----------
    image : ndarray of shape (height, width)
        Grey levels: integers of 8, 12 or 16 bits, or floats from 0 to 1 or to 255.
    cell : int
        The side of a cell, in pixels.

    Returns
    -------
    ndarray of shape (rows, columns, 31)
        For each cell: 18 directed bins, 9 undirected bins and 4 texture energies.

    References
    ----------
    Felzenszwalb, Girshick, McAllester and Ramanan (2010). Object detection with discriminatively trained
    part-based models. IEEE TPAMI 32, 1627–1645.

    Examples
    --------
    >>> image = np.random.default_rng(0).random((64, 64))
    >>> hog(image).shape
    (8, 8, 31)
    """
    grey = unit_range(image)
    across, down = grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]
    magnitude, degrees = cv2.cartToPolar(across, down, angleInDegrees=True)
    # A vertical gradient lies on the edge of two bins, and VLFeat gives it to the lower one.
    direction = (degrees * np.float32(_DIRECTIONS / 360) + np.float32(0.4999)).astype(np.uint8)
    direction[direction == _DIRECTIONS] = 0
    rows, columns = ((size + cell // 2) // cell for size in grey.shape)
    directed = vote(direction, magnitude, _DIRECTIONS, cell, (rows, columns))
    # With the bins first, each step below runs along whole maps.
    directed = np.ascontiguousarray(directed.transpose(2, 0, 1))
    folded = directed[:9] + directed[9:]

    energy = cv2.copyMakeBorder((folded**2).sum(axis=0), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    factor = 1 / np.sqrt(energy[:-1, :-1] + energy[:-1, 1:] + energy[1:, :-1] + energy[1:, 1:] + 1e-4)
    factors = np.array([factor[:-1, :-1], factor[:-1, 1:], factor[1:, :-1], factor[1:, 1:]])
    clipped = (factors[:, None] * np.concatenate([directed, folded])).clip(0, _CLIP)
    texture = clipped[:, _DIRECTIONS:].sum(axis=1) / np.float32(np.sqrt(18))
    return np.ascontiguousarray(np.concatenate([clipped.sum(axis=0) / 2, texture]).transpose(1, 2, 0))
