"""Uniform local binary patterns, as in VLFeat."""

import numpy as np

from featurex.descriptors.cells import vote
from featurex.descriptors.intensity import unit_range

# Bits 0 to 7, as (down, right): east, then clockwise.
_NEIGHBOURS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))
_BITS = 2 ** np.arange(8, dtype=np.uint8)[:, None]


def _uniform_bins() -> np.ndarray:
    bins = np.full(256, 57, np.uint8)
    bins[[0, 255]] = 56
    for start in range(8):
        for length in range(1, 8):
            run = (2**length - 1) << start
            bins[(run | run >> 8) & 255] = 7 * start + length - 1
    return bins


_BINS = _uniform_bins()


def lbp(image: np.ndarray, cell: int = 16) -> np.ndarray:
    """Compute histograms of uniform local binary patterns of 3 × 3 pixels, as VLFeat does.

    Parameters
    ----------
    image : ndarray of shape (height, width)
        Grey levels: integers of 8, 12 or 16 bits, or floats from 0 to 1 or to 255.
    cell : int
        The side of a cell, in pixels.

    Returns
    -------
    ndarray of shape (height // cell, width // cell, 58)
        The square root of each pattern's share of its cell.

    References
    ----------
    Ojala, Pietikäinen and Mäenpää (2002). Multiresolution gray-scale and rotation invariant texture
    classification with local binary patterns. IEEE TPAMI 24, 971–987.

    Examples
    --------
    >>> image = np.random.default_rng(0).random((64, 64))
    >>> lbp(image).shape
    (4, 4, 58)
    """
    grey = unit_range(image)
    height, width = grey.shape
    # In a flattened image the shifted copies are contiguous, so NumPy compares them several times as fast.
    pixels, first, last = grey.ravel(), width + 1, grey.size - width - 1
    brighter = np.zeros((len(_NEIGHBOURS), (height - 2) * width), bool)
    for row, (down, right) in zip(brighter, _NEIGHBOURS, strict=True):
        shift = down * width + right
        np.greater(pixels[first + shift : last + shift], pixels[first:last], out=row[:-2])
    patterns = (brighter.view(np.uint8) * _BITS).sum(axis=0, dtype=np.uint8).reshape(-1, width)[:, :-2]
    counts = vote(_BINS.take(patterns), None, 58, cell, (height // cell, width // cell))
    return np.sqrt(counts / counts.sum(axis=2, keepdims=True))
