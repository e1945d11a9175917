"""A photo that is decoded only as finely as its views need."""

import io
import math
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from featurex.descriptors.intensity import as_bytes
from featurex.errors import InputError
from featurex.formats.photos import decode, photo_size

# The first decoding keeps at least this many pixels on the short side, which is enough for a portrait.
_FIRST_SIDE = 600
# A view may enlarge decoded pixels this much before a finer decode is worth its time.
_ENLARGEMENT = 4 / 3
# This limit on decoded pixels bounds a worker's memory.
_MOST_DECODED = 50_000_000


class Photo:
    """An upright photo that is decoded only as finely as its views need.

    Make one with `Photo.of`, `Photo.from_bytes` or `Photo.from_array`, to decode a photo once for several
    functions. Coordinates are full-size pixels after the EXIF orientation: x right, y down, whole numbers at centres.

    Attributes
    ----------
    size : tuple of int
        Width and height.

    Examples
    --------
    >>> photo = Photo.from_bytes(Path("photos/f01.jpg").read_bytes())
    >>> photo.size == Photo.of("photos/f01.jpg").size
    True
    """

    def __init__(self, size: tuple[int, int], decoder: Callable[[int], np.ndarray]) -> None:
        self.size = size
        self._decoder = decoder
        self._finest = max(0, math.ceil(math.log(size[0] * size[1] / _MOST_DECODED, 4)))
        self._first = max(self._finest, int(math.log2(min(size) / _FIRST_SIDE)))
        self._levels: dict[int, np.ndarray] = {}
        self._level(self._first)

    @classmethod
    def of(cls, image: "PhotoLike") -> "Photo":
        """Make a Photo from a path, an array or a Pillow image. A Photo is returned as it is."""
        if isinstance(image, Photo):
            return image
        if isinstance(image, np.ndarray):
            return cls.from_array(image)
        if isinstance(image, Image.Image) and getattr(image, "tile", None) and getattr(image, "filename", ""):
            # The image was opened but never loaded, so it equals its file. Reading the file gives the same pixels as
            # a path would, since a large JPEG is decoded at a smaller size.
            return cls.from_bytes(Path(image.filename).read_bytes())  # type: ignore[attr-defined]
        if isinstance(image, Image.Image):
            # TIFF holds every depth and profile, so the image gets the colours that its file would.
            file = io.BytesIO()
            upright = ImageOps.exif_transpose(image)
            upright = upright.convert("RGBA") if upright.has_transparency_data else upright
            upright.save(file, "TIFF", compression="raw")
            return cls.from_bytes(file.getvalue())
        if not isinstance(image, str | os.PathLike):
            raise InputError(
                f"Give a photo as a path, an array or a Pillow image, not {type(image).__name__}."
            )
        try:
            return cls.from_bytes(Path(image).read_bytes())
        except OSError as error:
            raise InputError(f"{image} cannot be read: {error.strerror}.") from error
        except InputError as error:
            raise InputError(f"{image}: {error}") from error

    @classmethod
    def from_bytes(cls, data: bytes) -> "Photo":
        """Open the contents of an image file.

        Parameters
        ----------
        data : bytes

        Returns
        -------
        Photo

        Raises
        ------
        InputError
            If the data are not an image, or are a damaged image.
        """
        return cls(photo_size(data), partial(decode, data))

    @classmethod
    def from_array(cls, pixels: np.ndarray) -> "Photo":
        """Make a Photo from grey (height, width), or RGB or RGBA (height, width, channels), pixels of any type."""
        if not pixels.size or pixels.ndim < 2 or pixels.shape[2:] not in ((), (1,), (3,), (4,)):
            raise InputError(
                f"An array of shape {pixels.shape} is not a photo. Give (height, width) grey levels, or "
                "(height, width, 3) colours in RGB order."
            )
        pixels = np.atleast_3d(as_bytes(pixels))
        if pixels.shape[2] == 4:
            return cls.of(Image.fromarray(pixels))
        rgb = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.shape[2] == 1 else pixels
        return cls((rgb.shape[1], rgb.shape[0]), partial(_shrunk, rgb))

    @property
    def preview(self) -> np.ndarray:
        """The pixels that were decoded first: at full size, unless the photo is large."""
        return self._levels[self._first]

    def view(
        self, matrix: np.ndarray, size: tuple[int, int], border: int = cv2.BORDER_REPLICATE
    ) -> np.ndarray:
        """Return RGB pixels of `size` (width, height) under a (2, 3) map from photo to view, without aliasing."""
        scale = math.sqrt(abs(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]))
        level = max(self._finest, math.floor(math.log2(_ENLARGEMENT / scale)))
        shrink = 2**level
        offset = (shrink - 1) / 2
        from_level = matrix @ np.array([[shrink, 0, offset], [0, shrink, offset], [0, 0, 1]])
        view = cv2.warpAffine(self._level(level), from_level, size, borderMode=border)
        return cv2.cvtColor(view, cv2.COLOR_RGBA2RGB)

    def _level(self, level: int) -> np.ndarray:
        """Return the photo shrunk by 2 ** level, as RGBA. OpenCV warps four channels over twice as fast as three."""
        if level not in self._levels:
            self._levels[level] = (
                cv2.cvtColor(self._decoder(2**level), cv2.COLOR_RGB2RGBA)
                if level <= self._first
                else _shrunk(self._level(level - 1), 2)
            )
        return self._levels[level]


PhotoLike = Photo | np.ndarray | Image.Image | str | os.PathLike[str]


def _shrunk(pixels: np.ndarray, shrink: int) -> np.ndarray:
    if shrink == 1:
        return pixels
    height, width = pixels.shape[:2]
    if height % shrink or width % shrink:
        pixels = cv2.copyMakeBorder(pixels, 0, -height % shrink, 0, -width % shrink, cv2.BORDER_REPLICATE)
    return cv2.resize(pixels, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
