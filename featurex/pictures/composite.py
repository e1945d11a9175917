"""Composite faces: parts of several faces, blended into an average one."""

from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np

from featurex.faces.alignment import AlignedFace
from featurex.faces.masks import polygon_mask
from featurex.faces.parts import centroid, piece_outline, pieces_of
from featurex.faces.transforms import transform
from featurex.pictures.masks import faded_mask
from featurex.pictures.portrait import Portrait, as_bytes

# In pupil distances: the skin that is taken with a part, the sigma of its seam, and that of the light on it.
_MARGIN, _FEATHER, _LIGHT = 0.1, 0.04, 0.12
_SLACK = 10

Donors = Mapping[str, tuple[AlignedFace, int]]


def composite(average: AlignedFace, donors: Donors) -> np.ndarray:
    """Blend parts of faces into an average face, and return RGB pixels.

    Each part comes from one side of a donor's face. A pair of eyes or brows is that side and its mirror image. A part
    gives its shape and its shading. The skin keeps the average's colour, and only eyes keep their own.
    """
    average = _reshaped(average, donors)
    pixels, unit = average.pixels.astype(np.float32), average.pupil_distance
    size = pixels.shape[1], pixels.shape[0]
    # The eyes and mouth come late, so that no neighbour's seam covers them.
    for part in sorted(donors, key=["chin", "eyebrow", "nose", "mouth", "eye"].index):
        donor, side = donors[part]
        outline = piece_outline(donor, pieces_of(part)[side])
        for place, piece in enumerate(pieces_of(part)):
            own, flip = piece_outline(average, piece), np.array([1 if place == side else -1, 1])
            matrix = np.column_stack([np.diag(flip), centroid(own) - flip * centroid(outline)])
            moved = cv2.warpAffine(donor.pixels, matrix, size, flags=cv2.INTER_CUBIC).astype(np.float32)
            outlines = own, transform(matrix, outline)
            if part == "chin":
                alpha = np.minimum(*(faded_mask(each, size, 2 * _MARGIN * unit) for each in outlines))
            else:
                # The average's own part must be covered too, or it would show as a ghost.
                alpha = np.maximum(*(_around(each, size, _MARGIN * unit, unit) for each in outlines))
            eye = np.maximum(*(polygon_mask(each, size) for each in outlines)) * (part == "eye")
            pixels = _shaded(pixels, moved, alpha, cv2.GaussianBlur(eye, (0, 0), 0.01 * unit), unit)
    return as_bytes(pixels)


def _reshaped(average: AlignedFace, donors: Donors) -> AlignedFace:
    """Warp the average so that its jaw, nose and mouth have the donors' shapes."""
    scheme, points, unit = average.scheme, average.landmarks, average.pupil_distance
    size, target = (average.pixels.shape[1], average.pixels.shape[0]), points.copy()
    if "chin" in donors:
        theirs = donors["chin"][0].landmarks
        shift = scheme.point(points - theirs, "lower_lip_bottom")
        levels = scheme.points(points, ("right_pupil", "right_mouth_corner"))[:, 1]
        target += np.interp(points[:, 1], levels, [0, 1])[:, None] * (theirs + shift - points)
    columns, rows = np.rint(points).clip(0, np.subtract(size, 1)).astype(int).T
    for part in ("nose", "mouth"):
        donor = donors[part][0] if part in donors else average
        shift = centroid(average.outline(part)) - centroid(donor.outline(part))
        near = _around(average.outline(part), size, _MARGIN * unit, unit)[rows, columns, None]
        target += near * (donor.landmarks + shift - target)
    warped = Portrait(average.pixels, points, scheme).placed(np.eye(2, 3), size, target, _SLACK)
    return replace(average, pixels=warped.pixels, landmarks=target)


def _around(outline: np.ndarray, size: tuple[int, int], margin: float, unit: float) -> np.ndarray:
    return cv2.GaussianBlur(polygon_mask(outline, size, margin), (0, 0), _FEATHER * unit)


def _shaded(
    under: np.ndarray, over: np.ndarray, alpha: np.ndarray, eye: np.ndarray, unit: float
) -> np.ndarray:
    """Give `under` the shading of `over` within `alpha`, and the colours of `over` too within `eye`."""
    ours, theirs = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (under, over))
    skin = alpha * (1 - eye)
    wanted, given, weight = (
        cv2.GaussianBlur(image * skin, (0, 0), _LIGHT * unit) + 1e-6 for image in (ours, theirs, 1)
    )
    wanted, given = ((each / weight).clip(5, 250) for each in (wanted, given))
    # Black and white stay as they are: a plain gain would turn the whites of a dark face's eyes to glare.
    lit = np.where(
        theirs < given, theirs * wanted / given, 255 - (255 - theirs) * (255 - wanted) / (255 - given)
    )
    # Shadows keep the skin's hue, and highlights add white.
    tints = (under - ours[..., None]) * np.minimum(lit / (ours + 1), 1)[..., None]
    tints += eye[..., None] * (over - theirs[..., None] - tints)
    return under + alpha[..., None] * (lit[..., None] + tints - under)
