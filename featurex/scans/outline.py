"""The atlas's outer edge, for scans that were cut to that edge.

A raw scan may end anywhere, so its edge says nothing. An earlier registration may have cut a scan to the atlas's
outline. Its edge then shows where the forehead and the sides of the face belong, which smooth skin does not show.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import sparray

from featurex.scans.cloud import Cloud
from featurex.scans.surface import border_edges, normalised, vertex_normals

# The share of the outline that must lie near the scan's edge.
_LEAST_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class Outline:
    """The edge's vertices, the length that each stands for, and the (k, 3) outward directions along the surface."""

    indices: np.ndarray
    lengths: np.ndarray
    outwards: np.ndarray

    @classmethod
    def of(cls, vertices: np.ndarray, triangles: np.ndarray, smoothing: sparray) -> "Outline":
        edges = border_edges(triangles)
        # The openings of the eyes and mouth are not part of it.
        indices, ends = edges[np.linalg.norm(vertices[edges[:, 0], :2] - [0, -25], axis=1) > 55].T
        away = (vertices - smoothing @ (smoothing @ (smoothing @ vertices)))[indices]
        normals = vertex_normals(vertices, triangles)[indices]
        outwards = normalised(away - normals * (away * normals).sum(axis=1, keepdims=True))
        return cls(indices, np.linalg.norm(vertices[ends] - vertices[indices], axis=1), outwards)

    def offsets(self, shape: np.ndarray, cloud: Cloud) -> np.ndarray:
        """Return the vector from each vertex of the outline to the nearest point of the scan's edge."""
        points = shape[self.indices]
        return cloud.edge[cloud.edge_tree.query(points)[1]] - points

    def follows(self, shape: np.ndarray, cloud: Cloud, within: float) -> bool:
        if not (len(self.indices) and len(cloud.edge)):
            return False
        near = np.linalg.norm(self.offsets(shape, cloud), axis=1) < within
        return bool(self.lengths @ near > _LEAST_SHARE * self.lengths.sum())
