"""Find the points that a file marks as missing with a code, such as -999 or (0, 0)."""

from collections import Counter
from dataclasses import replace

import numpy as np

from featurex.formats.shapes.specimens import Specimen

_CODES = {0, 99, 999, 9999, 99999}
_MOST_TYPED = 1000  # No code is looked for among more points.


def with_gaps(specimen: Specimen) -> Specimen:
    """Set a point to NaN if it lacks a coordinate, or if it is a code that lies far from the other points."""
    points = specimen.points
    missing = np.isnan(points).any(axis=1) if np.isnan(points).any() else np.zeros(len(points), bool)
    if _may_hold_codes(specimen) and not _CODES.isdisjoint(abs(points[:, 0]).tolist()):
        is_code = np.isin(abs(points), list(_CODES - {0})).all(axis=1) | ~points.any(axis=1)
        if len(rest := points[~is_code & ~missing]) > 2:
            distances = np.linalg.norm(points - rest.mean(axis=0), axis=1)
            missing |= is_code & (distances > 2 * distances[~is_code & ~missing].max())
    return _without(specimen, missing)


def without_corner_points(specimens: list[Specimen]) -> list[Specimen]:
    """Set a point to NaN if it lies at (0, 0) in the corner of the picture, where many tools put hidden points.

    The origin is a corner if all the other points lie to one side of it on each axis. A point that every
    specimen has at the origin is kept, because the specimens were aligned on that point.
    """
    zeros = {
        each: ~each.points.any(axis=1) for each in specimens if _may_hold_codes(each) and not each.is_blank
    }
    times = Counter(point for at_origin in zeros.values() for point in np.flatnonzero(at_origin).tolist())
    aligned_on = [point for point, count in times.items() if count == len(zeros)]

    def checked(specimen: Specimen) -> Specimen:
        if specimen not in zeros or not zeros[specimen].any():
            return specimen
        hidden = np.array(zeros[specimen])
        sides = np.sign(specimen.points[~hidden & ~np.isnan(specimen.points).any(axis=1)])
        hidden[aligned_on] = False
        is_corner = len(sides) > 2 and sides.all() and (sides == sides[0]).all()
        return _without(specimen, hidden) if is_corner else specimen

    return list(map(checked, specimens))


def _may_hold_codes(specimen: Specimen) -> bool:
    return specimen.triangles is None and len(specimen.points) <= _MOST_TYPED


def _without(specimen: Specimen, missing: np.ndarray) -> Specimen:
    if not missing.any():
        return specimen
    return replace(specimen, points=np.where(missing[:, None], np.nan, specimen.points))
