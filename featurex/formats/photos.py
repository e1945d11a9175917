"""Photo files to upright 8-bit sRGB arrays, and arrays to image files."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from featurex.errors import InputError

MAX_PIXELS = 120_000_000
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "HEIF", "PPM", "GIF")
_TOO_LARGE = f"The image has over {MAX_PIXELS // 10**6} megapixels. Save a smaller copy."

pillow_heif.register_heif_opener()


def photo_size(data: bytes) -> tuple[int, int]:
    """Width and height after the EXIF orientation."""
    with _opened(data) as image:
        return image.size[::-1] if _is_sideways(image) else image.size


def decode(data: bytes, shrink: int = 1) -> np.ndarray:
    """RGB pixels, (height, width, 3). Each stands for `shrink` × `shrink` pixels of the upright photo."""
    with _opened(data) as image:
        width = image.width
        # Scaled JPEG decoding pads the far edges, which must not become the near ones by a turn.
        upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
        whole = image.width % shrink == 0 and image.height % shrink == 0
        if (upright or whole) and shrink > 1:
            image.draft(None, (max(image.width // shrink, 1), max(image.height // shrink, 1)))
        remaining = shrink // round(width / image.width)
        ImageOps.exif_transpose(image, in_place=True)
        rgb = _to_srgb(image)
        return np.asarray(rgb.reduce(remaining) if remaining > 1 else rgb)


def encode(pixels: np.ndarray, suffix: str) -> bytes:
    """The bytes of a `.png` or `.jpg` file of grey or RGB pixels."""
    ordered = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    options = [cv2.IMWRITE_JPEG_QUALITY, 92] if suffix == ".jpg" else []
    return cv2.imencode(suffix, ordered, options)[1].tobytes()


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(io.BytesIO(data), formats=_FORMATS) as image,
        ):
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except UnidentifiedImageError:
        cause = "is not an image" if data else "is empty"
        raise InputError(f"The file {cause}. Replace it with the photo, or remove it.") from None
    except Image.DecompressionBombError:
        raise InputError(_TOO_LARGE) from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(f"The image is cut off or damaged ({error}). Copy it again.") from error


def _is_sideways(image: Image.Image) -> bool:
    # Pillow reports a TIFF's size as it is after the turn.
    return image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        # Cameras keep 10 to 16 bits in these modes, and Pillow's own conversion clips at 255.
        values = np.asarray(image, dtype=np.float32)
        full_scale = 2.0 ** np.ceil(np.log2(max(values.max(), 1)))
        grey = cv2.convertScaleAbs(values, alpha=255 / full_scale)
        # Pillow inverts a TIFF whose zero is white only if it has 8 bits.
        white_is_zero = getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation) == 0
        image = Image.fromarray(255 - grey if white_is_zero else grey)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        image = image.convert("RGB")
    if profile and image.mode in ("RGB", "CMYK"):
        try:
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if "sRGB" not in ImageCms.getProfileDescription(source):
                target = ImageCms.createProfile("sRGB")
                image = ImageCms.profileToProfile(image, source, target, outputMode="RGB") or image
        except (OSError, ImageCms.PyCMSError):
            pass  # Viewers, too, show a photo whose profile is broken as if it had none.
    return image if image.mode == "RGB" else image.convert("RGB")
