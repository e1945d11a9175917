"""Adding a folder or a file to a study's sources, and finding sources again that have moved."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

from featurex.errors import InputError
from featurex.inputs.kind import Kind
from featurex.inputs.passed_over import passed_over
from featurex.inputs.photos.settings import PhotoSettings
from featurex.inputs.points import POINT_SUFFIXES, check_points
from featurex.inputs.sources import files_at, list_files, listing_of
from featurex.parallel import Workers
from featurex.store.documents import json_digest
from featurex.store.folder import Folder
from featurex.store.index import Index
from featurex.store.state import Collection, Source
from featurex.tracking.files import input_files
from featurex.tracking.missing import last_known

log = logging.getLogger("featurex")
# A source replaces another if it holds this share of the other's inputs. A sample of that size is compared.
_COPY, _ENOUGH_TO_COMPARE = 0.8, 40


def with_sources(
    folder: Folder,
    kind: Kind,
    paths: Sequence[Path],
    points: Path | None,
    clear_points: bool,
    workers: Workers,
) -> Collection:
    """Return a copy of the study's collection with these sources and their `points` added."""
    collection = deepcopy(folder.state.inputs.get(kind.name, Collection()))
    index, known = last_known(folder, kind.name), list(collection.sources)
    if clear_points:
        collection.points = None
        for source in known:
            source.points = []
    given = [_add(folder, kind, collection, path) for path in paths]
    for new in (source for source in given if source not in known and Path(source.path).exists()):
        for other in (source for source in known if source in collection.sources and source.followed):
            if _replaces(kind, new, other, index, workers):
                log.warning("%s takes the place of %s in this study.", new.path, other.path)
                brought = [_moved_with_source(each, other, new) for each in other.points]
                new.points += [each for each in brought if each not in new.points]
                collection.points = collection.points and _moved_with_source(collection.points, other, new)
                collection.sources.remove(other)
    if kind.has_records:
        _check_names(kind, collection, {source.key for source in given}, index, points)
    if points:
        collection.points = str(points.resolve())
        for source, path in zip(given, paths, strict=True):
            # Points for a part of a source leave those of the rest in force.
            others = [] if Path(source.path) == path.resolve() else source.points
            source.points = [*(each for each in others if each != collection.points), collection.points]
    return collection


def _add(folder: Folder, kind: Kind, collection: Collection, path: Path) -> Source:
    """Return the source that holds this path, and add a new source if the study has none."""
    whole = path.resolve()
    if whole.is_relative_to(folder.path.resolve()):
        raise InputError(f"{path} is inside the study {folder.path}. Give the study a folder of its own.")
    if not path.exists():
        raise InputError(f"{path} does not exist. Give the folder that holds the {kind.name}.")
    for source in collection.sources:
        if source.followed and whole.is_relative_to(source.path):
            return source
    if not any(
        name.lower().endswith(kind.suffixes) and file.size
        for name, file in list_files(path, kind.suffixes).items()
    ):
        cause = f"{path} holds no {kind.name}, or only empty files. Give files that end in {', '.join(kind.suffixes)}."
        raise InputError(" ".join([cause, *passed_over(kind, path)]))
    keys = [source.key for source in collection.sources]
    collection.sources.append(Source(str(whole), json_digest(str(whole), keys)))
    return collection.sources[-1]


def _replaces(kind: Kind, new: Source, other: Source, index: Index, workers: Workers) -> bool:
    """Tell whether a new source lies around another, is a copy of it, or is where it has moved."""
    if Path(other.path).is_relative_to(new.path) and listing_of(other, kind.suffixes):
        return True
    entries = [entry for entry in index.entries if entry.source == other.key]
    some = [entry for entry in entries if entry.digests][:: 1 + len(entries) // _ENOUGH_TO_COMPARE]
    if not some:
        return False
    found = kind.digests_in(new, some, workers)
    return sum(entry.digest in found for entry in some) >= _COPY * len(some)


def _moved_with_source(points: str, old: Source, new: Source) -> str:
    """Return the new place of landmark files that lay among the photos of a source that has moved."""
    if Path(points).is_relative_to(old.path) and not Path(old.path).is_relative_to(new.path):
        moved = Path(new.path, Path(points).relative_to(old.path))
        if files_at(moved, POINT_SUFFIXES):
            return str(moved)
    return points


def _check_names(
    kind: Kind, collection: Collection, given: set[str], index: Index, points: Path | None
) -> None:
    """Refuse a new source that has a different input under a known name, as when two sites both count from 1."""
    files = input_files(collection, kind.listings(collection), kind.suffixes, index)
    by_id, settled = {file.id: file for file in files}, {entry.source for entry in index.entries}
    for file in files:
        other = by_id.get(file.namesake)
        if other and file.source not in settled and not kind.look_alike(file.path, other.path):
            raise InputError(
                f"{file.path} and the study's {other.path} are different {kind.name} of the same name. Rename "
                "one of them. If both show one subject, give a folder that holds both. If the first file replaces "
                "the second, use `featurex forget` on the old folder."
            )
    if points and (own := [file for file in files if file.source in given]):
        check_points(points, own, kind.noun)


def moved_with_study(folder: Folder, path: str) -> str:
    """Return the place that a path has if it moved with the study, or the path itself if nothing is there."""
    with suppress(ValueError):  # It was on another drive.
        moved = Path(os.path.normpath(folder.path.resolve() / os.path.relpath(path, folder.state.location)))
        if moved.exists():
            return str(moved)
    return path


def relocate(folder: Folder, kind: Kind, collection: Collection) -> bool:
    """Follow the sources that were moved or copied with the study, and tell whether there were any."""
    index, any_moved = last_known(folder, kind.name), False
    for source in collection.sources:
        moved = Source(moved_with_study(folder, source.path), source.key)
        # Another project's folder may lie in the same place, so its content must agree.
        if moved.path != source.path and _replaces(kind, moved, source, index, Workers()):
            source.path, any_moved = moved.path, True
            source.points = [moved_with_study(folder, path) for path in source.points]
    if any_moved and collection.points:
        collection.points = moved_with_study(folder, collection.points)
    if any_moved and PhotoSettings.from_json(collection.settings).model:
        collection.settings["detector"] = moved_with_study(folder, collection.settings["detector"])
    return any_moved
