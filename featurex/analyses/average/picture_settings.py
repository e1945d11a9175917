"""The settings of framing and masking, which `average`, `stimuli` and `morph` share."""

import re
from functools import partial
from typing import Any

from featurex.errors import InputError
from featurex.settings import Option, Settings, choice, number, switch, width_and_height

_LEAST_SIDE, _MOST_SIDE = 16, 10_000


def _background(name: str, value: Any) -> str:
    """Convert a background to `transparent`, or to a colour written as #rrggbb."""
    from PIL import ImageColor

    words = (",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)).strip().lower()
    if words == "transparent":
        return words
    spelt = f"rgb({words})" if "," in words and "(" not in words else words
    try:
        red, green, blue = ImageColor.getrgb(f"#{words}" if re.fullmatch("[0-9a-f]{6}", words) else spelt)[:3]
        return "#" + bytes([red, green, blue]).hex()
    except ValueError:
        raise InputError(
            f"`{name}` cannot be {value!r}. Give transparent, or a colour such as grey, #808080 or 128,128,128."
        ) from None


def keep_texture() -> Option[bool]:
    return switch(
        True,
        "Keep the texture of skin where photos are blended.",
        flags=("--texture/--no-texture",),
        otherwise="keep it",
    )


class PictureSettings(Settings, kw_only=True):
    align: Option[str] = choice(
        "pupils", "Align photos on the pupils, by procrustes, or none.", ("pupils", "procrustes", "none")
    )
    size: Option[tuple[int, int] | None] = Option(
        None,
        "The pictures' width and height.",
        "str or tuple of int",
        partial(width_and_height, (_LEAST_SIDE, _MOST_SIDE)),
        "WxH",
        "what suits the typical head",
    )
    eye_distance: Option[float | None] = number(
        None, "Pixels between the pupils.", (4, _MOST_SIDE), otherwise="the photos' own, or what fits `size`"
    )
    eye_level: Option[float | None] = number(
        None, "Pixels from the top to the pupils.", (1, _MOST_SIDE), otherwise="what suits the typical head"
    )
    separately: Option[bool] = switch(
        False, "Choose the frame, and any matched greys, for these faces alone and not for the whole study."
    )
    mask: Option[str | None] = choice(
        None, "Show only an oval, the face, or the person with their hair.", ("oval", "face", "person")
    )
    edge: Option[str] = choice("soft", "The mask's edge: soft or hard.", ("soft", "hard"))
    background: Option[str | None] = Option(
        None,
        "Behind a mask and beyond a photo: a colour, or transparent.",
        "str or tuple of int",
        _background,
        "COLOUR",
        "white behind a mask, else the photo's backdrop",
    )
    grey: Option[bool] = switch(False, "Leave out the colour.", flags=("--grey", "--gray"))
    format: Option[str] = choice("png", "Save pictures as png or jpeg.", ("png", "jpeg", "jpg"))

    def __post_init__(self) -> None:
        if self.align == "none" and (self.eye_distance or self.eye_level):
            raise InputError("`eye_distance` and `eye_level` place aligned faces. Give another `align`.")
        if self.background == "transparent" and self.format != "png":
            raise InputError("A JPEG cannot be transparent. Give another `background` or `format`.")

    @property
    def suffix(self) -> str:
        return ".png" if self.format == "png" else ".jpg"
