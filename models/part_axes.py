"""Learn the axes on which the frontal recipe scores each part, for `featurex/faces/part_axes.npz`.

python -m models.part_axes LONDON ICT_FACE DLIB_MODEL

They are the directions in which people differ most, compared with how much the pictures of one person differ.
"""

import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy.linalg import eigh

from featurex.faces import PARTS, AlignedFace
from featurex.faces.frontal import frontal_view
from featurex.faces.parts import piece_outline, pieces_of
from featurex.faces.recipes import PART_AXES, RECIPES, SCORES, points_and_shading, resized
from featurex.pose import standardise
from featurex.schemes import SCHEMES
from models.part_pictures import Picture, london_pictures

POINT_COMPONENTS, SHADING_COMPONENTS = 20, 40
# The shading's spread beside that of the points, and the share of the mean variance within people that is added
# on every axis. Both keep the axes from trusting what only these photos hold constant.
SHADING_WEIGHT, SHRINKAGE = 0.15, 0.2
# A real photo weighs as much as this many simulated versions.
REAL_WEIGHT = 3
# They follow the gaze.
_IRISES = {"frl": range(18), "mediapipe": range(468, 478), "dlib": range(0)}
_REACH = 0.02  # pupil distances beyond a part's window

Standardiser = Callable[[AlignedFace], tuple[np.ndarray, float]]


def as_shipped(face: AlignedFace) -> tuple[np.ndarray, float]:
    standard = standardise(face)
    return standard.landmarks, standard.yaw


def frontal_views(
    pictures: Iterable[Picture], scheme: str, standardiser: Standardiser = as_shipped
) -> list[AlignedFace]:
    faces = (picture.face(scheme) for picture in pictures)
    return [frontal_view(resized(face, RECIPES["frontal"]), *standardiser(face)) for face in faces]


def learn(
    pictures: Sequence[Picture], views: Sequence[AlignedFace], parts: Iterable[str] = PARTS
) -> dict[str, np.ndarray]:
    """Learn one scheme's arrays from pictures and their frontal views."""
    scheme, arrays = views[0].scheme, dict[str, np.ndarray]()
    plain = [view.landmarks for view, each in zip(views, pictures, strict=True) if each.source == "neutral"]
    mean = AlignedFace(views[0].pixels, np.mean(plain, axis=0), scheme, views[0].pupil_distance)
    for part in parts:
        points = part_points(mean, part)
        rows = np.array([points_and_shading(view, part, points) for view in views])
        axes, centre = discriminant_axes(rows, 2 * points.shape[1], pictures, part == "mouth")
        name = f"{scheme.name}_{part}"
        arrays |= {f"{name}_points": points, f"{name}_axes": axes, f"{name}_centre": centre}
    return arrays


def part_points(mean: AlignedFace, part: str) -> np.ndarray:
    """Find the (2, points) landmarks of a part: those of its right side, and their partners on the left."""
    scheme, points = mean.scheme, mean.landmarks
    outline, midline = (
        piece_outline(mean, pieces_of(part)[0]).astype(np.float32),
        points[scheme.on_face, 0].mean(),
    )
    reach = (PARTS[part].margin + _REACH) * mean.pupil_distance
    usable = np.setdiff1d(scheme.on_face, _IRISES[scheme.name])
    mirrored = points * [-1, 1] + [2 * midline, 0]
    partners = (
        scheme.mirror if scheme.pairs else np.linalg.norm(points[:, None] - mirrored, axis=2).argmin(axis=1)
    )
    right = [
        index
        for index in usable
        if cv2.pointPolygonTest(outline, points[index].tolist(), True) > -reach
        and points[index, 0] <= points[partners[index], 0]
    ]
    return np.array([right, partners[right]])


def discriminant_axes(
    rows: np.ndarray, coordinates: int, pictures: Sequence[Picture], by_expression: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return the (features, scores) axes of (pictures, sides, features) rows, and the rows' mean.

    With `by_expression`, a person's smile is not taken to be the same part as their neutral face.
    """
    sides, rows = rows.shape[1], rows.reshape(-1, rows.shape[2]).astype(float)
    smiles = np.repeat([by_expression and "smiling" in each.source for each in pictures], sides)
    people = np.unique(np.repeat([each.person for each in pictures], sides), return_inverse=True)[1]
    owners = np.unique(2 * people + smiles, return_inverse=True)[1]
    weights = np.repeat([1 if each.change else REAL_WEIGHT for each in pictures], sides)
    centre = rows.mean(axis=0)
    rows -= _means(rows, smiles.astype(int), weights)[smiles.astype(int)]

    of_points = _components(rows[:, :coordinates], POINT_COMPONENTS)
    of_shading = SHADING_WEIGHT * _components(rows[:, coordinates:], SHADING_COMPONENTS)
    basis = np.zeros((rows.shape[1], of_points.shape[1] + of_shading.shape[1]))
    basis[:coordinates, : of_points.shape[1]], basis[coordinates:, of_points.shape[1] :] = (
        of_points,
        of_shading,
    )
    scores = rows @ basis
    means = _means(scores, owners, weights)
    within = np.cov((scores - means[owners]).T, aweights=weights)
    within += SHRINKAGE * np.trace(within) / len(within) * np.eye(len(within))
    axes = eigh(np.cov(means.T), within)[1][:, : -SCORES - 1 : -1]
    return (basis @ axes).astype(np.float32), centre.astype(np.float32)


def _means(rows: np.ndarray, owners: np.ndarray, weights: np.ndarray) -> np.ndarray:
    shares = (owners == np.arange(owners.max() + 1)[:, None]) * weights
    return shares @ rows / shares.sum(axis=1, keepdims=True)


def _components(centred: np.ndarray, count: int) -> np.ndarray:
    """Return the first principal axes as columns, scaled so that their scores' variances sum to 1."""
    size = centred.shape[1]
    variances, axes = eigh(
        centred.T @ centred / len(centred), subset_by_index=(max(size - count, 0), size - 1)
    )
    return axes / np.sqrt(variances.sum())


def learn_all(pictures: Sequence[Picture]) -> dict[str, np.ndarray]:
    learnt = (learn(pictures, frontal_views(pictures, scheme)) for scheme in SCHEMES)
    return {name: array for arrays in learnt for name, array in arrays.items()}


if __name__ == "__main__":
    london, ict_face, dlib_model = sys.argv[1:]
    arrays = learn_all(list(london_pictures(Path(london), Path(ict_face), dlib_model)))
    np.savez_compressed(PART_AXES, allow_pickle=False, **arrays)
