"""The fitting of a face at a place that the user has marked."""

from pathlib import Path

import numpy as np

from featurex.faces.alignment import LEVEL_PUPILS
from featurex.faces.photo import Photo
from featurex.faces.transforms import similarity, transform
from featurex.landmarks.finder import DETECTORS, Face, landmarks_of
from featurex.landmarks.regions import Region
from featurex.landmarks.search import LEAST_PRESENCE, fitted
from featurex.schemes import REFERENCE_SHAPE, SALIENT, Scheme

# The square that the mesh network expects, in pupil distances: its side, and its centre's drop below the pupils.
_SIDE, _DROP = 4.0, 0.5
# In pupil distances: how far two fits of one face may differ, and how far a moved point draws others along.
_SAME_FACE, _REACH = 0.5, 0.35


def rough_pupils(landmarks: np.ndarray, scheme: Scheme) -> np.ndarray:
    """Estimate the (2, 2) pupils from the whole face, so that a few misplaced points hardly move them."""
    return transform(similarity(REFERENCE_SHAPE, scheme.points(landmarks, SALIENT)), LEVEL_PUPILS)


def is_same_face(pupils: np.ndarray, others: np.ndarray) -> bool:
    gap = np.linalg.norm(pupils - others, axis=1).mean()
    return bool(gap < _SAME_FACE * np.linalg.norm(pupils[1] - pupils[0]))


def face_at(
    photo: Photo,
    pupils: np.ndarray,
    detector: str,
    dlib_model: str | Path | None = None,
    refiner: str | None = None,
) -> tuple[Face, bool]:
    """Fit the face whose right and left pupils are near these, and tell whether the networks really see a face."""
    across = pupils[1] - pupils[0]
    centre, apart = pupils.mean(axis=0) + _DROP * np.array([-across[1], across[0]]), np.hypot(*across)
    first = fitted(photo, Region(centre, _SIDE * apart, across / apart))
    second = fitted(photo, first.region)
    face = Face(landmarks_of(photo, second, detector, dlib_model, refiner), DETECTORS[detector])
    is_there = is_same_face(pupils, rough_pupils(face.landmarks, face.scheme))
    return face, is_there and second.presence >= LEAST_PRESENCE


def bent(points: np.ndarray, sources: np.ndarray, targets: np.ndarray, pupil_distance: float) -> np.ndarray:
    """Move points so that they follow the sources near them to their targets."""
    return points + following(points, sources, pupil_distance) @ (targets - sources)


def following(points: np.ndarray, sources: np.ndarray, pupil_distance: float) -> np.ndarray:
    """Return the weight with which each point follows each source, by a Gaussian process (Matérn 3/2 kernel)."""

    def kernel(places: np.ndarray) -> np.ndarray:
        gaps = np.sqrt(3) * np.linalg.norm(places[:, None] - sources, axis=2) / (_REACH * pupil_distance)
        return (1 + gaps) * np.exp(-gaps)

    # The ridge keeps two sources in one place, as on closed lips, from pulling without bound.
    return np.linalg.solve(kernel(sources) + 0.01 * np.eye(len(sources)), kernel(points).T).T
