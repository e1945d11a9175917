"""Moving rough points onto a face's corners and edges, by learnt steps that read only the patch around each point.

Nothing pulls a point towards a typical face, so an unusual face is measured as it is.
`models/train_scan_points.py` fits the weights.
"""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from featurex.landmarks.patches import gradient_maps, patch_features
from featurex.scans.render import Camera

WEIGHTS = Path(__file__).with_name("steps.npz")
VIEW = Camera(np.eye(3), np.array([0.0, -28.0, 0.0]), 2.0, (288, 288))
# The steps know the left half of a face. They read the right half in its mirror image.
PAIRED = (
    "eye_outer",
    "eye_inner",
    "eye_top",
    "eye_bottom",
    "pupil",
    "brow_inner",
    "brow_outer",
    "mouth_corner",
)
MIDLINE = ("subnasale", "upper_lip_top", "upper_lip_bottom", "lower_lip_top", "lower_lip_bottom")
HALVES = {side: [*(f"{side}_{name}" for name in PAIRED), *MIDLINE] for side in ("left", "right")}


@cache
def learnt(name: str) -> np.ndarray:
    """Return one array of the packed weights."""
    with np.load(WEIGHTS) as arrays:
        return arrays[name].astype(np.float32)


def detail(heights: np.ndarray, blur: float) -> np.ndarray:
    """Return how far, in millimetres, a height map at the scale of `VIEW` stands out from its blurred self."""
    return (heights - cv2.GaussianBlur(heights, (0, 0), blur * VIEW.scale)) / VIEW.scale


def relief_picture(heights: np.ndarray) -> np.ndarray:
    """Turn a height map into an RGB picture whose brightness shows the creases, and whose redness the larger forms."""
    smooth = cv2.GaussianBlur(heights, (0, 0), 0.6 * VIEW.scale)
    creases, forms = 128 + 80 * np.tanh(detail(smooth, 1.5) / 0.6), 60 * np.tanh(detail(smooth, 4) / 2)
    return cv2.convertScaleAbs(cv2.merge([creases + 0.66 * forms, creases - 0.34 * forms, creases]))


def stepped(picture: np.ndarray, pixels: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Move (points, 2) pixels of a picture by each of the (stages, points, 2, features) steps in turn."""
    maps = gradient_maps(np.ascontiguousarray(picture))
    for stage in steps:
        pixels = pixels + np.matvec(stage, patch_features(maps, pixels))
    return pixels


def homed(picture: np.ndarray, rough: dict[str, np.ndarray], look: str) -> dict[str, np.ndarray]:
    """Return the x and y of the points in `HALVES`, from a picture by `VIEW` whose look is `relief` or `texture`."""
    found: dict[str, list[np.ndarray]] = {}
    for side, names in HALVES.items():
        flip = np.array([1 if side == "left" else -1, 1, 0])
        starts = VIEW.project(np.array([rough[name] for name in names]) * flip)[:, :2]
        pixels = stepped(picture[:, :: flip[0]], starts, learnt(look))
        for name, point in zip(names, VIEW.unproject(np.pad(pixels, ((0, 0), (0, 1)))) * flip, strict=True):
            found.setdefault(name, []).append(point)
    return {name: np.mean(points, axis=0) for name, points in found.items()}
