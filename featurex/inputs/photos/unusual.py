"""The checks of pose, expression and light, which depend on what is usual in a study.

A smile or a turned head is a fault among neutral, frontal photos. It is normal among snapshots, and in a study
that photographs everybody both ways.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from featurex.colour.cast import casts
from featurex.inputs.assessment import Assessment

# A photo is unusual if it is `_OUTLIER_FACTOR` as far from the median as the most extreme `_TAIL_SHARE` of the study's
# photos.
_OUTLIER_FACTOR, _TAIL_SHARE, _SMALL_SAMPLE = 2, 0.15, 8
# Smaller differences than these are never unusual, since participants in a studio differ this much. Angles are in
# degrees.
_LEAST_ANGLES = {"yaw": 15, "pitch": 18, "roll": 15}
_LEAST_CAST, _LEAST_SMILE = 0.45, 0.45
# MediaPipe's own points leave a gap between full lips that are closed.
_OPEN_MOUTH, _OPEN_MEDIAPIPE_MOUTH = 0.055, 0.15
_POSES = {
    "yaw": "The head is turned about {:.0f}° further to one side than is usual in this study.",
    "pitch": "The head is tipped about {:.0f}° further {} than is usual in this study.",
    "roll": "The face leans {:.0f}° more than is usual in this study; it was levelled.",
}
# An unusual photo is still used, so its severity is capped below the severity of photos that are not used.
_MAX_SEVERITY = 2


def check_unusual(photos: Sequence[Assessment], scheme: str) -> None:
    """Flag the photos whose pose, expression or light differs from the rest of the study."""
    photos = [photo for photo in photos if not photo.withheld]
    for name in _POSES:
        _check_angle(photos, name)
    _check_expression([photo for photo in photos if "mouth" not in photo.hidden], scheme)
    # A greyscale photo has no `skin_a`, and no cast.
    _check_light([photo for photo in photos if {"skin_a", "light_colours"} <= photo.columns.keys()])


def _check_angle(photos: Sequence[Assessment], name: str) -> None:
    angles = np.array([photo.columns[name] for photo in photos])
    offsets = angles - np.median(angles) if photos else angles
    for photo, offset, severity in zip(
        photos, offsets, _severities(abs(offsets), _LEAST_ANGLES[name]), strict=True
    ):
        photo.check(severity, _POSES[name].format(abs(offset), "up" if offset > 0 else "down"))


def _check_expression(photos: Sequence[Assessment], scheme: str) -> None:
    widest = _OPEN_MEDIAPIPE_MOUTH if scheme == "mediapipe" else _OPEN_MOUTH
    openings = np.array([photo.columns["mouth_opening"] / widest for photo in photos])
    smiles = np.array([(photo.columns.get("smile") or 0) / _LEAST_SMILE for photo in photos])
    if photos and _usual(np.maximum(openings, smiles)) <= 1:
        for photo, opening, smile in zip(photos, openings, smiles, strict=True):
            finding = "The face smiles" if smile > 1 else "The mouth is open"
            photo.check(min(max(opening, smile), 1.5), f"{finding}, which is unusual in this study.")


def _check_light(photos: Sequence[Assessment]) -> None:
    if not photos:
        return
    sizes = casts(np.array([photo.columns["light_colours"] for photo in photos]))
    for photo, size, severity in zip(photos, sizes.tolist(), _severities(sizes, _LEAST_CAST), strict=True):
        photo.columns["colour_cast"] = size
        photo.check(
            severity,
            "The light has another colour than the usual light in this study, which changes the skin colour.",
        )


def _severities(distances: np.ndarray, least: float) -> Iterator[float]:
    """Compute each photo's severity from its distance to the typical photo."""
    if len(distances):
        yield from np.minimum(
            distances / max(least, _OUTLIER_FACTOR * _usual(distances)), _MAX_SEVERITY
        ).tolist()


def _usual(values: np.ndarray) -> float:
    """Return the value that `_TAIL_SHARE` of the photos reach, so that one or two outliers cannot set it."""
    count = max(math.ceil(_TAIL_SHARE * len(values)), 2 if len(values) < _SMALL_SAMPLE else 3)
    return float(np.sort(values)[-min(count, len(values))])
