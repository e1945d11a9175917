"""Features of many rows, reduced inside a fold with no (rows, rows) matrix."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from featurex.stats.folds import Fold
from featurex.stats.pca import pca

SKETCH_COLUMNS = 512


@dataclass(frozen=True)
class Columns:
    """Features as (rows, columns), either unchanged or with each column at unit variance."""

    rows: np.ndarray
    standardised: bool = False

    def scores(self, fold: Fold, most: int) -> np.ndarray:
        rows = fold.standardised(self.rows) if self.standardised else fold.design.residuals(self.rows)
        return pca(rows[fold.train], most).transform(rows)


@dataclass(frozen=True)
class JoinedColumns:
    """Several features, each reduced to `size` components and scaled to equal total variance, side by side."""

    parts: Sequence["Columns | JoinedColumns"]
    size: int

    def scores(self, fold: Fold, most: int) -> np.ndarray:
        parts = [part.scores(fold, self.size) for part in self.parts]
        joined = np.hstack([part / np.sqrt(part[fold.train].var(axis=0).sum()) for part in parts])
        return Columns(joined).scores(fold, most)


def count_sketch(width: int, rng: np.random.Generator, size: int = SKETCH_COLUMNS) -> Any:
    """Make a sparse (width, size) matrix that adds each value of a row, with a random sign, to a random column.

    It keeps distances to within a few percent, and learns nothing from the data.
    """
    from scipy.sparse import csr_array

    columns = rng.permutation(max(width, size))[:width] % size
    signs = rng.choice([-1.0, 1.0], width)
    return csr_array((signs, (np.arange(width), columns)), shape=(width, size))


def sketch(rows: Iterable[np.ndarray], size: int = SKETCH_COLUMNS) -> np.ndarray:
    """Return the (rows, size) count sketch of arrays of one shape, which are read one at a time."""
    matrix = cache(lambda width: count_sketch(width, np.random.default_rng(0), size).T)
    return np.array([(matrix(row.size) @ row.ravel()).astype(np.float32) for row in rows])
