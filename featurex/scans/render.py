"""Pictures of a mesh, with no display and no GPU."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from featurex.scans.surface import normalised, vertex_normals

CLAY = (222, 212, 202)
# Each light's direction, scaled by its strength: a key above and to one side, and a fill.
_LIGHTS = normalised(np.array([[-0.35, 0.5, 0.8], [0.5, 0.0, 0.85]])) * [[0.62], [0.24]]
_AMBIENT = 0.2


def turn(yaw: float = 0, pitch: float = 0, roll: float = 0) -> np.ndarray:
    """Return the rotation, for `points @ rotation`, that turns a face to the right, down and anticlockwise.

    The angles are in degrees, and the directions are those of the picture.
    """
    about_y, about_x, about_z = (
        cv2.Rodrigues(np.radians(np.array(axis, float)))[0]
        for axis in ([0, yaw, 0], [pitch, 0, 0], [0, 0, roll])
    )
    return (about_z @ about_x @ about_y).T


@dataclass(frozen=True)
class Camera:
    """A parallel projection. In `points @ rotation`, x is right, y is up and z is towards the viewer."""

    rotation: np.ndarray
    centre: np.ndarray  # the point in the middle of the picture
    scale: float  # pixels in one unit
    size: tuple[int, int]  # width, height

    @classmethod
    def framing(
        cls,
        points: np.ndarray,
        rotation: np.ndarray | None = None,
        size: int | tuple[int, int] = 512,
        margin: float = 0.04,
    ) -> "Camera":
        """Make a camera that shows all of (..., 3) points. For an animation, give the points of every frame."""
        rotation = np.eye(3) if rotation is None else rotation
        size = (size, size) if isinstance(size, int) else size
        turned = rotation.T @ np.reshape(points, (-1, 3)).T
        low, high = turned.min(axis=1), turned.max(axis=1)
        scale = (1 - 2 * margin) / max(((high - low)[:2] / size).max(), 1e-30)
        return cls(rotation, rotation @ (low + high) / 2, float(scale), size)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Return the (n, 3) columns, rows and heights of points, in pixels. Pixel centres are whole numbers."""
        return (points - self.centre) @ (self.rotation * self._gains) + self._middle

    def unproject(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels - self._middle) @ (self.rotation / self._gains).T + self.centre

    @property
    def _gains(self) -> np.ndarray:
        return self.scale * np.array([1, -1, 1])

    @property
    def _middle(self) -> np.ndarray:
        return np.array([(self.size[0] - 1) / 2, (self.size[1] - 1) / 2, 0])


def render(
    vertices: np.ndarray,
    triangles: np.ndarray,
    camera: Camera | None = None,
    colours: np.ndarray | tuple[int, int, int] | None = None,
    shading: float = 1.0,
    background: tuple[int, int, int] = (255, 255, 255),
    oversample: int = 2,
) -> np.ndarray:
    """Draw a mesh as a (height, width, 3) 8-bit RGB picture, from +z with y up unless a camera is given.

    `colours` is one RGB colour from 0 to 255, or one for each vertex. `shading` runs from 0 (flat colour) to 1. About
    0.6 suits a heat map, and 0.3 suits a texture, which has shadows of its own.
    """
    camera = camera or Camera.framing(vertices)
    # Both sides are lit, so the triangles may wind either way.
    cosines = vertex_normals(vertices @ camera.rotation, triangles) @ _LIGHTS.T
    light = _AMBIENT + np.maximum([cosines, -cosines], 0).sum(axis=2, keepdims=True)
    lit = np.asarray(CLAY if colours is None else colours) * (1 + shading * (light - 1))
    width, height = camera.size
    fine = replace(camera, scale=camera.scale * oversample, size=(width * oversample, height * oversample))
    # Pixels that stay at zero then become the background.
    change = drawn(vertices, triangles, fine, lit.clip(0, 255) - background)[1]
    image = cv2.resize(change, camera.size, interpolation=cv2.INTER_AREA)
    return cv2.convertScaleAbs(cv2.add(image, (*background, 0)))


def height_map(vertices: np.ndarray, triangles: np.ndarray, camera: Camera) -> np.ndarray:
    """Return the height of the nearest surface at each pixel, or NaN where there is no surface."""
    heights = drawn(vertices, triangles, camera, np.empty((2, len(vertices), 0)))[0]
    return np.where(heights > -np.inf, heights, np.nan)


def drawn(
    vertices: np.ndarray, triangles: np.ndarray, camera: Camera, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each pixel's height and its values, from (2, vertices, k) values for the two sides of the surface."""
    from featurex.scans.raster import rasterise

    # Each other type or layout would be compiled anew.
    return rasterise(
        np.ascontiguousarray(camera.project(vertices), np.float64),
        np.array(triangles, np.int32, order="C"),
        np.ascontiguousarray(values, np.float32),
        *map(int, camera.size),
    )
