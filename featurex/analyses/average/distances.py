"""How far apart the averages' shapes lie."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial.distance import pdist

from featurex.analyses.anatomy import Anatomy, equal_weights
from featurex.analyses.average.directions import weights_of
from featurex.inputs.sample import Sample
from featurex.shape import gpa
from featurex.shape.procrustes import Procrustes

_SHUFFLES = 10


@dataclass(frozen=True)
class Gap:
    """The Procrustes distance between the two furthest of some averages, which share no subject."""

    among: int
    first: str
    second: str
    distance: float
    by_chance: float  # its root mean square, for random sets of as many subjects


def distances(
    anatomy: Anatomy, symmetric: bool | None, rivals: Sequence[Mapping[str, list[str]]]
) -> tuple[float, list[Gap]]:
    """Give a face's root mean square distance from the mean, and the largest gap within each set of averages."""
    sample = anatomy.sample
    fit, weights = gpa(anatomy.of_inputs(symmetric)), equal_weights(sample.subjects)
    spread = float(np.sqrt(weights @ fit.distances_from(fit.weighted(weights)) ** 2))
    gaps = []
    for averages in (each for each in rivals if len(each) > 1):
        means = {name: fit.weighted(weights_of(sample, subjects)) for name, subjects in averages.items()}
        apart = {(a, b): float(np.linalg.norm(means[a] - means[b])) for a, b in combinations(means, 2)}
        first, second = max(apart, key=apart.__getitem__)
        by_chance = spread * (1 / len(averages[first]) + 1 / len(averages[second])) ** 0.5
        if len(averages) > 2:
            by_chance = _furthest_by_chance(fit, sample, list(averages.values()))
        gaps.append(Gap(len(averages), first, second, apart[first, second], by_chance))
    return spread, gaps


def _furthest_by_chance(fit: Procrustes, sample: Sample, sets: Sequence[list[str]]) -> float:
    """Give the root mean square distance between the furthest two of random sets, as large as these sets."""
    rng, ends, furthest = np.random.default_rng(0), np.cumsum(list(map(len, sets))), []
    for _ in range(_SHUFFLES):
        shuffled = np.split(rng.permutation(np.unique(sample.subjects)), ends)[:-1]
        means = fit.weighted(np.array([weights_of(sample, each.tolist()) for each in shuffled]))
        furthest.append(pdist(means.reshape(len(means), -1), "sqeuclidean").max())
    return float(np.sqrt(np.mean(furthest)))
