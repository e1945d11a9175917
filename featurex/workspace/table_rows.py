"""Taking a subject's rows out of a table that featurex wrote."""

import csv
import io
from collections.abc import Callable, Sequence
from pathlib import Path

from featurex.formats.files import write_atomic
from featurex.formats.tables.writing import unguarded

# The columns of results that name an input or a subject. In any other, such as `group`, a 1 is not subject 1.
_NAMING_COLUMNS = ("id", "subject", "other_id", "other_subject", "representative")


def has_naming_column(path: Path) -> bool:
    if path.suffix.lower() != ".csv":
        return False
    with path.open(encoding="utf-8-sig", newline="") as file:
        return not set(_NAMING_COLUMNS).isdisjoint(next(csv.reader(file), ()))


def drop_rows(path: Path, texts: Sequence[str], subjects: set[str], is_theirs: Callable[[str], bool]) -> None:
    if not path.exists():
        return
    # The user may have saved it again from Excel, in another encoding or with other separators.
    text = path.read_bytes().decode("latin-1")
    delimiter = ";" if ";" in text.partition("\n")[0] else ","
    header, *rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)) or [[]]

    def is_naming(place: int, name: str) -> bool:
        """Tell whether a column names subjects, as the groups do when an analysis was grouped by id."""
        cells = {_decoded(row[place]) for row in rows if place < len(row)} if name in texts else set()
        return name in _NAMING_COLUMNS or 2 * len(cells & subjects) > len(subjects)

    places = [place for place, name in enumerate(header) if is_naming(place, _decoded(name))]

    def names_them(row: list[str]) -> bool:
        return any(is_theirs(_decoded(row[place])) for place in places if place < len(row))

    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator="\n").writerows(
        [header, *(r for r in rows if not names_them(r))]
    )
    write_atomic(path, buffer.getvalue().encode("latin-1"))


def _decoded(cell: str) -> str:
    return unguarded(cell.encode("latin-1").decode("utf-8-sig", "replace"))
