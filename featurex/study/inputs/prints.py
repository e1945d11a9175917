"""A study's fingerprints: what is made of each, and the checks of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from featurex.errors import InputError
from featurex.formats.suffixes import PHOTO_SUFFIXES
from featurex.parallel import Workers
from featurex.report.quality import Picture
from featurex.study.folder import Folder
from featurex.study.inputs.index import Entry, Index
from featurex.study.inputs.intake import Made, take_in
from featurex.study.inputs.kinds import Assessment, Kind
from featurex.study.inputs.sources import Source, gather

# Raise it when the same print would give another record.
_REVISION = 2
_CLEAR = 0.45


@dataclass(frozen=True)
class PrintRecipe:
    kind: ClassVar[str] = "prints"
    indexed: ClassVar[tuple[str, ...]] = ("fingerprint",)
    least_parallel: ClassVar[int] = 24

    def settings(self, source: Source, digest: str) -> Any:
        return _REVISION

    def make(self, source: Source, data: bytes, digest: str, old: Mapping[str, np.ndarray]) -> Made:
        import cv2

        from featurex.descriptors.minutiae import CHOSEN, chosen_minutiae, find_minutiae, fingerprint_feature
        from featurex.descriptors.minutiae.overlay import overlay
        from featurex.formats.photos import decode, encode

        grey = cv2.cvtColor(decode(data), cv2.COLOR_RGB2GRAY)
        found = find_minutiae(grey)
        try:
            feature, fault = fingerprint_feature(found), ""
        except InputError as error:
            # It keeps its record, so that its overlay shows what went wrong.
            feature, fault = np.full(3 * CHOSEN, np.nan), str(error)
        arrays = {
            "fingerprint": feature,
            "minutiae": np.column_stack([found.points, found.directions]),
            "chosen": chosen_minutiae(found),
        }
        picture = overlay(grey, found)
        facts = {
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
        return Made(arrays, facts, {_overlay_name(source.id): encode(picture, ".jpg")})


@dataclass(frozen=True)
class Fingerprinting:
    """Prints that have been found, and can be processed."""

    folders: list[str]
    sources: list[Source]

    @classmethod
    def plan(cls, folder: Folder, prints: Path) -> "Fingerprinting":
        return cls(*gather(folder, "prints", prints, PHOTO_SUFFIXES))

    @property
    def ids(self) -> list[str]:
        return [source.id for source in self.sources]

    def run(self, folder: Folder, workers: Workers) -> tuple[Index, int]:
        folder.state["inputs"]["prints"] = {"folders": self.folders}
        folder.save()
        return take_in(folder, PrintRecipe(), self.sources, workers, "Finding minutiae")


def _overlay_name(id: str) -> str:
    return f"minutiae/{id}.jpg"


def _assess(index: Index, state: dict[str, Any]) -> list[Assessment]:
    return [_assess_print(entry.facts) for entry in index.made]


def _assess_print(facts: dict[str, Any]) -> Assessment:
    result = Assessment({name: facts[name] for name in _COLUMNS})
    result.check(2 * bool(facts["fault"]), facts["fault"], fails=True)
    result.check(_CLEAR / facts["clarity"], "Its ridges are unclear, so some minutiae may be false.")
    if facts["centre"] != "core":
        result.check(
            1.1, "It shows no core (a plain arch has none), so its minutiae are placed about its centroid."
        )
    if facts["regions"] > 1:
        result.check(1.5, f"It shows {facts['regions']} separate areas of ridges; the largest was used.")
    return result


def _picture(index: Index, state: dict[str, Any], row: int, entry: Entry) -> Picture:
    width, height = entry.facts["overlay"]
    return Picture(_overlay_name(entry.id), (width, height))


def _methods(state: dict[str, Any]) -> str:
    return (
        "Each fingerprint was scaled to a common ridge period, segmented and enhanced with oriented Gabor "
        "filters. Minutiae were located as spirals of the ridge phase, and those at the border, in unclear "
        "areas or in close opposed pairs were dropped. The 16 nearest the core, in clockwise order, each "
        "gave a position, in ridge periods from the core, and a direction. The centroid stood in for a "
        "missing core."
    )


_COLUMNS = ("minutiae", "centre", "centre_x", "centre_y", "ridge_period", "clarity", "width", "height")
KIND = Kind("print", _COLUMNS, _assess, _picture, _methods, PHOTO_SUFFIXES)
