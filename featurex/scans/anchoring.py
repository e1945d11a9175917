"""Fixing points to the nearest place on a mesh."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial import KDTree

from featurex.formats.meshes import Mesh
from featurex.scans.surface import areas
from featurex.shape.anchors import Anchors

_NEAR_TRIANGLES = 40


def anchored(places: Mapping[str, np.ndarray], mesh: Mesh) -> Anchors:
    """Fix each point to the nearest place on a mesh in millimetres."""
    from trimesh.triangles import points_to_barycentric

    corners, feet = _nearest(np.array(list(places.values())), mesh.vertices, mesh.triangles)
    return Anchors(list(places), corners, points_to_barycentric(mesh.vertices[corners], feet))


def distances_from(points: np.ndarray, vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Return how far each of (n, 3) points lies from a surface in millimetres."""
    return np.linalg.norm(_nearest(points, vertices, triangles)[1] - points, axis=1)


def _nearest(
    points: np.ndarray, vertices: np.ndarray, triangles: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the triangle that is nearest each point, and the nearest place on it."""
    from trimesh.triangles import closest_point

    triangles = triangles[areas(vertices, triangles) > 1e-6]
    near = triangles[KDTree(vertices[triangles].mean(axis=1)).query(points, _NEAR_TRIANGLES)[1]]
    feet = closest_point(vertices[near.reshape(-1, 3)], points.repeat(_NEAR_TRIANGLES, axis=0))
    feet = feet.reshape(len(points), -1, 3)
    best = np.arange(len(points)), np.linalg.norm(feet - points[:, None], axis=2).argmin(axis=1)
    return near[best], feet[best]
