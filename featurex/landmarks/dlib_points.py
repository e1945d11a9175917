"""dlib's 68 points, on a face that the networks have found."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from featurex.errors import InputError
from featurex.faces.photo import Photo
from featurex.faces.transforms import invert, similarity, transform
from featurex.schemes import DLIB, MEDIAPIPE, PUPILS

_MODEL_NAME = "shape_predictor_68_face_landmarks.dat"
_VIEW = (400, 400)
_VIEW_PUPILS = ((150, 160), (250, 160))
# Where dlib's own detector puts its box in that view, on average. The predictor was trained on such boxes.
_BOX = (85, 93, 319, 326)


def fit_dlib(photo: Photo, mesh: np.ndarray, model: str | Path | None) -> np.ndarray:
    """Return dlib's (68, 2) points for the face that has this (478, 2) mesh."""
    predictor = load_predictor(model)
    import dlib

    matrix = similarity(MEDIAPIPE.points(mesh, PUPILS), _VIEW_PUPILS)
    shape = predictor(photo.view(matrix, _VIEW), dlib.rectangle(*_BOX))
    return transform(invert(matrix), np.array([(point.x, point.y) for point in shape.parts()], dtype=float))


@cache
def load_predictor(model: str | Path | None) -> Any:
    try:
        import dlib
    except ImportError:
        raise InputError(
            "The dlib detector needs the dlib package. Install featurex with its dlib extra, "
            "or run: pip install dlib-bin"
        ) from None
    if model is None:
        raise InputError(
            "The dlib detector needs dlib's model, whose licence keeps it out of featurex. "
            f"Give the path of {_MODEL_NAME} as `dlib_model`."
        )
    if not Path(model).is_file():
        raise InputError(f"{model} is not a file. Give the path of {_MODEL_NAME} as `dlib_model`.")
    try:
        predictor = dlib.shape_predictor(str(model))
    except (RuntimeError, ValueError, MemoryError):
        raise InputError(
            f"{model} is not a dlib shape predictor. Give {_MODEL_NAME}, unpacked if it came as .bz2."
        ) from None
    points = predictor(np.zeros((2, 2), np.uint8), dlib.rectangle(0, 0, 1, 1)).num_parts
    if points != DLIB.size:
        raise InputError(f"{model} gives {points} points, not {DLIB.size}. Give {_MODEL_NAME}.")
    return predictor
