"""The cards of quality.html."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from featurex.schemes import Scheme

MOST_CARDS = 1000


@dataclass(frozen=True)
class Picture:
    """An image in the study folder, if any, with (points, 2) landmarks to draw on it."""

    image: str | None
    size: tuple[int, int]
    points: np.ndarray | None = None
    scheme: Scheme | None = None
    patches: Sequence[np.ndarray] = ()  # the corners of each patch in which the skin's colour was measured
    edge: np.ndarray | None = None  # the photo's corners, where the image may reach past them

    @cached_property
    def _tenths(self) -> np.ndarray:
        # Tenths of a pixel, as whole numbers, keep the page small.
        return np.empty((0, 2), int) if self.points is None else np.rint(10 * self.points).astype(int)

    def _drawn(self, layout: str, order: np.ndarray) -> str:
        return layout % tuple(self._tenths[order].ravel().tolist())

    def path(self, on_face: bool) -> str:
        """Return the SVG path data of the lines that are on the face, or of the lines that are off the face."""
        return self._drawn(*_line_layout(self.scheme, on_face))

    @property
    def skin(self) -> str:
        """SVG path data of the patches."""
        return "".join(
            f"M{' '.join(f'{10 * value:.0f}' for value in each.ravel().tolist())}z" for each in self.patches
        )

    @property
    def beyond(self) -> str:
        """SVG path data that, by the even-odd rule, fills what the image shows beyond its photo."""
        if self.edge is None:
            return ""
        corners = " ".join(f"{10 * value:.0f}" for value in self.edge.ravel().tolist())
        return f"M0 0h{10 * self.size[0]}v{10 * self.size[1]}H0zM{corners}z"

    @property
    def dots(self) -> str:
        """SVG path data of the points that no line joins to another, such as the pupils."""
        return self._drawn(*_dot_layout(self.scheme, len(self._tenths)))


@lru_cache(8)
def _line_layout(scheme: Scheme | None, on_face: bool) -> tuple[str, np.ndarray]:
    """Return path data with gaps for coordinates, and the points that fill the gaps. All cards of a kind share it."""
    lines = [line for line in scheme.lines if scheme.off_face.isdisjoint(line) == on_face] if scheme else []
    layout = "".join("M" + " ".join(["%d %d"] * len(line)) for line in lines)
    return layout, np.array([index for line in lines for index in line], int)


@lru_cache(8)
def _dot_layout(scheme: Scheme | None, count: int) -> tuple[str, np.ndarray]:
    lines = scheme.lines if scheme else ()
    joined = {index for line in lines if len(set(line)) > 1 for index in line}
    # A known template without a line through every point is a mesh, too dense to show.
    is_known = scheme and not scheme.halves
    alone = {line[0] for line in lines} if is_known else set(range(scheme.shown.size if scheme else count))
    return "M%d %dh0" * len(alone - joined), np.array(sorted(alone - joined), int)


@dataclass(frozen=True)
class Card:
    row: dict[str, Any]
    picture: Picture | None
    use: str  # whether analyses use it, in words


@dataclass(frozen=True)
class Gallery:
    kind: str
    summary: str
    total: int
    cards: list[Card]
