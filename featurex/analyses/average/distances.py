"""How far apart the averages' shapes lie."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from featurex.analyses.anatomy import Anatomy, equal_weights
from featurex.analyses.average.directions import weights_of
from featurex.shape import gpa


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
        gaps.append(Gap(len(averages), first, second, apart[first, second], by_chance))
    return spread, gaps
