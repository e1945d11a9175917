"""Parts, cut on demand from the aligned faces that a study has saved."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import cv2
import numpy as np

from featurex.errors import InputError
from featurex.faces.alignment import AlignedFace
from featurex.faces.frontal import frontal_view
from featurex.faces.parts import PARTS, pieces_of
from featurex.faces.recipes import (
    RECIPES,
    describe_parts,
    image_shape,
    part_picture,
    resized,
    tone_and_exposure,
)
from featurex.inputs.photos.saved_faces import SavedFace
from featurex.parallel import Workers, opencv_on_one_thread

# Faces a task, and the fewest tasks that repay starting processes.
_BATCH, _LEAST_PARALLEL = 50, 12


def describe_faces(
    faces: Sequence[SavedFace], parts: Sequence[str], recipe: str, workers: Workers
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return each part's (faces, sides, height, width) images, and the (faces, 2) tone and exposure."""
    dtype = {"frontal": np.float32, "steady": np.float16}.get(recipe, np.uint8)
    images = {
        part: np.empty((len(faces), len(PARTS[part].sides), *image_shape(part, recipe)), dtype)
        for part in parts
    }
    greys = np.empty((len(faces), 2))
    batches = [faces[first : first + _BATCH] for first in range(0, len(faces), _BATCH)]
    described = workers.map(partial(_describe, parts, recipe), batches, "Cutting out parts", _LEAST_PARALLEL)
    for row, (cut, measured) in enumerate(each for batch in described for each in batch):
        greys[row] = measured
        for part in parts:
            images[part][row] = cut[part]
    return images, greys


def part_pictures(
    faces: Sequence[SavedFace], part: str, places: Iterable[Sequence[int]], recipe: str
) -> np.ndarray:
    """Return (places, height, width) pictures of these (face, side) places, cropped to one bounding box."""
    return pictures_of_parts(faces, {part: places}, recipe, Workers())[part]


def pictures_of_parts(
    faces: Sequence[SavedFace], places: Mapping[str, Iterable[Sequence[int]]], recipe: str, workers: Workers
) -> dict[str, np.ndarray]:
    """Return `part_pictures` for several parts. Each face is read and warped only once."""
    wanted = {part: [(face, pieces_of(part)[side]) for face, side in own] for part, own in places.items()}
    pieces = defaultdict(list)
    for face, piece in chain(*wanted.values()):
        pieces[face].append(piece)
    tasks = [(faces[face], own) for face, own in pieces.items()]
    batches = [tasks[first : first + _BATCH] for first in range(0, len(tasks), _BATCH)]
    cut = workers.map(partial(_cut_pictures, recipe), batches, "Picturing the types", _LEAST_PARALLEL)
    found = dict(zip(pieces, chain(*cut), strict=True))
    return {
        part: _cropped(np.array([found[face][piece] for face, piece in own])) for part, own in wanted.items()
    }


def _cut_pictures(
    recipe: str, tasks: Sequence[tuple[SavedFace, Sequence[str]]]
) -> list[dict[str, np.ndarray]]:
    with opencv_on_one_thread():
        shown = ((_read_by(recipe, saved, _in_grey(saved.load())), pieces) for saved, pieces in tasks)
        return [{piece: part_picture(face, piece, recipe) for piece in pieces} for face, pieces in shown]


def _in_grey(face: AlignedFace) -> AlignedFace:
    return replace(face, pixels=face.grey)


def _cropped(pictures: np.ndarray) -> np.ndarray:
    left, top, width, height = cv2.boundingRect(pictures.max(axis=0))
    return pictures[:, max(top - 2, 0) : top + height + 2, max(left - 2, 0) : left + width + 2]


def shown_face(saved: SavedFace, recipe: str) -> AlignedFace:
    """Return a face as a recipe reads it, and as people are shown it."""
    return _read_by(recipe, saved, saved.load())


def _read_by(recipe: str, saved: SavedFace, face: AlignedFace) -> AlignedFace:
    if recipe != "frontal":
        return face
    if saved.standardised is None:
        raise InputError(f"The standardised shape of {saved.path.stem} is missing. Run `featurex update`.")
    return frontal_view(face, saved.standardised, saved.yaw)


def _describe(
    parts: Sequence[str], recipe: str, faces: Sequence[SavedFace]
) -> list[tuple[dict[str, np.ndarray], tuple[float, float]]]:
    described = []
    with opencv_on_one_thread():
        for saved in faces:
            face = saved.load()
            small = _read_by(recipe, saved, resized(face, RECIPES[recipe])) if recipe == "frontal" else face
            described.append((describe_parts(small, parts, recipe), tone_and_exposure(face)))
    return described
