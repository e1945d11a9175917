"""The plane of symmetry of a nearly symmetric shape, and which point mirrors which."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from featurex.scans.surface import directed_edges

_PROBES, _SEEDS, _NEIGHBOURS = 400, 60, 24


@dataclass(frozen=True)
class Plane:
    """A plane, which holds the points with `point @ normal == offset`. The normal has length 1."""

    normal: np.ndarray
    offset: float

    def distance(self, points: np.ndarray) -> np.ndarray:
        return points @ self.normal - self.offset

    def reflect(self, points: np.ndarray) -> np.ndarray:
        return points - 2 * self.distance(points)[..., None] * self.normal

    @classmethod
    def between(cls, points: np.ndarray, partners: np.ndarray) -> "Plane":
        """Find the plane whose reflection takes (n, dims) points nearest their partners."""
        centre = (points + partners).mean(axis=0) / 2
        products = (points - centre).T @ (partners - centre)
        normal = np.linalg.eigh(products + products.T)[1][:, 0]
        return cls(normal, float(centre @ normal))


@dataclass(frozen=True)
class Mirror:
    """A shape's plane of symmetry, and the partner of each point.

    `plane.reflect(points)[order]` is the mirrored shape, relabelled. `order[order]` is the identity, except at the
    spare vertices of a mesh whose two sides differ.
    """

    plane: Plane
    order: np.ndarray
    # The share of points whose partner is certain. It is near 1 for a template with mirror pairs.
    paired: float


def symmetry_plane(points: np.ndarray) -> Plane:
    """Find the plane in which (n, dims) points best mirror themselves, in 2D or 3D and in any pose."""
    tree, centre = KDTree(points), points.mean(axis=0)
    probes = points[np.random.default_rng(0).permutation(len(points))[:_PROBES]]
    axes = np.linalg.eigh(np.cov(points.T))[1].T
    # The normal is a principal axis, unless two of them are about as long.
    mixes = [(a + sign * b) / np.sqrt(2) for i, a in enumerate(axes) for b in axes[:i] for sign in (1, -1)]
    if points.shape[1] == 2:
        # A face's outline is nearly round, so its axes can point anywhere, and every direction is cheap to try.
        mixes = [np.array([np.cos(angle), np.sin(angle)]) for angle in np.radians(np.arange(0, 180, 5))]

    def refined(plane: Plane, steps: int) -> tuple[float, Plane]:
        for _ in range(steps):
            distances, nearest = tree.query(plane.reflect(probes))
            close = distances <= np.quantile(distances, 0.9)
            plane = Plane.between(probes[close], points[nearest[close]])
        return float(distances.mean()), plane

    tried = [refined(Plane(normal, float(centre @ normal)), 8) for normal in (*axes, *mixes)]
    return refined(min(tried, key=lambda pair: pair[0])[1], 30)[1]


def find_mirror(points: np.ndarray, triangles: np.ndarray | None = None) -> Mirror:
    """Find the mirror pairs of (n, dims) points. The pairs are exact if the triangles are symmetric."""
    points = np.asarray(points, float)
    plane = symmetry_plane(points)
    order, paired = _by_distance(points, plane)
    if triangles is not None and (exact := _by_triangles(triangles, order)) is not None:
        order, paired = exact, 1.0
    elif triangles is not None:
        order = _without_strays(points, plane, order)
    return Mirror(Plane.between(points, points[order]), order, paired)


def _by_distance(points: np.ndarray, plane: Plane) -> tuple[np.ndarray, float]:
    tree, reflected = KDTree(points), plane.reflect(points)
    spacing, neighbours = tree.query(points, min(len(points), _NEIGHBOURS))
    # Asymmetry is smooth, so the neighbours' errors correct each point's own.
    if len(points) > 10 * neighbours.shape[1]:
        for _ in range(6):
            errors = points[tree.query(reflected)[1]] - reflected
            reflected += errors[neighbours].mean(axis=1)
    distances, nearest = tree.query(reflected)
    order, free = np.arange(len(points)), np.arange(len(points))
    certain = (nearest[nearest] == order) & (distances <= spacing[nearest, 1] / 3 + 1e-9 * spacing.max())
    while len(free):
        nearest = KDTree(points[free]).query(reflected[free])[1]
        mutual = nearest[nearest] == np.arange(len(free))
        if not mutual.any():
            break
        order[free[mutual]], free = free[nearest[mutual]], free[~mutual]
    return order, float(certain.mean())


def _without_strays(points: np.ndarray, plane: Plane, order: np.ndarray) -> np.ndarray:
    """Pair each vertex whose partner lies far from its mirror image with the nearest vertex instead.

    If a mesh has more vertices on one side, the spare vertices would be paired across the face.
    """
    tree, reflected = KDTree(points), plane.reflect(points)
    distances, nearest = tree.query(reflected, min(len(points), _NEIGHBOURS))
    is_stray = np.linalg.norm(points[order] - reflected, axis=1) > 1.01 * distances[:, -1]
    return np.where(is_stray, nearest[:, 0], order)


def _by_triangles(triangles: np.ndarray, guess: np.ndarray) -> np.ndarray | None:
    """Find the order that maps the triangles onto themselves, starting from an edge that `guess` has right."""
    edges = directed_edges(triangles).tolist()
    opposite = dict(zip(map(tuple, edges), triangles[:, [2, 0, 1]].ravel().tolist(), strict=True))
    guessed = guess.tolist()
    seeds = [(a, b) for a, b in edges if (guessed[b], guessed[a]) in opposite and guessed[a] != a]
    for a, b in seeds[:: len(seeds) // _SEEDS + 1]:
        if found := _grown(opposite, {a: guessed[a], b: guessed[b]}):
            order = guess.copy()
            order[list(found)] = list(found.values())
            if 2 * len(found) > len(guess) and (order[order] == np.arange(len(order))).all():
                return order
    return None


def _grown(opposite: dict[tuple[int, ...], int], partners: dict[int, int]) -> dict[int, int] | None:
    queue, seen = [tuple(partners)], set()
    for edge in queue:
        if edge in seen:
            continue
        seen.add(edge)
        a, b = edge
        c, mirrored = opposite.get(edge), opposite.get((partners[b], partners[a]))
        if c is None and mirrored is None:
            continue
        if c is None or mirrored is None or partners.setdefault(c, mirrored) != mirrored:
            return None
        queue += [(b, a), (c, b), (a, c)]
    return partners
