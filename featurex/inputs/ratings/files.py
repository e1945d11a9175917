"""Read the user's files of ratings, and join them into one table."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from featurex.errors import InputError, counted, listing
from featurex.formats.files import find_files, read_text
from featurex.formats.suffixes import is_plainly_no_input
from featurex.formats.tables import Table, fold, read_variables
from featurex.formats.tables.labelled import LABELLED_SUFFIXES
from featurex.formats.tables.limits import Limits
from featurex.formats.tables.table import as_cell
from featurex.formats.tables.variables import without_summaries
from featurex.formats.tables.workbooks import WORKBOOK_SUFFIXES
from featurex.inputs.ratings.settings import RatingsSettings

LIMITS = Limits(megabytes=200, cells=30_000_000)
FILE = "source file"  # the column that is added where there are several files
_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", *WORKBOOK_SUFFIXES, *LABELLED_SUFFIXES)
_GAP = re.compile(r"[\s,]*")


def read_files(settings: RatingsSettings) -> tuple[list[Table], list[str]]:
    """Read each file as a table. Also return a sentence on the empty files that were skipped."""
    if not isinstance(settings.ratings, tuple):
        return [without_summaries(read_variables(settings.ratings, settings.missing, None, LIMITS))], []
    paths = list(dict.fromkeys(file for source in settings.ratings for file in _files(source)))
    are_names_unique = len({path.name for path in paths}) == len(paths)
    tables, empty, rows, columns = [], [], 0, set[str]()
    for path in paths:
        # A participant who leaves at once leaves a file with no trials.
        if len(paths) > 1 and _is_empty(path):
            empty.append(path.name)
            continue
        table = _read(path, settings)
        tables.append(replace(table, source=path.name if are_names_unique else path.as_posix()))
        columns.update(table.columns)
        LIMITS.check(listing(settings.ratings, 3), rows := rows + len(table.rows), len(columns))
    if not tables:
        raise InputError(
            f"{listing(settings.ratings, 3)} has no file with ratings. Give a .csv, .xlsx or .json file."
        )
    return tables, [f"Skipped {counted(len(empty), 'empty file')}: {listing(empty)}."] if empty else []


def joined(tables: Sequence[Table]) -> Table:
    """Stack the tables, and add a column that names each row's file."""
    if len(tables) == 1:
        return tables[0]
    spellings: dict[str, str] = {}
    by_name = [
        {spellings.setdefault(fold(name), name): cells for name, cells in table.columns.items()}
        for table in tables
    ]
    columns = {
        name: [
            cell
            for table, own in zip(tables, by_name, strict=True)
            for cell in own.get(name) or [""] * len(table.rows)
        ]
        for name in spellings.values()
    }
    columns[FILE] = [table.source for table in tables for _ in table.rows]
    return Table(
        f"The set of {len(tables):,} files",
        columns,
        [row for table in tables for row in table.rows],
        labels={name: labels for table in tables for name, labels in table.labels.items()},
        missing=tables[0].missing,
        headings={name: heading for table in tables for name, heading in table.headings.items()},
    )


def place(table: Table, position: int) -> str:
    """Name a row for a message, with its file if there are several."""
    row = f"row {table.rows[position]}"
    return f"{row} of {table.columns[FILE][position]}" if FILE in table.columns else row


def _files(source: Path) -> list[Path]:
    if source.is_dir():
        return [path for path in find_files(source, _SUFFIXES) if not is_plainly_no_input(path.name)]
    # The shells of Windows leave a wildcard to the program.
    return (sorted(source.parent.glob(source.name)) if "*" in source.name else []) or [source]


def _is_empty(path: Path) -> bool:
    if path.suffix.lower() in (*WORKBOOK_SUFFIXES, *LABELLED_SUFFIXES) or not path.is_file():
        return False
    if path.stat().st_size > 100_000:
        return False
    text = read_text(path).strip()
    return len(text.splitlines()) < 2 and "{" not in text


def _read(path: Path, settings: RatingsSettings) -> Table:
    if path.suffix.lower() in (".json", ".jsonl", ".txt"):
        text = read_text(path, LIMITS.megabytes, settings.encoding).strip()
        if path.suffix.lower() != ".txt" or re.match(r'\[?\s*\{\s*"', text):
            return replace(_json_table(path, text), missing=settings.missing)
    return without_summaries(
        read_variables(path, settings.missing, settings.encoding, LIMITS, number_twins=True)
    )


def _json_table(path: Path, text: str) -> Table:
    """Read one or more JSON documents of trials. Servers such as JATOS write one for each participant."""
    decoder, start, records = json.JSONDecoder(), 0, list[dict[str, Any]]()
    try:
        while start < len(text):
            document, end = decoder.raw_decode(text, start)
            records += _records(document)
            start = _GAP.match(text, end).end()  # type: ignore[union-attr]
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not JSON that can be read ({error}). Save it again, or as .csv."
        ) from error
    names = dict.fromkeys(name for record in records for name in record)
    LIMITS.check(path, len(records), len(names))
    if not names:
        raise InputError(f"{path} has no trials. Give a list with one object for each trial.")
    columns = {name: [json_cell(record.get(name)) for record in records] for name in names}
    return Table(path.name, columns, list(range(1, len(records) + 1)))


def _records(document: Any) -> Iterator[dict[str, Any]]:
    if isinstance(document, list):
        for item in document:
            yield from _records(item)
    elif isinstance(document, dict):
        lists = [
            value
            for value in document.values()
            if isinstance(value, list) and value and isinstance(value[0], dict)
        ]
        if "trial_type" in document or len(lists) != 1:
            yield document
        else:
            # The trials are wrapped, perhaps beside the participant's id.
            shared = {name: value for name, value in document.items() if value is not lists[0]}
            yield from (shared | record for record in _records(lists[0]))


def json_cell(value: Any) -> str:
    """Write a JSON value as jsPsych writes it in a cell of CSV."""
    return json.dumps(value) if isinstance(value, dict | list | bool) else as_cell(value).strip()
