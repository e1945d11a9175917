"""Write tidy CSV files, and read them back."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from featurex.formats.files import write_atomic
from featurex.formats.tables.table import is_number

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"[=+\-@\t\r]")


def write_table(path: Path, columns: "Mapping[str, Iterable[Any]] | pd.DataFrame") -> None:
    write_atomic(path, encode_table(columns))


def encode_table(columns: "Mapping[str, Iterable[Any]] | pd.DataFrame") -> str:
    """Return a table as UTF-8 CSV that R and Excel can open."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(map(_written, columns))
    writer.writerows(zip(*(map(_written, cells) for _, cells in columns.items()), strict=True))
    text = buffer.getvalue()
    # Without a byte-order mark, Excel misreads anything but ASCII.
    return text if text.isascii() else "\ufeff" + text


def read_written(content: bytes, texts: Collection[str]) -> "pd.DataFrame":
    """Read the bytes of a file that `write_table` wrote. The columns in `texts` stay text."""
    import pandas as pd

    types = dict.fromkeys(map(_written, texts), str)
    frame = pd.read_csv(io.BytesIO(content), dtype=types, keep_default_na=False, na_values=[""]).rename(
        columns=unguarded
    )
    for name in texts:
        frame[name] = frame[name].fillna("").map(unguarded)
    return frame


def _written(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{value:.10g}"
    text = "" if value is None else str(value)
    # The apostrophe keeps a spreadsheet from running the cell as a formula.
    return "'" + text if _FORMULA.match(text) and not is_number(text) else text


def unguarded(text: str) -> str:
    """Remove the apostrophe that `write_table` puts before text that looks like a formula."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text
