"""Read and write landmarks in a table with one row for each specimen (wide) or for each point (long)."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from featurex.errors import InputError, listing
from featurex.formats.shapes import bare, morphoj, slicer, trackers
from featurex.formats.shapes.matching import in_number_order
from featurex.formats.shapes.specimens import NotLandmarks, Shapes, Specimen
from featurex.formats.suffixes import without_photo_suffix
from featurex.formats.tables import Table, fold, is_number, read_table, write_table

_ID_COLUMNS = ("id", "specimen", "subject", "individual", "face")
_PHOTO_COLUMN = re.compile(r"(image|img|photo|picture|file|input|path) ?(name|path|file|id)?")
_POINT_COLUMNS = ("point", "landmark", "lm", "vertex", "landmark id", "point id")
_LABEL_COLUMNS = ("label", "name")
_COORDINATE = (
    re.compile(r"(?P<axis>[xyz])(?: ?[(\[](?:mm|px)[)\]])?(?P<point>)"),
    re.compile(r"(?P<point>.*\d|.+(?=[ .-]))[ .-]?(?P<axis>[xyz])"),
    re.compile(r"(?P<axis>[xyz])(?:[ .-]|(?=\d))(?P<point>.+)"),
)


def read(path: Path) -> list[Specimen]:
    if (points := bare.read(path)) is not None:
        return [Specimen(points)]
    table = morphoj.table_without_header(path) or read_table(path, match_case=True)
    if specimens := slicer.from_table(table):
        return specimens
    if taken := [column for column in table.columns if morphoj.is_coordinate(column)]:
        sample = morphoj.coordinates(table)
        note = f"MorphoJ's columns were read as {sample.shape[1]} points in {sample.shape[2]}D."
        return [replace(each, note=note) for each in _wide(table, sample, _id_columns(table, taken))]
    is_tracked = trackers.wrote(table)
    by_point = _coordinate_columns(table, trackers.landmark_columns(table) if is_tracked else table.columns)
    if not by_point:
        raise NotLandmarks(
            f"{path} has no columns of coordinates. Name them id, x1, y1, ... or id, point, x, y."
        )
    values = np.array(
        [[table.numbers(column, check_codes=False) for column in axes] for axes in by_point.values()]
    )
    taken = [column for axes in by_point.values() for column in axes]
    if list(by_point) == [""]:
        return _long(table, values[0].T, taken)
    sample = values.transpose(2, 0, 1)
    if is_tracked:
        own = trackers.own_columns(table)
        constant = [column for column, cells in table.columns.items() if len(set(cells)) == 1]
        id_columns = _named_id_columns(table, own) or _id_columns(table, own + constant)
        return trackers.one_face_a_picture(table, _wide(table, sample, id_columns))
    # A row of NA is a specimen that was not digitised, and any other empty one is a note.
    is_na = np.array([fold(cell) in ("na", "nan") for cell in table.columns[taken[0]]])
    if (blank := np.isnan(sample).all(axis=(1, 2)) & ~is_na).any():
        raise InputError(f"{path}: row {table.rows[blank.argmax()]} has no coordinates. Remove it.")
    return _wide(table, sample, _id_columns(table, taken), tuple(by_point))


def write(path: Path, shapes: Shapes) -> None:
    n, count, dims = shapes.points.shape
    columns: dict[str, Iterable[object]] = {
        "id": (name for name in shapes.ids for _ in range(count)),
        "point": list(shapes.labels or range(1, count + 1)) * n,
    }
    for axis, values in zip("xyz", shapes.points.reshape(-1, dims).T, strict=False):
        columns[axis] = (repr(value).replace("nan", "NA") for value in values.tolist())
    write_table(path, columns)


def _coordinate_columns(table: Table, columns: Iterable[str]) -> dict[str, list[str]]:
    """Return the x, y and any z column of each point. In a long table, the point's name is the empty string."""
    found: dict[str, dict[str, str]] = {}
    for column in columns:
        matches = (pattern.fullmatch(fold(column)) for pattern in _COORDINATE)
        if match := next(filter(None, matches), None):
            axes = found.setdefault(match["point"].strip(), {})
            if (other := axes.setdefault(match["axis"], column)) != column:
                raise InputError(f"{table.source} has both {other!r} and {column!r}. Remove one of them.")
    if not any(len(axes) > 1 for axes in found.values()):
        return {}
    found = {point: axes for point, axes in found.items() if len(axes) > 1 or re.search(r"\d", point)}
    wanted = "xyz" if any("z" in axes for axes in found.values()) else "xy"
    for axes in found.values():
        if absent := [axis for axis in wanted if axis not in axes]:
            raise InputError(
                f"{table.source} has {listing(axes.values())} with no {absent[0]} column. Add it."
            )
    return {point: [found[point][axis] for axis in wanted] for point in in_number_order(list(found))}


def _photo_column(table: Table, columns: Collection[str]) -> str:
    """Return the first column that holds photos' file names or has such a title, or else an empty string."""
    columns = [column for column in columns if fold(column) not in _ID_COLUMNS]
    for column in columns:
        cells = [cell for cell in table.columns[column] if cell]
        if cells and all(without_photo_suffix(cell) != cell for cell in cells):
            return column
    return next((column for column in columns if _PHOTO_COLUMN.fullmatch(fold(column))), "")


def _named_id_columns(table: Table, taken: Collection[str]) -> list[str]:
    """List the columns whose titles suggest an id: the usual titles, the photo's column, and titles like `scan_id`."""
    unfit = set(taken)
    others = [column for column in table.columns if column not in unfit and any(table.columns[column])]
    usual = [column for name in _ID_COLUMNS for column in others if fold(column) == name]
    like_ids = [column for column in others if re.search(r"\bid$", fold(column))]
    return list(dict.fromkeys(filter(None, [*usual, _photo_column(table, others), *like_ids])))


def _id_columns(table: Table, taken: Collection[str], one_row_each: bool = True) -> list[str]:
    """List the columns that could be the id, most likely first. A column of decimals is never the id."""
    if named := _named_id_columns(table, taken):
        return named
    unfit = set(taken)
    others = [
        column
        for column, cells in table.columns.items()
        if column not in unfit and any(cells) and not _is_measurement(cells)
    ]

    def unlikeliness(column: str) -> tuple[bool, bool, bool, bool]:
        cells = table.columns[column]
        is_category = one_row_each and 2 * len(set(cells)) <= len(cells)
        are_numbers = all(map(is_number, cells))
        # R and pandas number the rows in a column with no title.
        numbers_rows = are_numbers and bool(re.fullmatch(r"column \d+", column))
        return is_category, 2 * cells.count("") >= len(cells), numbers_rows, one_row_each and are_numbers

    return sorted(others, key=unlikeliness)


def _is_measurement(cells: list[str]) -> bool:
    given = list(filter(None, cells))
    return all(map(is_number, given)) and not all(float(cell).is_integer() for cell in given)


def _wide(
    table: Table, sample: np.ndarray, id_columns: list[str], labels: tuple[str, ...] = ()
) -> list[Specimen]:
    if len(sample) > 2 and np.allclose(sample[-1], np.nansum(sample[:-1], axis=0), atol=0):
        raise InputError(
            f"{table.source}: row {table.rows[-1]} is the total of the rows above it. Remove it."
        )
    image_field = _photo_column(table, id_columns)
    specimens = []
    for index, (points, row) in enumerate(zip(sample, table.rows, strict=True)):
        fields = {column: table.columns[column][index] for column in id_columns}
        if id_columns and not (fields[id_columns[0]] or fields.get(image_field)):
            raise InputError(f"{table.source}: row {row} has no {id_columns[0]!r}. Fill it in.")
        specimens.append(Specimen(points, line=row, labels=labels, fields=fields, image_field=image_field))
    return specimens


def _filled(table: Table, column: str | None) -> list[str]:
    cells = table.columns[column] if column else [""] * len(table.rows)
    if column and "" in cells:
        raise InputError(f"{table.source}: row {table.rows[cells.index('')]} has no {column!r}. Fill it in.")
    return cells


def _long(table: Table, values: np.ndarray, coordinates: list[str]) -> list[Specimen]:
    # A label names the point only where another column names the specimen.
    titles = _POINT_COLUMNS + (_LABEL_COLUMNS if _named_id_columns(table, coordinates) else ())
    point_column = next(filter(None, map(table.find, titles)), None)
    labels = [fold(label) or label for label in _filled(table, point_column)]
    candidates = _id_columns(table, [*coordinates, point_column or ""], one_row_each=False)
    # A column that differs in every row describes the points, not a specimen.
    id_columns = [column for column in candidates if len(set(table.columns[column])) < len(labels)]
    if len(set(labels)) == len(labels):
        photo = _photo_column(table, id_columns)
        id_columns = [column for column in id_columns if fold(column) in _ID_COLUMNS or column == photo]
    image_field = _photo_column(table, id_columns)
    names = _filled(table, id_columns[0] if id_columns else None)
    images = _filled(table, image_field)

    rows: dict[tuple[str, str], dict[str, int]] = {}
    for index, (name, image, label) in enumerate(zip(names, images, labels, strict=True)):
        points = rows.setdefault((name, image), {})
        if points.setdefault(label or str(len(points) + 1), index) != index:
            raise InputError(
                f"{table.source}: rows {table.rows[points[label]]} and {table.rows[index]} both give point "
                f"{label} of {name!r}. Remove one, or name each specimen in a column 'id'."
            )
    order = in_number_order(list(dict.fromkeys(label for points in rows.values() for label in points)))
    specimens = []
    for (name, _), points in rows.items():
        if absent := [label for label in order if label not in points]:
            raise InputError(
                f"{table.source}: {name!r} has no row for point {listing(absent)}. "
                "Give every specimen the same points, with NA for those that are missing."
            )
        first = min(points.values())
        specimens.append(
            Specimen(
                values[[points[label] for label in order]],
                line=table.rows[first],
                labels=tuple(order) if point_column else (),
                fields={column: table.columns[column][first] for column in id_columns},
                image_field=image_field,
            )
        )
    return specimens
