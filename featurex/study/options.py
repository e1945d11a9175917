"""Keyword arguments that many of a study's methods share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

if TYPE_CHECKING:
    import pandas as pd

# A list of names, or one string with commas between them.
Names = str | Sequence[str]


class Linking(TypedDict, total=False):
    """The subject table and how it meets the files. Each is kept with the study until it is given again."""

    subjects: "str | Path | pd.DataFrame | None"
    id_pattern: str | None
    id_column: str | None


def whole_path(path: str | Path | None) -> str | None:
    """As a study stores it, whatever the working folder."""
    return str(Path(path).expanduser().resolve()) if path else None


def split(names: Names | None) -> list[str]:
    items = names.split(",") if isinstance(names, str) else names or []
    return [item.strip() for item in items if item.strip()]
