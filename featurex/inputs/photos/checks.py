"""The quality checks of a study's photos."""

from typing import Any

import numpy as np

from featurex.errors import listing
from featurex.faces.alignment import levelled
from featurex.inputs.assessment import Assessment, check_shapes
from featurex.inputs.kind import Check
from featurex.inputs.photos.settings import PhotoSettings
from featurex.inputs.photos.standardised import standardised_points
from featurex.inputs.photos.unusual import check_unusual
from featurex.landmarks.copies import sets_of_copies
from featurex.landmarks.quality import FOREIGN_DISAGREEMENT, MOST_DISAGREEMENT
from featurex.report.formatting import with_and
from featurex.schemes import Scheme
from featurex.store.index import Index
from featurex.store.state import Collection

# fmt: off
COLUMNS = (
    "right_pupil_x", "right_pupil_y", "left_pupil_x", "left_pupil_y", "landmarks", "width", "height", "faces", "yaw",
    "turn", "pitch", "roll", "smile", "eye_opening", "mouth_opening",
    "sharpness", "steadiness", "brightness", "clipped",
    "colour_cast", "pupil_distance", "disagreement", "procrustes_distance", "spectacles", "hidden",
)
# fmt: on
# A photo's width and height are not listed as variables. Otherwise `height` would be found even in a study whose
# table has no body heights.
CHECKS = {
    "yaw": Check("The head's turn toward the right of the photo", "degrees", from_shape=True),
    "turn": Check("The size of the head's turn, to either side", "degrees", from_shape=True),
    "pitch": Check("The head's tilt upward", "degrees", from_shape=True),
    "roll": Check("The head's lean, clockwise", "degrees"),
    "smile": Check("The strength of the smile", "0 for a neutral face, 1 for a usual smile", from_shape=True),
    "eye_opening": Check("The height of the narrower eye divided by its width", "ratio", from_shape=True),
    "mouth_opening": Check("The gap between the lips", "pupil distances", from_shape=True),
    "pupil_distance": Check("The distance between the pupils in the photo", "px", from_shape=True),
    "sharpness": Check("The ratio of fine detail to coarser detail in the middle of the face", "ratio"),
    "steadiness": Check(
        "The ratio of fine detail to coarse detail, in the direction that has the least", "ratio"
    ),
    "brightness": Check("The brightness of the face's highlights", "0 to 1"),
    "clipped": Check("The share of the face that is white", "0 to 1"),
    "procrustes_distance": Check("The distance from the sample's mean shape", "", from_shape=True),
    "spectacles": Check("Whether the face has spectacles or sunglasses", "0 or 1"),
}
# The limits that docs/photos.md gives.
_MOST_YAW, _MOST_PITCH, _MOST_ROLL = 55, 35, 45
# In a profile the pupils come so close that the chin is this many pupil distances from them.
_PROFILE_YAW, _PROFILE_CHIN = 45, 3.6
_CLOSED_EYE, _NARROW_EYE = 0.1, 0.2
# The standardised shapes of 342 well-placed faces lay at most 0.1 from their set's mean.
_WIDEST_NATURAL_SHAPE = 0.11
_GAPING_MOUTH = 0.5
_LEAST_SKIN_A, _LEAST_SKIN_B = -3, -8
_LEAST_PUPIL_DISTANCE = 50
_LEAST_SHARPNESS, _LEAST_STEADINESS = 0.46, 2.5
_LEAST_BRIGHTNESS, _MOST_CLIPPED = 0.3, 0.15


def assess_photos(index: Index, collection: Collection) -> list[Assessment]:
    """Check each photo by itself, and against the study's other photos."""
    settings = PhotoSettings.from_json(collection.settings)
    scheme = collection.point_scheme
    chins = np.linalg.norm(scheme.point(levelled(index.arrays["landmarks"], scheme), "chin"), axis=1)
    assessments = [
        _assess_profile(entry.facts)
        if chin > _PROFILE_CHIN and abs(entry.facts["yaw"]) > _PROFILE_YAW
        else _assess_photo(entry.facts, settings)
        for entry, chin in zip(index.made, chins, strict=True)
    ]
    check_unusual(assessments, collection.scheme or "")
    for entry, assessment in zip(index.made, assessments, strict=True):
        by_hand = entry.facts["landmarks"] != "detector"
        if collection.points and not by_hand:
            assessment.check(1.1, "The photo has no landmark file, so the detector's points were used.")
        pixels = entry.facts["width"] * entry.facts["height"]
        assessment.merit = not assessment.withheld, by_hand, not assessment.reasons, pixels
    _check_shapes(index, scheme, assessments)
    _find_copies(index, assessments)
    return assessments


def _check_shapes(index: Index, scheme: Scheme, assessments: list[Assessment]) -> None:
    """Compare the standardised shapes, so that a face does not stand out for its pose or its smile."""
    if rows := [row for row, entry in enumerate(index.made) if "turn" in entry.facts]:
        check_shapes(
            standardised_points(index, scheme)[rows][:, scheme.on_face],
            [assessments[row] for row in rows],
            _WIDEST_NATURAL_SHAPE,
        )


def _find_copies(index: Index, assessments: list[Assessment]) -> None:
    sizes = np.array([entry.facts["pupil_distance"] for entry in index.made])
    # A record from an earlier version has no miniature until it is completed.
    miniatures = index.arrays.get("miniature", np.empty((len(sizes), 0), np.uint8))
    for copies in sets_of_copies(index.arrays["thumbnail"], miniatures, sizes):
        first, *others = copies
        for row in others:
            assessments[row].copy_of = first
        for row in copies if any(copies.values()) else ():
            # A face does not show which of two mirror images is the true one.
            assessments[row].check(1.5, "The copies are mirror images. Remove the one that was mirrored.")


def _assess_profile(facts: dict[str, Any]) -> Assessment:
    """Flag a profile and run no other check, since other checks would only describe its guessed points."""
    result = Assessment(dict(facts), withheld=True)
    result.check(3, "The head is in profile, so its points are guesses. It is not used until you accept it.")
    return result


def _assess_photo(facts: dict[str, Any], settings: PhotoSettings) -> Assessment:
    result = Assessment(dict(facts))
    _check_points(result, facts)
    if result.withheld:
        return result  # The other checks would look in the wrong places.
    _check_parts(result, facts)
    _check_pose(result, facts)
    _check_expression(result, facts)
    _check_picture(result, facts, settings)
    if "edited_file" in facts:
        result.check(
            2,
            "Its landmark file has different points from its correction, and the correction is used. "
            "To keep the correction, accept the face. To use the file, press Reset points on the review page.",
        )
    if facts.get("chosen_face") == "unseen":
        result.check(1.5, "The detector sees no face where its points were put.")
    if (faces := facts.get("faces", 1)) > 1 and "chosen_face" not in facts:
        result.check(faces / 1.5, f"The photo shows {faces} faces; the largest was used.")
    if misplaced := facts.get("misplaced"):
        result.check(
            2,
            f"These points lie far from where the template puts them (counted from 1): {listing(misplaced)}.",
        )
    return result


def _check_points(result: Assessment, facts: dict[str, Any]) -> None:
    """Compare points from a file or a correction with the detector's."""
    if not (gap := facts.get("disagreement")):
        return
    reason = (
        f"The points of the {facts['disputed']} lie {gap:.0%} of pupil distance from where the detector "
        "places them."
    )
    # A correction was made on this photo, but a landmark file may belong to another photo.
    if facts["landmarks"] == "file" and gap > FOREIGN_DISAGREEMENT:
        result.withheld = True
        reason += (
            " The landmark file may belong to another photo, so this photo is not used until you accept it."
        )
    result.check(gap / MOST_DISAGREEMENT, reason)


def _check_parts(result: Assessment, facts: dict[str, Any]) -> None:
    cut_off = facts.get("cut_off", [])
    covered = [part for part in facts.get("covered", []) if part not in cut_off]
    result.hidden = [*cut_off, *covered]
    if findings := [
        _sentence_about(parts, state) for parts, state in ((cut_off, "cut off"), (covered, "hidden")) if parts
    ]:
        result.check(
            3,
            " ".join([*findings, "Analyses that need such a part leave this face out until you accept it."]),
        )
    if at_edge := [part for part in facts.get("at_edge", []) if part not in result.hidden]:
        result.check(1.5, _sentence_about(at_edge, "at the photo's edge, and may be a little cut off"))


def _sentence_about(parts: list[str], state: str) -> str:
    """Write a sentence about some parts of the face, such as `The mouth and chin are hidden.`"""
    names = [f"{part}s" if part.startswith("eye") else part for part in parts]
    is_plural = len(names) > 1 or names[0].endswith("s")
    return f"The {with_and(names)} {'are' if is_plural else 'is'} {state}."


def _check_pose(result: Assessment, facts: dict[str, Any]) -> None:
    """Flag a pose that is too extreme for featurex to handle, whatever is usual in the study."""
    yaw, pitch, roll = (abs(facts[name]) for name in ("yaw", "pitch", "roll"))
    way = "up" if facts["pitch"] > 0 else "down"
    result.check(yaw / _MOST_YAW, f"The head is turned about {yaw:.0f}° to one side.")
    result.check(pitch / _MOST_PITCH, f"The head is tipped about {pitch:.0f}° {way}.")
    result.check(min(roll / _MOST_ROLL, 1.2), f"The face leans {roll:.0f}° in the photo; it was levelled.")


def _check_expression(result: Assessment, facts: dict[str, Any]) -> None:
    if "eye" not in result.hidden:
        least = _NARROW_EYE if facts.get("eye_looks_closed") else _CLOSED_EYE
        result.check(_shortfall(facts["eye_opening"], least, 2), "An eye is closed or nearly so.")
    if "mouth" not in result.hidden:
        result.check(min(facts["mouth_opening"] / _GAPING_MOUTH, 1.5), "The mouth is wide open.")


def _check_picture(result: Assessment, facts: dict[str, Any], settings: PhotoSettings) -> None:
    pupil_distance = facts["pupil_distance"]
    result.check(
        _shortfall(pupil_distance, _LEAST_PUPIL_DISTANCE, 2),
        f"The face is small: its pupils are {pupil_distance:.0f} px apart.",
    )
    if (pixels := min(pupil_distance, settings.pupil_distance, 100)) >= _LEAST_PUPIL_DISTANCE:
        # A face with fewer pixels has less of the finest detail without being out of focus.
        sharpness = min(facts["sharpness"] / (pixels / 100) ** 0.35, facts.get("edge_sharpness", 1))
        out_of_focus = _shortfall(sharpness, _LEAST_SHARPNESS, 2) ** 2
        shaken = _shortfall(facts.get("steadiness", np.inf), _LEAST_STEADINESS, 4)
        result.check(max(out_of_focus, shaken), "The photo is blurred.")
    result.check(_shortfall(facts["brightness"], _LEAST_BRIGHTNESS, 30), "The photo is underexposed.")
    result.check(
        min(facts["clipped"] / _MOST_CLIPPED, 3),
        f"The photo is overexposed: {facts['clipped']:.0%} of the face is white.",
    )
    if facts.get("skin_a", 0) < _LEAST_SKIN_A or facts.get("skin_b", 0) < _LEAST_SKIN_B:
        result.check(
            1.5,
            "The skin is green or blue in this photo, so the measured colour is not the person's real "
            "skin colour.",
        )


def _shortfall(value: float, least: float, worst: float) -> float:
    """Compute the severity of a value that should be at least `least`. The severity is at most `worst`."""
    return least / max(value, least / worst)
