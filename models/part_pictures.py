"""Many pictures of each sitter, in other poses and lights, from which the axes of the parts are learnt."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from featurex.faces import AlignedFace, Photo, align
from featurex.faces.transforms import similarity, transform
from featurex.formats.photos import decode, encode
from featurex.landmarks import DETECTORS, find_face
from featurex.landmarks.finder import landmarks_of
from featurex.landmarks.search import search
from featurex.schemes import FRL, SCHEMES
from models import conditions, posed_views
from models.pose_examples import THREE_QUARTERS

_MOST_YAW, _MOST_PITCH = 30, 14
_DRAWN_VIEWS, _LAMPS = 3, 3


@dataclass(frozen=True)
class Picture:
    """One picture of one person, as a study would store it."""

    person: str
    source: str  # the folder of its photo, such as `smiling_front`
    change: str  # what was done to the photo: nothing, `turned` or `relit`
    pose: tuple[float, float]  # the yaw and pitch by which it was turned
    aligned: bytes  # a JPEG file
    points: dict[str, np.ndarray]  # by scheme, in the aligned face

    def face(self, scheme: str = FRL.name) -> AlignedFace:
        pixels, points = decode(self.aligned), self.points[scheme]
        return (
            AlignedFace(pixels, points, FRL, 100)
            if scheme == FRL.name
            else align(pixels, points, SCHEMES[scheme])
        )


def seen(photo: Photo, dlib_model: str | None) -> tuple[bytes, dict[str, np.ndarray]] | None:
    """Find the aligned face, and its points in each scheme. Without dlib's model, only the default's are found."""
    if not (faces := search(photo)):
        return None
    detectors = DETECTORS if dlib_model else {"refined": FRL}
    points = {
        scheme.name: landmarks_of(photo, faces[0], name, dlib_model, None)
        for name, scheme in detectors.items()
    }
    face = align(photo, points[FRL.name], FRL)
    matrix = similarity(points[FRL.name], face.landmarks)
    return encode(face.pixels, ".jpg"), {name: transform(matrix, each) for name, each in points.items()}


def london_pictures(london: Path, ict_face: Path, dlib_model: str | None) -> Iterator[Picture]:
    """Go through London's six photos of each sitter, each with some simulated versions."""
    folders = {"neutral": london / "neutral"} | {
        name: london / "views" / name for name in ("smiling_front", *THREE_QUARTERS)
    }
    rng, heights = np.random.default_rng(0), conditions.Relief.load(ict_face)
    for source, folder in folders.items():
        for path in sorted(folder.glob("*.jpg")):
            for change, pose, photo in _versions(Photo.of(path), source, heights, rng):
                if found := seen(photo, dlib_model):
                    yield Picture(path.name[:3], source, change, pose, *found)


def _versions(
    photo: Photo, source: str, heights: conditions.Relief, rng: np.random.Generator
) -> Iterator[tuple[str, tuple[float, float], Photo]]:
    yield "", (0, 0), photo
    if source in THREE_QUARTERS:
        # Turned part of the way back, it shows a real side of the head at about 30°.
        poses = [(rng.uniform(10, 18) * (1 if "left" in source else -1), 0.0)]
    else:
        poses = [
            (yaw, pitch) for yaw, pitch in rng.uniform(-1, 1, (_DRAWN_VIEWS, 2)) * [_MOST_YAW, _MOST_PITCH]
        ]
    relief = posed_views.Relief.of(photo)
    for pose in poses:
        pixels = relief.view(*pose, rng.uniform(0.9, 1.15), rng.uniform(1200, 4000))
        yield "turned", pose, from_another_camera(pixels, rng)
    if source not in THREE_QUARTERS:
        face = align(photo, find_face(photo).landmarks, FRL)
        under = heights.under(face)
        for lamp in range(_LAMPS):
            yield (
                "relit",
                (0, 0),
                from_another_camera(conditions.relit(face, under, rng, harsh=lamp > 0).pixels, rng),
            )


def from_another_camera(pixels: np.ndarray, rng: np.random.Generator) -> Photo:
    """Give a picture other colours, fewer pixels and some noise."""
    face, scale = AlignedFace(pixels, np.empty((0, 2)), FRL, 100), rng.uniform(0.55, 1)
    pixels = cv2.resize(
        conditions.developed(face, rng).pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
    )
    noise = rng.uniform(0, 4) * rng.standard_normal((*pixels.shape[:2], 1), np.float32)
    return Photo.from_array((pixels + noise).clip(0, 255).astype(np.uint8))
