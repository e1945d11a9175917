"""Match the rows of a table to subjects, even if Excel or a typist has changed the ids."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from featurex.errors import InputError, listing
from featurex.formats.files import composed
from featurex.formats.suffixes import without_suffix
from featurex.formats.tables import Table, fold
from featurex.formats.tables.headers import ID_COLUMNS
from featurex.inputs.ratings.header import face_id, titled
from featurex.store.decisions import anonymous

_OF_RATINGS = "`featurex ratings` turns what each rater said into one row for each face."


@lru_cache(2**16)
def loose(text: str) -> str:
    """Return an id without what Excel or typing can change: letter case, spaces, leading zeros and a file suffix."""
    text = without_suffix(text.strip()).replace("\\", "/")
    number = re.fullmatch(r"0*([0-9]+?)(\.0+)?", text)
    return number[1] if number else fold(text)


def row_digest(subject: str) -> str:
    """Return a checksum that finds a subject's row in any table, so that their name need not be stored."""
    return anonymous(loose(subject))


def match(names: Sequence[str], cells: Sequence[str]) -> dict[str, list[int]]:
    """Return each subject's rows. A loose match counts unless it fits two subjects, or two ids in the table."""
    shared = Counter(map(loose, names)) | Counter(map(loose, set(cells)))

    def key(text: str) -> tuple[bool, str]:
        return (True, composed(without_suffix(text))) if shared[loose(text)] > 1 else (False, loose(text))

    rows: dict[tuple[bool, str], list[int]] = {}
    for position, cell in enumerate(cells):
        if cell:
            rows.setdefault(key(cell), []).append(position)
    return {name: rows[key(name)] for name in names if key(name) in rows}


def subject_column(table: Table, id_column: str | None, names: Sequence[str]) -> str:
    """Return the subject column: `id_column`, else `id` or `subject`, else the only column that matches."""
    if id_column:
        return table.require(id_column, "id_column")
    named = {column: match(names, table.columns[column]) for column in map(table.find, ID_COLUMNS) if column}
    matching = [column for column, rows in named.items() if rows]
    if len(matching) > 1 and named[matching[0]] != named[matching[1]]:
        raise InputError(
            f"{table.source}: both {' and '.join(matching)} match the files, but differ. Give `id_column`."
        )
    if named:
        return (matching or list(named))[0]
    # An age or a score can equal an id by chance, but seldom half as many as the real column does.
    hits = {column: len(match(names, cells)) for column, cells in table.columns.items()}
    likely = [column for column, count in hits.items() if 2 * count > max(hits.values())]
    if len(likely) > 1:
        raise InputError(
            f"{table.source}: the columns {listing(likely)} all match the files. Give `id_column`."
            f"{ratings_hint(table)}"
        )
    return likely[0] if likely else next(iter(table.columns))


def ratings_hint(table: Table) -> str:
    """Return advice to add to a message, if the table seems to hold individual ratings."""
    return f" If these are ratings, {_OF_RATINGS}" if titled(table, "rater") or titled(table, "face") else ""


def check_not_ratings(table: Table, names: Sequence[str]) -> None:
    """Refuse a table with a column for each face. Its rows are raters, whose numbers or ages could look like ids."""
    titles = {loose(face_id(column)): column for column in table.columns}
    found = [titles[key] for key in map(loose, names) if key in titles]
    # A questionnaire's items can be numbered as its subjects are.
    may_be_items = any(map(table.find, ID_COLUMNS)) and all(
        re.fullmatch(r"X?[1-9]\d*", title) for title in found
    )
    if len(found) > 2 and 2 * len(found) > min(len(titles), len(names)) and not may_be_items:
        raise InputError(
            f"{table.source} has a column for each of {listing(found, 3)}, not a row. {_OF_RATINGS}"
        )


def check_repeats(table: Table, id_column: str, rows: dict[str, list[int]]) -> None:
    repeated = {subject: each for subject, each in rows.items() if len(each) > 1}
    if not repeated:
        return
    hint = (
        f" If these are ratings, {_OF_RATINGS}" if 2 * len(repeated) > len(rows) > 2 else ratings_hint(table)
    )
    for column in table.columns:
        values = table.levels(column)
        for subject, each in repeated.items():
            if column != id_column and len({values[row] for row in each}) > 1:
                raise InputError(
                    f"{table.source}: rows {listing(table.rows[row] for row in each)} are all subject "
                    f"{subject!r} but differ in {column!r}. Keep one row for each subject.{hint}"
                )
