"""Scores from a model whose every step saw the training subjects alone."""

from dataclasses import dataclass, field

import numpy as np

from featurex.shape import Procrustes, gpa
from featurex.stats.discriminant import canonical_axis, mean_difference, regression_axis
from featurex.stats.families import families_among
from featurex.stats.horn import parallel_analysis
from featurex.stats.large import some_rows
from featurex.stats.scores import Design, all_scores, row_weights

METHODS = {"regression": regression_axis, "cva": canonical_axis}
INCLUDED, REMOVED, POOLED = "included", "removed", "removed_pooled"
FEWEST_COMPONENTS, MOST_COMPONENTS = 2, 100
_ENOUGH_POINTS = 5000
Scores = dict[tuple[str, str], np.ndarray]  # by method and allometry


@dataclass(frozen=True)
class Cohort:
    landmarks: np.ndarray  # (n, points, dims); for `score`, also (n, columns) scores of aligned shapes
    positive: np.ndarray  # (n,) bool
    height: np.ndarray | None = None  # NaN where it is missing
    age: np.ndarray | None = None
    families: np.ndarray | None = None  # numbers, equal for subjects who are not independent
    covariates: dict[str, np.ndarray] = field(default_factory=dict)  # each (n, columns), with none missing
    weight: np.ndarray | None = None

    @property
    def nuisance(self) -> np.ndarray:
        """All the covariates side by side, as (n, columns)."""
        return np.hstack([np.empty((len(self.positive), 0)), *self.covariates.values()])

    def take(self, rows: np.ndarray) -> "Cohort":
        """Return some subjects without their landmarks. A variable that all of them lack becomes None."""
        height, age, weight = (
            None if each is None or np.isnan(each[rows]).all() else each[rows]
            for each in (self.height, self.age, self.weight)
        )
        covariates = {name: columns[rows] for name, columns in self.covariates.items()}
        families = families_among(self.families, rows)
        return Cohort(
            np.empty((len(rows), 0)), self.positive[rows], height, age, families, covariates, weight
        )


@dataclass(frozen=True)
class ScoringOptions:
    components: int | None = None  # None: by parallel analysis
    within_sex: bool = True  # whether the slope on height is taken within the sexes
    seed: int = 0
    hold_out: bool = True  # whether to use one, if there are enough pairs

    @property
    def removals(self) -> dict[str, bool]:
        """The ways in which height is removed. Each maps to True if it uses the slope within the sexes."""
        return {REMOVED: True, POOLED: False} if self.within_sex else {REMOVED: False}


def shuffle_count(coordinates: int) -> int:
    """Choose the number of shuffles for a parallel analysis. A larger sample needs fewer."""
    return int(np.clip(10**7 // coordinates, 2, 100))


def shared_count(fit: Procrustes, rng: np.random.Generator) -> int:
    """Choose one number of components for all folds of a large sample, from some subjects and points."""
    points = np.sort(rng.permutation(len(fit.mean))[:_ENOUGH_POINTS])
    shapes = fit.subset(some_rows(len(fit.sizes), fit.mean[points].size, rng), points)
    return _leading(shapes.reshape(len(shapes), -1), None, rng).shape[1]


def _leading(rows: np.ndarray, count: int | None, rng: np.random.Generator) -> np.ndarray:
    """Return the scores on `count` principal components, or on as many as parallel analysis keeps."""
    scores = all_scores(rows, min(count or MOST_COMPONENTS, len(rows) // 2))
    if count is None:
        found = parallel_analysis(rows, shuffle_count(rows.size), rng, scores.var(axis=0, ddof=1))
        scores = scores[:, : max(found.retained(), FEWEST_COMPONENTS)]
    return scores


def score(
    subjects: Cohort, options: ScoringOptions, split: tuple[np.ndarray, np.ndarray]
) -> tuple[Scores, int]:
    """Fit the training subjects of a split. Return the test subjects' scores, and the number of components."""
    train, test = split
    rows, others = subjects.landmarks[train], subjects.landmarks[test]
    if rows.ndim == 3:
        fit = gpa(rows)
        rows, others = fit.aligned.reshape(len(train), -1), fit.align(others).reshape(len(test), -1)
        del fit
    known = _leading(rows, options.components, np.random.default_rng([options.seed, int(test[0])]))
    new = (others - rows.mean(axis=0)) @ (row_weights(known, np.eye(known.shape[1])) @ rows).T

    both = subjects.take(np.concatenate(split))
    positive, training = both.positive, np.arange(len(both.positive)) < len(train)
    versions = allometry_versions(np.concatenate([known, new]), both, options, training)[0]
    scores = {}
    for allometry, values in versions.items():
        usable = training & ~np.isnan(values[:, 0])
        removed = both.nuisance
        if both.height is not None and options.removals.get(allometry):
            removed = np.column_stack([removed, both.height])
        leak = _leak(removed, positive, usable)[~training]
        for method, find_axis in METHODS.items():
            axis = find_axis(values[usable], positive[usable])
            scores[method, allometry] = axis.scores(values[~training]) - leak * axis.optimism / axis.spread
    return scores, known.shape[1]


def _leak(removed: np.ndarray, positive: np.ndarray, training: np.ndarray) -> np.ndarray:
    """Return how much of the (n, columns) removed variables enters each score, for an axis of optimism 1.

    Removing height by a noisy slope writes each subject's height into their shape. The axis is fitted with the same
    noise, so it reads the height back, and would tell the sexes apart even if their faces were alike.
    """
    known, sexes = removed[training], positive[training]
    spans = np.ptp(known, axis=0)
    midpoint = (known[sexes].mean(axis=0) + known[~sexes].mean(axis=0)) / 2
    columns = (removed - midpoint) / np.where(spans > 0, spans, np.inf)
    rest = Design.of(len(known), sexes).residuals(columns[training])
    inverse = np.linalg.pinv(np.where(abs(rest) > 1e-9, rest, 0), rcond=1e-9)
    return columns @ inverse @ (inverse.T @ mean_difference(columns[training], sexes))


def allometry_versions(
    rows: np.ndarray, subjects: Cohort, options: ScoringOptions, training: np.ndarray | bool = True
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Remove the covariates and then height from the rows. Return each version, and the slopes on height.

    Training subjects alone give the slopes. Where height is removed, a subject who has none is NaN.
    """
    rows, height = adjusted(rows, subjects, training)
    versions, slopes = {INCLUDED: rows}, {}
    if height is not None:
        usable = training & ~np.isnan(height)
        for name, within_sex in options.removals.items():
            slopes[name] = slope_on(
                rows[usable], height[usable], subjects.positive[usable] if within_sex else None
            )
            versions[name] = rows - np.outer(height - height[usable].mean(), slopes[name])
    return versions, slopes


def adjusted(
    rows: np.ndarray, subjects: Cohort, training: np.ndarray | bool = True
) -> tuple[np.ndarray, np.ndarray | None]:
    """Remove the covariates from the rows and the heights, by their slopes within the sexes."""
    if not subjects.covariates:
        return rows, subjects.height

    def without_covariates(values: np.ndarray, usable: np.ndarray) -> np.ndarray:
        columns = subjects.nuisance - subjects.nuisance[usable].mean(axis=0)
        spans = np.ptp(columns[usable], axis=0)
        columns /= np.where(spans > 0, spans, np.inf)
        rest = Design.of(int(usable.sum()), subjects.positive[usable]).residuals(columns[usable])
        return values - columns @ np.linalg.lstsq(rest, values[usable], rcond=1e-9)[0]

    height, usable = subjects.height, np.broadcast_to(training, len(rows))
    return (
        without_covariates(rows, usable),
        None if height is None else without_covariates(height, usable & ~np.isnan(height)),
    )


def slope_on(rows: np.ndarray, values: np.ndarray, covariate: np.ndarray | None = None) -> np.ndarray:
    """Return the coefficient of `values` in `rows ~ covariate + values`, or zero if `covariate` determines it."""
    rest = Design.of(len(rows), covariate).residuals(values)
    return rest @ rows / (rest @ rest if rest @ rest > 1e-20 * (values @ values) else np.inf)
