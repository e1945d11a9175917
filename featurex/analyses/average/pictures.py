"""The frame, finish and files of a set of pictures, from their settings."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image

from featurex.analyses.average.picture_settings import PictureSettings
from featurex.errors import InputError, counted, listing
from featurex.faces.alignment import levelled
from featurex.formats.pictures import encode_picture
from featurex.formats.shapes import Specimen, tem
from featurex.inputs.photos.originals import Original
from featurex.parallel import Workers, opencv_on_one_thread
from featurex.pictures.finishing import FACE_MASKS, Finish
from featurex.pictures.framing import Frame, Head, frame_for, head_outline
from featurex.pictures.masks import whole_face
from featurex.pictures.morphing import unlevelled
from featurex.pictures.portrait import Portrait
from featurex.schemes import PUPILS, Scheme

log = logging.getLogger("featurex")
_WORTH_PROCESSES = 200  # photos to frame
_ROOM_TO_GROW = 1.08  # for a masked face that a transform enlarges
# Hair is measured on a few photos first, and then on as many of the largest heads as hold this many pixels.
_FIRST_HEADS, _MOST_PIXELS = 4, 200_000_000
_MASKS = {
    "oval": "an oval",
    "face": "the outline of the face",
    "person": "the person (found by MediaPipe's selfie segmentation, and refined from the colours at its edge)",
}
WARP_METHODS = "Warps were smooth one-to-one flows, in which points on hair and ears had little weight."
TEXTURE_METHODS = (
    "Skin texture was kept by raising the fine bands of each blend's Laplacian pyramid to its members' local "
    "amplitude, after Tiddeman, Burt and Perrett (2001)."
)


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray  # 8-bit RGB or RGBA
    points: np.ndarray
    scheme: Scheme
    suffix: str

    @property
    def files(self) -> dict[str, bytes | str]:
        """The contents of the picture's file and its landmark file, by suffix."""
        return {
            self.suffix: encode_picture(self.pixels, self.suffix),
            ".tem": tem.encode(Specimen(self.scheme.shown_points(self.points), lines=self.scheme.lines)),
        }

    def reduced(self, side: int) -> np.ndarray:
        """Give the pixels at a size of at most `side` each way."""
        pixels = self.pixels
        # OpenCV halves a picture quickly, but would mix the colours of transparent pixels into the rest.
        while pixels.shape[2] == 3 and max(pixels.shape) >= 3 * side and min(pixels.shape[:2]) > 1:
            pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        image = Image.fromarray(pixels)
        image.thumbnail((side, side), reducing_gap=1.5)
        return np.asarray(image)

    def preview(self, side: int) -> np.ndarray:
        """Give reduced RGB pixels, on white in place of transparency."""
        image = Image.fromarray(self.reduced(side))
        if image.mode == "RGBA":
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
        return np.asarray(image)


@dataclass(frozen=True)
class Pictures:
    settings: PictureSettings
    frame: Frame

    @classmethod
    def of(cls, photos: Sequence[Original], settings: PictureSettings, workers: Workers) -> "Pictures":
        """Choose the frame that suits these photos."""
        scheme, is_masked = photos[0].scheme, settings.mask in FACE_MASKS
        heads = [bare_head(photo) for photo in photos]
        if is_masked:
            heads = _masked(heads, scheme, settings.mask == "oval")
        placing = settings.align, settings.size, settings.eye_distance, settings.eye_level

        def frame(heads: list[Head]) -> Frame:
            return frame_for(heads, scheme, *placing, is_masked)

        if is_masked or settings.align == "none" or all(placing):
            return cls(settings, frame(heads))
        return cls(settings, _frame_with_hair(photos, frame, workers))

    def prepared(self, photo: Original) -> Original:
        """Give a photo that is read without its backdrop, if the mask asks for that."""
        return replace(photo, is_cut_out=self.settings.mask == "person")

    def misfit(self, photo: Original) -> str:
        """Give the reason why a photo does not fit the frame, or an empty string."""
        frame, head = self.frame, bare_head(photo)
        return frame.misfit(head, self.finish.outline(frame.points(head), frame.scheme))

    def misfits(self, photos: Sequence[Original], names: Sequence[str]) -> list[str]:
        """Give the reason why each photo does not fit the frame, or an empty string, and warn of those that do not."""
        settings, reasons = self.settings, list(map(self.misfit, photos))
        for reason in sorted(set(reasons) - {""}):
            own = [name for name, each in zip(names, reasons, strict=True) if each == reason]
            log.warning("In %s, %s: %s.", counted(len(own), "picture"), reason, listing(own, 12))
        if any(reasons) and settings.align == "pupils" and not settings.size:
            log.warning("Long and turned faces fit one frame better with `--align procrustes`.")
        return reasons

    @property
    def finish(self) -> Finish:
        """The mask, background and colour of the pictures. Aligned faces share one oval."""
        settings, colour = self.settings, self.settings.background
        rgba = (
            None
            if colour is None
            else (0,) * 4
            if colour == "transparent"
            else (*bytes.fromhex(colour[1:]), 255)
        )
        around = None if settings.align == "none" else self.frame.shape
        return Finish(settings.mask, settings.edge == "soft", rgba, settings.grey, around)

    def finished(self, face: Portrait) -> Picture:
        return Picture(self.finish.pixels(face), face.points, face.scheme, self.settings.suffix)

    @property
    def placing(self) -> dict[str, float]:
        """The settings that, with the size, give another set this frame."""
        if self.settings.align == "none":
            return {}
        shape, scheme = self.frame.shape, self.frame.scheme
        level = scheme.points(shape, PUPILS)[:, 1].mean()
        return {"eye_distance": round(scheme.pupil_distance(shape), 3), "eye_level": round(float(level), 3)}

    @property
    def methods(self) -> str:
        settings, size = self.settings, "{} × {} px".format(*self.frame.size)
        aligned = "on the pupils" if settings.align == "pupils" else "to their mean face by a Procrustes fit"
        if settings.align == "none":
            sentences = [
                "Photos were not aligned" + (f", and were fitted into {size}." if settings.size else ".")
            ]
        else:
            apart, level = self.placing.values()
            sentences = [
                f"Photos were aligned {aligned}, in a frame of {size} with the pupils {apart:.0f} px apart and "
                f"{level:.0f} px from the top."
            ]
        if settings.mask:
            kept = _MASKS[settings.mask]
            behind = settings.background or "white"
            sentences.append(
                f"Each picture was masked to {kept}, with a {settings.edge} edge, on a {behind} background."
            )
        if settings.grey:
            sentences.append("Colours were converted to grey (Rec. 601 luma).")
        saved = "PNG" if settings.suffix == ".png" else "JPEG at quality 95"
        return " ".join([*sentences, f"Pictures were saved in sRGB, as {saved}."])


def bare_head(photo: Original) -> Head:
    """Give a photo's head as far as its points tell, without reading the photo."""
    return Head(photo.points, photo.points[photo.scheme.on_face], photo.size)


def reference_photos(photos: Sequence[Original], count: int) -> list[Original]:
    """Choose photos that stand for a study. The choice is by content, so names and order do not matter."""
    return sorted(photos, key=lambda photo: photo.digest)[:count]


def _frame_with_hair(
    photos: Sequence[Original], frame: Callable[[list[Head]], Frame], workers: Workers
) -> Frame:
    """Choose a frame with room for the hair, and read no more photos for that than are needed."""
    heads = {photo.path: bare_head(photo) for photo in photos}
    largest = frame([replace(head, outline=_enlarged(head.outline, 100)) for head in heads.values()])

    def with_hair_of(some: list[Original]) -> Frame:
        found = workers.map(_head, some, "Framing", _WORTH_PROCESSES)
        heads.update(zip((photo.path for photo in some), found, strict=True))
        return frame(list(heads.values()))

    count = _MOST_PIXELS // int(np.median([np.prod(photo.size) for photo in photos]))
    rest = reference_photos(photos, len(photos))
    chosen, rest = with_hair_of(rest[:_FIRST_HEADS]), rest[_FIRST_HEADS:]
    if chosen.size == largest.size and np.array_equal(chosen.shape, largest.shape):
        # The photos' edges limit the frame already, so more hair would not change it.
        return chosen
    if len(rest) > count:
        rest = sorted(rest, key=_head_area, reverse=True)[:count]
    return with_hair_of(rest)


def _masked(heads: list[Head], scheme: Scheme, share_oval: bool) -> list[Head]:
    """Give heads that reach only as far as their masks, since the frame needs no room for what a mask hides."""
    shapes = [head.points for head in heads]
    if share_oval:
        mean = levelled(np.array(shapes), scheme).mean(axis=0)
        shapes = [unlevelled(mean, points, scheme) for points in shapes]
    outlines = (_enlarged(whole_face(points, scheme), _ROOM_TO_GROW) for points in shapes)
    return [replace(head, outline=outline) for head, outline in zip(heads, outlines, strict=True)]


def _enlarged(outline: np.ndarray, factor: float) -> np.ndarray:
    centre = outline.mean(axis=0)
    return centre + factor * (outline - centre)


def _head_area(photo: Original) -> float:
    """Measure how much of the study's small aligned face the head fills, with its hair."""
    with opencv_on_one_thread():
        return cv2.contourArea(cv2.convexHull(head_outline(photo.small()).astype(np.float32)))


def _head(original: Original) -> Head:
    with opencv_on_one_thread():
        return original.head()


def check_symmetry(scheme: Scheme) -> None:
    if scheme.halves and not scheme.shown.pairs:
        raise InputError(
            "The points of the study's template do not come in mirror pairs. Leave out `symmetric`."
        )
    if not scheme.pairs:
        raise InputError(
            f"`symmetric` needs to know each point's mirror image, which the {scheme.name} points do not tell. "
            "Extract the photos with another `detector`."
        )
