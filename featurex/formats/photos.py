"""Decode photos to upright 8-bit sRGB arrays, and encode arrays as image files."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError

from featurex.errors import InputError
from featurex.formats.colour import to_srgb

MAX_PIXELS = 120_000_000
_MOST_PAGES = 100
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "AVIF", "HEIF", "PPM", "GIF")
_TOO_LARGE = f"The image has over {MAX_PIXELS // 10**6} megapixels. Save a smaller copy."

pillow_heif.register_heif_opener()


def photo_size(data: bytes) -> tuple[int, int]:
    """Return a photo's width and height after its EXIF orientation is applied."""
    with _opened(data) as image:
        return image.size[::-1] if _is_sideways(image) else image.size


def decode(data: bytes, shrink: int = 1, box: tuple[int, int, int, int] | None = None) -> np.ndarray:
    """Decode a photo to upright RGB pixels of shape (height, width, 3), reduced `shrink` times in each direction.

    With a `box` (left, top, right, bottom), return only that part of the reduced photo.
    """
    with _opened(data) as image:
        width = image.width
        # Scaled JPEG decoding pads the far edges, which must not become the near ones by a turn.
        upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
        whole = image.width % shrink == 0 and image.height % shrink == 0
        if (upright or whole) and shrink > 1:
            image.draft(None, (max(image.width // shrink, 1), max(image.height // shrink, 1)))
        remaining = shrink // round(width / image.width)
        ImageOps.exif_transpose(image, in_place=True)
        rgb = to_srgb(image, data)
        rgb = rgb.reduce(remaining) if remaining > 1 else rgb
        return np.asarray(rgb.crop(box) if box else rgb)


def encode(pixels: np.ndarray, suffix: str) -> bytes:
    """Encode grey or RGB pixels as a `.png` or `.jpg` file."""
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
            if image.format == "TIFF":
                image.seek(_largest_page(image))
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except UnidentifiedImageError:
        cause = "is not an image of a kind that featurex reads" if data else "is empty"
        raise InputError(f"The file {cause}. Replace it with the photo, or remove it.") from None
    except Image.DecompressionBombError:
        raise InputError(_TOO_LARGE) from None
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(f"The image is cut off or damaged ({error}). Copy it again.") from error


def _is_sideways(image: Image.Image) -> bool:
    # Pillow reports a TIFF's size as it is after the turn.
    return image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)


def _largest_page(image: Image.Image) -> int:
    """Return the number of a TIFF file's largest page, because a preview can come before the photo."""
    areas = []
    with suppress(
        OSError, SyntaxError, ValueError, TypeError, KeyError
    ):  # from a page that Pillow cannot read
        for page in islice(ImageSequence.Iterator(image), _MOST_PAGES):
            areas.append(page.width * page.height)
    return areas.index(max(areas))
