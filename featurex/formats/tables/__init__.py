"""Tables, in and out."""

from featurex.formats.tables.reading import read_table, sheet_rows
from featurex.formats.tables.table import Table, fold, is_number
from featurex.formats.tables.writing import read_written, write_table

__all__ = ["Table", "fold", "is_number", "read_table", "read_written", "sheet_rows", "write_table"]
