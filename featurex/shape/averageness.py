"""How far each face lies from the mean of the other subjects."""

import numpy as np

from featurex.shape.procrustes import Procrustes, batches
from featurex.stats.folds import subject_means
from featurex.stats.scores import Design


def averageness(fit: Procrustes, owners: np.ndarray, categories: np.ndarray | None = None) -> np.ndarray:
    """Return minus each shape's Procrustes distance from the mean of the other subjects.

    `owners` numbers each shape's subject from 0. With (subjects, columns) indicators of `categories`, the mean is
    the one that the other subjects predict for the subject's own categories.

    The mean of few subjects is noisy, and so lies further from every face. Each distance is multiplied by
    √((n − 1) / n), which removes that bias. A subject with nobody to be compared with gets NaN.
    """
    counts = np.bincount(owners)
    design = Design.of(len(counts), categories)
    inflation = np.where(design.inflation > 0, design.inflation, np.nan)
    coefficients = fit.weighted((design.basis[owners] / counts[owners, None]).T)
    order, starts = owners.argsort(kind="stable"), np.append(0, counts.cumsum())
    distances = np.empty(len(owners))
    # Dense meshes are too large to align all at once.
    for batch in batches(len(counts), fit.mean.size):
        rows = order[starts[batch.start] : starts[min(batch.stop, len(counts))]]
        shapes, places = fit.subset(rows), owners[rows] - batch.start
        own = subject_means(shapes, places)
        residuals = own - np.tensordot(design.basis[batch], coefficients, 1)
        of_others = own - residuals * inflation[batch, None, None]
        distances[rows] = np.linalg.norm(shapes - of_others[places], axis=(1, 2))
    return -distances / np.sqrt(inflation[owners])
