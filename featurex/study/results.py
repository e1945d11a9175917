"""Saving, reopening and retiring the results of analyses."""

import importlib
import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from featurex import __version__
from featurex.errors import counted
from featurex.formats.files import write_atomic
from featurex.formats.tables import read_written, write_table
from featurex.report.pages import render_sections
from featurex.report.section import Section, render_figures
from featurex.study.context import Context
from featurex.study.folder import Folder, checksums, read_json, write_json

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("featurex")
# In the report's order. Each is a module of `steps` with `run(context, **settings) -> Output`.
ANALYSES = ("traits", "signature", "dimorphism", "taxonomy", "survey", "measure", "average")
SECTION = "section.json"


@dataclass(frozen=True)
class Output:
    """What a step gives: tables by name, its part of the report, and other files by name."""

    tables: Mapping[str, "pd.DataFrame"]
    section: Section
    files: Mapping[str, bytes | str] = field(default_factory=dict)


class Result:
    """A result as it was saved, whatever runs later. Each table is also an attribute: `result.members`."""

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
        """Their files in the study, which the next run of the same analysis replaces."""
        blocks = self.section["blocks"] if self.section else []
        return {Path(block["file"]).stem: self.folder / block["file"] for block in blocks if "file" in block}

    def __getattr__(self, name: str) -> "pd.DataFrame":
        if name in vars(self).get("_files", ()):
            return self.tables[name]
        raise AttributeError(f"no table {name!r}; there are: {', '.join(vars(self).get('_files', ()))}")

    def __repr__(self) -> str:
        return "\n".join([*self.findings, f"Tables: {', '.join(self._files)}"])

    def _repr_html_(self) -> str:
        return self._page + "".join(
            () if self.section else (table.to_html(max_rows=10) for table in self.tables.values())
        )


class Results(dict[str, Result]):
    """Several results by name, which a notebook shows in turn."""

    def _repr_html_(self) -> str:
        return "".join(f"<h3>{name}</h3>{result._repr_html_()}" for name, result in self.items())


def analyse(context: Context, name: str, settings: dict[str, Any]) -> Result:
    """Run an analysis, unless its saved result is for the same inputs and settings."""
    folder = context.folder
    saved = folder.state["analyses"].get(name, {})
    if saved.get("settings") != settings or not is_reusable(context, saved):
        output = importlib.import_module(f"featurex.study.steps.{name}").run(context, **settings)
        saved = _save(context, name, settings, output)
    section = read_json(folder / name / SECTION)
    return Result(folder / name, section["findings"], saved["tables"], section)


def is_reusable(context: Context, saved: Mapping[str, Any]) -> bool:
    """Whether a result is current, whole, and made by this version."""
    return (
        is_current(context, saved)
        and saved["version"] == __version__
        and saved["checksums"] == checksums(context.folder.path, saved["files"])
    )


def is_current(context: Context, saved: Mapping[str, Any]) -> bool:
    return "stamp" in saved and saved["stamp"] == context.stamp(saved["kinds"], saved["columns"])


def retire_outdated(context: Context) -> None:
    """Remove the results whose inputs have changed. Their settings stay, so that they can be run again."""
    for name, saved in list(context.folder.state["analyses"].items()):
        if saved["files"] and not is_current(context, saved):
            retire(context.folder, name)


def retire(folder: Folder, name: str) -> None:
    """Remove an analysis's result, if it has one."""
    if (saved := folder.state["analyses"].get(name)) and saved["files"]:
        _clear(folder, name, saved["settings"])
        log.info("The earlier results of `%s` are out of date, and were removed.", name)


def _clear(folder: Folder, name: str, settings: dict[str, Any], coming: tuple[str, ...] = ()) -> None:
    # The files stay listed until they are gone, and new ones are listed before they are written,
    # so that a command that is killed leaves none behind unnoticed.
    files = folder.state["analyses"].get(name, {}).get("files", [])
    for listed in (files, list(coming)):
        folder.state["analyses"][name] = {"settings": settings, "files": listed}
        folder.save()
        folder.remove(files)


def _save(context: Context, name: str, settings: dict[str, Any], output: Output) -> dict[str, Any]:
    import pandas as pd

    folder, section = context.folder, output.section
    left_out = pd.DataFrame(context.left_out, columns=["subject", "scope", "reason"], dtype=object)
    tables = {**output.tables, "left_out": left_out}
    for (scope, reason), count in Counter(row[1:] for row in context.left_out).items():
        section.notes.append(
            f"{counted(count, 'subject')} left out of {scope} ({reason}); see {name}/left_out.csv."
        )
    files = {**output.files, **render_figures(section, context.workers)}
    names = tuple(f"{name}/{file}" for file in (*files, *(f"{table}.csv" for table in tables), SECTION))
    _clear(folder, name, settings, names)
    for file, content in files.items():
        write_atomic(folder / name / file, content)
    for table, frame in tables.items():
        write_table(folder / name / f"{table}.csv", frame)
    write_json(folder / name / SECTION, section.to_json(), indent=None)
    kinds, columns = sorted(context.kinds), sorted(context.columns)
    folder.state["analyses"][name] |= {
        "version": __version__,
        "checksums": checksums(folder.path, names),
        "kinds": kinds,
        "columns": columns,
        "stamp": context.stamp(kinds, columns),
        "tables": {
            table: [c for c in frame if frame[c].dtype.kind == "O"] for table, frame in tables.items()
        },
    }
    folder.save()
    return folder.state["analyses"][name]
