"""The descriptors that a study stores of each face."""

from collections.abc import Iterable

import numpy as np

from featurex.descriptors import TEXTURES, describe, structural
from featurex.faces.alignment import levelled
from featurex.faces.crops import pyramid
from featurex.schemes import SALIENT, Scheme

FEATURES = ("structural", *TEXTURES)


def face_features(
    landmarks: np.ndarray,
    scheme: Scheme,
    segmented: np.ndarray,
    mean: np.ndarray,
    levels: int,
    names: Iterable[str] = FEATURES,
) -> dict[str, np.ndarray]:
    """Compute the named descriptors from a photo's landmarks and its `segmented` crop, which was warped to `mean`."""
    images, salient = pyramid(segmented, levels), scheme.points(levelled(landmarks, scheme), SALIENT)
    return {
        name: structural(salient, mean) if name == "structural" else describe(images, name) for name in names
    }


def feature_columns(name: str, width: int) -> list[str]:
    """Return a descriptor's column names: `hog_0`, `hog_1` and so on."""
    return [f"{name}_{index}" for index in range(width)]
