"""Pictures of shapes near a sample's mean: shaded meshes, warps of the average photo, or points and lines.

Shapes and their changes are (points, dims), in the coordinates of `mean`. Pictures are 8-bit RGB.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from featurex.faces.transforms import similarity
from featurex.formats.meshes import Mesh, encode_mesh
from featurex.formats.photos import encode
from featurex.pictures.finishing import Finish
from featurex.pictures.portrait import Portrait, as_bytes
from featurex.scans.render import Camera, render, turn
from featurex.scans.surface import vertex_normals

_VIEWS = {"Front": 0, "45°": 45, "Side": 90}
_INK, _FAINT = (40, 40, 40), (190, 190, 190)
_SUBPIXEL = 4
# Exaggerating a change also exaggerates each point's noise, so a photo is warped to follow its points only loosely.
_SLACK = 20


@dataclass(frozen=True, kw_only=True)
class Artist:
    """An artist that draws points, joined by `edges`. `mean @ rotation` is upright and faces the viewer."""

    mean: np.ndarray
    rotation: np.ndarray
    unit: str
    edges: np.ndarray | None = None  # (edges, 2) points
    extent: np.ndarray | None = None  # the (shapes, points, dims) that every picture must hold
    height: int = 460

    @property
    def views(self) -> list[str]:
        return list(_VIEWS) if self.mean.shape[1] == 3 else ["Front"]

    def around(self, *shapes: np.ndarray) -> Self:
        return replace(self, extent=np.array(shapes))

    def lengths(self, change: np.ndarray) -> np.ndarray:
        """Return how far each point moves, in `unit`."""
        return np.linalg.norm(change, axis=1)

    def picture(self, shape: np.ndarray, view: str = "Front") -> np.ndarray:
        image = self._blank(view)
        for points, colour in ((self.mean, _FAINT), (shape, _INK)):
            self._outline(image, self._project(points, view), colour)
        return image

    def painted(
        self, colours: np.ndarray, view: str = "Front", change: np.ndarray | None = None
    ) -> np.ndarray:
        """Draw the mean with a (points, 3) colour at each point. Except on a surface, any change is drawn as lines."""
        image, start = self._blank(view), self._project(self.mean, view)
        self._outline(image, start, _FAINT)
        _draw_dots_and_lines(
            image, start, start if change is None else self._project(self.mean + change, view), colours
        )
        return image

    def file(self, shape: np.ndarray) -> tuple[str, bytes]:
        """Encode a shape as a file, and return the file's suffix and content."""
        rows = [
            ",".join("xyz"[: shape.shape[1]]),
            *(",".join(f"{value:.9g}" for value in row) for row in shape),
        ]
        return ".csv", "\n".join([*rows, ""]).encode()

    @cached_property
    def _cameras(self) -> dict[str, Camera]:
        """A camera for each view, all with one scale and a size that suits the shape's proportions."""
        points = _as_3d(self.mean if self.extent is None else self.extent).reshape(-1, 3)
        turns = {view: self.rotation @ turn(-_VIEWS[view]) for view in self.views}
        spans = np.max([np.ptp(points @ each, axis=0) for each in turns.values()], axis=0)
        size = round(self.height * np.clip(spans[0] / max(spans[1], 1e-30), 0.6, 2)), self.height
        cameras = {view: Camera.framing(points, each, size, 0.05) for view, each in turns.items()}
        scale = min(camera.scale for camera in cameras.values())
        return {view: replace(camera, scale=scale) for view, camera in cameras.items()}

    def _blank(self, view: str) -> np.ndarray:
        return np.full((*self._cameras[view].size[::-1], 3), 255, np.uint8)

    def _project(self, shape: np.ndarray, view: str) -> np.ndarray:
        return self._cameras[view].project(_as_3d(shape))[:, :2]

    def _outline(self, image: np.ndarray, points: np.ndarray, colour: tuple[int, int, int]) -> None:
        if self.edges is not None:
            cv2.polylines(
                image, list(_subpixel(points)[self.edges]), False, colour, 2, cv2.LINE_AA, _SUBPIXEL
            )
        _draw_dots_and_lines(
            image, points, points, np.tile(colour, (len(points), 1)), 0.4 if len(points) > 60 else 0.8
        )


@dataclass(frozen=True, kw_only=True)
class MeshArtist(Artist):
    triangles: np.ndarray
    texture: np.ndarray | None = None  # (points, 3)

    def outward(self, change: np.ndarray) -> np.ndarray:
        """Return how far each point moves outward from the surface."""
        normals = vertex_normals(self.mean, self.triangles)
        return (change * normals).sum(axis=1) * np.sign(np.vdot(normals, self.mean - self.mean.mean(axis=0)))

    def picture(self, shape: np.ndarray, view: str = "Front") -> np.ndarray:
        return render(
            shape, self.triangles, self._cameras[view], self.texture, 1 if self.texture is None else 0.6
        )

    def painted(
        self, colours: np.ndarray, view: str = "Front", change: np.ndarray | None = None
    ) -> np.ndarray:
        return render(self.mean, self.triangles, self._cameras[view], colours, 0.6)

    def file(self, shape: np.ndarray) -> tuple[str, bytes]:
        colours = None if self.texture is None else as_bytes(self.texture)
        return ".ply", encode_mesh(Mesh(shape, self.triangles, colours), ".ply")


@dataclass(frozen=True, kw_only=True)
class PhotoArtist(Artist):
    average: Portrait

    def lengths(self, change: np.ndarray) -> np.ndarray:
        return np.linalg.norm(change @ self._to_pixels, axis=1) * 100 / self.average.pupil_distance

    def picture(self, shape: np.ndarray, view: str = "Front") -> np.ndarray:
        average, target = self.average, np.full_like(self.average.points, np.nan)
        target[average.scheme.on_face] = self._points + (shape - self.mean) @ self._to_pixels
        return Finish().pixels(average.placed(np.eye(2, 3), average.size, target, _SLACK))

    def painted(
        self, colours: np.ndarray, view: str = "Front", change: np.ndarray | None = None
    ) -> np.ndarray:
        from matplotlib.tri import Triangulation

        zoom = 2 * 100 / self.average.pupil_distance
        grey = cv2.resize(
            self.average.pixels.mean(axis=2), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC
        )
        image, start = np.dstack([grey] * 3), (self._points + 0.5) * zoom - 0.5
        if change is None:
            image = as_bytes(110 + 0.57 * image)
            _draw_dots_and_lines(image, start, start, colours, 1.2)
            return image
        size = grey.shape[1], grey.shape[0]
        camera = Camera(np.eye(3), _as_3d(np.subtract(size, 1) / 2), 1, size)
        heat = render(_as_3d(start), Triangulation(*start.T).triangles, camera, colours, 0, oversample=1)
        image = as_bytes(heat * (0.3 + 0.7 * np.minimum(image / np.quantile(grey, 0.55), 1)))
        _draw_dots_and_lines(
            image, start, start + change @ self._to_pixels * zoom, np.tile(_INK, (len(start), 1)), 0.35
        )
        return image

    def file(self, shape: np.ndarray) -> tuple[str, bytes]:
        return ".png", encode(self.picture(shape), ".png")

    @property
    def _points(self) -> np.ndarray:
        """The points of the average photo that the analysed shapes also have."""
        return self.average.points[self.average.scheme.on_face]

    @property
    def _to_pixels(self) -> np.ndarray:
        return similarity(self.mean, self._points)[:, :2].T


def _as_3d(points: np.ndarray) -> np.ndarray:
    """Convert 2D points, whose y points down, to 3D points, whose y points up."""
    return points if points.shape[-1] == 3 else points @ np.array([[1, 0, 0], [0, -1, 0]])


def _subpixel(points: np.ndarray) -> np.ndarray:
    return np.rint(points * 2**_SUBPIXEL).astype(np.int32)


def _draw_dots_and_lines(
    image: np.ndarray, starts: np.ndarray, ends: np.ndarray, colours: np.ndarray, size: float = 1
) -> None:
    """Draw a dot at each start, and a line from each start to its end."""
    radius = size * max(image.shape) * np.clip(0.13 / len(starts) ** 0.5, 0.002, 0.018)
    for start, end, colour in zip(
        _subpixel(starts).tolist(), _subpixel(ends).tolist(), colours.tolist(), strict=True
    ):
        cv2.line(image, start, end, colour, max(round(radius / 2), 1), cv2.LINE_AA, _SUBPIXEL)
        cv2.circle(image, start, round(radius * 2**_SUBPIXEL), colour, -1, cv2.LINE_AA, _SUBPIXEL)
