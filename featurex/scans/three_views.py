"""A scan in the standard frame from its right, its front and its left, side by side in one picture."""

from dataclasses import dataclass

import numpy as np

from featurex.errors import InputError
from featurex.formats.meshes import Mesh
from featurex.scans.portrait import view_of
from featurex.scans.render import Camera, height_map, turn

_PANEL, _SCALE = (800, 1050), 5.0
CAMERAS = {
    view: Camera(turn(yaw), np.array([0.0, -30.0, -28.0]), _SCALE, _PANEL)
    for view, yaw in (("right", 90), ("front", 0), ("left", -90))
}
SIZE = (len(CAMERAS) * _PANEL[0], _PANEL[1])
# A point that is dropped beside the scan goes to its nearest edge, from at most this many millimetres away.
_REACH = 10


def project(point: np.ndarray, view: str) -> np.ndarray:
    """Return a point's column and row in the whole picture, and its height towards the viewer."""
    return CAMERAS[view].project(point) + _corner(view)


def unproject(pixel: np.ndarray, view: str) -> np.ndarray:
    """Undo `project`."""
    return CAMERAS[view].unproject(pixel - _corner(view))


@dataclass(frozen=True, eq=False)
class ThreeViews:
    mesh: Mesh

    def picture(self) -> np.ndarray:
        return np.hstack([view_of(self.mesh, camera) for camera in CAMERAS.values()])

    def on_surface(self, pixel: np.ndarray, view: str) -> np.ndarray:
        """Return the point of the surface that a pixel shows, or the nearest to it."""
        camera, reach = CAMERAS[view], round(_REACH * _SCALE)
        around = Camera(camera.rotation, unproject(np.append(pixel, 0), view), _SCALE, (2 * reach + 1,) * 2)
        heights = height_map(self.mesh.vertices, self.mesh.triangles, around)
        shown = np.argwhere(np.isfinite(heights))
        row, column = _nearest(shown, np.array([reach, reach]), reach)
        return around.unproject(np.array([column, row, heights[row, column]]))

    def on_profile(self, pixel: np.ndarray, view: str, x: float) -> np.ndarray:
        """Return the point nearest a pixel of a side view, on the cut through the surface at this x."""
        ends = self.mesh.vertices[self.mesh.triangles]
        ends = ends[np.ptp((ends[..., 0] > x).astype(int), axis=1) > 0]
        starts, stops = ends.reshape(-1, 3), np.roll(ends, 1, axis=1).reshape(-1, 3)
        crosses = (starts[:, 0] > x) != (stops[:, 0] > x)
        starts, ways = starts[crosses], (stops - starts)[crosses]
        # The cut enters and leaves each triangle once.
        cuts = (starts + ways * ((x - starts[:, :1]) / ways[:, :1])).reshape(-1, 2, 3)
        line = np.linspace(cuts[:, 0], cuts[:, 1], 30).reshape(-1, 3)
        return _nearest(line, np.r_[x, unproject(np.append(pixel, 0), view)[1:]], _REACH)


def _corner(view: str) -> np.ndarray:
    return np.array([list(CAMERAS).index(view) * _PANEL[0], 0, 0])


def _nearest(points: np.ndarray, goal: np.ndarray, reach: float) -> np.ndarray:
    gaps = np.linalg.norm(points - goal, axis=1)
    if not (gaps <= reach).any():
        raise InputError(
            "The scan has no surface there. Keep the point on the scan, and within its own view."
        )
    return points[gaps.argmin()]
