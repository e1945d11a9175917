"""Fitting an atlas to a scan, when both are in the standard frame.

A scaled rigid fit comes first. The non-rigid fit is then the most likely smooth deformation under a Gaussian
process, found by Gauss-Newton steps on the distances to the scan's tangent planes, from coarse to fine.
The scan's named points pull too. Last, it is evened out along the surface, and the gaps that remain are closed.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations_with_replacement

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import coo_array, diags_array, eye_array, sparray
from threadpoolctl import ThreadpoolController

from featurex.scans.cloud import Cloud
from featurex.scans.membrane import Membrane
from featurex.scans.modes import leading_modes
from featurex.scans.outline import Outline
from featurex.scans.pose import FLIP_X, Pose
from featurex.scans.steering import Steering
from featurex.scans.surface import directed_edges, normalised, vertex_areas, vertex_normals, voxels

# How alike the deformations of the two sides are expected to be, as a correlation.
_SYMMETRY = 0.7
# Each stage's number of modes, the gap in millimetres that it expects to leave, and its steps.
_COARSE, _FINE = ((20, 10.0, 3), (60, 4.0, 3)), ((140, 2.0, 4), (280, 1.0, 4))
# The gaps of a patch of about this area, in mm², count as one observation.
_PATCH = 25
# What the modes leave is closed along the normals, smoothed over these widths.
_DETAIL_WIDTHS = (5.0, 3.0, 2.0, 1.0)
_PROBE_SPACING, _RIGID_STEPS = 3.0, 6
# On matrices this small, more threads only spin. One also gives the same fit on any number of cores.
one_thread = partial(ThreadpoolController().wrap, limits=1, user_api="blas")


class Fitter:
    """Fits one atlas to any scan, with all the work that can be done once. The triangles must wind outward."""

    @one_thread()
    def __init__(self, vertices: np.ndarray, triangles: np.ndarray, use_outline: bool = False) -> None:
        self._vertices, self._triangles = vertices, triangles
        areas = vertex_areas(vertices, triangles)
        groups, _ = voxels(vertices, _PROBE_SPACING)
        self._probes = np.unique(groups, return_index=True)[1]
        # Halfway to equal weights, since an atlas has more vertices where it has more detail.
        shares = np.sqrt(np.bincount(groups, areas))
        self._areas = shares * areas.sum() / shares.sum()
        # The first steps trust the middle of the face, where there is no hair or collar.
        from_nose = np.linalg.norm(vertices[self._probes] - [0, -35, 10], axis=1)
        self._central_areas = self._areas / (1 + (from_nose / 65) ** 6)
        self._modes, parity = leading_modes(vertices, vertices[self._probes], _FINE[-1][0])
        # A symmetric deformation is odd in x, and even in y and z.
        self._gains = np.sqrt(1 + _SYMMETRY * np.outer(FLIP_X, parity)).astype(np.float32)
        edges = directed_edges(triangles)
        self._smoothing = _neighbour_mean(edges, len(vertices))
        self._outline = Outline.of(vertices, triangles, self._smoothing) if use_outline else None
        pinned = self._outline.indices if self._outline else np.empty(0, int)
        self._membrane = Membrane(vertices, triangles, self._smoothing, pinned)
        self._edge = float(np.median(np.linalg.norm(vertices[edges[:, 0]] - vertices[edges[:, 1]], axis=1)))

    @one_thread()
    def fit(self, cloud: Cloud, steering: Steering | None = None) -> np.ndarray:
        """Return the atlas's vertices, moved onto a scan."""
        start, outline = self._rigid(cloud), self._outline
        deformed = partial(self._deformed, start, cloud, steering)
        coarse = deformed(np.zeros_like(self._gains), _COARSE)
        if outline and outline.follows(self._shape(start, coarse), cloud, within=10):
            shape = self._shape(start, deformed(coarse, _FINE, outline))
            # A ragged edge that was near by chance cannot be met this closely.
            if outline.follows(shape, cloud, within=1):
                return self._finished(start, shape, cloud, steering)
        return self._finished(start, self._shape(start, deformed(coarse, _FINE)), cloud, steering)

    def _rigid(self, cloud: Cloud) -> np.ndarray:
        few, areas = self._probes[::3], self._central_areas[::3]
        start, normals = self._vertices[few], vertex_normals(self._vertices, self._triangles)[few]
        pose = Pose(np.eye(3), 1, np.zeros(3))
        for reach in np.geomspace(10, 4, _RIGID_STEPS):
            points = pose(start)
            matches, arms = cloud.match(points, normals @ pose.rotation), points - points.mean(axis=0)
            # How a small turn, shift and change of size each close the gaps.
            slopes = np.column_stack(
                [np.cross(arms, matches.normals), matches.normals, (arms * matches.normals).sum(axis=1)]
            )
            weighted = slopes.T * (matches.weights(reach) * areas)
            system = weighted @ slopes
            step = np.linalg.solve(system + np.diag(1e-3 * system.diagonal() + 1e-6), weighted @ matches.gaps)
            pose = Pose.between(start, points + np.cross(step[:3], arms) + step[3:6] + step[6] * arms)
        return pose(self._vertices)

    def _deformed(
        self,
        start: np.ndarray,
        cloud: Cloud,
        steering: Steering | None,
        amounts: np.ndarray,
        stages: Sequence[tuple[int, float, int]],
        outline: Outline | None = None,
    ) -> np.ndarray:
        """Improve the (3, modes) amounts of the modes by Gauss-Newton steps, and return them."""
        amounts = amounts.copy()
        watched = self._modes[np.r_[self._probes, outline.indices] if outline else self._probes]
        if steering:
            watched = np.vstack([watched, steering.at_anchors(self._modes).repeat(3, axis=0)])
        for count, gap, steps in stages:
            modes = np.ascontiguousarray(watched[:, :count])
            gains, active = self._gains[:, :count], amounts[:, :count]
            for step in range(steps):
                observed = self._observe(self._shape(start, active), cloud, gap, outline, steering)
                directions, gaps, weights = map(np.concatenate, zip(*observed, strict=True))
                # The last stage keeps its costly first system. Weights far above that one's would overshoot.
                if step == 0 or count < _FINE[-1][0]:
                    factor = _curvature(modes, gains, directions * np.sqrt(weights)[:, None])
                    heaviest = 1.5 * weights
                pulls = directions.T * (np.minimum(weights, heaviest) * gaps)
                slope = pulls.astype(np.float32) @ modes * gains - active
                change = cho_solve(factor, slope.ravel(), check_finite=False).reshape(active.shape)
                farthest = abs(modes @ (change * gains).T.astype(np.float32)).max()
                active += change / max(1, farthest / (3 * gap))
        return amounts

    def _shape(self, start: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """Return the shape that the (3, k) amounts of the first k modes give."""
        count = amounts.shape[1]
        return start + self._modes[:, :count] @ (amounts * self._gains[:, :count]).T

    def _observe(
        self, shape: np.ndarray, cloud: Cloud, gap: float, outline: Outline | None, steering: Steering | None
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Yield directions, the distance to move along each, and the precision of each distance.

        The probes come first, then any outline, and then the three axes of each named point.
        """
        normals = vertex_normals(shape, self._triangles)[self._probes]
        matches = cloud.match(shape[self._probes], normals)
        areas = self._central_areas if gap > 5 else self._areas
        weights = matches.weights(min(3 * gap, 8)) * areas / (_PATCH * gap**2)
        # Mostly the atlas's normals: a scan's noise would resist sliding.
        yield normalised(4 * normals + matches.normals), matches.gaps, weights
        if outline:
            offsets = outline.offsets(shape, cloud)
            confidence = 1 / (1 + (offsets**2).sum(axis=1) / (4 * gap) ** 2) ** 2
            precisions = confidence * outline.lengths / (np.sqrt(_PATCH) * gap**2)
            yield outline.outwards, (offsets * outline.outwards).sum(axis=1), precisions
        if steering:
            ways, variances = steering.misses(shape)
            yield (
                np.tile(np.eye(3), (len(ways), 1)),
                ways.ravel(),
                (1 / (variances + (gap / 2) ** 2)).repeat(3),
            )

    def _finished(
        self, start: np.ndarray, shape: np.ndarray, cloud: Cloud, steering: Steering | None
    ) -> np.ndarray:
        shape = shape + self._membrane.slides(shape - start, vertex_normals(shape, self._triangles))
        if steering:
            shape += steering.moves(shape)
        # Moves along the normals leave the nearest points as they are.
        nearest = cloud.nearest(shape)
        for width in _DETAIL_WIDTHS:
            normals = vertex_normals(shape, self._triangles)
            matches = cloud.match(shape, normals, nearest)
            weights = matches.weights(2.5)
            field = np.column_stack([normals * (weights * matches.gaps)[:, None], weights])
            for _ in range(np.clip(round(2.5 * (width / self._edge) ** 2), 1, 200)):
                field = self._smoothing @ field
            shape = shape + field[:, :3] / (field[:, 3:] + 0.05)
        return shape


def _curvature(modes: np.ndarray, gains: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return the Cholesky factor of the Gauss-Newton system for (probes, k) modes along three axes."""
    count, axes = modes.shape[1], directions.T.astype(np.float32)

    def squared(weights: np.ndarray) -> np.ndarray:
        slopes = modes * weights[:, None]
        return slopes.T @ slopes

    # A matrix times itself takes half the work, and 2ab = (a + b)² − a² − b².
    blocks, squares = np.empty((3, count, 3, count)), [squared(axis) for axis in axes]
    for a, b in combinations_with_replacement(range(3), 2):
        block = squares[a] if a == b else (squared(axes[a] + axes[b]) - squares[a] - squares[b]) / 2
        blocks[a, :, b] = blocks[b, :, a] = block
    system = blocks.reshape(3 * count, -1)
    system *= np.outer(gains, gains)
    np.fill_diagonal(system, 1.001 * system.diagonal() + 1)
    return cho_factor(system.T, overwrite_a=True, check_finite=False)


def _neighbour_mean(edges: np.ndarray, count: int) -> sparray:
    links = coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(count, count))
    links = (links + links.T + eye_array(count)).sign()
    return (diags_array(1 / links.sum(axis=1)) @ links).tocsr()
