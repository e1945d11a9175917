"""From study format 2 to today's. Format 1 passes through these steps too."""

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from featurex.formats.files import write_arrays
from featurex.inputs.scans.atlas import ARRAY_FILE
from featurex.inputs.subjects.linking import Subjects, free_name
from featurex.landmarks import framing
from featurex.schemes import Scheme
from featurex.store.corrections import Corrections
from featurex.store.decisions import Decisions, Exclusion
from featurex.store.folder import Folder
from featurex.store.index import DAMAGE, Entry, Index, pack, read_arrays, unpack
from featurex.store.records import read_record, record_names, write_record
from featurex.store.state import FORMAT_VERSION, State
from featurex.workspace.migration import format_1

Saved = dict[str, Any]
_HASH_PREFIX = "like-"


def state(saved: Saved) -> State:
    for collection in saved["inputs"].values():
        if atlas := collection["atlas"]:
            atlas["id"] = atlas["stamp"]
    return msgspec.convert(saved | {"format": FORMAT_VERSION}, State)


def index(folder: Folder, kind: str) -> Index | None:
    """Read a kind's index, or return None if it is lost."""
    try:
        arrays = read_arrays(Index.path(folder.path, kind))
        landmarks = iter(arrays.get("landmarks", ()))
        entries = [
            _entry(folder, kind, each, None if each["failure"] else next(landmarks, None))
            for each in unpack(arrays["entries"])
        ]
    except DAMAGE:
        return None
    return Index.of(entries, arrays)


def _entry(folder: Folder, kind: str, saved: Saved, landmarks: np.ndarray | None) -> Entry:
    if "seen" not in saved:
        return Entry(**saved)  # A migration that was cut short wrote it.
    entry = msgspec.convert(saved | {"stats": saved["seen"]}, Entry)
    if not (entry.source and entry.outcome):
        entry = format_1.entry(folder, kind, entry, saved["checksums"], landmarks)
    if kind == "photos" and landmarks is not None:
        scheme = folder.state.inputs[kind].point_scheme
        entry = replace(entry, facts=entry.facts | _parts_at_edge(entry.facts, landmarks, scheme))
    # Only the file's own digest was noted of imported specimens, and of everything in format 1.
    was_decoded = not entry.failure or (kind == "shapes" and not entry.failure.startswith("No points"))
    return replace(entry, contents=entry.contents or ([entry.short_digest] if was_decoded else []))


def _parts_at_edge(facts: Saved, landmarks: np.ndarray, scheme: Scheme) -> Saved:
    """Tell the parts that only come near the photo's edge from the cut-off ones. Format 2 counted both as cut off."""
    placed = (facts["width"], facts["height"]), landmarks, scheme
    at_edge = framing.parts_at_edge(*placed)
    only_near = set(at_edge).difference(framing.parts_past_edge(*placed))
    return {
        "at_edge": at_edge,
        "cut_off": [part for part in facts.get("cut_off", []) if part not in only_near],
    }


def decisions(folder: Folder, saved: Saved) -> Decisions:
    if isinstance(saved.get("accepted", {}), dict):
        return msgspec.convert(saved, Decisions)
    found = Decisions(msgspec.convert(saved["exclusions"], list[Exclusion]))
    for exclusion in found.exclusions:
        hashes = [each for each in exclusion.digests if each.startswith(_HASH_PREFIX)]
        exclusion.digests = [each for each in exclusion.digests if each not in hashes]
        exclusion.picture_hashes = [each.removeprefix(_HASH_PREFIX) for each in hashes]
    accepted = set(saved["accepted"])
    for kind, each in ((kind, each) for kind, each in folder.indexes.items() if each):
        for entry, exclusions in zip(each.entries, found.covering(each.entries), strict=True):
            for exclusion in (exclusion for exclusion in exclusions if not exclusion.of_subject):
                exclusion.kind = kind
            if entry.has_any(accepted):
                found.accept(entry, each.points_of(entry))
        # These were made while their file could not be decoded, and so can hold only by name.
        nobody = {(entry.id, entry.short_digest) for entry in each.entries if not entry.digests}
        for exclusion in found.exclusions:
            if not exclusion.of_subject and any((exclusion.name, d) in nobody for d in exclusion.digests):
                exclusion.kind = kind
    return found


def with_names(subjects: Subjects) -> Subjects:
    """Name each table, and mark Stata's files to be read again, because their decimals were stored inexactly."""
    tables: list = []
    for each in subjects.tables:
        if (each.file or "").lower().endswith(".dta"):
            each = replace(each, digest=None)
        tables.append(replace(each, name=each.name or free_name(each.file, tables)))
    return replace(subjects, tables=tables)


def rewrite_files(folder: Folder) -> None:
    """Save the records, the indexes, the corrections and the atlas in today's form."""
    for kind, each in folder.indexes.items():
        indexed = {entry.record: entry for entry in each.entries} if each else {}
        for name in record_names(folder.path, kind):
            try:
                arrays = read_arrays(folder / name)
                entry = _entry(folder, kind, unpack(arrays.pop("entry")), arrays.get("landmarks"))
            except DAMAGE:
                continue
            # The index knows more of a record than the record does, unless a kill came between the two.
            known = indexed.get(name, entry)
            write_record(folder.path, known if known.outcome == entry.outcome else entry, arrays)
        if each:
            folder.save_index(kind, each)
    if photos := folder.indexes.get("photos"):
        _complete_corrections(folder, photos)
    try:
        arrays = read_arrays(folder / ARRAY_FILE)
    except DAMAGE:
        return
    about = {"id" if name == "stamp" else name: value for name, value in unpack(arrays["about"]).items()}
    write_arrays(folder / ARRAY_FILE, arrays | {"about": pack(about)})


def _complete_corrections(folder: Folder, photos: Index) -> None:
    """Note which points each correction moved, and let an accepted one stand against its landmark file.

    A correction that nobody accepted is flagged until the user decides between it and the file.
    """
    corrections = Corrections.load(folder.path, folder.state.inputs["photos"].point_scheme.name)
    for entry in photos.made:
        if (saved := corrections.saved(entry.digests)) is None or saved.fixed or saved.replaced:
            continue
        points = np.array(saved.landmarks)
        uncorrected = read_record(folder / entry.record)[1].get("uncorrected")
        if uncorrected is None or uncorrected.shape != points.shape:
            continue
        moved = abs(points - uncorrected).max(axis=1) > 1e-6
        is_accepted = folder.decisions.is_accepted(entry, photos.points_of(entry))
        corrections.set(
            entry.digests,
            entry.id,
            points,
            pupils=saved.pupils,
            replaced=uncorrected.tolist() if is_accepted else [],
            # Where all have moved, the whole face was fitted.
            fixed=[] if moved.all() else np.flatnonzero(moved).tolist(),
        )
