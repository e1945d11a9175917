"""The taxonomy's sweep over K beside scikit-learn's k-means and a pairwise Dunn index, on one thread."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from common import Comparison, allocated, timed
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_chunked

from featurex.stats.clustering import cluster_centres, dunn, kmeans_sweep

COUNTS, STARTS = range(5, 31), 10
# On the largest input the peer runs these K alone, and its time is scaled up.
SOME_COUNTS = (9, 17, 26)


def peer_sweep(rows: np.ndarray, counts: Any) -> tuple[list[KMeans], np.ndarray, float, float]:
    """Fits, Dunn indices, and the seconds that each would take for all K.

    One pass of distances serves all.
    """
    scale = len(COUNTS) / len(counts)
    fits, fitting = timed(lambda: [KMeans(k, n_init=STARTS, random_state=0).fit(rows) for k in counts])
    nearest, widest = np.full(len(fits), np.inf), np.zeros(len(fits))
    top, comparing, start = 0, 0.0, time.perf_counter()
    for block in pairwise_distances_chunked(rows, working_memory=16):
        begun = time.perf_counter()
        for place, fit in enumerate(fits):
            same = fit.labels_[top : top + len(block), None] == fit.labels_[top:]
            nearest[place] = block[:, top:].min(where=~same, initial=nearest[place])
            widest[place] = block[:, top:].max(where=same, initial=widest[place])
        top, comparing = top + len(block), comparing + time.perf_counter() - begun
    return fits, nearest / widest, fitting * scale, time.perf_counter() - start + comparing * (scale - 1)


def own_sweep(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    labels = kmeans_sweep(rows, COUNTS, STARTS, np.random.default_rng(0))
    return labels, dunn(rows, labels)


def compare() -> Iterator[Comparison]:
    rng = np.random.default_rng(0)
    KMeans(2).fit(np.eye(3))
    for size, types in ((200, 0), (2000, 0), (2000, 8), (20_000, 0)):
        # Variances fall off as those of the eigenfeatures of real parts do.
        rows = rng.normal(size=(size, 45)) / np.arange(1, 46) ** 0.6
        rows += rng.normal(size=(types, 45))[rng.integers(types, size=size)] if types else 0
        (labels, _), ours = timed(own_sweep, rows)
        counts = SOME_COUNTS if size > 5000 else COUNTS
        fits, indices, fitting, indexing = peer_sweep(rows, counts)
        np.testing.assert_allclose(dunn(rows, np.array([fit.labels_ for fit in fits])), indices, rtol=1e-6)
        own = [labels[COUNTS.index(k)] for k in counts]
        inertia = sum(((rows - cluster_centres(rows, each)[each]) ** 2).sum() for each in own)
        job = f"Taxonomy sweep, {size:,} rows{f' in {types} clusters' if types else ''}"
        remark = f"inertia {inertia / sum(fit.inertia_ for fit in fits):.3f} of the peer's"
        peer = "scikit-learn's k-means, and Dunn"
        yield Comparison(job, ours, allocated(own_sweep, rows), peer, fitting + indexing, 3, remark)
