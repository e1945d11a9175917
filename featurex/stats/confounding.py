"""Choosing, among the circumstances of a study, those that go with a trait and so could explain a finding."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from featurex.stats.association import normal_scores
from featurex.stats.scores import Design

# The p at which a measurement goes with a trait, if it varies more than it does among the sitters of one studio.
# It must also go with the trait as clearly as the face does, or it could not explain the finding.
USUAL = 0.05
# The p for one that does not. It then measures mostly the person, and removing it would remove a part of true effects.
STRICT = 0.0005
# The p for a batch, which is not measured on the face and so costs little to remove.
LENIENT = 0.1
# The p for a measurement that drives the other variable of a correlation.
_SHARED = 0.2
# In a studio's standard deviations. Under the first, photos were made alike in it, and what is left is error.
_EVEN, _WIDE = 0.2, 1.5
_RARER = 5  # A curve or a change of spread is rarer than a line, and needs a p that is so many times smaller.
# Smaller batches are pooled, since removing one would remove its subjects.
_SMALLEST_BATCH, _MOST_BATCHES = 3, 200
_LEAST_FREEDOM = 5
_LEAST_SPREAD = 0.2  # of the mean spread, so that no residual is divided by almost nothing


@dataclass(frozen=True)
class Adjustment:
    """The circumstances that a second test must remove."""

    names: tuple[str, ...]
    columns: np.ndarray  # (subjects, columns)
    values: np.ndarray  # the trait, with an even spread if its spread went with the circumstances
    is_testable: bool  # whether enough of the trait and of the subjects is left for a test


def find_adjustment(
    values: np.ndarray,
    covariates: np.ndarray,
    batches: Sequence[tuple[str, np.ndarray]],
    measurements: Mapping[str, np.ndarray],
    p: float = USUAL,
    other: np.ndarray | None = None,
) -> Adjustment | None:
    """Choose the circumstances that go with a trait's mean or spread, given the covariates and each other.

    `values` is (subjects,), or (subjects, columns) for categories. Each batch has a number for each subject, and
    each measured circumstance is (subjects, variables), in a studio's standard deviations and with NaN where a
    value is missing. `p` is the finding's, and `other` is the second variable of a correlation.
    """
    search = _Search(values, covariates)
    for name, labels in batches:
        if (columns := _indicators(labels)).size:
            mean, spread = search.p_values(columns)
            if min(mean, _RARER * spread) < max(LENIENT / columns.shape[1], USUAL / 2):
                search.add(name, columns)
    curves = {name: _curves(variables) for name, variables in measurements.items()}
    if other is not None:
        # A variable such as the mouth's width can measure a smile better than `smile` does, so all of it is removed.
        of_other = _Search(other, covariates)
        for name, own in curves.items():
            shared = [curve for curve in own if _is_wide(curve) and of_other.least_p(curve) < STRICT]
            if shared and min(map(search.least_p, shared)) < _SHARED:
                search.add(name, np.hstack(shared))
    level = float(np.clip(p, STRICT, USUAL))
    while candidates := [
        (search.least_p(c) / _level(c, level), name, c) for name, own in curves.items() for c in own
    ]:
        ratio, name, best = min(candidates, key=lambda candidate: candidate[0])
        if ratio >= 1:
            break
        search.add(name, best[:, :1])
        search.refine(name, curves.pop(name))
    return search.adjustment()


def _level(curve: np.ndarray, if_wide: float) -> float:
    return if_wide if _is_wide(curve) else STRICT


def _is_wide(curve: np.ndarray) -> bool:
    return bool(curve[:, 0].std() > _WIDE)


def is_constant_within(values: np.ndarray, labels: np.ndarray) -> bool:
    """Tell whether all the subjects of each batch have the same values."""
    _, first, batch = np.unique(labels, return_index=True, return_inverse=True)
    return bool((values == values[first[batch]]).all())


class _Search:
    """A forward selection. It works on the trait's normal scores, so that no outlier decides it."""

    def __init__(self, values: np.ndarray, covariates: np.ndarray) -> None:
        self._values, self._covariates = values, covariates
        self._scores = np.column_stack([normal_scores(each) for each in values.reshape(len(values), -1).T])
        # The mean of a trait with two values fixes its spread.
        self._is_graded = values.ndim == 1 and len(np.unique(values)) > 2
        self._names: list[str] = []
        self._columns = np.empty((len(values), 0))
        self._design = Design.of(len(values), covariates)

    def add(self, name: str, columns: np.ndarray) -> None:
        self._names.append(name)
        self._columns = np.hstack([self._columns, columns])
        self._design = Design.of(len(columns), self._covariates, self._columns)

    def p_values(self, columns: np.ndarray) -> tuple[float, float]:
        """Test the columns against what is left of the trait, and against the size of that."""
        mean = _association_p(self._design, self._scores, columns)
        if not self._is_graded:
            return mean, 1.0
        sizes = abs(Design.of(len(columns), self._covariates, self._columns, columns).residuals(self._scores))
        return mean, _association_p(Design.of(len(columns)), sizes, columns)

    def least_p(self, curve: np.ndarray) -> float:
        """Test a measurement as a line, as a curve, and against the trait's spread."""
        line, spread = self.p_values(curve[:, :1])
        return min(line, _RARER * spread, _RARER * _association_p(self._design, self._scores, curve))

    def refine(self, name: str, curves: Sequence[np.ndarray]) -> None:
        """Add those other columns of a chosen circumstance that say more about the trait."""
        columns = np.hstack(curves).T
        levels = np.repeat([_level(curve, USUAL) for curve in curves], curves[0].shape[1])
        for _ in columns:
            ratios = [
                _association_p(self._design, self._scores, column[:, None]) for column in columns
            ] / levels
            if ratios.min() >= 1:
                return
            self.add(name, columns[ratios.argmin()][:, None])

    def adjustment(self) -> Adjustment | None:
        if not self._names:
            return None
        is_testable = self._design.freedom >= _LEAST_FREEDOM and _basis(self._design, self._scores).size > 0
        values = self._evened() if is_testable else self._values
        return Adjustment(tuple(dict.fromkeys(self._names)), self._columns, values, is_testable)

    def _evened(self) -> np.ndarray:
        """Return the trait with residuals of one size, since a permutation test swaps them between subjects."""
        if not self._is_graded:
            return self._values
        residuals, plain = self._design.residuals(self._values), Design.of(len(self._values))
        sizes = abs(residuals)
        if _association_p(plain, sizes[:, None], self._columns) >= USUAL:
            return self._values
        spread = (sizes - Design.of(len(sizes), self._columns).residuals(sizes)) / sizes.mean()
        return self._values - residuals + residuals / np.maximum(spread, _LEAST_SPREAD)


def _association_p(given: Design, first: np.ndarray, second: np.ndarray) -> float:
    """Test two (subjects, columns) blocks against each other by Pillai's trace. With one column, it is the F test."""
    from scipy.special import betainc

    left, right = _basis(given, first), _basis(given, second)
    few, many = sorted((left.shape[1], right.shape[1]))
    if not few or given.freedom <= many:
        return 1.0
    share = min(((left.T @ right) ** 2).sum() / few, 1)
    return float(betainc(few * (given.freedom - many) / 2, few * many / 2, 1 - share))


def _basis(given: Design, columns: np.ndarray) -> np.ndarray:
    """Return orthonormal columns for what a design leaves of these."""
    lengths = np.maximum(np.linalg.norm(columns, axis=0), 1e-300)
    axes, singular, _ = np.linalg.svd(given.residuals(columns / lengths), full_matrices=False)
    return axes[:, singular > 1e-7]


def _indicators(labels: np.ndarray) -> np.ndarray:
    """Return a column for each batch but one. The small batches count as one together."""
    levels, counts = np.unique(labels, return_counts=True)
    largest = np.argsort(-counts, kind="stable")[:_MOST_BATCHES]
    kept = largest[counts[largest] >= _SMALLEST_BATCH]
    is_rest_enough = len(labels) - counts[kept].sum() >= _SMALLEST_BATCH
    return (labels[:, None] == levels[kept if is_rest_enough else kept[1:]]).astype(float)


def _curves(variables: np.ndarray) -> list[np.ndarray]:
    """Return three columns for each variable that varies: itself, its square, and a step."""
    curves = []
    for values in variables.T:
        known = np.isfinite(values)
        if known.any() and values[known].std() > _EVEN:
            centred = np.where(known, values - values[known].mean(), 0)
            curves.append(np.column_stack([centred, centred**2, centred > _best_cut(centred)]))
    return curves


def _best_cut(centred: np.ndarray) -> float:
    """Return the cut that parts the values best into two clusters, as between those who smile and the rest."""
    ordered, below = np.sort(centred), np.arange(1, len(centred))
    between = ordered.cumsum()[:-1] ** 2 / (below * (len(centred) - below))
    return float(ordered[between.argmax()])
