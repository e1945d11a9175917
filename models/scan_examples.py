"""Pictures with known points, from which `train_scan_points.py` learns.

Each is bent around its points, so that a point's place can be told only from what lies right beside it.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from featurex.faces.transforms import similarity, transform
from featurex.formats.photos import decode
from featurex.formats.shapes import read_shapes
from featurex.scans.ears import EAR_SIZE, SIDE, TRAGION, ear_forms, side_heights
from featurex.scans.guides import TYPICAL
from featurex.scans.homing import HALVES, VIEW, relief_picture
from featurex.scans.pose import FLIP_X, Pose
from featurex.scans.relief import filled
from featurex.scans.render import height_map, turn
from featurex.schemes import FRL

Example = tuple[np.ndarray, np.ndarray]  # an RGB picture, and its (points, 2) pixels

# Each point is the mean of these among the ICT model's 68.
_AMONG_68 = {
    "left_eye_outer": (45,), "left_eye_inner": (42,), "left_eye_top": (43, 44), "left_eye_bottom": (46, 47),
    "left_pupil": (43, 44, 46, 47), "left_brow_inner": (22,), "left_brow_outer": (26,), "left_mouth_corner": (54,),
    "subnasale": (33,), "upper_lip_top": (51,), "upper_lip_bottom": (62,), "lower_lip_top": (66,),
    "lower_lip_bottom": (57,), "nose_root": (27,),
}  # fmt: skip
# The model has no such landmark. This vertex of its left ear is model-labelled.
_TRAGION_VERTEX = 7351
_FRAME = ["left_eye_outer", "left_eye_inner", "left_mouth_corner", "subnasale", "nose_root", "upper_lip_top"]
_LEFT = HALVES["left"]
_BENT = [
    row
    for row, name in enumerate(_LEFT)
    if name.endswith(("eye_outer", "eye_inner", "corner", "lip_top", "lip_bottom"))
]
_OUTER, _PUPIL = _LEFT.index("left_eye_outer"), _LEFT.index("left_pupil")
# The lids meet this many millimetres beyond the end of the eye's opening, which the model's landmark marks.
_COMMISSURE = 1.2


class HeadModel:
    """The ICT face model in the standard frame."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as model:
            mean, modes = model["mean"].astype(float), model["identity_modes"]
            self._triangles, marks = model["triangles"], model["landmarks68"]
        self._vertices = {name: marks[list(among)] for name, among in _AMONG_68.items()}
        frame = np.array([mean[self._vertices[name]].mean(axis=0) for name in _FRAME])
        typical = np.array([TYPICAL[name] for name in _FRAME], float)
        pose = Pose.between(np.vstack([frame, frame * FLIP_X]), np.vstack([typical, typical * FLIP_X]))
        self._mean, self._modes = pose(mean), (pose.scale * modes @ pose.rotation).astype(np.float32)
        self.typical = self._points(self._mean)

    def reliefs(self, count: int, rng: np.random.Generator) -> Iterator[Example]:
        """Yield faces from the front, as scanners of every quality would give them."""
        for _ in range(count):
            face = self._face(rng)
            points, heights = VIEW.project(self._points(face)), height_map(face, self._triangles, VIEW)
            if rng.random() < 0.65:
                heights = _with_eyeball(heights, points, rng)
                points[_OUTER, 0] += _COMMISSURE * VIEW.scale
            if rng.random() < 0.3:
                _make_holes(heights, points, rng)
            heights, pixels = _bent(filled(heights), points[:, :2], rng)
            yield relief_picture(_worn(heights, rng)), pixels

    def ears(self, count: int, rng: np.random.Generator) -> Iterator[Example]:
        """Yield heads from the left side, each with its tragion."""
        for heights, point in self._sides(count, rng):
            yield relief_picture(heights), point[None]

    def mean_ear(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return the mean picture of the hollows and ridges around a tragion."""
        to_middle = (np.array(EAR_SIZE) - 1) / 2 - TRAGION
        patches = [
            cv2.getRectSubPix(ear_forms(heights), EAR_SIZE, (point + to_middle).tolist())
            for heights, point in self._sides(count, rng)
        ]
        return np.mean(patches, axis=0)

    def _sides(self, count: int, rng: np.random.Generator) -> Iterator[Example]:
        for _ in range(count):
            face = self._face(rng)
            heights = cv2.GaussianBlur(
                filled(side_heights(face, self._triangles)), (0, 0), rng.uniform(0.5, 3)
            )
            yield _worn(heights, rng), SIDE.project(face[_TRAGION_VERTEX])[:2]

    def _face(self, rng: np.random.Generator) -> np.ndarray:
        weights = rng.normal(0, 1.1, len(self._modes)).astype(np.float32)
        face = self._mean + np.tensordot(weights, self._modes, 1)
        face = Pose.between(self._points(face), self.typical)(face)
        return face @ turn(*rng.normal(0, (2.5, 4, 1.5))) * rng.normal(1, 0.04, 3)

    def _points(self, face: np.ndarray) -> np.ndarray:
        return np.array([face[self._vertices[name]].mean(axis=0) for name in _LEFT])


def textures(folder: Path, count: int, rng: np.random.Generator) -> Iterator[Example]:
    """Yield London's photos and their mirror images, in other colours and with a scan's blur and blemishes."""
    views = list(_london(folder))
    for number in range(count):
        picture, points = views[number % len(views)]
        matrix = cv2.getRotationMatrix2D((144, 144), rng.normal(0, 3), rng.normal(1, 0.05))
        picture = cv2.warpAffine(picture, matrix, VIEW.size, flags=cv2.INTER_CUBIC).astype(np.float32)
        picture, points = _bent(picture, transform(matrix, points), rng)
        picture = cv2.GaussianBlur(picture, (0, 0), 0.3 + rng.exponential(0.7))
        light = np.exp(_noise(rng, 30) * 0.12 + _noise(rng, 4) * rng.uniform(0, 0.08))
        picture = 255 * cv2.pow(picture.clip(0) / 255, rng.uniform(0.7, 1.6)) * light[..., None]
        yield cv2.convertScaleAbs(picture * rng.normal(1, 0.07, 3).astype(np.float32)), points


def _london(folder: Path) -> Iterator[Example]:
    goals = VIEW.project(np.array(list(TYPICAL.values()), float))[:, :2]
    for path in sorted(folder.glob("*.jpg")):
        template = read_shapes(path.with_suffix(".tem")).points[0]
        matrix = similarity(FRL.points(template, TYPICAL), goals)
        photo = cv2.GaussianBlur(decode(path.read_bytes()), (0, 0), 0.35 / np.hypot(*matrix[0, :2]))
        picture, points = cv2.warpAffine(photo, matrix, VIEW.size), transform(matrix, template)
        mirrored = picture[:, ::-1].copy(), ([VIEW.size[0] - 1, 0] + points * [-1, 1])[FRL.mirror]
        for view, landmarks in ((picture, points), mirrored):
            yield view, FRL.points(landmarks, _LEFT)


def _with_eyeball(heights: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Close the model's open eye as scanners do: with anything from a ball to a dent, blurred into the lids."""
    rows, columns = (np.arange(side, dtype=np.float32) for side in heights.shape)
    column, row, level = points[_PUPIL].tolist()
    across, down = (columns - column) / VIEW.scale, (rows[:, None] - row) / VIEW.scale
    ball = level + VIEW.scale * (rng.uniform(-2, 1) - (across**2 + down**2) / rng.uniform(20, 34))
    bridged = filled(heights)
    closed = bridged + np.isnan(heights) * (abs(across) < 18) * (abs(down) < 10) * (ball - bridged).clip(
        -3, 8
    )
    closed += (ball - closed).clip(0) * (across**2 + 4 * down**2 < 120) * rng.random()
    near = np.exp(-((across / 22) ** 4) - (down / 13) ** 4)
    blurred = cv2.GaussianBlur(closed, (0, 0), VIEW.scale * rng.uniform(0.6, 2.4))
    blurred += _noise(rng, rng.uniform(5, 12)) * rng.uniform(0, 0.35) * VIEW.scale
    return (closed + near * (blurred - closed)).astype(np.float32)


def _make_holes(heights: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> None:
    """Cut round holes that come near the points but leave them be."""
    for centre in rng.uniform((110, 40), (270, 260), (6, 2)):
        room = np.linalg.norm(points[:, :2] - centre, axis=1).min() - 3 * VIEW.scale
        if (radius := min(room, rng.uniform(3, 10) * VIEW.scale)) > 0:
            cv2.circle(heights, np.rint(centre).astype(int).tolist(), round(radius), np.nan, cv2.FILLED)


def _worn(heights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add a scanner's noise and blur, and the facets of a coarse mesh."""
    heights = heights + _noise(rng, rng.uniform(3, 8)) * rng.exponential(0.1) * VIEW.scale
    heights += _noise(rng, 24) * rng.uniform(0, 0.6) * VIEW.scale
    heights = cv2.GaussianBlur(heights, (0, 0), 0.3 + VIEW.scale * rng.exponential(0.45))
    side = round(VIEW.size[0] / VIEW.scale / rng.uniform(0.5, 3))
    return cv2.resize(cv2.resize(heights, (side, side)), VIEW.size)


def _noise(rng: np.random.Generator, grain: float) -> np.ndarray:
    """Return smooth noise with a standard deviation of about 1, whose bumps are `grain` pixels apart."""
    side = round(VIEW.size[0] / grain)
    return cv2.resize(rng.standard_normal((side, side), np.float32), VIEW.size, interpolation=cv2.INTER_CUBIC)


def _bent(image: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> Example:
    """Move some corners and lips by a few millimetres, each with its surroundings."""
    centres = points[rng.choice(_BENT, 4, replace=False)]
    widths = rng.uniform(4.5, 12, len(centres)) * VIEW.scale
    moves = rng.normal(0, (2.8, 1.4), centres.shape) * VIEW.scale
    moves = moves.clip(-0.75 * widths[:, None], 0.75 * widths[:, None])
    if rng.random() < 0.5:
        # The other side follows, which narrows or widens the nose between the eyes.
        centres = np.vstack([centres, [VIEW.size[0] - 1, 0] + centres[:2] * [-1, 1]])
        widths, moves = np.r_[widths, widths[:2]], np.vstack([moves, moves[:2] * [-1, 1]])

    def shifts(places: np.ndarray) -> np.ndarray:
        return np.exp(-((places[..., None, :] - centres - moves) ** 2).sum(axis=-1) / (2 * widths**2)) @ moves

    grid = np.mgrid[: VIEW.size[1] // 4, : VIEW.size[0] // 4][::-1].transpose(1, 2, 0) * 4 + 1.5
    sources = np.indices(VIEW.size[::-1], np.float32)[::-1].transpose(1, 2, 0)
    sources = sources - cv2.resize(shifts(grid).astype(np.float32), VIEW.size, interpolation=cv2.INTER_CUBIC)
    moved = points
    for _ in range(20):
        moved = points + shifts(moved)
    bent = cv2.remap(image, sources.copy(), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return bent, moved
