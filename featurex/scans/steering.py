"""How a scan's named points steer its fit: they hold the atlas where the surface alone would let it slide."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from featurex.shape.anchors import Anchors

# The automatic points that steer. The others are bends of the surface, which the fit follows anyway, or are too rough.
_AUTOMATIC = ("eye_inner", "eye_outer", "eye_top", "eye_bottom", "mouth_corner", "lip_top", "lip_bottom")
# The expected errors, in millimetres, of an automatic point and of one that the user placed.
_AUTOMATIC_ERROR, _CORRECTED_ERROR = 1.0, 0.2
# An automatic point that stays this far from the fit is probably wrong, and loses most of its weight.
_DOUBT = 7.0
# What the modes leave is taken up by a bump of this width and expected height.
_WIDTH, _HEIGHT = 7.0, 1.2


@dataclass(frozen=True, eq=False)
class Steering:
    """Places on the atlas, with the (k, 3) `goals` that the scan gives them and the expected error of each goal."""

    anchors: Anchors
    goals: np.ndarray
    errors: np.ndarray
    doubts: np.ndarray

    @classmethod
    def of(cls, anchors: Anchors, places: Mapping[str, np.ndarray], corrected: Collection[str]) -> "Steering":
        names = [n for n in anchors.names if n in places and (n in corrected or n.endswith(_AUTOMATIC))]
        rows = [anchors.names.index(name) for name in names]
        return cls(
            Anchors(names, anchors.corners[rows], anchors.weights[rows]),
            np.reshape([places[name] for name in names], (-1, 3)),
            np.array([_CORRECTED_ERROR if name in corrected else _AUTOMATIC_ERROR for name in names]),
            np.array([np.inf if name in corrected else _DOUBT for name in names]),
        )

    def at_anchors(self, values: np.ndarray) -> np.ndarray:
        """Interpolate (vertices, n) values at the anchors."""
        return np.einsum("kc,kcn->kn", self.anchors.weights, values[self.anchors.corners]).astype(
            values.dtype
        )

    def misses(self, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the (k, 3) ways from a shape's anchors to their goals, and the variance to allow each."""
        ways = self.goals - self.at_anchors(shape)
        return ways, self.errors**2 * (1 + (ways**2).sum(axis=1) / self.doubts**2) ** 2

    def moves(self, shape: np.ndarray) -> np.ndarray:
        """Return the small, local moves of a shape's vertices that bring its anchors near their goals."""
        (ways, variances), centres = self.misses(shape), self.at_anchors(shape)
        bumps = _HEIGHT**2 * np.exp(cdist(shape, centres, "sqeuclidean") / (-2 * _WIDTH**2))
        return bumps @ np.linalg.solve(self.at_anchors(bumps) + np.diag(variances), ways)
