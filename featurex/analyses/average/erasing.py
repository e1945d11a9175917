"""Taking an erased subject's names out of the stored settings of `average`."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any

from featurex.formats.tables import fold

_ERASED = "(an erased subject)"


def without_faces(settings: dict[str, Any], result: Path, is_theirs: Callable[[str], bool]) -> dict[str, Any]:
    """Remove a subject's names from the settings. In `between`, an average of the same name is kept."""
    table = result / "averages.csv"
    lines = table.read_text("utf-8-sig", "replace").splitlines() if table.exists() else []
    averages = {fold(row[0]) for row in csv.reader(lines) if row}
    return settings | {
        "transform": [name for name in settings.get("transform", ()) if not is_theirs(name)],
        "between": [
            _ERASED if is_theirs(name) and fold(name) not in averages else name
            for name in settings.get("between", ())
        ],
    }
