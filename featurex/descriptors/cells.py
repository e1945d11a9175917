"""Histograms over a grid of cells, with each pixel's vote shared bilinearly."""

from functools import lru_cache

import numpy as np


def vote(
    bins: np.ndarray, strength: np.ndarray | None, count: int, cell: int, grid: tuple[int, int]
) -> np.ndarray:
    """Return (rows, columns, count) histograms of the `bins` of an image's pixels, without the image's border.

    Without a `strength`, each pixel has one vote.
    """
    corner, shares, (rows, columns) = _layout(bins.shape, cell, count)
    slots = corner + bins.ravel()
    # As a complex number, a pixel's votes for the cells on its left and right are cast in one step.
    votes = np.zeros((rows + 1, columns + 1, count), np.complex64)
    for down, share in enumerate(shares):
        np.add.at(votes[down:].ravel(), slots, share if strength is None else share * strength.ravel())
    inner = votes[1 : grid[0] + 1]
    return inner.imag[:, : grid[1]] + inner.real[:, 1 : grid[1] + 1]


@lru_cache(32)
def _layout(
    shape: tuple[int, int], cell: int, count: int
) -> tuple[np.ndarray, list[np.ndarray], tuple[int, int]]:
    """Return the index of each inner pixel's upper left cell, its shares of the vote, and the size of the grid.

    Cells are counted from one cell outside the image.
    """
    (row, down), (column, right) = (np.divmod((np.arange(size) + 1.5) / cell + 0.5, 1) for size in shape)
    rows, columns = int(row[-1]) + 1, int(column[-1]) + 1
    corner = (row[:, None] * (columns + 1) + column).astype(np.intp).ravel() * count
    shares = [np.outer(y, 1 - right + 1j * right).ravel().astype(np.complex64) for y in (1 - down, down)]
    return corner, shares, (rows, columns)
