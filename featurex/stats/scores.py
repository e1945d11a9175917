"""A sample as its scores on all its principal components: the same distances, in at most n − 1 columns."""

from dataclasses import dataclass

import numpy as np

from featurex.stats.families import block_orders, blocks_by_size
from featurex.stats.pca import leading_eigenpairs

_BLOCK = 4096
_ALL = slice(None)


def all_scores(rows: np.ndarray, most: int | None = None) -> np.ndarray:
    """Return the (n, components) principal component scores of (n, columns) rows.

    Wide rows go through their Gram matrix, and are not copied.
    """
    count, columns = rows.shape
    if columns <= count:
        centred = rows - rows.mean(axis=0, dtype=np.float64)
        return centred @ leading_eigenpairs(centred.T @ centred, most)[1]
    values, vectors = leading_eigenpairs(gram_matrix(rows), most)
    return vectors * np.sqrt(values)


def gram_matrix(rows: np.ndarray, centred: bool = True) -> np.ndarray:
    """Return the (n, n) inner products of (n, columns) rows in double precision, without copying all the rows."""
    gram = np.zeros((len(rows), len(rows)))
    for start in range(0, rows.shape[1], _BLOCK):
        block = rows[:, start : start + _BLOCK].astype(np.float64)
        if centred:
            block -= block.mean(axis=0)
        gram += block @ block.T
    return gram


def row_weights(scores: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Convert (..., components) directions among the scores to (..., n) weights of the rows.

    `weights @ rows` is then the direction.
    """
    return (directions / (scores**2).sum(axis=0)) @ scores.T


def angle(first: np.ndarray, second: np.ndarray) -> float:
    """Return the angle between two vectors, in degrees."""
    lengths = np.linalg.norm(first) * np.linalg.norm(second)
    if not lengths:
        return np.nan
    return float(np.degrees(np.arccos(np.clip(np.vdot(first, second) / lengths, -1, 1))))


@dataclass(frozen=True)
class Design:
    """The least-squares fit of a constant and some covariates, made on all rows or on training rows."""

    basis: np.ndarray  # (n, rank), orthonormal over the training rows
    train: np.ndarray | slice

    @classmethod
    def of(cls, count: int, *covariates: np.ndarray | None, train: np.ndarray | slice = _ALL) -> "Design":
        """Make the design from covariates that are each (n,) or (n, columns).

        Constant and repeated columns add nothing.
        """
        columns = np.column_stack([np.zeros(count), *(each for each in covariates if each is not None)])
        columns = columns[:, np.ptp(columns[train], axis=0) > 0]
        centred = np.column_stack([np.ones(count), columns - columns[train].mean(axis=0)])
        scaled = centred / np.linalg.norm(centred[train], axis=0)
        left, singular, right = np.linalg.svd(scaled[train], full_matrices=False)
        kept = singular > 1e-9
        basis = scaled @ (right[kept].T / singular[kept])
        # The product is equal to this, but less exactly orthonormal.
        basis[train] = left[:, kept]
        return cls(basis, train)

    @property
    def freedom(self) -> int:
        """Return the degrees of freedom of the training rows' residuals."""
        rows, rank = self.basis[self.train].shape
        return rows - rank

    @property
    def inflation(self) -> np.ndarray:
        """Return the factor by which each row's residual grows when the fit leaves that row out.

        The factor is 0 for a row that the design fits exactly.
        """
        rest = 1 - (self.basis**2).sum(axis=1)
        return 1 / np.where(rest > 1e-9, rest, np.inf)

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """Subtract the training rows' fit from (n,) or (n, columns) values."""
        return values - self.basis @ (self.basis[self.train].T @ values[self.train])


def shuffles(
    count: int, permutations: int, rng: np.random.Generator, families: np.ndarray | None = None
) -> np.ndarray:
    """Draw (1 + permutations, count) orders. The first is the observed order, which keeps a test exact."""
    blocks = [np.arange(count)[:, None]] if families is None else blocks_by_size(families)
    return np.vstack([np.arange(count, dtype=np.int32), block_orders(blocks, permutations, rng)])


def permutation_p(statistics: np.ndarray) -> np.ndarray:
    """Return the p value of (..., orders) statistics, of which the first is the observed one."""
    return reaches(statistics, statistics[..., :1]).mean(axis=-1)


def reaches(statistics: np.ndarray, observed: np.ndarray | float) -> np.ndarray:
    """Tell which statistics are at least the observed one. Those that differ only by rounding count as equal."""
    return statistics >= observed - 1e-9 * np.abs(observed)
