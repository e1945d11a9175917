"""Repair the connections of a mesh, which scanners and exporters often break."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from featurex.errors import InputError
from featurex.formats.meshes import Mesh
from featurex.formats.meshes.mesh import first_equal
from featurex.scans.painting import renumbered
from featurex.scans.surface import areas, directed_edges, nondegenerate, submesh, triangle_normals

# A piece is a loose fragment below this share of the area and of the triangles, unless there are many such.
_FRAGMENT, _MOST_DROPPED = 0.02, 0.25
# Drawing a mesh takes memory for each layer of it.
_MOST_LAYERS = 20


def cleaned(mesh: Mesh) -> tuple[Mesh, np.ndarray]:
    """Join equal vertices, drop loose fragments, and wind each piece's triangles alike.

    Return the cleaned mesh, and the number of each triangle's piece.
    """
    vertices = mesh.vertices
    first = first_equal(vertices)
    triangles = nondegenerate(first[mesh.triangles])
    if not len(triangles):
        raise InputError("Its triangles have no area. Export it again.")
    each_area = areas(vertices, triangles)
    extent = np.ptp(np.quantile(vertices[triangles[:, 0]], [0.02, 0.98], axis=0), axis=0)
    if np.median(each_area) * len(triangles) > _MOST_LAYERS * (extent @ extent) > 0:
        raise InputError("Its triangles form a tangle, not a surface. Export it again.")
    triangles, pieces = wound_alike(triangles, len(vertices))
    sizes = np.bincount(pieces, each_area)
    small = (sizes < _FRAGMENT * sizes.sum()) & (np.bincount(pieces) < _FRAGMENT * len(pieces))
    if sizes[small].sum() < _MOST_DROPPED * sizes.sum():
        triangles, pieces = triangles[~small[pieces]], pieces[~small[pieces]]
    joined = replace(mesh, triangles=triangles, textures=renumbered(mesh.textures, first))
    return part_of(joined, np.ones(len(vertices), bool)), pieces


def part_of(mesh: Mesh, inside: np.ndarray) -> Mesh:
    """Return the triangles that touch the chosen vertices, as a mesh with its colours and textures."""
    kept, triangles = submesh(inside, mesh.triangles)
    numbers = np.full(len(inside), -1)
    numbers[kept] = np.arange(len(kept))
    colours = None if mesh.colours is None else mesh.colours[kept]
    return Mesh(mesh.vertices[kept], triangles, colours, renumbered(mesh.textures, numbers))


def outward(vertices: np.ndarray, triangles: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    """Wind the triangles of each piece so that they face out of a head in the standard frame."""
    rays = vertices[triangles[:, 0]] - [0, -25, -60]
    # The surface near the face decides, and not the shoulders.
    nearness = np.exp(-np.minimum((rays**2).sum(axis=1) / 120**2, 50))
    facing = np.bincount(
        pieces, np.einsum("md,md->m", triangle_normals(vertices, triangles), rays) * nearness
    )
    return np.where(facing[pieces, None] < 0, triangles[:, ::-1], triangles)


def wound_alike(triangles: np.ndarray, vertex_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Wind the triangles alike within each connected piece. Return them, and the piece of each."""
    count, (start, end) = len(triangles), directed_edges(triangles).T
    keys = np.minimum(start, end) * vertex_count + np.maximum(start, end)
    order = keys.argsort()
    same = np.r_[False, np.diff(keys[order]) == 0, False]
    shared_by_two = np.flatnonzero(same[1:-1] & ~same[:-2] & ~same[2:])
    first, second = order[shared_by_two], order[shared_by_two + 1]
    # Each triangle has a node for each of its sides. Neighbours that run an edge the same way join opposite ones.
    crossed = count * (start[first] == start[second])
    links = np.r_[first // 3, first // 3 + count], np.r_[second // 3 + crossed, second // 3 + count - crossed]
    graph = coo_array((np.ones(len(links[0]), bool), links), shape=(2 * count, 2 * count))
    front, back = connected_components(graph, directed=False)[1].reshape(2, count)
    return np.where((front > back)[:, None], triangles[:, ::-1], triangles), np.minimum(front, back)
