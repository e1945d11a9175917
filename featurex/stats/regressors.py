"""The regressor bank. Every penalty is chosen on the training rows."""

import math

import numpy as np

from featurex.compiling import compiled
from featurex.stats.problem import Learner, Split, nearest_neighbours
from featurex.stats.support_vectors import support_vectors

# Ridge penalties, as multiples of the columns' mean sum of squares.
RIDGE_PENALTIES = np.logspace(3, -2, 11)
# Lasso penalties, as shares of the smallest that sets every coefficient to zero.
LASSO_PENALTIES = 0.7 ** np.arange(12)


def linear(split: Split, targets: np.ndarray) -> np.ndarray:
    """Predict by least squares with an intercept."""
    mean = targets.mean(axis=0)
    return np.stack(
        [
            test @ (train.T @ (targets - mean) / values[:, None]) + mean
            for values, train, test in split.rotations
        ]
    )


def pseudo_inverse(split: Split, targets: np.ndarray) -> np.ndarray:
    """Predict by the shortest least-squares solution, intercept included. With enough rows, this equals `linear`."""
    predictions = linear(split, targets)
    for slot, (size, (values, _, _)) in enumerate(zip(split.dimensions, split.rotations, strict=True)):
        if len(values) < min(size, split.train.shape[1]):
            train, test = (np.insert(rows[:, :size], 0, 1, axis=1) for rows in (split.train, split.test))
            predictions[slot] = test @ np.linalg.pinv(train, rcond=1e-7) @ targets
    return predictions


def ridge(split: Split, targets: np.ndarray) -> np.ndarray:
    """Predict by ridge regression, at the penalty with the least leave-one-out error."""
    mean = targets.mean(axis=0)
    centred, predictions = targets - mean, []
    # Leaving out one photo of a person would leave in the others, so their leverages are pooled.
    _, subject, photos = np.unique(split.subjects, return_inverse=True, return_counts=True)
    for values, train, test in split.rotations:
        shrink = 1 / (values + RIDGE_PENALTIES[:, None] * values.sum() / max(len(values), 1))
        coefficients = shrink[..., None] * (train.T @ centred)
        totals = train
        if len(photos) < len(train):
            totals = np.zeros_like(train)
            np.add.at(totals, subject, train)
            totals = totals[subject]
        leverage = shrink @ (train * totals).T + photos[subject] / len(train)
        left_out = (centred - train @ coefficients) / np.maximum(1 - leverage, 1e-9)[..., None]
        errors = (left_out**2).sum(axis=1)
        predictions.append(test @ coefficients[errors.argmin(axis=0), :, np.arange(len(mean))].T + mean)
    return np.stack(predictions)


def lasso(split: Split, targets: np.ndarray) -> np.ndarray:
    """Predict by the lasso, at the penalty with the least generalised cross-validation error."""
    centre, mean = split.train.mean(axis=0), targets.mean(axis=0)
    train, centred = split.train - centre, targets - mean
    sizes, products = np.minimum(split.dimensions, len(centre)), np.ascontiguousarray(centred.T @ train)
    chosen = np.zeros((len(sizes), len(products), len(centre)))
    _lasso_paths(
        train.T @ train,
        products,
        (centred**2).sum(axis=0),
        sizes,
        np.maximum.accumulate(abs(products), axis=1),
        len(np.unique(split.subjects)),
        chosen,
        *np.empty((2, len(centre))),
    )
    return (split.test - centre) @ chosen.transpose(0, 2, 1) + mean


@compiled(nogil=True, error_model="numpy")
def _lasso_paths(
    gram: np.ndarray,
    products: np.ndarray,
    squares: np.ndarray,
    sizes: np.ndarray,
    largest: np.ndarray,
    subjects: int,
    chosen: np.ndarray,
    slope: np.ndarray,
    coefficients: np.ndarray,
) -> None:
    """Fill in the `chosen` (sizes, targets, columns) coefficients. The last two arrays are room to work in.

    `largest` is the running maximum of the products' sizes. On principal components each penalty takes one sweep.
    """
    for slot in range(len(sizes)):
        size = sizes[slot]
        for target in range(len(products)):
            for column in range(size):
                slope[column], coefficients[column] = products[target, column], 0
            best = np.inf
            for share in LASSO_PENALTIES:
                for _ in range(1000):
                    moved = False
                    for column in range(size):
                        correlation = slope[column] + gram[column, column] * coefficients[column]
                        excess = abs(correlation) - share * largest[target, size - 1]
                        shrunk = (
                            math.copysign(excess, correlation) / gram[column, column] if excess > 0 else 0.0
                        )
                        step = shrunk - coefficients[column]
                        if step * step * gram[column, column] > 1e-16 * squares[target]:
                            coefficients[column] += step
                            moved = True
                            for other in range(size):
                                slope[other] -= step * gram[column, other]
                    if not moved:
                        break
                residual, freedom = squares[target], subjects - 1
                for column in range(size):
                    residual -= coefficients[column] * (products[target, column] + slope[column])
                    freedom -= coefficients[column] != 0
                if freedom > 0 and residual / (freedom * freedom) < best:
                    best = residual / (freedom * freedom)
                    for column in range(size):
                        chosen[slot, target, column] = coefficients[column]


REGRESSORS: dict[str, Learner] = {
    "linear": linear,
    "ridge": ridge,
    "lasso": lasso,
    "pinv": pseudo_inverse,
    "knn": nearest_neighbours,
    "svr": support_vectors,
}
