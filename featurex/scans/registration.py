"""Register one scan to the atlas, and measure how good the fit is."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from featurex.formats.meshes import Mesh
from featurex.scans.anatomy import anatomy
from featurex.scans.atlas import Atlas
from featurex.scans.cloud import Cloud, Matches
from featurex.scans.guides import GUIDE_NAMES
from featurex.scans.portrait import portrait
from featurex.scans.pose import FLIP_X, Pose, superimposed
from featurex.scans.render import CLAY
from featurex.scans.scan import Scan, head_of
from featurex.scans.steering import Steering
from featurex.scans.surface import directed_edges, vertex_areas, vertex_normals
from featurex.scans.widths import face_widths
from featurex.schemes.anthropometry import other_side

_OUTLIER_GAP = 1.0
_MISSING_COLOUR, _OUTLIER_COLOUR = (90, 150, 235), (225, 70, 50)


@dataclass(frozen=True, eq=False)
class Registration:
    """The result of registering a scan. The fits and the points are in millimetres and in the scan's own pose."""

    original: np.ndarray
    symmetric: np.ndarray
    missing: np.ndarray  # for each vertex, whether the scan has no surface there
    colours: np.ndarray | None  # 8-bit RGB of the scan at each vertex
    points: dict[str, np.ndarray]  # the automatic named points
    guessed: list[str]  # those of them that the fit gave, since the scan has no surface there
    measures: dict[str, float]
    widths: dict[str, float]  # of the scan itself, in millimetres
    picture: np.ndarray


def register(scan: Scan, atlas: Atlas, corrected: Mapping[str, np.ndarray] | None = None) -> Registration:
    """Place a scan's named points, and fit the atlas to the scan.

    Any `corrected` points are in millimetres and in the scan's own pose.
    """
    head = head_of(scan.mesh)
    named = anatomy(head)
    given = {name: scan.pose(point / scan.unit_mm) for name, point in (corrected or {}).items()}
    cloud, places = Cloud.of(scan.near(atlas.vertices)), named.clear | given
    fit = atlas.fitter.fit(cloud, Steering.of(atlas.anchors, places, given))
    mirrored = {other_side(name): place * FLIP_X for name, place in places.items()}
    steering = Steering.of(atlas.anchors, mirrored, set(map(other_side, given)))
    symmetric = (fit + superimposed(atlas.fitter.fit(cloud.mirrored(), steering), fit)) / 2
    if atlas.mirror is not None:
        symmetric = (symmetric + superimposed(symmetric[atlas.mirror] * FLIP_X, symmetric)) / 2

    matches = cloud.match(fit, vertex_normals(fit, atlas.outward_triangles))
    missing = matches.covered < 0.5
    outliers = ~missing & (abs(matches.gaps) > _OUTLIER_GAP)
    tints = np.select([missing[:, None], outliers[:, None]], [_MISSING_COLOUR, _OUTLIER_COLOUR], CLAY)
    guessed = {name: place for name, place in atlas.anchors.on(fit).items() if name in named.guessed}
    frame = {name: scan.in_millimetres(place) for name, place in (named.places | guessed | given).items()}
    return Registration(
        original=scan.in_millimetres(fit),
        symmetric=scan.in_millimetres(symmetric),
        missing=missing,
        colours=cloud.colours_at(fit),
        points={name: scan.in_millimetres(place) for name, place in (named.shown | guessed).items()},
        guessed=[name for name in guessed if name not in given],
        measures=_measures(scan, atlas, fit, matches, missing, outliers),
        widths=face_widths(scan.in_millimetres(scan.mesh.vertices), scan.mesh.triangles, frame),
        picture=portrait(head, Mesh(fit, atlas.triangles, tints)),
    )


def _measures(
    scan: Scan, atlas: Atlas, fit: np.ndarray, matches: Matches, missing: np.ndarray, outliers: np.ndarray
) -> dict[str, float]:
    # Only the face is judged: a lab's atlas may have ears and a neck, which few scans show.
    _, y, z = atlas.vertices.T
    weights = vertex_areas(atlas.vertices, atlas.triangles) * ((z > -50) & (y > -120) & (y < 60))
    weights /= weights.sum()
    shown = weights * ~missing + 1e-12
    millimetres = scan.unit_mm / scan.pose.scale

    aligned = Pose.between(fit, atlas.vertices, weights)(fit)
    start, end = directed_edges(atlas.triangles).T
    before, after = (
        np.linalg.norm(shape[start] - shape[end], axis=1) + 0.01 for shape in (atlas.vertices, aligned)
    )
    spread = weights @ ((atlas.vertices - weights @ atlas.vertices) ** 2).sum(axis=1)
    guide_errors = [
        np.linalg.norm(fit[atlas.points[name]] - scan.guides[name])
        for name in GUIDE_NAMES
        if name in scan.guides
    ]
    # A fit follows a fringe as it does skin, but a bare forehead is seldom so far from the atlas's slope.
    slopes = [vertex_normals(shape, atlas.outward_triangles) for shape in (atlas.vertices, aligned)]
    ridged = (slopes[0] * slopes[1]).sum(axis=1) < np.cos(np.radians(25))
    measures = {
        "hair_share": np.average(ridged, weights=weights * (y > 25) + 1e-12),
        "missing_share": weights @ missing,
        "outlier_share": np.average(outliers, weights=shown),
        "surface_distance": np.average(abs(matches.gaps), weights=shown) * millimetres,
        "strain": np.sqrt(np.average(np.log(after / before) ** 2, weights=weights[start])),
        "guide_distance": np.mean(guide_errors) * millimetres,
        "atlas_distance": np.sqrt(weights @ ((aligned - atlas.vertices) ** 2).sum(axis=1) / spread),
    }
    return {name: float(value) for name, value in measures.items()}
