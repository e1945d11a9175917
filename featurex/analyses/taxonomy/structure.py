"""Whether parts are more clumped than Gaussian data that are clustered in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from featurex.analyses.taxonomy.types import STARTS, best_clustering
from featurex.stats.clustering import dunn_of_few, kmeans_sweep, rough_sweep, silhouettes

# With so many draws, 4 in 96 Gaussian samples have p ≤ 0.05, which leaves a margin.
NULL_DRAWS = 95
MOST_TESTED = 500  # subjects
# Once this many draws have reached the data, p cannot be small, and drawing stops (Besag and Clifford, 1991).
ENOUGH_REACHED = 10


@dataclass(frozen=True)
class StructureTest:
    silhouette: float
    null_silhouettes: np.ndarray
    p: float


def structure_test(rows: np.ndarray, counts: Sequence[int], rng: np.random.Generator) -> StructureTest:
    """Test for clusters among rows, given the K to choose from. There is one row for each subject, outliers too.

    The data and each draw get their own K and lose their own outliers, so for Gaussian data the test is exact.
    """
    spread = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False)[: max(len(rows) - 1, 1)]
    observed, null, reached = _silhouette(rows, counts, rng), list[float](), 0
    while len(null) < NULL_DRAWS and reached < ENOUGH_REACHED:
        null.append(_silhouette(_unclustered(len(rows), spread, rng), counts, rng))
        # Ties count against the data: with very few subjects, every draw has the same distances.
        reached += null[-1] >= observed - 1e-9
    p = reached / len(null) if reached == ENOUGH_REACHED else (1 + reached) / (1 + NULL_DRAWS)
    return StructureTest(observed, np.array(null), p)


def _silhouette(rows: np.ndarray, counts: Sequence[int], rng: np.random.Generator) -> float:
    """Return the mean silhouette width of the clustering that a taxonomy would choose.

    A sweep over several K has only one start for each.
    """
    if len(counts) == 1:
        return float(silhouettes(rows, kmeans_sweep(rows, counts, STARTS, rng)[0]).mean())
    labellings = rough_sweep(rows, counts, rng)
    singles = np.array([(np.bincount(labels) == 1).sum() for labels in labellings])
    labels = labellings[best_clustering(dunn_of_few(rows, labellings), singles)]
    kept = np.bincount(labels)[labels] > 1
    return float(silhouettes(rows[kept], np.unique(labels[kept], return_inverse=True)[1]).mean())


def _unclustered(count: int, spread: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw Gaussian rows that have exactly these singular values."""
    noise = rng.standard_normal((count, len(spread)))
    return np.linalg.qr(noise - noise.mean(axis=0))[0] * spread
