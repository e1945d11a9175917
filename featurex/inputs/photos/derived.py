"""Values that are derived from what a study stores of a photo, so that the photo itself is not needed again.

To add one, write a function of a `StoredPhoto` and give it a line in `DERIVATIONS`. New photos get its values
from `PhotoRecipe.examine`, and the records of an older study get them from `completion.completed`.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from featurex.colour.cast import light_colours
from featurex.faces.alignment import AlignedFace
from featurex.landmarks import copies, quality
from featurex.landmarks.occlusion import find_occlusion
from featurex.pose import standardise


@dataclass(frozen=True)
class StoredPhoto:
    """The data that a study stores of a photo."""

    face: AlignedFace  # as it is read from `faces/`, so that an old and a new record get the same values
    landmarks: np.ndarray  # in the photo's pixels
    facts: Mapping[str, Any]  # such as `width`, and the results of the earlier derivations


class Derivation(NamedTuple):
    """A function that returns values by name. Arrays go into the record, and other values into its JSON facts."""

    name: str
    revision: int  # Raise this number when the same stored photo would give other values.
    derive: Callable[[StoredPhoto], Mapping[str, Any]]
    indexed: tuple[str, ...] = ()  # the names of the arrays that are also stacked in the index


def _pose(photo: StoredPhoto) -> Mapping[str, Any]:
    face, scheme = photo.face, photo.face.scheme
    # In a study with a lab's own template, the named points always come from the detector.
    named = replace(face, landmarks=scheme.named_points(face.landmarks), scheme=scheme.named)
    by_hand = photo.facts.get("landmarks") in ("file", "corrected") and not scheme.halves
    standard = standardise(named, scheme.named_points(photo.landmarks), by_hand)
    return {
        **quality.pose_and_expression(photo.landmarks, photo.face.scheme),
        # The 3D fit replaces the rough angles that the landmarks alone give.
        "yaw": standard.yaw,
        "pitch": standard.pitch,
        "turn": abs(standard.yaw),
        "smile": standard.smile,
        "standardised": standard.landmarks,
    }


def _picture(photo: StoredPhoto) -> Mapping[str, Any]:
    inner = quality.inner_face(photo.face)
    small = {"thumbnail": copies.thumbnail(inner), "miniature": copies.miniature(inner)}
    return {**quality.image_quality(inner), **small, "light_colours": light_colours(photo.face)}


def _occlusion(photo: StoredPhoto) -> Mapping[str, Any]:
    found = find_occlusion(photo.face)
    return {
        "covered": found.covered,
        "spectacles": int(found.spectacles),
        "eye_looks_closed": found.eye_looks_closed,
    }


# The derivations run in this order.
DERIVATIONS = (
    Derivation("pose", 5, _pose, ("standardised",)),
    Derivation("picture", 2, _picture, ("thumbnail", "miniature")),
    Derivation("occlusion", 2, _occlusion),
)  # fmt: skip


def revisions() -> dict[str, int]:
    """Return the current revision of each derivation."""
    return {each.name: each.revision for each in DERIVATIONS}


def indexed_arrays() -> tuple[str, ...]:
    """List the derived arrays that the index holds."""
    return tuple(name for each in DERIVATIONS for name in each.indexed)


def lacking(facts: Mapping[str, Any]) -> list[Derivation]:
    """List the derivations whose values a record with these facts lacks, or holds by an earlier definition."""
    return [each for each in DERIVATIONS if facts.get("derived", {}).get(each.name) != each.revision]


def derive(photo: StoredPhoto, wanted: Iterable[Derivation]) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Run some derivations, and return all the photo's facts and its new arrays."""
    facts = dict(photo.facts)
    arrays: dict[str, np.ndarray] = {}
    for each in wanted:
        for name, value in each.derive(replace(photo, facts=facts)).items():
            (arrays if isinstance(value, np.ndarray) else facts)[name] = value
        facts["derived"] = {**facts.get("derived", {}), each.name: each.revision}
    return facts, arrays
