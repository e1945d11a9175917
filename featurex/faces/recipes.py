"""The recipes that turn a part of a face into the image or scores that a taxonomy clusters.

`paper` is the paper's cut. `even` removes lighting and gaze, and `steady` also removes the effects of the studio.
`frontal` scores the points and shading of a face's frontal view, on axes along which people differ but the photos of
one person do not.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from featurex.faces.alignment import AlignedFace
from featurex.faces.parts import PARTS, Patch, cut_part, patch, pieces_of
from featurex.faces.transforms import transform
from featurex.schemes import PUPILS

# The pupil distance, in pixels, that each recipe works at. A change to a recipe's images needs a new
# version of the portable file, since old types would no longer fit them.
RECIPES = {"frontal": 50, "steady": 50, "even": 50, "paper": 100}
# In pupil distances: the blur that hides lashes and catchlights, half an iris, and how far the middle
# of an eye's window and a pupil that looks ahead lie above and outside the middle of its corners.
_BLUR, _IRIS, _RISE, _OUTWARD = 0.015, 0.08, 0.05, 0.015
# Grey levels: a floor that keeps the noise of shadows out of the logarithm, then the result's
# background, and its step for one unit of the logarithm.
_FLOOR, _BACKGROUND, _CONTRAST = 10, 112, 80
# The steady recipe has a lower floor, since gamma only scales a pure logarithm. Then come the blurs of its shading
# and of its outline, in pupil distances. After these blurs, every second pixel is enough.
_STEADY_FLOOR, _SHADING_BLUR, _OUTLINE_BLUR = 3, 0.02, 0.06
# `models/studio_directions.py` makes this file.
STUDIO_DIRECTIONS = Path(__file__).with_name("studio_directions.npz")
# `models/part_axes.py` makes this file, with SCORES axes for each part.
PART_AXES, SCORES = Path(__file__).with_name("part_axes.npz"), 12


def describe_parts(face: AlignedFace, parts: Sequence[str], recipe: str = "steady") -> dict[str, np.ndarray]:
    """Return each part's (sides, height, width) images. Each side is made independently of the other.

    The frontal recipe needs a face's `frontal_view`, and its image is one row of scores.
    """
    small = resized(face, RECIPES[recipe])
    if recipe == "frontal":
        return {part: frontal_scores(small, part)[:, None] for part in parts}
    cut = {"steady": steady_part, "even": even_part, "paper": cut_part}[recipe]
    return {part: np.stack([cut(small, piece) for piece in pieces_of(part)]) for part in parts}


def image_shape(part: str, recipe: str) -> tuple[int, ...]:
    """Return the height and width of the images of `describe_parts`."""
    if recipe == "frontal":
        return 1, SCORES
    height, width = (round(extent * RECIPES[recipe]) for extent in PARTS[part].canvas[::-1])
    return (2 * ((height + 1) // 2), (width + 1) // 2) if recipe == "steady" else (height, width)


def frontal_scores(view: AlignedFace, part: str) -> np.ndarray:
    """Return the (sides, scores) of a part of a frontal view."""
    points, axes, centre = (
        _part_axes()[f"{view.scheme.name}_{part}_{name}"] for name in ("points", "axes", "centre")
    )
    return ((points_and_shading(view, part, points) - centre) @ axes).astype(np.float32)


def points_and_shading(view: AlignedFace, part: str, points: np.ndarray) -> np.ndarray:
    """Return a part's (sides, features): its coordinates in pupil distances, and then its shading.

    `points` holds the indices of the right side's landmarks, above the indices of their partners on the left.
    """
    halves = view.landmarks[points] * [[[1, 1]], [[-1, 1]]] / view.pupil_distance
    if len(PARTS[part].sides) == 2:
        shapes = halves - halves.mean(axis=1, keepdims=True)
    else:
        # The mean of the two halves lies about the midline already.
        shapes = halves.mean(axis=0, keepdims=True) - [0, halves[..., 1].mean()]
    shadings = np.array([_shading(view, piece)[1] for piece in pieces_of(part)])
    return np.hstack([shapes.reshape(len(shapes), -1), shadings.reshape(len(shapes), -1)])


def steady_part(face: AlignedFace, piece: str) -> np.ndarray:
    """Stack a piece's shading, without the patterns that lamps and cameras add, above the piece's outline."""
    shading, outline = shading_and_outline(face, piece)
    part = piece.rpartition("_")[2]
    directions, weight = (_studio_directions()[f"{part}_{name}"] for name in ("directions", "outline_weight"))
    shading = shading - np.tensordot(np.tensordot(directions, shading), directions, 1)
    return np.vstack([shading, weight * outline]).astype(np.float16)


def shading_and_outline(face: AlignedFace, piece: str) -> tuple[np.ndarray, np.ndarray]:
    """Return half-size images of an evenly lit piece at a standard contrast, and of its blurred silhouette."""
    cut, shading = _shading(face, piece)
    return shading, _halved(cut, cut.mask(0), _OUTLINE_BLUR)


def _shading(face: AlignedFace, piece: str) -> tuple[Patch, np.ndarray]:
    cut, window, logs, surface = _fit_lighting(face, piece, _STEADY_FLOOR)
    shading = _halved(cut, (logs - surface) * window, _SHADING_BLUR)
    return cut, shading / np.sqrt((shading**2).sum() / window.sum() + 1e-8)


def _halved(cut: Patch, image: np.ndarray, blur: float) -> np.ndarray:
    return cv2.GaussianBlur(_symmetric(cut, image), (0, 0), blur * cut.pupil_distance)[::2, ::2]


def even_part(face: AlignedFace, piece: str) -> np.ndarray:
    """Cut out a piece in a soft window, and remove the lighting, the skin's brightness and any sideways gaze."""
    cut, window, logs, surface = _fit_lighting(face, piece, _FLOOR)
    image = _symmetric(cut, _BACKGROUND + _CONTRAST * (cut.part.outline_weight + logs - surface) * window)
    return np.rint(cv2.GaussianBlur(image, (0, 0), _BLUR * face.pupil_distance).clip(0, 255)).astype(np.uint8)


def part_picture(face: AlignedFace, piece: str, recipe: str = "steady") -> np.ndarray:
    """Return the picture that people are shown: the region that the recipe reads, in its own greys, on black."""
    if recipe == "paper":
        return cut_part(face, piece)
    cut = _placed(face, piece)
    return cv2.convertScaleAbs(cut.grey * cut.mask(cut.part.margin + cut.part.fade / 2, _BLUR / 2))


def tone_and_exposure(face: AlignedFace) -> tuple[float, float]:
    """Return the grey levels of the cheeks and of the whites of the eyes.

    Skin tone and exposure both set the cheeks' level, while skin tone does not affect the whites.
    """

    def around(centre: np.ndarray, width: float, height: float) -> np.ndarray:
        size = (round(width * face.pupil_distance), round(height * face.pupil_distance))
        return cv2.getRectSubPix(face.grey, size, centre.tolist())

    pupils = face.scheme.points(face.landmarks, PUPILS)
    cheeks = np.median(
        [around(pupil + np.array([0, 0.45 * face.pupil_distance]), 0.24, 0.2) for pupil in pupils]
    )
    whites = np.percentile(
        [around(face.outline(eye).mean(axis=0), 0.34, 0.04) for eye in pieces_of("eye")], 85
    )
    return float(cheeks), float(whites)


def _fit_lighting(
    face: AlignedFace, piece: str, floor: float
) -> tuple[Patch, np.ndarray, np.ndarray, np.ndarray]:
    """Return a piece's patch, its window, its log intensity with any gaze centred, and the fitted smooth lighting."""
    cut = _placed(face, piece)
    window, grey = cut.window, cut.grey.astype(np.float32)
    # Eyes and brows are not skin, so their light is judged from what surrounds them.
    inside = cut.mask(0) if len(cut.part.sides) == 2 else np.zeros_like(window)
    if piece.endswith("_eye"):
        pupil = transform(cut.matrix, face.scheme.point(face.landmarks, piece.replace("eye", "pupil")))
        grey = _centre_gaze(cut, inside, pupil[0])
    # Light multiplies, so in logarithms it is a smooth surface that can be subtracted.
    logs, terms = np.log(grey + floor), _quadratic(grey.shape)
    weighted = terms * (window * (1 - inside)).ravel()
    surface = np.linalg.solve(weighted @ terms.T + 1e-6 * np.eye(len(terms)), weighted @ logs.ravel()) @ terms
    return cut, window, logs, surface.reshape(grey.shape)


def _symmetric(cut: Patch, image: np.ndarray) -> np.ndarray:
    """Average a part on the midline with its mirror image, since shadows and turns change its halves oppositely."""
    return image if len(cut.part.sides) == 2 else (image + image[:, ::-1]) / 2


@cache
def _studio_directions() -> dict[str, np.ndarray]:
    with np.load(STUDIO_DIRECTIONS) as arrays:
        return dict(arrays)


@cache
def _part_axes() -> dict[str, np.ndarray]:
    with np.load(PART_AXES) as arrays:
        return dict(arrays)


def _placed(face: AlignedFace, piece: str) -> Patch:
    """Place a piece on its canvas. An eye is centred by its corners, which neither gaze nor the lids move."""
    if not piece.endswith("_eye"):
        return patch(face, piece)
    corners = face.scheme.points(face.landmarks, (f"{piece}_outer", f"{piece}_inner"))
    return patch(face, piece, corners.mean(axis=0) - [0, _RISE * face.pupil_distance])


def _centre_gaze(eye: Patch, opening: np.ndarray, pupil_x: float) -> np.ndarray:
    """Slide the iris along the opening between the lids, to where it lies when the eye looks ahead."""
    columns, rows = np.meshgrid(*map(np.arange, eye.grey.shape[::-1]))
    outer, inner = eye.polygon[:, 0].min(), eye.polygon[:, 0].max()
    ahead, iris = (outer + inner) / 2 - _OUTWARD * eye.pupil_distance, _IRIS * eye.pupil_distance
    slide = np.interp(columns[0], [outer, ahead - iris, ahead + iris, inner], [0, 1, 1, 0]) * (
        pupil_x - ahead
    )
    sources = np.dstack([columns + slide * opening, rows]).astype(np.float32)
    return cv2.remap(eye.grey.astype(np.float32), sources, None, cv2.INTER_LINEAR)


@cache
def _quadratic(shape: tuple[int, ...]) -> np.ndarray:
    y, x = (axis.ravel() / max(shape) - 0.5 for axis in np.indices(shape))
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y])


def resized(face: AlignedFace, pupil_distance: float) -> AlignedFace:
    scale = pupil_distance / face.pupil_distance
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    pixels = cv2.resize(face.pixels, None, fx=scale, fy=scale, interpolation=method)
    landmarks = (face.landmarks + 0.5) * scale - 0.5
    return replace(face, pixels=pixels, landmarks=landmarks, pupil_distance=pupil_distance)
