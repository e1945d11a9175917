"""Whether a batch of new faces differs, as a whole, from those that a taxonomy was made of."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from featurex.analyses.taxonomy.codebook import project
from featurex.analyses.taxonomy.portable import Portable
from featurex.stats.clustering import cluster_centres

FEWEST_COMPARED, FEWEST_CALIBRATED = 5, 10  # subjects
BATCH_LEVEL = 0.01  # for all of a group's parts together
# A smaller shift moves few faces to another type, however sure it is in a large batch.
LEAST_SHIFT = 0.25


@dataclass(frozen=True)
class Comparison:
    difference: np.ndarray  # (height, width): the batch's mean image less the source's
    # Along the axes on which types differ: the length of that, over a subject's typical distance from the mean.
    shift: float
    p: float
    differs: bool


def compare(
    taxonomy: Portable, prefix: str, part: str, images: np.ndarray, subjects: Sequence[str], mixed: bool
) -> Comparison:
    """Compare a batch's (faces, sides, height, width) images with the faces that made the taxonomy.

    A `mixed` batch, whose groups are unknown, is compared with all the groups.
    """
    from scipy.special import fdtrc

    sources = list(taxonomy.codebooks) if mixed else [prefix]
    counts = [taxonomy.subjects[each] for each in sources]
    source = np.average([taxonomy.codebooks[each][part].mean for each in sources], axis=0, weights=counts)
    if not len(images):
        return Comparison(np.zeros_like(source), np.nan, np.nan, False)
    people = np.unique(subjects, return_inverse=True)[1]
    means = cluster_centres(images.mean(axis=1, dtype=np.float32).reshape(len(images), -1), people)
    difference = means.mean(axis=0).reshape(source.shape) - source.astype(np.float32)

    book = taxonomy.codebooks[prefix][part]
    untested = Comparison(difference, np.nan, np.nan, False)
    if len(means) < FEWEST_COMPARED or np.count_nonzero(book.sizes) < 2:
        return untested
    scores = project(means, source, book.restricted(book.sizes > 0).axes)[0]
    if not np.ptp(scores, axis=0).any():
        return untested
    # Dempster's (1958) test, which needs no more subjects than axes. The batch's spread stands for the source's.
    covariance = np.atleast_2d(np.cov(scores.T))
    squared_shift = (scores.mean(axis=0) ** 2).sum() / np.trace(covariance)
    freedom = np.trace(covariance) ** 2 / (covariance**2).sum()
    p = fdtrc(freedom, freedom * (len(scores) - 1), squared_shift / (1 / len(scores) + 1 / sum(counts)))
    differs = p <= BATCH_LEVEL / len(taxonomy.parts) and squared_shift >= LEAST_SHIFT**2
    return Comparison(difference, float(np.sqrt(squared_shift)), float(p), bool(differs))
