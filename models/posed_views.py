"""Photos of a face in other poses and under side light, drawn by laying one photo on its own relief."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.interpolate import griddata

from featurex.faces import Photo, align
from featurex.faces.transforms import similarity
from featurex.landmarks import find_face
from featurex.pose.head import surface_of
from featurex.scans.raster import rasterise
from featurex.scans.render import turn

# The picture is an aligned face with this margin, in pixels. The relief has a node every `_STEP` pixels.
_SIZE, _MARGIN, _STEP = (500, 540), np.array([90, 40]), 5
_PULLS = 4


@dataclass(frozen=True)
class Relief:
    """A picture with a depth at each node of a grid. Around the face it falls away to a flat ground."""

    pixels: np.ndarray
    nodes: np.ndarray  # (rows, columns, 3): x right, y down and z away from the camera
    centre: np.ndarray  # of the face

    @classmethod
    def of(cls, photo: Photo) -> "Relief":
        found = find_face(photo)
        face = align(photo, found.landmarks, found.scheme)
        if (surface := surface_of(face)) is None:
            raise ValueError("The mesh network sees no face in the aligned photo.")
        surface = surface + np.array([*_MARGIN, 0])
        centre = surface.mean(axis=0)
        rim = surface[cv2.convexHull(surface[:, :2].astype(np.float32), returnPoints=False).ravel()]
        ground = np.full(len(rim), np.percentile(rim[:, 2], 90) + 15)

        def ring(scale: float) -> np.ndarray:
            return centre[:2] + scale * (rim[:, :2] - centre[:2])

        places = np.vstack([surface[:, :2], ring(1.18), ring(1.45), ring(3)])
        depths = np.concatenate([surface[:, 2], (rim[:, 2] + 2 * ground) / 3, ground, ground])
        grid = np.dstack(np.meshgrid(*(np.arange(0.0, side + 1, _STEP) for side in _SIZE)))
        relief = griddata(places, depths, grid, fill_value=ground[0])
        # The steep sides need more smoothing than the nose and the lips can bear.
        inner = cv2.fillConvexPoly(np.zeros(relief.shape), np.rint(ring(0.8) / _STEP).astype(np.int32), (1,))
        inner, fine, coarse = (
            cv2.GaussianBlur(each, (0, 0), sigma)
            for each, sigma in ((inner, 1.5), (relief, 0.6), (relief, 2))
        )
        pixels = photo.view(similarity(found.landmarks, face.landmarks + _MARGIN), _SIZE)
        return cls(pixels, np.dstack([grid, inner * fine + (1 - inner) * coarse]), centre)

    def view(
        self, yaw: float, pitch: float, depth: float = 1, distance: float = 2000, light: float = 0
    ) -> np.ndarray:
        """Draw the face turned to the right and upward by these degrees.

        `depth` scales the relief, `distance` is the camera's in pixels, and `light` is the angle in degrees
        from which a lamp shines, if it is not 0.
        """
        points = (self.nodes.reshape(-1, 3) - self.centre) * [1, -1, -depth]
        points[:, :2] *= 1 - points[:, 2:] / distance
        points = points @ turn(pitch=-pitch) @ turn(yaw)
        points[:, :2] /= 1 - points[:, 2:] / distance
        projected = np.ascontiguousarray(points * [1, -1, 1] + [*self.centre[:2], 0])
        origins = np.array([self.nodes[..., :2].reshape(-1, 2)] * 2, np.float32)
        places = rasterise(projected, self._triangles(), origins, *_SIZE)[1]
        pixels = self._lit(light) if light else self.pixels
        return cv2.remap(pixels, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)

    def reshaped(self, rng: np.random.Generator) -> np.ndarray:
        """Draw the face in its own pose, with a few parts moved as they differ between people."""
        grid = self.nodes[..., :2]
        shifts = np.zeros(grid.shape)
        for _ in range(_PULLS):
            place, reach = rng.uniform((0, -100), (110, 130)), rng.uniform(14, 50)
            pull = rng.normal(0, (reach / 20 + 0.5, reach / 14 + 1))
            for side in ((-1, 1), (1, 1)):
                gaps = ((grid - self.centre[:2] - place * side) ** 2).sum(axis=2, keepdims=True)
                shifts += np.exp(-gaps / (2 * reach**2)) * pull * side
        places = np.dstack(np.meshgrid(*map(np.arange, _SIZE))) - cv2.resize(shifts, _SIZE)
        return cv2.remap(self.pixels, places.astype(np.float32), None, cv2.INTER_CUBIC)

    def _lit(self, degrees: float) -> np.ndarray:
        down, across = np.gradient(self.nodes[..., 2], _STEP)
        angle = np.radians(degrees)
        cosines = (across * np.sin(angle) + np.cos(angle)) / np.sqrt(across**2 + down**2 + 1)
        shade = cv2.resize((0.35 + 0.85 * cosines.clip(0, 1)) ** 0.8, _SIZE)
        return (self.pixels * shade[..., None]).clip(0, 255).astype(np.uint8)

    def _triangles(self) -> np.ndarray:
        rows, columns = self.nodes.shape[:2]
        corners = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1, 1)
        return (
            (corners + np.array([[0, 1, columns], [1, columns + 1, columns]])).reshape(-1, 3).astype(np.int32)
        )
