"""Parts of a face, cut out for a taxonomy."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from featurex.errors import check_choice
from featurex.faces.alignment import AlignedFace
from featurex.faces.masks import polygon_mask

# In pupil distances: 5 px and 2 px at a pupil distance of 200 px.
_GROWTH, _SHAVE_SIGMA = 0.025, 0.01
# The gap between the chin and the lips, in pupil distances.
_LIP_GAP = 0.1


@dataclass(frozen=True)
class Part:
    """A kind of part. Lengths are pupil distances."""

    letter: str  # the part's letter in face codes
    canvas: tuple[float, float]  # the width and height of an image that holds any such part
    margin: float  # the width of the skin inside the part's soft window
    fade: float  # the sigma of that window's edge
    # The weight of the window's own shape, relative to the shading in it. That shape carries the landmarks' error.
    outline_weight: float = 1
    sides: tuple[str, ...] = ("",)
    shaved: bool = False


# In the order of a face code.
PARTS = {
    "mouth": Part("M", (1.4, 0.9), 0.04, 0.03, outline_weight=0.25, shaved=True),
    "nose": Part("N", (1.0, 1.3), 0.05, 0.03, outline_weight=0.25),
    "eye": Part("E", (0.94, 0.68), 0.12, 0.04, sides=("right", "left")),
    "eyebrow": Part("B", (1.2, 0.72), 0.07, 0.025, sides=("right", "left")),
    "chin": Part("C", (2.5, 1.4), 0, 0.02),
}
DEFAULT_PARTS = ("mouth", "nose", "eye")
_OTHER_NAMES = {"brow": "eyebrow", "jaw": "chin"}


def part_names(names: Iterable[str]) -> list[str]:
    """Convert parts as users type them (`Eyes`, `brows`, `all`) to their names, in the order of a code."""
    wanted = set()
    for name in names:
        single = name.lower().removesuffix("s")
        single = _OTHER_NAMES.get(single, single)
        check_choice("parts", single if single in (*PARTS, "all") else name, (*PARTS, "all"))
        wanted.add(single)
    return [name for name in PARTS if wanted & {name, "all"}] or list(DEFAULT_PARTS)


def piece_name(part: str, side: str) -> str:
    """Return the name of one side of a part, such as `nose` or `left_eye`."""
    return f"{side}_{part}" if side else part


def pieces_of(part: str) -> list[str]:
    return [piece_name(part, side) for side in PARTS[part].sides]


_PLACES = {piece_name(name, side): (name, side) for name, part in PARTS.items() for side in part.sides}
# The pieces that `extract` saves as images.
PIECES = [piece for name in DEFAULT_PARTS for piece in pieces_of(name)]


@dataclass(frozen=True)
class Patch:
    """A piece on its canvas, unmasked. A left piece is mirrored."""

    part: Part
    grey: np.ndarray
    polygon: np.ndarray
    matrix: np.ndarray  # the map from the aligned face
    pupil_distance: float

    def mask(self, grow: float, sigma: float = 0) -> np.ndarray:
        """Return the mask of the polygon, grown and blurred by these shares of the pupil distance."""
        mask = polygon_mask(self.polygon, self.grey.shape[::-1], grow * self.pupil_distance)
        return cv2.GaussianBlur(mask, (0, 0), sigma * self.pupil_distance) if sigma else mask

    @property
    def window(self) -> np.ndarray:
        return self.mask(self.part.margin, self.part.fade)


def patch(face: AlignedFace, piece: str, centre: np.ndarray | None = None) -> Patch:
    """Place a piece on its canvas, with the face's point `centre` (by default the centroid) in the middle."""
    name, side = _PLACES[piece]
    polygon = piece_outline(face, piece)
    width, height = (round(extent * face.pupil_distance) for extent in PARTS[name].canvas)
    flip = np.array([-1 if side == "left" else 1, 1])
    shift = (np.array([width, height]) - 1) / 2 - flip * (centroid(polygon) if centre is None else centre)
    matrix = np.column_stack([np.diag(flip), shift])
    grey = cv2.warpAffine(face.grey, matrix, (width, height), flags=cv2.INTER_CUBIC)
    return Patch(PARTS[name], grey, polygon * flip + shift, matrix, face.pupil_distance)


def cut_part(face: AlignedFace, piece: str) -> np.ndarray:
    """Cut out a grey piece such as `nose` or `left_eye` (mirrored), centred on its centroid, on black."""
    cut = patch(face, piece)
    return cv2.convertScaleAbs(cut.grey * cut.mask(_GROWTH, _SHAVE_SIGMA * cut.part.shaved))


def piece_outline(face: AlignedFace, piece: str) -> np.ndarray:
    return _chin(face) if piece == "chin" else face.outline(piece.replace("eyebrow", "brow"))


def centroid(polygon: np.ndarray) -> np.ndarray:
    moments = cv2.moments(polygon.astype(np.float32))
    # A closed eye's outline has almost no area, and may cross itself.
    if moments["m00"] < 0.05 * np.ptp(polygon[:, 0]) ** 2 + 1e-9:
        return polygon.mean(axis=0)
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"]


def _chin(face: AlignedFace) -> np.ndarray:
    """Return the chin's outline: the jaw line below the corners of the mouth, closed under the lips."""
    names = ("right_mouth_corner", "lower_lip_bottom", "left_mouth_corner")
    right, lip, left = face.scheme.points(face.landmarks, names)
    jaw, level, gap = face.outline("jaw"), (right[1] + left[1]) / 2, _LIP_GAP * face.pupil_distance
    lowest = jaw[:, 1].argmax()
    ends = [
        (np.interp(level, half[:, 1], half[:, 0]), level) for half in (jaw[: lowest + 1], jaw[lowest:][::-1])
    ]
    under = [
        (left[0] + 2 * gap, level),
        (left[0], lip[1] + gap / 2),
        (lip[0], lip[1] + gap),
        (right[0], lip[1] + gap / 2),
        (right[0] - 2 * gap, level),
    ]
    return np.array([ends[0], *jaw[jaw[:, 1] > level], ends[1], *under])
