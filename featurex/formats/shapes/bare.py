"""Read one specimen's points from a file that has no header and two or three numbers in each row."""

import re
from pathlib import Path

import numpy as np

from featurex.errors import InputError
from featurex.formats.shapes.text import MISSING, Lines
from featurex.formats.tables import is_number, sheet_rows

_SPACED_CELL = r"(?:[-+\d.,e]*\d|nan?)"


def lines_of(path: Path) -> Lines:
    """Return the rows of a text file or a workbook as lines of text."""
    if path.suffix.lower() == ".xlsx":
        return Lines(path, text="\n".join(map(";".join, sheet_rows(path))))
    return Lines(path, comments=("# ", "//", "sep="))


def read(path: Path) -> np.ndarray | None:
    """Read a list of points as (points, dims). Return None if the file has a header or another layout."""
    lines = lines_of(path)
    rows: list[list[float]] = []
    while lines.ahead:
        line = lines.take("")
        cells = cells_of(line)
        filled = [cell for cell in cells if cell]
        if not filled:
            continue
        if not rows:
            values = sum(is_number(cell.replace(",", ".")) or cell.lower() in MISSING for cell in filled)
            if len(filled) == 1 and not values:
                continue  # A title.
            if values < 2 or len(filled) > 4:
                return None
            if len(filled) == 4:
                raise lines.error("four columns need a header, such as point,x,y,z")
            dims = len(filled)
        if len(filled) != dims:
            raise lines.error(f"a point should be {dims} numbers, but is {line[:40]!r}")
        rows.append(lines.numbers(filled))
    points = np.array(rows)
    if len(rows) > 2 and any(np.array_equal(points[:, 0], np.arange(len(rows)) + first) for first in (0, 1)):
        raise InputError(
            f"The first column of {path} may count the points instead of being x. Add a header, such as point,x,y."
        )
    if len(rows) > 1 and rows[0] == list(range(dims)) and (points % 1 > 0).any():
        raise InputError(f"The first row of {path} may number the columns. Make the header x,y or x,y,z.")
    return points if rows else None


def cells_of(line: str) -> list[str]:
    """Split a line into cells, at whichever separator it uses."""
    if separator := re.search(r"[;\t|]", line):
        cells = line.split(separator[0])
    elif re.fullmatch(rf"{_SPACED_CELL}( +{_SPACED_CELL})+", line, re.IGNORECASE):
        cells = line.split()
    else:
        cells = re.findall(r'"[^"]*"|[^,"]+', line)
    return [cell.strip(' "\xa0').replace("\u2212", "-") for cell in cells]
