"""Measures of the quality of a photo and its landmarks."""

import math
from itertools import pairwise

import cv2
import numpy as np

from featurex.faces.alignment import AlignedFace, levelled
from featurex.schemes import PUPILS, REFERENCE_SHAPE, SALIENT, Scheme

# How far each salient point stands in front of the eyes, in pupil distances, on ICT-FaceKit's mean face.
# fmt: off
_DEPTHS = {
    "pupil": 0, "eye_outer": -0.12, "eye_inner": -0.03, "brow_outer": -0.22, "brow_inner": 0.2, "nose_root": 0.2,
    "nose_wing": 0.15, "subnasale": 0.33, "mouth_corner": 0.12, "upper_lip_top": 0.37, "lower_lip_bottom": 0.33,
    "jaw": -0.49, "chin": 0.16,
}
# fmt: on
_DEPTH = [_DEPTHS[name.removeprefix("right_").removeprefix("left_")] for name in SALIENT]
_TO_CAMERA = np.linalg.pinv(np.column_stack([REFERENCE_SHAPE, _DEPTH, np.ones(len(SALIENT))]))
# Brows to lower lip, in pupil distances: no background and little hair.
_INNER_FACE = np.array([[-0.8, -0.4], [0.8, 1.4]])
_INNER_SIZE = (160, 180)
# For each of twelve directions, the weights of the xx, xy and yy derivatives in the second derivative along it.
_ALONG = np.array(
    [[math.cos(a) ** 2, math.sin(2 * a), math.sin(a) ** 2] for a in np.radians(range(0, 180, 15))], np.float32
)
_MEDIAN_SQUARED_NORMAL = 0.455
# In pupil distances. In 142 photos, a lab's own points lay at most 0.036 from the detector's.
MOST_DISAGREEMENT, FOREIGN_DISAGREEMENT = 0.055, 0.08
_COMPARED = {
    "right eye": ("right_pupil", "right_eye_outer", "right_eye_inner"),
    "left eye": ("left_pupil", "left_eye_outer", "left_eye_inner"),
    "nose": ("right_nose_wing", "left_nose_wing", "subnasale"),
    "mouth": ("right_mouth_corner", "left_mouth_corner", "upper_lip_top", "lower_lip_bottom"),
}


def pose_and_expression(landmarks: np.ndarray, scheme: Scheme) -> dict[str, float]:
    """Measure the head's angles, the openings of the eyes and mouth, and the pupil distance.

    Angles are in degrees, positive toward the photo's right, up and clockwise. Openings are ratios.
    """
    right, left = scheme.points(landmarks, PUPILS)
    level = levelled(landmarks, scheme)
    across, down = (_TO_CAMERA @ scheme.points(level, SALIENT)).T

    def gap(first: str, second: str) -> float:
        return math.dist(*scheme.points(level, (first, second)).tolist())

    openings = [
        gap(f"{side}_eye_top", f"{side}_eye_bottom")
        / max(gap(f"{side}_eye_outer", f"{side}_eye_inner"), 1e-9)
        for side in ("right", "left")
    ]
    return {
        "yaw": float(np.degrees(np.arctan2(across[2], across[0]))),
        "pitch": float(np.degrees(np.arctan2(-down[2], down[1]))),
        "roll": float(np.degrees(np.arctan2(*(left - right)[::-1]))),
        "eye_opening": min(openings),
        "mouth_opening": gap("upper_lip_bottom", "lower_lip_top"),
        "pupil_distance": float(np.linalg.norm(left - right)),
    }


def inner_face(face: AlignedFace) -> np.ndarray:
    """Cut out the grey middle of a face, at a pupil distance of 100 px."""
    return cv2.resize(face.grey[face.window(_INNER_FACE)], _INNER_SIZE, interpolation=cv2.INTER_AREA)


def image_quality(inner: np.ndarray) -> dict[str, float]:
    """Measure the sharpness, steadiness, brightness and clipping of an inner face.

    Sharpness is the ratio of fine to coarser detail, and brightness is measured in the highlights. Neither depends
    much on skin tone. The finest detail reveals slight blur, but grain can be mistaken for that detail. So
    `edge_sharpness` measures the next coarser detail, above the grain. `sharpness` is the lower of the two.
    """
    blurred = [cv2.GaussianBlur(inner.astype(np.float32), (0, 0), 0.6)]
    for sigma in (1, 2, 3.5):
        blurred.append(cv2.GaussianBlur(blurred[-1], (0, 0), sigma))
    fine, middle, coarse = (finer - coarser for finer, coarser in pairwise(blurred))
    edges = math.sqrt(_power_above_grain(middle) / _power(coarse))
    shares = np.bincount(inner.ravel(), minlength=256).cumsum() / inner.size
    return {
        "sharpness": min(math.sqrt(_power(fine) / _power(middle)), edges),
        "edge_sharpness": edges,
        "steadiness": _steadiness(inner.astype(np.float32)),
        "brightness": float(shares.searchsorted(0.99) / 255),
        "clipped": float(1 - shares[249]),
    }


def _steadiness(inner: np.ndarray) -> float:
    """Compare fine with coarse detail in the direction that has least, since shake blurs only along its path."""
    fine = cv2.GaussianBlur(inner, (0, 0), 1.5)
    # Half the size holds all that is left at the coarse scale.
    coarse = cv2.GaussianBlur(fine[::2, ::2], (0, 0), 2.9)
    detail = _curvatures(fine)[:, 4:-4:2, 4:-4:2].reshape(3, -1)
    squares = (_ALONG @ detail) ** 2
    some = np.sort(squares[:, ::3])
    above_grain = squares.mean(axis=1) - some[:, some.shape[1] // 2] / _MEDIAN_SQUARED_NORMAL
    broad = ((_ALONG @ _curvatures(coarse)[:, 2:-2, 2:-2].reshape(3, -1) / 4) ** 2).mean(axis=1)
    return math.sqrt(max((above_grain / (broad + 1e-12)).min(), 0))


def _curvatures(image: np.ndarray) -> np.ndarray:
    return np.array([cv2.Sobel(image, -1, across, 2 - across) for across in (2, 1, 0)])


def _power(detail: np.ndarray) -> float:
    return max(cv2.norm(detail, cv2.NORM_L2SQR) / detail.size, 1e-12)


def _power_above_grain(detail: np.ndarray) -> float:
    """Return the power of the detail minus the power of the grain.

    Grain is everywhere and edges are few, so the median pixel gives the grain's power.
    """
    squares = (detail[::2, ::2] ** 2).ravel()
    grain = float(np.sort(squares)[squares.size // 2]) / _MEDIAN_SQUARED_NORMAL
    return max(_power(detail) - grain, 0)


def disagreement(
    landmarks: np.ndarray, scheme: Scheme, others: np.ndarray, their_scheme: Scheme
) -> tuple[str, float]:
    """Return the part on which two sets of landmarks differ most, and the difference in pupil distances."""
    pupil_distance = their_scheme.pupil_distance(others)
    gaps = {
        part: float(
            np.linalg.norm(
                (scheme.points(landmarks, names) - their_scheme.points(others, names)).mean(axis=0)
            )
        )
        for part, names in _COMPARED.items()
    }
    worst = max(gaps, key=gaps.__getitem__)
    return worst, float(gaps[worst] / pupil_distance)
