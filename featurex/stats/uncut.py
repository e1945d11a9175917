"""Learners for features with no cut in dimensions. They work on inner products, so any width costs the same."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from featurex.stats import regressors
from featurex.stats.families import blocks_by_size
from featurex.stats.folds import Fold
from featurex.stats.problem import Split

# Beside the total variance, an eigenvalue below this share is rounding noise.
_RANK_TOLERANCE = 1e-11


@dataclass(frozen=True)
class KernelSplit:
    """The inner products of all the rows, and which of those rows are for training and for testing."""

    products: np.ndarray  # (rows, rows)
    fold: Fold
    test: np.ndarray
    units: np.ndarray  # for each training row, a number that is equal for rows of one person or family

    @cached_property
    def gaussian(self) -> "KernelSplit":
        """Return the split under a Gaussian kernel, whose width is the training rows' root mean square distance."""
        squares, train = np.diag(self.products), self.fold.train
        mean_square = 2 * (squares[train].mean() - self.products[np.ix_(train, train)].mean())
        exponents = (2 * self.products - squares - squares[:, None]) / (2 * max(mean_square, 1e-12))
        return replace(self, products=np.exp(exponents.clip(-50, 0, out=exponents), out=exponents))

    @cached_property
    def spectrum(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the centred kernel's eigenvalues and eigenvectors, and the test rows' products with the vectors."""
        centred, train = self.fold.centre(self.products)[:, self.fold.train], self.fold.train
        values, vectors = np.linalg.eigh(centred[train])
        kept = values > _RANK_TOLERANCE * np.diag(self.products)[train].sum()
        return values[kept], vectors[:, kept], centred[self.test] @ vectors[:, kept]

    @cached_property
    def penalties(self) -> np.ndarray:
        values = self.spectrum[0]
        return regressors.RIDGE_PENALTIES * values.sum() / max(len(values), 1)

    @cached_property
    def inflations(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return, for each size of unit, its (units, size) rows and a (penalties, units, size, size) array.

        Each matrix turns a unit's residuals into those of a fit that never saw the unit.
        """
        values, vectors, _ = self.spectrum
        fitted, fixed = values / (values + self.penalties[:, None]), self.fold.design.basis[self.fold.train]
        found = []
        for rows in blocks_by_size(self.units):
            own, size = vectors[rows], rows.shape[1]
            if size == 1:
                hat = (fitted @ (own[:, 0] ** 2).T)[..., None, None]
            else:
                hat = np.stack([own * shares @ own.mT for shares in fitted])
            rest = (1 + 1e-9) * np.eye(size) - fixed[rows] @ fixed[rows].mT - hat
            found.append((rows, 1 / rest if size == 1 else np.linalg.inv(rest)))
        return found


# Takes (training rows, targets) targets, and gives (1, test rows, targets) predictions, as a `Learner` does.
KernelLearner = Callable[[KernelSplit, np.ndarray], np.ndarray]


def ridge(split: KernelSplit | Split, targets: np.ndarray) -> np.ndarray:
    """Predict by ridge regression, at the penalty with the least error when each training unit is left out."""
    if isinstance(split, Split):
        return regressors.ridge(split, targets)
    values, vectors, test = split.spectrum
    # The features have lost the covariates, so what those explain must not count as an error of the fit.
    fixed = split.fold.design.basis[split.fold.train]
    rest = targets - fixed @ (fixed.T @ targets)
    # A penalty's coefficients are a (rank, targets) matrix. They lie side by side, for one large product.
    coefficients = (vectors.T @ rest)[:, None] / (values[:, None] + split.penalties)[..., None]
    fits = np.tensordot(vectors, values[:, None, None] * coefficients, 1)
    residuals = rest - fits.swapaxes(0, 1)
    errors = np.zeros(coefficients.shape[1:])
    for rows, inflation in split.inflations:
        errors += (np.einsum("puij,pujt->puit", inflation, residuals[:, rows]) ** 2).sum(axis=(1, 2))
    chosen = coefficients[:, errors.argmin(axis=0), np.arange(targets.shape[1])]
    return (test @ chosen + targets.mean(axis=0))[None]


def kernel_ridge(split: KernelSplit, targets: np.ndarray) -> np.ndarray:
    """Predict by ridge regression with a Gaussian kernel, which can follow a curve."""
    return ridge(split.gaussian, targets)


def as_classifier(regressor: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    """Make a least-squares classifier, for labels of 0 and 1, of a regressor."""
    return partial(_classify, regressor)


def _classify(regressor: Callable[..., np.ndarray], split: object, labels: np.ndarray) -> np.ndarray:
    """Squeeze the fitted values between 0 and 1. They keep their order, and their side of one half."""
    return (1 + np.tanh(2 * (regressor(split, labels) - _chance_imbalance(labels)) - 1)) / 2


def _chance_imbalance(labels: np.ndarray) -> np.ndarray:
    """Estimate how much of the high class's excess over one half is chance, by James and Stein's rule.

    A test fold with many high scorers leaves few for training. A cautious model that followed the training share
    would then call the whole fold low, and score far below chance.
    """
    excess, variance = labels.mean(axis=0) - 0.5, 0.25 / len(labels)
    return excess * variance / np.maximum(excess**2, variance)


UNCUT_REGRESSORS: dict[str, KernelLearner] = {"ridge": ridge, "kernel_ridge": kernel_ridge}
UNCUT_CLASSIFIERS: dict[str, KernelLearner] = {
    name: as_classifier(regressor) for name, regressor in UNCUT_REGRESSORS.items()
}
