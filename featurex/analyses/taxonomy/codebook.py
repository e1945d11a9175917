"""All that is needed to give a part its type."""

from dataclasses import dataclass, replace

import numpy as np

from featurex.stats.pca import pca
from featurex.stats.problem import squared_distances

OUTLIER = -1
_BLOCK = 512


@dataclass(frozen=True)
class Placement:
    """The places of parts among the types. The first two axes of each array are (faces, sides)."""

    scores: np.ndarray  # (faces, sides, eigenfeatures)
    labels: np.ndarray  # OUTLIER where a removed cluster is nearest, and no type is within reach
    distances: np.ndarray  # (faces, sides, types), to each type's centre
    # To the nearest type, counting what the eigenfeatures miss, as a multiple of the codebook's limit.
    remoteness: np.ndarray

    def only(self, typed: np.ndarray) -> "Placement":
        """Return the placement in which only the faces of a mask have a type. The others are not far either."""
        return replace(
            self,
            labels=np.where(typed[:, None], self.labels, OUTLIER),
            distances=np.where(typed[:, None, None], self.distances, np.nan),
            remoteness=np.where(typed[:, None], self.remoteness, np.nan),
        )

    @property
    def typed(self) -> np.ndarray:
        """Tell for each face whether its part was compared with the types."""
        return ~np.isnan(self.remoteness[:, 0])

    @property
    def outliers(self) -> np.ndarray:
        """Tell for each face and side whether the part was compared with the types, and fits none."""
        return (self.labels == OUTLIER) & self.typed[:, None]

    @property
    def face_labels(self) -> np.ndarray:
        """Give each face one type. If its two sides differ, take whichever of their types is nearer to both."""
        costs = np.take_along_axis(self.face_distances, self.labels, axis=1)
        side = np.where(self.labels == OUTLIER, np.inf, costs).argmin(axis=1)
        return self.labels[np.arange(len(side)), side]

    @property
    def face_distances(self) -> np.ndarray:
        """Return the (faces, types) root mean square distances over the sides."""
        return np.sqrt((self.distances**2).mean(axis=1))

    @property
    def far(self) -> np.ndarray:
        """Tell for each face whether a side is far from every type, or the face is an outlier."""
        return (self.remoteness > 1).any(axis=1) | ((self.face_labels == OUTLIER) & self.typed)


@dataclass(frozen=True)
class Codebook:
    """The types of one part in one group, numbered from 0 by falling size."""

    mean: np.ndarray  # (height, width)
    axes: np.ndarray  # (eigenfeatures, height, width)
    centres: np.ndarray  # (clusters, eigenfeatures): the types, then the clusters that were removed
    sizes: np.ndarray  # (types,); 0 for a type that is withheld
    limit: float  # beyond this distance, a part is far from a type

    def place(self, images: np.ndarray) -> Placement:
        """Place (faces, sides, height, width) images, each on its own."""
        scores, residual_squares = project(images.reshape(-1, self.mean.size), self.mean, self.axes)
        squares, types = squared_distances(scores, self.centres), len(self.sizes)
        squares[:, np.flatnonzero(self.sizes == 0)] = np.inf
        remoteness = np.sqrt(squares[:, :types].min(axis=1) + residual_squares) / self.limit
        outlying = (squares.argmin(axis=1) >= types) & (remoteness > 1)
        lead = images.shape[:2]
        return Placement(
            scores.reshape(*lead, len(self.axes)),
            np.where(outlying, OUTLIER, squares[:, :types].argmin(axis=1)).reshape(lead),
            np.sqrt(squares[:, :types]).reshape(*lead, -1),
            remoteness.reshape(lead),
        )

    def restricted(self, kept: np.ndarray) -> "Codebook":
        """Make a codebook that holds only the centres of the types that a mask keeps.

        Among those types it chooses as this one does. The eigenfeatures, from which a member's part can be
        rebuilt, give way to axes that span the centres. The mean is theirs too, or it would give away the rest.
        """
        sizes, centres = self.sizes * kept, self.centres[: len(kept)]
        if not kept.any():
            return Codebook(np.zeros_like(self.mean), self.axes[:0], centres[:, :0], sizes, self.limit)
        middle, span = np.average(centres, axis=0, weights=sizes), pca(centres[kept]).axes
        return Codebook(
            self.rebuilt(middle).astype(np.float32),
            np.tensordot(span, self.axes, 1).astype(np.float32),
            (centres - middle) @ span.T * kept[:, None],
            sizes,
            self.limit,
        )

    def rebuilt(self, scores: np.ndarray) -> np.ndarray:
        """Rebuild (..., height, width) images from scores on the first few eigenfeatures."""
        return self.mean + np.tensordot(scores, self.axes[: scores.shape[-1]], 1)


def project(pixels: np.ndarray, mean: np.ndarray, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the scores of (n, pixels) rows, and the squared length of what the axes miss."""
    basis = axes.reshape(len(axes), mean.size).astype(float)
    scores, lengths = np.empty((len(pixels), len(axes))), np.empty(len(pixels))
    for top in range(0, len(pixels), _BLOCK):
        centred = np.subtract(pixels[top : top + _BLOCK], mean.ravel(), dtype=float)
        scores[top : top + _BLOCK] = centred @ basis.T
        lengths[top : top + _BLOCK] = np.vecdot(centred, centred)
    return scores, np.maximum(lengths - np.vecdot(scores, scores), 0)
