"""Whose each file is, and which row of the subject table is theirs."""

import logging
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from featurex.errors import InputError, listing
from featurex.formats.files import read_bytes
from featurex.formats.suffixes import without_suffix
from featurex.formats.tables import Table, fold, read_table
from featurex.formats.tables.headers import ID_COLUMNS
from featurex.formats.tables.reading import MAX_MEGABYTES
from featurex.study.folder import Folder, read_json, write_json

if TYPE_CHECKING:
    from featurex.study.options import Linking

log = logging.getLogger("featurex")
_FILE = "subjects.json"
_USUAL_PATTERNS = ("^([^_]+)_", "^([^-]+)-", "^([^ ]+) ", "^([^/]+)/", ".*_([^_]+)", "([0-9]+)")


@dataclass(frozen=True)
class Subjects:
    """The table and the rules that link it to the files. All three are kept with the study."""

    table: Table | None = None
    id_pattern: str | None = None
    id_column: str | None = None
    file: str | None = None  # where the table came from, which no output may replace
    checksum: int | None = None  # of that file, when it was read

    @classmethod
    def load(cls, folder: Folder, given: "Linking | None" = None) -> "Subjects":
        """The stored ones, replaced by any that are given. An empty string clears a rule."""
        saved: dict[str, Any] = read_json(folder / _FILE) or {}
        subjects = replace(cls(**saved), table=Table(**saved["table"]) if saved.get("table") else None)
        changes: dict[str, Any] = {name: value for name, value in (given or {}).items() if value is not None}
        if "subjects" in changes:
            source = changes.pop("subjects")
            changes["table"] = table = read_table(source)
            changes["file"] = (
                str(Path(source).expanduser().resolve()) if isinstance(source, str | Path) else None
            )
            changes["checksum"] = _checksum(changes["file"])
            if subjects.id_column and not table.find(subjects.id_column):
                changes.setdefault("id_column", None)
        return replace(subjects, **changes)

    def save(self, folder: Folder) -> None:
        folder.state |= {
            "id_pattern": self.id_pattern,
            "id_column": self.id_column,
            "subjects_file": self.file,
        }
        folder.save()
        write_json(folder / _FILE, vars(self) | {"table": self.table and vars(self.table)}, indent=None)

    def warn_if_edited(self) -> None:
        if self.checksum is not None and _checksum(self.file) not in (None, self.checksum):
            log.warning(
                "%s has changed since the study read it. To use it, give --subjects again.", self.file
            )

    def of(self, ids: Sequence[str]) -> list[str]:
        """Each file's subject. A file that the pattern misses is named as if there were no pattern."""
        # Files that differ only in suffix keep it in their ids, but are of one person.
        ids = [without_suffix(id) for id in ids]
        stems = [id.rpartition("/")[2] for id in ids]
        plain = stems if len(set(stems)) == len(set(ids)) else ids
        if self.table and plain != ids:
            # An imported id may hold a slash of its own, and a table may list whole paths.
            listed = {
                _loose(cell)
                for cells in self.table.columns.values()
                for cell in cells
                if "/" in cell or "\\" in cell
            }
            plain = [id if _loose(id) in listed else name for id, name in zip(ids, plain, strict=True)]
        if not self.id_pattern:
            return plain
        try:
            pattern = re.compile(self.id_pattern)
        except re.error as error:
            raise InputError(
                f"--id-pattern {self.id_pattern} is not a regular expression: {error}."
            ) from error
        matches = [pattern.search(name) for name in (ids if "/" in self.id_pattern else stems)]
        found = [match[1 if pattern.groups else 0] if match else None for match in matches]
        # Spellings that differ in case are one subject, unless the table has a row for each.
        apart = {cell for cells in self.table.columns.values() for cell in cells} if self.table else set()
        first = {fold(subject): subject for subject in reversed(found) if subject}
        spellings = {s: s if {s, first[fold(s)]} <= apart else first[fold(s)] for s in found if s}
        return [spellings[subject] if subject else name for subject, name in zip(found, plain, strict=True)]

    def check_pattern(self, ids: Sequence[str]) -> None:
        self.of([])
        names = ids if "/" in (self.id_pattern or "") else [PurePosixPath(id).name for id in ids]
        if self.id_pattern and not any(re.search(self.id_pattern, name) for name in names):
            raise InputError(
                f"--id-pattern {self.id_pattern} matches no file, such as {ids[0]!r}. Put the part of the "
                r"name that is the subject in brackets: '^(\d+)_' takes 001 from 001_03.jpg."
            )

    def join(self, subjects: Iterable[str]) -> "Joined":
        """Raises InputError when the table matches none of these subjects."""
        names = sorted(set(subjects))
        if self.table is None:
            return Joined(None, {}, [], [])
        column = self._column(self.table, names)
        cells = self.table.columns[column]
        rows = _match(names, cells)
        if not rows:
            example = next((cell for cell in cells if cell), "")
            raise InputError(
                f"No id in column {column!r} of {self.table.source}, such as {example!r}, matches a file's "
                f"subject, such as {names[0]!r}. {self._remedy(names, cells)}"
            )
        _check_repeats(self.table, column, rows)
        taken = {row for each in rows.values() for row in each}
        spare = [cell for row, cell in enumerate(cells) if cell and row not in taken]
        first = {name: each[0] for name, each in rows.items()}
        return Joined(self.table, first, [name for name in names if name not in rows], spare)

    def _remedy(self, names: Sequence[str], cells: Sequence[str]) -> str:
        """A pattern that fits these very files, if a usual one does."""
        listed = set(map(_loose, cells))
        counts = {
            pattern: sum(_loose(subject) in listed for subject in Subjects(id_pattern=pattern).of(names))
            for pattern in _USUAL_PATTERNS
        }
        best = max(counts, key=counts.__getitem__)
        if not self.id_pattern and 2 * counts[best] > len(names):
            return (
                f'Add --id-pattern "{best}", with which {counts[best]:,} of the {len(names):,} names match.'
            )
        return (
            r"Give --id-pattern to take the subject from the file name ('^(\d+)_' takes 001 from 001_03.jpg), "
            "or --id-column to use another column."
        )

    def _column(self, table: Table, names: list[str]) -> str:
        if self.id_column:
            return table.require(self.id_column, "--id-column")
        named = {
            column: _match(names, table.columns[column]) for column in map(table.find, ID_COLUMNS) if column
        }
        matching = [column for column, rows in named.items() if rows]
        if len(matching) > 1 and named[matching[0]] != named[matching[1]]:
            raise InputError(
                f"{table.source}: both {' and '.join(matching)} match the files, but differ. Give "
                "--id-column."
            )
        if named:
            return (matching or list(named))[0]
        # An age or a score can equal an id by chance, but seldom half as many as the real column does.
        hits = {column: len(_match(names, cells)) for column, cells in table.columns.items()}
        likely = [column for column, count in hits.items() if 2 * count > max(hits.values())]
        if len(likely) > 1:
            raise InputError(
                f"{table.source}: the columns {listing(likely)} all match the files. Give --id-column."
            )
        return likely[0] if likely else next(iter(table.columns))


@dataclass(frozen=True)
class Joined:
    table: Table | None
    rows: dict[str, int]
    without_row: list[str]
    without_file: list[str]

    def table_of(self, subjects: Sequence[str], flag: str) -> Table:
        """The table with one row for each of these subjects, empty where they have none."""
        if self.table is None:
            raise InputError(f"{flag} needs a table of subjects. Give one with --subjects.")
        return self.table.take([self.rows.get(subject) for subject in subjects])


def _checksum(file: str | None) -> int | None:
    try:
        return zlib.crc32(read_bytes(Path(file), MAX_MEGABYTES)) if file else None
    except InputError:
        return None


@lru_cache(2**16)
def _loose(text: str) -> str:
    """An id without what Excel or typing changes: case, spaces, leading zeros, a file's suffix."""
    text = without_suffix(text.strip()).replace("\\", "/")
    number = re.fullmatch(r"0*([0-9]+?)(\.0+)?", text)
    return number[1] if number else fold(text)


def _match(names: Sequence[str], cells: Sequence[str]) -> dict[str, list[int]]:
    """Each subject's rows. A loose spelling counts unless two subjects, or two spellings in the table, share it."""
    shared = Counter(map(_loose, names)) | Counter(map(_loose, set(cells)))

    def key(text: str) -> tuple[bool, str]:
        return (True, without_suffix(text)) if shared[_loose(text)] > 1 else (False, _loose(text))

    rows = _positions(cells, key)
    return {name: rows[key(name)] for name in names if key(name) in rows}


def _positions(cells: Sequence[str], key: Callable[[str], Any]) -> dict[Any, list[int]]:
    positions: dict[Any, list[int]] = {}
    for position, cell in enumerate(cells):
        if cell:
            positions.setdefault(key(cell), []).append(position)
    return positions


def _check_repeats(table: Table, id_column: str, rows: dict[str, list[int]]) -> None:
    repeated = {subject: each for subject, each in rows.items() if len(each) > 1}
    for column in table.columns if repeated else ():
        values = table.levels(column)
        for subject, each in repeated.items():
            if column != id_column and len({values[row] for row in each}) > 1:
                raise InputError(
                    f"{table.source}: rows {listing(table.rows[row] for row in each)} are all subject "
                    f"{subject!r} but differ in {column!r}. Keep one row a subject."
                )
