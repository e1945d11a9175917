"""The refiner, which turns the networks' mesh into the Face Research Lab's 189 points.

`models/train_refiner.py` fits the weights.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from featurex.faces.photo import Photo
from featurex.faces.transforms import invert, similarity, transform
from featurex.landmarks.networks import MODELS, model_checksums
from featurex.landmarks.patches import gradient_maps, patch_features
from featurex.schemes import FRL, MEDIAPIPE, REFERENCE_SHAPE, SALIENT, Scheme

NEWEST, FIRST = "refiner.npz", "refiner-1.npz"
PUPIL_DISTANCE = 96
ON_FACE = FRL.on_face
_VIEW = (272, 288)
_VIEW_SHAPE = REFERENCE_SHAPE * PUPIL_DISTANCE + ((_VIEW[0] - 1) / 2, 76)


@dataclass(frozen=True)
class Refiner:
    """A linear first guess from the mesh, then stages that move it. Lengths are pixels of the face's view.

    In a stage each face point reads the patch around it and takes a step. A last blend weighs each point's
    steps against the first guess and against the steps of its neighbours.
    """

    mean_mesh: np.ndarray  # (478, 2)
    mean_shape: np.ndarray  # (189, 2)
    from_mesh: np.ndarray  # (478 × 2, 189 × 2)
    steppers: np.ndarray  # (stages, 153, 2, features)
    blender: np.ndarray  # (2, 189, (stages + 1) × 189)

    @classmethod
    def load(cls, path: Path) -> "Refiner":
        with np.load(path) as arrays:
            return cls(**{name: arrays[name].astype(np.float32) for name in arrays})

    def __call__(self, photo: Photo, mesh: np.ndarray) -> np.ndarray:
        """Return the (189, 2) points of the face that has this (478, 2) mesh."""
        matrix, view = face_view(photo, mesh)
        return transform(invert(matrix), self.blend(self.trajectory(view, transform(matrix, mesh))))

    def first_guess(self, mesh: np.ndarray) -> np.ndarray:
        change = (mesh - self.mean_mesh).astype(np.float32).ravel() @ self.from_mesh
        return self.mean_shape + change.reshape(-1, 2)

    def trajectory(self, view: np.ndarray, mesh: np.ndarray) -> np.ndarray:
        """Return the (stages + 1, 189, 2) points of the first guess and of each stage."""
        levels = gradient_maps(view)
        trajectory = np.tile(self.first_guess(mesh), (len(self.steppers) + 1, 1, 1))
        for stage, stepper in enumerate(self.steppers):
            trajectory[stage + 1 :, ON_FACE] += np.matvec(
                stepper, patch_features(levels, trajectory[stage, ON_FACE])
            )
        return trajectory

    def blend(self, trajectory: np.ndarray) -> np.ndarray:
        return trajectory[-1] + np.matvec(self.blender, (trajectory - self.mean_shape).reshape(-1, 2).T).T


def face_view(photo: Photo, points: np.ndarray, scheme: Scheme = MEDIAPIPE) -> tuple[np.ndarray, np.ndarray]:
    """Return the map from the photo to an upright view of the face, and that view."""
    matrix = similarity(scheme.points(points, SALIENT), _VIEW_SHAPE)
    return matrix, photo.view(matrix, _VIEW)


def refiners() -> dict[str, str]:
    """Return the files of the packed refiners, by checksum.

    The weights of earlier releases stay, for the studies that began with them.
    """
    return {checksum: name for name, checksum in model_checksums().items() if name.startswith("refiner")}


def refiner_checksum(wanted: str | None = None) -> str:
    """Return `wanted` if weights with that checksum are packed, and otherwise the checksum of the newest weights."""
    return wanted if wanted in refiners() else model_checksums()[NEWEST]


@cache
def packed_refiner(checksum: str | None = None) -> Refiner:
    return Refiner.load(MODELS / refiners()[refiner_checksum(checksum)])
