"""Training examples: a photo with things drawn on it, the detector's points on the result, and the truth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from featurex.faces import AlignedFace, Photo, align
from featurex.faces.alignment import levelled
from featurex.faces.transforms import similarity
from featurex.landmarks import Face, find_face
from featurex.landmarks.guided import face_at
from featurex.schemes import FRL, PUPILS
from models.occlusion import camera, covers, eyewear, looks
from models.occlusion.canvas import HEIGHT, UNIT, WIDTH, Canvas, oval, polygon, to_pixels

# Each kind of cover, and the share of the examples that get it. The rest get none.
COVERS: dict[str, tuple[Callable[[Canvas], None], float]] = {
    "sunglasses": (eyewear.sunglasses, 0.1),
    "mask": (covers.mask, 0.08),
    "scarf": (covers.scarf, 0.04),
    "hand": (covers.hand, 0.15),
    "thing": (covers.thing, 0.1),
    "blindfold": (covers.blindfold, 0.03),
    "fringe": (covers.fringe, 0.03),
    "long beard": (lambda canvas: covers.beard(canvas, canvas.between(0.25, 0.8)), 0.04),
}
# The portraits that show spectacles already. These are model-labelled.
_WITH_SPECTACLES = ("f69", "m95")
# A part is in view when less than the first share of it is hidden, and covered when more than the second is.
# The examples between them teach nothing about that part.
_HIDDEN_SHARES = {"chin": (0.4, 0.85)}
_USUAL_SHARES = (0.25, 0.65)
# Eyes are closed below the first opening, and open above the second.
_OPENINGS = (0.07, 0.14)
_PUPILS = to_pixels([(-0.5, 0), (0.5, 0)])


@dataclass(frozen=True)
class Sitter:
    """A training photo at the size of a canvas, its levelled points, and pieces of its surroundings."""

    name: str
    pixels: np.ndarray
    points: np.ndarray
    scenes: list[np.ndarray]

    @classmethod
    def of(cls, path: Path) -> "Sitter":
        photo = Photo.of(path)
        points = find_face(photo).landmarks
        pixels = photo.view(similarity(FRL.points(points, PUPILS), _PUPILS), (WIDTH, HEIGHT))
        whole = cv2.resize(photo.preview[..., :3], (400, 400), interpolation=cv2.INTER_AREA)
        scenes = [whole[:, :70].copy(), whole[:, -70:].copy(), whole[-70:].copy()]
        return cls(path.stem, pixels, levelled(points, FRL), scenes)


@dataclass(frozen=True)
class Example:
    """A face, the kind of its cover, and the answer to each question: 1 for yes, 0 for no, or NaN."""

    face: AlignedFace
    cover: str
    truth: dict[str, float]


def example(sitter: Sitter, scenes: Sequence[np.ndarray], rng: np.random.Generator) -> Example:
    """Draw a random variant of a sitter, and find its points as `extract` would."""
    pixels, points = sitter.pixels, sitter.points.copy()
    if rng.random() < 0.5:
        pixels, points = np.roll(pixels[:, ::-1], 1, axis=1), (points * (-1, 1))[FRL.mirror]
    canvas = Canvas(pixels / np.float32(255), points, scenes, rng)
    shares = [share for _, share in COVERS.values()]
    cover = str(rng.choice([*COVERS, ""], p=[*shares, 1 - sum(shares)]))

    closed = _vary_face(canvas)
    has_spectacles = sitter.name in _WITH_SPECTACLES
    if cover != "sunglasses" and not has_spectacles and canvas.chance(0.27):
        eyewear.spectacles(canvas)
        has_spectacles = True
    if cover:
        COVERS[cover][0](canvas)
    if cover == "mask" and canvas.chance(0.1):
        eyewear.sunglasses(canvas)
    camera.light(canvas)

    truth = _covered(canvas)
    eyes_show = truth["right_eye"] == truth["left_eye"] == 0
    truth["closed"] = closed if eyes_show else np.nan
    truth["spectacles"] = 1 if cover == "sunglasses" else float(has_spectacles) if eyes_show else np.nan

    photo = Photo.from_array(camera.photograph(canvas))
    detector = "mediapipe" if canvas.chance(0.15) else "refined"
    found, is_seen = face_at(photo, _PUPILS + rng.normal(0, 0.04 * UNIT, (2, 2)), detector)
    if not is_seen:
        # Such a face enters a study only with points that someone has placed.
        found = Face(to_pixels(canvas.points + rng.normal(0, 0.015, canvas.points.shape)), FRL)
    return Example(align(photo, found.landmarks, found.scheme), cover, truth)


def _vary_face(canvas: Canvas) -> float:
    """Change the face without covering it, and return whether its eyes are now closed."""
    closed = 0.0
    if canvas.chance(0.1):
        opening = looks.lowered_lids(canvas)
        closed = _answer(-opening, -_OPENINGS[1], -_OPENINGS[0])
    elif canvas.chance(0.04):
        looks.shut_eyes(canvas)
        closed = 1
    for change, share in (
        (looks.opened_mouth, 0.1),
        (looks.other_build, 0.35),
        (looks.other_skin, 0.3),
        (looks.make_up, 0.16),
        (looks.surroundings, 0.22),
        (lambda canvas: covers.beard(canvas, canvas.between(0, 0.1)), 0.16),
        (looks.hat, 0.1),
        (camera.light_from_above, 0.18),
    ):
        if canvas.chance(share):
            change(canvas)
    return closed


def _covered(canvas: Canvas) -> dict[str, float]:
    """Tell for each part whether the drawn covers hide it."""
    outlines = {
        "right_eye": oval((-0.5, 0), (0.22, 0.1)),
        "left_eye": oval((0.5, 0), (0.22, 0.1)),
        "nose": oval(canvas.point("subnasale") - (0, 0.15), (0.3, 0.17)),
        "mouth": canvas.outline("mouth"),
        "chin": oval(canvas.point("chin") - (0, 0.15), (0.4, 0.2)),
    }
    truth = {}
    for part, outline in outlines.items():
        area = polygon(outline)
        share = float((area * canvas.hidden).sum() / max(area.sum(), 1))
        truth[part] = _answer(share, *_HIDDEN_SHARES.get(part, _USUAL_SHARES))
    return truth


def _answer(value: float, no: float, yes: float) -> float:
    return 0 if value < no else 1 if value > yes else np.nan
