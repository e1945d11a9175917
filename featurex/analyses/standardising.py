"""The rules on which photos give a standardised shape or an asymmetry, and the sentences that report them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from featurex.errors import InputError, counted
from featurex.inputs.sample import Sample
from featurex.pose.limits import AVERAGENESS_TURN, FRONTAL_TURN, MOST_PITCH, MOST_TURN, SYMMETRIC_TURN

TOO_TURNED = f"the head is turned over {MOST_TURN}° or tipped over {MOST_PITCH}°"
NOT_FRONTAL = f"the head is turned over {FRONTAL_TURN}°"
ASYMMETRIES = ("asymmetry", "fluctuating_asymmetry")


def is_in_range(sample: Sample) -> np.ndarray:
    """Tell for each input whether its shape is reliable. Only standardised shapes of extreme poses are not."""
    if not sample.is_standardised:
        return np.ones(len(sample.ids), bool)
    return ~are_too_turned([entry.facts for entry in sample.entries])


def are_too_turned(photos: Sequence[Mapping[str, Any]]) -> np.ndarray:
    """Tell from their facts which photos have a pose too extreme to standardise. A photo with no face has not."""
    turns, pitches = (np.array([each.get(name) for each in photos], float) for name in ("turn", "pitch"))
    return (turns > MOST_TURN) | (abs(pitches) > MOST_PITCH)


def shows_asymmetry(sample: Sample) -> np.ndarray:
    """Tell for each input whether its asymmetry is reliable. Only standardised shapes of turned heads fail."""
    if not sample.is_standardised:
        return np.ones(len(sample.ids), bool)
    return sample.facts("turn") <= FRONTAL_TURN


def for_analysis(sample: Sample, as_photographed: bool) -> Sample:
    """Return the inputs whose shapes an analysis uses, standardised unless the user declined."""
    if as_photographed or not (sample := sample.standardised).is_standardised:
        return sample
    if not len(places := np.flatnonzero(is_in_range(sample))):
        raise InputError(
            f"No photo gives a standardised shape, because in each photo {TOO_TURNED}. Give `as_photographed`."
        )
    return sample.take(places)


def why_missing(name: str) -> str:
    """Say why a photo can lack a standardised measure."""
    if name == "averageness":
        return f"the head is turned over {AVERAGENESS_TURN}° or tipped over {MOST_PITCH}°"
    return NOT_FRONTAL if name in ASYMMETRIES else TOO_TURNED


def missing_note(name: str, count: int, reason: str) -> str:
    return f"There is no {name} for {counted(count, 'photo')}, in which {reason}."


def methods(sample: Sample) -> str:
    """Say what was done about pose and expression. Scans and 3D points need no sentence."""
    if sample.is_standardised:
        own = (
            " The points of the lab’s template moved with the detector’s points around them. From a turn of "
            f"{SYMMETRIC_TURN}°, they were estimated from the detector’s points alone."
        )
        return (
            "Each photo’s landmarks were standardised to a level, frontal face at rest. The landmarks took "
            "their depths from a 3D face mesh, and the mesh’s rotation was undone. What remained of the "
            "pose, and any smile beyond the range of neutral faces, was removed by regressions that had been "
            "learnt from repeated photos of the Face Research Lab London Set. A face kept its asymmetry up "
            f"to a turn of {FRONTAL_TURN}°, and was made fully symmetric from "
            f"{SYMMETRIC_TURN}°.{own if sample.collection.own_template else ''}"
        )
    if sample.kind == "photos":
        return "The landmarks were analysed as photographed, with the head’s pose and the expression in them."
    if sample.index.arrays["landmarks"].shape[2] == 2:
        return (
            "The points were imported without photos, so they were not standardised for pose or expression."
        )
    return ""
