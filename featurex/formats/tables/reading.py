"""Tables as people save them, to cells of text."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from featurex.errors import InputError
from featurex.formats.files import read_bytes, read_text
from featurex.formats.tables.headers import header_and_data, names_subjects
from featurex.formats.tables.table import Table, fold
from featurex.formats.tables.writing import unguarded

if TYPE_CHECKING:
    import pandas as pd

MAX_MEGABYTES, MAX_CELLS = 50, 6_000_000
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", ".", "-"}
_INVISIBLE = " \0\u200b\ufeff"
_DELIMITERS = ",;\t|"
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}")


def read_table(source: "Path | str | pd.DataFrame") -> Table:
    """Read CSV, TSV or XLSX. A title above the header, and empty rows and columns, are passed over."""
    if not isinstance(source, Path | str):
        frame = source.reset_index() if any(source.index.names) else source
        return _tidy("The table", list(csv.reader(io.StringIO(frame.to_csv(index=False)))), ",")
    path = Path(source).expanduser()
    if path.suffix.lower() in (".xls", ".ods", ".sav", ".numbers"):
        raise InputError(f"{path} is in a format that featurex does not read. Save it as .xlsx or .csv.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _tidy(path.name, sheet_rows(path), ",")
    text = re.sub(r"\Asep=.(?=\r?\n)", "", read_text(path, MAX_MEGABYTES).rstrip("\x1a"))
    try:
        delimiter = max(_DELIMITERS, key=lambda delimiter: _regularity(text, delimiter))
        return _tidy(path.name, _closed_rows(path, text, delimiter), delimiter)
    except csv.Error as error:
        raise InputError(f"{path} is not a table ({error}). Save it as .csv or .xlsx.") from error


def sheet_rows(path: Path) -> list[list[str]]:
    """As text, the first visible sheet with an `id` or `subject` column, or else the first with two columns."""
    from openpyxl import load_workbook

    data = io.BytesIO(read_bytes(path, MAX_MEGABYTES))
    try:
        if sum(member.file_size for member in zipfile.ZipFile(data).infolist()) > 4 * MAX_MEGABYTES * 10**6:
            raise InputError(f"{path} is too large a workbook. Save the one table that is needed as .csv.")
        with warnings.catch_warnings(action="ignore"):
            book, tables = load_workbook(data, read_only=True, data_only=True), []
            for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
                # A sheet's stated extent often covers empty cells, or misses filled ones.
                sheet.reset_dimensions()
                rows = _counted(
                    path, (["" if cell is None else str(cell) for cell in row] for row in sheet.values)
                )
                if top := next((row for row in rows if sum(map(bool, row)) > 1), None):
                    if names_subjects(top):
                        return rows
                    tables.append(rows)
            return tables[0] if tables else []
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise InputError(f"{path} is not an Excel workbook ({error}). Save it again as .xlsx.") from error


def _counted(source: object, rows: Iterable[list[str]]) -> list[list[str]]:
    kept, widest = [], 1
    for row in rows:
        kept.append(row)
        widest = max(widest, len(row))
        if len(kept) * widest > MAX_CELLS:
            raise InputError(
                f"{source} has over {MAX_CELLS:,} cells. Keep only the rows and columns that are needed."
            )
    return kept


def _text_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _closed_rows(path: Path, text: str, delimiter: str) -> list[list[str]]:
    """A quote that is never closed would swallow the rest of the file, and this last row with it."""
    *rows, last = _counted(path, _text_rows(text + "\nend", delimiter))
    if last != ["end"]:
        raise InputError(
            f"{path}: row {len(rows) + 1} opens a quote that is never closed. Close it or remove it."
        )
    return rows


def _regularity(text: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows this delimiter splits into one number of cells, and that number."""
    widths = Counter(len(row) for row in islice(_text_rows(text[:500_000], delimiter), 60) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _tidy(source: str, raw: list[list[str]], delimiter: str) -> Table:
    stripped = (
        (number, [cell.strip().strip(_INVISIBLE) for cell in row]) for number, row in enumerate(raw, 1)
    )
    rows = [(number, row) for number, row in stripped if any(row) and not row[0].startswith("```")]
    if len(rows) < 2:
        raise InputError(f"{source} has no rows below its header. Give a table with one row a subject.")
    top, first = header_and_data([row for _, row in rows])
    header = rows[top][1]
    rows = [(number, row) for number, row in rows[first:] if row != header]
    for number, row in rows:
        if any(row[len(header) :]):
            raise InputError(
                f"{source}: row {number} has more cells than the header. "
                f"Put quotes around any value that holds {delimiter!r}."
            )
    columns: dict[str, list[str]] = {}
    names: set[str] = set()
    for index, title in enumerate(header):
        cells = [_cell(row[index]) if index < len(row) else "" for _, row in rows]
        if not title and not any(cells):
            continue
        name = _cell(title) or title or f"column {index + 1}"
        if fold(name) in names:
            raise InputError(f"{source} has two columns named {name!r}. Rename one of them.")
        names.add(fold(name))
        columns[name] = cells
    return Table(source, _with_decimal_points(columns, delimiter), [number for number, _ in rows])


def _cell(text: str) -> str:
    if text.casefold() in _MISSING:
        return ""
    return unguarded(text.replace("\u2212", "-"))


def _with_decimal_points(columns: dict[str, list[str]], delimiter: str) -> dict[str, list[str]]:
    """Turn decimal commas into points. A mark that may as well group thousands is left as no number."""
    converted = {}
    for name, cells in columns.items():
        commas = [cell for cell in cells if _DECIMAL_COMMA.fullmatch(cell)]
        doubtful = delimiter != ";" or any("." in cell for cell in cells)
        if commas and not (doubtful and all(map(_THOUSANDS.fullmatch, commas))):
            converted[name] = [
                cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell for cell in cells
            ]
    for name, cells in columns.items() if converted else ():
        points = [cell for cell in cells if "." in cell]
        if points and all(map(_THOUSANDS.fullmatch, points)):
            pairs = zip(cells, converted.get(name, cells), strict=True)
            converted[name] = [
                f"{old} (thousands or a decimal?)" if "." in old else new for old, new in pairs
            ]
    return columns | converted
