"""The last steps of a stimulus: grey, a mask and a background."""

from dataclasses import dataclass

import cv2
import numpy as np

from featurex.pictures.framing import backdrop
from featurex.pictures.masks import faded_mask, oval, whole_face
from featurex.pictures.portrait import Portrait, as_bytes
from featurex.pictures.tones import greyed

_FADE = 0.1  # of a soft edge, in pupil distances
_WHITE = (255, 255, 255, 255)


@dataclass(frozen=True)
class Finish:
    """`mask` is "oval", "face" or None. An oval fits the points `around`, or else each face's own.

    `background` is RGBA. By default it is white behind a mask, and else the colour of the photo's backdrop.
    """

    mask: str | None = None
    soft: bool = True
    background: tuple[int, ...] | None = None
    grey: bool = False
    around: np.ndarray | None = None

    def region(self, face: Portrait) -> np.ndarray:
        """The pixels of the face that are shown in full."""
        mask = self._mask(face) if self.mask else faded_mask(whole_face(face.points, face.scheme), face.size)
        return (mask if face.cover is None else mask * face.cover) > 0.998

    def pixels(self, face: Portrait) -> np.ndarray:
        """8-bit RGB, or RGBA on a transparent background."""
        pixels, shown = as_bytes(greyed(face.pixels) if self.grey else face.pixels), face.cover
        if self.mask:
            shown = self._mask(face) if shown is None else self._mask(face) * shown
        *colour, opacity = self.background or (_WHITE if self.mask else (*backdrop(pixels), 255))
        if not opacity:
            alpha = np.full(pixels.shape[:2], 255, np.uint8) if shown is None else as_bytes(255 * shown)
            # What a mask hides must not stay in the file.
            return cv2.merge([cv2.bitwise_and(pixels, pixels, mask=alpha), alpha])
        if shown is None:
            return pixels
        return cv2.blendLinear(pixels, np.full_like(pixels, colour), shown, 1 - shown)

    def _mask(self, face: Portrait) -> np.ndarray:
        points = face.points if self.around is None or self.mask == "face" else self.around
        outline = (oval if self.mask == "oval" else whole_face)(points, face.scheme)
        return faded_mask(outline, face.size, _FADE * face.pupil_distance * self.soft)
