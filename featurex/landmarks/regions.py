"""Rotated squares of a photo, which are the networks' inputs."""

from dataclasses import dataclass

import numpy as np

from featurex.faces.transforms import similarity


@dataclass(frozen=True)
class Region:
    """A square around `centre`, whose x axis is the unit vector `across`."""

    centre: np.ndarray
    side: float
    across: np.ndarray

    @classmethod
    def around(cls, points: np.ndarray, start: np.ndarray, end: np.ndarray, margin: float) -> "Region":
        """Return a square level with the line from `start` to `end`, of `margin` times the points' extent."""
        across = (end - start) / np.linalg.norm(end - start)
        axes = np.array([across, [-across[1], across[0]]])
        turned = points @ axes.T
        low, high = turned.min(axis=0), turned.max(axis=0)
        return cls((low + high) / 2 @ axes, margin * float((high - low).max()), across)

    def turned(self, quarters: int) -> "Region":
        across = self.across @ [1, 1j] * 1j**quarters
        return Region(self.centre, self.side, np.array([across.real, across.imag]))

    def grown(self, factor: float) -> "Region":
        return Region(self.centre, self.side * factor, self.across)

    def is_at(self, other: "Region") -> bool:
        """Tell whether two regions are too close to hold different faces."""
        return bool(np.linalg.norm(self.centre - other.centre) < max(self.side, other.side) / 3)

    def to_view(self, side: int) -> np.ndarray:
        """Return the map from the photo to a square image of this region, `side` pixels wide."""
        reach, middle = self.across * self.side / 2, (side - 1) / 2
        return similarity([self.centre - reach, self.centre + reach], [[-0.5, middle], [side - 0.5, middle]])
