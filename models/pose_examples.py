"""The photos and drawn views from which the standardised shape is learnt, as featurex sees them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from featurex.faces import Photo, align
from featurex.faces.alignment import aligned_from
from featurex.faces.transforms import similarity, transform
from featurex.formats.photos import encode
from featurex.landmarks import DETECTORS
from featurex.landmarks.finder import landmarks_of
from featurex.landmarks.quality import pose_and_expression
from featurex.landmarks.search import search
from featurex.pose.head import surface_of
from featurex.schemes import FRL
from models.posed_views import Relief

BASES = ("neutral", "canada", "portraits")
THREE_QUARTERS = [f"{mood}_{side}_3quarter" for mood in ("neutral", "smiling") for side in ("left", "right")]
_MOST_YAW, _PITCHES = 32, (-20, 15)
# A generated portrait serves if its points suggest a smaller turn than this.
_FRONTAL_PORTRAIT = 6
_RESHAPED = 6


@dataclass(frozen=True)
class Example:
    """One picture of one person."""

    person: str
    source: str  # the folder of its photo, such as `smiling_front`
    drawn: tuple[float, float] | None  # the yaw and pitch by which its photo was turned, if it was
    surface: np.ndarray  # (468, 3), in the aligned face
    points: dict[str, np.ndarray]  # by scheme, in the aligned face
    is_reshaped: bool = False  # whether it was drawn with another shape, in its photo's pose

    @property
    def is_base(self) -> bool:
        """Whether it is the photo that all the person's other pictures are compared with."""
        return not self.drawn and self.source in BASES

    @property
    def is_neutral(self) -> bool:
        return self.source.startswith(("neutral", "canada"))


def seen(photo: Photo, dlib_model: str) -> tuple[np.ndarray, dict[str, np.ndarray]] | None:
    """Find a photo's surface and its points in each scheme, as `extract` would."""
    if not (faces := search(photo)):
        return None
    points = {
        scheme.name: landmarks_of(photo, faces[0], name, dlib_model, None)
        for name, scheme in DETECTORS.items()
    }
    landmarks = points[FRL.name]
    face = aligned_from(encode(align(photo, landmarks, FRL).pixels, ".jpg"), landmarks, FRL, 100)
    if (surface := surface_of(face)) is None:
        return None
    matrix = similarity(landmarks, face.landmarks)
    return surface, {name: transform(matrix, each) for name, each in points.items()}


def examples(data: Path, dlib_model: str) -> Iterator[Example]:
    """Go through London's photos, Canada's and the frontal portraits, each with some drawn views."""
    folders = {
        "neutral": data / "london/neutral",
        "canada": data / "canada/photos",
        "portraits": data / "portraits",
        **{name: data / "london/views" / name for name in ("smiling_front", *THREE_QUARTERS)},
    }
    rng = np.random.default_rng(0)
    for source, folder in folders.items():
        for path in sorted(folder.rglob("*.jpg")):
            person = f"{source} {path.stem}" if source in ("canada", "portraits") else path.name[:3]
            if not (found := seen(photo := Photo.of(path), dlib_model)):
                continue
            if (
                source == "portraits"
                and abs(pose_and_expression(found[1][FRL.name], FRL)["yaw"]) > _FRONTAL_PORTRAIT
            ):
                continue
            yield Example(person, source, None, *found)
            relief = Relief.of(photo)
            for yaw, pitch in _poses(source, rng):
                pixels = relief.view(yaw, pitch, rng.uniform(0.9, 1.15), rng.uniform(1200, 4000))
                if found := seen(Photo.from_array(pixels), dlib_model):
                    yield Example(person, source, (yaw, pitch), *found)
            yield from reshaped_examples(person, source, relief, dlib_model)


def reshaped_examples(person: str, source: str, relief: Relief, dlib_model: str) -> Iterator[Example]:
    rng = np.random.default_rng(list(person.encode()))
    for _ in range(_RESHAPED if source in ("neutral", "canada") else 0):
        if found := seen(Photo.from_array(relief.reshaped(rng)), dlib_model):
            yield Example(person, source, (0, 0), *found, is_reshaped=True)


def _poses(source: str, rng: np.random.Generator) -> list[tuple[float, float]]:
    if source in THREE_QUARTERS:
        # Turned part of the way back, it shows a real side of the head at about 30°.
        return [(rng.uniform(10, 18) * (1 if "left" in source else -1), 0)]
    yaws = [
        rng.normal(0, 3),
        *rng.uniform(-_MOST_YAW, _MOST_YAW, 5 if source in ("neutral", "canada") else 3),
    ]
    return [(yaw, rng.uniform(*_PITCHES)) for yaw in yaws]
