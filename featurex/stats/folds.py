"""Cross-validation folds, and features whose every learned step sees the training fold alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np

from featurex.stats.families import independent_units
from featurex.stats.pca import fixed_signs, leading_eigenpairs
from featurex.stats.scores import Design, gram_matrix

FOLDS = 10


def assign_folds(subjects: int, rng: np.random.Generator, families: np.ndarray | None = None) -> np.ndarray:
    """Give each subject a random fold. The folds have equal numbers of subjects, or of whole families."""
    units = independent_units(subjects, families)
    return rng.permutation(units.max() + 1)[units] % FOLDS


@dataclass(frozen=True)
class Fold:
    """The indices of the training rows, and the (rows, covariates) to remove from the features."""

    train: np.ndarray
    covariates: np.ndarray

    @cached_property
    def design(self) -> Design:
        return Design.of(len(self.covariates), self.covariates, train=self.train)

    def standardised(self, values: np.ndarray) -> np.ndarray:
        """Return the residuals, with each column at unit variance on the training rows.

        Constant ones become zero. A missing value counts as the training rows' mean.
        """
        if (missing := np.isnan(values)).any():
            known = np.maximum((~missing[self.train]).sum(axis=0), 1)
            values = np.where(missing, np.nansum(values[self.train], axis=0) / known, values)
        residuals = self.design.residuals(values)
        spread = np.sqrt((residuals[self.train] ** 2).mean(axis=0))
        residuals /= np.where(spread > 1e-7, spread, np.inf)
        return residuals

    def centre(self, gram: np.ndarray) -> np.ndarray:
        """Return the (rows, rows) inner products of the residuals, from those of the features."""
        basis, weights = self.design.basis, self._weights
        fitted = gram @ weights
        fitted -= basis @ (weights.T @ fitted / 2)
        # One product of thin matrices removes the fit from both the rows and the columns.
        removed = np.hstack([basis, fitted]) @ np.hstack([fitted, basis]).T
        return np.subtract(gram, removed, out=removed)

    @cached_property
    def is_training(self) -> np.ndarray:
        """Return 1.0 for each training row, and 0.0 for each other row."""
        return np.bincount(self.train, minlength=len(self.covariates)).astype(np.float64)

    @cached_property
    def _weights(self) -> np.ndarray:
        return self.design.basis * self.is_training[:, None]


class Features(Protocol):
    def kernel(self, fold: Fold) -> np.ndarray:
        """Return the (rows, rows) inner products of the features, centred on the training rows."""
        ...


@runtime_checkable
class TallFeatures(Protocol):
    def scores(self, fold: Fold, most: int) -> np.ndarray: ...


def principal_scores(features: Features | TallFeatures, fold: Fold, most: int) -> np.ndarray:
    """Return the (rows, at most `most`) scores on the training rows' principal components."""
    if isinstance(features, TallFeatures):
        return features.scores(fold, most)
    if isinstance(features, Joined) and len(features.parts) * features.size < len(fold.train):
        # The columns are fewer than the rows, so their products are the smaller matrix.
        columns = features.columns(fold)
        train = columns[fold.train]
        scores = columns @ leading_eigenpairs(train.T @ train, most)[1] if columns.size else columns
        return scores * fixed_signs(scores[fold.train])
    kernel = features.kernel(fold)
    values, vectors = leading_eigenpairs(kernel[fold.train].take(fold.train, axis=1), most)
    weights = np.zeros((len(kernel), len(values)))
    weights[fold.train] = vectors / np.sqrt(values)
    return kernel @ weights


@dataclass(frozen=True)
class Gram:
    """Features with far more columns than rows: one (rows, rows) Gram matrix serves every fold."""

    products: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> "Gram":
        # Each fold centres on its own training rows.
        return cls(gram_matrix(rows, centred=False))

    def kernel(self, fold: Fold) -> np.ndarray:
        return fold.centre(self.products)


@dataclass(frozen=True)
class Standardised:
    """Features in mixed units, as (rows, columns). Each column gets unit variance, and constant columns are dropped."""

    rows: np.ndarray

    def kernel(self, fold: Fold) -> np.ndarray:
        rows = fold.standardised(self.rows)
        return rows @ rows.T


@dataclass(frozen=True)
class Joined:
    """Several features, each reduced to `size` components and scaled to equal total variance, side by side."""

    parts: Sequence[Features]
    size: int

    def kernel(self, fold: Fold) -> np.ndarray:
        if len(fold.train) - 1 > self.size:
            columns = self.columns(fold)
            return columns @ columns.T
        # The reduction would keep everything.
        total = np.zeros((len(fold.covariates),) * 2)
        for kernel in (part.kernel(fold) for part in self.parts):
            if (variance := np.diag(kernel)[fold.train].sum()) > 0:
                total += kernel * (len(fold.train) / variance)
        return total

    def columns(self, fold: Fold) -> np.ndarray:
        """Return the parts' scaled scores, side by side."""
        parts = (principal_scores(part, fold, self.size) for part in self.parts)
        return np.hstack([each / np.sqrt((each[fold.train] ** 2).sum() / len(fold.train)) for each in parts])


@dataclass(frozen=True)
class Summed:
    """Several features side by side, whole, each scaled so that its training rows' kernel has one norm.

    At equal variance instead, a part with a dozen columns would outweigh one that is spread over thousands.
    """

    parts: Sequence[Features]

    def kernel(self, fold: Fold) -> np.ndarray:
        total = np.zeros((len(fold.covariates),) * 2)
        for part in self.parts:
            kernel = part.kernel(fold)
            # A part that is the same for all the training rows leaves only rounding.
            if (norm := np.sqrt(fold.is_training @ np.square(kernel) @ fold.is_training)) > 1e-9:
                total += kernel * (len(fold.train) / norm)
        return total


def subject_means(rows: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """Average (rows, ...) values to (subjects, ...), for subjects that are numbered from 0."""
    counts = np.bincount(subjects)
    means = np.zeros((len(counts), *rows.shape[1:]))
    for subject, row in zip(subjects, rows, strict=True):
        means[subject] += row / counts[subject]
    return means
