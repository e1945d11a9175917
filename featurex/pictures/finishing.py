"""The last steps of a stimulus: grey, a mask and a background."""

from dataclasses import dataclass

import cv2
import numpy as np

from featurex.pictures.framing import backdrop
from featurex.pictures.masks import faded_mask, oval, whole_face
from featurex.pictures.portrait import Portrait, as_bytes
from featurex.pictures.tones import greyed
from featurex.schemes import Scheme

FACE_MASKS = ("oval", "face")  # those that hide the hair
_FADE = 0.1  # of a soft edge, in pupil distances
_WHITE = (255, 255, 255, 255)


@dataclass(frozen=True)
class Finish:
    """The mask, background and colour with which a picture is finished.

    `mask` is "oval", "face", "person" or None. An oval fits the points `around`, or else each face's own points. The
    mask of a person is the `cover` of a portrait that has been cut out. `background` is RGBA. By default it is white
    behind a mask, and otherwise the colour of the photo's backdrop.
    """

    mask: str | None = None
    soft: bool = True
    background: tuple[int, ...] | None = None
    grey: bool = False
    around: np.ndarray | None = None

    def region(self, face: Portrait) -> np.ndarray:
        """Give the pixels of the face itself that are shown in full."""
        outline = whole_face(face.points, face.scheme)
        mask = self._mask(face) if self.mask in FACE_MASKS else faded_mask(outline, face.size)
        return (mask if face.cover is None else mask * face.cover) > 0.998

    def shown(self, face: Portrait) -> np.ndarray | None:
        """Give each pixel's share that is not background, or None if there is no background."""
        if self.mask in FACE_MASKS:
            return self._mask(face) if face.cover is None else self._mask(face) * face.cover
        if self.mask and not self.soft and face.cover is not None:
            return (face.cover > 0.5).astype(np.float32)
        return None if face.cover is None else face.cover.clip(0, 1)

    def behind(self, pixels: np.ndarray) -> tuple[int, ...]:
        """Give the RGBA background of a picture."""
        return self.background or (_WHITE if self.mask else (*backdrop(pixels), 255))

    def pixels(self, face: Portrait) -> np.ndarray:
        """Give 8-bit RGB pixels, or RGBA on a transparent background."""
        pixels, shown = as_bytes(greyed(face.pixels) if self.grey else face.pixels), self.shown(face)
        *colour, opacity = self.behind(pixels)
        if not opacity:
            alpha = np.full(pixels.shape[:2], 255, np.uint8) if shown is None else as_bytes(255 * shown)
            # What a mask hides must not stay in the file.
            return cv2.merge([cv2.bitwise_and(pixels, pixels, mask=alpha), alpha])
        if shown is None:
            return pixels
        return cv2.blendLinear(pixels, np.full_like(pixels, colour), shown, 1 - shown)

    def outline(self, points: np.ndarray, scheme: Scheme) -> np.ndarray | None:
        """Give the (n, 2) outline of the mask of a face that has these points, or None if it has no such mask."""
        if self.mask == "oval":
            return oval(points if self.around is None else self.around, scheme)
        return whole_face(points, scheme) if self.mask == "face" else None

    def _mask(self, face: Portrait) -> np.ndarray:
        outline = self.outline(face.points, face.scheme)
        assert outline is not None
        return faded_mask(outline, face.size, _FADE * face.pupil_distance * self.soft)
