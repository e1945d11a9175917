"""The inner loop of leave-one-out PLS: conjugate gradients on each fold's normal equations."""

import numpy as np

from featurex.compiling import compiled

_SUMS = {"reassoc", "contract"}


@compiled(nogil=True, fastmath=_SUMS)
def left_out_fits(
    scores: np.ndarray,
    inflation: np.ndarray,
    responses: np.ndarray,
    products: np.ndarray,
    steps: int,
    components: int,
) -> np.ndarray:
    """(responses, n, components): each row times its fold's coefficients.

    `products` is responses @ scores.
    """
    count, rank = scores.shape
    scatter = (scores**2).sum(axis=0)
    fits = np.zeros((len(responses), count, components))
    earlier, lengths = np.empty((steps + 1, rank)), np.empty(steps + 1)
    direction = np.empty(rank)
    for response in range(len(responses)):
        for fold in range(count):
            row, weight = scores[fold], inflation[fold]
            for j in range(rank):
                direction[j] = products[response, j] - weight * responses[response, fold] * row[j]
                earlier[0, j] = direction[j]
            lengths[0] = _dot(direction, direction)
            fit, active = 0.0, lengths[0] > 0
            for step in range(components):
                if active and step < steps:
                    along, whole = 0.0, 0.0
                    for j in range(rank):
                        along += row[j] * direction[j]
                        whole += scatter[j] * direction[j] ** 2
                    curvature = whole - weight * along**2
                    active = curvature > 1e-12 * whole
                    if active:
                        size = lengths[step] / curvature
                        fit += size * along
                        last, residual = earlier[step], earlier[step + 1]
                        for j in range(rank):
                            residual[j] = last[j] - size * (
                                scatter[j] * direction[j] - weight * along * row[j]
                            )
                        if step + 1 < steps:
                            _orthogonalise(earlier, lengths, step + 1)
                        lengths[step + 1] = _dot(residual, residual)
                        active = lengths[step + 1] > 1e-28 * lengths[0]
                        kept = lengths[step + 1] / lengths[step]
                        for j in range(rank):
                            direction[j] = residual[j] + kept * direction[j]
                fits[response, fold, step] = fit
    return fits


@compiled(fastmath=_SUMS, inline="always")
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for j in range(len(first)):
        total += first[j] * second[j]
    return total


@compiled(fastmath=_SUMS, inline="always")
def _orthogonalise(vectors: np.ndarray, lengths: np.ndarray, place: int) -> None:
    """Rounding brings the earlier residuals back, so they are taken out again, four in a pass for speed."""
    new = vectors[place]
    whole = place - place % 4
    for k in range(0, whole, 4):
        a, b, c, d = vectors[k], vectors[k + 1], vectors[k + 2], vectors[k + 3]
        p = q = r = s = 0.0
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
