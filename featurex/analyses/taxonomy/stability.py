"""Whether the types would come out again, and whether the data have clusters at all."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from featurex.analyses.taxonomy.codebook import OUTLIER
from featurex.analyses.taxonomy.structure import MOST_TESTED, StructureTest, structure_test
from featurex.analyses.taxonomy.types import STARTS
from featurex.stats.clustering import adjusted_rand, cluster_centres, kmeans_sweep, silhouettes
from featurex.stats.fdr import LEVEL

RESAMPLES, SEEDS = 100, 10
MOST_RESAMPLED = 1500
# In fewer subjects, finding no clusters says little.
FEWEST_JUDGED = 30
FEWEST_REPEATED = 3  # subjects with several photos, for their agreement to describe no single one
# Hennig's marks for a mean Jaccard index: stable from the first, dissolved up to the second.
STABLE, DISSOLVED = 0.75, 0.5
# A skewed or flat continuum is not Gaussian either, so a small excess over the null is no sign of clusters.
LEAST_EXCESS = 1.25
# Up to this silhouette, Kaufman and Rousseeuw see no substantial structure.
SLIGHT = 0.25


@dataclass(frozen=True)
class Stability:
    jaccard: np.ndarray  # (types,)
    silhouettes: np.ndarray  # (types,)
    mean_jaccard: float  # this and the next are means over all members
    silhouette: float
    seed_agreement: float  # the mean adjusted Rand index between runs
    test: StructureTest  # of one part from each subject, as a person's own parts are alike in any data
    subjects: int  # in the group, with its outliers

    @property
    def structure(self) -> str:
        """Return `clustered`, `weak`, `unclustered` or `too small`.

        `weak` means that there are clusters, but these types do not follow them reliably.
        """
        if self.subjects < FEWEST_JUDGED:
            return "too small"
        if self.test.p > LEVEL or self.test.silhouette < LEAST_EXCESS * self.test.null_silhouettes.mean():
            return "unclustered"
        if self.mean_jaccard >= STABLE:
            return "clustered"
        return "weak" if self.test.silhouette > SLIGHT else "unclustered"


def stability(
    scores: np.ndarray,
    labels: np.ndarray,
    counts: Sequence[int],
    subjects: Sequence[str] | None = None,
    seed: int = 0,
) -> Stability:
    """Measure how stable the types are, and test whether the parts form clusters.

    The scores are (faces, sides, eigenfeatures), the labels are (faces, sides), and `counts` holds the K that were
    tried.
    Subjects are resampled whole.
    """
    rng, count = np.random.default_rng([seed, 1]), int(labels.max()) + 1
    people = np.unique(np.arange(len(labels)) if subjects is None else subjects, return_inverse=True)[1]
    group_size = int(people.max()) + 1
    people = rng.permutation(group_size)[people].repeat(labels.shape[1])
    firsts = np.unique(people, return_index=True)[1][:MOST_TESTED]
    test = structure_test(scores.reshape(len(people), -1)[firsts], counts, np.random.default_rng([seed, 2]))
    kept = (labels.ravel() != OUTLIER) & (people < MOST_RESAMPLED)
    rows, people = scores.reshape(len(kept), -1)[kept], np.unique(people[kept], return_inverse=True)[1]
    present, own = np.unique(labels.ravel()[kept], return_inverse=True)

    def cluster(data: np.ndarray) -> np.ndarray:
        return kmeans_sweep(data, [min(len(present), len(data))], STARTS, rng)[0]

    overlaps = []
    for _ in range(RESAMPLES):
        times = np.bincount(rng.integers(people.max() + 1, size=people.max() + 1), minlength=people.max() + 1)
        drawn = np.arange(len(rows)).repeat(times[people])
        distinct, first = np.unique(drawn, return_index=True)
        overlaps.append(jaccard(own[distinct], cluster(rows[drawn])[first], len(present)))
    runs = [cluster(rows) for _ in range(SEEDS)]
    agreement = np.mean([adjusted_rand(*pair) for pair in combinations(runs, 2)])

    widths, by_type = silhouettes(rows, own), np.full((2, count), np.nan)
    by_type[:, present] = np.nanmean(overlaps, axis=0), np.bincount(own, widths) / np.bincount(own)
    # A type that is one person always matches itself, which says nothing.
    by_type[0, present[np.bincount(np.unique([own, people], axis=1)[0]) < 2]] = np.nan
    means = float(np.nan_to_num(by_type[0, present[own]]).mean()), float(widths.mean())
    return Stability(by_type[0], by_type[1], *means, float(agreement), test, group_size)


def jaccard(labels: np.ndarray, others: np.ndarray, count: int) -> np.ndarray:
    """Return each cluster's overlap with its best match among the `others`, or NaN if it has no rows."""
    across = others.max() + 1
    both = np.bincount(labels * across + others, minlength=count * across).reshape(count, across)
    sizes = both.sum(axis=1, keepdims=True)
    return np.where(sizes[:, 0], (both / np.maximum(sizes + both.sum(axis=0) - both, 1)).max(axis=1), np.nan)


def sides_agreement(labels: np.ndarray) -> tuple[float, float]:
    """Return the share of faces whose (faces, 2) labels are one type, and the share expected by chance."""
    right, left = labels.T
    shares = [
        np.bincount(side[side != OUTLIER], minlength=labels.max() + 1) / len(side) for side in (right, left)
    ]
    return float(((right == left) & (right != OUTLIER)).mean()), float(shares[0] @ shares[1])


def repeat_agreement(labels: np.ndarray, subjects: Sequence[str]) -> tuple[int, float, float]:
    """Return the subjects with several typed photos, how often two of theirs share a type, and that by chance.

    Each subject has the same weight. Chance is the agreement between the photos of two of these subjects.
    """
    kept = labels != OUTLIER
    people = np.unique(np.compress(kept, subjects), return_inverse=True)[1]
    counts = np.zeros((people.max(initial=0) + 1, labels.max() + 1))
    np.add.at(counts, (people, labels[kept]), 1)
    counts = counts[counts.sum(axis=1) > 1]
    if (repeated := len(counts)) < FEWEST_REPEATED:
        return repeated, np.nan, np.nan
    photos = counts.sum(axis=1)
    shares = counts / photos[:, None]
    same = (counts * (counts - 1)).sum(axis=1) / (photos * (photos - 1))
    chance = ((shares.sum(axis=0) ** 2).sum() - (shares**2).sum()) / (repeated * (repeated - 1))
    return repeated, float(same.mean()), float(chance)


def share_explained(values: np.ndarray, labels: np.ndarray) -> float:
    """Return the share of a value's variance that lies between types, minus the share expected by chance."""
    values, labels = values[labels != OUTLIER], labels[labels != OUTLIER]
    labels = np.unique(labels, return_inverse=True)[1]
    freedom = len(values) - labels.max() - 1
    if freedom < 1 or not np.ptp(values):
        return np.nan
    within = ((values - (np.bincount(labels, values) / np.bincount(labels))[labels]) ** 2).sum()
    return max(0, 1 - within / freedom / values.var(ddof=1))


def share_due_to(values: np.ndarray, scores: np.ndarray, labels: np.ndarray) -> float:
    """Return the share of the spread between types that is lost when values are regressed out.

    The values are (faces,) or (faces, columns).
    """
    kept = labels.ravel() != OUTLIER
    values, rows = (
        values.reshape(len(labels), -1).repeat(labels.shape[1], axis=0)[kept],
        scores.reshape(labels.size, -1)[kept],
    )
    values, rows, own = values - values.mean(axis=0), rows - rows.mean(axis=0), labels.ravel()[kept]
    if not values.any():
        return np.nan
    residuals = rows - values @ np.linalg.lstsq(values, rows)[0]
    before, after = (
        np.bincount(own) @ (cluster_centres(each, own) ** 2).sum(axis=1) for each in (rows, residuals)
    )
    return max(0, 1 - after / before)


def beyond_chance(share: float, columns: int, faces: int) -> float:
    """Take from a `share_due_to` what as many columns of noise would give."""
    # Noise takes the same share off each centre's length, and the spread is a sum of their squares.
    freedom, share = faces - 1 - columns, np.nan_to_num(share)  # Nothing is due to what does not vary.
    return float(np.maximum(0, 1 - (1 - share) * ((faces - 1) / freedom) ** 2)) if freedom > 0 else np.nan
