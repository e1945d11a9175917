"""Ratios, angles and distances of a face, from its named points in 2D or 3D. docs/measures.md defines them."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from featurex.schemes import Scheme

Named = Mapping[str, np.ndarray]  # each name's (n, dims) points

MEASURES = {
    "fwhr": "fWHR",
    "lower_face_ratio": "Lower-face ratio",
    "eye_mouth_eye_angle": "Eye–mouth–eye angle (°)",
    "cheekbone_prominence": "Cheekbone prominence",
    "asymmetry": "Asymmetry",
    "fluctuating_asymmetry": "Fluctuating asymmetry",
    "averageness": "Averageness",
    "centroid_size": "Centroid size",
}
# In millimetres, so for scans alone. Each is the straight line between its two ends.
DISTANCES = {
    "outer_eye_width": "Outer eye width",
    "inner_eye_width": "Inner eye width",
    "nose_width": "Nose width",
    "mouth_width": "Mouth width",
    "face_width": "Face width",
    "nose_height": "Nose height",
    "face_height": "Face height",
    "fissure_length": "Fissure length",
    "nasal_protrusion": "Nasal protrusion",
    "philtrum_height": "Philtrum height",
    "lip_height": "Lip height",
    "jaw_width": "Jaw width",
    "tragion_width": "Tragion width",
}
# The angles of the profile, which only scans show. Each is at the middle one of its three points.
ANGLES = {"nasolabial_angle": "Nasolabial angle (°)", "facial_convexity": "Facial convexity (°)"}
_ARMS = {
    "nasolabial_angle": ("columella", "subnasale", "upper_lip_top"),
    "facial_convexity": ("glabella", "subnasale", "pogonion"),
}
# In pupil distances, for faces of unknown scale.
FEATURE_SIZES = {
    "eye_size": "Eye size",
    "brow_height": "Brow height",
    "nose_width": "Nose width",
    "nose_length": "Nose length",
    "lip_fullness": "Lip fullness",
    "mouth_width": "Mouth width",
    "jaw_width": "Jaw width",
    "chin_height": "Chin height",
}
_ENDS = {
    "outer_eye_width": ("right_eye_outer", "left_eye_outer"),
    "inner_eye_width": ("right_eye_inner", "left_eye_inner"),
    "nose_width": ("right_nose_wing", "left_nose_wing"),
    "mouth_width": ("right_mouth_corner", "left_mouth_corner"),
    "face_width": ("right_cheek", "left_cheek"),
    "nose_height": ("nose_root", "subnasale"),
    "face_height": ("nose_root", "chin"),
    "right_fissure": ("right_eye_inner", "right_eye_outer"),
    "left_fissure": ("left_eye_inner", "left_eye_outer"),
    "nasal_protrusion": ("subnasale", "nose_tip"),
    "philtrum_height": ("subnasale", "upper_lip_top"),
    "lip_height": ("upper_lip_top", "lower_lip_bottom"),
    "jaw_width": ("right_jaw", "left_jaw"),
    "tragion_width": ("right_tragion", "left_tragion"),
}


def face_axes(points: Named) -> tuple[np.ndarray, np.ndarray]:
    """Return two unit vectors: along the pupils to the face's left, and at right angles away from the chin."""
    across = _unit(points["left_pupil"] - points["right_pupil"])
    up = points["left_pupil"] - points["chin" if "chin" in points else "lower_lip_bottom"]
    return across, _unit(up - across * (up * across).sum(axis=-1, keepdims=True))


def widest_points(points: Named, outline: np.ndarray) -> dict[str, np.ndarray]:
    """Return `right_cheek` and `left_cheek`, the outermost points of each (n, k, dims) face outline."""
    places, rows = np.einsum("nkd,nd->nk", outline, face_axes(points)[0]), np.arange(len(outline))
    return {
        "right_cheek": outline[rows, places.argmin(axis=1)],
        "left_cheek": outline[rows, places.argmax(axis=1)],
    }


def distances(points: Named, widths: Named) -> dict[str, np.ndarray]:
    """Measure the `DISTANCES` whose points are present. `widths` is the same as for `proportions`."""
    found = {name: widths[at] for name, at in (("face_width", "cheek"), ("jaw_width", "jaw")) if at in widths}
    for name, (start, end) in _ENDS.items():
        if start in points and end in points:
            found[name] = np.linalg.norm(points[start] - points[end], axis=-1)
    if "right_fissure" in found and "left_fissure" in found:
        found["fissure_length"] = (found["right_fissure"] + found["left_fissure"]) / 2
    return {name: found[name] for name in DISTANCES if name in found}


def angle_at(corner: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the angle at a corner between two other (n, dims) points, from 0 to 180 degrees."""
    cosines = (_unit(first - corner) * _unit(second - corner)).sum(axis=-1)
    return np.degrees(np.arccos(cosines.clip(-1, 1)))


def profile_angles(points: Named) -> dict[str, np.ndarray]:
    """Measure those of `ANGLES` whose 3D points are there, in degrees and as they are seen from the side.

    An angle is taken on the side that faces the back of the head for the convexity, which is over 180° in a concave
    profile, and on the side that faces the air for the nasolabial angle.
    """
    found = {}
    for name, arms in _ARMS.items():
        if {*arms, "left_eye_outer", "right_eye_outer"} <= points.keys():
            across = _unit(points["left_eye_outer"] - points["right_eye_outer"])
            upper, lower = (np.cross(points[end] - points[arms[1]], across) for end in arms[::2])
            turn = np.arctan2((np.cross(upper, lower) * across).sum(axis=-1), (upper * lower).sum(axis=-1))
            found[name] = np.degrees(turn if name == "nasolabial_angle" else -turn) % 360
    return found


def proportions(points: Named, widths: Named | None = None) -> dict[str, np.ndarray]:
    """Measure the four anatomical ratios and angles, as far as their points are present.

    `widths` may hold the (n,) widths at the `cheek` and the `jaw`, for faces that have no points there.
    """

    def width(name: str) -> np.ndarray:
        if widths and not {f"left_{name}", f"right_{name}"} <= points.keys():
            return widths[name]
        return ((points[f"left_{name}"] - points[f"right_{name}"]) * face_axes(points)[0]).sum(axis=-1)

    def height(top: np.ndarray, bottom: str) -> np.ndarray:
        return ((top - points[bottom]) * face_axes(points)[1]).sum(axis=-1)

    def eye_mouth_eye() -> np.ndarray:
        mouth = (points["upper_lip_bottom"] + points["lower_lip_top"]) / 2
        return angle_at(mouth, points["right_pupil"], points["left_pupil"])

    formulas = {
        "fwhr": lambda: (
            width("cheek") / height((points["right_eye_top"] + points["left_eye_top"]) / 2, "upper_lip_top")
        ),
        "lower_face_ratio": lambda: height(points["subnasale"], "chin") / height(points["nose_root"], "chin"),
        "eye_mouth_eye_angle": eye_mouth_eye,
        "cheekbone_prominence": lambda: width("cheek") / width("jaw"),
    }
    found = {}
    for name, formula in formulas.items():
        with suppress(KeyError):
            found[name] = formula()
    return found


def feature_sizes(points: Named) -> dict[str, np.ndarray]:
    """Measure `FEATURE_SIZES` from a scheme's named points and the middles of the brows, such as `left_brow`."""
    across, up = face_axes(points)

    def width(name: str) -> np.ndarray:
        return ((points[f"left_{name}"] - points[f"right_{name}"]) * across).sum(axis=-1)

    def height(top: str, bottom: str) -> np.ndarray:
        return ((points[top] - points[bottom]) * up).sum(axis=-1)

    def eye_size(side: str) -> np.ndarray:
        length = np.linalg.norm(points[f"{side}_eye_outer"] - points[f"{side}_eye_inner"], axis=-1)
        return np.sqrt(length * height(f"{side}_eye_top", f"{side}_eye_bottom").clip(0))

    def brow_height(side: str) -> np.ndarray:
        # The corners stay in place when the gaze moves, and the pupil does not.
        return (height(f"{side}_brow", f"{side}_eye_outer") + height(f"{side}_brow", f"{side}_eye_inner")) / 2

    sizes = {
        "eye_size": (eye_size("right") + eye_size("left")) / 2,
        "brow_height": (brow_height("right") + brow_height("left")) / 2,
        "nose_width": width("nose_wing"),
        "nose_length": height("nose_root", "subnasale"),
        "lip_fullness": height("upper_lip_top", "upper_lip_bottom")
        + height("lower_lip_top", "lower_lip_bottom"),
        "mouth_width": width("mouth_corner"),
        "jaw_width": width("jaw"),
        "chin_height": height("lower_lip_bottom", "chin"),
    }
    return {name: size / width("pupil") for name, size in sizes.items()}


def named_landmarks(landmarks: np.ndarray, scheme: Scheme) -> dict[str, np.ndarray]:
    """Pick from (n, points, dims) landmarks all the points that the measures use."""
    points = {name: scheme.point(landmarks, name) for name in scheme.names}
    brows = {name: scheme.outline(landmarks, name).mean(axis=1) for name in ("right_brow", "left_brow")}
    return points | brows | widest_points(points, scheme.outline(landmarks, "jaw"))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
