"""Convert an image of any bit depth and colour space to 8-bit sRGB."""

import io
from functools import lru_cache
from itertools import product

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms

from featurex.formats.colour_spaces import declared_space

# Sensors have 10 to 16 bits, and a file does not say how many of its own they fill.
_FULL_SCALES = (2**8, 2**10, 2**12, 2**14, 2**16, 2**24, 2**32)
_BRIGHTEST_FLOAT = 4  # of an image whose white is 1
# A profile is sRGB if converting these colours moves none by more than rounding does.
_PROBES, _ROUNDING = np.array([list(product(range(32, 256, 44), repeat=3))], np.uint8), 2


def to_srgb(image: Image.Image, data: bytes) -> Image.Image:
    """Convert an upright image to 8-bit sRGB. `data` is the file that the image was opened from."""
    profile, space = image.info.get("icc_profile"), declared_space(image, data)
    image = _eight_bits(image, data)
    is_grey = image.mode in ("L", "LA")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    mode = "RGB" if space else "L" if is_grey else "CMYK" if image.mode == "CMYK" else "RGB"
    image = image if image.mode == mode else image.convert(mode)
    if space:
        return space.to_srgb(image)
    if transform := _profile_transform(profile, mode):
        return transform.apply(image)
    return image if mode == "RGB" else image.convert("RGB")


def _eight_bits(image: Image.Image, data: bytes) -> Image.Image:
    tags = getattr(image, "tag_v2", {})
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips at 255, and it inverts a TIFF whose zero is white only if that has 8 bits.
        grey = _scaled(np.nan_to_num(np.asarray(image, dtype=np.float32)).clip(0), image.mode == "F")
        return Image.fromarray(255 - grey if tags.get(ExifTags.Base.PhotometricInterpretation) == 0 else grey)
    deep = data[24] == 16 if image.format == "PNG" else 16 in tags.get(ExifTags.Base.BitsPerSample, ())
    # Of 16-bit colour Pillow keeps the high byte, which is nearly empty if the sensor had 14 bits or fewer.
    if deep and image.mode in ("RGB", "RGBA") and _highlight(np.asarray(image)[..., :3]) < 2**14 / 256:
        flags, page = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH, image.tell()
        read, pages = cv2.imdecodemulti(np.frombuffer(data, np.uint8), flags, range=(page, page + 1))
        if read:
            return Image.fromarray(_scaled(cv2.cvtColor(pages[0], cv2.COLOR_BGR2RGB)))
    return image


def _scaled(values: np.ndarray, floating: bool = False) -> np.ndarray:
    highlight = _highlight(values)
    full_scale = next((scale for scale in _FULL_SCALES if highlight < scale), highlight)
    return cv2.convertScaleAbs(
        values, alpha=255 / (1 if floating and highlight < _BRIGHTEST_FLOAT else full_scale)
    )


def _highlight(values: np.ndarray) -> float:
    """Return the brightest level in an image, ignoring hot pixels."""
    return float(np.quantile(cv2.medianBlur(values, 3)[::2, ::2], 0.999))


@lru_cache(8)
def _profile_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Build the conversion from an ICC profile to sRGB, unless it would change nothing.

    A profile's name does not tell: Android phones call Display P3 "DCI-P3 D65 Gamut with sRGB Transfer".
    """
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None  # Viewers, too, show a photo whose profile is broken as if it had none.
    probes = Image.fromarray(_PROBES).convert(mode)
    moves = cv2.absdiff(np.asarray(transform.apply(probes)), np.asarray(probes.convert("RGB")))
    return transform if moves.max() > _ROUNDING else None
