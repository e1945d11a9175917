"""Read and write the templates of Psychomorph and WebMorph."""

from pathlib import Path

from featurex.errors import InputError
from featurex.formats.shapes.specimens import Specimen
from featurex.formats.shapes.text import Lines, as_file, point_lines
from featurex.schemes import scheme_of_size


def read(path: Path) -> list[Specimen]:
    lines = Lines(path, comments=("#",))
    points = lines.points(lines.count("the number of points"), 2)
    count = lines.count(f"the number of lines after {len(points)} points") if lines.ahead else 0
    try:
        return [Specimen(points, lines=tuple(_drawn_line(lines, len(points)) for _ in range(count)))]
    except InputError:
        return [Specimen(points)]  # The points can be used even if the lines are damaged.


def _drawn_line(lines: Lines, size: int) -> tuple[int, ...]:
    is_closed, _ = lines.count("0 or 1"), lines.count("the number of points on a line")
    indices = tuple(map(int, lines.match(r"\d{1,9}(\s+\d{1,9})*", "the points of a line")[0].split()))
    if max(indices) >= size:
        raise lines.error(f"there is no point {max(indices)}")
    return (*indices, indices[0]) if is_closed and indices[0] != indices[-1] else indices


def encode(specimen: Specimen) -> str:
    count, dims = specimen.points.shape
    if dims != 2:
        raise InputError(
            "A .tem file holds 2D points, and these are 3D. Export them as tps, pts, csv or npz."
        )
    lines = specimen.lines
    if lines is None:
        lines = scheme.lines if (scheme := scheme_of_size(count)) else ()
    drawn = [f"0\n{len(line)}\n{' '.join(map(str, line))}" for line in lines]
    return as_file([count, *point_lines(specimen.points, "\t"), len(drawn), *drawn])
