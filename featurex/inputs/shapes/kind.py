"""Keep a study's imported landmarks or meshes up to date, and check them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, ClassVar

import numpy as np

from featurex.errors import InputError, counted, listing
from featurex.formats.shapes.registry import READERS
from featurex.formats.tables import fold
from featurex.inputs.assessment import Assessment, check_shapes
from featurex.inputs.kind import Check, Found, Kind, UpdateRecords
from featurex.inputs.shapes.mirrored import TURNED, refuse_mirrored, turned_back
from featurex.inputs.shapes.missing import ESTIMATED, with_estimates
from featurex.inputs.shapes.reading import curves_of, describe_curves, labels_of, read_source
from featurex.inputs.shapes.template import settings_of, template_files, template_of
from featurex.inputs.subjects.linking import Subjects
from featurex.parallel import Workers
from featurex.report.quality import Picture
from featurex.schemes import SCHEMES, scheme_like
from featurex.store.folder import Folder
from featurex.store.index import Entry, Index
from featurex.store.state import Collection, Source

log = logging.getLogger("featurex")
# Raise this number when the same files would give other specimens.
REVISION = 1
_WITH_FIELDS = (".tps", ".csv", ".tsv", ".xlsx", ".txt")  # formats in which several fields may be the id
_PICTURE_SIDE, _MOST_DRAWN = 320, 500


class ImportedShapes(Kind):
    """This kind of input holds imported specimens. When a source changes, all of it is read again."""

    name, noun, suffixes = "shapes", "shape", tuple(READERS)
    columns, has_records = ("procrustes_distance", TURNED, ESTIMATED), False
    checks: ClassVar[dict[str, Check]] = {
        "procrustes_distance": Check("The distance from the sample's mean shape", from_shape=True)
    }

    def revision(self) -> Any:
        return REVISION

    def described_in(self, collection: Collection) -> list[str]:
        return template_files(collection)

    def plan(
        self, folder: Folder, collection: Collection, found: Found, subjects: Subjects, workers: Workers
    ) -> "Import":
        old, erased = folder.index(self.name), folder.decisions.erased_digests
        sizes = collection.settings.get("photo_sizes", {})
        # An erased subject who is let in again must be read again.
        is_outdated = collection.settings.get("erased", 0) != len(erased)
        is_outdated |= bool(old and self.may_be_misnamed(old, collection, subjects))
        is_outdated |= collection.settings.get("revision", 0) != REVISION
        estimate = settings_of(collection).estimate_missing
        is_outdated |= collection.settings.get("estimated", False) != estimate
        parts, read = {}, 0
        for source in collection.sources:
            files = found.listings[source.key]
            if old and not (files and (source.key in found.changed or is_outdated)):
                parts[source.path] = _selected(old, [e.source == source.key for e in old.entries])
            elif files:
                size = sizes.get(source.key)
                parts[source.path] = read_source(
                    source, workers, subjects, size and tuple(size), log.warning, estimate
                )
                read += len(parts[source.path].entries)
        index = with_estimates(_joined({path: part for path, part in parts.items() if part.entries}))
        scheme = None if "triangles" in index.common else scheme_like(index.arrays["landmarks"])
        collection.scheme = scheme.name if scheme else None
        collection.template = template_of(collection, index)
        collection.settings = {
            "erased": len(erased),
            "photo_sizes": sizes,
            "tables": subjects.naming_digest,
            "template": collection.settings.get("template", {}),
            "estimated": estimate,
            "revision": REVISION,
        }
        return Import(turned_back(index, scheme), read)

    def may_be_misnamed(self, index: Index, collection: Collection, subjects: Subjects) -> bool:
        if not subjects.tables or collection.settings.get("tables") in (None, subjects.naming_digest):
            return False
        return any(
            e.file.lower().endswith(_WITH_FIELDS) and not subjects.has_row(e.id) for e in index.entries
        )

    def digests_in(self, source: Source, entries: Sequence[Entry], workers: Workers) -> set[str]:
        try:
            return {
                entry.digest for entry in read_source(source, workers, Subjects(), None, log.debug).entries
            }
        except InputError:  # It is reported when the source is read with its settings.
            return set()

    def assess(self, index: Index, collection: Collection) -> list[Assessment]:
        assessments = [
            Assessment(
                {TURNED: facts.get(TURNED, ""), ESTIMATED: " ".join(map(str, facts.get(ESTIMATED, ())))}
            )
            for facts in (entry.facts for entry in index.made)
        ]
        landmarks, scheme = index.arrays["landmarks"], SCHEMES.get(collection.scheme or "")
        shapes = landmarks[:, scheme.on_face] if scheme else landmarks
        if (mirrored := refuse_mirrored(landmarks, scheme, assessments)).any():
            # They would pull the mean from which the others are judged.
            check_shapes(shapes[~mirrored], list(compress(assessments, ~mirrored)))
        else:
            check_shapes(shapes, assessments)
        return assessments

    def picture(self, index: Index, collection: Collection, row: int, entry: Entry) -> Picture:
        shape = index.arrays["landmarks"][row]
        points = shape[:: 1 + len(shape) // _MOST_DRAWN]
        flat = points[:, :2] * ([1, -1] if shape.shape[1] == 3 else 1)
        middle, span = (flat.min(axis=0) + flat.max(axis=0)) / 2, max(np.ptp(flat, axis=0).max(), 1e-12)
        drawn = ((flat - middle) / span * 0.9 + 0.5) * _PICTURE_SIDE
        return Picture(None, (_PICTURE_SIDE, _PICTURE_SIDE), drawn, SCHEMES.get(collection.scheme or ""))

    def methods(self, index: Index, collection: Collection) -> str:
        _, points, dims = index.arrays["landmarks"].shape
        sentence = f"Shapes of {points:,} points in {dims}D were imported."
        if curves := curves_of(index):
            sentence += f" {describe_curves(curves)}"
        if estimated := [entry.facts[ESTIMATED] for entry in index.made if ESTIMATED in entry.facts]:
            sentence += (
                f" Thin-plate splines from the complete specimens’ mean estimated "
                f"{counted(sum(map(len, estimated)), 'missing point')} in {counted(len(estimated), 'specimen')}."
            )
        if turned := sum(bool(entry.facts.get(TURNED)) for entry in index.made):
            sentence += f" {counted(turned, 'mirrored specimen')} had an axis reversed."
        return sentence


@dataclass(frozen=True)
class Import:
    index: Index
    read: int

    @property
    def ids(self) -> list[str]:
        return [entry.id for entry in self.index.entries]

    def run(self, folder: Folder, workers: Workers, update: UpdateRecords) -> tuple[Index, int]:
        return self.index, self.read


def _selected(index: Index, chosen: Sequence[bool]) -> Index:
    if all(chosen):
        return index
    pairs = list(zip(index.entries, chosen, strict=True))
    rows = np.array([taken for entry, taken in pairs if not entry.failure], bool)
    entries = [entry for entry, taken in pairs if taken]
    return Index(entries, {"landmarks": index.arrays["landmarks"][rows]}, index.common)


def _joined(parts: dict[str, Index]) -> Index:
    """Join the indexes of several sources, given by path. A specimen that is in two sources counts once."""
    if len(parts) < 2:
        return next(iter(parts.values()), Index([], {"landmarks": np.empty((0, 0, 2))}))
    (first_path, first), known, kept = next(iter(parts.items())), dict[str, tuple[str, Entry]](), []
    named = next(filter(labels_of, parts.values()), first)
    for path, part in parts.items():
        same_mesh = all(
            np.array_equal(first.common.get(name, ()), part.common.get(name, ()))
            for name in ("triangles", "curves")
        )
        if part.arrays["landmarks"].shape[1:] != first.arrays["landmarks"].shape[1:] or not same_mesh:
            raise InputError(
                f"{path} has other points, curves or triangles than the study's {first_path}. Import it into another "
                "study, or use `featurex forget` on one of the two files."
            )
        if clashes := [e.id for e in part.entries if e.id in known and known[e.id][1].digest != e.digest]:
            raise InputError(
                f"{path} and {known[clashes[0]][0]} give different specimens the same ids ({listing(clashes, 4)}). "
                "Give each specimen an id of its own or, if one file replaces the other, use `featurex forget` "
                "on the old file."
            )
        part = _in_order(part, labels_of(named), path)
        kept.append(_selected(part, [entry.id not in known for entry in part.entries]))
        known |= {entry.id: (path, entry) for entry in part.entries}
    landmarks = np.concatenate([part.arrays["landmarks"] for part in kept])
    return Index([entry for part in kept for entry in part.entries], {"landmarks": landmarks}, named.common)


def _in_order(part: Index, labels: list[str], path: str) -> Index:
    """Put a source's named points in the order of the study's `labels`. Points with no names keep their order."""
    places = {fold(label): place for place, label in enumerate(labels_of(part))}
    order = [places.get(fold(label), place) for place, label in enumerate(labels)]
    if order == list(range(len(labels))):
        return part
    if absent := [label for label in labels if fold(label) not in places]:
        raise InputError(
            f"{path} has its points in another order than the study's other specimens, and has no point named "
            f"{listing(absent, 3)}. Give the points the same names in every file."
        )
    log.info("The points in %s were matched to the study's points by name.", path)

    def renumbered(entry: Entry) -> Entry:
        points = sorted(order.index(point - 1) + 1 for point in entry.facts[ESTIMATED])
        return replace(entry, facts=entry.facts | {ESTIMATED: points})

    entries = [renumbered(entry) if ESTIMATED in entry.facts else entry for entry in part.entries]
    return Index(entries, {"landmarks": part.arrays["landmarks"][:, order]})
