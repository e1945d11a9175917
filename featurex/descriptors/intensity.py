"""The conversion of pixels of any type to a known range of intensity."""

import numpy as np

from featurex.errors import InputError

_BIT_DEPTHS = (8, 12, 16)
# Resizing or sharpening takes floats past black and white, by up to this share of the range.
_OVERSHOOT = 0.25
# Floats whose maximum lies between 1 and this value are not an ordinary picture on either scale.
_DARKEST_WHITE = 16


def white_level(pixels: np.ndarray) -> int:
    """Return the value that stands for white in an image.

    It is 1 for booleans and floats in [0, 1], 255 for floats in [0, 255], and the largest value of 8, 12 or 16 bits
    for integers. The values decide and not the type, since `astype` changes the type but not the values.
    """
    if pixels.dtype.kind not in "buif":
        raise InputError(f"An image cannot be of type {pixels.dtype}. Give integers or floats.")
    if pixels.dtype == np.uint8:
        return 255
    low, high = float(pixels.min()), float(pixels.max())
    if pixels.dtype.kind in "ui":
        for bits in _BIT_DEPTHS:
            if low >= 0 and high < 2**bits:
                return 2**bits - 1
    elif low >= -_OVERSHOOT and high <= 1 + _OVERSHOOT:
        return 1
    elif low >= -_OVERSHOOT * high and _DARKEST_WHITE <= high <= 255 * (1 + _OVERSHOOT):
        return 255
    raise InputError(
        f"The image's values run from {low:g} to {high:g}. Give floats from 0 to 1 or from 0 to 255, or "
        "integers from 0 to 65,535."
    )


def unit_range(image: np.ndarray) -> np.ndarray:
    """Convert a grey image to float32, with black at 0 and white at 1."""
    if not isinstance(image, np.ndarray) or image.ndim != 2 or min(image.shape) < 3:
        found = f"one of shape {image.shape}" if isinstance(image, np.ndarray) else type(image).__name__
        raise InputError(f"Give a grey image, as a (height, width) array of at least 3 × 3, not {found}.")
    return np.divide(image, white_level(image), dtype=np.float32, order="C")


def as_bytes(pixels: np.ndarray) -> np.ndarray:
    """Convert grey or colour pixels to uint8."""
    if pixels.dtype == np.uint8:
        return pixels
    scale = np.float32(255 / white_level(pixels))
    return np.rint(pixels.astype(np.float32) * scale).clip(0, 255).astype(np.uint8)
