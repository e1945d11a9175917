"""Principal components, through whichever of the Gram and covariance matrices is smaller."""

from dataclasses import dataclass

import numpy as np

# Components below this share of the first are rounding noise.
_RANK_TOLERANCE = 1e-11
# For Lanczos's method: the shortest new vector and the longest residual, as shares of an eigenvalue.
_LEAST_NEW, _CONVERGED = 1e-9, 1e-11
_CHECK_EVERY = 10


@dataclass(frozen=True)
class PCA:
    mean: np.ndarray  # (columns,)
    axes: np.ndarray  # (components, columns), orthonormal
    variances: np.ndarray  # (components,)
    total_variance: float

    def transform(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self.mean) @ self.axes.T

    def inverse_transform(self, scores: np.ndarray) -> np.ndarray:
        return scores @ self.axes + self.mean


def pca(rows: np.ndarray, components: int | None = None) -> PCA:
    """Fit (n, columns) data. There are fewer components than asked for where its rank is lower."""
    mean = rows.mean(axis=0, dtype=np.float64)
    centred = rows - mean
    wide = centred.shape[1] > len(centred)
    product = centred @ centred.T if wide else centred.T @ centred
    values, vectors = leading_eigenpairs(product, components)
    axes = (vectors / np.sqrt(values)).T @ centred if wide else vectors.T
    freedom = max(len(rows) - 1, 1)
    return PCA(mean, axes, values / freedom, float(np.trace(product)) / freedom)


def leading_eigenpairs(matrix: np.ndarray, most: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return a symmetric matrix's positive eigenvalues, largest first, and their eigenvectors as columns.

    The eigenvectors have fixed signs.
    """
    found = _lanczos(matrix, most) if most and len(matrix) > 4 * most + 100 else None
    values, vectors = found or np.linalg.eigh(matrix)
    kept = np.flatnonzero(values > _RANK_TOLERANCE * max(values[-1], 0))[::-1][:most]
    return values[kept], with_fixed_signs(vectors[:, kept])


def _lanczos(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the largest eigenpairs in rising order, by Lanczos's method, or None if the matrix does not suit it.

    It never restarts, which makes it faster than ARPACK, and twice as fast as LAPACK for a tenth of the pairs.
    """
    from scipy.linalg import eigh_tridiagonal
    from scipy.linalg.blas import dsymv

    columns, most_steps = np.asfortranarray(matrix.T, np.float64), min(len(matrix) - 1, 6 * count + 200)
    basis, (diagonal, beside) = np.empty((most_steps + 1, len(matrix))), np.zeros((2, most_steps))
    start = np.random.default_rng(0).standard_normal(len(matrix))
    basis[0] = start / np.linalg.norm(start)
    for step in range(most_steps):
        known, new = basis[: step + 1], dsymv(1, columns, basis[step])
        diagonal[step] = new @ basis[step]
        new -= diagonal[step] * basis[step] + beside[step - 1] * known[step - 1]
        new -= (known @ new) @ known
        beside[step] = np.linalg.norm(new)
        if not beside[step] > _LEAST_NEW * diagonal.max():
            return None  # The rank is low, or eigenvalues repeat.
        basis[step + 1] = new / beside[step]
        if step > 1.5 * count and step % _CHECK_EVERY == 0:
            # The smallest of the wanted pairs is as a rule the last to converge.
            bands, first = (diagonal[: step + 1], beside[:step]), step + 1 - count
            for wanted in ({"select": "i", "select_range": (first, first)}, {}):
                values, vectors = (each[..., -count:] for each in eigh_tridiagonal(*bands, **wanted))
                if (abs(vectors[-1]) * beside[step] > _CONVERGED * values).any():
                    break
            else:
                return values, known.T @ vectors
    return None


def with_fixed_signs(vectors: np.ndarray) -> np.ndarray:
    """Flip columns so that each one's largest value is positive. LAPACK's signs differ between computers."""
    return vectors * fixed_signs(vectors)


def fixed_signs(vectors: np.ndarray) -> np.ndarray:
    """Return the sign of each column's largest value."""
    return np.sign(vectors[abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])])
