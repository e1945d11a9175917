"""Find imported specimens that are mirror images. Turn them back where that is certain, and refuse the others."""

import logging
from dataclasses import replace

import numpy as np

from featurex.errors import counted, listing
from featurex.inputs.assessment import Assessment
from featurex.schemes import PUPILS, Scheme
from featurex.shape.handedness import handedness, is_mirrored_face
from featurex.store.documents import DIGEST_LENGTH, json_digest
from featurex.store.index import Entry, Index

log = logging.getLogger("featurex")
_X, _Y = 0, 1
TURNED = "turned_back"  # the fact that holds the axis that was reversed


def turned_back(index: Index, scheme: Scheme | None) -> Index:
    """Reverse y or z in the specimens where that axis points the wrong way.

    A reversed x is not corrected. In a face it looks the same as swapped left and right points, and reversing x
    would then put each asymmetry on the wrong side.
    """
    landmarks = index.arrays["landmarks"]
    if not len(landmarks):
        return index
    found = handedness(landmarks)
    axes = np.where(found.axes == _X, -1, found.axes)
    if scheme and landmarks.shape[2] == 2:
        # A face's own points tell which way is up, even where most of the sample is wrong.
        is_inverted = _are_inverted(landmarks, scheme)
        if is_inverted.any():
            axes = np.where(is_inverted, _Y, -1)
    if not len(rows := np.flatnonzero(axes >= 0)):
        return index
    landmarks, made = landmarks.copy(), index.made
    landmarks[rows, :, axes[rows]] *= -1
    turned = {made[row].id: _turned(made[row], "xyz"[axes[row]]) for row in rows}
    log.warning(
        "Turned back %s whose %s ran the other way: %s.",
        counted(len(turned), "mirrored specimen"),
        " or ".join(sorted({"xyz"[axis] for axis in axes[rows]})),
        listing(turned),
    )
    entries = [turned.get(entry.id, entry) for entry in index.entries]
    return Index(entries, {"landmarks": landmarks}, index.common)


def refuse_mirrored(
    landmarks: np.ndarray, scheme: Scheme | None, assessments: list[Assessment]
) -> np.ndarray:
    """Mark the remaining mirror images as failed, and return a mask of them."""
    mirrored = handedness(landmarks).mirrored
    if (
        mirrored.any()
        and scheme
        and landmarks.shape[2] == 2
        and not is_mirrored_face(landmarks, scheme).all()
    ):
        mirrored = is_mirrored_face(landmarks, scheme)
    reason = (
        "The specimen is a mirror image of the others. If its left and right points are swapped, swap them back; "
        "if its picture or scan was mirrored, reverse its x."
    )
    for row in np.flatnonzero(mirrored):
        assessments[row].check(2, reason, fails=True)
    return mirrored


def _are_inverted(landmarks: np.ndarray, scheme: Scheme) -> np.ndarray:
    """Tell for each face whether its chin is above its eyes while its right eye is on the left, as in a photo."""
    right, left, chin = np.moveaxis(scheme.points(landmarks, (*PUPILS, "chin")), 1, 0)
    across, down = left - right, chin - (left + right) / 2
    return (across[:, _X] > abs(across[:, _Y])) & (-down[:, _Y] > abs(down[:, _X]))


def _turned(entry: Entry, axis: str) -> Entry:
    """Record that an axis was reversed. A later wave of specimens may become the majority and reverse it again."""
    axes = "".join(sorted(set(entry.facts.get(TURNED, "")) ^ {axis}))
    key = json_digest(entry.digest, axes) if axes else entry.digest
    return replace(entry, facts=entry.facts | {TURNED: axes}, key=key, outcome=key[:DIGEST_LENGTH])
