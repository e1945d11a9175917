"""Turn the image of one fingerprint into its record."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import cv2
import numpy as np

from featurex.errors import InputError
from featurex.formats.photos import decode, encode
from featurex.inputs.recipe import InputFile, Record
from featurex.store.documents import digest_of
from featurex.store.index import Entry

# Raise it when the same print would give another record.
REVISION = 2


@dataclass(frozen=True)
class PrintRecipe:
    kind: ClassVar[str] = "prints"
    label: ClassVar[str] = "Finding minutiae"
    indexed: ClassVar[tuple[str, ...]] = ("fingerprint",)
    least_parallel: ClassVar[int] = 24

    def dependencies(self, file: InputFile, entry: Entry) -> Any:
        return REVISION

    def fill(
        self, record: Record, file: InputFile, data: bytes, entry: Entry, old: Mapping[str, Any]
    ) -> None:
        from featurex.descriptors.minutiae import CHOSEN, chosen_minutiae, find_minutiae, fingerprint_feature
        from featurex.descriptors.minutiae.overlay import overlay

        grey = _grey(data)
        record.contents = [_digest(grey)]
        found = find_minutiae(grey)
        try:
            feature, fault = fingerprint_feature(found), ""
        except InputError as error:
            # It keeps its record, so that its overlay shows what went wrong.
            feature, fault = np.full(3 * CHOSEN, np.nan), str(error)
        record.arrays = {
            "fingerprint": feature,
            "minutiae": np.column_stack([found.points, found.directions]),
            "chosen": chosen_minutiae(found),
        }
        picture = overlay(grey, found)
        record.facts = {
            "minutiae": len(found.points),
            "centre": "core" if found.has_core else "centroid",
            "centre_x": float(found.centre[0]),
            "centre_y": float(found.centre[1]),
            "ridge_period": found.period,
            "clarity": found.clarity,
            "width": grey.shape[1],
            "height": grey.shape[0],
            "regions": found.regions,
            "fault": fault,
            "overlay": picture.shape[1::-1],
        }
        record.pictures = {f"minutiae/{file.stem}.jpg": encode(picture, ".jpg")}


def _grey(data: bytes) -> np.ndarray:
    return cv2.cvtColor(decode(data), cv2.COLOR_RGB2GRAY)


def _digest(grey: np.ndarray) -> str:
    return digest_of(np.array(grey.shape), grey)
