"""When a sample is large, and its scores from a block of columns at a time, with no large matrix of pairs."""

from collections.abc import Callable, Iterable

import numpy as np

from featurex.stats.pca import leading_eigenpairs
from featurex.stats.scores import all_scores
from featurex.stats.tall import SKETCH_COLUMNS, count_sketch

MOST_ROWS, MOST_NUMBERS = 1500, 50_000_000
PRINCIPAL = 200


def is_large(sample: np.ndarray) -> bool:
    return len(sample) > MOST_ROWS or sample.size > MOST_NUMBERS


def is_reduced(rows: int, columns: int) -> bool:
    """Tell whether both the Gram matrix and the covariance matrix would be large."""
    return min(rows, columns) > MOST_ROWS


def some_rows(count: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """Choose as many random rows of this width as fit in a sample that is not large."""
    return np.sort(rng.permutation(count)[: min(MOST_ROWS, MOST_NUMBERS // width)])


def block_scores(blocks: Callable[[], Iterable[np.ndarray]], rows: int, columns: int) -> np.ndarray:
    """Return `all_scores` of centred (rows, some columns) blocks that lie side by side.

    If the sample `is_reduced`, they are its leading principal components, by a randomised method, and then a
    count sketch of what those leave. The sketch keeps the distances, and so the sums of squares, whole.
    """
    if is_reduced(rows, columns):
        return _reduced(blocks, rows)
    if columns <= rows:
        return all_scores(np.hstack(list(blocks())))
    values, vectors = leading_eigenpairs(np.asarray(sum(block @ block.T for block in blocks())))
    return vectors * np.sqrt(values)


def _reduced(blocks: Callable[[], Iterable[np.ndarray]], rows: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    products, sketch = rng.normal(size=(rows, PRINCIPAL)), np.zeros((rows, SKETCH_COLUMNS))
    total = 0.0
    for last in (False, True):
        basis, products = np.linalg.qr(products)[0], np.zeros_like(products)
        for block in blocks():
            products += block @ (block.T @ basis)
            if last:
                total += np.vdot(block, block)
                sketch += block @ count_sketch(block.shape[1], rng)
    # Nyström's form: the rows' projections on the span of `rows.T @ basis`.
    values, vectors = leading_eigenpairs(basis.T @ products)
    if not len(values):
        return np.empty((rows, 0))
    leading = all_scores(products @ (vectors / np.sqrt(values)))
    unit = leading / np.linalg.norm(leading, axis=0)
    rest = all_scores(sketch - unit @ (unit.T @ sketch))
    # Of a sample of low rank, only rounding is left.
    if (left := total - np.vdot(leading, leading)) < 1e-9 * total:
        return leading
    return np.hstack([leading, rest * np.sqrt(left / np.vdot(rest, rest))])
