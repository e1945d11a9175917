"""Resampling of subjects who are not independent: relatives, or one person under several ids.

`families` has a number for each subject, equal for those who belong together. It is None where all the subjects
are independent.
"""

import numpy as np
from numpy.typing import ArrayLike


def linked(subjects: int, pairs: ArrayLike) -> np.ndarray:
    """Return the families that (pairs, 2) subjects form, directly or through others."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    starts, ends = np.array(pairs, int).reshape(-1, 2).T
    graph = coo_array((np.ones(len(starts)), (starts, ends)), (subjects, subjects))
    return connected_components(graph, directed=False)[1]


def independent_units(subjects: int, families: np.ndarray | None) -> np.ndarray:
    """Number each subject's family from 0, with none unused. With no families, each subject is one unit."""
    return np.arange(subjects) if families is None else np.unique(families, return_inverse=True)[1]


def families_among(families: np.ndarray | None, chosen: np.ndarray) -> np.ndarray | None:
    """Return the families of the subjects that a mask or indices choose, or None if no two are related."""
    if families is None or len(np.unique(families[chosen])) == len(families[chosen]):
        return None
    return families[chosen]


def count_units(chosen: np.ndarray, families: np.ndarray | None) -> int:
    """Count the independent subjects or families among the subjects that a mask chooses."""
    return int(chosen.sum()) if families is None else len(np.unique(families[chosen]))


def effective_size(subjects: int, families: np.ndarray | None) -> float:
    """Return Kish's effective sample size, which takes the members of a family to be all alike."""
    return subjects**2 / float((np.bincount(independent_units(subjects, families)) ** 2).sum())


def blocks_by_size(families: np.ndarray) -> list[np.ndarray]:
    """Return, for each size of family, the (families, size) subjects in the families of that size."""
    order = np.argsort(families, kind="stable")
    sizes = np.bincount(families)[families[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]


def block_orders(blocks: list[np.ndarray], count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw (count, subjects) random orders, from (families, size) blocks that hold each subject once.

    Whole families change places within a block, and subjects within a family (Winkler and others 2015).
    """
    orders = []
    for block in blocks:
        if block.shape[1] == 1:
            orders.append(rng.permuted(tiled := np.tile(block[:, 0], (count, 1)), axis=1, out=tiled))
        else:
            places = rng.permuted(np.tile(np.arange(len(block)), (count, 1)), axis=1)
            orders.append(rng.permuted(block[places], axis=2).reshape(count, block.size))
    return np.hstack(orders, dtype=np.int32).take(np.concatenate(blocks, axis=None).argsort(), axis=1)
