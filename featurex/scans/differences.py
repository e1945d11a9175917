"""How far one surface stands out from another that has the same vertices and triangles."""

import numpy as np
from scipy.spatial.transform import Rotation

from featurex.scans.pose import FLIP_X, superimposed
from featurex.scans.surface import normalised, vertex_areas, vertex_normals

_STEPS = 30
# A gap of this many median gaps has a quarter of the weight in the alignment.
_TOLERANCE = 2.0


def outward_gaps(
    surface: np.ndarray, other: np.ndarray, triangles: np.ndarray, known: np.ndarray
) -> np.ndarray:
    """Return how far each vertex of a surface lies outside the other surface, or NaN where it is not `known`.

    The other surface is moved and turned, but not scaled, onto the parts in which the two agree. A least-squares
    alignment would spread a swelling over the whole face.
    """
    normals, areas = vertex_normals(surface, triangles), vertex_areas(surface, triangles) * known
    centre = np.average(surface, axis=0, weights=areas)
    outwards = np.sign(np.vdot(normals * areas[:, None], surface - centre))
    other = superimposed(other, surface)
    for _ in range(_STEPS):
        # Along the mean of both normals, a vertex that has only slid over a curved surface has no gap.
        directions = outwards * normalised(normals + vertex_normals(other, triangles))
        gaps = ((surface - other) * directions).sum(axis=1)
        typical = np.quantile(abs(gaps), 0.5, weights=areas, method="inverted_cdf") + 1e-12
        weights = np.sqrt(areas) / (1 + (gaps / (_TOLERANCE * typical)) ** 2)
        slopes = np.column_stack([np.cross(other - centre, directions), directions])
        step = np.linalg.lstsq(slopes * weights[:, None], gaps * weights)[0]
        other = Rotation.from_rotvec(step[:3]).apply(other - centre) + centre + step[3:]
    return np.where(known, gaps, np.nan)


def signed_asymmetry(
    surface: np.ndarray, mirror: np.ndarray, triangles: np.ndarray, known: np.ndarray
) -> np.ndarray:
    """Return how much further each vertex stands out than the same place on the other side."""
    return outward_gaps(surface, surface[mirror] * FLIP_X, triangles, known & known[mirror])
