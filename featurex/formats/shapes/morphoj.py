"""Read MorphoJ's datasets, which have one row for each specimen and columns such as RawCoord1 or ProcCoord1."""

import re
from pathlib import Path

import numpy as np

from featurex.errors import InputError
from featurex.formats.shapes import bare
from featurex.formats.shapes.specimens import upright
from featurex.formats.tables import MISSING, Table, fold, is_number
from featurex.formats.tables.limits import USUAL
from featurex.formats.tables.table import as_cell

_COLUMN = re.compile(r"(raw|proc) ?coord ?([0-9]{1,9})")
_MISSING = 9999
_FEWEST_COORDINATES = 6  # three points in 2D
# One reading of the columns is taken when the specimens shift along its axes this much more than the other's.
_DECISIVE, _FEWEST_TO_COMPARE = 3, 5


def is_coordinate(column: str) -> bool:
    return bool(_COLUMN.fullmatch(fold(column)))


def table_without_header(path: Path) -> Table | None:
    """Read rows of an id and its coordinates, as MorphoJ accepts them. Return None if there is a header."""
    lines = bare.lines_of(path)
    first = _cells(lines.ahead)[1:]
    numbers = [cell.replace(",", ".") for cell in first if cell.lower() not in MISSING]
    # R and pandas number the columns that have no names.
    counts_columns = any(first == [str(start + n) for n in range(len(first))] for start in (0, 1))
    if len(numbers) < _FEWEST_COORDINATES or counts_columns or not all(map(is_number, numbers)):
        return None
    ids, rows, places = [], [], []
    while lines.ahead:
        id, *cells = _cells(lines.take("")) or [""]
        if not (id or cells):
            continue
        if len(cells) != len(first):
            raise lines.error(f"expected an id and {len(first)} coordinates, but found {len(cells)}")
        ids.append(id)
        rows.append(lines.numbers(cells))
        places.append(lines.number)
        USUAL.check(path, len(rows), len(first))
    values = np.array(rows)
    if _may_be_coordinates(ids, values):
        raise InputError(
            f"{path} has no header, and its first column could hold ids or coordinates. Add a header, such as "
            "id,x1,y1,x2,y2."
        )
    columns = {f"RawCoord{n}": list(map(as_cell, each)) for n, each in enumerate(values.T.tolist(), 1)}
    return Table(path.name, {"Id": ids, **columns}, places)


def _cells(line: str) -> list[str]:
    cells = bare.cells_of(line)
    while cells and not cells[-1]:
        cells.pop()
    return line.split() if len(cells) == 1 else cells


def _may_be_coordinates(ids: list[str], values: np.ndarray) -> bool:
    """Tell whether the first column holds numbers that look like the coordinates beside them."""
    if not all(is_number(id.replace(",", ".")) for id in ids):
        return False
    if not all(map(str.isdecimal, ids)):
        return True
    counts_rows = len(ids) > 2 and bool((np.diff(list(map(float, ids))) == 1).all())
    return not counts_rows and not (values % 1 > 0).any()


def coordinates(table: Table) -> np.ndarray:
    """Return the raw coordinates as (specimens, points, dims), or else the aligned ones times their centroid sizes."""
    raw, aligned = _values(table, "raw"), _values(table, "proc")
    values = aligned if raw is None else raw
    assert values is not None
    values[abs(values) == _MISSING] = np.nan
    size_column = table.find("centroid size")
    sizes = table.numbers(size_column, check_codes=False) if size_column else None
    dims = _dims(table, values, aligned, sizes)
    if raw is None and sizes is not None:
        values = values * sizes[:, None]
    return upright(values.reshape(len(values), -1, dims))


def _values(table: Table, kind: str) -> np.ndarray | None:
    matches = ((_COLUMN.fullmatch(fold(column)), column) for column in table.columns)
    columns = {int(match[2]): column for match, column in matches if match and match[1] == kind}
    numbers = range(1, len(columns) + 1)
    if absent := [number for number in numbers if number not in columns]:
        raise InputError(f"{table.source} has no {kind.title()}Coord{absent[0]}. Export it again.")
    return (
        np.column_stack([table.numbers(columns[number], check_codes=False) for number in numbers])
        if columns
        else None
    )


def _dims(table: Table, values: np.ndarray, aligned: np.ndarray | None, sizes: np.ndarray | None) -> int:
    """Find whether the points are 2D or 3D. The file does not say, and the number of columns often allows both."""
    possible = [dims for dims in (2, 3) if values.shape[1] % dims == 0]
    if len(possible) == 1:
        return possible[0]
    whole = ~np.isnan(values).any(axis=1)
    if possible and whole.any():
        shapes = {dims: values[whole].reshape(whole.sum(), -1, dims) for dims in possible}
        tests = [{dims: _is_centred(shapes[dims]) for dims in possible}]
        if aligned is not None and aligned.shape == values.shape:
            tests.append({dims: _is_centred(aligned[whole].reshape(shapes[dims].shape)) for dims in possible})
        if sizes is not None:
            tests.append({dims: np.allclose(_sizes(shapes[dims]), sizes[whole], 1e-3) for dims in possible})
        if whole.sum() >= _FEWEST_TO_COMPARE:
            shifts = {dims: _shift(shapes[dims]) for dims in possible}
            tests.append({2: shifts[2] > _DECISIVE * shifts[3], 3: shifts[3] > _DECISIVE * shifts[2]})
        for passed in tests:
            if passed[2] != passed[3]:
                return 2 if passed[2] else 3
    raise InputError(
        f"{table.source} does not show whether its {values.shape[1]} coordinates are of 2D or 3D points. Export "
        "the centroid size with them, or name the columns x1, y1, x2 and so on."
    )


def _is_centred(shapes: np.ndarray) -> bool:
    return bool(abs(shapes.mean(axis=1)).max() < 1e-4 * abs(shapes).max())


def _sizes(shapes: np.ndarray) -> np.ndarray:
    return np.linalg.norm(shapes - shapes.mean(axis=1, keepdims=True), axis=(1, 2))


def _shift(shapes: np.ndarray) -> float:
    """Measure how differently the centroids move along each axis. With the wrong `dims`, all axes move together."""
    centroids = shapes.mean(axis=1)
    return float((centroids - centroids.mean(axis=1, keepdims=True)).std(axis=0).mean())
