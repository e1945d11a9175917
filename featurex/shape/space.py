"""The principal component scores of one shape for each subject, and their conversion back to shapes."""

from dataclasses import dataclass

import numpy as np

from featurex.shape.procrustes import Procrustes, gpa
from featurex.stats.large import PRINCIPAL, block_scores, is_reduced
from featurex.stats.scores import row_weights


@dataclass(frozen=True)
class ShapeSpace:
    fit: Procrustes
    scores: np.ndarray  # (n, components), on all the principal components unless the space is `reduced`

    @classmethod
    def of(cls, landmarks: np.ndarray) -> "ShapeSpace":
        return cls._of_fit(gpa(landmarks))

    @classmethod
    def of_aligned(cls, aligned: np.ndarray, sizes: np.ndarray) -> "ShapeSpace":
        """Make the space of (n, points, dims) shapes that are already aligned, and had these centroid sizes."""
        (count, _, dims), mean = aligned.shape, aligned.mean(axis=0)
        unmoved = np.zeros((count, dims)), np.tile(np.eye(dims), (count, 1, 1)), np.zeros(count)
        return cls._of_fit(Procrustes(aligned, *unmoved, mean / np.linalg.norm(mean), sizes))

    @classmethod
    def _of_fit(cls, fit: Procrustes) -> "ShapeSpace":
        scores = block_scores(fit.blocks, len(fit.sizes), fit.mean.size)
        # Identical shapes differ only by rounding errors, which are not components.
        return cls(fit, scores[:, scores.std(axis=0) > 1e-12])

    @property
    def reduced(self) -> bool:
        """Whether the sample is so large that a random projection (a sketch) replaces the minor components."""
        return is_reduced(len(self.scores), self.fit.mean.size)

    @property
    def principal(self) -> np.ndarray:
        """The scores on the true principal components, without the columns of any sketch."""
        return self.scores[:, : PRINCIPAL if self.reduced else None]

    @property
    def size(self) -> float:
        """The mean centroid size."""
        return float(self.fit.sizes.mean())

    @property
    def mean(self) -> np.ndarray:
        """The (points, dims) mean shape, in the input's units."""
        return self.fit.weighted(np.full(len(self.scores), self.size / len(self.scores)))

    @property
    def shares(self) -> np.ndarray:
        """Each component's share of the variance."""
        return (self.scores**2).sum(axis=0) / (self.scores**2).sum()

    def change(self, directions: np.ndarray) -> np.ndarray:
        """Convert (..., components) directions of the scores to (..., points, dims) moves, in the input's units."""
        return self.fit.weighted(row_weights(self.scores, directions) * self.size)

    def component_changes(self, count: int) -> np.ndarray:
        """Return the (count, points, dims) change for one standard deviation of each leading component."""
        return self.change(np.eye(count, self.scores.shape[1]) * self.scores.std(axis=0, ddof=1))


def mean_shape(landmarks: np.ndarray) -> np.ndarray:
    """Return the Procrustes mean of (n, points, dims) specimens, at their mean size."""
    fit = gpa(landmarks)
    return fit.mean * fit.sizes.mean()
