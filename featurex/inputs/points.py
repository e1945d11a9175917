"""The matching of landmark files and guide points to photos or scans by name."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from featurex.errors import InputError, counted
from featurex.formats.files import folded, spellings
from featurex.formats.shapes import read_photo_landmarks
from featurex.formats.shapes.registry import READERS
from featurex.formats.suffixes import MESH_SUFFIXES, without_suffix
from featurex.inputs.recipe import InputFile
from featurex.inputs.sources import Listing, files_at
from featurex.store.state import Collection

log = logging.getLogger("featurex")
Points = TypeVar("Points")
POINT_SUFFIXES = READERS.keys() - set(MESH_SUFFIXES)


def point_files(collection: Collection) -> dict[str, Listing | None]:
    """List the files under each path of points that is in use. An unavailable path gives None."""
    paths = {path for source in collection.sources for path in collection.points_for(source)}
    return {path: files_at(path, POINT_SUFFIXES) for path in sorted(paths)}


def points_by_id(path: str, files: Sequence[InputFile], noun: str) -> dict[str, Any]:
    """Read a file or folder of points, and return the points whose names match these files, by the files' ids."""
    specimens = read_photo_landmarks(Path(path), is_known(files))
    matched = named_like(files, specimens)
    _report_spare(path, specimens, matched, noun)
    return matched


def check_points(path: Path, files: Sequence[InputFile], noun: str) -> None:
    """Raise InputError unless the points that a user has just given match some of these files by name."""
    specimens = read_photo_landmarks(path, is_known(files), say=log.debug)
    if not named_like(files, specimens):
        raise InputError(
            f"No points in {path}, such as {next(iter(specimens))!r}, are named like a {noun}, such as "
            f"{files[0].id!r}. Name each file or specimen after its {noun}."
        )


def named_like(files: Sequence[InputFile], named: Mapping[str, Points]) -> dict[str, Points]:
    """Match items to files by name, and return the items by file id.

    An item matches a file's id, or the file's name alone if no other file has that name.
    """
    ids = {file.id for file in files}
    by_case = {folded(name): name for name in named if ids.isdisjoint(spellings(name))}
    found = {}
    for id, names in _names(files).items():
        exact = [each for name in names for each in spellings(name) if each in named]
        # On Windows, a landmark file may spell its photo in other letter case.
        loose = [by_case[folded(name)] for name in names if folded(name) in by_case]
        if matches := exact or loose:
            found[id] = named[matches[0]]
    return found


def _names(files: Sequence[InputFile]) -> dict[str, list[str]]:
    """List the names by which each file may be called, by id and with the most likely name first."""
    plain = {file.id: without_suffix(file.id) for file in files}
    times = Counter(name.rpartition("/")[2] for name in set(plain.values()))
    names = {}
    for id, name in plain.items():
        stem = name.rpartition("/")[2]
        names[id] = [id, name, stem] if times[stem] == 1 else [id, name]
    return names


def is_known(files: Sequence[InputFile]) -> Callable[[str], bool]:
    known = {folded(name) for names in _names(files).values() for name in names}
    return lambda name: folded(name) in known


def _report_spare(path: str, specimens: Mapping[str, Any], matched: Mapping[str, Any], noun: str) -> None:
    used = set(map(id, matched.values()))
    spare = [each for each in specimens.values() if id(each) not in used]
    for error in (each for each in spare if isinstance(each, InputError)):
        log.warning("%s", error)
    if spare:
        log.warning("%s holds points for %s that the study lacks.", path, counted(len(spare), noun))
