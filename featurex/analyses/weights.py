"""The choice of subjects for an average, and the weights of a fitted vector."""

import numpy as np

from featurex.analyses.targets import Trait
from featurex.stats.scores import Design

FEWEST_SHOWN = 10  # the fewest subjects in an average that the report may show
SHARE = 0.25
MOST_WEIGHT = 0.5  # the largest weight of one subject in a transform that the report may show
_FEWEST_EFFECTIVE = 3


def extremes(trait: Trait, count: int | None, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of a trait's low scorers and of its high scorers.

    A trait with two values, or a cut, gives its classes unless a count is asked for. Ties are broken at random.
    """
    if trait.levels or (trait.cut is not None and count is None and not trait.inventory):
        return np.flatnonzero(trait.classes == 0), np.flatnonzero(trait.classes == 1)
    known = rng.permutation(np.flatnonzero(trait.known))
    order = known[trait.values[known].argsort(kind="stable")]
    count = min(count or max(int(SHARE * len(order)), FEWEST_SHOWN), len(order) // 2)
    return order[:count], order[len(order) - count :]


def slope_weights(trait: Trait, covariates: np.ndarray) -> np.ndarray | None:
    """Return (subjects,) weights that give any feature's change with the trait, given the covariates.

    `covariates` is (subjects, columns). The change is for one standard deviation of the trait, or from one of two
    values to the other. Returns None if the covariates determine the trait.
    """
    known = trait.known & ~np.isnan(covariates).any(axis=1)
    values, weights = trait.values[known], np.zeros(len(known))
    if len(values) < 2:
        return None
    rest = Design.of(len(values), covariates[known]).residuals(values)
    if rest.std() <= 1e-8 * abs(values).max():
        return None
    weights[known] = rest / (rest @ rest) * (1 if trait.levels else values.std(ddof=1))
    return weights


def subjects_behind(values: np.ndarray) -> int:
    """Count the subjects that a vector fitted to these values represents, without those who share the modal value."""
    counts = np.unique(values, return_counts=True)[1]
    return int(len(values) - (counts.max() if counts.max() > 1 else 0))


def is_dominated(weights: np.ndarray, families: np.ndarray | None = None) -> bool:
    """Tell whether a direction with these (subjects,) weights is in effect the face of one or two subjects.

    A subject's share of the direction is their squared weight, which in a regression is their leverage. k equal shares
    count as k subjects, and a normal trait as a third of its subjects or more. A family counts as one.
    """
    squares = weights**2 if families is None else np.bincount(families, weights**2)
    return bool(squares.sum() ** 2 < _FEWEST_EFFECTIVE * (squares @ squares))
