"""Read tables as people save them, into cells of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from featurex.errors import InputError
from featurex.formats.files import read_text
from featurex.formats.tables.headers import header_and_data
from featurex.formats.tables.labelled import LABELLED_SUFFIXES, read_labelled
from featurex.formats.tables.limits import USUAL, Limits
from featurex.formats.tables.table import Table, fold
from featurex.formats.tables.workbooks import WORKBOOK_SUFFIXES, sheet_rows
from featurex.formats.tables.writing import unguarded

if TYPE_CHECKING:
    import pandas as pd

_INVISIBLE = " \0\u200b\ufeff"
_DELIMITERS = ",;\t|"
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}")
_TOP_ROWS = 2000  # This many rows are enough to find the header.


def read_table(
    source: "Path | str | pd.DataFrame",
    encoding: str | None = None,
    limits: Limits = USUAL,
    match_case: bool = False,
    number_twins: bool = False,
) -> Table:
    """Read a text file, a workbook, or a file of SPSS or Stata. Titles, empty rows and empty columns are skipped.

    `encoding` is used for text that is not Unicode. With `match_case`, a file may have both the columns `x` and
    `X`. With `number_twins`, a second column with the title `x` is named `x (2)`.
    """
    if not isinstance(source, Path | str):
        frame = source.reset_index() if any(source.index.names) else source
        return _tidy("The table", csv.reader(io.StringIO(frame.to_csv(index=False))), ",", limits)
    path = Path(source).expanduser()
    if path.suffix.lower() in (".numbers", ".rds", ".rdata", ".por", ".sas7bdat"):
        raise InputError(f"{path} is in a format that featurex does not read. Save it as .xlsx or .csv.")
    if path.suffix.lower() in LABELLED_SUFFIXES:
        return read_labelled(path, encoding, limits)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _tidy(path.name, sheet_rows(path, limits), ",", limits, match_case, number_twins)
    text = re.sub(r"\Asep=.(?=\r?\n)", "", read_text(path, limits.megabytes, encoding).rstrip("\x1a"))
    try:
        delimiter = max(_DELIMITERS, key=lambda delimiter: _regularity(text, delimiter))
        rows = _closed_rows(path, text, delimiter)
        return _tidy(path.name, rows, delimiter, limits, match_case, number_twins)
    except csv.Error as error:
        raise InputError(f"{path} is not a table ({error}). Save it as .csv or .xlsx.") from error


def _text_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _closed_rows(path: Path, text: str, delimiter: str) -> Iterator[list[str]]:
    """Yield the rows, and raise an error for a quote that is never closed. Such a quote swallows an added last row."""
    rows = _text_rows(text + "\nend", delimiter)
    last, number = next(rows), 1
    for row in rows:
        yield last
        last, number = row, number + 1
    if last != ["end"]:
        raise InputError(f"{path}: row {number} opens a quote that is never closed. Close it or remove it.")


def _regularity(text: str, delimiter: str) -> tuple[int, int]:
    """Return how many of the first rows this delimiter splits into the same number of cells, and that number."""
    try:
        widths = Counter(
            len(row) for row in islice(_text_rows(text[:500_000], delimiter), 60) if len(row) > 1
        )
    except csv.Error:  # Under the wrong delimiter, a wide row is one cell, and too long.
        return 0, 0
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _filled_rows(source: str, raw: Iterable[list[str]], limits: Limits) -> dict[int, tuple[str, ...]]:
    """Clean the rows that are not empty, and return them by row number."""

    @cache  # Most cells of a long table repeat, and so share one string.
    def clean(cell: str) -> str:
        return unguarded(cell.strip().strip(_INVISIBLE).replace("\u2212", "-"))

    rows, widest = {}, 1
    for number, cells in enumerate(raw, 1):
        limits.check(source, number, widest := max(widest, len(cells)))
        row = tuple(map(clean, cells))
        if any(row) and not row[0].startswith("```"):
            rows[number] = row
    return rows


def _tidy(
    source: str,
    raw: Iterable[list[str]],
    delimiter: str,
    limits: Limits,
    match_case: bool = False,
    number_twins: bool = False,
) -> Table:
    rows = _filled_rows(source, raw, limits)
    if len(rows) < 2:
        raise InputError(
            f"{source} has no rows below its header. Give a table with one row for each subject."
        )
    opening = list(islice(rows.values(), _TOP_ROWS))
    top, first = header_and_data(opening)
    header, width = opening[top], len(opening[top])
    numbers, data = [], []
    for number, row in islice(rows.items(), first, None):
        if any(row[width:]):
            raise InputError(
                f"{source}: row {number} has more cells than the header. "
                f"Put quotes around any value that holds {delimiter!r}."
            )
        if row != header:
            numbers.append(number)
            data.append(row + ("",) * (width - len(row)))
    columns: dict[str, list[str]] = {}
    names: Counter[str] = Counter()
    headings = {}
    for index, title in enumerate(header):
        cells = list(map(itemgetter(index), data))
        if not title and not any(cells):
            continue
        name = title or f"column {index + 1}"
        names[fold(name)] += 1
        if number_twins and names[fold(name)] > 1:
            name = f"{name} ({names[fold(name)]})"
        if name in columns or (names[fold(name)] > 1 and not match_case):
            raise InputError(f"{source} has two columns named {name!r}. Rename one of them.")
        columns[name] = cells
        headings[name] = tuple(row[index] if index < len(row) else "" for row in opening[top:first])
    return Table(source, _with_decimal_points(columns, delimiter), numbers, headings=headings)


def _with_decimal_points(columns: dict[str, list[str]], delimiter: str) -> dict[str, list[str]]:
    """Turn decimal commas into points. A number whose mark could also separate thousands is left as text."""
    changes: dict[str, dict[str, str]] = {name: {} for name in columns}
    points = {}
    for name, cells in columns.items():
        distinct = set(cells) - {"."}
        points[name] = [cell for cell in distinct if "." in cell]
        commas = [cell for cell in distinct if "," in cell and _DECIMAL_COMMA.fullmatch(cell)]
        doubtful = delimiter != ";" or points[name]
        if not (doubtful and all(map(_THOUSANDS.fullmatch, commas))):
            changes[name] = {cell: cell.replace(",", ".") for cell in commas}
    if not any(changes.values()):
        return columns
    for name, cells in points.items():
        if all(map(_THOUSANDS.fullmatch, cells)):
            changes[name] |= {cell: f"{cell} (thousands or a decimal?)" for cell in cells}
    return {name: [changes[name].get(cell, cell) for cell in cells] for name, cells in columns.items()}
