"""The detection of faces that show the same person, by comparing their descriptors with the rest of the sample.

Two faces match when, for each of them, the other stands clear of all the strangers: a wide gap follows it in the
list of the most similar faces. The gap does not narrow when everybody has a double, as a fixed share would.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from featurex.stats.families import linked
from featurex.stats.folds import subject_means
from featurex.stats.large import some_rows
from featurex.stats.pca import pca

DESCRIPTORS = ("hog", "gabor")
# The number of columns in each descriptor's sketch. Fewer would blur the similarities of strangers.
COLUMNS = 2048
FEWEST_FACES = 8
# Gaps are in standard deviations of a face's similarity to strangers.
LEAST_GAP = 5.0
# If most faces have a match at _LIKELY_GAP, that gap is enough. For mutual nearest neighbours, _LENIENT_GAP then is.
_LIKELY_GAP, _MOST_FACES, _LENIENT_GAP = 3.0, 2 / 3, 2.0
# With this share of the faces in groups of three or more, the groups may be incomplete.
_MANY_FACES = 1 / 5
# Two faces that are unlike all the others also stand clear, but they are no nearer each other than strangers are.
_MOST_DISTANCE = 0.95
_MOST_DOUBLES, _COMPONENTS, _BLOCK = 50, 200, 256


@dataclass(frozen=True)
class Matches:
    pairs: np.ndarray  # (pairs, 2) faces, the lower number first
    gaps: np.ndarray  # (pairs,)


def same_person(descriptors: Sequence[np.ndarray]) -> Matches:
    """Find pairs that link each person's faces, from each descriptor's (faces, columns) values or sketch."""
    found = _matches(descriptors)
    if not len(found.pairs):
        return found
    # Many pictures of one person hide each other, and the mean of some of them shows the rest more clearly. So the
    # search is repeated on the means.
    people = linked(len(descriptors[0]), found.pairs)
    further = same_person([subject_means(rows, people).astype(np.float32) for rows in descriptors])
    firsts = np.unique(people, return_index=True)[1]
    return Matches(np.vstack([found.pairs, firsts[further.pairs]]), np.append(found.gaps, further.gaps))


def may_be_split(people: np.ndarray) -> bool:
    """Tell whether some people's faces may be split over several groups. `people` has a group for each face.

    Where people have three faces or more, the nearest ones hide the rest, and that leaves groups of unequal size.
    """
    sizes = np.bincount(people)[people]
    is_crowded = np.mean(sizes > 1) >= _MOST_FACES and np.mean(sizes > 2) >= _MANY_FACES
    return bool(is_crowded and np.ptp(sizes))


def _matches(descriptors: Sequence[np.ndarray]) -> Matches:
    count = len(descriptors[0])
    if count < FEWEST_FACES:
        return Matches(np.empty((0, 2), int), np.empty(0))
    neighbours, one_way = _neighbours(_whitened(descriptors))
    pairs, gaps = _mutual(neighbours, one_way)
    # The widest gap that chance opens grows as the logarithm of the number of faces.
    kept, likely = gaps >= max(LEAST_GAP, np.log(count)), gaps >= _LIKELY_GAP
    if len(np.unique(pairs[likely])) >= _MOST_FACES * count:
        nearest_of_each_other = (neighbours[pairs, 0] == pairs[:, ::-1]).all(axis=1)
        kept = likely | (nearest_of_each_other & (gaps >= _LENIENT_GAP))
    return Matches(pairs[kept], gaps[kept])


def _whitened(descriptors: Sequence[np.ndarray]) -> np.ndarray:
    """Join the descriptors, and reduce the weight of what many faces share, such as light, sex or a smile."""
    rows = np.hstack(descriptors, dtype=np.float32)
    rows -= rows.mean(axis=0)
    ends = np.cumsum([each.shape[1] for each in descriptors])
    for part in np.split(rows, ends[:-1], axis=1):
        part /= np.sqrt(np.einsum("ij,ij->", part, part) / len(rows) * len(descriptors)) or 1
    sample = rows[some_rows(len(rows), rows.shape[1], np.random.default_rng(0))]
    fit = pca(sample, _COMPONENTS)
    # A component with this share of the variance keeps half of it.
    ridge = max(0.5 / len(sample), 1 / 300)
    shrinkage, axes = 1 - np.sqrt(ridge / (fit.variances + ridge)), fit.axes.astype(np.float32)
    rows -= (rows @ axes.T * shrinkage.astype(np.float32)) @ axes
    return rows


def _neighbours(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each face's (faces, listed) most similar faces, and the gap after each, or 0 for a distant face."""
    count, listed = len(rows), min(_MOST_DOUBLES, len(rows) // 3)
    squares = np.maximum(np.einsum("ij,ij->i", rows, rows), 1e-12)
    neighbours, typical = np.empty((count, listed), int), np.empty(count)
    gaps, distances = np.empty((2, count, listed))
    for start in range(0, count, _BLOCK):
        block = np.arange(start, min(start + _BLOCK, count))
        products = rows[block] @ rows.T
        similarity = products / np.sqrt(squares[block, None] * squares)
        similarity[np.arange(len(block)), block] = -np.inf
        neighbours[block], gaps[block] = _gaps(similarity, listed)
        apart = squares[block, None] + squares - 2 * products
        distances[block] = np.take_along_axis(apart, neighbours[block], axis=1)
        typical[block] = np.median(apart, axis=1)
    return neighbours, np.where(distances < _MOST_DISTANCE * np.median(typical), gaps, 0)


def _gaps(similarity: np.ndarray, listed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's most similar columns, and the widest gap at or below each. A row's own column is −∞."""
    top = np.argpartition(-similarity, listed - 1, axis=1)[:, :listed]
    top = np.take_along_axis(top, np.take_along_axis(-similarity, top, 1).argsort(axis=1), 1)
    ranked = -np.sort(-similarity, axis=1)[:, :-1]
    # These quantiles lie 2.07 standard deviations apart, and a face's few doubles do not move them.
    low, high = np.quantile(ranked, [0.15, 0.85], axis=1, keepdims=True)
    steps = -np.diff(ranked[:, : listed + 1], axis=1) / np.maximum((high - low) / 2.07, 1e-6)
    return top, np.maximum.accumulate(steps[:, ::-1], axis=1)[:, ::-1]


def _mutual(neighbours: np.ndarray, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the pairs that are in each other's lists, and the geometric mean of their two gaps."""
    from scipy.sparse import csr_array, triu

    count, listed = neighbours.shape
    one_way = csr_array((gaps.ravel(), (np.arange(count).repeat(listed), neighbours.ravel())), (count, count))
    both = triu(one_way.multiply(one_way.T), format="coo")
    return np.column_stack([both.row, both.col]), np.sqrt(both.data)
