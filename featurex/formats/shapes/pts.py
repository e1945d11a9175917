"""Read and write .pts files: iBUG's for photos, Landmark Editor's for 3D, and plain lists of points."""

from pathlib import Path

import numpy as np

from featurex.formats.shapes import bare
from featurex.formats.shapes.specimens import Specimen
from featurex.formats.shapes.text import Lines, as_file, point_lines

_IBUG_ORIGIN = 1
_EDITOR_MISSING = 9999


def read(path: Path) -> list[Specimen]:
    lines = Lines(path, comments=("//", "#"))
    if not lines.ahead.lower().startswith("version") and (listed := bare.read(path)) is not None:
        return [Specimen(listed)]
    lines.match(r"version\b.*", "'version: 1' or the coordinates of a point")
    if lines.ahead.isdigit():
        points = lines.points(lines.count("the number of points"), 3, labelled=True)
        points[(points == _EDITOR_MISSING).all(axis=1)] = np.nan
    else:
        count = lines.count("'n_points:' and a number", r"n_points\s*:\s*")
        while lines.ahead.startswith("image_size"):
            lines.take("")
        lines.match(r"\{", "'{'")
        points = lines.points(count)
        lines.match(r"\}", f"'}}' after {count} points")
        if points.shape[1] == 2:
            points[(points == -1).all(axis=1)] = np.nan
            points -= _IBUG_ORIGIN
    lines.end()
    return [Specimen(points)]


def encode(specimen: Specimen) -> str:
    count, dims = specimen.points.shape
    if dims == 2:
        rows = point_lines(specimen.points + _IBUG_ORIGIN)
        return as_file(["version: 1", f"n_points: {count}", "{", *rows, "}"])
    rows = point_lines(specimen.points, missing=str(_EDITOR_MISSING))
    return as_file(["Version 1.0", count, *(f"S{index:03} {row}" for index, row in enumerate(rows))])
