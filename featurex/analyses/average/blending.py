"""Averages and transforms of shapes, from a weight for each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featurex.analyses.anatomy import Anatomy, equal_weights
from featurex.analyses.drawing import artist_for
from featurex.parallel import Workers
from featurex.shape import gpa


@dataclass(frozen=True)
class Face:
    files: Mapping[str, bytes | str]  # by suffix, the main one first
    pictures: list[np.ndarray]  # its views, if they were asked for

    @property
    def suffix(self) -> str:
        return next(iter(self.files))


class Step(NamedTuple):
    """The multiples of a direction that are added to the shape and to the colour."""

    shape: float
    colour: float


class ShapeBlender:
    def __init__(self, anatomy: Anatomy, symmetric: bool | None, workers: Workers) -> None:
        self._fit = gpa(anatomy.of_inputs(symmetric))
        self._everybody = equal_weights(anatomy.sample.subjects)
        self.methods = f"{anatomy.methods(symmetric)} Each average has its subjects’ mean centroid size."
        mean = self._shape(self._everybody)
        # With room for the larger averages, all are drawn at one scale.
        self._artist = artist_for(anatomy, [], mean, workers, textured=False).around(1.12 * mean)

    def average(self, weights: np.ndarray, shown: bool) -> Face:
        return self._face(self._shape(weights), shown)

    def transforms(
        self, direction: np.ndarray, steps: Sequence[Step], rows: Sequence[int]
    ) -> tuple[list[Face], Iterator[Face]]:
        """Make the average at each step, and then, on demand, each of these inputs at its own size."""
        moves = self._fit.weighted(direction)

        def changed(weights: np.ndarray, shown: bool) -> list[Face]:
            start, size = self._fit.weighted(weights), weights @ self._fit.sizes
            return [self._face((start + step.shape * moves) * size, shown) for step in steps]

        alone = ((np.arange(len(direction)) == row).astype(float) for row in rows)
        return changed(self._everybody, True), (face for weights in alone for face in changed(weights, False))

    def _shape(self, weights: np.ndarray) -> np.ndarray:
        return self._fit.weighted(weights) * (weights @ self._fit.sizes)

    def _face(self, shape: np.ndarray, shown: bool) -> Face:
        artist = self._artist
        return Face(
            dict([artist.file(shape)]), [artist.picture(shape, view) for view in artist.views if shown]
        )
