"""Read Excel and OpenDocument workbooks as rows of text."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from featurex.errors import InputError
from featurex.formats.files import read_bytes
from featurex.formats.tables.headers import names_subjects
from featurex.formats.tables.limits import USUAL, Limits
from featurex.formats.tables.table import UNCALCULATED, as_cell

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_BARE_FORMULA = re.compile(rb"(?:</f>|<f [^>]*/>)\s*(?:<v\s*/>|<v></v>)?\s*</c>")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Place = tuple[int, int]  # a row and a column, from 0
Merge = tuple[Place, Place]  # its first and last cell


def sheet_rows(path: Path, limits: Limits = USUAL) -> list[list[str]]:
    """Read the first visible sheet with an `id` or `subject` column, or else the first sheet with two columns."""
    data, tables = read_bytes(path, limits.megabytes), []
    try:
        for rows in _sheets(path, data, limits):
            if top := next((row for row in rows if sum(map(bool, row)) > 1), None):
                if names_subjects(top):
                    return rows
                tables.append(rows)
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in calamine is no Exception.
        raise InputError(f"{path} is not a workbook that can be read ({error}). Save it as .xlsx.") from error
    return tables[0] if tables else []


def _sheets(path: Path, data: bytes, limits: Limits) -> Iterator[list[list[str]]]:
    from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

    parts = _unzipped(path, data, limits)
    # calamine allots every cell up to the last filled one, so a sheet's extent is checked before it opens.
    ods_merges = dict(_ods_merges(path, parts["content.xml"], limits)) if "content.xml" in parts else None
    sheets = [xml for name, xml in parts.items() if name.startswith("xl/worksheets/")]
    for xml in sheets:
        _check_extent(path, xml, limits)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for about in book.sheets_metadata:
        if about.visible != SheetVisibleEnum.Visible or about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=ods_merges is None)
        limits.check(path, *(last + 1 for last in sheet.end or (0, 0)))
        rows = [
            [cell.value if isinstance(cell, CellError) else as_cell(cell) for cell in row]
            for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
        ]
        if any(map(_BARE_FORMULA.search, sheets)):
            _mark(rows, _uncalculated(data, about.name))
        _fill_down(rows, sheet.merged_cell_ranges if ods_merges is None else ods_merges[about.name])
        yield rows


def _unzipped(path: Path, data: bytes, limits: Limits) -> dict[str, bytes]:
    """Return the XML files that hold the sheets. An .xls file has none."""
    if not data.startswith(b"PK"):
        return {}
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(member.file_size for member in archive.infolist()) > 4 * limits.megabytes * 10**6:
        raise InputError(f"{path} is too large a workbook. Save the one table that is needed as .csv.")
    names = (name for name in archive.namelist() if re.fullmatch(r"(content|xl/worksheets/[^/]+)\.xml", name))
    return {name: archive.read(name) for name in names}


def _check_extent(path: Path, xml: bytes, limits: Limits) -> None:
    rows, letters = 0, {b"A"}
    for cell in _FILLED_CELL.finditer(xml):
        rows = max(rows, int(cell[2]))
        letters.add(cell[1])
    # Columns count in base 26, with A as 1.
    columns = max(sum((code - 64) * 26**power for power, code in enumerate(name[::-1])) for name in letters)
    limits.check(path, rows, columns)


def _ods_merges(path: Path, xml: bytes, limits: Limits) -> Iterator[tuple[str, list[Merge]]]:
    """Yield each sheet's merged cells, which calamine does not give for this format, and check the sheet's size."""

    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_ODS}number-{what}", 1))

    top, widest, merges = 0, 0, []
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag == f"{_ODS}table-row":
            left, height = 0, count(element, "rows-repeated")
            for cell in element:
                if (span := count(cell, "rows-spanned")) > 1:
                    merges.append(((top, left), (top + span - 1, left)))
                left += count(cell, "columns-repeated")
                if len(cell) or any(name.endswith("value-type") for name in cell.attrib):
                    limits.check(path, top + height, widest := max(widest, left))
            top += height
            element.clear()
        elif element.tag == f"{_ODS}table":
            yield element.get(f"{_ODS}name", ""), merges
            top, widest, merges = 0, 0, []


def _uncalculated(data: bytes, sheet: str) -> list[Place]:
    """Find the formulas that no spreadsheet program has calculated yet. calamine reads them as empty cells."""
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):
        written, stored = (
            load_workbook(io.BytesIO(data), read_only=True, data_only=values)[sheet]
            for values in (False, True)
        )
        written.reset_dimensions()
        stored.reset_dimensions()
        return [
            (cell.row - 1, cell.column - 1)
            for cells, results in zip(written.rows, stored.rows, strict=True)
            for cell, result in zip(cells, results, strict=True)
            # A formula whose result is the empty string has the type of text.
            if cell.data_type == "f" and result.value is None and result.data_type == "n"
        ]


def _mark(rows: list[list[str]], places: list[Place]) -> None:
    for row, column in places:
        rows += [[] for _ in range(row + 1 - len(rows))]
        rows[row] += [""] * (column + 1 - len(rows[row]))
        rows[row][column] = UNCALCULATED


def _fill_down(rows: list[list[str]], merges: list[Merge]) -> None:
    """Copy a merged cell's value into each of its rows. It is not copied sideways, because it could be a title."""
    for (top, left), (bottom, _) in merges:
        for row in rows[top + 1 : bottom + 1]:
            if left < min(len(row), len(rows[top])) and any(row):
                row[left] = rows[top][left]
