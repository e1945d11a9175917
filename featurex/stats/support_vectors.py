"""Support vector regression with a radial kernel, by sequential minimal optimisation."""

import numpy as np
from numba import njit

from featurex.compiling import compiled
from featurex.stats.problem import MOST_PAIRED, ROW_BLOCK, Split

# For a standardised target.
COST, EPSILON = 1.0, 0.1
_TOLERANCE = 1e-3
# Rows are padded to a multiple of this, for the processor's vector units.
_LANES = 32
# Those find the largest of some integers, but not its place. So a slope is rounded, and carries its row's number.
_ROW_BITS = MOST_PAIRED.bit_length()
_STEPS, _FARTHEST = np.float32(4 / _TOLERANCE), np.float32(2 ** (31 - _ROW_BITS) - 1)


def support_vectors(split: Split, targets: np.ndarray) -> np.ndarray:
    """Predict by support vector regression. The kernel's gamma is one over the training rows' total variance."""
    split, targets = split.thinned(targets)
    mean, spread, rows = targets.mean(axis=0), targets.std(axis=0), len(targets)
    standard = np.ascontiguousarray(((targets - mean) / np.where(spread > 0, spread, 1)).T)
    # The rows of the test follow those of the training.
    kernel = np.zeros((rows + len(split.test), rows + -rows % _LANES), np.float32)
    # Each dimension starts from the last one's weights.
    weights, offsets, predictions = np.zeros_like(standard), np.zeros(len(standard)), []
    for left, right in split.scaled_distances:
        for top in range(0, len(left), ROW_BLOCK):
            exponents = -2 * left[top : top + ROW_BLOCK] @ right
            np.exp(exponents.clip(-50, 0, out=exponents), out=kernel[top : top + ROW_BLOCK, :rows])
        residuals = standard - weights.astype(np.float32) @ kernel[:rows, :rows]
        _solve(kernel[:rows], residuals, weights, offsets, *np.empty((3, kernel.shape[1]), np.float32))
        predictions.append(kernel[rows:, :rows] @ weights.T + offsets)
    return np.stack(predictions) * spread + mean


@compiled(nogil=True, error_model="numpy")
def _solve(
    kernel: np.ndarray,
    first_residuals: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
    residuals: np.ndarray,
    to_raise: np.ndarray,
    to_lower: np.ndarray,
) -> None:
    """Move each target's `weights` w to the least ½ wᵀKw − yᵀw + ε|w|, with Σw = 0 and |w| ≤ C.

    The last three arrays are room to work in.
    """
    for target in range(len(weights)):
        for row in range(len(residuals)):
            residuals[row], to_raise[row], to_lower[row] = 0, -np.inf, np.inf
            if row < len(kernel):
                residuals[row] = first_residuals[target, row]
                to_raise[row], to_lower[row] = _slopes(weights[target, row])
        up = down = 0
        step = top = bottom = 0.0
        for _ in range(1000 * len(kernel)):
            highest, lowest = np.int32(-(2**31)), np.int32(2**31 - 1)
            for row in range(len(residuals)):
                residuals[row] -= np.float32(step) * (kernel[up, row] - kernel[down, row])
                highest = max(highest, _numbered(residuals[row] + to_raise[row], row))
                lowest = min(lowest, _numbered(residuals[row] + to_lower[row], row))
            up, down = int(highest % 2**_ROW_BITS), int(lowest % 2**_ROW_BITS)
            top, bottom = residuals[up] + to_raise[up], residuals[down] + to_lower[down]
            if top - bottom < _TOLERANCE:
                break
            # A step ends at a bound, or at zero, where the slope changes.
            step = min(
                (top - bottom) / max(2 - 2 * kernel[up, down], 1e-12),
                (0 if weights[target, up] < 0 else COST) - weights[target, up],
                weights[target, down] + (0 if weights[target, down] > 0 else COST),
            )
            weights[target, up] += step
            weights[target, down] -= step
            for row in (up, down):
                to_raise[row], to_lower[row] = _slopes(weights[target, row])
        offsets[target] = (top + bottom) / 2


@njit
def _slopes(weight: float) -> tuple[float, float]:
    """Return what raising and lowering a weight add to its residual's slope. At a bound, that is infinite."""
    return (
        -np.inf if weight >= COST else EPSILON if weight < 0 else -EPSILON,
        np.inf if weight <= -COST else -EPSILON if weight > 0 else EPSILON,
    )


@njit
def _numbered(slope: np.float32, row: int) -> np.int32:
    return np.int32(np.int32(min(max(slope * _STEPS, -_FARTHEST), _FARTHEST)) << _ROW_BITS | row)
