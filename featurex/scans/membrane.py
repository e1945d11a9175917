"""Evening out a fit where the surface is too smooth to hold it: on the cheeks and the forehead."""

import numpy as np
from scipy.sparse import coo_array, diags_array, sparray
from scipy.sparse.linalg import splu

from featurex.scans.surface import directed_edges, triangle_normals, vertex_areas, vertex_normals

# A surface curved with this radius holds the displacement to within about this distance, in millimetres.
_RADIUS, _HOLD = 8.0, 10.0
_SHARE = 0.7


class Membrane:
    """The atlas as a stretched sheet, which is held at its creases, its ridges and the `pinned` vertices."""

    def __init__(
        self, vertices: np.ndarray, triangles: np.ndarray, smoothing: sparray, pinned: np.ndarray
    ) -> None:
        laplacian, areas = _laplacian(vertices, triangles), vertex_areas(vertices, triangles) + 1e-6
        normals = vertex_normals(vertices, triangles)
        bending = 2 * (normals * (laplacian @ normals)).sum(axis=1) / areas  # the squared curvature
        bending = smoothing @ (smoothing @ (smoothing @ bending.clip(0, 10)))
        self._holds = areas * ((bending * _RADIUS**2 / _HOLD) ** 2 + 1e-5)
        self._holds[pinned] += 5
        self._solver = splu((laplacian + diags_array(self._holds)).tocsc())

    def slides(self, displacements: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """Return the moves along the surface that bring (n, 3) displacements nearer to a stretched sheet's."""
        moves = self._solver.solve(self._holds[:, None] * displacements) - displacements
        return _SHARE * (moves - normals * (moves * normals).sum(axis=1, keepdims=True))


def _laplacian(vertices: np.ndarray, triangles: np.ndarray) -> sparray:
    """Return the cotangent Laplacian, with its weights kept positive and bounded for thin triangles."""
    edges, opposite = directed_edges(triangles), vertices[triangles[:, [2, 0, 1]].ravel()]
    products = ((vertices[edges[:, 0]] - opposite) * (vertices[edges[:, 1]] - opposite)).sum(axis=1)
    sines = np.linalg.norm(triangle_normals(vertices, triangles), axis=1).repeat(3) + 1e-12
    links = coo_array(((products / sines / 2).clip(0, 5), tuple(edges.T)), shape=(len(vertices),) * 2)
    links = links + links.T
    return diags_array(links.sum(axis=1)) - links
