"""A face to draw on, and the shapes and textures that are drawn.

Places and lengths are in pupil distances from the midpoint of the level pupils, with y down. Colours run
from 0 to 1. Layers are (height, width, 1) or (height, width, 3) arrays, so that they multiply each other.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import ArrayLike

from featurex.schemes import FRL

UNIT, WIDTH, HEIGHT = 72, 288, 352
ORIGIN = np.array([2.0, 1.6])
_ROWS, _COLUMNS = np.indices((HEIGHT, WIDTH, 1), np.float32)[:2]
X, Y = _COLUMNS / UNIT - float(ORIGIN[0]), _ROWS / UNIT - float(ORIGIN[1])


@dataclass
class Canvas:
    """A face, its 189 points, and how much of each pixel the drawn covers hide."""

    pixels: np.ndarray
    points: np.ndarray
    scenes: Sequence[np.ndarray]  # other photos, to cut textures from
    rng: np.random.Generator
    hidden: np.ndarray = field(default_factory=lambda: np.zeros_like(X))

    def point(self, name: str) -> np.ndarray:
        return FRL.point(self.points, name)

    def outline(self, name: str) -> np.ndarray:
        return FRL.outline(self.points, name)

    def between(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def chance(self, share: float) -> bool:
        return bool(self.rng.random() < share)

    def paint(self, shape: np.ndarray, colour: ArrayLike) -> None:
        self.pixels += shape * (np.asarray(colour, np.float32) - self.pixels)

    def cover(self, shape: np.ndarray, colour: ArrayLike) -> None:
        """Paint an opaque thing with its shadow, and note what it hides."""
        self.cast_shadow(shape)
        self.paint(soft(shape, self.between(0.004, 0.014)), colour)
        self.hidden = np.maximum(self.hidden, shape)

    def cast_shadow(self, shape: np.ndarray) -> None:
        shift = self.rng.normal((0, 0.04), 0.04) * UNIT
        moved = cv2.warpAffine(shape, np.column_stack([np.eye(2), shift]), (WIDTH, HEIGHT))
        self.pixels *= 1 - max(self.between(-0.15, 0.5), 0) * soft(moved, self.between(0.015, 0.06))

    def skin(self) -> np.ndarray:
        """The median colour between the eyes and the tip of the nose."""
        x, y = to_pixels((self.point("nose_root") + self.point("subnasale")) / 2).astype(int)
        return np.median(self.pixels[y - 6 : y + 10, x - 30 : x + 30], axis=(0, 1))

    def colour(self) -> np.ndarray:
        """A random colour. Dull and dark ones are the most common, as they are in clothes."""
        vivid = self.rng.uniform(0, 1, 3)
        mixed = self.between(0, 1) ** 1.5 + (vivid - 0.5) * self.rng.choice([0.05, 0.3, 0.9])
        return mixed.clip(0.02, 0.98).astype(np.float32)

    def noise(self, across: float, down: float | None = None) -> np.ndarray:
        """Smooth noise with an SD of about 1, whose blots have this width and height."""
        cells = int(HEIGHT / UNIT / (down or across)) + 2, int(WIDTH / UNIT / across) + 2
        coarse = self.rng.standard_normal(cells, np.float32)
        return cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)[..., None]

    def streaks(self, across: float, along: float, degrees: float) -> np.ndarray:
        """Noise that is drawn out along a line, as hair and folds are. At 0 degrees the line is upright."""
        turn = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), degrees, 1)
        noise = self.noise(across, along)
        return cv2.warpAffine(noise, turn, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)[..., None]

    def scene(self) -> np.ndarray:
        """A turned and scaled piece of another photo's background, hair or clothes."""
        return self._tiled(self.scenes[int(self.rng.integers(len(self.scenes)))]) / np.float32(255)

    def bare_skin(self) -> np.ndarray:
        """A turned and scaled piece of this face's forehead or of its wider cheek."""
        cheek = (-0.55 if self.point("subnasale")[0] > 0 else 0.55, 0.5)
        x, y = to_pixels(cheek if self.chance(0.6) else (0, -0.5)).astype(int)
        return self._tiled(self.pixels[y - 18 : y + 18, x - 20 : x + 20])

    def _tiled(self, piece: np.ndarray) -> np.ndarray:
        turn = cv2.getRotationMatrix2D((0, 0), self.between(0, 360), self.between(0.8, 3))
        return cv2.warpAffine(piece, turn, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)

    def cloth(self, colour: np.ndarray | None = None) -> np.ndarray:
        """Plain, printed, striped or photographed cloth, with folds."""
        colour = self.colour() if colour is None else colour
        pattern = self.rng.choice(["plain", "print", "checks", "photo"], p=[0.55, 0.17, 0.08, 0.2])
        cloth = colour + np.zeros_like(X)
        if pattern == "print":
            for _ in range(self.rng.integers(1, 4)):
                blots = self.noise(self.between(0.04, 0.3)) - self.between(0, 1.3)
                cloth += (6 * blots).clip(0, 1) * (self.colour() - cloth)
        elif pattern == "checks":
            turn, rate = self.between(0, np.pi), self.between(12, 60)
            for angle in (turn, turn + np.pi / 2)[: self.rng.integers(1, 3)]:
                cloth += 0.7 * (3 * np.sin(rate * ramp(angle))).clip(0, 1) * (self.colour() - cloth)
        elif pattern == "photo":
            cloth = self.scene()
        folds = self.streaks(self.between(0.08, 0.4), self.between(0.6, 2), self.rng.normal(90, 30))
        return cloth * (1 + self.between(0, 0.14) * folds + self.between(0, 0.04) * self.noise(0.02))

    def shading(self, heights: np.ndarray) -> np.ndarray:
        """The light that a random lamp throws on a relief."""
        across, down = (cv2.Sobel(heights, -1, *axis, scale=UNIT / 8)[..., None] for axis in ((1, 0), (0, 1)))
        x, y = self.rng.normal((0, -0.4), 0.45).tolist()
        facing = (1 - x * across - y * down) / np.sqrt(1 + across**2 + down**2)
        return 1 + self.between(0.15, 0.7) * (facing.clip(0, 1.3) - 0.95)


def to_pixels(places: ArrayLike) -> np.ndarray:
    return (np.asarray(places) + ORIGIN) * UNIT


def ramp(angle: float) -> np.ndarray:
    """Each pixel's distance from the origin along a direction."""
    return X * float(np.cos(angle)) + Y * float(np.sin(angle))


def polygon(*outlines: ArrayLike) -> np.ndarray:
    layer = np.zeros((HEIGHT, WIDTH), np.uint8)
    for outline in outlines:
        cv2.fillPoly(layer, [_fixed_point(outline)], (255,), cv2.LINE_AA, shift=4)
    return layer[..., None] / np.float32(255)


def stroke(lines: Sequence[ArrayLike], width: float, closed: bool = False) -> np.ndarray:
    layer, thickness = np.zeros((HEIGHT, WIDTH), np.uint8), max(round(width * UNIT), 1)
    cv2.polylines(layer, [_fixed_point(line) for line in lines], closed, (255,), thickness, cv2.LINE_AA, 4)
    return layer[..., None] * np.float32(min(width * UNIT, 1) / 255)


def oval(centre: ArrayLike, radii: ArrayLike, squareness: float = 0) -> np.ndarray:
    """The outline of an ellipse, or at a squareness near 1 of a rectangle. It starts on the photo's right."""
    turn = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    return np.sign(circle) * abs(circle) ** (1 - squareness) * np.asarray(radii) + np.asarray(centre)


def rounded(outline: ArrayLike) -> np.ndarray:
    """A closed outline with its corners cut, by Chaikin's method."""
    points = np.asarray(outline)
    for _ in range(2):
        step = np.roll(points, -1, axis=0) - points
        points = np.stack([points + step / 4, points + 3 * step / 4], axis=1).reshape(-1, 2)
    return points


def soft(layer: np.ndarray, sigma: float) -> np.ndarray:
    return np.atleast_3d(cv2.GaussianBlur(layer, (0, 0), sigma * UNIT))


def _fixed_point(places: ArrayLike) -> np.ndarray:
    return np.rint(16 * to_pixels(places)).astype(np.int32)
