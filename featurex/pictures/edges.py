"""The straight edges of photos and frames, and how far points lie inside them."""

from dataclasses import dataclass

import numpy as np

from featurex.faces.transforms import transform

_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def corners(size: tuple[int, int]) -> np.ndarray:
    """Give the (4, 2) outer corners of a picture of `size` (width, height), clockwise from the top left."""
    return _CORNERS * size - 0.5


@dataclass(frozen=True)
class Edges:
    """Lines that enclose an area. A point p lies `normals @ p + offsets` pixels inside each of them."""

    normals: np.ndarray  # (lines, 2), of unit length
    offsets: np.ndarray

    @classmethod
    def of(cls, size: tuple[int, int], matrix: np.ndarray | None = None) -> "Edges":
        """Give the edges of a picture of `size` (width, height), after any (2, 3) similarity."""
        starts = corners(size) if matrix is None else transform(matrix, corners(size))
        sides = np.roll(starts, -1, axis=0) - starts
        normals = sides[:, ::-1] * [-1, 1] / np.linalg.norm(sides, axis=1, keepdims=True)
        return cls(normals, -(normals * starts).sum(axis=1))

    def __and__(self, other: "Edges") -> "Edges":
        return Edges(np.vstack([self.normals, other.normals]), np.append(self.offsets, other.offsets))

    def inset(self, pixels: float) -> "Edges":
        return Edges(self.normals, self.offsets - pixels)

    def around(self, points: np.ndarray, room: float) -> "Edges":
        """Move out any edge that leaves (n, 2) points less than `room` pixels."""
        return Edges(self.normals, np.maximum(self.offsets, room - (points @ self.normals.T).min(axis=0)))

    def depth(self, points: np.ndarray) -> np.ndarray:
        """Give the distance of (..., 2) points from the nearest edge. It is negative outside."""
        x, y = points[..., 0], points[..., 1]
        lines = zip(self.normals.tolist(), self.offsets.tolist(), strict=True)
        return np.min([across * x + down * y + offset for (across, down), offset in lines], axis=0)

    def window(self, points: np.ndarray, width: float) -> np.ndarray:
        """Give (..., 2) points a weight that rises from 0 at the edges to 1 at `width` pixels inside them."""
        return np.sin((self.depth(points) / width).clip(0, 1) * (np.pi / 2)).astype(np.float32)
