"""The check for parts of a face that are covered, such as by a mask, sunglasses, a hand or a long beard.

A detector places its points on a covered part anyway. So for each part, a small neural network tells
from its `appearance` whether it is covered. `models/occlusion` trains the networks.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from featurex.faces.alignment import AlignedFace
from featurex.landmarks.appearance import appearance

WEIGHTS = Path(__file__).with_name("occlusion.npz")


class Question(NamedTuple):
    """The patch that a network looks at, and the log odds above which its answer is yes."""

    patch: str
    least_odds: float


# A covered part leaves a face out, so odds of one to one are not enough. With these limits, under 1% of the
# uncovered faces of people who were held out of the training are left out. `models.occlusion.train --test` measures
# that.
QUESTIONS = {
    "eye": Question("eye", 4),
    "both_eyes": Question("eyes", 2),
    "nose": Question("nose", 3),
    "mouth": Question("mouth", 2),
    "chin": Question("chin", 3),
    "closed": Question("eye", 1),
    "spectacles": Question("eyes", 2),
}


@dataclass(frozen=True)
class Occlusion:
    """The covered parts of a face, and whether it has spectacles or a closed eye."""

    covered: list[str]  # any of `eye`, `nose`, `mouth` and `chin`
    spectacles: bool  # sunglasses count too
    eye_looks_closed: bool


def find_occlusion(face: AlignedFace) -> Occlusion:
    """Tell which parts of an aligned face are covered, and whether it has spectacles or a closed eye."""
    rows, answers = appearance(face), {}
    for name, question in QUESTIONS.items():
        odds = log_odds(_weights(), name, rows[question.patch])
        answers[name] = bool(of_face(name, odds) > question.least_odds)
    covered = {
        "eye": answers["eye"] or answers["both_eyes"],
        "nose": answers["nose"],
        "mouth": answers["mouth"],
        # The jaw's points follow the mouth's.
        "chin": answers["chin"] or answers["mouth"],
    }
    return Occlusion([part for part in covered if covered[part]], answers["spectacles"], answers["closed"])


def log_odds(weights: dict[str, np.ndarray], question: str, rows: np.ndarray) -> np.ndarray:
    """Run one question's network, which has one hidden layer, on rows of `appearance`."""
    mean, spread, first, offsets, second, offset = (
        weights[f"{question}.{name}"] for name in ("mean", "spread", "first", "offsets", "second", "offset")
    )
    return np.maximum((rows - mean) / spread @ first + offsets, 0) @ second + offset


def of_face(question: str, odds: np.ndarray) -> np.ndarray:
    """Combine the (..., 2) log odds of a face and its mirror image. For an eye, either of the two is enough."""
    return odds.max(axis=-1) if QUESTIONS[question].patch == "eye" else odds.mean(axis=-1)


@cache
def _weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}
