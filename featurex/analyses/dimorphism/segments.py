"""Regions of the face whose points vary together, and how much of each one's shape sex explains."""

import numpy as np

from featurex.shape import Procrustes, gpa
from featurex.shape.bilateral import symmetrised
from featurex.stats.clustering import cluster_centres, kmeans_sweep, spread_points
from featurex.stats.correlation import rv_matrix
from featurex.stats.large import MOST_NUMBERS
from featurex.stats.pca import pca
from featurex.stats.scores import Design

COUNTS = range(4, 13)
ANCHORS = 500
_COMPONENTS, _STARTS = 10, 10


def find_segments(
    fit: Procrustes,
    chosen: np.ndarray,
    covariates: np.ndarray,
    mirror: np.ndarray | None,
    rng: np.random.Generator,
) -> np.ndarray | None:
    """Cluster the points by their RV coefficients, and return each point's segment, numbered from 0.

    Return None if the shapes have too few points.
    """
    from sklearn.metrics import pairwise_distances_argmin, silhouette_score

    count, points, first = len(chosen), len(fit.mean), fit.subset(chosen[:1])[0]
    if not (counts := [each for each in COUNTS if 4 * each <= points]):
        return None
    shapes = np.empty((count, *first.shape), np.float32)
    for shape, row in zip(shapes, chosen[:, None], strict=True):
        source = fit.subset(row)[0]
        shape[:] = (source if mirror is None else symmetrised(source, mirror)) - first
    rows, basis = shapes.reshape(count, -1), Design.of(count, covariates[chosen]).basis.astype(np.float32)
    rows -= basis @ (basis.T @ rows)
    # A dense mesh's table of all pairs would be vast, and its neighbouring columns all but equal.
    anchors = spread_points(first, ANCHORS) if points > ANCHORS else np.arange(points)
    profiles = rv_matrix(shapes, shapes[:, anchors])
    if mirror is not None:
        profiles = (profiles + profiles[mirror]) / 2
    scores = pca(profiles[anchors], _COMPONENTS).transform(profiles)
    if not (counts := [each for each in counts if each < len(np.unique(scores[anchors], axis=0))]):
        return None
    labellings = kmeans_sweep(scores[anchors], counts, _STARTS, rng)
    best = max(labellings, key=lambda labels: silhouette_score(scores[anchors], labels))
    return np.unique(
        pairwise_distances_argmin(scores, cluster_centres(scores[anchors], best)), return_inverse=True
    )[1]


def segment_r2(
    fit: Procrustes, positive: np.ndarray, segments: np.ndarray, covariates: np.ndarray | None = None
) -> np.ndarray:
    """Return the share of each segment's variance that sex explains after the covariates, as in the ANOVA.

    Each segment is aligned on its own. A segment of under three points gets NaN.
    """
    r2 = np.full(segments.max() + 1, np.nan)
    contrast = Design.of(len(positive), covariates).residuals(positive.astype(float))
    weights = np.array([np.full(len(positive), 1 / len(positive)), contrast / np.linalg.norm(contrast)])
    dtype = np.float32 if fit.landmarks.size > MOST_NUMBERS else np.float64
    for segment in np.flatnonzero(np.bincount(segments) > 2):
        # A segment along a line, such as the nose's ridge, can turn about that line. Its fit settles slowly.
        own = gpa(fit.subset(points=np.flatnonzero(segments == segment), dtype=dtype), warn=False)
        mean, effect = own.weighted(weights)
        r2[segment] = (effect**2).sum() / max((own.distances_from(mean) ** 2).sum(), 1e-20)
    return r2
