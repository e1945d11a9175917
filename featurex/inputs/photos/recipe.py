"""The recipe that turns one photo into a record."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from featurex.colour.skin import colour_measures
from featurex.errors import InputError, check_range, counted, listing
from featurex.faces import PIECES, VARIANTS, AlignedFace, Photo, align, crop, cut_part
from featurex.faces.alignment import aligned_from
from featurex.faces.features import face_features
from featurex.formats.photos import decode, encode
from featurex.inputs.photos import derived, placement
from featurex.inputs.photos.descriptors import facts_of
from featurex.inputs.photos.settings import PhotoSettings
from featurex.inputs.photos.templates import Model
from featurex.inputs.recipe import InputFile, Record
from featurex.landmarks import DETECTORS, Face, check_detector, find_face, quality
from featurex.landmarks.finder import NoFaceError
from featurex.landmarks.framing import cut_off_parts, parts_at_edge
from featurex.landmarks.guided import face_at, is_same_face, rough_pupils
from featurex.schemes import PUPILS, Scheme
from featurex.store.corrections import Corrections
from featurex.store.documents import digest_of, json_digest
from featurex.store.index import Entry

# Raise this number when the same photo and settings would give another record.
REVISION = 6
_PREVIEW_SIDE = 320


@dataclass(frozen=True)
class PhotoRecipe:
    kind: ClassVar[str] = "photos"
    label: ClassVar[str] = "Extracting"
    indexed: ClassVar[tuple[str, ...]] = ("landmarks", *derived.indexed_arrays())
    least_parallel: ClassVar[int] = 24

    corrections: Corrections
    settings: PhotoSettings
    models: str  # a checksum that identifies the detector's weights
    scheme: Scheme
    mean: tuple[float, ...]
    refiner: str  # the checksum of the refiner's weights
    model: Model | None

    def dependencies(self, file: InputFile, entry: Entry) -> Any:
        points = (
            file.points.on_photo((1, 1)).tolist() if hasattr(file.points, "on_photo") else str(file.points)
        )
        corrected = self.corrections.get(entry.digests)
        chosen = self.corrections.pupils(entry.digests)
        if file.points is not None and corrected is not None:
            points = [points, self.corrections.replaced(entry.digests)]
        return self._front_end, points, None if corrected is None else corrected.tolist(), *chosen

    @cached_property
    def _front_end(self) -> str:
        sizes = self.settings.pupil_distance, self.settings.crop_size, self.settings.levels
        learnt = [self.model.digest] if self.model else []
        return json_digest(REVISION, self.models, self.scheme.name, sizes, self.mean, *learnt)

    def fill(
        self, record: Record, file: InputFile, data: bytes, entry: Entry, old: Mapping[str, Any]
    ) -> None:
        photo, scheme = Photo.from_bytes(data), self.scheme
        record.contents, record.preview = [pixel_digest(photo)], partial(_preview, photo)
        face = self.examine(
            record, photo, file, [entry.short_digest, *record.contents], self.detect(photo, old)
        )
        if record.facts["landmarks"] == "corrected":
            # A large JPEG is decoded at a smaller size, so its lossless copy has another checksum.
            record.contents.append(pixel_digest(Photo.from_bytes(encode(decode(data), ".png"))))

        landmarks, mean = record.arrays["landmarks"], np.reshape(self.mean, (-1, 2))
        crops = {variant: crop(face, variant, self.settings.crop_size, mean) for variant in VARIANTS}
        parts = {piece: cut_part(face, piece) for piece in PIECES}
        levels, names = self.settings.levels, self.settings.descriptors
        record.arrays |= crops | face_features(landmarks, scheme, crops["segmented"], mean, levels, names)
        record.facts |= facts_of(names)
        record.pictures |= {
            **{f"crops/{variant}/{file.stem}.png": encode(image, ".png") for variant, image in crops.items()},
            **{f"parts/{piece}/{file.stem}.png": encode(image, ".png") for piece, image in parts.items()},
        }

    def examine(
        self, record: Record, photo: Photo, file: InputFile, digests: list[str], largest: Face | None
    ) -> AlignedFace:
        """Fill a record with the landmarks and all that the checks need, and return the aligned face."""
        scheme, corrected = self.scheme, self.corrections.get(digests)
        chosen = self.corrections.pupils(digests)
        automatic = largest and self._with_template(photo, largest)
        found = self._chosen(photo, np.array(chosen), automatic) if chosen else automatic
        if corrected is None:
            landmarks, origin, turned = self._placed(photo, file, found)
            arrays = {"uncorrected": landmarks}
        else:
            landmarks, origin, turned, arrays = corrected, "corrected", "", {}
            with suppress(InputError):
                arrays["uncorrected"] = self._placed(photo, file, automatic)[0]

        face = align(photo, landmarks, scheme, self.settings.pupil_distance)
        arrays["landmarks"] = landmarks
        pupils = scheme.points(landmarks, PUPILS).ravel().tolist()
        facts = {
            **dict(zip([f"{name}_{axis}" for name in PUPILS for axis in "xy"], pupils, strict=True)),
            "landmarks": origin,
            "turned_back": turned,
            "width": photo.size[0],
            "height": photo.size[1],
            "cut_off": cut_off_parts(photo, landmarks, scheme),
            "at_edge": parts_at_edge(photo.size, landmarks, scheme),
            **colour_measures(photo, landmarks, scheme),
        }
        if largest:
            arrays |= {
                "detected": largest.landmarks,
                "faces": np.array(largest.faces),
                "models": np.array(self.models),
            }
            facts["faces"] = largest.faces
        if corrected is not None and file.points is not None and "uncorrected" in arrays:
            in_file = scheme.shown_points(arrays["uncorrected"])
            if self.corrections.hides(digests, in_file):
                facts["edited_file"] = json_digest(in_file.round(1).tolist())
        if chosen:
            facts["chosen_face"] = "seen" if found else "unseen"
        if found and origin != "detector":
            facts["disputed"], facts["disagreement"] = quality.disagreement(
                landmarks, scheme, found.landmarks, found.scheme
            )
            if self.model and scheme.halves:
                facts["misplaced"] = self.model.template.misplaced(landmarks, found.landmarks)
        picture = encode(face.pixels, ".jpg")
        stored = aligned_from(picture, landmarks, scheme, self.settings.pupil_distance)
        record.facts, more = derived.derive(
            derived.StoredPhoto(stored, landmarks, facts), derived.DERIVATIONS
        )
        record.arrays, record.pictures = arrays | more, {f"faces/{file.stem}.jpg": picture}
        return face

    def detect(self, photo: Photo, old: Mapping[str, np.ndarray]) -> Face | None:
        """Return the largest face in a photo, or None if no face is found."""
        if "models" in old and old["models"] == self.models:
            return Face(old["detected"], DETECTORS[self.settings.finder], int(old["faces"]))
        try:
            return find_face(photo, self.settings.finder, self.settings.dlib_model, self.refiner)
        except NoFaceError:
            return None

    def _chosen(self, photo: Photo, pupils: np.ndarray, largest: Face | None) -> Face | None:
        """Return the face that the user worked on, or None if the detector does not see it."""
        if largest and is_same_face(pupils, rough_pupils(largest.landmarks, largest.scheme)):
            return largest
        face, is_seen = self.face_at(photo, pupils)
        return face if is_seen else None

    def face_at(self, photo: Photo, pupils: np.ndarray) -> tuple[Face, bool]:
        """Return the detector's points for a face with these pupils, and whether the detector really sees a face."""
        face, is_seen = face_at(photo, pupils, self.settings.finder, self.settings.dlib_model, self.refiner)
        return self._with_template(photo, face), is_seen

    def _with_template(self, photo: Photo, face: Face) -> Face:
        return self.model.template.on(photo, face) if self.model else face

    def _placed(self, photo: Photo, file: InputFile, found: Face | None) -> tuple[np.ndarray, str, str]:
        """Return the points, their origin ("detector" or "file"), and which axis or sides were reversed."""
        scheme = self.scheme
        if isinstance(file.points, InputError):
            raise file.points
        if file.points is None:
            if found is None:
                raise NoFaceError.of(photo)
            if found.scheme.name != scheme.name:
                raise InputError(
                    "The photo has no landmark file, and the detector does not place these "
                    f"{scheme.shown.size} points. Give `detector` a template that `featurex learn` has learnt "
                    "from the files."
                )
            return found.landmarks, "detector", ""
        landmarks, turned = placement.placed(file.points, scheme, photo.size, found)
        check_landmarks(landmarks, self.scheme, photo.size)
        return landmarks, "file", turned


def check_settings(settings: PhotoSettings) -> None:
    check_range("levels", settings.levels, 1, 1 + int(np.log(settings.crop_size / 16) / np.log(1.5)))
    check_detector(settings.finder, settings.dlib_model)


def pixel_digest(photo: Photo) -> str:
    """Compute a checksum of a photo's pixels from the sums of each row and column.

    A change to any pixel shows in these sums, and they take a tenth of the time that all pixels would.
    """
    pixels = np.ascontiguousarray(photo.preview).view(np.uint32)[..., 0]
    return digest_of(np.array(photo.size), *(pixels.sum(axis, np.uint32) for axis in (0, 1)))


def _preview(photo: Photo) -> bytes:
    zoom = min(1, _PREVIEW_SIDE / max(photo.size))
    width, height = (max(1, round(zoom * side)) for side in photo.size)
    return encode(photo.view(zoom * np.eye(2, 3), (width, height)), ".jpg")


def check_landmarks(landmarks: np.ndarray, scheme: Scheme, size: tuple[int, int]) -> None:
    """Raise InputError for points that cannot be a face on a photo of this size."""
    if len(missing := np.flatnonzero(~np.isfinite(landmarks).all(axis=1))):
        raise InputError(
            f"Its landmarks lack {counted(len(missing), 'point')}: {listing(missing + 1, 4)}, counted from 1. "
            "Place the missing points."
        )
    pupils = scheme.points(landmarks, PUPILS)
    if (pupils < 0).any() or (pupils > size).any() or abs(landmarks).max() > 4 * max(size):
        raise InputError(
            "Its landmarks lie off the photo. Check that they were placed on a copy of the photo that has "
            "the same size."
        )
    if np.linalg.norm(pupils[0] - pupils[1]) < 2:
        raise InputError("Its two pupils are in one place. Correct its landmarks.")
