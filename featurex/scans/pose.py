"""Moving, turning and scaling points."""

from dataclasses import dataclass

import numpy as np

from featurex.shape.procrustes import rotations

FLIP_X = np.array([-1.0, 1.0, 1.0])


@dataclass(frozen=True)
class Pose:
    """The map `scale * points @ rotation + shift`."""

    rotation: np.ndarray
    scale: float
    shift: np.ndarray

    @classmethod
    def between(cls, points: np.ndarray, goals: np.ndarray, weights: np.ndarray | None = None) -> "Pose":
        """Find the pose that takes (n, 3) points nearest their goals, and gives them the size of the goals."""
        weights = np.full(len(points), 1 / len(points)) if weights is None else weights / weights.sum()
        start, end = weights @ points, weights @ goals
        points, goals = points - start, goals - end
        rotation = rotations((points.T * weights) @ goals)
        scale = float(np.sqrt((weights @ goals**2).sum() / (weights @ points**2).sum()))
        return cls(rotation, scale, end - scale * start @ rotation)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return points @ (self.scale * self.rotation) + self.shift

    def undo(self, points: np.ndarray) -> np.ndarray:
        return (points - self.shift) @ (self.rotation.T / self.scale)


def superimposed(points: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """Move and turn points onto their goals, without changing their size."""
    return (points - points.mean(axis=0)) @ Pose.between(points, goals).rotation + goals.mean(axis=0)
