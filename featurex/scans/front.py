"""A face in the standard frame as a fine map of depth, with the lines of its surface."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from featurex.formats.meshes import Mesh
from featurex.scans.homing import VIEW
from featurex.scans.relief import back_projected, filled
from featurex.scans.render import height_map

FINE = replace(VIEW, size=(480, 480))
# The part of a picture by `FINE` that `VIEW` shows.
MIDDLE = (slice((FINE.size[0] - VIEW.size[0]) // 2, (FINE.size[0] + VIEW.size[0]) // 2),) * 2
# Nothing on a face is as narrow as 3 mm and yet this many millimetres high.
_SPIKE = 3
_NARROW = np.ones((7, 7), np.uint8)


@dataclass(frozen=True, eq=False)
class FrontView:
    """The depth of a face as seen from the front, in millimetres. Its methods read only a point's x and y."""

    heights: np.ndarray  # in pixels of `FINE`, with the gaps filled
    has_surface: np.ndarray

    @classmethod
    def of(cls, mesh: Mesh) -> "FrontView":
        heights = height_map(mesh.vertices, mesh.triangles, FINE)
        whole = filled(heights)
        # Scanners turn eyelashes into spikes, which no point should land on.
        smooth = cv2.morphologyEx(whole, cv2.MORPH_OPEN, _NARROW)
        # A slit, as between the lips, hides nothing.
        covered = cv2.morphologyEx(np.isfinite(heights).view(np.uint8), cv2.MORPH_CLOSE, _NARROW)
        return cls(np.where(whole - smooth > _SPIKE * FINE.scale, smooth, whole), covered > 0)

    def on_surface(self, point: np.ndarray) -> np.ndarray:
        return back_projected(FINE.project(point[None])[:, :2], self.heights, FINE)[0]

    def line(self, start: np.ndarray, end: np.ndarray, only_surface: bool = False) -> np.ndarray:
        """Return (n, 3) surface points between two points, one pixel apart as seen from the front."""
        first, last = FINE.project(np.array([start, end]))[:, :2]
        pixels = np.linspace(first, last, 2 + round(float(np.linalg.norm(last - first))))
        points = back_projected(pixels, self.heights, FINE)
        columns, rows = np.rint(pixels).astype(int).clip(0, len(self.heights) - 1).T
        return points[self.has_surface[rows, columns]] if only_surface else points

    def coverage(self, point: np.ndarray, reach: float) -> float:
        """Return the share of a square around a point in which the mesh has a surface."""
        side = round(2 * reach * FINE.scale)
        centre = FINE.project(point)[:2].tolist()
        return float(
            cv2.getRectSubPix(255 * self.has_surface.view(np.uint8), (side, side), centre).mean() / 255
        )


def peak(points: np.ndarray, values: np.ndarray, within: float) -> np.ndarray:
    """Average the points whose values are near the greatest. On a broad peak, noise would decide the very top."""
    return np.average(points, axis=0, weights=(values - values.max() + within).clip(0) + 1e-12)
