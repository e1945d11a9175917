"""Telling a person from the backdrop, with MediaPipe's selfie segmentation."""

from dataclasses import replace

import cv2
import numpy as np

from featurex.landmarks.networks import network
from featurex.pictures.matting import matted
from featurex.pictures.portrait import Portrait
from featurex.schemes import PUPILS

_VIEW = 6.5  # the side of the square around the head that the network sees, in pupil distances
_COARSE = 64  # pixels to a pupil distance, in the copy on which the edge is first looked for


def cut_out(face: Portrait) -> Portrait:
    """Give a portrait whose `cover` is the person's share of each pixel, and whose edge has no backdrop in it."""
    scale = min(1.0, _COARSE / face.pupil_distance)
    size = max(1, round(scale * face.size[0])), max(1, round(scale * face.size[1]))
    pixels, unit = cv2.resize(face.pixels, size, interpolation=cv2.INTER_AREA), scale * face.pupil_distance
    centre = face.scheme.points(face.points, PUPILS).mean(axis=0) * scale
    probability = _probability(pixels)
    if (sides := np.minimum(_VIEW * unit, size)).max() < max(size):
        # The head is small in its photo, so the network looks again from nearer.
        left, top = np.clip(centre - sides / 2, 0, size - sides).astype(int)
        near = np.s_[top : top + int(sides[1]), left : left + int(sides[0])]
        probability[near] = _probability(pixels[near])
    person = matted(face, probability)
    return person if face.cover is None else replace(person, cover=person.cover * face.cover)


def _probability(pixels: np.ndarray) -> np.ndarray:
    """Give each pixel's probability of being a person's, as the mean for the picture and its mirror image."""
    model = network("pictures/selfie_segmentation")
    view = cv2.resize(pixels, (model.side,) * 2, interpolation=cv2.INTER_AREA)
    both = model(view)[0][..., 0] + model(view[:, ::-1])[0][:, ::-1, 0]
    return cv2.resize(both / 2, pixels.shape[1::-1])
