"""Canonical variate analysis (CVA) of several groups."""

from dataclasses import dataclass

import numpy as np

from featurex.stats.families import independent_units
from featurex.stats.folds import FOLDS


@dataclass(frozen=True)
class CanonicalVariates:
    """The directions that best separate the groups. Along each one, the variance within the groups is 1."""

    origin: np.ndarray  # (columns,)
    slopes: np.ndarray  # (covariates, columns), fitted within the groups
    axes: np.ndarray  # (columns, variates)
    means: np.ndarray  # (groups, variates)
    shares: np.ndarray  # (variates,) shares of the variance between the groups

    @classmethod
    def of(cls, rows: np.ndarray, groups: np.ndarray, covariates: np.ndarray) -> "CanonicalVariates":
        """Fit (n, columns) rows, whose groups are numbered from 0, after removing (n, any number) covariates."""
        from scipy.linalg import eigh

        counts = np.bincount(groups)
        design = np.hstack([np.eye(len(counts))[groups], covariates])
        coefficients, _, rank, _ = np.linalg.lstsq(design, rows)
        means, slopes = np.split(coefficients, [len(counts)])
        residuals, origin = rows - design @ coefficients, counts @ means / len(rows)
        within = residuals.T @ residuals / max(len(rows) - rank, 1)
        between = ((means - origin).T * counts) @ (means - origin)
        # The slight ridge keeps a direction in which the groups differ but their members do not.
        values, vectors = eigh(between, within + 1e-12 * rows.var(axis=0).sum() * np.eye(len(within)))
        leading = np.argsort(-values)[: len(counts) - 1]
        axes = vectors[:, leading]
        return cls(origin, slopes, axes, (means - origin) @ axes, values[leading] / values[leading].sum())

    def scores(self, rows: np.ndarray, covariates: np.ndarray) -> np.ndarray:
        """Return the (n, variates) scores of these rows."""
        return (rows - covariates @ self.slopes - self.origin) @ self.axes

    def nearest(self, scores: np.ndarray) -> np.ndarray:
        """Return the group whose mean is nearest to each row's scores."""
        return ((self.means**2).sum(axis=1) - 2 * scores @ self.means.T).argmin(axis=1)


def cross_validate(
    rows: np.ndarray,
    groups: np.ndarray,
    covariates: np.ndarray,
    families: np.ndarray | None,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's scores and predicted group, from a CVA that saw neither the row nor its family.

    Each fold's axes are rotated to match those of the whole sample, so that all the scores fit in one plot.
    """
    whole = CanonicalVariates.of(rows, groups, covariates).scores(rows, covariates)
    folds = _stratified_folds(groups, families, rng)
    scores, predicted = np.empty_like(whole), np.empty(len(rows), int)
    for fold in np.unique(folds):
        held, train = folds == fold, folds != fold
        present, numbers = np.unique(groups[train], return_inverse=True)
        fit = CanonicalVariates.of(rows[train], numbers, covariates[train])
        own = fit.scores(rows, covariates)
        left, _, right = np.linalg.svd(own[train].T @ whole[train], full_matrices=False)
        scores[held], predicted[held] = own[held] @ left @ right, present[fit.nearest(own[held])]
    return scores, predicted


def _stratified_folds(
    groups: np.ndarray, families: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    """Deal each group's families to the folds in turn. A family counts in the group of its first member."""
    units = independent_units(len(groups), families)
    firsts = np.unique(units, return_index=True)[1]
    return np.lexsort([rng.random(len(firsts)), groups[firsts]]).argsort()[units] % FOLDS
