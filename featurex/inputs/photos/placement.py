"""The placement of a landmark file's points on their photo, whichever way the file's axes run."""

import logging
from collections.abc import Sequence

import numpy as np

from featurex.errors import InputError, counted, listing
from featurex.formats.shapes import Specimen
from featurex.landmarks import Face
from featurex.schemes import SALIENT, Scheme
from featurex.shape.handedness import is_mirrored_face
from featurex.store.index import Entry

log = logging.getLogger("featurex")
_REVERSALS = {"y": "y ran the other way", "x": "x ran the other way", "sides": "left and right were swapped"}
# Points lie on the detected face if their mean distance from the detector's points is below this, in pupil
# distances.
_ON_THE_FACE = 0.2
# For points without names, in pupil distances: the largest median distance to the nearest detected point, and the
# smallest extent.
_NEAR_THE_FACE, _LEAST_EXTENT = 0.35, 0.2
_FEWEST_TO_REVERSE = 20


def placed(
    specimen: Specimen, scheme: Scheme, size: tuple[int, int], found: Face | None
) -> tuple[np.ndarray, str]:
    """Return the points in pixels, and what was reversed to put them on the face: "y", "x", "sides" or ""."""
    points = specimen.on_photo(size)
    if len(points) != (count := scheme.shown.size):
        raise InputError(f"Its landmark file has {len(points)} points, and the others have {count}.")
    if not np.isfinite(points).all():
        return points, ""
    if scheme.halves:
        return _placed_own_points(points, size[1], found)
    if found is not None:
        readings = _readings(points, scheme, size)
        seen = found.scheme.points(found.landmarks, SALIENT)
        gaps = [np.linalg.norm(scheme.points(each, SALIENT) - seen, axis=1).mean() for each, _ in readings]
        pupil_distance = found.scheme.pupil_distance(found.landmarks)
        if min(gaps) < _ON_THE_FACE * pupil_distance:
            return readings[int(np.argmin(gaps))]
    if is_mirrored_face(points, scheme):
        raise InputError(
            "Its landmarks are a face's mirror image, and reversing an axis does not put them on a face in "
            "the photo. Check which way the file's y runs, and that the file belongs to this photo."
        )
    return points, ""


def _placed_own_points(points: np.ndarray, height: int, found: Face | None) -> tuple[np.ndarray, str]:
    """Place a lab's own unnamed points on the face, and append the detector's named points."""
    if found is None:
        raise InputError(
            "No face was found, and a face is needed to align the photo. Use a photo taken from the front."
        )
    named = found.scheme.named_points(found.landmarks)
    unit = found.scheme.pupil_distance(found.landmarks)

    def gap(reading: tuple[np.ndarray, str]) -> float:
        return float(np.median(np.linalg.norm(reading[0][:, None] - named, axis=2).min(axis=1)) / unit)

    best = min(_as_given(points, height), key=gap)
    turned = min(_with_y_reversed(points, height), key=gap)
    # With few points, the reversed version can be nearer by chance.
    if gap(turned) < gap(best) / 2 and (len(points) >= _FEWEST_TO_REVERSE or gap(best) > _NEAR_THE_FACE):
        best = turned
    if gap(best) > _NEAR_THE_FACE or np.ptp(best[0], axis=0).max() < _LEAST_EXTENT * unit:
        raise InputError(
            "Its landmarks do not lie on the largest face in the photo. Check that they were placed on a "
            "copy of the photo that has the same size."
        )
    return np.concatenate([best[0], named]), best[1]


def say_turned(entries: Sequence[Entry]) -> None:
    for turned, fault in _REVERSALS.items():
        if ids := [entry.id for entry in entries if entry.facts.get("turned_back") == turned]:
            log.warning(
                "Turned back the landmarks of %s, where %s: %s.",
                counted(len(ids), "photo"),
                fault,
                listing(ids),
            )


def _readings(points: np.ndarray, scheme: Scheme, size: tuple[int, int]) -> list[tuple[np.ndarray, str]]:
    width, height = size
    if not is_mirrored_face(points, scheme):
        return _as_given(points, height)
    readings = [*_with_y_reversed(points, height), (points * (-1, 1) + (width, 0), "x")]
    if scheme.pairs:
        readings.append((points[scheme.mirror], "sides"))
    return readings


def _as_given(points: np.ndarray, height: int) -> list[tuple[np.ndarray, str]]:
    # A template that was exported without its photo counts y from the bottom, and so is negative.
    return [(points, ""), (points + np.array([0, height]), "")]


def _with_y_reversed(points: np.ndarray, height: int) -> list[tuple[np.ndarray, str]]:
    return [(each, "y") for each, _ in _as_given(points * (1, -1), height)]
