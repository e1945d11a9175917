"""The model that removes the pose and the smile from one scheme's landmarks. docs/pose.md gives the method."""

from dataclasses import dataclass

import numpy as np

from featurex.faces.transforms import invert, similarity
from featurex.pose.head import Head
from featurex.pose.limits import FRONTAL_TURN, SYMMETRIC_TURN
from featurex.schemes import PUPILS, Scheme

# The yaw and pitch, in degrees, that count as 1 in the regressions, and the limits up to which the terms for the
# angles and the smile are extrapolated.
_UNIT_YAW, _UNIT_PITCH, _FURTHEST, _WIDEST_SMILE = 45, 20, 1.4, 2.5
# Neutral faces reach the first of these smiles. From the second on, all of a smile is removed.
NEUTRAL_SMILE, _CLEAR_SMILE = 0.3, 0.55
# Turns, and the share of the asymmetry that is kept at each. Even a frontal photo's turn adds a little false
# asymmetry, and the middle share makes up for that.
_KEPT_ASYMMETRY = (3, FRONTAL_TURN, SYMMETRIC_TURN), (1, 0.85, 0)


@dataclass(frozen=True)
class Conditions:
    """The pose and expression in a photo. Each value is 0 for a level face at rest that looks at the camera."""

    yaw: float
    pitch: float
    turned: float  # the part of the turn that lies beyond a frontal photo's
    smiling: float  # rises from 0 to 1 between the neutral faces and the clear smiles
    smile: float
    opening: float  # the gap between the lips, beyond that of a closed mouth

    @property
    def symmetric_terms(self) -> np.ndarray:
        """The terms that move both sides of a face alike."""
        pitch, turned, smile = self.pitch, self.turned, self.smile
        of_pose = [turned, self.yaw**2, pitch, pitch**2, pitch * turned]
        return np.array([*of_pose, self.smiling, smile, self.opening, smile * turned, smile * pitch])

    @property
    def asymmetric_terms(self) -> np.ndarray:
        """The terms that change their sign in a mirror."""
        return self.yaw * np.array([1, abs(self.yaw), self.pitch, self.smile])


@dataclass(frozen=True)
class ShapeModel:
    """The learnt model for one scheme. `models/train_pose.py` fits it.

    Shapes are in the frame of `mean`, and a coordinate is a place in a flattened (points, 2) shape.
    """

    scheme: Scheme
    mean: np.ndarray  # (points, 2): symmetric and upright
    mirror: np.ndarray  # (points,)
    neighbours: np.ndarray  # (points, k): the points of the surface from which each takes its depth
    shares: np.ndarray  # (points, k): their weights
    closed_gap: np.ndarray  # the widest gap between lips at rest, in pupil distances
    symmetric_slopes: np.ndarray  # (terms, coordinates)
    asymmetric_slopes: np.ndarray  # (terms, coordinates)
    symmetric_axes: np.ndarray  # (coordinates, components)
    asymmetric_axes: np.ndarray  # (coordinates, components)
    turn_slopes: np.ndarray  # (components of both kinds, coordinates)

    def unturned(self, points: np.ndarray, head: Head) -> np.ndarray:
        """Add depths to the landmarks, and rotate them to face the camera."""
        depths = (head.surface[self.neighbours, 2] * self.shares).sum(axis=1)
        return np.column_stack([points, depths]) @ head.rotation[:, :2]

    def to_frame(self, points: np.ndarray) -> np.ndarray:
        """Find the map that aligns unturned points with the mean. An unusual shape is not shrunk by this map."""
        on_face = self.scheme.on_face
        return invert(similarity(self.mean[on_face], points[on_face]))

    def sides(self, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Split a shape's difference from the mean into its symmetric and asymmetric coordinates."""
        symmetric = (shape + shape[self.mirror] * [-1, 1]) / 2
        return (symmetric - self.mean).ravel(), (shape - symmetric).ravel()

    def gap(self, shape: np.ndarray) -> float:
        """Measure the gap between the lips in pupil distances. It is negative if they cross."""
        right, left, upper, lower = self.scheme.points(shape, [*PUPILS, "upper_lip_bottom", "lower_lip_top"])
        return float((lower[1] - upper[1]) / np.linalg.norm(left - right))

    def conditions(self, shape: np.ndarray, head: Head) -> Conditions:
        yaw, pitch = np.clip([head.yaw / _UNIT_YAW, head.pitch / _UNIT_PITCH], -_FURTHEST, _FURTHEST)
        smile = min(head.smile or 0, _WIDEST_SMILE)
        smiling = float(np.interp(smile, [NEUTRAL_SMILE, _CLEAR_SMILE], [0, 1]))
        turned = max(abs(yaw) - FRONTAL_TURN / _UNIT_YAW, 0)
        opening = float(np.clip(5 * (self.gap(shape) - self.closed_gap), 0, _WIDEST_SMILE))
        return Conditions(yaw, pitch, turned, smiling, smiling * smile, opening)

    def residuals(self, shape: np.ndarray, conditions: Conditions) -> tuple[np.ndarray, np.ndarray]:
        """Return a shape's `sides` without the effect that these conditions have on the mean face."""
        symmetric, asymmetric = self.sides(shape)
        return (
            symmetric - conditions.symmetric_terms @ self.symmetric_slopes,
            asymmetric - conditions.asymmetric_terms @ self.asymmetric_slopes,
        )

    def turn_terms(self, symmetric: np.ndarray, asymmetric: np.ndarray, conditions: Conditions) -> np.ndarray:
        """Return the terms by which a turn changes each face in its own way.

        The symmetric terms correct what a turned photo shows badly, such as the jaw's width. The asymmetric terms
        tell the near side from the far side, and so give the near side more weight.
        """
        return np.concatenate(
            [
                conditions.turned * symmetric @ self.symmetric_axes,
                np.sign(conditions.yaw) * conditions.turned * asymmetric @ self.asymmetric_axes,
            ]
        )

    def standardised(self, shape: np.ndarray, head: Head) -> np.ndarray:
        """Remove what is left of the pose, and the smile, from an unturned shape in the mean's frame."""
        conditions = self.conditions(shape, head)
        symmetric, asymmetric = self.residuals(shape, conditions)
        symmetric = symmetric - self.turn_terms(symmetric, asymmetric, conditions) @ self.turn_slopes
        kept = np.interp(abs(head.yaw), *_KEPT_ASYMMETRY)
        return self.mean + (symmetric + kept * asymmetric).reshape(-1, 2)
