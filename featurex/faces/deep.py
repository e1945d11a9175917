"""Deep features: DINOv2's description of the whole head, or of the face alone."""

from collections.abc import Iterable

import cv2
import numpy as np

from featurex.descriptors.dinov2 import MODEL, Network
from featurex.faces.alignment import AlignedFace
from featurex.faces.masks import face_outline, polygon_mask

# The name of each deep feature, and what it describes.
DEEP_FEATURES = {
    "deep": f"the last layer of {MODEL} for the whole head, with its hair, clothes and backdrop",
    "deep_face": f"the last layer of {MODEL} for the face alone, with everything around the face masked",
}
# The network sees 12 rows of 9 patches. Their tokens are averaged in 4 rows of 3 regions.
_ROWS, _COLUMNS, _REGION, _PATCH = 4, 3, 3, 14
DEEP_WIDTH = (1 + _ROWS * _COLUMNS) * 384
# The upper left and lower right corners of the view of the face alone, in pupil distances.
_FACE_WINDOW = np.array([[-1.275, -1.1], [1.275, 2.3]])
_GREY = 128


def deep_features(face: AlignedFace, network: Network, names: Iterable[str]) -> dict[str, np.ndarray]:
    """Return each named vector: the class token, and then the mean token of each region, row by row."""
    vectors = {}
    for name in names:
        tokens = network.tokens(deep_view(face, name))
        regions = tokens[1:].reshape(_ROWS, _REGION, _COLUMNS, _REGION, -1).mean(axis=(1, 3))
        vectors[name] = np.concatenate([tokens[0], regions.ravel()])
    return vectors


def deep_view(face: AlignedFace, name: str) -> np.ndarray:
    """Return the RGB picture that the network sees."""
    pixels = face.pixels
    if name == "deep_face":
        inside = polygon_mask(face_outline(face), (pixels.shape[1], len(pixels)))[..., None]
        pixels = np.rint(pixels * inside + _GREY * (1 - inside)).astype(np.uint8)[face.window(_FACE_WINDOW)]
    size = _COLUMNS * _REGION * _PATCH, _ROWS * _REGION * _PATCH
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
