"""Read tables of subjects, answers and ratings, and report what was left out or could be read in another way."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from featurex.errors import counted, listing
from featurex.formats.files import is_unicode, read_bytes
from featurex.formats.tables.headers import ID_COLUMNS
from featurex.formats.tables.labelled import LABELLED_SUFFIXES
from featurex.formats.tables.limits import USUAL, Limits
from featurex.formats.tables.missing import real_levels
from featurex.formats.tables.reading import read_table
from featurex.formats.tables.table import Table, fold
from featurex.formats.tables.workbooks import WORKBOOK_SUFFIXES

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger("featurex")
_SUMMARIES = {"total", "sum", "mean", "average", "median", "sd", "stdev", "min", "max"}
_SURVEY_COLUMNS = {"startdate", "finished", "responseid", "recordeddate", "distributionchannel"}
# How Qualtrics marks a response that the survey's author gave, or had generated.
_PREVIEWS = {
    "status": {"1", "2", "9", "17", "survey preview", "survey test", "offline survey preview"},
    "distributionchannel": {"preview", "test"},
}


def read_variables(
    source: "Path | str | pd.DataFrame",
    missing: Sequence[str] = (),
    encoding: str | None = None,
    limits: Limits = USUAL,
    number_twins: bool = False,
) -> Table:
    """Read a table as `read_table` does, apply the codes for missing values, and drop a survey's previews."""
    table = replace(read_table(source, encoding, limits, number_twins=number_twins), missing=tuple(missing))
    if isinstance(source, Path | str) and not encoding:
        _note_encoding(Path(source).expanduser(), table)
    table = _without_previews(table)
    note_missing(table)
    return table


def note_missing(table: Table) -> None:
    """Say where declared codes were found, since 99 can be a real IQ, and where `NA` is taken as a value."""
    found = []
    for column, cells in table.columns.items():
        if fold(column) in ID_COLUMNS:
            continue
        if declared := table.declared(column):
            found.append(f"{column} ({sum(cell in declared for cell in cells):,})")
        distinct = set(cells) - declared
        if words := real_levels(distinct):
            log.warning(
                "%s: in column %r, %s is taken as a value, like %s. %s",
                table.source,
                column,
                listing(sorted(words)),
                listing(sorted(distinct - words - {""}), 3),
                table.how_to_declare(f"{column}:{word}" for word in sorted(words)),
            )
    if found:
        log.info("%s: cells left out as `missing` in %s.", table.source, listing(found, 20))


def without_summaries(table: Table) -> Table:
    """Drop rows such as `Total` and `Mean` at the bottom, which would otherwise count as participants."""
    first, end = next(iter(table.columns.values()), []), len(table.rows)
    while end > 1 and fold(first[end - 1]).rstrip(":") in _SUMMARIES and first.count(first[end - 1]) == 1:
        end -= 1
    if end == len(table.rows):
        return table
    log.warning("%s: left out the summary in row %s.", table.source, listing(table.rows[end:]))
    return table.take(range(end))


def _note_encoding(path: Path, table: Table) -> None:
    if path.suffix.lower() in (*WORKBOOK_SUFFIXES, *LABELLED_SUFFIXES) or is_unicode(read_bytes(path)):
        return
    cells = (cell for each in (table.columns, *table.columns.values()) for cell in dict.fromkeys(each))
    if examples := [repr(cell[:30]) for cell in cells if not cell.isascii()]:
        log.warning(
            "%s is not UTF-8, so it was read as Western European text: %s. If that looks wrong, give "
            "`encoding`, such as gbk, shift_jis or cp1251.",
            table.source,
            listing(examples, 3),
        )


def _without_previews(table: Table) -> Table:
    # Other tables have a column `status` too, so its numbers mark previews only in a survey's file.
    is_survey = len(_SURVEY_COLUMNS.intersection(map(str.lower, table.columns))) > 1
    previews = {
        place
        for name, marks in _PREVIEWS.items()
        for place, cell in enumerate(table.columns.get(table.find(name) or "", ()))
        if cell.lower() in marks and (is_survey or not cell.isdecimal())
    }
    if not previews:
        return table
    rows = listing(table.rows[place] for place in sorted(previews))
    log.warning(
        "%s: left out %s of the survey (row %s).", table.source, counted(len(previews), "preview"), rows
    )
    return table.take([place for place in range(len(table.rows)) if place not in previews])
