"""A study's raw 3D scans."""

import logging
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from featurex.errors import InputError, counted, listing
from featurex.formats.shapes.labelled import Labelled
from featurex.formats.suffixes import MESH_SUFFIXES, PHOTO_SUFFIXES
from featurex.inputs.assessment import Assessment
from featurex.inputs.kind import Check, Found, Kind, UpdateRecords
from featurex.inputs.recipe import InputFile
from featurex.inputs.scans import naming
from featurex.inputs.scans.atlas import MESH_FILE, MOST_DONORS, StoredAtlas, built_atlas, given_atlas
from featurex.inputs.scans.checks import LIMITS, assess_fits, landmarks_origin
from featurex.inputs.scans.correcting import read_corrections, take_corrections
from featurex.inputs.scans.own_points import own_points
from featurex.inputs.scans.recipe import REVISION, ScanRecipe
from featurex.inputs.scans.units import scale_of
from featurex.inputs.sources import Listings
from featurex.inputs.subjects.linking import Subjects
from featurex.landmarks.networks import model_checksums
from featurex.parallel import Workers
from featurex.report.quality import Picture
from featurex.shape.anchors import Anchors
from featurex.store.corrections import FOLDER, SCANS, Corrections
from featurex.store.documents import DIGEST_LENGTH, json_digest
from featurex.store.folder import Folder
from featurex.store.index import Entry, Index
from featurex.store.state import Collection

log = logging.getLogger("featurex")


class Scans(Kind):
    """The kind of input for raw scans.

    Its settings hold the files `atlas` and `atlas_landmarks`, and any `scales`. They hold `rebuild` and the file of
    `corrections` only until that work is done.
    """

    name, noun, suffixes, companions = "scans", "scan", MESH_SUFFIXES, (".mtl", ".bin", *PHOTO_SUFFIXES)
    columns = ("unit", "guides", "textured", "landmarks", "guessed", *LIMITS, "procrustes_distance")
    checks: ClassVar[dict[str, Check]] = {
        "guide_distance": Check("The mean distance from a fit's points to its guide points", "mm"),
        "strain": Check("How much a fit stretches the atlas", "log ratio", from_shape=True),
        "atlas_distance": Check("A fit's Procrustes distance from the atlas", from_shape=True),
        "missing_share": Check("The share of the face where the scan has no surface", "0 to 1"),
        "hair_share": Check("The share of the forehead that seems to be hair", "0 to 1", from_shape=True),
        "outlier_share": Check("The share of the face where the fit is over 1 mm from the scan", "0 to 1"),
        "surface_distance": Check("The mean distance from the fit to the scan", "mm"),
        "procrustes_distance": Check("The distance from the sample's mean shape", from_shape=True),
    }

    def other_files(self, folder: Folder, collection: Collection) -> list[str | Path]:
        return [folder / FOLDER, *filter(None, map(collection.settings.get, ("atlas", "atlas_landmarks")))]

    def revision(self) -> Any:
        return REVISION, _networks()

    def basis(self, collection: Collection) -> str:
        return collection.atlas.id if collection.atlas else ""

    def plan(
        self, folder: Folder, collection: Collection, found: Found, subjects: Subjects, workers: Workers
    ) -> "Registering":
        textures = _textures(found.listings)
        files = [
            replace(
                file, textures=tuple(textures.get(_family(file.path), ())), scale=scale_of(file, collection)
            )
            for file in found.files
        ]
        stored = StoredAtlas.load(folder.path)
        atlas = None if collection.settings.get("rebuild") else stored
        path = Path(collection.settings.get("atlas") or folder / MESH_FILE)
        # The study's own copy of its atlas is that atlas, and so is one whose file is unavailable.
        if path.resolve() != (folder / MESH_FILE).resolve() and (path.exists() or not stored):
            atlas = given_atlas(path, stored)
        if any(file.path == path for file in files):
            log.warning(
                "%s is both the atlas and a scan. If it is not a subject's scan, move it out of that folder.",
                path,
            )
        kept = [file for file in files if file.kept]
        if kept and stored and atlas is not stored:
            raise InputError(
                f"A new atlas applies to every scan, and {kept[0].path} or its guide points are unavailable. "
                "Connect them, or drop them with `featurex forget`."
            )
        landmarks = collection.settings.get("atlas_landmarks")
        own = own_points(folder, Path(landmarks), atlas, is_saved=atlas is stored) if landmarks else None
        corrections = collection.settings.get("corrections")
        given = read_corrections(Path(corrections), files) if corrections else {}
        return Registering(collection, files, atlas, atlas is stored, own, given)

    def assess(self, index: Index, collection: Collection) -> list[Assessment]:
        return assess_fits(index)

    def picture(self, index: Index, collection: Collection, row: int, entry: Entry) -> Picture:
        from featurex.scans.portrait import marks

        facts, fit = entry.facts, index.arrays["landmarks"][row]
        points = naming.points_of(entry, fit, index.common)
        if "frame" in facts:
            pixels = marks({name: np.append(point, 1) @ facts["frame"] for name, point in points.items()})
        else:
            # An earlier release marked the atlas's own points, from which its picture's projection follows.
            marked, pixels = fit[index.common["point_vertices"]], np.array(facts["marks"])
            middle, centre = marked.mean(axis=0), pixels.mean(axis=0)
            named = np.reshape(list(points.values()), (-1, 3))
            pixels = (named - middle) @ np.linalg.lstsq(marked - middle, pixels - centre)[0] + centre
        return Picture(entry.outputs[0], tuple(facts["picture"]), pixels)

    def methods(self, index: Index, collection: Collection) -> str:
        if not (atlas := collection.atlas):
            return "No scan could be registered."
        if not atlas.file:
            origin = f"a symmetric atlas built from {atlas.scans} of the scans"
        elif any(Path(entry.file).stem == Path(atlas.file).stem for entry in index.entries):
            origin = "one subject's scan"  # whose name is an id
        else:
            origin = f"the atlas {Path(atlas.file).name}"
        return (
            f"Scans were registered to {origin} ({atlas.vertices:,} vertices). Guide points were "
            f"{'read from files where given, and otherwise ' if collection.points else ''}found with "
            "MediaPipe's face networks on shaded views. A scaled rigid fit was followed by a non-rigid fit "
            "under a Gaussian-process prior. The fit was repeated on the mirrored scan, and the two were "
            f"averaged for the symmetric shape. {_how_points_were_placed(index, collection)}"
        )


@dataclass(frozen=True)
class Registering:
    """The plan for registering a study's scans. If it has no `atlas`, one is built from the scans."""

    collection: Collection
    files: list[InputFile]
    atlas: StoredAtlas | None
    is_saved: bool
    own: Anchors | None  # the lab's points on the atlas
    given: dict[str, Labelled]  # by id, the points in a file of corrections

    @property
    def ids(self) -> list[str]:
        return [file.id for file in self.files]

    def run(self, folder: Folder, workers: Workers, update: UpdateRecords) -> tuple[Index, int]:
        collection, atlas = self.collection, self.atlas or built_atlas(self._donors(folder), workers)
        if atlas and not (self.atlas and self.is_saved):
            atlas.save(folder.path)
        collection.atlas, collection.models = atlas.origin if atlas else None, _networks()
        collection.settings.pop("rebuild", None)
        path = collection.settings.pop("corrections", None)
        folder.save()
        if atlas:
            _advise(atlas, len(self.files), is_new=self.atlas is None)

        recipe, old = recipe_of(folder, collection), folder.index("scans")
        earlier = old.common if old else {}

        def updated(index: Index | None) -> tuple[Index, int]:
            index, processed = update(recipe, self.files, index)
            return naming.with_names(folder, index, atlas, self.own, earlier) if atlas else index, processed

        index, processed = updated(old)
        if path:
            # Only the scans' present points tell which of the file's are corrections.
            take_corrections(Path(path), self.given, self.files, index, recipe.corrections)
            index, refitted = updated(index)
            processed = min(processed + refitted, len(self.files))
        for entry in (entry for entry in index.made if entry.facts.get("corrected")):
            recipe.corrections.extend(entry.digests, entry.id)
        _report_other_units(self.files, index)
        _report_earlier_fits(index)
        return index, processed

    def _donors(self, folder: Folder) -> list[InputFile]:
        """Choose the scans that may shape the atlas. A subject who has withdrawn must not shape it."""
        excluded = {digest for each in folder.decisions.exclusions for digest in each.digests}
        files = [file for file in self.files if not file.kept]
        return [file for file in files if not excluded or file.digest[:DIGEST_LENGTH] not in excluded]


def recipe_of(folder: Folder, collection: Collection) -> ScanRecipe:
    atlas, corrections = collection.atlas, Corrections.load(folder.path, SCANS)
    return ScanRecipe(
        folder.path.resolve(), atlas.id if atlas else None, json_digest(_networks()), corrections
    )


def _how_points_were_placed(index: Index, collection: Collection) -> str:
    ways = Counter(landmarks_origin(entry.facts) for entry in index.made)
    sentences = []
    if ways["automatic"] or ways["corrected"]:
        sentences.append(
            "Anatomical points were placed on each scan’s own surface and texture, by local regressions and the "
            "bends of the profile, and those of the eyes and lips steered its fit. A point where a scan had no "
            "surface was taken from its fit."
        )
    if ways["corrected"]:
        sentences.append(f"Points were corrected by hand on {counted(ways['corrected'], 'scan')}.")
    if ways["carried"]:
        sentences.append(
            f"For {counted(ways['carried'], 'scan')} that an earlier version of featurex fitted, anatomical points "
            "were placed on a mean face or the atlas and carried to each fit, which they did not steer."
        )
    if "atlas_landmarks" in collection.settings:
        sentences.append("The lab’s own points on the atlas were carried to each fit.")
    return " ".join(sentences)


def _networks() -> dict[str, str]:
    return {name: digest for name, digest in model_checksums().items() if name.endswith(".tflite")}


def _advise(atlas: StoredAtlas, scans: int, is_new: bool) -> None:
    donors = atlas.origin.scans or MOST_DONORS
    if not is_new and 2 * donors < min(scans, MOST_DONORS):
        log.warning(
            "The study's atlas was built from only %s. Give `rebuild_atlas` to use more scans.",
            counted(donors, "scan"),
        )
    if "mirror" not in atlas.arrays:
        log.warning("The atlas's vertices do not come in mirror pairs, so asymmetry cannot be measured.")


def _textures(listings: Listings) -> dict[tuple[Path, str], list[tuple[str, int]]]:
    """List the files that are named like a scan's texture. A scan is fitted again when they come or go."""
    found = defaultdict(list)
    for files in filter(None, listings.values()):
        for file in files.values():
            if (path := Path(file.path)).suffix.lower() not in MESH_SUFFIXES:
                found[_family(path)].append((path.name, file.size))
    return found


def _family(path: Path) -> tuple[Path, str]:
    return path.parent, path.name.partition(".")[0]


def _report_other_units(files: list[InputFile], index: Index) -> None:
    stated = {file.id: file.scale for file in files}
    if others := [entry for entry in index.made if stated[entry.id] not in (None, entry.facts["unit_mm"])]:
        log.warning(
            "With your `unit` or `scale`, these scans would have no human size. They were read in another unit: %s.",
            listing([f"{entry.id} ({entry.facts['unit']})" for entry in others], 4),
        )


def _report_earlier_fits(index: Index) -> None:
    earlier = [entry.id for entry in index.made if landmarks_origin(entry.facts) == "carried"]
    if 0 < len(earlier) < len(index.made):
        log.warning(
            "These scans are unavailable, so they keep the fits and named points of an earlier version of featurex: "
            "%s. That alone makes them differ from the others. Connect them before you compare them.",
            listing(earlier),
        )
