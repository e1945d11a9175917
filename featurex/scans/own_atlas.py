"""A symmetric atlas made from a sample's own scans.

The scans are first seen from a point inside the head, as maps of distance by direction. A disc of triangles is
laid over the median map and fitted to each scan. The mean of those fits, made symmetric, is the atlas.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import cv2
import numpy as np

from featurex.errors import InputError
from featurex.formats.meshes import Mesh
from featurex.parallel import Workers
from featurex.scans.atlas import Atlas
from featurex.scans.cloud import Cloud
from featurex.scans.fitting import Fitter, one_thread
from featurex.scans.pose import FLIP_X, Pose
from featurex.scans.relief import back_projected, filled
from featurex.scans.render import Camera, height_map
from featurex.scans.scan import Scan
from featurex.scans.surface import areas, at_vertices, normalised

_INSIDE, _FARTHEST = np.array([0.0, -30.0, -70.0]), 145
# The maps' x and y are degrees from straight ahead.
_MAP = Camera(np.eye(3), np.zeros(3), 2.0, (360, 360))
# The atlas reaches this many degrees to the side, up and down, where enough of the scans do.
_SIDE, _UP, _DOWN, _LEAST_COVERAGE = 70, 48, 56, 0.7
_RINGS, _BEARINGS = 48, 90


@dataclass(frozen=True, eq=False)
class RangeScan:
    """One scan as a map of distances and a cloud of points, from which an atlas is built."""

    distances: np.ndarray
    cloud: Cloud

    @classmethod
    def of(cls, scan: Scan) -> "RangeScan":
        mesh = scan.near(np.array([[-75, -125, -60], [75, 65, 40]]), margin=20)
        rays = mesh.vertices - _INSIDE
        lengths, angles = (
            np.linalg.norm(rays, axis=1),
            np.degrees(np.arccos(normalised(rays)[:, 2].clip(-1, 1))),
        )
        mapped = np.column_stack([normalised(rays[:, :2]) * angles[:, None], lengths])
        shown = ((angles < 100) & (lengths < _FARTHEST))[mesh.triangles].all(axis=1)
        return cls(height_map(mapped, mesh.triangles[shown], _MAP), Cloud.of(mesh))


@one_thread()
def build_atlas(range_scans: Sequence[RangeScan], workers: Workers | None = None) -> Atlas:
    maps = np.array(
        [side for range_scan in range_scans for side in (range_scan.distances, range_scan.distances[:, ::-1])]
    )
    median = cv2.GaussianBlur(
        filled(np.ma.median(np.ma.masked_invalid(maps), axis=0).filled(np.nan)), (0, 0), 1
    )
    disc, triangles, mirror = _disc()
    directions = _relaxed(disc * _outline(maps, disc)[:, None], triangles, median)
    draft = _symmetric(_surface(directions, median), mirror)

    fit_to = partial(_fit, draft.tobytes())
    fits = list(
        (workers or Workers()).map(
            fit_to, [range_scan.cloud for range_scan in range_scans], "Refining the atlas", 8
        )
    )
    aligned = np.array([Pose.between(fit, draft)(fit) for fit in fits])
    # A fit that went astray is much further from the draft than the others.
    distances = np.linalg.norm(aligned - draft, axis=2).mean(axis=1)
    good = np.flatnonzero(distances <= 2 * np.median(distances)).tolist()
    sampled = (range_scans[number].cloud.colours_at(fits[number]) for number in good)
    textures = [texture for texture in sampled if texture is not None]
    colours = np.mean(textures, axis=0) if textures else None
    return Atlas.named(
        Mesh(_symmetric(aligned[good].mean(axis=0), mirror), triangles, colours), mirror, built=True
    )


def _fit(draft: bytes, cloud: Cloud) -> np.ndarray:
    return _fitter(draft).fit(cloud)


@lru_cache(maxsize=1)
def _fitter(draft: bytes) -> Fitter:
    """Prepare the draft atlas once in each process. The vertices come as bytes, which a cache can compare."""
    return Fitter(np.frombuffer(draft).reshape(-1, 3), _disc()[1])


def _symmetric(vertices: np.ndarray, mirror: np.ndarray) -> np.ndarray:
    return (vertices + vertices[mirror] * FLIP_X) / 2


def _disc() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a unit disc's (n, 2) vertices, triangles and mirror order. It is a hexagon that is made round."""
    i, j = np.mgrid[-_RINGS - 1 : _RINGS + 2, -_RINGS - 1 : _RINGS + 2]
    ring = np.maximum(np.maximum(abs(i), abs(j)), abs(i + j))
    inside = ring <= _RINGS
    numbers = np.where(inside, np.cumsum(inside).reshape(inside.shape) - 1, -1)
    here, right, up, both = numbers[:-1, :-1], numbers[1:, :-1], numbers[:-1, 1:], numbers[1:, 1:]
    triangles = np.stack([here, right, up, right, both, up], axis=-1).reshape(-1, 3)
    i, j = i[inside], j[inside]
    vertices = normalised(np.column_stack([i * np.sqrt(3) / 2, j + i / 2])) * ring[inside, None] / _RINGS
    mirror = numbers[_RINGS + 1 - i, _RINGS + 1 + i + j]
    return vertices, triangles[(triangles >= 0).all(axis=1)].astype(np.int32), mirror


def _outline(maps: np.ndarray, disc: np.ndarray) -> np.ndarray:
    """Return how many degrees the atlas reaches in the direction of each of the disc's vertices."""
    bearings, steps = np.linspace(-np.pi, np.pi, _BEARINGS, endpoint=False), np.arange(_SIDE + 8)
    x, y = np.sin(bearings), np.cos(bearings)
    oval = 1 / np.linalg.norm([x / _SIDE, y / np.where(y > 0, _UP, _DOWN)], 2.25, axis=0)
    rays = np.stack([np.outer(x, steps), np.outer(y, steps)], axis=-1).reshape(-1, 2)
    covered = (
        _sampled(rays, np.isfinite(maps).mean(axis=0, dtype=np.float32)).reshape(_BEARINGS, -1)
        > _LEAST_COVERAGE
    )
    reach = np.minimum(oval, (covered * steps).max(axis=1) - 4)
    if np.median(reach / oval) < 0.6:
        raise InputError("The scans show too little of the face.")
    around = (np.arange(_BEARINGS)[:, None] + np.arange(-3, 4)) % _BEARINGS
    reach = np.maximum(reach, 0.5 * oval)[around].min(axis=1)[around].mean(axis=1)
    return np.interp(np.arctan2(*disc.T), bearings, reach, period=2 * np.pi)


def _relaxed(directions: np.ndarray, triangles: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Move the vertices towards large triangles, such as those on the sides of the nose."""
    inner = np.bincount(triangles.ravel())[:, None] == 6
    for _ in range(40):
        sizes = areas(_surface(directions, distances), triangles)[:, None]
        pulls = np.hstack([directions[triangles.T].mean(axis=0) * sizes, sizes])
        totals = at_vertices(pulls, triangles, len(directions))
        directions = np.where(inner, totals[:, :2] / totals[:, 2:], directions)
    return directions


def _surface(directions: np.ndarray, distances: np.ndarray) -> np.ndarray:
    angles = np.radians(np.linalg.norm(directions, axis=1, keepdims=True))
    rays = np.hstack([normalised(directions) * np.sin(angles), np.cos(angles)])
    return _INSIDE + rays * _sampled(directions, distances / _MAP.scale)[:, None]


def _sampled(directions: np.ndarray, image: np.ndarray) -> np.ndarray:
    pixels = _MAP.project(np.pad(directions, ((0, 0), (0, 1))))[:, :2]
    return back_projected(pixels, image, _MAP)[:, 2] * _MAP.scale
