"""Partial least squares of one response, and regression on principal components, leaving each row out.

Among the scores on all principal components, leaving a row out changes the scatter matrix from diag(e) to
diag(e) − c·zzᵀ, so no fold needs the original columns. The same holds when each fold removes covariates.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from featurex.stats.pca import leading_eigenpairs
from featurex.stats.scores import Design, all_scores


def pls_loo(X: ArrayLike, y: ArrayLike, components: int) -> np.ndarray:
    """Predict each row's response by partial least squares on the other rows.

    X and y are centred in each fold and not scaled, as in R's `pls`.

    Parameters
    ----------
    X : array-like of shape (n, columns)
        There may be far more columns than rows.
    y : array-like of shape (n,)
    components : int
        The most components to fit.

    Returns
    -------
    ndarray of shape (n, components)
        The predictions by 1, 2, … components. Past the rank of X, the last one repeats.

    References
    ----------
    Mevik and Wehrens (2007). The pls package: principal component and partial least squares regression in R.
    Journal of Statistical Software 18(2).

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(30, 3))
    >>> y = X @ [1.0, -2.0, 0.5]
    >>> predictions = pls_loo(X, y, 3)
    >>> predictions.shape, np.allclose(predictions[:, -1], y)
    ((30, 3), True)
    """
    rows, values = np.asarray(X), np.asarray(y, dtype=np.float64).ravel()
    if rows.ndim != 2 or len(rows) != len(values) or len(rows) < 3 or components < 1:
        raise ValueError(
            f"X must be (n, columns) and y (n,), with n ≥ 3 and components ≥ 1, not {rows.shape}, "
            f"{values.shape} and {components}"
        )
    if not (np.isfinite(rows.sum()) and np.isfinite(values).all()):
        raise ValueError("X and y must have no missing or infinite values")
    folds = LeaveOneOut(all_scores(rows), Design.of(len(rows)))
    return values[:, None] - folds.pls_errors(values[None], components)[0]


@dataclass(frozen=True)
class LeaveOneOut:
    """Cross-validation that leaves out one row at a time.

    The methods take (responses, n) values. An error is the observed value minus the predicted one.
    """

    scores: np.ndarray  # `all_scores` of the rows' residuals
    design: Design

    @classmethod
    def of(cls, rows: np.ndarray, covariates: np.ndarray | None = None) -> "LeaveOneOut":
        design = Design.of(len(rows), covariates)
        return cls(all_scores(design.residuals(rows)), design)

    def pls_errors(self, values: np.ndarray, components: int) -> np.ndarray:
        """Return the (responses, n, components) errors of partial least squares."""
        return self.left_out_errors(values, components)

    def left_out_errors(
        self,
        values: np.ndarray,
        components: int,
        rows: np.ndarray | None = None,
        precision: type = np.float64,
    ) -> np.ndarray:
        """Return the errors of partial least squares at all rows, or at each response's (responses, m) `rows`."""
        from featurex.stats.pls_kernel import left_out_fits

        residuals, inflation = self._residuals(values), self.design.inflation
        rows = np.indices(values.shape)[1] if rows is None else rows
        steps = max(min(components, self.scores.shape[1], self.design.freedom - 1), 1)
        fits = left_out_fits(self.scores, inflation, residuals, rows, steps, precision)
        fits = fits[..., np.minimum(np.arange(components), steps - 1)]
        return (np.take_along_axis(residuals, rows, axis=1)[..., None] - fits) * inflation[rows, None]

    def pcr_errors(self, values: np.ndarray, components: int) -> np.ndarray:
        """Return the (responses, n) errors of the regression on each fold's own leading principal components."""
        residuals, inflation = self._residuals(values), self.design.inflation
        if components not in self._solved:
            scatter = (self.scores**2).sum(axis=0)
            folds = zip(self.scores, inflation, strict=True)
            self._solved[components] = np.array(
                [_solve_leading(scatter, *fold, components) for fold in folds]
            )
        solved = self._solved[components]
        own = inflation * (solved * self.scores).sum(axis=1)
        return (residuals - (residuals @ self.scores @ solved.T - own * residuals)) * inflation

    def targets(self, values: np.ndarray) -> np.ndarray:
        """Return what each fold's covariates fail to predict. With no covariates, that is the centred values."""
        return self._residuals(values) * self.design.inflation * (1 - 1 / len(self.scores))

    def accuracy(self, values: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return R² and Pearson's r, each (responses, models), from (responses, n, models) errors in the targets."""
        targets = self.targets(values)[..., None]
        predicted = targets - errors
        predicted -= predicted.mean(axis=1, keepdims=True)
        targets = targets - targets.mean(axis=1, keepdims=True)
        total = np.maximum((targets**2).sum(axis=1), 1e-300)
        r = (predicted * targets).sum(axis=1) / np.sqrt(
            np.maximum(total * (predicted**2).sum(axis=1), 1e-300)
        )
        return 1 - (errors**2).sum(axis=1) / total, r

    def _residuals(self, values: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(self.design.residuals(values.T).T)

    @cached_property
    def _solved(self) -> dict[int, np.ndarray]:
        """Keep the folds' solutions for each number of components, since all traits share them."""
        return {}


def _solve_leading(scatter: np.ndarray, row: np.ndarray, inflation: float, components: int) -> np.ndarray:
    """Return Σ v·(v·row)/λ over the leading eigenpairs of one fold's scatter, from its secular equation."""
    from scipy.linalg.lapack import dlasd4

    length = np.linalg.norm(row)
    if not inflation * length:
        return np.zeros_like(row)
    if len(row) == 1:
        return row / (scatter - inflation * row**2)
    # LAPACK updates a rising diagonal of distinct squares by a vector with no zero in it.
    poles = np.sqrt(
        np.maximum.accumulate(np.maximum(1 - scatter / scatter[0], 0)) + 1e-15 * np.arange(len(row))
    )
    unit = np.copysign(np.maximum(abs(row) / length, 1e-13), row)
    solved = np.zeros_like(row)
    for number in range(min(components, len(row))):
        differences, root, sums, _ = dlasd4(number, poles, unit, inflation * length**2 / scatter[0])
        vector = unit / (differences * sums)
        if (share := 1 - root**2) > 1e-11:
            solved += vector * (vector @ row) / (vector @ vector * share * scatter[0])
    return solved


@dataclass(frozen=True)
class KFold(LeaveOneOut):
    """Cross-validation that leaves out a fold of rows at a time, for large samples and for families."""

    folds: np.ndarray  # each row's

    def pls_errors(self, values: np.ndarray, components: int) -> np.ndarray:
        errors = np.empty((*values.shape, components))
        for test, scatter, products, rows, targets in self._splits(values):
            errors[:, test] = targets[..., None] - rows @ _conjugate_gradients(scatter, products, components)
        return errors

    def pcr_errors(self, values: np.ndarray, components: int) -> np.ndarray:
        errors = np.empty(values.shape)
        for test, scatter, products, rows, targets in self._splits(values):
            variances, axes = leading_eigenpairs(scatter, components)
            errors[:, test] = targets - (products @ axes / variances) @ (rows @ axes).T
        return errors

    def _splits(self, values: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Yield each fold's test mask, its training rows' normal equations, and its test rows and values.

        All are less the training rows' fit of the covariates. Sums over those rows are the whole less the fold.
        """
        residuals, scatter = self._residuals(values), np.diag((self.scores**2).sum(axis=0))
        products = residuals @ self.scores
        for fold in np.unique(self.folds):
            test = self.folds == fold
            basis, rows, targets = self.design.basis[test], self.scores[test], residuals[:, test]
            inverse = np.linalg.pinv(self.design.basis[~test].T @ self.design.basis[~test], 1e-9)
            inflated = rows + basis @ (inverse @ (basis.T @ rows))
            own = targets + targets @ basis @ inverse @ basis.T
            yield test, scatter - rows.T @ inflated, products - targets @ inflated, inflated, own


def _conjugate_gradients(scatter: np.ndarray, products: np.ndarray, steps: int) -> np.ndarray:
    """Return (responses, columns, steps) PLS coefficients, from (responses, columns) products with the rows."""
    moves, earlier = np.zeros((2, len(products), steps, len(scatter)))
    residual, direction = products.copy(), products.copy()
    first = length = (residual**2).sum(axis=1, keepdims=True)
    for step in range(steps):
        scattered = direction @ scatter
        curvature = (direction * scattered).sum(axis=1, keepdims=True)
        active = (length > 1e-24 * first) & (curvature > 0)
        size, previous = length / np.where(active, curvature, np.inf), np.where(active, length, np.inf)
        moves[:, step], earlier[:, step] = size * direction, residual / np.sqrt(previous)
        residual -= size * scattered
        seen = earlier[:, : step + 1]
        residual -= (seen.mT @ (seen @ residual[..., None]))[..., 0]
        length = active * (residual**2).sum(axis=1, keepdims=True)
        direction = residual + length / previous * direction
    return moves.cumsum(axis=1).mT


@dataclass(frozen=True)
class PLS:
    """A fit as in R's `pls`. Each component is signed so that its score rises with the response."""

    weights: np.ndarray  # (components, columns), orthonormal
    loadings: np.ndarray  # (components, columns)
    scores: np.ndarray  # (n, components)
    y_loadings: np.ndarray  # (components,)
    # (columns,): the unit loadings, each times the rows' standard deviation along it, summed
    cplsc: np.ndarray

    @property
    def coefficients(self) -> np.ndarray:
        """Return the (columns,) regression coefficients for centred rows."""
        return np.linalg.solve(self.loadings @ self.weights.T, self.y_loadings) @ self.weights


def pls(rows: np.ndarray, values: np.ndarray, components: int) -> PLS:
    """Fit (n,) values to (n, columns) rows, with fewer components if those already fit all that can be."""
    centred = rows - rows.mean(axis=0)
    rest, response = centred.copy(), values - values.mean()
    first = np.linalg.norm(response @ rest)
    found = []
    for _ in range(components):
        weight = response @ rest
        if (length := np.linalg.norm(weight)) < 1e-12 * first:
            break
        weight /= length
        score = rest @ weight
        loading = score @ rest / (score @ score)
        rest -= np.outer(score, loading)
        found.append((weight, loading, score, score @ response / (score @ score)))
    weights, loadings, scores, y_loadings = map(np.array, zip(*found, strict=True))
    units = loadings / np.linalg.norm(loadings, axis=1, keepdims=True)
    return PLS(weights, loadings, scores.T, y_loadings, (centred @ units.T).std(axis=0, ddof=1) @ units)
