"""The result objects that the Python API returns."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from featurex.formats.tables import read_written
from featurex.report.pages import render_sections

if TYPE_CHECKING:
    import pandas as pd


class Result:
    """A result as it was saved. Later runs do not change it.

    Attributes
    ----------
    findings : list of str
        What was found, in sentences.
    tables : dict of str to pandas.DataFrame
        Each table is also an attribute, as in ``result.members``.
    figures : dict of str to pathlib.Path
    folder : pathlib.Path
    """

    def __init__(
        self,
        folder: Path,
        findings: list[str],
        text_columns: Mapping[str, list[str]],
        section: dict[str, Any] | None = None,
    ) -> None:
        self.folder, self.findings, self.section = folder, findings, section
        # Parsed on first use, so that a command which only prints its findings needs no pandas.
        self._files = {
            name: ((folder / f"{name}.csv").read_bytes(), texts) for name, texts in text_columns.items()
        }
        self._page = render_sections([(folder, section or {"findings": findings})])

    @cached_property
    def tables(self) -> dict[str, "pd.DataFrame"]:
        return {name: read_written(*file) for name, file in self._files.items()}

    @property
    def figures(self) -> dict[str, Path]:
        """The figures' files in the study. They move to `earlier` when the result is replaced or outdated."""
        blocks = self.section["blocks"] if self.section else []
        return {Path(block["file"]).stem: self.folder / block["file"] for block in blocks if "file" in block}

    def __getattr__(self, name: str) -> "pd.DataFrame":
        if name in vars(self).get("_files", ()):
            return self.tables[name]
        raise AttributeError(f"no table {name!r}; there are: {', '.join(vars(self).get('_files', ()))}")

    def __repr__(self) -> str:
        return "\n".join([*self.findings, f"Tables: {', '.join(self._files)}"])

    def _repr_html_(self) -> str:
        if self.section:
            return self._page
        return self._page + "".join(table.to_html(max_rows=10) for table in self.tables.values())


class Results(dict[str, Result]):
    """Several results by name, which a notebook shows in turn."""

    def _repr_html_(self) -> str:
        return "".join(f"<h3>{name}</h3>{result._repr_html_()}" for name, result in self.items())
