"""The `export` command, which writes landmarks for other programs."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from featurex.analyses import standardising
from featurex.errors import InputError, counted, listing
from featurex.formats.shapes import PhotoLink, Shapes, write_shapes
from featurex.formats.shapes.images import PhotoFinder, from_top
from featurex.formats.shapes.names import path_of
from featurex.formats.shapes.registry import SPECIMEN_ENCODERS
from featurex.inputs.sample import Sample
from featurex.inputs.scans.naming import named_points
from featurex.inputs.shapes.reading import curves_of, photo_of
from featurex.inputs.snapshot import Snapshot
from featurex.schemes import SCHEMES
from featurex.store.index import Entry
from featurex.store.state import Collection
from featurex.workspace.kept_outputs import delivering_faces
from featurex.workspace.output_guard import check_output

log = logging.getLogger("featurex")


def landmarks_of(
    snapshot: Snapshot,
    source: str | None,
    with_hidden: bool = False,
    apart: bool = False,
    standardised: bool = False,
) -> Shapes:
    """Return the landmarks of the inputs that have not failed, in each input's own coordinates.

    Scans in different units are all given in millimetres, so that their sizes can be compared. With `apart`, each
    scan keeps its own unit.
    """
    sample = snapshot.sample(snapshot.shape_kind(source), parts=())
    kept = _ids_to_give(snapshot.rosters[sample.kind].rows, with_hidden)
    rows = np.flatnonzero([entry.id in kept for entry in sample.index.made])
    ids = [sample.index.made[row].id for row in rows]
    sample = replace(sample, rows=rows, ids=ids, subjects=ids)
    if standardised:
        sample = _standardised(sample)
    entries, points = sample.entries, np.require(sample.points, requirements="W")
    lines = None
    if sample.collection.own_template:
        points, lines = (
            sample.collection.point_scheme.shown_points(points),
            sample.collection.own_template.lines,
        )
    points /= _units_mm(entries, apart)[:, None, None]
    if not apart and len(units := {entry.facts.get("unit", "") for entry in entries}) > 1:
        log.info(
            "The scans are in several units (%s), so all are given in millimetres.", listing(sorted(units))
        )
    ids, files = [entry.id for entry in entries], [entry.file for entry in entries]
    # Standardised points do not lie on their photos.
    photos = {} if standardised else _photo_links(snapshot, sample.kind, entries)
    return from_top(Shapes(ids, points, sample.triangles, files, curves_of(sample.index), photos, lines))


def _units_mm(entries: Sequence[Entry], apart: bool) -> np.ndarray:
    """Return, for each input, the length in millimetres of the unit in which its points are given."""
    units = np.array([entry.facts.get("unit_mm", 1) for entry in entries])
    return units if apart or len(set(units)) <= 1 else np.ones(len(units))


def _standardised(sample: Sample) -> Sample:
    if sample.kind != "photos":
        raise InputError(
            f"Only photos have standardised points, and {sample.kind} do not. Leave out `standardised`."
        )
    kept = standardising.for_analysis(sample, as_photographed=False)
    if lost := sorted(set(sample.ids) - set(kept.ids)):
        log.warning(
            "Left out %s, in which %s: %s.",
            counted(len(lost), "photo"),
            standardising.TOO_TURNED,
            listing(lost, 12),
        )
    return kept


def _ids_to_give(rows: Sequence[Mapping], with_hidden: bool) -> set[str]:
    """Return the ids of the faces to export, and report the faces whose points are unreliable.

    Another program could not tell guessed points, or the points of another photo, from real ones.
    """
    ids = {row["id"] for row in rows if row["status"] != "failed"}
    hidden = [row["id"] for row in rows if row["id"] in ids and (row.get("hidden") or row.get("withheld"))]
    if not hidden:
        return ids
    faces = (
        f"{counted(len(hidden), 'face')} with guessed points on a hidden or cut-off part, or with points that "
        f"do not fit the photo: {listing(hidden, 12)}."
    )
    if with_hidden:
        log.warning("Included %s", faces)
        return ids
    notice = f"Left out {faces} Use `featurex accept` if the points are right, or give `with_hidden`."
    if len(hidden) == len(ids):
        raise InputError(f"No face remains. {notice}")
    log.warning("%s", notice)
    return ids.difference(hidden)


def _by_name(snapshot: Snapshot, kind: str, shapes: Shapes, format: str) -> Shapes:
    if format in ("obj", "ply", "tem"):
        raise InputError(
            f"The {format} format holds a whole mesh or template. Export named points as csv, tps or fcsv."
        )
    collection = snapshot.folder.state.inputs[kind]
    if kind == "scans":
        index = snapshot.indexes[kind]
        entries = [index.made[index.rows[id]] for id in shapes.ids]
        units = _units_mm(entries, apart=format in SPECIMEN_ENCODERS)[:, None]
        named = {name: points / units for name, points in named_points(index, entries).items()}
    elif not collection.own_template and (scheme := SCHEMES.get(collection.scheme or "")):
        named = {name: scheme.point(shapes.points, name) for name in scheme.names}
    else:
        raise InputError(
            f"The {kind} in {snapshot.folder.path} have no anatomical names. Leave out `points`."
        )
    if format not in ("csv", "fcsv", "mrk.json"):
        log.info("The %s format holds no names. The points' order is: %s.", format, ", ".join(named))
    points = np.stack(list(named.values()), axis=1)
    return replace(shapes, points=points, triangles=None, curves=[], labels=tuple(named))


def _photo_links(snapshot: Snapshot, kind: str, entries: Sequence[Entry]) -> dict[str, PhotoLink]:
    """Return the photo that each input's points lie on, by the input's id."""
    collection = snapshot.folder.state.inputs[kind]
    if kind == "photos":
        return {
            entry.id: PhotoLink(str(_path_of(entry, collection)), entry.facts["height"]) for entry in entries
        }
    finder, links, own_photos = PhotoFinder(), {}, {}
    if "photos" in snapshot.indexes:
        own_photos = _photo_links(snapshot, "photos", snapshot.indexes["photos"].made)
    for entry in entries:
        if link := photo_of(entry, collection):
            link = finder.located(link, _path_of(entry, collection))
            if not link.height and (own := own_photos.get(entry.id)):
                link = replace(link, path=own.path, height=own.height)
            links[entry.id] = link
    return links


def _path_of(entry: Entry, collection: Collection) -> Path:
    source = next(Path(each.path) for each in collection.sources if each.key == entry.source)
    return source if source.is_file() else source / entry.file


def _relative_to(folder: Path, photo: PhotoLink) -> PhotoLink:
    """Give a photo a relative path, so that an export and its photos can move together."""
    if photo.height and Path(photo.path).anchor == folder.anchor:
        return replace(photo, path=Path(os.path.relpath(photo.path, folder)).as_posix())
    return photo


def export(
    snapshot: Snapshot,
    path: Path,
    format: str,
    source: str | None,
    with_hidden: bool = False,
    named: bool = False,
    standardised: bool = False,
) -> list[Path]:
    check_output(snapshot, path)
    shapes = landmarks_of(snapshot, source, with_hidden, format in SPECIMEN_ENCODERS, standardised)
    if named:
        shapes = _by_name(snapshot, snapshot.shape_kind(source), shapes, format)
    folder = path.resolve().parent
    shapes = replace(shapes, photos={id: _relative_to(folder, photo) for id, photo in shapes.photos.items()})
    holders = {path_of(id): [id] for id in shapes.ids} if format in SPECIMEN_ENCODERS else {}
    with delivering_faces(snapshot, path, shapes.ids, holders, f"*.{format}") as scratch:
        files = [path / file.relative_to(scratch) for file in write_shapes(shapes, format, scratch)]
    size = f"{counted(len(shapes.ids), 'specimen')} of {counted(shapes.points.shape[1], 'point')}"
    log.info("Wrote %s to %s.", counted(len(files), "file") if holders else size, path)
    return files
