"""Write a sample to one file, or to a folder with one file for each specimen."""

import logging
from collections import Counter
from pathlib import Path

from featurex.errors import InputError, check_choice, listing
from featurex.formats.files import folded, write_atomic
from featurex.formats.shapes.names import path_of
from featurex.formats.shapes.registry import EXPORT_FORMATS, FILE_WRITERS, SPECIMEN_ENCODERS
from featurex.formats.shapes.specimens import MAX_TEXT_COORDINATES, Shapes, Specimen

log = logging.getLogger("featurex")
_IN_PIXELS = ("tem", "pts")


def write_shapes(shapes: Shapes, format: str, path: Path) -> list[Path]:
    """Write `path`, or `path/ID.format` for formats that hold one specimen. Return the files that were written."""
    check_choice("format", format, EXPORT_FORMATS)
    if not shapes.ids:
        raise InputError("There are no landmarks to export. Extract or import some first.")
    if format in ("tps", "csv") and shapes.points.size > MAX_TEXT_COORDINATES:
        raise InputError(
            f"There are {shapes.points.size:,} coordinates, and one {format} file takes "
            f"{MAX_TEXT_COORDINATES:,}. Export as npz, or as a folder of ply."
        )
    try:
        if format in SPECIMEN_ENCODERS:
            return _write_folder(shapes, format, path)
        FILE_WRITERS[format](path, shapes)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another place.") from error
    return [path]


def _write_folder(shapes: Shapes, format: str, folder: Path) -> list[Path]:
    spellings = Counter(map(folded, shapes.ids))
    if clashing := [name for name in shapes.ids if spellings[folded(name)] > 1]:
        raise InputError(
            f"The ids {listing(clashing)} would share files on Windows and macOS. Export as tps, csv or npz."
        )
    files = [folder / f"{path_of(name)}.{format}" for name in shapes.ids]
    for file, name, points in zip(files, shapes.ids, shapes.points, strict=True):
        if format in _IN_PIXELS and name in shapes.photos:
            points = points / (shapes.photos[name].scale or 1)
        specimen = Specimen(
            points, name, triangles=shapes.triangles, labels=shapes.labels, lines=shapes.lines
        )
        write_atomic(file, SPECIMEN_ENCODERS[format](specimen))
    if format in _IN_PIXELS:
        _warn_of_lost_photos(shapes)
    return files


def _warn_of_lost_photos(shapes: Shapes) -> None:
    if lost := [photo.path for photo in shapes.photos.values() if photo.from_bottom]:
        log.warning(
            "The points do not lie on these photos, which were not found: %s. Put the photos beside the landmark file, "
            "or import that file again with `photo_size`.",
            listing(lost, 3),
        )
