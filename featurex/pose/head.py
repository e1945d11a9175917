"""A head's pose and smile, from the 3D surface that the mesh network sees in an aligned face."""

from dataclasses import dataclass

import cv2
import numpy as np

from featurex.faces.alignment import AlignedFace
from featurex.faces.photo import Photo
from featurex.landmarks.detection import region_brightening
from featurex.landmarks.mesh import fit_depths
from featurex.landmarks.regions import Region
from featurex.schemes import MEDIAPIPE, PUPILS, SALIENT
from featurex.shape.procrustes import rotations

# The forehead ends this far above the pupils, as a share of the chin's distance below them.
_FOREHEAD = 0.47
_MARGIN = 1.5
# The surface has no pupils.
_ON_THE_SURFACE = [name for name in SALIENT if name not in PUPILS]


@dataclass(frozen=True)
class Head:
    """A head in an aligned face. Axes run to the right, down and away from the camera."""

    surface: np.ndarray  # (468, 3), in pixels of the aligned face
    rotation: np.ndarray  # `surface @ rotation` faces the camera
    yaw: float  # degrees toward the photo's right
    pitch: float  # degrees upward
    smile: float | None  # 0 for the mean neutral face and 1 for the mean smile; None if no face was seen


def surface_of(face: AlignedFace) -> np.ndarray | None:
    """Return the (468, 3) surface of the face that the landmarks lie on, or None if the network sees no face."""
    salient = face.scheme.points(face.landmarks, SALIENT)
    right, left, chin = face.scheme.points(face.landmarks, [*PUPILS, "chin"])
    forehead = (right + left) / 2 + _FOREHEAD * ((right + left) / 2 - chin)
    region = Region.around(np.vstack([salient, forehead]), right, left, _MARGIN)
    photo = Photo.from_array(face.pixels)
    gain = region_brightening(photo, region)
    surface, presence = fit_depths(photo, region, gain)
    return surface if presence > 0 else None


@dataclass(frozen=True)
class HeadModel:
    """A learnt model of the mesh network's surfaces. `models/train_pose.py` fits it."""

    mean: np.ndarray  # (468, 3): a level face, with its upper part centred and of unit size
    upper: np.ndarray  # the points above the nose's base, which a smile or an open mouth hardly moves
    gains: np.ndarray  # (2,): the network sees only these shares of the true yaw and pitch
    pitch_weights: np.ndarray  # (468, 3)
    pitch_offset: np.ndarray
    smile_weights: np.ndarray  # (468, 3)
    smile_offset: np.ndarray

    def head_in(self, face: AlignedFace) -> Head:
        """Fit the head of an aligned face. If the network sees no face, the landmarks alone give the pose."""
        if (surface := surface_of(face)) is not None:
            return self.head(surface)
        guessed = self.head(self._posed_like(face))
        return Head(guessed.surface, guessed.rotation, guessed.yaw, guessed.pitch, None)

    def head(self, surface: np.ndarray) -> Head:
        """Measure the pose and smile of a surface."""
        facing = self.facing(surface)
        # The network can mistake a feature such as a long nose for a lowered head. The rest of the face shows by how
        # much.
        excess = np.radians(self.gains[1] * (np.vdot(facing, self.pitch_weights) + self.pitch_offset))
        rotation = self._rotation(surface) @ cv2.Rodrigues(np.array([excess, 0, 0]))[0]
        right, up, back = rotation[:, 2] * [-1, 1, 1]
        yaw, pitch = np.degrees([np.arctan2(right, back), np.arctan2(up, np.hypot(right, back))]) / self.gains
        smile = np.vdot(facing, self.smile_weights) + self.smile_offset
        return Head(surface, rotation, float(yaw), float(pitch), float(smile))

    def facing(self, surface: np.ndarray) -> np.ndarray:
        """Bring a surface to the place, pose and size of the mean."""
        centred = surface - surface[self.upper].mean(axis=0)
        return centred @ self._rotation(surface) / np.linalg.norm(centred[self.upper])

    def _rotation(self, surface: np.ndarray) -> np.ndarray:
        return rotations(surface[self.upper].T @ self.mean[self.upper])

    def _posed_like(self, face: AlignedFace) -> np.ndarray:
        """Turn, scale and move the mean so that its salient points lie on the face's."""
        own, seen = (
            MEDIAPIPE.points(self.mean, _ON_THE_SURFACE),
            face.scheme.points(face.landmarks, _ON_THE_SURFACE),
        )
        camera = np.linalg.lstsq(own - own.mean(axis=0), seen - seen.mean(axis=0))[0]
        left, scales, right = np.linalg.svd(camera, full_matrices=False)
        across, down = (left @ right).T
        turned = (self.mean - own.mean(axis=0)) @ np.column_stack([across, down, np.cross(across, down)])
        return scales.mean() * turned + [*seen.mean(axis=0), 0]
