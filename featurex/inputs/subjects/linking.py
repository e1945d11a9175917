"""A study's tables of subjects: kept, followed, and joined into one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from featurex.errors import InputError, listing
from featurex.formats.files import read_bytes
from featurex.formats.tables import Table, fold, read_variables
from featurex.formats.tables.headers import ID_COLUMNS
from featurex.formats.tables.limits import USUAL
from featurex.formats.tables.variables import note_missing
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

SUBJECTS_FILE = "subjects.json"
_RULES = ("id_pattern", "missing", "encoding")


@dataclass(frozen=True)
class SubjectTable:
    table: Table
    id_column: str | None = None
    file: str | None = None  # None for one that Python gave
    digest: str | None = None  # of that file, when it was read

    @classmethod
    def read(cls, source: Any, id_column: str | None, rules: "Subjects") -> "SubjectTable":
        file = str(source.resolve()) if isinstance(source, Path) else None
        digest = _digest(file)  # Taken before reading, so that an edit made meanwhile shows next time.
        return cls(read_variables(source, rules.missing, rules.encoding), id_column, file, digest)

    def under(self, rules: "Subjects", is_to_be_reread: bool) -> "SubjectTable":
        table = replace(self.table, missing=rules.missing)
        if rules.missing != self.table.missing:
            note_missing(table)
        return replace(self, table=table, digest=None if is_to_be_reread else self.digest)

    @property
    def is_out_of_reach(self) -> bool:
        return self.file is not None and _digest(self.file) is None

    @property
    def has_changed(self) -> bool:
        return _digest(self.file) not in (None, self.digest)

    def ids(self, names: Sequence[str], id_pattern: str | None) -> tuple[str, list[str]]:
        """Its subject column's name and cells, given the study's subjects.

        A table that names the files instead, as one of ratings does, goes through their pattern too, unless
        that joins rows.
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
        """Before the subjects are known: the cells of every column that may name them."""
        columns = self.table.columns
        named = [*filter(None, map(self.table.find, [self.id_column] if self.id_column else ID_COLUMNS))]
        distinct = [name for name, cells in columns.items() if len(set(cells)) == len(cells)]
        return [cell for name in named or distinct or columns for cell in columns[name]]


@dataclass(frozen=True)
class Joined:
    """The tables as one, with a row for each of the study's subjects that any of them has."""

    table: Table | None
    rows: dict[str, int]
    without_row: list[str]
    without_file: list[str]

    def table_of(self, subjects: Sequence[str], setting: str) -> Table:
        """With one row for each of these subjects, empty where they have none."""
        if self.table is None:
            raise InputError(f"`{setting}` needs a table of subjects. Give one with `subjects`.")
        return self.table.take([self.rows.get(subject) for subject in subjects])


@dataclass(frozen=True)
class Subjects:
    """The tables, oldest first, and the rules for reading them and for taking a subject from a file's name."""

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
        """With what a command was given. An empty string clears a rule."""
        given = vars(linking)
        rules = replace(self, **{name: given[name] for name in _RULES if name in given})
        tables = [each.under(rules, rules.encoding != self.encoding) for each in self.tables]
        if linking.subjects is not None:
            new = SubjectTable.read(linking.subjects, None, rules)
            same = [each for each in tables if each.file and each.file == new.file]
            # The last table's subject column holds for the next, if that has it too.
            earlier = [each.id_column for each in same or tables[-1:] if new.table.find(each.id_column or "")]
            tables = [each for each in tables if each not in same]
            tables.append(replace(new, id_column=next(iter(earlier), None)))
        if "id_column" in given and tables:
            tables[-1] = replace(tables[-1], id_column=linking.id_column)
        return replace(rules, tables=tables, is_pattern_new=rules.id_pattern != self.id_pattern)

    def reread(self) -> tuple["Subjects", list[str]]:
        """With the tables as their files now are, and sentences on those that changed or are out of reach."""
        tables, notices = [], []
        for each in self.tables:
            if each.file and each.has_changed:
                fresh = SubjectTable.read(Path(each.file), each.id_column, self)
                if each.digest and fresh.table != each.table:
                    notices.append(f"Took in changes to {each.file}.")
                each = fresh
            elif each.is_out_of_reach:
                notices.append(f"{each.file} is out of reach, so its columns stay as they were.")
            tables.append(each)
        return replace(self, tables=tables), notices

    @property
    def table_names(self) -> list[str]:
        """As `featurex status` lists them."""
        return [each.file or f"table {number}, from Python" for number, each in enumerate(self.tables, 1)]

    def of(self, ids: Sequence[str]) -> list[str]:
        """Each file's subject."""
        return subjects_of(ids, self.id_pattern, self._listed)

    def has_row(self, id: str) -> bool:
        """Whether a table seems to list the subject of a file with this id."""
        if not self.tables:
            return False
        return not self._loosely_listed.isdisjoint(map(loose, [id, *subjects_of([id], self.id_pattern)]))

    @property
    def naming_digest(self) -> str:
        """Changes with what `has_row` tells."""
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
        tables = []
        for each in self.tables:
            cells = enumerate(each.ids(sorted(subjects), self.id_pattern)[1])
            kept = [row for row, cell in cells if cell in subjects or row_digest(cell) not in erased]
            tables.append(replace(each, table=each.table.take(kept)))
        return replace(self, tables=tables)

    def without_superseded(self, subjects: Iterable[str]) -> "Subjects":
        """Without the tables whose every column the newest replaces."""
        names, (*older, newest) = sorted(set(subjects)), self.tables
        covered, columns = (
            match(names, newest.ids(names, self.id_pattern)[1]),
            set(map(fold, newest.table.columns)),
        )

        def is_superseded(each: SubjectTable) -> bool:
            column, cells = each.ids(names, self.id_pattern)
            own, rows = set(map(fold, each.table.columns)) - {fold(column)}, match(names, cells)
            return own <= columns and not (rows and _are_waves(rows, covered))

        return replace(self, tables=[*(each for each in older if not is_superseded(each)), newest])

    def lost_to_newest(self, subjects: Iterable[str]) -> list[str]:
        """A sentence on the subjects whose values the newest table replaces with no row, if there are any."""
        names, newest = sorted(set(subjects)), self.tables[-1]
        id_column, cells = newest.ids(names, self.id_pattern)
        covered = match(names, cells)
        columns, lost = set[str](), set[str]()
        for each in self.tables[:-1]:
            rows = match(names, each.ids(names, self.id_pattern)[1])
            shared = {name for name in newest.table.columns if name != id_column and each.table.find(name)}
            if shared and not _are_waves(rows, covered) and (missed := rows.keys() - covered.keys()):
                columns, lost = columns | shared, lost | missed
        if not lost:
            return []
        return [
            f"{newest.table.source} replaces {listing(sorted(columns))} of the earlier tables, and has no row for "
            f"{listing(sorted(lost), 12)}. They now have no value there."
        ]

    def unshared_columns(self, subjects: Iterable[str]) -> list[str]:
        """A sentence, if the newest table is another wave and seems to call a column by another name."""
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
            f"{listing(lacking)}. Columns that mean the same need one name."
        ]

    def check_matches(self, subjects: Iterable[str], tables: Sequence[SubjectTable] | None = None) -> None:
        """Raises InputError unless one of the tables has a row for one of these subjects."""
        names, tables = sorted(set(subjects)), self.tables if tables is None else tables
        if names and tables and not any(match(names, each.ids(names, self.id_pattern)[1]) for each in tables):
            column, cells = tables[-1].ids(names, self.id_pattern)
            raise InputError(
                f"No id in column {column!r} of {tables[-1].table.source}, such as "
                f"{next(filter(None, cells), '')!r}, matches a file's subject, such as {names[0]!r}. "
                f"{suggestion(names, cells, self.id_pattern, ratings_hint(tables[-1].table))}"
            )

    def join(self, subjects: Iterable[str]) -> Joined:
        """A later table's column replaces one of its name, unless the tables are two waves."""
        names = sorted(set(subjects))
        columns: dict[str, _Column] = {}
        spare: dict[str, str] = {}
        for each in self.tables:
            table, (id_column, cells) = each.table, each.ids(names, self.id_pattern)
            rows = match(names, cells)
            check_repeats(table, id_column, rows)
            taken = {row for positions in rows.values() for row in positions}
            spare |= {loose(cell): cell for row, cell in enumerate(cells) if cell and row not in taken}
            for name, values in table.columns.items():
                own = {subject: (values[first], table.rows[first]) for subject, (first, *_) in rows.items()}
                column, old = (
                    _Column(name, table.source, own, table.labels.get(name, {})),
                    columns.get(fold(name)),
                )
                if old and (name == id_column or _are_waves(old.cells, own)):
                    column = _Column(
                        name, f"{old.source} or {table.source}", old.cells | own, old.labels | column.labels
                    )
                columns[fold(name)] = column
        if not columns:
            return Joined(None, {}, [], [])
        found = set().union(*(column.cells for column in columns.values()))
        listed = [name for name in names if name in found]
        table = _merged(
            " and ".join(each.table.source for each in self.tables), list(columns.values()), listed
        )
        return Joined(
            replace(table, missing=self.missing),
            {name: row for row, name in enumerate(listed)},
            [name for name in names if name not in found],
            list(spare.values()),
        )


@dataclass(frozen=True)
class _Column:
    name: str
    source: str
    cells: dict[str, tuple[str, int]]  # by subject, with the row's number in its file
    labels: dict[str, str]


def _are_waves(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Whether most of each table's subjects are not the other's. A few may have come twice."""
    shared = len(one.keys() & other.keys())
    return not shared or 2 * shared < min(len(one), len(other))


def _merged(source: str, columns: Sequence[_Column], subjects: Sequence[str]) -> Table:
    values, origins = {}, {}
    for column in columns:
        cells = [column.cells.get(subject, ("", 0)) for subject in subjects]
        values[column.name] = [cell for cell, _ in cells]
        origins[column.name] = column.source, [row for _, row in cells]
    labels = {column.name: column.labels for column in columns if column.labels}
    return Table(source, values, origins[columns[0].name][1], origins, labels)


def _digest(file: str | None) -> str | None:
    try:
        return digest_of(read_bytes(Path(file), USUAL.megabytes)) if file else None
    except InputError:
        return None
