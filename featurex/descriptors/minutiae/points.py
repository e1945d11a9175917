"""The detection of a fingerprint's minutiae and core.

Where a ridge ends or forks, the phase of the ridge wave winds once round a point. Finding those points
needs no threshold or thinning, and gives the same answer for dark ridges and for light ones.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from featurex.descriptors.intensity import as_bytes
from featurex.descriptors.minutiae.ridges import PERIOD, Ridges, blur, ridges_of
from featurex.descriptors.minutiae.spacing import MARGIN, NO_RIDGES, around, ridge_spacing, zoomed
from featurex.errors import InputError

# Lengths are in ridge periods.
_BORDER, _BREAK_GAP, _DUPLICATE_GAP, _SMALLEST_AREA = 1.5, 1.5, 0.8, 150
_LEAST_CLARITY, _STRAIGHT = 0.15, 0.85
# The bend is about 0.8 at a core and under 0.4 in a plain arch, where its peak is too flat to repeat.
_LEAST_BEND = 0.5


@dataclass(frozen=True)
class Minutiae:
    """A print's minutiae. Positions are image pixels, x right and y down. Angles are radians from x towards y."""

    points: np.ndarray  # (n, 2)
    directions: np.ndarray  # (n,) along the ridges, to the side that has the extra ridge
    centre: np.ndarray  # (2,) the core, or the centroid of a print without one
    has_core: bool
    period: float  # pixels from one ridge to the next
    outline: np.ndarray  # (corners, 2)
    clarity: float  # from 0 to 1
    regions: int  # the number of prints that the image seems to hold; the largest is described


def find_minutiae(grey: np.ndarray) -> Minutiae:
    """Find the ridge endings and forks of a fingerprint, at any resolution.

    Parameters
    ----------
    grey : ndarray of shape (height, width)
        Grey levels of any type and range. The ridges may be dark or light.

    Returns
    -------
    Minutiae
        With (n, 2) `points`, (n,) `directions`, the print's `centre` and its ridge `period`.

    Raises
    ------
    InputError
        If the image shows no print.

    References
    ----------
    Larkin and Fletcher (2007). A coherent framework for fingerprint analysis: are fingerprints holograms?
    Optics Express 15, 8667–8677.

    Examples
    --------
    Ridges 8 pixels apart, one of which ends in the middle:

    >>> y, x = np.mgrid[-100:100, -100:100]
    >>> found = find_minutiae(0.5 + 0.5 * np.cos(2 * np.pi * x / 8 + np.arctan2(y, x)))
    >>> len(found.points), round(found.period)
    (1, 8)
    """
    grey = _grey_levels(grey)
    period, places = ridge_spacing(grey)
    start, cut = around(grey, places, MARGIN * period)
    zoom = PERIOD / period
    ridges = ridges_of(zoomed(cut, zoom))
    if ridges.mask.sum() < _SMALLEST_AREA * PERIOD**2:
        raise InputError(NO_RIDGES)

    def in_image(points: np.ndarray) -> np.ndarray:
        return (points + 0.5) / zoom - 0.5 + start

    mask = ridges.mask.astype(np.uint8)
    depth = cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, 5)[1:-1, 1:-1] / PERIOD
    # In the tight turn of a core or a delta, the filters take a ridge that bends back for one that ends.
    straight = np.hypot(*(blur(part(2 * ridges.normal), 0.5) for part in (np.cos, np.sin))) > _STRAIGHT
    points, directions = _without_spurious(*_spirals(ridges, straight & (depth > _BORDER / 2)))
    x, y = points.astype(int).T
    kept = (depth[y, x] > _BORDER) & (ridges.clarity[y, x] > _LEAST_CLARITY)
    core = _core(ridges, depth)
    return Minutiae(
        in_image(points[kept]),
        directions[kept],
        in_image(np.argwhere(mask).mean(axis=0)[::-1] if core is None else core),
        core is not None,
        period,
        in_image(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0][:, 0]),
        float(ridges.clarity[ridges.mask].mean()),
        ridges.regions,
    )


def _grey_levels(grey: np.ndarray) -> np.ndarray:
    """Convert an image to grey levels from 0 to 255, in a type that OpenCV accepts."""
    if grey.ndim != 2 or grey.dtype.kind not in "buif" or not np.isfinite(grey).all():
        raise InputError("Give a grey image, as a (height, width) array of real numbers with none missing.")
    try:
        return as_bytes(grey)
    except InputError:
        # Only the ridges' phase matters, so an image with no known white, such as a filtered one, will do.
        return cv2.normalize(grey.astype(np.float64), np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_32F)


def _spirals(ridges: Ridges, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the squares of four pixels around which the phase winds, and return their places and directions."""
    # The wave vanishes at a spiral, so only faint places need a look.
    y, x = np.nonzero((inside & (abs(ridges.wave) < 0.3))[:-1, :-1])
    corners = y + np.array([[0], [0], [1], [1]]), x + np.array([[0], [1], [1], [0]])
    normal = ridges.normal[corners]
    # Where the normal wraps from π to 0, the phase runs backwards.
    agreement = np.cos(normal - normal[0])
    phase = np.angle(ridges.wave[corners]) * np.sign(agreement)
    steps = (np.roll(phase, -1, axis=0) - phase + np.pi) % (2 * np.pi) - np.pi
    winding = np.rint(steps.sum(axis=0) / (2 * np.pi))
    found = (winding != 0) & (abs(agreement).min(axis=0) > 0.9)
    directions = (normal[0] - winding * np.pi / 2) % (2 * np.pi)
    return np.column_stack([x, y])[found] + 0.5, directions[found]


def _without_spurious(points: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Remove spurious minutiae.

    A close pair that faces opposite ways is a break, a pore or a speck. A close pair that faces the same way is one
    minutia.
    """
    places = points @ [1, 1j] / PERIOD
    pairs = []
    for one, place in enumerate(places):
        gaps, opposed = abs(places[:one] - place), np.cos(directions[:one] - directions[one]) < 0
        close = np.flatnonzero(gaps < np.where(opposed, _BREAK_GAP, _DUPLICATE_GAP))
        pairs += [(not opposed[other], gaps[other], one, other) for other in close]
    kept = np.ones(len(points), bool)
    for agree, _, one, other in sorted(pairs):
        if kept[one] and kept[other]:
            kept[one], kept[other] = False, agree
    return points[kept], directions[kept]


def _core(ridges: Ridges, depth: np.ndarray) -> np.ndarray | None:
    """Find the core, where the ridges bend most like the top of a loop, or return None if there is none."""
    weight = ridges.mask.astype(np.float32)
    total = blur(weight, 2.0) + 1e-6
    flow = [blur(weight * part(2 * ridges.normal), 2.0) / total for part in (np.cos, np.sin)]
    (cos_y, cos_x), (sin_y, sin_x) = (np.gradient(each) for each in flow)
    # Around a core the doubled angle turns once. This derivative responds to a core, and not to a delta.
    turning = blur(cos_x + sin_y, 1.0) + 1j * blur(sin_x - cos_y, 1.0)
    # Of a whorl's two cores, the one that opens downwards wins.
    strength = (abs(turning) - 0.5 * turning.imag) * PERIOD * (depth > 3)
    y, x = np.unravel_index(strength.argmax(), strength.shape)
    return np.array([x, y], float) if strength[y, x] > _LEAST_BEND else None
