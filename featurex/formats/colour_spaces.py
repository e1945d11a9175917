"""Find the colour space that a photo declares without an ICC profile, and convert it to sRGB."""

import struct
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import ExifTags, Image

from featurex.errors import InputError

# The x and y of white, red, green and blue, in the order of a PNG's `cHRM` chunk.
Primaries = tuple[float, ...]
_D65 = (0.3127, 0.329)
_SRGB: Primaries = (*_D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_ADOBE_RGB: Primaries = (*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
_ADOBE_GAMMA = 563 / 256

# HEIF, AVIF and PNG name primaries and transfer curves by the codes of ITU-T H.273. Code 2 is "unspecified".
_PRIMARIES: dict[int, Primaries] = {
    **dict.fromkeys((0, 1, 2), _SRGB),
    5: (*_D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),  # PAL
    **dict.fromkeys((6, 7), (*_D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07)),  # NTSC
    9: (*_D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # DCI-P3
    12: (*_D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # Display P3
}
# Viewers show the curves of standard video as sRGB.
_CURVES: dict[int, str | float] = {
    **dict.fromkeys((0, 1, 2, 6, 7, 13, 14, 15), "sRGB"),
    4: 2.2,
    5: 2.8,
    8: 1.0,
    16: "PQ",
    18: "HLG",
}
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
_HLG_SYSTEM_GAMMA = 1.2  # of BT.2100's reference display


@dataclass(frozen=True)
class ColourSpace:
    primaries: Primaries = _SRGB
    curve: str | float = "sRGB"  # a name, or a gamma
    full_range: bool = True  # if not, black is 16 and white is 235

    def to_srgb(self, image: Image.Image) -> Image.Image:
        """Convert an 8-bit RGB image that is in this space."""
        if self == ColourSpace():
            return image
        levels = np.arange(256)
        signal = levels / 255 if self.full_range else ((levels - 16) / 219).clip(0, 1)
        light = _light(signal, self.curve).astype(np.float32)
        to_xyz = _to_xyz(self.primaries)
        matrix = np.linalg.solve(_to_xyz(_SRGB), to_xyz)
        table, pixels = srgb_levels(np.arange(2**16) / (2**16 - 1)), np.array(image)
        # In strips, since a whole photo in floats would take gigabytes.
        for top in range(0, len(pixels), 256):
            strip: np.ndarray = cv2.LUT(pixels[top : top + 256], light)
            if self.curve == "HLG":
                # HLG holds the scene's light, which a display shows with more contrast (BT.2100's OOTF).
                strip *= cv2.transform(strip, to_xyz[1:2])[..., None] ** (_HLG_SYSTEM_GAMMA - 1)
            strip = cv2.transform(strip, matrix * (2**16 - 1))
            pixels[top : top + 256] = table[strip.clip(0, 2**16 - 1).astype(np.uint16)]
        return Image.fromarray(pixels)


def srgb_levels(linear: np.ndarray) -> np.ndarray:
    """Convert linear light from 0 to 1 into 8-bit sRGB levels."""
    encoded = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.rint(255 * encoded).astype(np.uint8)


def declared_space(image: Image.Image, data: bytes) -> ColourSpace | None:
    """Find the colour space of an image that was opened from `data`. Return None if its ICC profile applies."""
    # A PNG's codes take precedence over its profile. In the other formats the profile does.
    if image.format == "PNG" and len(chunk := _png_chunk(data, b"cICP")) == 4:
        return _from_codes(chunk[0], chunk[1], full_range=bool(chunk[3]))
    if image.info.get("icc_profile"):
        return None
    if nclx := image.info.get("nclx_profile"):
        return _from_codes(nclx["color_primaries"], nclx["transfer_characteristics"])
    # Pillow does not pass on an AVIF's `colr` box.
    if image.format == "AVIF" and len(box := data.partition(b"colrnclx")[2][:4]) == 4:
        return _from_codes(*struct.unpack(">HH", box))
    if _is_adobe_rgb(image.getexif()):
        return ColourSpace(_ADOBE_RGB, _ADOBE_GAMMA)
    return _from_png_chunks(image.info) if image.format == "PNG" else ColourSpace()


def _png_chunk(data: bytes, name: bytes) -> bytes:
    """Return the contents of a chunk that comes before the pixels, or no bytes if there is no such chunk."""
    start = 8
    while start + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        if kind in (name, b"IDAT"):
            return data[start + 8 : start + 8 + length] if kind == name else b""
        start += length + 12
    return b""


def _from_codes(primaries: int, transfer: int, full_range: bool = True) -> ColourSpace:
    if primaries not in _PRIMARIES or transfer not in _CURVES:
        raise InputError(
            f"featurex cannot convert the photo's colour space "
            f"(H.273 primaries {primaries}, transfer curve {transfer}). "
            "Save a copy in sRGB."
        )
    return ColourSpace(_PRIMARIES[primaries], _CURVES[transfer], full_range)


def _is_adobe_rgb(exif: Image.Exif) -> bool:
    """Tell whether a camera marked the photo as DCF 2.0 says: not sRGB, and with the index R03."""
    tags = exif.get_ifd(ExifTags.IFD.Exif)
    space = tags.get(ExifTags.Base.ColorSpace)
    if space == 0xFFFF and ExifTags.IFD.Interop in tags:
        return exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03"
    return space == 2  # which some cameras write instead


def _from_png_chunks(info: dict) -> ColourSpace:
    """Read `gAMA` and `cHRM`. Many programs write sRGB's own values there, rounded."""
    primaries, gamma = info.get("chromaticity", _SRGB), info.get("gamma")
    if "srgb" in info or not gamma or len(primaries) != len(_SRGB) or min(primaries) <= 0:
        return ColourSpace()
    if np.allclose([1 / gamma / 10, *primaries], [2.2 / 10, *_SRGB], atol=0.002):
        return ColourSpace()
    return ColourSpace(primaries, 1 / gamma)


def _light(signal: np.ndarray, curve: str | float) -> np.ndarray:
    """Convert a signal to linear light, in which white paper is 1.

    PQ and HLG follow BT.2100, with the reference whites of BT.2408.
    """
    if curve == "PQ":
        power = signal ** (1 / 78.84375)
        return 10_000 / 203 * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (16384 / 2610)
    if curve == "HLG":
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, bright) / 0.265
    if curve == "sRGB":
        return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return signal ** float(curve)


def _to_xyz(primaries: Primaries) -> np.ndarray:
    """Return the matrix from linear RGB to XYZ, with the white adapted to D65 by Bradford's method."""
    x, y = np.reshape([*_D65, *primaries], (-1, 2)).T
    colours = np.array([x, y, 1 - x - y]) / y
    d65, white, rgb = colours[:, 0], colours[:, 1], colours[:, 2:]
    adapted = np.linalg.solve(_BRADFORD, (_BRADFORD @ d65 / (_BRADFORD @ white))[:, None] * _BRADFORD)
    return adapted @ (rgb * np.linalg.solve(rgb, white))
