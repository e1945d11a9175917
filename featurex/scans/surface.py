"""Measurements of a triangle mesh: (n, 3) vertices and (m, 3) triangles."""

import numpy as np
from scipy.sparse import csc_array


def normalised(vectors: np.ndarray) -> np.ndarray:
    """Scale (..., 3) vectors to length 1. A vector of length 0 stays as it is."""
    return vectors / np.sqrt(np.einsum("...d,...d->...", vectors, vectors) + 1e-36)[..., None]


def triangle_normals(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Return the (m, 3) normals of the triangles. Each normal's length is twice its triangle's area."""
    a, b, c = (vertices.take(corner, axis=0) for corner in triangles.T)
    return np.cross(b - a, c - a)


def group_sums(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Sum the rows of (n, k) values by their (n,) group numbers, into (count, k) totals."""
    return np.column_stack([np.bincount(groups, column, count) for column in values.T])


def at_vertices(values: np.ndarray, triangles: np.ndarray, count: int) -> np.ndarray:
    """Sum (m, k) values over the triangles that meet at each vertex, into (count, k) totals."""
    starts = np.arange(0, triangles.size + 1, 3)
    return csc_array((np.ones(triangles.size), triangles.ravel(), starts), (count, len(triangles))) @ values


def vertex_normals(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    return normalised(at_vertices(triangle_normals(vertices, triangles), triangles, len(vertices)))


def directed_edges(triangles: np.ndarray) -> np.ndarray:
    """Return the start and end of each triangle's three edges, as (3m, 2) vertex numbers."""
    return np.column_stack([triangles.ravel(), triangles[:, [1, 2, 0]].ravel()]).astype(np.int64)


def areas(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    return np.linalg.norm(triangle_normals(vertices, triangles), axis=1) / 2


def vertex_areas(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    return np.bincount(triangles.ravel(), areas(vertices, triangles).repeat(3) / 3, len(vertices))


def voxels(points: np.ndarray, side: float) -> tuple[np.ndarray, int]:
    """Sort points into the cubes of a grid. Return each point's cube number, and the count of cubes in use."""
    places = np.floor(points / side).clip(-(2**19), 2**19).astype(np.int64)
    keys, numbers = np.unique(places @ [2**42, 2**21, 1], return_inverse=True)
    return numbers, len(keys)


def nondegenerate(triangles: np.ndarray) -> np.ndarray:
    """Keep the triangles that have three different corners."""
    a, b, c = triangles.T
    return triangles[(a != b) & (b != c) & (c != a)]


def submesh(inside: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the vertex numbers and renumbered triangles of the part that touches the chosen vertices."""
    triangles = triangles[inside[triangles.T].any(axis=0)]
    used = np.bincount(triangles.ravel(), minlength=len(inside)) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1)[triangles]


def border_edges(triangles: np.ndarray) -> np.ndarray:
    """Return the (k, 2) edges that have a triangle on one side only."""
    edges = directed_edges(triangles)
    keys = np.minimum(*edges.T) << 32 | np.maximum(*edges.T)
    order = keys.argsort()
    differs = np.r_[True, np.diff(keys[order]) > 0, True]
    return edges[order[differs[:-1] & differs[1:]]]


def coarsened(vertices: np.ndarray, triangles: np.ndarray, side: float) -> tuple[np.ndarray, np.ndarray]:
    """Simplify a mesh by merging the vertices in each cube of a grid."""
    groups, count = voxels(vertices - vertices[triangles[0, 0]], side)
    return group_sums(vertices, groups, count) / np.bincount(groups)[:, None], nondegenerate(
        groups[triangles]
    )
