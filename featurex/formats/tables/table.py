"""Hold a table as cells of text, and read its columns as numbers or categories."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from featurex.errors import InputError, listing
from featurex.formats.tables.missing import MISSING, NO_CODES, real_levels, suspected_codes
from featurex.formats.tables.sexes import sexes

UNCALCULATED = "#UNCALCULATED!"  # a workbook's formula that has no stored value
_FAILED = {UNCALCULATED, "#DIV/0!", "#NAME?", "#NUM!", "#REF!", "#VALUE!", "#SPILL!", "#CALC!"}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", re.IGNORECASE | re.ASCII)
_NUMBERED = re.compile(r"(-?\d+)\s*[-–=:.()]\s*[^\W\d]\D*|\D+\((-?\d+)\)")


def fold(text: str) -> str:
    """Return a name in the form in which names are compared, ignoring letter case, spacing and Unicode form."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", text)).strip().casefold()


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def without_label(answer: str) -> str:
    """Return the number in an answer such as `5 - Strongly agree` or `Agree (4)`, or else the answer itself."""
    match = _NUMBERED.fullmatch(answer)
    return (match[1] or match[2]) if match else answer


def as_cell(value: object) -> str:
    """Return a value as it would be written in a text file."""
    if isinstance(value, float):
        return "" if np.isnan(value) else repr(value).removesuffix(".0")
    return "" if value is None else str(value)


def _meaning(cell: str) -> str | float:
    return float(cell) if is_number(cell) else fold(cell).removesuffix(".")


@dataclass(frozen=True)
class Table:
    """A table holds columns of text exactly as written, which keeps ids intact. `rows` are the file's row numbers.

    `values`, `numbers` and `levels` read a column as a variable, in which `NA` and the like are missing.
    """

    source: str
    columns: dict[str, list[str]]
    rows: list[int]
    # In a table that joins several, each column's own source and row numbers.
    origins: dict[str, tuple[str, list[int]]] = field(default_factory=dict)
    labels: dict[str, dict[str, str]] = field(default_factory=dict)  # of each column's codes, as in SPSS
    missing: tuple[str, ...] = ()  # declared codes: `-99` in any column, or `age:99` in one
    # Each column's cells in the header: its title and, in a survey's file, its question and its import id.
    headings: dict[str, tuple[str, ...]] = field(default_factory=dict, kw_only=True)

    def about(self, column: str) -> "Table":
        """Return a table of one column, with the source and the row numbers of that column's own file."""
        source, rows = self.origins.get(column, (self.source, self.rows))
        return replace(self, source=source, columns={column: self.columns[column]}, rows=rows, origins={})

    def find(self, name: str) -> str | None:
        """Return the table's own spelling of a column's name, or None if it has no such column."""
        return next((column for column in self.columns if fold(column) == fold(name)), None)

    def require(self, name: str, flag: str) -> str:
        if (column := self.find(name)) is None:
            raise InputError(
                f"{self.source} has no column {name!r}. Give `{flag}` one of: {listing(self.columns, 40)}."
            )
        return column

    def take(self, rows: Sequence[int | None]) -> "Table":
        """Return the rows at these positions. None gives an empty row."""
        columns = {
            name: ["" if row is None else cells[row] for row in rows] for name, cells in self.columns.items()
        }

        def numbered(numbers: list[int]) -> list[int]:
            return [0 if row is None else numbers[row] for row in rows]

        origins = {name: (source, numbered(numbers)) for name, (source, numbers) in self.origins.items()}
        return replace(self, columns=columns, rows=numbered(self.rows), origins=origins)

    def declared(self, column: str) -> set[str]:
        """Return the column's cells that hold one of the codes in `missing`, as a number or as its label."""
        parts = (code.rpartition(":") for code in self.missing)
        codes = {_meaning(code.strip()) for name, _, code in parts if fold(name) in ("", fold(column))}
        labels = self.labels.get(column, {})
        return {
            cell
            for cell in (set(self.columns[column]) - {""} if codes else ())
            if _meaning(cell) in codes or _meaning(labels.get(cell, cell)) in codes
        }

    def values(self, column: str) -> list[str]:
        """Return a column's cells, with the missing values replaced by empty strings."""
        cells = self.columns[column]
        distinct = set(cells)
        words = {cell for cell in distinct if cell.lower() in MISSING} - {""}
        declared = self.declared(column)
        absent = declared | (words and words - real_levels(distinct - declared))
        return ["" if cell in absent else cell for cell in cells] if absent else cells

    def places(self, column: str, cells: Collection[str], most: int = 4) -> str:
        """Say where these cells are, for a message: `row 3 holds 'tall', row 9 holds '?'`."""
        pairs = set(zip(self.about(column).rows, self.columns[column], strict=True))
        found = sorted((row, cell) for row, cell in pairs if cell in cells)
        return listing((f"row {row} holds {cell[:60]!r}" for row, cell in found), most)

    def is_numeric(self, column: str) -> bool:
        """Tell whether most of a column's values are numbers, so that any text in it is a typing error."""
        counts = Counter(cell for cell in self.values(column) if cell and cell not in _FAILED)
        return 2 * sum(n for cell, n in counts.items() if is_number(cell.replace(",", "."))) > counts.total()

    def is_labelled(self, column: str) -> bool:
        """Tell whether every number in a column is a code with a label."""
        labels = self.labels.get(column)
        return bool(labels and labels.keys() >= set(filter(is_number, self.values(column))))

    def numbers(self, column: str, check_codes: bool = True) -> np.ndarray:
        """Read a column as floats, with NaN for missing values. An undeclared code such as -99 raises InputError."""
        cells = self._calculated(column)
        distinct = set(cells) - {""}
        name = f"{self.about(column).source}: column {column!r}"
        if text := {cell for cell in distinct if not is_number(cell)}:
            raise InputError(
                f"{name} must hold numbers, but {self.places(column, text)}. "
                "Write plain numbers such as 1234.5, and leave missing values empty."
            )
        parsed = {cell: float(cell) for cell in distinct} | {"": np.nan}
        values = np.array([parsed[cell] for cell in cells])
        if check_codes and NO_CODES not in self.missing and (codes := suspected_codes(values)):
            rest = values[np.isfinite(values) & ~np.isin(values, codes)]
            places = self.places(column, {cell for cell in distinct if parsed[cell] in codes}, 8)
            raise InputError(
                f"{name} seems to hold a code for a missing value: {places}, while the rest run from "
                f"{rest.min():g} to {rest.max():g}. {self.how_to_declare(map(as_cell, codes))} "
                f"If the values are real, give it {','.join([*self.missing, NO_CODES])}."
            )
        return values

    def how_to_declare(self, codes: Iterable[str]) -> str:
        return f"To leave such cells out, give `missing` {','.join([*self.missing, *codes])}."

    def levels(self, column: str) -> list[str]:
        """Read a column as categories, each named by its label or its most common spelling.

        Values that differ in case, spacing or a last full stop are one, and so are `F` and `female`.
        """
        labels = self.labels[column] if self.is_labelled(column) else {}
        cells = self._calculated(column)
        meanings = {
            cell: _meaning(labels.get(cell, cell)) for cell, _ in Counter(cells).most_common() if cell
        }
        sex: dict = sexes({meaning for meaning in meanings.values() if isinstance(meaning, str)})
        spellings: dict[str | float, str] = {}
        level = {
            cell: spellings.setdefault(sex.get(meaning, meaning), labels.get(cell, cell))
            for cell, meaning in meanings.items()
        }
        return [level.get(cell, "") for cell in cells]

    def _calculated(self, column: str) -> list[str]:
        cells = self.values(column)
        if failed := _FAILED.intersection(cells):
            cause = "no stored value" if UNCALCULATED in failed else "an error for a value"
            raise InputError(
                f"{self.about(column).source}: column {column!r} has formulas with {cause}: "
                f"{self.places(column, failed)}. Open the file in a spreadsheet program, check them, and save it."
            )
        return cells
