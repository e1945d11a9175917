"""Read and write tables."""

from featurex.formats.tables.missing import MISSING
from featurex.formats.tables.reading import read_table
from featurex.formats.tables.table import Table, fold, is_number
from featurex.formats.tables.variables import read_variables
from featurex.formats.tables.workbooks import sheet_rows
from featurex.formats.tables.writing import read_written, write_table

__all__ = [
    "MISSING",
    "Table",
    "fold",
    "is_number",
    "read_table",
    "read_variables",
    "read_written",
    "sheet_rows",
    "write_table",
]
