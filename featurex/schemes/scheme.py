"""Describe what the points of a landmark template mean."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from featurex.schemes.salient import PUPILS


@dataclass(frozen=True)
class Scheme:
    """A scheme gives anatomical names to the points of a template. Left and right are the subject's.

    If the template has no point for a name, the name stands for the mean of several points.
    """

    name: str
    size: int
    names: Mapping[str, tuple[int, ...]]
    outlines: Mapping[str, tuple[int, ...]]
    lines: tuple[tuple[int, ...], ...]
    pairs: tuple[tuple[int, int], ...] = ()
    off_face: frozenset[int] = field(default_factory=frozenset)
    # If it joins two templates: a lab's own, whose points come first, and the one that has the names.
    halves: "tuple[Scheme, Scheme] | None" = None

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def shown(self) -> "Scheme":
        """Return the template that the user sees, corrects and exports."""
        return self.halves[0] if self.halves else self

    @property
    def named(self) -> "Scheme":
        """Return the template that alignment, parts and measures use."""
        return self.halves[1] if self.halves else self

    def shown_points(self, landmarks: np.ndarray) -> np.ndarray:
        return landmarks[..., : self.shown.size, :]

    def named_points(self, landmarks: np.ndarray) -> np.ndarray:
        return landmarks[..., -self.named.size :, :]

    def point(self, landmarks: np.ndarray, name: str) -> np.ndarray:
        """Pick one point by its anatomical name.

        Parameters
        ----------
        landmarks : ndarray of shape (..., size, dims)
            One or more faces in this scheme.
        name : str
            One of `names`, such as "chin" or "left_pupil".

        Returns
        -------
        ndarray of shape (..., dims)

        Examples
        --------
        >>> from featurex.schemes import FRL
        >>> FRL.point(np.zeros((10, 189, 2)), "chin").shape
        (10, 2)
        """
        return self.points(landmarks, (name,))[..., 0, :]

    def points(self, landmarks: np.ndarray, names: Iterable[str]) -> np.ndarray:
        """Pick several points by name, from (..., size, dims) landmarks. The result is (..., names, dims)."""
        indices, starts, counts = _named_indices(self, tuple(names))
        return np.add.reduceat(landmarks.take(indices, axis=-2), starts, axis=-2) / counts

    def pupil_distance(self, landmarks: np.ndarray) -> float:
        """Return the distance between the pupils of one face."""
        return float(np.linalg.norm(np.subtract(*self.points(landmarks, PUPILS))))

    def outline(self, landmarks: np.ndarray, name: str) -> np.ndarray:
        """Pick the points of an outline, in order along it.

        Parameters
        ----------
        landmarks : ndarray of shape (..., size, dims)
            One or more faces in this scheme.
        name : str
            One of `outlines`, such as "mouth" or "jaw".

        Returns
        -------
        ndarray of shape (..., points, dims)

        Examples
        --------
        >>> from featurex.schemes import FRL
        >>> FRL.outline(np.zeros((189, 2)), "mouth").shape
        (12, 2)
        """
        return landmarks[..., self.outlines[name], :]

    @property
    def on_face(self) -> np.ndarray:
        """Return the indices of the points that analyses use: all except those on the ears, hair and neck."""
        return np.array([index for index in range(self.size) if index not in self.off_face])

    @property
    def mirror(self) -> np.ndarray:
        """Return the order that swaps the left and right points of a mirrored face, as in `flipped[mirror]`."""
        if not self.pairs:
            raise ValueError(f"the {self.name} scheme has no mirror pairs")
        order = np.arange(self.size)
        right, left = np.transpose(self.pairs)
        order[right], order[left] = left, right
        return order


@cache
def _named_indices(scheme: Scheme, names: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the indices of all the names in one array, where each name's indices start, and their number."""
    counts = np.array([len(scheme.names[name]) for name in names])
    return np.concatenate([scheme.names[name] for name in names]), counts.cumsum() - counts, counts[:, None]


def span(first: int, last: int) -> tuple[int, ...]:
    """Return the indices from `first` to `last`, both included, in either direction."""
    step = 1 if last >= first else -1
    return tuple(range(first, last + step, step))
