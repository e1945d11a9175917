"""One fold's task for a learner: many targets, at many numbers of dimensions, at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featurex.stats.pca import leading_eigenpairs

NEIGHBOURS = 5
# Learners that compare every pair of training rows take a random choice of so many.
MOST_PAIRED = 1400
ROW_BLOCK = 80  # So many rows of distances fit in the processor's cache.


@dataclass(frozen=True)
class Split:
    """Training and test rows. A learner is fitted on the first d columns for each d in `dimensions`."""

    train: np.ndarray  # (m, columns)
    test: np.ndarray  # (t, columns)
    dimensions: tuple[int, ...]
    subjects: np.ndarray  # (m,), equal for rows of one person or family
    seed: int

    @cached_property
    def scaled_distances(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return for each dimension two thin matrices, whose product is (m + t, m) squared distances.

        The training rows come first. The distances are in single precision, as shares of their mean between
        training rows. A learner takes the product for a block of rows at a time, which stays in the cache.
        """
        count, pairs = len(self.train), []
        centred = np.vstack([self.train, self.test]) - self.train.mean(axis=0)
        for size in self.dimensions:
            rows = centred[:, :size]
            rows = rows / np.sqrt(2 * np.vdot(rows[:count], rows[:count]) / count or 1)
            pairs.append((extended_rows(rows), np.ascontiguousarray(extended_centres(rows[:count]).T)))
        return pairs

    @cached_property
    def neighbours(self) -> np.ndarray:
        """Return the (dimensions, t, at most five) training rows that are nearest to each test row."""
        count, blocks = (
            min(NEIGHBOURS, len(self.train)),
            np.array_split(self.test, len(self.test) // ROW_BLOCK + 1),
        )

        def nearest(rows: np.ndarray, size: int) -> np.ndarray:
            distances = squared_distances(rows[:, :size], self.train[:, :size])
            return distances.argpartition(count - 1, axis=1)[:, :count].copy()

        return np.array([np.vstack([nearest(rows, size) for rows in blocks]) for size in self.dimensions])

    @cached_property
    def rotations(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Return, for each dimension, sums of squares and centred training and test rows with orthogonal columns."""
        centre = self.train.mean(axis=0)
        train, test = self.train - centre, self.test - centre
        gram = train.T @ train
        squares = np.diag(gram)
        # Principal components are orthogonal already, unless a trait leaves some rows out.
        if abs(gram - np.diag(squares)).max() < 1e-9 * squares.min():
            return [(squares[:size], train[:, :size], test[:, :size]) for size in self.dimensions]
        pairs = (leading_eigenpairs(gram[:size, :size]) for size in self.dimensions)
        return [(values, train[:, : len(axes)] @ axes, test[:, : len(axes)] @ axes) for values, axes in pairs]

    def thinned(self, targets: np.ndarray) -> tuple["Split", np.ndarray]:
        """Return the split and its targets, with few enough training rows to hold their distances in memory."""
        if len(targets) <= MOST_PAIRED:
            return self, targets
        kept = np.random.default_rng(self.seed).choice(len(targets), MOST_PAIRED, replace=False)
        return replace(self, train=self.train[kept], subjects=self.subjects[kept]), targets[kept]


# Takes (m, targets) training targets, and gives (dimensions, t, targets) predictions.
Learner = Callable[[Split, np.ndarray], np.ndarray]


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    distances = rows @ (-2 * others.T)
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return np.maximum(distances, 0, out=distances)


def extended_rows(rows: np.ndarray, dtype: type = np.float32) -> np.ndarray:
    """Add a 1 and the squared length to each row, so that a product with `extended_centres` is squared distances."""
    extended: np.ndarray = np.ones((len(rows), rows.shape[1] + 2), dtype)
    extended[:, :-2], extended[:, -1] = rows, (rows**2).sum(axis=1)
    return extended


def extended_centres(centres: np.ndarray, dtype: type = np.float32) -> np.ndarray:
    """Return the partners of `extended_rows` for (..., columns) centres, as the rows of one matrix."""
    extended: np.ndarray = np.ones((*centres.shape[:-1], centres.shape[-1] + 2), dtype)
    extended[..., :-2], extended[..., -2] = -2 * centres, np.vecdot(centres, centres)
    return extended.reshape(-1, extended.shape[-1])


def nearest_neighbours(split: Split, targets: np.ndarray) -> np.ndarray:
    """Predict the mean target of the five nearest training rows. For labels, that is a vote."""
    return targets[split.neighbours].mean(axis=2)
