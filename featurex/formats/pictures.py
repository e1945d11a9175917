"""Encode pictures for people to view. They are marked as sRGB, and hold no data about the camera or subject."""

import io
import struct
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from isal import isal_zlib as zlib
from PIL import Image, ImageCms

_FRAME_MILLISECONDS, _END_MILLISECONDS = 100, 700
_CLEAR = 255  # the entry of a GIF's palette that is kept for transparency
_PNG_SIGNATURE, _COLOUR_TYPES = b"\x89PNG\r\n\x1a\n", {3: 2, 4: 6}  # the types by the number of channels
_FILTER_UP = 2  # the PNG filter that stores each row's difference from the row above


def encode_picture(pixels: np.ndarray, suffix: str) -> bytes:
    """Encode RGB or RGBA pixels as a `.png` file, or RGB pixels as a `.jpg` file."""
    if suffix == ".jpg":
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "JPEG", quality=95, subsampling=0, icc_profile=_srgb())
        return file.getvalue()
    # Pillow and OpenCV take five times as long, since they compress with zlib.
    height, width, channels = pixels.shape
    rows, lines = pixels.reshape(height, -1), np.full((height, 1 + width * channels), _FILTER_UP, np.uint8)
    lines[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
    chunks = {
        b"IHDR": struct.pack(">2I5B", width, height, 8, _COLOUR_TYPES[channels], 0, 0, 0),
        b"iCCP": b"sRGB\0\0" + zlib.compress(_srgb()),
        b"IDAT": zlib.compress(lines.data, 1),
        b"IEND": b"",
    }
    parts = [_PNG_SIGNATURE]
    for name, data in chunks.items():
        parts += [
            struct.pack(">I", len(data)),
            name,
            data,
            struct.pack(">I", zlib.crc32(data, zlib.crc32(name))),
        ]
    return b"".join(parts)


def encode_animation(frames: Sequence[np.ndarray]) -> bytes:
    """Encode RGB or RGBA frames as a GIF that loops forwards and backwards.

    All frames share a palette, to avoid flicker. A GIF has no partial transparency, so a pixel is either shown or not.
    """
    sample = np.vstack([frames[0], frames[len(frames) // 2], frames[-1]])[::2, ::2, :3]
    palette = Image.fromarray(sample).quantize(_CLEAR)
    images = [Image.fromarray(frame[..., :3]).quantize(palette=palette) for frame in frames]
    options: dict[str, Any] = {"loop": 0, "optimize": False}
    if frames[0].shape[2] == 4:
        # Each frame is cleared before the next, or the earlier outlines would stay behind it.
        options |= {"transparency": _CLEAR, "disposal": 2}
        for image, frame in zip(images, frames, strict=True):
            image.putpalette(bytes(palette.getpalette() or ()).ljust(768, b"\0"))
            image.paste(_CLEAR, mask=Image.fromarray(frame[..., 3] < 128))
    one_way = [_END_MILLISECONDS] + [_FRAME_MILLISECONDS] * (len(frames) - 2)
    file, rest = io.BytesIO(), images[1:] + images[-2:0:-1]
    images[0].save(file, "GIF", save_all=True, append_images=rest, duration=2 * one_way, **options)
    return file.getvalue()


@cache
def _srgb() -> bytes:
    """Return an sRGB profile with a fixed date, so that the same picture always gives the same file."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile[:24] + struct.pack(">6H", 2000, 1, 1, 0, 0, 0) + profile[36:]
