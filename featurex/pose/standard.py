"""The shape that a face would have if it faced the camera, level and not smiling."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from featurex.faces.alignment import AlignedFace
from featurex.faces.transforms import invert, similarity, transform
from featurex.pose.head import Head, HeadModel
from featurex.pose.shape_model import ShapeModel
from featurex.schemes import SCHEMES, Scheme

FILE = Path(__file__).with_name("weights.npz")
# In pupil distances: points that are nearer to each other than this count as lying in one place.
_TOUCHING = 0.02


@dataclass(frozen=True)
class StandardFace:
    """A face's standardised (points, 2) `landmarks`, and the `yaw`, `pitch` and `smile` that were removed."""

    landmarks: np.ndarray
    yaw: float
    pitch: float
    smile: float | None


def standardise(face: AlignedFace, landmarks: np.ndarray | None = None) -> StandardFace:
    """Give a face the shape that it would have facing the camera, level and not smiling.

    Parameters
    ----------
    face : AlignedFace
        From `featurex.faces.align`.
    landmarks : ndarray of shape (points, 2), optional
        The face's landmarks in its photo. With them the result has the size and the centre that the face has
        in the photo. Without them it has those of the aligned face.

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
    points = model.standardised(face.landmarks, face.scheme, head, face.pupil_distance)
    given, on_face = face.landmarks if landmarks is None else landmarks, face.scheme.on_face
    scale = np.hypot(*similarity(face.landmarks, given)[0, :2])
    placed = scale * (points - points[on_face].mean(axis=0)) + given[on_face].mean(axis=0)
    return StandardFace(placed, head.yaw, head.pitch, head.smile)


@dataclass(frozen=True)
class PoseModel:
    """All that was learnt: about heads, and about each scheme by its name."""

    head: HeadModel
    shapes: Mapping[str, ShapeModel]

    def standardised(
        self, points: np.ndarray, scheme: Scheme, head: Head, pupil_distance: float
    ) -> np.ndarray:
        """Standardise the landmarks of an aligned face. They come out upright, at the aligned face's scale."""
        model, named = self.shapes[scheme.named.name], scheme.named_points(points)
        unturned = model.unturned(named, head)
        matrix = model.to_frame(unturned)
        shape = transform(matrix, unturned)
        standard = model.standardised(shape, head)
        if scheme.halves:
            # A lab's own points have no names, so each takes the depth and the last step of its neighbours.
            own, reach = scheme.shown_points(points), _TOUCHING * pupil_distance
            depths = nearness(own, head.surface[:, :2], reach) @ head.surface[:, 2]
            own_shape = transform(matrix, np.column_stack([own, depths]) @ head.rotation[:, :2])
            standard = np.concatenate(
                [own_shape + nearness(own, named, reach) @ (standard - shape), standard]
            )
        return standard * np.hypot(*invert(matrix)[0, :2])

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


def nearness(points: np.ndarray, others: np.ndarray, reach: float) -> np.ndarray:
    """Weigh the others for each point, by inverse distance. Each row of the result sums to 1."""
    weights = (((points[:, None] - others) ** 2).sum(axis=2) + reach**2) ** -3.0
    return weights / weights.sum(axis=1, keepdims=True)
