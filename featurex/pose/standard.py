"""The shape that a face would have if it faced the camera, level and not smiling."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from featurex.faces.alignment import AlignedFace
from featurex.faces.photo import Photo
from featurex.faces.transforms import invert, similarity, transform
from featurex.landmarks.guided import face_at
from featurex.pose.head import Head, HeadModel
from featurex.pose.limits import FRONTAL_TURN, SYMMETRIC_TURN
from featurex.pose.shape_model import ShapeModel
from featurex.schemes import FRL, PUPILS, SCHEMES, Scheme

FILE = Path(__file__).with_name("weights.npz")


@dataclass(frozen=True)
class StandardFace:
    """A face's standardised (points, 2) `landmarks`, and the `yaw`, `pitch` and `smile` that were removed."""

    landmarks: np.ndarray
    yaw: float
    pitch: float
    smile: float | None


def standardise(
    face: AlignedFace, landmarks: np.ndarray | None = None, by_hand: bool = False
) -> StandardFace:
    """Compute the shape that a face would have if it faced the camera, level and not smiling.

    Parameters
    ----------
    face : AlignedFace
        From `featurex.faces.align`.
    landmarks : ndarray of shape (points, 2), optional
        The face's landmarks in its photo. If they are given, the result has the size and the centre of the face in
        the photo. Otherwise it has the size and the centre of the aligned face.
    by_hand : bool
        Whether a person placed the 189 points. On a turned face people trace the outline that they see, so the
        far side of the outline is then found again by the detector.

    Returns
    -------
    StandardFace
        The upright (points, 2) `landmarks`; `yaw` and `pitch` in degrees, toward the photo's right and upward;
        and `smile`, which is 0 for the mean neutral face and 1 for the mean posed smile.

    Examples
    --------
    >>> from featurex.faces import align
    >>> from featurex.landmarks import find_face
    >>> found = find_face("photos/f01.jpg")
    >>> standard = standardise(align("photos/f01.jpg", found.landmarks, found.scheme), found.landmarks)
    >>> standard.landmarks.shape, abs(standard.yaw) < 10
    ((189, 2), True)
    """
    model = packed_model()
    head = model.head.head_in(face)
    seen = _with_far_outline_detected(face, head) if by_hand and face.scheme == FRL else face.landmarks
    points = model.standardised(seen, face.scheme, head)
    given, on_face = face.landmarks if landmarks is None else landmarks, face.scheme.on_face
    scale = np.hypot(*similarity(face.landmarks, given)[0, :2])
    placed = scale * (points - points[on_face].mean(axis=0)) + given[on_face].mean(axis=0)
    return StandardFace(placed, head.yaw, head.pitch, head.smile)


def _with_far_outline_detected(face: AlignedFace, head: Head) -> np.ndarray:
    """Move the outline of the far side to where the detector puts it, since the model was trained on such points."""
    if not (share := np.interp(abs(head.yaw), [FRONTAL_TURN, SYMMETRIC_TURN], [0, 1])):
        return face.landmarks
    detected, is_seen = face_at(Photo.from_array(face.pixels), FRL.points(face.landmarks, PUPILS), "refined")
    # The jaw's outline runs from the right ear to the left, and a face that looks to the right hides its left.
    jaw, points = FRL.outlines["jaw"], face.landmarks.copy()
    far = list(jaw[len(jaw) // 2 + 1 :] if head.yaw > 0 else jaw[: len(jaw) // 2])
    points[far] += is_seen * share * (detected.landmarks[far] - points[far])
    return points


@dataclass(frozen=True)
class PoseModel:
    """The learnt models: one of heads, and one of each scheme's shapes, by the scheme's name."""

    head: HeadModel
    shapes: Mapping[str, ShapeModel]

    def standardised(self, points: np.ndarray, scheme: Scheme, head: Head) -> np.ndarray:
        """Standardise the landmarks of an aligned face. The result is upright, at the aligned face's scale."""
        model = self.shapes[scheme.name]
        unturned = model.unturned(points, head)
        matrix = model.to_frame(unturned)
        return model.standardised(transform(matrix, unturned), head) * np.hypot(*invert(matrix)[0, :2])

    def save(self, path: Path) -> None:
        arrays = {
            f"{part}.{name}": array.astype(np.float32) if array.dtype.kind == "f" else array
            for part, model in {"head": self.head, **self.shapes}.items()
            for name, array in vars(model).items()
            if name != "scheme"
        }
        np.savez_compressed(path, allow_pickle=False, **arrays)


@cache
def packed_model() -> PoseModel:
    with np.load(FILE) as arrays:

        def part(name: str, kind: type) -> dict[str, np.ndarray]:
            found = {
                each.name: arrays[f"{name}.{each.name}"] for each in fields(kind) if each.name != "scheme"
            }
            return {
                key: each.astype(np.float64) if each.dtype.kind == "f" else each
                for key, each in found.items()
            }

        shapes = {name: ShapeModel(scheme, **part(name, ShapeModel)) for name, scheme in SCHEMES.items()}
        return PoseModel(HeadModel(**part("head", HeadModel)), shapes)
