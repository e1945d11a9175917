"""Find a table's header, which may have titles above it and a survey tool's extra rows below it."""

import re
import statistics
from collections.abc import Sequence

ID_COLUMNS = ("id", "subject")
_SEARCHED = 10
_NUMERIC = re.compile(r"[+-]?[\d.,]*\d")

Rows = Sequence[Sequence[str]]


def header_and_data(rows: Rows) -> tuple[int, int]:
    """Return the indices of the header and of the first row of values. `rows` are stripped and not empty."""
    header = _header(rows)
    # Qualtrics puts each question's text under the header and, in CSV, then its id.
    for place, row in enumerate(rows[header + 1 : header + 3], header + 1):
        if any(cell.startswith(('{"ImportId"', "{'ImportId'")) for cell in row):
            return header, place + 1
    is_survey = {"startdate", "responseid"} & {cell.casefold() for cell in rows[header]}
    below = rows[header + 1] if len(rows) > header + 1 else ()
    # Its legacy format titles the first columns V1, V2 and so on, and names them in the next row.
    is_legacy = below and (rows[header][0], below[0]) == ("V1", "ResponseID")
    has_questions = is_legacy or (is_survey and below and not _has_numbers(below))
    return header, header + 1 + bool(has_questions)


def names_subjects(row: Sequence[str]) -> bool:
    return _filled(row) > 1 and any(cell.strip().casefold() in ID_COLUMNS for cell in row)


def _header(rows: Rows) -> int:
    typical = statistics.median_high(sum(map(bool, row)) for row in rows)
    for place, row in enumerate(rows[:_SEARCHED]):
        # Under a row that is as full, "ID" may be a value.
        fullest = all(_filled(above) < _filled(row) for above in rows[:place])
        leads = row[0].casefold() in ID_COLUMNS and not _has_numbers(row)
        if names_subjects(row) and _filled(row) >= typical and (fullest or leads):
            return place
    place = next(place for place, row in enumerate(rows) if _filled(row) >= typical)
    if _has_numbers(rows[place]):
        # Values under a nearly full row are data, whose header lacks a name or two.
        return place - (place > 0 and 2 * sum(map(bool, rows[place - 1])) > max(typical, 2))
    # Above sparse data, a band of headings can be as full as the typical row.
    while (
        place + 2 < len(rows)
        and _filled(rows[place + 1]) > _filled(rows[place])
        and not _has_numbers(rows[place + 1])
    ):
        place += 1
    return place


def _filled(row: Sequence[str]) -> int:
    """Count a row's filled cells. An empty first cell counts too, because R and pandas leave it empty in a header."""
    count = sum(map(bool, row))
    return count + (count > 1 and not row[0])


def _has_numbers(row: Sequence[str]) -> bool:
    return any(map(_NUMERIC.fullmatch, row))
