"""A sample as its scores on all its principal components: the same distances, in at most n − 1 columns."""

from dataclasses import dataclass

import numpy as np

from featurex.stats.pca import leading_eigenpairs

_BLOCK = 4096


def all_scores(rows: np.ndarray, most: int | None = None) -> np.ndarray:
    """(n, components) scores of (n, columns) rows.

    Wide rows go through their Gram matrix, and are not copied.
    """
    count, columns = rows.shape
    mean = rows.mean(axis=0, dtype=np.float64)
    if columns <= count:
        centred = rows - mean
        return centred @ leading_eigenpairs(centred.T @ centred, most)[1]
    gram = np.zeros((count, count))
    for start in range(0, columns, _BLOCK):
        block = rows[:, start : start + _BLOCK] - mean[start : start + _BLOCK]
        gram += block @ block.T
    values, vectors = leading_eigenpairs(gram, most)
    return vectors * np.sqrt(values)


def row_weights(scores: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """For (..., components) directions among the scores, (..., n) weights: `weights @ rows` is the direction."""
    return (directions / (scores**2).sum(axis=0)) @ scores.T


def angle(first: np.ndarray, second: np.ndarray) -> float:
    """Between two vectors, in degrees."""
    lengths = np.linalg.norm(first) * np.linalg.norm(second)
    return (
        float(np.degrees(np.arccos(np.clip(np.vdot(first, second) / lengths, -1, 1)))) if lengths else np.nan
    )


@dataclass(frozen=True)
class Design:
    """What a constant and some covariates can fit."""

    basis: np.ndarray  # (n, rank), orthonormal

    @classmethod
    def of(cls, count: int, *covariates: np.ndarray | None) -> "Design":
        """Each covariate is (n,) or (n, columns). Constant and repeated columns add nothing."""
        columns = np.column_stack([np.zeros(count), *(each for each in covariates if each is not None)])
        columns = columns[:, np.ptp(columns, axis=0) > 0]
        centred = columns - columns.mean(axis=0)
        scaled = np.column_stack([np.full(count, count**-0.5), centred / np.linalg.norm(centred, axis=0)])
        axes, singular, _ = np.linalg.svd(scaled, full_matrices=False)
        return cls(axes[:, singular > 1e-9])

    @property
    def freedom(self) -> int:
        """Of the residuals."""
        return self.basis.shape[0] - self.basis.shape[1]

    @property
    def inflation(self) -> np.ndarray:
        """How much each row's residual grows when the fit leaves it out. 0 for a row that fits itself."""
        rest = 1 - (self.basis**2).sum(axis=1)
        return 1 / np.where(rest > 1e-9, rest, np.inf)

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """Of (n,) or (n, columns) values."""
        return values - self.basis @ (self.basis.T @ values)


def shuffles(count: int, permutations: int, rng: np.random.Generator) -> np.ndarray:
    """(1 + permutations, count) orders. The first is the observed one, which keeps a test exact."""
    orders = np.tile(np.arange(count, dtype=np.int32), (1 + permutations, 1))
    rng.permuted(orders[1:], axis=1, out=orders[1:])
    return orders


def permutation_p(statistics: np.ndarray) -> np.ndarray:
    """From (..., orders) statistics, the observed one first. Ties in all but rounding count against it."""
    observed = statistics[..., :1]
    return (statistics >= observed - 1e-9 * abs(observed)).mean(axis=-1)
