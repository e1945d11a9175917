"""Named points that are fixed to a mesh's triangles, so that every shape of that mesh carries them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Anchors:
    """Named points on a mesh. Each has a row of three vertices in `corners`, and a row of their `weights`."""

    names: list[str]
    corners: np.ndarray
    weights: np.ndarray

    @classmethod
    def stored(cls, arrays: Mapping[str, np.ndarray], prefix: str) -> "Anchors | None":
        if f"{prefix}_names" not in arrays:
            return None
        return cls(
            arrays[f"{prefix}_names"].tolist(), arrays[f"{prefix}_corners"], arrays[f"{prefix}_weights"]
        )

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        return {f"{prefix}_{name}": np.array(values) for name, values in vars(self).items()}

    def on(self, shapes: np.ndarray) -> dict[str, np.ndarray]:
        """Return each named point of (..., vertices, 3) shapes, as (..., 3)."""
        return {
            name: weights @ shapes[..., corners, :]
            for name, corners, weights in zip(self.names, self.corners, self.weights, strict=True)
        }

    def with_others(self, others: "Anchors") -> "Anchors":
        """Add other anchors at the end. An anchor with an existing name replaces the old anchor."""
        rows = {name: row for row, name in enumerate([*self.names, *others.names])}
        taken = list(rows.values())
        return Anchors(
            list(rows),
            np.vstack([self.corners, others.corners])[taken],
            np.vstack([self.weights, others.weights])[taken],
        )
