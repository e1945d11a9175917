"""The colour cast of a photo's light, relative to the other photos of a study.

A person may have unusually red skin, or unusually yellow eyes. A cast moves the skin and the whites of the eyes
the same way, so only the change that both share is counted.
"""

import cv2
import numpy as np

from featurex.colour.skin import linear_light, skin_patches
from featurex.faces.alignment import AlignedFace

# Darker skin is warmer in any light. This is its rise in warmth as the logarithm of its light falls by one.
_WARMTH_OF_DARKER_SKIN = 0.35
# Skin tones spread about twice as far in warmth as in tint.
_WEIGHTS = np.array([1.0, 2.0])
_WHITE_SHARE = 0.25  # of an open eye


def light_colours(face: AlignedFace) -> list[list[float]]:
    """Measure the warmth and the tint of the cheeks and of the whites of the eyes.

    Warmth is the log ratio of red to blue light, and tint is that of green to both.
    """
    patches = skin_patches(face.landmarks, face.scheme)
    cheeks = _light_under(face, [patches["right_cheek"], patches["left_cheek"]], 1)
    whites = _light_under(face, [face.outline("right_eye"), face.outline("left_eye")], _WHITE_SHARE)
    red, green, blue = np.log(np.transpose([cheeks, whites]) + 1e-4)
    warmth = red - blue + [_WARMTH_OF_DARKER_SKIN * green[0], 0]
    return np.column_stack([warmth, green - (red + blue) / 2]).tolist()


def casts(colours: np.ndarray) -> np.ndarray:
    """Return the size of each photo's cast against the typical photo, from their (photos, 2, 2) `light_colours`."""
    skin, whites = np.moveaxis(colours - np.median(colours, axis=0), 1, 0)
    shared = np.minimum(abs(skin), abs(whites)) * (skin * whites > 0)
    return np.linalg.norm(shared * _WEIGHTS, axis=1)


def _light_under(face: AlignedFace, polygons: list[np.ndarray], share: float) -> np.ndarray:
    """Average the linear light of the brightest share of the pixels in some polygons."""
    mask = np.zeros(face.pixels.shape[:2], np.uint8)
    cv2.fillPoly(mask, [np.rint(polygon).astype(np.int32) for polygon in polygons], (1,))
    light = linear_light(face.pixels.reshape(-1, 3)[np.flatnonzero(mask.view(bool))])
    brightest = light.sum(axis=1).argsort()[int((1 - share) * len(light)) :]
    return light[brightest].sum(axis=0) / max(len(brightest), 1)
