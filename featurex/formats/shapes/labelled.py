"""Read points together with their names, as a lab spells them."""

from pathlib import Path

import numpy as np

from featurex.errors import InputError
from featurex.formats.files import composed, find_files
from featurex.formats.shapes.ids import IsKnown
from featurex.formats.shapes.reading import read_photo_landmarks
from featurex.formats.shapes.registry import READERS
from featurex.formats.shapes.specimens import NotLandmarks, Specimen
from featurex.formats.suffixes import MESH_SUFFIXES
from featurex.formats.tables import Table, read_table

# The points' names, which are empty where the file has none, and their (points, dims) coordinates.
Labelled = tuple[list[str], np.ndarray]

_NAME_COLUMNS = ("name", "label", "point", "landmark")
_ID_COLUMNS = ("id", "scan", "specimen", "file")
_TABLES = (".csv", ".tsv", ".xlsx")


def read_labelled(path: Path) -> Labelled:
    """Read the points of a file that holds one specimen."""
    first, *others = read_photo_landmarks(path).values()
    if isinstance(first, InputError):
        raise first
    if others:
        raise InputError(f"{path} holds the points of {len(others) + 1:,} specimens. Give those of one.")
    # The general reader changes the names' letter case, and takes a column `name` for the specimen's id.
    if path.suffix.lower() in _TABLES and first.line and (rows := _named_rows(read_table(path))):
        return rows
    return _labelled(first)


def read_labelled_specimens(path: Path, is_known: IsKnown) -> dict[str, Labelled]:
    """Read a file or a folder of specimens, by id. Each specimen may have a different set of points."""
    found: dict[str, Labelled] = {}
    for file in find_files(path, READERS.keys() - set(MESH_SUFFIXES)) if path.is_dir() else [path]:
        try:
            specimens = _rows_by_id(file) or _specimens(file, is_known)
        except NotLandmarks:
            if file == path:
                raise
            continue
        for name, points in specimens.items():
            # A file that is named like its specimen stands for the one in the same subfolder.
            is_nested = file != path and composed(file.name).startswith(composed(f"{name}."))
            id = file.relative_to(path).with_name(name).as_posix() if is_nested else name
            if found.setdefault(id, points) is not points:
                raise InputError(f"{path} holds the points of {name} in two files. Remove one of them.")
    return found


def _specimens(file: Path, is_known: IsKnown) -> dict[str, Labelled]:
    found = {}
    for name, each in read_photo_landmarks(file, is_known).items():
        if isinstance(each, InputError):
            raise each
        found[name] = _labelled(each)
    return found


def _rows_by_id(file: Path) -> dict[str, Labelled]:
    """Read a table that has a row for each named 3D point. Return nothing for any other file."""
    if file.suffix.lower() not in _TABLES:
        return {}
    if not (rows := _named_rows(table := read_table(file))):
        return {}
    ids = next(filter(None, map(table.find, _ID_COLUMNS)), None)
    owners = np.array(table.columns[ids] if ids else [file.stem] * len(table.rows))
    labels, points = np.array(rows[0]), rows[1]
    return {
        id: (labels[owners == id].tolist(), points[owners == id]) for id in dict.fromkeys(owners.tolist())
    }


def _named_rows(table: Table) -> Labelled | None:
    """Return the name and the x, y and z in each row, or None if the table lacks one of these columns."""
    axes = [column for column in map(table.find, "xyz") if column]
    if len(axes) < 3 or not (names := next(filter(None, map(table.find, _NAME_COLUMNS)), None)):
        return None
    return table.columns[names], np.column_stack([table.numbers(axis, check_codes=False) for axis in axes])


def _labelled(specimen: Specimen) -> Labelled:
    return list(specimen.labels) or [""] * len(specimen.points), specimen.points.astype(float)
