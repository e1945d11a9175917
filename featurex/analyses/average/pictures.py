"""The frame, finish and files of a set of pictures, from their settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from featurex.analyses.average.picture_settings import PictureSettings
from featurex.errors import InputError
from featurex.formats.pictures import encode_picture
from featurex.formats.shapes import Specimen, tem
from featurex.inputs.photos.originals import Original
from featurex.parallel import Workers, opencv_on_one_thread
from featurex.pictures.finishing import Finish
from featurex.pictures.flow import pupil_distance
from featurex.pictures.framing import Frame, Head, frame_for
from featurex.pictures.masks import whole_face
from featurex.pictures.portrait import Portrait
from featurex.schemes import PUPILS, Scheme

_WORTH_PROCESSES = 200  # photos to frame
_ROOM_TO_GROW = 1.08  # for a masked face that a transform enlarges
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
        """By suffix, the picture first."""
        return {
            self.suffix: encode_picture(self.pixels, self.suffix),
            ".tem": tem.encode(Specimen(self.scheme.shown_points(self.points), lines=self.scheme.lines)),
        }

    def preview(self, side: int | None = None) -> np.ndarray:
        """RGB pixels, on white in place of transparency, and at most so many wide and high."""
        image = Image.fromarray(self.pixels)
        if side:
            image.thumbnail((side, side), reducing_gap=1.5)
        if image.mode == "RGBA":
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
        return np.asarray(image)


@dataclass(frozen=True)
class Pictures:
    settings: PictureSettings
    frame: Frame

    @classmethod
    def of(cls, heads: Sequence[Head], scheme: Scheme, settings: PictureSettings) -> "Pictures":
        placing = settings.align, settings.size, settings.eye_distance, settings.eye_level
        if settings.mask:
            heads = [replace(head, outline=_masked_outline(head, scheme)) for head in heads]
        return cls(settings, frame_for(heads, scheme, *placing))

    @property
    def finish(self) -> Finish:
        """Aligned faces share one oval."""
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
        return {"eye_distance": round(pupil_distance(shape, scheme), 3), "eye_level": round(float(level), 3)}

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
            kept = "an oval" if settings.mask == "oval" else "the outline of the face"
            behind = settings.background or "white"
            sentences.append(
                f"Each picture was masked to {kept}, with a {settings.edge} edge, on a {behind} background."
            )
        if settings.grey:
            sentences.append("Colours were converted to grey (Rec. 601 luma).")
        saved = "PNG" if settings.suffix == ".png" else "JPEG at quality 95"
        return " ".join([*sentences, f"Pictures were saved in sRGB, as {saved}."])


def _masked_outline(head: Head, scheme: Scheme) -> np.ndarray:
    """The frame needs no room for the hair that a mask hides."""
    outline = whole_face(head.points, scheme)
    centre = outline.mean(axis=0)
    return centre + _ROOM_TO_GROW * (outline - centre)


def heads_of(originals: Sequence[Original], workers: Workers) -> list[Head]:
    """This reads every photo, so any that cannot be used is refused before a file is written."""
    return list(workers.map(_head, originals, "Framing", _WORTH_PROCESSES))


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
