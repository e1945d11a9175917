"""Descriptors: plain functions on arrays.

A grey image is a (height, width) array of integers of 8, 12 or 16 bits, or of floats from 0 to 1 or to 255.
"""

from collections.abc import Callable, Sequence
from types import ModuleType

import numpy as np

from featurex.descriptors._gabor import gabor
from featurex.descriptors._gist import gist
from featurex.descriptors._hog import hog
from featurex.descriptors._lbp import lbp
from featurex.descriptors._sift import sift, sift_at
from featurex.descriptors._structural import structural
from featurex.lazy import submodule

__all__ = ["TEXTURES", "describe", "gabor", "gist", "hog", "lbp", "sift", "sift_at", "structural"]

TEXTURES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "hog": hog,
    "lbp": lbp,
    "gabor": gabor,
    "gist": gist,
    "sift": sift,
}
_MULTI_SCALE = ("gist", "sift")


def describe(levels: Sequence[np.ndarray], name: str) -> np.ndarray:
    """Compute a texture descriptor of an image pyramid as one vector. Gist and SIFT use only the first level."""
    used = levels[:1] if name in _MULTI_SCALE else levels
    return np.concatenate([TEXTURES[name](level).ravel() for level in used])


def __getattr__(name: str) -> ModuleType:
    return submodule(__name__, name)
