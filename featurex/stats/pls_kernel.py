"""The inner loop of leave-one-out PLS: conjugate gradients on each fold's normal equations."""

import numpy as np

from featurex.compiling import compiled

_SUMS = {"reassoc", "contract"}
# Rows are padded to a multiple of this many bytes, so that the processor's vector units do all the work.
_PADDING = 128
# By precision: the smallest curvature and squared residual, as shares, that are more than rounding.
_TOLERANCES: dict[type, tuple[float, float]] = {np.float64: (1e-12, 1e-28), np.float32: (1e-5, 1e-11)}


def left_out_fits(
    scores: np.ndarray,
    inflation: np.ndarray,
    responses: np.ndarray,
    rows: np.ndarray,
    steps: int,
    precision: type = np.float64,
) -> np.ndarray:
    """Fit each of the (responses, n) values without each of its (responses, m) `rows`, and predict that row.

    Returns the (responses, m, steps) predictions by 1, 2, … components.
    """
    # Values near 1 keep the squares within the range of single precision.
    units = np.maximum(np.linalg.norm(responses, axis=1, keepdims=True), 1e-300)
    spare = -scores.shape[1] % (_PADDING // np.dtype(precision).itemsize)
    padded = np.pad(scores / (np.linalg.norm(scores) or 1), ((0, 0), (0, spare)))
    given = padded, (padded**2).sum(axis=0), inflation, responses / units, responses / units @ padded
    fits = np.zeros((*rows.shape, steps))
    _fit(
        *(np.ascontiguousarray(each, precision) for each in given),
        np.array(rows, np.int64, order="C"),
        *map(precision, _TOLERANCES[precision]),
        np.empty((steps + 2, padded.shape[1]), precision),
        np.empty(steps + 1, precision),
        fits,
    )
    return fits * units[..., None]


@compiled(nogil=True, fastmath=_SUMS, error_model="numpy")
def _fit(
    scores: np.ndarray,
    scatter: np.ndarray,
    inflation: np.ndarray,
    responses: np.ndarray,
    products: np.ndarray,
    rows: np.ndarray,
    least_curvature: float,
    least_length: float,
    earlier: np.ndarray,
    lengths: np.ndarray,
    fits: np.ndarray,
) -> None:
    """Fill in `fits`. `earlier` is room for each step's residual and the direction, and `lengths` for their squares."""
    rank, steps, direction, zero = scores.shape[1], fits.shape[2], earlier[-1], scores.dtype.type(0)
    for response in range(len(responses)):
        for place in range(rows.shape[1]):
            fold = rows[response, place]
            row, weight = scores[fold], inflation[fold]
            own = weight * responses[response, fold]
            for j in range(rank):
                earlier[0, j] = products[response, j] - own * row[j]
            lengths[0] = _dot(earlier[0], earlier[0])
            fit, kept, active = 0.0, zero, lengths[0] > 0
            direction[:] = zero
            for step in range(steps):
                if active:
                    last, along, whole = earlier[step], zero, zero
                    for j in range(rank):
                        value = last[j] + kept * direction[j]
                        direction[j] = value
                        along += row[j] * value
                        whole += scatter[j] * value * value
                    curvature = whole - weight * along * along
                    active = curvature > least_curvature * whole
                if active:
                    size = lengths[step] / curvature
                    fit += size * along
                if active and step + 1 < steps:
                    residual, pull = earlier[step + 1], weight * along
                    for j in range(rank):
                        residual[j] = last[j] - size * (scatter[j] * direction[j] - pull * row[j])
                    _orthogonalise(earlier, lengths, step + 1)
                    lengths[step + 1] = _dot(residual, residual)
                    active = lengths[step + 1] > least_length * lengths[0]
                    kept = lengths[step + 1] / lengths[step]
                fits[response, place, step] = fit


@compiled(fastmath=_SUMS, inline="always")
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = first.dtype.type(0)
    for j in range(len(first)):
        total += first[j] * second[j]
    return total


@compiled(fastmath=_SUMS, inline="always")
def _orthogonalise(vectors: np.ndarray, lengths: np.ndarray, place: int) -> None:
    """Remove the earlier residuals that rounding has brought back into a new one, four in a pass for speed."""
    new = vectors[place]
    whole = place - place % 4
    for k in range(0, whole, 4):
        a, b, c, d = vectors[k], vectors[k + 1], vectors[k + 2], vectors[k + 3]
        p = q = r = s = vectors.dtype.type(0)
        for j in range(len(new)):
            p += a[j] * new[j]
            q += b[j] * new[j]
            r += c[j] * new[j]
            s += d[j] * new[j]
        p, q, r, s = p / lengths[k], q / lengths[k + 1], r / lengths[k + 2], s / lengths[k + 3]
        for j in range(len(new)):
            new[j] -= p * a[j] + q * b[j] + r * c[j] + s * d[j]
    for k in range(whole, place):
        a = vectors[k]
        p = _dot(a, new) / lengths[k]
        for j in range(len(new)):
            new[j] -= p * a[j]
