"""A scan's surface as evenly spread points, so that a fit does not depend on how it was meshed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from featurex.formats.meshes import Mesh
from featurex.scans.pose import FLIP_X
from featurex.scans.surface import at_vertices, border_edges, group_sums, normalised, triangle_normals, voxels

SPACING = 1.3
_SAMPLES_A_CELL, _MOST_SAMPLES = 2, 1_000_000
# Steps that spread points evenly over a square.
_STEPS = np.array([0.7548776662, 0.5698402910])


@dataclass(frozen=True, eq=False)
class Cloud:
    """Surface points about `SPACING` apart, with their outward normals, any colours, and points on the edges."""

    points: np.ndarray
    normals: np.ndarray
    edge: np.ndarray
    colours: np.ndarray | None = None

    @classmethod
    def of(cls, mesh: Mesh) -> "Cloud":
        """Sample the surface of a mesh in millimetres."""
        vertices, triangles = mesh.vertices, mesh.triangles
        normals = triangle_normals(vertices, triangles)
        areas = np.linalg.norm(normals, axis=1) / 2
        density = min(_SAMPLES_A_CELL / SPACING**2, _MOST_SAMPLES / areas.sum())
        counts = np.ceil(areas * density).astype(int)
        owner = np.repeat(np.arange(len(triangles)), counts)
        square = (1 / 3 + (np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner])[:, None] * _STEPS) % 1
        u, v = np.where(square.sum(axis=1, keepdims=True) > 1, 1 - square, square).T
        shares, corners = np.column_stack([1 - u - v, u, v]), triangles[owner]

        def sampled(values: np.ndarray) -> np.ndarray:
            return np.einsum("nc,ncd->nd", shares, values.take(corners, axis=0))

        points, weights = sampled(vertices), (areas[owner] / counts[owner])[:, None]
        groups, count = voxels(points, SPACING)
        total = group_sums(weights, groups, count)

        def averaged(values: np.ndarray) -> np.ndarray:
            return group_sums(values * weights, groups, count) / total

        smooth = normalised(at_vertices(normals, triangles, len(vertices)))
        colours = None if mesh.colours is None else averaged(sampled(mesh.colours))
        ends, along = vertices[border_edges(triangles)], np.linspace(0, 1, 4, endpoint=False)[:, None, None]
        edge = (ends[:, 0] * along + ends[:, 1] * (1 - along)).reshape(-1, 3)
        return cls(averaged(points), normalised(averaged(sampled(smooth))), edge, colours)

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.points, leafsize=24, balanced_tree=False, compact_nodes=False)

    @cached_property
    def edge_tree(self) -> KDTree:
        return KDTree(self.edge)

    def mirrored(self) -> "Cloud":
        return Cloud(self.points * FLIP_X, self.normals * FLIP_X, self.edge * FLIP_X, self.colours)

    def colours_at(self, points: np.ndarray) -> np.ndarray | None:
        """Return the 8-bit RGB colour of the surface nearest each point, or None if there are no colours."""
        if self.colours is None:
            return None
        return self.colours[self.tree.query(points)[1]].round().astype(np.uint8)

    def nearest(self, points: np.ndarray) -> np.ndarray:
        # An inexact search is much quicker, and finds the same tangent plane.
        return self.tree.query(points, eps=0.3)[1]

    def match(self, points: np.ndarray, normals: np.ndarray, nearest: np.ndarray | None = None) -> "Matches":
        nearest = self.nearest(points) if nearest is None else nearest
        offsets, found = self.points.take(nearest, axis=0) - points, self.normals.take(nearest, axis=0)
        gaps = np.einsum("nd,nd->n", offsets, found)
        aside = np.sqrt(np.maximum(np.einsum("nd,nd->n", offsets, offsets) - gaps**2, 0))
        # Over a hole or past the edge, the nearest point lies to one side.
        covered = (2 - aside / (SPACING + 0.4 * abs(gaps))).clip(0, 1)
        alike = ((np.einsum("nd,nd->n", normals, found) - 0.5) / 0.35).clip(0, 1)
        return Matches(found, gaps, covered, covered * alike)


@dataclass(frozen=True)
class Matches:
    """The normal of the nearest surface for each point, and the distance to the surface along that normal."""

    normals: np.ndarray
    gaps: np.ndarray
    covered: np.ndarray  # 0 where the scan has no surface, up to 1
    confidence: np.ndarray  # lower still where that surface faces another way

    def weights(self, reach: float) -> np.ndarray:
        """Return the confidence of each match, lowered where the gap is large compared with `reach`."""
        return self.confidence / (1 + (self.gaps / reach) ** 2) ** 2
