"""All that is made of one photo."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from featurex.descriptors import TEXTURES, describe, structural
from featurex.errors import InputError
from featurex.faces import PIECES, VARIANTS, Photo, align, crop, cut_part, levelled, pyramid
from featurex.formats.photos import encode
from featurex.landmarks import DETECTORS, Face, find_face, quality
from featurex.schemes import PUPILS, SALIENT, SCHEMES
from featurex.study.decisions import Corrections
from featurex.study.folder import stamp
from featurex.study.inputs.intake import Made
from featurex.study.inputs.sources import Source

# Raise it when the same photo and settings would give another record.
_REVISION = 1


@dataclass(frozen=True)
class PhotoRecipe:
    """A source's `given` is its landmarks from a file, or the InputError that their file gave."""

    kind: ClassVar[str] = "photos"
    indexed: ClassVar[tuple[str, ...]] = ("landmarks", "thumbnail")
    least_parallel: ClassVar[int] = 24

    corrections: Corrections
    detector: str
    dlib_model: str | None
    models: str  # stands for the detector's weights
    scheme: str
    expects_files: bool
    pupil_distance: int
    crop_size: int
    levels: int
    mean: tuple[float, ...]

    def settings(self, source: Source, digest: str) -> Any:
        given = source.given
        placed = given.on_photo(1).tolist() if hasattr(given, "on_photo") else str(given)
        corrected = self.corrections.get(digest)
        return self._front_end, placed, None if corrected is None else corrected.tolist()

    @cached_property
    def _front_end(self) -> str:
        sizes = self.pupil_distance, self.crop_size, self.levels
        return stamp(
            _REVISION, list(TEXTURES), self.models, self.scheme, self.expects_files, sizes, self.mean
        )

    def make(self, source: Source, data: bytes, digest: str, old: Mapping[str, np.ndarray]) -> Made:
        photo, scheme = Photo.from_bytes(data), SCHEMES[self.scheme]
        found = self._detect(photo, old, required=source.given is None)
        placed, origin = self._placed(photo, source, found)
        corrected = self.corrections.get(digest)
        landmarks = placed if corrected is None else corrected

        face = align(photo, landmarks, scheme, self.pupil_distance)
        mean = np.reshape(self.mean, (-1, 2))
        crops = {variant: crop(face, variant, self.crop_size, mean) for variant in VARIANTS}
        parts = {piece: cut_part(face, piece) for piece in PIECES}
        levels = pyramid(crops["segmented"], self.levels)
        inner = quality.inner_face(face)
        arrays = {
            "landmarks": landmarks,
            "uncorrected": placed,
            "thumbnail": quality.thumbnail(inner),
            "structural": structural(scheme.points(levelled(landmarks, scheme), SALIENT), mean),
            **{name: describe(levels, name) for name in TEXTURES},
            **crops,
        }
        pupils = scheme.points(landmarks, PUPILS).ravel().tolist()
        facts = {
            **dict(zip([f"{name}_{axis}" for name in PUPILS for axis in "xy"], pupils, strict=True)),
            "landmarks": origin if corrected is None else "corrected",
            "width": photo.size[0],
            "height": photo.size[1],
            **quality.pose_and_expression(landmarks, scheme),
            **quality.image_quality(inner),
        }
        if found:
            arrays |= {
                "detected": found.landmarks,
                "faces": np.array(found.faces),
                "models": np.array(self.models),
            }
            facts["faces"] = found.faces
            if facts["landmarks"] != "detector":
                facts["disputed"], facts["disagreement"] = quality.disagreement(
                    landmarks, scheme, found.landmarks, found.scheme
                )
        files = {
            f"faces/{source.id}.jpg": encode(face.pixels, ".jpg"),
            **{f"crops/{variant}/{source.id}.png": encode(image, ".png") for variant, image in crops.items()},
            **{f"parts/{piece}/{source.id}.png": encode(image, ".png") for piece, image in parts.items()},
        }
        return Made(arrays, facts, files)

    def _detect(self, photo: Photo, old: Mapping[str, np.ndarray], required: bool) -> Face | None:
        if "models" in old and old["models"] == self.models:
            return Face(old["detected"], DETECTORS[self.detector], int(old["faces"]))
        try:
            return find_face(photo, self.detector, self.dlib_model)
        except InputError:
            if required:
                raise
            return None

    def _placed(self, photo: Photo, source: Source, found: Face | None) -> tuple[np.ndarray, str]:
        scheme = SCHEMES[self.scheme]
        if isinstance(source.given, InputError):
            raise source.given
        if source.given is None:
            if found is None or found.scheme is not scheme:
                raise InputError(
                    f"It has no landmark file, and the detector does not place these {scheme.size} points."
                )
            return found.landmarks, "detector"
        landmarks = source.given.on_photo(photo.size[1])
        if len(landmarks) != scheme.size:
            raise InputError(
                f"Its landmark file has {len(landmarks)} points, and the others have {scheme.size}."
            )
        check_landmarks(landmarks, self.scheme, photo.size)
        return landmarks, "file"


def check_landmarks(landmarks: np.ndarray, scheme: str, size: tuple[int, int]) -> None:
    """Raises InputError for points that cannot be a face on a photo of this size."""
    if len(missing := np.flatnonzero(~np.isfinite(landmarks).all(axis=1))):
        raise InputError(
            f"Its landmarks lack {len(missing)} points, the first being number {missing[0]} (from 0). "
            "Place them."
        )
    pupils = SCHEMES[scheme].points(landmarks, PUPILS)
    if (pupils < 0).any() or (pupils > size).any() or abs(landmarks).max() > 4 * max(size):
        raise InputError(
            "Its landmarks lie off the photo. Check that they were placed on a copy of this size."
        )
    if np.linalg.norm(pupils[0] - pupils[1]) < 2:
        raise InputError("Its two pupils are in one place. Correct its landmarks.")
