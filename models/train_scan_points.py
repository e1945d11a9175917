"""Fit the steps that place the named points of a scan, and write featurex/scans/steps.npz.

    python -m models.train_scan_points ICT_FACE LONDON_NEUTRAL

ICT_FACE is an .npz file of the ICT face model. LONDON_NEUTRAL holds the London set's photos and their templates.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from featurex.landmarks.patches import FEATURES, gradient_maps, patch_features
from featurex.scans.homing import VIEW, WEIGHTS
from models.scan_examples import Example, HeadModel, textures

# How far from the truth each stage learns to start, in millimetres. Networks give a texture's points a close start.
_SPREADS = {
    "relief": (4.0, 3.0, 2.2, 1.5, 1.0, 0.7),
    "texture": (2.5, 1.8, 1.2, 0.8, 0.6),
    "ear_steps": (3.0, 2.0, 1.2),
}
_RIDGES = {"relief": 3e-4, "texture": 6e-4, "ear_steps": 1e-3}
_STARTS, _BATCH = 2, 200


def fit_steps(examples: Iterable[Example], look: str, rng: np.random.Generator) -> np.ndarray:
    """Fit (stages, points, 2, features) ridge regressions from a patch near a true point to the step back to it.

    There is no intercept, so a blank patch takes no step.
    """
    spreads = VIEW.scale * np.array(_SPREADS[look])
    grams, moments, count = 0, 0, 0
    for patches, steps in _batches(examples, spreads, rng):
        grams, moments = grams + patches.mT @ patches, moments + patches.mT @ steps
        count += patches.shape[2]
    return np.linalg.solve(grams + _RIDGES[look] * count / 10 * np.eye(FEATURES), moments).mT


def _batches(
    examples: Iterable[Example], spreads: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield (stages, points, samples, features) patches, with the step from each to its true point."""
    patches, steps = [], []
    for picture, points in examples:
        misses = rng.normal(size=(len(spreads), len(points), _STARTS, 2)) * spreads[:, None, None, None]
        found = patch_features(gradient_maps(picture), (points[:, None] + misses).reshape(-1, 2))
        patches.append(found.reshape(*misses.shape[:3], -1))
        steps.append(-misses.astype(np.float32))
        if len(patches) == _BATCH:
            yield np.concatenate(patches, axis=2), np.concatenate(steps, axis=2)
            patches, steps = [], []


def main(arguments: Sequence[str]) -> None:
    cv2.setNumThreads(1)
    model, rng = HeadModel(Path(arguments[0])), np.random.default_rng(0)
    weights = {
        "typical": model.typical,
        "relief": fit_steps(model.reliefs(3200, rng), "relief", rng),
        "texture": fit_steps(textures(Path(arguments[1]), 3000, rng), "texture", rng),
        "ear": model.mean_ear(100, rng),
        "ear_steps": fit_steps(model.ears(800, rng), "ear_steps", rng),
    }
    halved = {name: array.astype(np.float16) for name, array in weights.items()}
    np.savez_compressed(WEIGHTS, allow_pickle=False, **halved)


if __name__ == "__main__":
    main(sys.argv[1:])
