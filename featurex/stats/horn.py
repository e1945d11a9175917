"""Horn's parallel analysis: how many principal components stand above noise."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class ParallelAnalysis:
    variances: np.ndarray  # (components,)
    null: np.ndarray  # (shuffles, components)

    def retained(self, level: float = 0.1) -> int:
        """Count the components before the first one that more than this share of the shuffles reach."""
        reached = (self.null >= self.variances).mean(axis=0) > level
        return int(np.append(reached, True).argmax())


def parallel_analysis(
    rows: np.ndarray, shuffles: int, rng: np.random.Generator, variances: np.ndarray | None = None
) -> ParallelAnalysis:
    """Compare the covariance eigenvalues of (n, columns) rows with those after shuffling each column apart.

    Standardise the columns first to use correlations. Give the leading `variances` if they are known.
    """
    mean = rows.mean(axis=0)
    if variances is None:
        variances = _variances(rows - mean)[: len(rows) - 1]
    # Single precision is ample for a null curve, and twice as fast.
    columns = np.empty(rows.shape[::-1], np.float32)
    for start in range(0, len(columns), 512):
        columns[start : start + 512] = (rows[:, start : start + 512] - mean[start : start + 512]).T
    null = [
        _variances(rng.permuted(columns, axis=1, out=columns).T)[: len(variances)] for _ in range(shuffles)
    ]
    return ParallelAnalysis(variances, np.array(null))


def _variances(centred: np.ndarray) -> np.ndarray:
    product = centred @ centred.T if centred.shape[1] > len(centred) else centred.T @ centred
    return np.linalg.eigvalsh(product)[::-1] / (len(centred) - 1)
