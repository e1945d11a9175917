"""Photos as a kind of input, and the plan for extracting them."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2

from featurex.colour.skin import skin_patches
from featurex.errors import InputError
from featurex.faces.alignment import frame_size, levelled, photo_edge, to_frame
from featurex.formats.files import read_bytes, write_atomic
from featurex.formats.photos import decode
from featurex.formats.suffixes import PHOTO_SUFFIXES
from featurex.inputs.assessment import Assessment
from featurex.inputs.kind import Found, Kind, UpdateRecords
from featurex.inputs.photos import placement
from featurex.inputs.photos.checks import CHECKS, COLUMNS, assess_photos
from featurex.inputs.photos.completion import completed
from featurex.inputs.photos.derived import revisions
from featurex.inputs.photos.descriptors import DEFINITIONS
from featurex.inputs.photos.recipe import REVISION, PhotoRecipe, check_settings
from featurex.inputs.photos.settings import PhotoSettings
from featurex.inputs.photos.templates import COPY, Model, model_bytes, scheme_in_force
from featurex.inputs.recipe import MAX_INPUT_MEGABYTES, InputFile
from featurex.inputs.subjects.linking import Subjects
from featurex.landmarks.networks import model_checksums
from featurex.landmarks.refiner import NEWEST, refiner_checksum
from featurex.landmarks.template import LearntTemplate
from featurex.parallel import Workers
from featurex.report.quality import Picture
from featurex.schemes import REFERENCE_SHAPE, SALIENT
from featurex.schemes.own import mirror_pairs
from featurex.store import corrections
from featurex.store.corrections import Corrections
from featurex.store.documents import digest_of, json_digest
from featurex.store.folder import Folder
from featurex.store.index import Entry, Index
from featurex.store.state import Collection

# Two versions of one picture differ by less than this many grey levels, at this size.
_ALIKE, _COMPARED_SIZE = 3, (32, 32)


class Photos(Kind):
    name, noun, suffixes = "photos", "photo", PHOTO_SUFFIXES
    columns, checks = COLUMNS, CHECKS

    def other_files(self, folder: Folder, collection: Collection) -> list[str | Path]:
        model = PhotoSettings.from_json(collection.settings).model
        return [folder / corrections.FOLDER, *([model] if model else [])]

    def revision(self) -> Any:
        return REVISION, DEFINITIONS, revisions(), model_checksums()

    def basis(self, collection: Collection) -> str:
        settings = PhotoSettings.from_json(collection.settings)
        # A learnt template may have moved with the study.
        front_end = settings.front_end | {"detector": Path(settings.detector).name}
        scheme = collection.scheme and collection.point_scheme.name
        return json_digest(
            front_end, scheme, refiner_checksum(collection.models.get(NEWEST)), collection.mean
        )

    def plan(
        self, folder: Folder, collection: Collection, found: Found, subjects: Subjects, workers: Workers
    ) -> "Extraction":
        settings, files = PhotoSettings.from_json(collection.settings), found.files
        check_settings(settings)
        stored, kept = folder.state.inputs.get(self.name), [file for file in files if file.kept]
        data = model_bytes(folder, settings, photos_in_reach=not kept)
        model = (
            LearntTemplate.from_bytes(data, settings.model) if data is not None and settings.model else None
        )
        # Photos whose points were placed by different weights would differ by an offset, so a study keeps its first
        # weights.
        refiner = model.about.refiner if model else refiner_checksum(collection.models.get(NEWEST))
        if not (kept and collection.points) or any(file.points is not None for file in files):
            collection.scheme, collection.own_template = scheme_in_force(
                files, model, settings, collection.own_template
            )
        if kept and stored:
            now = settings.front_end, collection.point_scheme.name, refiner
            if now != (
                PhotoSettings.from_json(stored.settings).front_end,
                stored.point_scheme.name,
                refiner_checksum(stored.models.get(NEWEST)),
            ):
                raise InputError(
                    f"New settings apply to every photo, and {kept[0].path} or its landmarks are unavailable. "
                    "Connect the drive that holds them, or drop them with `featurex forget`."
                )
        return Extraction(collection, files, settings, refiner, data)

    def look_alike(self, one: Path, other: Path) -> bool:
        try:
            first, second = (
                cv2.resize(
                    decode(read_bytes(path, MAX_INPUT_MEGABYTES)), _COMPARED_SIZE, None, 0, 0, cv2.INTER_AREA
                )
                for path in (one, other)
            )
        except InputError:
            return False
        return bool(cv2.absdiff(first, second).mean() < _ALIKE)

    def assess(self, index: Index, collection: Collection) -> list[Assessment]:
        return assess_photos(index, collection)

    def picture(self, index: Index, collection: Collection, row: int, entry: Entry) -> Picture:
        scheme = collection.point_scheme
        points = to_frame(levelled(index.arrays["landmarks"][row], scheme), 100) + 0.5
        used = entry.facts.get("skin_patches", "").split()
        patches = [corners for name, corners in skin_patches(points, scheme).items() if name in used]
        edge = photo_edge(
            index.arrays["landmarks"][row], points, (entry.facts["width"], entry.facts["height"])
        )
        return Picture(entry.outputs[0], frame_size(100), points, scheme, patches, edge)

    def methods(self, index: Index, collection: Collection) -> str:
        settings, scheme = PhotoSettings.from_json(collection.settings), collection.point_scheme
        found = {
            "refined": "found with MediaPipe's face networks and refined to the Face Research Lab template",
            "mediapipe": "found with MediaPipe's face networks",
            "dlib": "found with dlib's shape predictor",
        }[settings.finder]
        learnt = "placed by regressions that were learnt from digitised examples"
        origin = "read from files" if collection.points else learnt if settings.model else found
        named = (
            f"For alignment and measures, {scheme.named.size} others were {found}. " if scheme.halves else ""
        )
        return (
            f"In each photo, {scheme.shown.size} landmarks were {origin}. {named}"
            f"Faces were aligned on the pupils, {settings.pupil_distance} px apart. For appearance "
            "descriptors they were warped by 21 points to "
            f"{'the sample’s mean' if settings.mean_shape == 'sample' else 'a fixed reference'} shape and "
            f"cut to {settings.crop_size} px, with a pyramid of {settings.levels} levels (factor 1.5)."
        )


@dataclass(frozen=True)
class Extraction:
    collection: Collection
    files: list[InputFile]
    settings: PhotoSettings
    refiner: str  # the checksum of the refiner's weights
    learnt: bytes | None  # the file of a learnt template

    @property
    def ids(self) -> list[str]:
        return [file.id for file in self.files]

    def recipe(self, folder: Folder) -> PhotoRecipe:
        collection, scheme = self.collection, self.collection.point_scheme
        return PhotoRecipe(
            Corrections.load(folder.path, scheme.name),
            self.settings,
            json_digest(self.settings.finder, collection.models),
            scheme,
            tuple(collection.mean),
            self.refiner,
            Model((folder / COPY).resolve(), digest_of(self.learnt)) if self.learnt else None,
        )

    def run(self, folder: Folder, workers: Workers, update: UpdateRecords) -> tuple[Index, int]:
        collection, settings = self.collection, self.settings
        scheme = collection.point_scheme
        networks = {name: digest for name, digest in model_checksums().items() if name.endswith(".tflite")}
        collection.models = networks | {NEWEST: self.refiner}
        if settings.detector == "dlib" and settings.dlib_model:
            collection.models["dlib"] = hashlib.sha256(read_bytes(settings.dlib_model)).hexdigest()
        if settings.mean_shape == "reference" or not collection.mean:
            collection.mean = REFERENCE_SHAPE.ravel().tolist()
        if self.learnt:
            write_atomic(folder / COPY, self.learnt)
        recipe, old = self.recipe(folder), folder.index("photos")
        index, processed = update(recipe, self.files, old)
        erased = folder.decisions.erased_digests
        present = [erased.isdisjoint(entry.digests) for entry in index.made]
        # Unavailable photos cannot be warped again, so the mean is only updated when all photos are available.
        if settings.mean_shape == "sample" and any(present) and not any(file.kept for file in self.files):
            mean = scheme.points(levelled(index.arrays["landmarks"][present], scheme), SALIENT).mean(axis=0)
            collection.mean = mean.round(9).ravel().tolist()
            recipe = replace(recipe, mean=tuple(collection.mean))
            index, again = update(recipe, self.files, index)
            processed = max(processed, again)
        index = completed(folder.path, collection, index, workers)
        for entry in index.entries:
            recipe.corrections.extend(entry.digests, entry.id)
        if collection.own_template and not self.learnt and any(present):
            level = scheme.shown_points(levelled(index.arrays["landmarks"][present], scheme))
            collection.own_template = replace(collection.own_template, pairs=mirror_pairs(level))
        placement.say_turned(index.made)
        return index, processed
