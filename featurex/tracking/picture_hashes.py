"""Hashes that recognise a resized copy of a photo, even after the photo was erased.

A picture's hash changes little when the picture changes little. The hash is the signs of 256 random sums over
the face's thumbnail of 18 × 16 pixels.
"""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from featurex.landmarks.copies import THUMBNAIL_SIZE
from featurex.store.decisions import Exclusion
from featurex.store.index import Entry
from featurex.store.records import read_record

_BITS, _SHAPE = 256, THUMBNAIL_SIZE[::-1]
# In 142 sitters, copies differed in at most 11 bits, and two people in at least 27.
_MOST_DIFFERENT = 12


def picture_hash(thumbnail: np.ndarray) -> int:
    face = thumbnail.reshape(_SHAPE).astype(np.float32)
    # All faces share their coarse shading.
    detail = (face - cv2.GaussianBlur(face, (0, 0), 2)).ravel()
    return int.from_bytes(np.packbits(_signs() @ detail > 0).tobytes())


@cache
def _signs() -> np.ndarray:
    """Draw the signs from a hash function, since stored hashes must outlast any random generator."""
    stream = hashlib.shake_128(b"featurex likeness").digest(_BITS * _SHAPE[0] * _SHAPE[1] // 8)
    return np.unpackbits(np.frombuffer(stream, np.uint8)).reshape(_BITS, -1) * 2.0 - 1


def hashes_of(study: Path, entry: Entry) -> list[int]:
    """Return the hashes of a photo's face and of its mirror image, or nothing for any other input."""
    if (
        not entry.outputs
        or (thumbnail := read_record(study / entry.record, ["thumbnail"])[1].get("thumbnail")) is None
    ):
        return []
    return [picture_hash(thumbnail), picture_hash(thumbnail.reshape(_SHAPE)[:, ::-1])]


def note_pictures(study: Path, exclusion: Exclusion, entries: Iterable[Entry]) -> None:
    """Add the hashes of these photos to an exclusion."""
    found = (f"{each:x}" for entry in entries for each in hashes_of(study, entry)[:1])
    exclusion.picture_hashes = sorted({*exclusion.picture_hashes, *found})


def remembers(exclusion: Exclusion, hashes: list[int]) -> bool:
    """Tell whether a photo with these hashes looks like a copy of one that an exclusion has covered."""
    noted = (int(each, 16) for each in exclusion.picture_hashes)
    return any((one ^ other).bit_count() <= _MOST_DIFFERENT for other in noted for one in hashes)
