"""Read the data files of SPSS and Stata, which hold codes, their labels, and declared missing values."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from featurex.errors import InputError
from featurex.formats.files import read_bytes
from featurex.formats.tables.limits import Limits
from featurex.formats.tables.table import Table, as_cell

LABELLED_SUFFIXES = (".sav", ".zsav", ".dta")


def read_labelled(path: Path, encoding: str | None, limits: Limits) -> Table:
    """Read a file of SPSS or Stata. Declared missing values become empty, and rows are numbered from 1."""
    from loky import BrokenProcessPool, ProcessPoolExecutor

    # Some damage to a file crashes the library, so it runs in a process of its own.
    with ProcessPoolExecutor(1) as executor:
        try:
            return executor.submit(read_in_this_process, path.absolute(), encoding, limits).result()
        except BrokenProcessPool as error:
            raise _damaged(path) from error


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged. Save it again, or as .csv.")


def _cell(value: object, storage_type: str) -> str:
    """Return a value as it was typed. Stata's `float` has single precision, so it stores 999.9 as 999.900024."""
    # Whole numbers stay exact, because they may be ids.
    if storage_type == "float" and isinstance(value, float) and not value.is_integer():
        value = float(str(np.float32(value)))
    return as_cell(value).strip()


def read_in_this_process(path: Path, encoding: str | None, limits: Limits) -> Table:
    import pyreadstat

    data = read_bytes(path, limits.megabytes)
    program, reader = (
        ("Stata", pyreadstat.read_dta) if path.suffix.lower() == ".dta" else ("SPSS", pyreadstat.read_sav)
    )

    def read(**options: Any) -> tuple[Any, Any]:
        try:
            return reader(io.BytesIO(data), encoding=encoding, output_format="dict", **options)
        except Exception as error:  # Besides its own errors, it lets through those of text and dates.
            raise InputError(
                f"{path} cannot be read as a file of {program} ({error}). Save it again, or as .csv."
            ) from error

    _, about = read(metadataonly=True)
    width = max(about.number_columns, 1)
    limits.check(path, about.number_rows or 0, width)
    # A file need not state its number of cases.
    values, about = read(row_limit=limits.cells // width + 1)
    types = about.readstat_variable_types
    columns = {name: [_cell(value, types[name]) for value in cells] for name, cells in values.items()}
    limits.check(path, height := max(map(len, columns.values()), default=0), width)
    if not height:
        raise InputError(f"{path} has no cases. Give a table with one row for each subject.")
    # Damage that turns a number into text swallows the next variables. On Windows that does not crash the library.
    for name, kind in types.items():
        shown_as_number = (about.original_variable_types[name] or "").startswith("F")
        if kind == "string" and shown_as_number and all(value is None for value in values[name]):
            raise _damaged(path)
    labels = {
        name: {as_cell(code): label.strip() for code, label in pairs.items() if label.strip()}
        for name, pairs in about.variable_value_labels.items()
    }
    return Table(path.name, columns, list(range(1, height + 1)), labels=labels)
