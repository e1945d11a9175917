"""Store a study's tables of subjects, follow changes to their files, and join them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from featurex.errors import InputError, listing
from featurex.formats.files import read_bytes
from featurex.formats.tables import Table, fold, read_variables
from featurex.formats.tables.headers import ID_COLUMNS
from featurex.formats.tables.limits import USUAL
from featurex.formats.tables.variables import note_missing
from featurex.inputs.subjects.joining import Column, Joined, join_columns
from featurex.inputs.subjects.matching import (
    check_not_ratings,
    check_repeats,
    loose,
    match,
    ratings_hint,
    row_digest,
    subject_column,
)
from featurex.inputs.subjects.naming import subjects_of, suggestion
from featurex.inputs.subjects.settings import Linking
from featurex.store.decisions import Decisions
from featurex.store.documents import digest_of, json_digest, read_json, write_json
from featurex.store.folder import Folder
from featurex.store.index import Index

SUBJECTS_FILE = "subjects.json"
_RULES = ("id_pattern", "missing", "encoding")


@dataclass(frozen=True)
class SubjectTable:
    table: Table
    id_column: str | None = None
    file: str | None = None  # None for one that Python gave, or that is no longer followed
    digest: str | None = None  # of what it was read from
    name: str = ""  # by which `ratings.dominance` picks one of its columns

    @classmethod
    def read(cls, source: Any, id_column: str | None, rules: "Subjects") -> "SubjectTable":
        file = str(source.resolve()) if isinstance(source, Path) else None
        digest = table_digest(file)  # Taken before reading, so that an edit made meanwhile shows next time.
        table = read_variables(source, rules.missing, rules.encoding)
        return cls(table, id_column, file, digest if file else json_digest(table.columns))

    def under(self, rules: "Subjects", is_to_be_reread: bool) -> "SubjectTable":
        table = replace(self.table, missing=rules.missing)
        if rules.missing != self.table.missing:
            note_missing(table)
        return replace(self, table=table, digest=None if is_to_be_reread else self.digest)

    @property
    def is_unavailable(self) -> bool:
        return self.file is not None and table_digest(self.file) is None

    @property
    def has_changed(self) -> bool:
        return table_digest(self.file) not in (None, self.digest)

    def is_version_of(self, new: "SubjectTable") -> bool:
        """Tell whether a new table is a version of this table: the same file, or the same cells in a new place."""
        if self.file and not self.is_unavailable:
            return self.file == new.file
        return self.table.columns == new.table.columns or (bool(new.digest) and self.digest == new.digest)

    def ids(self, names: Sequence[str], id_pattern: str | None) -> tuple[str, list[str]]:
        """Return the name and the cells of the subject column, given the study's subjects.

        If the table lists file names, as a table of ratings may, `id_pattern` is applied to them too, unless that
        would merge rows.
        """
        check_not_ratings(self.table, names)
        column = subject_column(self.table, self.id_column, names)
        cells = self.table.columns[column]
        if id_pattern:
            owners = subjects_of(cells, id_pattern)
            if len(set(owners)) == len(set(cells)) and len(match(names, owners)) > len(match(names, cells)):
                return column, owners
        return column, cells

    def likely_ids(self) -> list[str]:
        """Return the cells of every column that may hold ids. This is used before the subjects are known."""
        columns = self.table.columns
        named = [*filter(None, map(self.table.find, [self.id_column] if self.id_column else ID_COLUMNS))]
        distinct = [name for name, cells in columns.items() if len(set(cells)) == len(cells)]
        return [cell for name in named or distinct or columns for cell in columns[name]]


@dataclass(frozen=True)
class Subjects:
    """This holds the tables, oldest first, and the rules for reading them and for finding each file's subject."""

    tables: list[SubjectTable] = field(default_factory=list)
    id_pattern: str | None = None
    missing: tuple[str, ...] = ()
    encoding: str | None = None
    is_pattern_new: bool = field(default=False, compare=False)  # this command changed it. It is not saved

    @classmethod
    def load(cls, folder: Folder) -> "Subjects":
        return read_json(folder / SUBJECTS_FILE, cls) or cls()

    def save(self, folder: Folder) -> None:
        tables = [vars(each) | {"table": vars(each.table)} for each in self.tables]
        write_json(
            folder / SUBJECTS_FILE,
            {"tables": tables, **{name: getattr(self, name) for name in _RULES}},
            indent=None,
        )

    def updated(self, linking: Linking) -> "Subjects":
        """Apply the table and the rules that a command was given. An empty string clears a rule."""
        given = vars(linking)
        rules = replace(self, **{name: given[name] for name in _RULES if name in given})
        tables = [each.under(rules, rules.encoding != self.encoding) for each in self.tables]
        if linking.subjects is not None:
            new = SubjectTable.read(linking.subjects, None, rules)
            same = [each for each in tables if each.is_version_of(new)]
            # The last table's subject column holds for the next, if that has it too.
            earlier = [each.id_column for each in same or tables[-1:] if new.table.find(each.id_column or "")]
            tables = [each for each in tables if each not in same]
            name = same[0].name if same else free_name(new.file, tables)
            tables.append(replace(new, id_column=next(iter(earlier), None), name=name))
        if "id_column" in given and tables:
            tables[-1] = replace(tables[-1], id_column=linking.id_column)
        return replace(rules, tables=tables, is_pattern_new=rules.id_pattern != self.id_pattern)

    def reread(self) -> tuple["Subjects", list[str]]:
        """Read the changed files again. Also return a sentence on each table that changed or is unavailable."""
        tables, notices = [], []
        for each in self.tables:
            if each.file and each.has_changed:
                fresh = SubjectTable.read(Path(each.file), each.id_column, self)
                if each.digest and fresh.table != each.table:
                    notices.append(f"Took in changes to {each.file}.")
                each = replace(fresh, name=each.name)
            elif each.is_unavailable:
                notices.append(f"{each.file} is unavailable, so its columns stay as they were.")
            tables.append(each)
        return replace(self, tables=tables), notices

    @property
    def table_names(self) -> list[str]:
        """Return the tables' names as `featurex status` lists them."""
        return [each.file or each.name for each in self.tables]

    def of(self, ids: Sequence[str]) -> list[str]:
        """Return the subject of each file."""
        return subjects_of(ids, self.id_pattern, self._listed)

    def of_all(self, index: Index) -> list[str]:
        """Return the subject of each entry of an index, including missing entries. An entry with no id has none."""
        ids = [entry.id for entry in index.everything]
        present = self.of(ids[: len(index.entries)])
        missing = self.of(ids)[len(present) :] if index.missing else []
        return [*present, *(entry.id and owner for entry, owner in zip(index.missing, missing, strict=True))]

    def has_row(self, id: str) -> bool:
        """Tell whether a table seems to list the subject of the file with this id."""
        if not self.tables:
            return False
        return not self._loosely_listed.isdisjoint(map(loose, [id, *subjects_of([id], self.id_pattern)]))

    @property
    def naming_digest(self) -> str:
        """Return a checksum that changes whenever the answers of `has_row` change."""
        return json_digest(sorted(self._loosely_listed), self.id_pattern)

    @cached_property
    def _loosely_listed(self) -> set[str]:
        return set(map(loose, self._listed))

    @cached_property
    def _listed(self) -> set[str]:
        return {cell for each in self.tables for cell in each.likely_ids()}

    def without_erased(self, decisions: Decisions, subjects: set[str]) -> "Subjects":
        if not (erased := {row for each in decisions.erasures for row in (each.row, *each.former_rows)}):
            return self
        present = subjects - {name for name, each in decisions.of_subjects(subjects).items() if each.erased}
        tables = []
        for each in self.tables:
            cells = enumerate(each.ids(sorted(subjects), self.id_pattern)[1])
            kept = [row for row, cell in cells if cell in present or row_digest(cell) not in erased]
            tables.append(replace(each, table=each.table.take(kept)))
        return replace(self, tables=tables)

    def unshared_columns(self, subjects: Iterable[str]) -> list[str]:
        """Return a warning if the newest table is another wave and seems to use another name for a column."""
        names, found = sorted(set(subjects)), []
        for each in self.tables:
            id_column, cells = each.ids(names, self.id_pattern)
            columns = {fold(name): name for name in each.table.columns if name != id_column}
            found.append((match(names, cells), columns))
        *older, (covered, own) = found
        theirs = {
            key: name
            for rows, each in older
            if rows and _are_waves(rows, covered)
            for key, name in each.items()
        }
        new, lacking = (
            [one[key] for key in one if key not in other] for one, other in ((own, theirs), (theirs, own))
        )
        if not (new and lacking):
            return []
        return [
            f"{self.tables[-1].table.source} has {listing(new)}, which the earlier subjects lack, and lacks their "
            f"{listing(lacking)}. If columns mean the same, give them one name."
        ]

    def check_matches(self, subjects: Iterable[str], tables: Sequence[SubjectTable] | None = None) -> None:
        """Raise InputError unless one of the tables has a row for one of these subjects."""
        names, tables = sorted(set(subjects)), self.tables if tables is None else tables
        if names and tables and not any(match(names, each.ids(names, self.id_pattern)[1]) for each in tables):
            column, cells = tables[-1].ids(names, self.id_pattern)
            raise InputError(
                f"No id in column {column!r} of {tables[-1].table.source}, such as "
                f"{next(filter(None, cells), '')!r}, matches a file's subject, such as {names[0]!r}. "
                f"{suggestion(names, cells, self.id_pattern, ratings_hint(tables[-1].table))}"
            )

    def join(self, subjects: Iterable[str]) -> Joined:
        """Return the tables as one, with a row for each of these subjects that any of them has."""
        names, columns = sorted(set(subjects)), list[Column]()
        spare: dict[str, str] = {}
        for each in self.tables:
            table, (id_column, cells) = each.table, each.ids(names, self.id_pattern)
            rows = match(names, cells)
            check_repeats(table, id_column, rows)
            taken = {row for positions in rows.values() for row in positions}
            spare |= {loose(cell): cell for row, cell in enumerate(cells) if cell and row not in taken}
            columns += Column.all_of(table, each.name, id_column, rows)
        if not columns:
            return Joined(None, {}, [], [])
        found = set().union(*(column.cells for column in columns))
        listed = [name for name in names if name in found]
        table = join_columns(columns, " and ".join(each.table.source for each in self.tables), listed)
        return Joined(
            replace(table, missing=self.missing),
            {name: row for row, name in enumerate(listed)},
            [name for name in names if name not in found],
            list(spare.values()),
        )


def free_name(file: str | None, others: Sequence[SubjectTable]) -> str:
    """Name a new table after its file, and add a number if another table has that name."""
    stem, taken = re.sub(r"\W+", "_", Path(file).stem) if file else "table", {fold(e.name) for e in others}
    names = (stem if number == 1 else f"{stem}{number}" for number in count(1))
    return next(name for name in names if fold(name) not in taken)


def _are_waves(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Tell whether two tables mostly list different subjects. A few subjects may have taken part twice."""
    shared = len(one.keys() & other.keys())
    return not shared or 2 * shared < min(len(one), len(other))


def table_digest(file: str | None) -> str | None:
    """Return the checksum of a table's file, or None if it is unavailable or empty, like a cloud placeholder."""
    try:
        return digest_of(data) if file and (data := read_bytes(Path(file), USUAL.megabytes)) else None
    except InputError:
        return None
