"""Oriented gradients around points, which the refiner reads."""

import cv2
import numpy as np

_DIRECTIONS = 8
_CELLS = 4
# For each level, in pixels of the view: the gap between a patch's cells, and the size of a map's pixel.
_SPACINGS = (3.0, 6.5, 14.0, 5.5)
_SHRINKS = (2, 4, 8, 4)
FEATURES = len(_SPACINGS) * _CELLS**2 * _DIRECTIONS  # of a patch
_REDNESS = np.array([[1.0, -1.0, 0.0]])
# A patch fades out if its gradients are about this weak, relative to the mean of the view.
_FAINT = 0.15
# The sum over a cell's directions, for a gradient as strong as that mean.
_CELL_SUM = 0.38
# The share of a gradient's magnitude that each direction gives up, which narrows its tuning.
_TUNING = 0.6

_ANGLES = np.arange(_DIRECTIONS) * 2 * np.pi / _DIRECTIONS
_steps = np.arange(_CELLS) - (_CELLS - 1) / 2
_GRID = (_steps + 1j * _steps[:, None]).ravel().astype(np.complex64)


def gradient_maps(view: np.ndarray) -> list[list[np.ndarray]]:
    """Compute pooled gradients of an RGB image: three levels of its brightness, and one of its redness."""
    brightness = _gradients(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY))
    redness = _gradients(cv2.transform(cv2.pyrDown(view).astype(np.float32), _REDNESS))
    gain = 1 / (cv2.mean(brightness[2])[0] + 0.1)
    fine = _responses(*brightness, gain)
    middle = [cv2.pyrDown(responses) for responses in fine]
    return [fine, middle, [cv2.pyrDown(responses) for responses in middle], _responses(*redness, gain)]


def _gradients(image: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    across, down = (cv2.Sobel(image, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))
    # cv2.magnitude's last digit depends on where in memory the arrays lie.
    return across, down, np.sqrt(across * across + down * down)


def _responses(across: np.ndarray, down: np.ndarray, magnitude: np.ndarray, gain: float) -> list[np.ndarray]:
    """Return two half-size maps of four directions each, since OpenCV samples four channels fastest."""
    pooled, response = [], np.empty_like(across)
    for angle in _ANGLES:
        cv2.addWeighted(across, gain * np.cos(angle), down, gain * np.sin(angle), 0, dst=response)
        cv2.scaleAdd(magnitude, -gain * _TUNING, response, dst=response)
        cv2.threshold(response, 0, 0, cv2.THRESH_TOZERO, dst=response)
        pooled.append(cv2.pyrDown(response))
    return [cv2.merge(pooled[:4]), cv2.merge(pooled[4:])]


def patch_features(levels: list[list[np.ndarray]], points: np.ndarray) -> np.ndarray:
    """Return the (points, features) patches around (points, 2) places. A patch with no contrast is all zeros."""
    centres = (points @ [1, 1j]).astype(np.complex64)[:, None]
    patches = np.empty((len(points), len(levels), 2, _CELLS**2, _DIRECTIONS // 2), np.float32)
    for level, (maps, spacing) in enumerate(zip(levels, _SPACINGS, strict=True)):
        places = (centres + spacing * _GRID).view(np.float32).reshape(len(points), -1, 2) / _SHRINKS[level]
        for half, responses in enumerate(maps):
            patches[:, level, half] = cv2.remap(responses, places, None, cv2.INTER_LINEAR)
    cells = patches.reshape(len(points), len(levels), -1)
    cells /= np.einsum("plc->pl", cells)[..., None] + _FAINT * _CELL_SUM * _CELLS**2
    return np.sqrt(cells, out=cells).reshape(len(points), -1)


def mirrored_features() -> np.ndarray:
    """Return the order that turns a patch's features into the features of its mirror image."""
    order = np.arange(FEATURES).reshape(-1, 2, _CELLS, _CELLS, _DIRECTIONS // 2)
    by_direction = np.concatenate([order[:, 0], order[:, 1]], axis=-1)
    flipped = by_direction[:, :, ::-1, (_DIRECTIONS // 2 - np.arange(_DIRECTIONS)) % _DIRECTIONS]
    return np.stack(np.split(flipped, 2, axis=-1), axis=1).ravel()
