"""An aligned face as other studios might have photographed it."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from featurex.faces import AlignedFace
from featurex.scans.render import Camera, height_map
from featurex.schemes import SCHEMES

_PINNED = (
    *(f"{side}_{name}" for side in ("right", "left") for name in ("eye_outer", "eye_inner", "mouth_corner")),
    *("subnasale", "upper_lip_top", "upper_lip_bottom", "lower_lip_bottom", "chin"),
)
_DISPLAY_GAMMA = 2.2


@dataclass(frozen=True)
class Relief:
    """The heights of an average face, in pixels, with the places of the points that pin it to a photo."""

    heights: np.ndarray
    points: np.ndarray

    @classmethod
    def load(cls, ict_face: Path) -> "Relief":
        with np.load(ict_face) as model:
            vertices, triangles, marks = model["mean"].astype(float), model["triangles"], model["landmarks68"]
        camera = Camera.framing(vertices)
        heights = height_map(vertices, triangles, camera).astype(np.float32)
        # The mesh has holes for the eyes.
        filled = cv2.inpaint(np.nan_to_num(heights), np.isnan(heights).astype(np.uint8), 3, cv2.INPAINT_NS)
        return cls(filled, SCHEMES["dlib"].points(camera.project(vertices[marks])[:, :2], _PINNED))

    def under(self, face: AlignedFace) -> np.ndarray:
        """The heights under each pixel of a face, in its pixels."""
        pins, (height, width) = face.scheme.points(face.landmarks, _PINNED), face.grey.shape
        grid = np.dstack(np.meshgrid(np.arange(2, width, 5), np.arange(2, height, 5)))
        places = RBFInterpolator(pins, self.points)(grid.reshape(-1, 2)).reshape(grid.shape)
        places = cv2.resize(places.astype(np.float32), (width, height))
        heights = cv2.remap(self.heights, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        scale = np.ptp(pins[:, 0]) / np.ptp(self.points[:, 0])
        return cv2.GaussianBlur(heights * np.float32(scale), (0, 0), 0.015 * face.pupil_distance)


def relit(
    face: AlignedFace, heights: np.ndarray, rng: np.random.Generator, harsh: bool = False
) -> AlignedFace:
    """Add a lamp with its shadows and its shine. A `harsh` one stands further to the side, in a darker room."""
    across, down = rng.normal(0, 1.2 if harsh else 0.5), rng.normal(-0.3, 0.5)
    lamp = np.array([across, down, 1]) / np.linalg.norm([across, down, 1])
    slope_y, slope_x = np.gradient(heights)
    normals = np.dstack([-slope_x, -slope_y, np.ones_like(heights)])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    shaded = np.zeros(heights.shape, bool)
    for rise in np.linspace(0.04, 0.4, 8) * face.pupil_distance:
        step = np.array([[1, 0, -across * rise], [0, 1, -down * rise]])
        shaded |= cv2.warpAffine(heights, step, heights.shape[::-1]) > heights + rise
    reached = cv2.GaussianBlur(np.float32(1) - shaded, (0, 0), 0.03 * face.pupil_distance)
    ambient, halfway = (
        rng.uniform(0.3, 0.7) / (3 if harsh else 1),
        (lamp + np.array([0, 0, 1])) / np.sqrt(2 + 2 * lamp[2]),
    )
    light = ambient + (1 - ambient) * (normals @ lamp).clip(0) * reached
    # The photo's own light is taken to come from the front.
    light /= 0.5 + 0.5 * normals[..., 2]
    shine = rng.uniform(0, 0.08) * (normals @ halfway).clip(0) ** 30 * reached
    linear = (face.pixels / np.float32(255)) ** _DISPLAY_GAMMA * light[..., None] + shine[..., None]
    return _with(face, linear ** (1 / _DISPLAY_GAMMA))


def developed(face: AlignedFace, rng: np.random.Generator) -> AlignedFace:
    """With another white balance, saturation, exposure, gamma, black level and sharpness."""
    colours = face.pixels / np.float32(255) * np.exp(rng.normal(-0.05, 0.1) + rng.normal(0, 0.08, 3))
    grey = colours.mean(axis=2, keepdims=True)
    colours = (grey + (colours - grey) * rng.uniform(0.6, 1.4)).clip(0, 1) ** np.exp(rng.normal(0, 0.3))
    black = rng.normal(0, 0.04)
    colours = black + (1 - black) * colours
    blurred = cv2.GaussianBlur(colours, (0, 0), 0.015 * face.pupil_distance)
    return _with(face, colours + rng.uniform(-0.7, 1) * (blurred - colours))


def _with(face: AlignedFace, colours: np.ndarray) -> AlignedFace:
    return replace(face, pixels=np.rint(255 * colours.clip(0, 1)).astype(np.uint8))
