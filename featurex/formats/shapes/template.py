"""Read sliders and links as geomorph and tpsUtil write them: as rows of point numbers, counted from 1."""

import re
from pathlib import Path

from featurex.errors import InputError
from featurex.formats.files import read_text
from featurex.formats.tables import fold, is_number, sheet_rows
from featurex.formats.tables.reading import WORKBOOK_SUFFIXES

_SLIDER_COLUMNS = ["before", "slide", "after"]
_MOST_MEGABYTES = 5
Rows = list[list[int]]


def read_sliders(path: Path) -> Rows:
    """Read rows of three points: a semilandmark between its two neighbours. The result counts from 0."""
    rows = _rows(path, _SLIDER_COLUMNS)
    sliding: set[int] = set()
    for _, point, _ in rows:
        if point in sliding:
            raise InputError(f"{path}: point {point + 1} slides in two rows. Keep one of them.")
        sliding.add(point)
    return rows


def read_links(path: Path) -> Rows:
    """Read the two end points of each line. The result counts from 0."""
    return _rows(path, ["from", "to"])


def _rows(path: Path, columns: list[str]) -> Rows:
    lines, header, width = _cells(path), [], len(columns)
    while lines and not all(map(is_number, lines[0][1][-width:])):
        header = list(map(fold, lines.pop(0)[1]))
    if lines and lines[0][1][0] == "1" and lines[0][1][3:4] == ["0"]:
        _check_nts_header(path, lines.pop(0)[1], len(lines), width)
    if not lines:
        raise InputError(f"{path} holds no point numbers. Give rows of {width}: {', '.join(columns)}.")
    order = [header.index(name) for name in columns] if sorted(header) == sorted(columns) else range(width)
    rows = []
    for number, cells in lines:
        # R writes each row's name first, under no title.
        cells = cells[1:] if len(cells) == width + 1 == len(header) + 1 else cells
        place = f"{path}: line {number} holds {' '.join(cells)[:60]!r}"
        if len(cells) != width or not all(is_number(cell) and float(cell).is_integer() for cell in cells):
            raise InputError(f"{place}. Each line needs {width} point numbers: {', '.join(columns)}.")
        row = tuple(int(float(cells[column])) - 1 for column in order)
        if min(row) < 0:
            raise InputError(f"{place}, which is out of range. Count the points from 1.")
        if len(set(row)) < width:
            raise InputError(f"{place}, which names a point twice. Give {width} different points.")
        rows.append(row)
    return list(map(list, dict.fromkeys(rows)))


def _cells(path: Path) -> list[tuple[int, list[str]]]:
    """Return the number and the cells of each line, skipping empty lines and NTSYSpc's comments."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        lines = list(map(" ".join, sheet_rows(path)))
    else:
        lines = read_text(path, _MOST_MEGABYTES).splitlines()
    cells = ([] if line.count('"') == 1 else re.findall(r'[^\s,;"]+', line) for line in lines)
    return [(number, each) for number, each in enumerate(cells, 1) if each]


def _check_nts_header(path: Path, header: list[str], rows: int, width: int) -> None:
    if header[1:3] != [str(rows), str(width)]:
        raise InputError(
            f"{path} announces {header[1]} rows of {header[2]} numbers, but it has {rows} rows, and each needs "
            f"{width}. Check that it is the right file, and complete."
        )
