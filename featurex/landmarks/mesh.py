"""The points of one face: MediaPipe's mesh and iris networks."""

import numpy as np

from featurex.faces.photo import Photo
from featurex.faces.transforms import invert, transform
from featurex.landmarks.networks import network
from featurex.landmarks.regions import Region
from featurex.schemes import MEDIAPIPE

_EYE_MARGIN = 2.3
# The iris network gives the lower lid, then the upper, both from the outer corner. This is the outline's order.
_LIDS = [0, *range(9, 16), *range(8, 0, -1)]


def fit_surface(photo: Photo, region: Region, gain: float = 1) -> tuple[np.ndarray, float]:
    """Return the (468, 2) points of the face in a region, and the log odds that the region holds a face."""
    surface, presence = fit_depths(photo, region, gain)
    return np.ascontiguousarray(surface[:, :2]), presence


def fit_depths(photo: Photo, region: Region, gain: float = 1) -> tuple[np.ndarray, float]:
    """Fit the points as `fit_surface` does, with each point's depth in pixels away from the camera."""
    mesher = network("face_landmark")
    matrix = region.to_view(mesher.side)
    mesh, presence = mesher(photo.view(matrix, (mesher.side,) * 2), gain)
    mesh = mesh.reshape(-1, 3)
    depths = mesh[:, 2] * (region.side / mesher.side)
    return np.column_stack([transform(invert(matrix), mesh[:, :2] - 0.5), depths]), presence.item()


def with_eyes(photo: Photo, surface: np.ndarray, gain: float = 1) -> np.ndarray:
    """Return the (478, 2) mesh: the surface with finer eyelids, and with irises."""
    mesh = np.concatenate([surface, np.empty((MEDIAPIPE.size - len(surface), 2))])
    for side in ("right", "left"):
        iris = (*MEDIAPIPE.names[f"{side}_pupil"], *MEDIAPIPE.outlines[f"{side}_iris"])
        mesh[[*MEDIAPIPE.outlines[f"{side}_eye"], *iris]] = _eye(photo, surface, side, gain)
    return mesh


def _eye(photo: Photo, surface: np.ndarray, side: str, gain: float) -> np.ndarray:
    """Return the 16 points around an eye, then its pupil and four points on its iris."""
    finder = network("iris_landmark")
    corners = MEDIAPIPE.points(surface, [f"{side}_eye_outer", f"{side}_eye_inner"])
    matrix = Region.around(corners, corners[0], corners[1], _EYE_MARGIN).to_view(finder.side)
    if side == "left":
        # The network knows only right eyes. Seen from its outer to its inner corner, a left eye is upside down.
        matrix[1] = [0, 0, finder.side - 1] - matrix[1]
    view = photo.view(matrix, (finder.side,) * 2)
    lids, iris = (points.reshape(-1, 3)[:, :2] for points in finder(view, gain))
    return transform(invert(matrix), np.concatenate([lids[_LIDS], iris]) - 0.5)
