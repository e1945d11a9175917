"""The classifier bank. Labels are 0 or 1, and a prediction above one half is the high class."""

import numpy as np

from featurex.stats.problem import ROW_BLOCK, Learner, Split, nearest_neighbours
from featurex.stats.trees import decision_tree, random_forest

BINS = 10
# Parzen widths to try, widest first, as shares of the root mean square distance between training rows.
WIDTHS = np.sqrt(2) ** -np.arange(10)
_FLOOR = np.float32(1e-13)


def parzen(split: Split, labels: np.ndarray) -> np.ndarray:
    """Classify by Gaussian windows.

    Their width is the widest with the fewest errors when each training subject is left out.
    """
    split, labels = split.thinned(labels)
    same_subject = split.subjects[:, None] == split.subjects
    # The last column sums the windows. A product is fastest for a multiple of eight columns.
    traits = labels.shape[1]
    votes = np.pad(labels, ((0, 0), (0, 8 - traits % 8)), constant_values=1).astype(np.float32)
    rows, is_truly_high, predictions = len(labels), labels > 0.5, []
    sums, ones = np.empty((len(WIDTHS), rows + len(split.test), votes.shape[1]), np.float32), votes[:, -1]
    for left, right in split.scaled_distances:
        for top in range(0, len(left), ROW_BLOCK):
            block = slice(top, top + ROW_BLOCK)
            _sum_windows(left[block] @ right, same_subject[block], votes, sums[:, block])
        is_high = sums[:, :rows, :traits] > sums[:, :rows, -1:] / 2
        best = (ones @ (is_high != is_truly_high)).argmin(axis=0)
        predictions.append((sums[best, rows:, np.arange(len(best))] / sums[best, rows:, -1]).T)
    return np.stack(predictions)


def _sum_windows(distances: np.ndarray, left_out: np.ndarray, votes: np.ndarray, sums: np.ndarray) -> None:
    """Fill in the (widths, rows, votes) `sums` for some rows. The mask `left_out` covers the training rows."""
    distances[: len(left_out)][left_out] = 1e30
    # Measured from the nearest row, a narrow window cannot underflow to 0 / 0.
    distances -= distances.min(axis=1, keepdims=True)
    distances *= -0.5
    windows = np.exp(distances.clip(-60, 0, out=distances), out=distances)
    # NumPy compares two arrays several times faster than an array and a number.
    floor = np.full_like(windows, _FLOOR)
    for width_sums in sums:
        np.matmul(windows, votes, out=width_sums)
        # The next width's windows are these squared. Without a floor they would turn denormal, and slow.
        np.square(np.maximum(windows, floor, out=windows), out=windows)


def naive_bayes(split: Split, labels: np.ndarray) -> np.ndarray:
    """Classify by naive Bayes, with ten equal bins over each column's training range and add-one smoothing."""
    low, span = split.train.min(axis=0), np.ptp(split.train, axis=0)
    columns = np.arange(len(low))

    def slots(rows: np.ndarray) -> np.ndarray:
        bins = np.clip((rows - low) * (BINS / np.where(span > 0, span, np.inf)), 0, BINS - 1)
        return bins.astype(np.intp) + BINS * columns

    filled = np.zeros((len(labels), BINS * len(low)))
    np.put_along_axis(filled, slots(split.train), 1, axis=1)
    high, size = filled.T @ labels, labels.sum(axis=0)
    low_counts, low_size = filled.sum(axis=0)[:, None] - high, len(labels) - size
    evidence = np.log((high + 1) / (size + BINS) * (low_size + BINS) / (low_counts + 1))
    summed = evidence[slots(split.test).T].cumsum(axis=0)[np.minimum(split.dimensions, len(low)) - 1]
    with np.errstate(divide="ignore", over="ignore"):
        return 1 / (1 + np.exp(-summed - np.log(size) + np.log(low_size)))


CLASSIFIERS: dict[str, Learner] = {
    "parzen": parzen,
    "tree": decision_tree,
    "knn": nearest_neighbours,
    "naive_bayes": naive_bayes,
    "forest": random_forest,
}
